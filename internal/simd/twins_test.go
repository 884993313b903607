package simd

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/directload/directload/internal/column"
)

// Any length has a part for the vector loops, if there are any, and a rest for their twins.
func drawLength(t *rapid.T) int { return rapid.IntRange(0, 90).Draw(t, "length") }

func checkInts[T Int](t *rapid.T) {
	r, values := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), make([]T, drawLength(t)+1)
	base, bits := int64(r.Uint64()), uint(rapid.IntRange(1, 57).Draw(t, "bits"))
	if bits == 57 {
		bits = 64
	}
	for i := range values {
		values[i] = T(base + int64(r.Uint64()>>(64-bits)))
	}
	least, most := Range(values)
	if least != int64(slices.Min(values)) || most != int64(slices.Max(values)) {
		t.Fatalf("the range of %v is not %d to %d", values, least, most)
	}
	if bits < 64 && uint64(most-least)>>bits != 0 {
		return
	}
	want, size := new(big.Int), (len(values)*int(bits)+7)/8
	for _, v := range slices.Backward(values) {
		want.Lsh(want, bits).Or(want, new(big.Int).SetUint64(uint64(int64(v)-least)))
	}
	got := bytes.Repeat([]byte{0xaa}, size+column.Slack)
	PackBits(got, values, least, bits)
	first := rapid.IntRange(0, len(values)).Draw(t, "first")
	wide, narrow := make([]int64, len(values)-first), make([]int32, len(values)-first)
	UnpackBits(wide, got[:size], first, least, bits)
	UnpackBits(narrow, got[:size], first, least, bits)
	for i, v := range values[first:] {
		if wide[i] != int64(v) || narrow[i] != int32(v) {
			t.Fatalf("%v in %d bits came back as %v and %v", values[first:], bits, wide, narrow)
		}
	}
	if slices.Reverse(got[:size]); new(big.Int).SetBytes(got[:size]).Cmp(want) != 0 {
		t.Fatalf("%v in %d bits gave %x, want %x", values, bits, got[:size], want)
	}
}

func TestIntsAreMeasuredPackedAndUnpacked(t *testing.T) {
	for _, check := range []func(*rapid.T){checkInts[int8], checkInts[int16], checkInts[int32], checkInts[int64]} {
		rapid.Check(t, check)
	}
}

func TestWordsAreNumberedInOrderOfArrival(t *testing.T) {
	var table Words
	rapid.Check(t, func(t *rapid.T) {
		v, most := column.View{Len: drawLength(t), Offsets: []int32{0}}, rapid.IntRange(1, 90).Draw(t, "most")
		var distinct []string
		var want []int16
		for range v.Len {
			// Short words are padded with their size, so they hold that byte too.
			size := rapid.SampledFrom([]int{0, 1, 2, 8, 30, 31, 32, 70}).Draw(t, "size")
			text := bytes.Repeat([]byte{rapid.SampledFrom([]byte{0, 1, 2, 31}).Draw(t, "byte")}, size)
			if size > 0 && rapid.Bool().Draw(t, "changed") {
				text[size-1] = 'x'
			}
			if !slices.Contains(distinct, string(text)) {
				distinct = append(distinct, string(text))
			}
			v.Data, want = append(v.Data, text...), append(want, int16(slices.Index(distinct, string(text))))
			v.Offsets = append(v.Offsets, int32(len(v.Data)))
		}
		got := make([]int16, v.Len)
		rows := table.Number(got, &v, most)
		if len(distinct) > most != (rows == nil) || rows != nil && (len(rows) != len(distinct) || !slices.Equal(got, want)) {
			t.Fatalf("got %v from rows %v, want %v", got, rows, want)
		}
	})
}

func TestASpanOutsideItsDataPanics(t *testing.T) {
	for _, span := range []Span{{90, 101}, {50, 40}} {
		for _, row := range []int{3, 8} {
			spans := slices.Repeat([]Span{{0, 5}}, 9)
			spans[row] = span
			func() {
				defer func() {
					if recover() == nil {
						t.Errorf("%v in row %d was taken", span, row)
					}
				}()
				MeasureSpans(make([]int32, 9), column.Bits{0}, column.Bits{0}, make([]byte, 100), spans)
			}()
		}
	}
}
