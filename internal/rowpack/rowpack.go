// Package rowpack packs each row of flat Arrow arrays into a few adjacent bytes,
// and back. A sort then pays one or two cache misses to move a row, and not one
// for each column. Packed rows mean something only to the Layout that made them.
package rowpack

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
)

// A packed row is the number of its version (a byte); a byte of length for each
// string; a bit for each nullable column; its numbers, each cut to the bytes that
// the version gives it; and the strings. A length of longString or more is given
// by 4 bytes before the string.
const (
	lengthsAt  = 1
	longString = 255
)

// A Layout says where the columns of a schema lie in a packed row. It is safe for concurrent use.
//
// Most numbers need far fewer bytes than their types have, and fresh memory is
// much of what a sort costs. So a layout starts narrow, and adds a wider version
// whenever a batch does not fit.
type Layout struct {
	types              []arrow.DataType
	numbers            []number
	strings, nullables []int
	nullsAt, numbersAt int

	mu       sync.Mutex
	versions [256]version
	count    int
}

// A number is a fixed-width column, or 8 bytes of a wider one.
type number struct{ column, offset, size, stride int }

// A version gives the offset in a row of each number, and then of the strings.
type version []int32

// NewLayout lays out a schema of strings, binaries and types of 1, 2, 4, 8, 16
// or 32 bytes. Only nullable fields may hold nulls.
func NewLayout(schema *arrow.Schema) *Layout {
	l := &Layout{}
	for i, field := range schema.Fields() {
		l.types = append(l.types, field.Type)
		width := column.Width(field.Type)
		for offset := 0; offset < width; offset += 8 {
			l.numbers = append(l.numbers, number{i, offset, min(width, 8), width})
		}
		if width == 0 {
			l.strings = append(l.strings, i)
		}
		if field.Nullable {
			l.nullables = append(l.nullables, i)
		}
	}
	l.nullsAt = lengthsAt + len(l.strings)
	l.numbersAt = l.nullsAt + (len(l.nullables)+7)/8
	return l
}

// versionFor returns the latest version, after widening it to give each number the bytes that it needs.
func (l *Layout) versionFor(needs []int32) (id int, _ version) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var latest version
	if l.count > 0 {
		latest = l.versions[l.count-1]
	}
	next := version{int32(l.numbersAt)}
	for i, size := range needs {
		if latest != nil {
			size = max(size, latest[i+1]-latest[i])
		}
		if l.count >= len(l.versions)-1 {
			size = int32(l.numbers[i].size)
		}
		next = append(next, next[i]+size)
	}
	if !slices.Equal(next, latest) {
		l.versions[l.count], l.count = next, l.count+1
	}
	return l.count - 1, next
}

// bytesNeeded returns how many low bytes of a number give back all its values, when their sign is extended.
func (n number) bytesNeeded(data []byte) int32 {
	// A bit of x ^ x<<1 is set where x changes, so the highest is the sign's.
	var a, b, c, d uint64
	var tail [32]byte
	copy(tail[:], data[len(data)&^31:])
	for _, part := range [...][]byte{data[:len(data)&^31], tail[:]} {
		for words := column.As[uint64](part); len(words) >= 4; words = words[4:] {
			a, b, c, d = a|(words[0]^words[0]<<1), b|(words[1]^words[1]<<1), c|(words[2]^words[2]<<1), d|(words[3]^words[3]<<1)
		}
	}
	var changes uint64
	words := [4]uint64{a, b, c, d}
	for at := n.offset; at < len(tail); at += n.stride {
		changes |= words[at/8] >> (at % 8 * 8) << (64 - 8*n.size) >> (64 - 8*n.size)
	}
	return int32(bits.Len64(changes|1)+7) / 8
}
