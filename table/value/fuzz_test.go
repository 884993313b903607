package value_test

import (
	"bytes"
	"math/big"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/table/value"
)

var plainNumber = regexp.MustCompile(`^[-+]?\d{1,70}(\.\d{1,70})?(e[-+]?\d{1,2})?$`)

func FuzzTextIsReadAndPrinted(f *testing.F) {
	for i, c := range rowtest.EveryType {
		f.Add(uint8(i), c.Texts.Example(1), c.Texts.Example(2))
		f.Add(uint8(i), "-012.50e1", "2024-02-29T23:59:59.9999995+02:00")
	}
	f.Fuzz(func(t *testing.T, kind uint8, a, b string) {
		typ := rowtest.EveryType[int(kind)%len(rowtest.EveryType)].Type
		x, y := checkText(t, typ, a), checkText(t, typ, b)
		if x != nil && y != nil {
			checkKeys(t, typ, x, y)
		}
	})
}

// FuzzAColumnIsItsFieldsOneByOne holds the loops over whole columns, which use vector instructions, to the general rules.
func FuzzAColumnIsItsFieldsOneByOne(f *testing.F) {
	for i, c := range rowtest.EveryType {
		f.Add(uint8(i), c.Texts.Example(1)+"||"+c.Texts.Example(2)+"|-0|1.|.5|-127.995|9999999999999999|2023-02-28|2100-02-29|é", uint8(i%2*64))
	}
	f.Fuzz(func(t *testing.T, kind uint8, joined string, room uint8) {
		typ, fields := rowtest.EveryType[int(kind)%len(rowtest.EveryType)].Type, strings.Split(joined, "|")
		var texts value.Texts
		for i := range max(len(fields), 35) {
			start := len(texts.Data)
			texts.Data = append(texts.Data, fields[i%len(fields)]...)
			texts.Spans = append(texts.Spans, value.Span{Start: uint32(start), End: uint32(len(texts.Data))})
		}
		texts.Spans[int(room)%len(texts.Spans)] = value.NullSpan
		texts.Data = append(texts.Data, strings.Repeat("7", int(room))...)
		got, bad := typ.Parse(memory.DefaultAllocator, texts, value.Options{EmptyIsNull: true})
		want, wantBad := typ.Parse(memory.DefaultAllocator, texts, value.Options{EmptyIsNull: true, RespellAll: func(*value.Type, value.Texts) bool { return true }})
		if got.String() != want.String() || !array.Equal(got, want) || !reflect.DeepEqual(bad, wantBad) {
			t.Fatalf("%v of %q:\n got %v %v\nwant %v %v", typ, fields, got, bad, want, wantBad)
		}
	})
}

// checkText returns the value of a text, or nil if it is refused.
func checkText(t rapid.TB, typ value.Type, text string) arrow.Array {
	printed := read(typ, text, 0, value.Options{})
	if quick := read(typ, text, 64, value.Options{}); quick != printed {
		t.Fatalf("%v of %q: quickly %q, generally %q", typ, text, quick, printed)
	}
	a, err := typ.Array(value.Of(text))
	if err != nil {
		return nil
	}
	if again, err := typ.Array(value.Of(printed)); err != nil || !array.Equal(a, again) {
		t.Fatalf("%v of %q prints as %q, which reads as %v, %v", typ, text, printed, again, err)
	}
	if plainNumber.MatchString(text) && isNumber(typ) && !isNearest(typ, text, printed) {
		t.Fatalf("%v of %q is %q", typ, text, printed)
	}
	return a
}

func isNumber(t value.Type) bool {
	return t.Class() <= value.ClassFloat && t.Kind != value.KindBit && t.Kind != value.KindYear
}

func rational(text string) *big.Rat {
	r, _ := new(big.Rat).SetString(text)
	return r
}

// isNearest asks the standard library how a number is rounded.
func isNearest(t value.Type, text, printed string) bool {
	if t.Class() == value.ClassFloat {
		want, _ := strconv.ParseFloat(text, 64)
		got, _ := strconv.ParseFloat(printed, 64)
		return got == want || t.Kind == value.KindFloat && float32(got) == float32(want)
	}
	scale := t.Scale
	if t.Kind == value.KindNumber {
		scale = 38
	}
	return rational(rational(text).FloatString(scale)).Cmp(rational(printed)) == 0
}

// checkKeys compares two values by their keys, and by what they print as.
func checkKeys(t rapid.TB, typ value.Type, a, b arrow.Array) {
	key := func(v arrow.Array) []byte {
		return value.NewKeyEncoder([]value.Type{typ}, value.NoNulls).Encode([]arrow.Array{v}).At(0)
	}
	x, y := typ.Datum(a, 0).String(), typ.Datum(b, 0).String()
	want := strings.Compare(x, y)
	switch {
	case isNumber(typ):
		want = rational(x).Cmp(rational(y))
	case typ.Class() == value.ClassTime:
		digits := strings.NewReplacer(":", "").Replace
		want = rational(digits(x)).Cmp(rational(digits(y)))
	case typ.Kind == value.KindEnum:
		want = strings.Compare(strings.NewReplacer("2", "0").Replace(x), strings.NewReplacer("2", "0").Replace(y))
	case typ.Kind == value.KindSet:
		want = strings.Compare(strings.ReplaceAll(x, "a,b", "c"), strings.ReplaceAll(y, "a,b", "c"))
	}
	if keyA, keyB := key(a), key(b); bytes.Compare(keyA, keyB) != want || want != 0 && bytes.HasPrefix(keyA, keyB) {
		t.Fatalf("%v: %q and %q have the keys %x and %x", typ, x, y, keyA, keyB)
	}
}

func TestEveryTypeRoundTripsAndOrdersItsKeys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, c := range rowtest.EveryType {
			a, b := checkText(t, c.Type, c.Texts.Draw(t, "a")), checkText(t, c.Type, c.Texts.Draw(t, "b"))
			if a == nil || b == nil {
				t.Fatalf("%v refuses one of its values", c.Type)
			}
			checkKeys(t, c.Type, a, b)
		}
	})
}
