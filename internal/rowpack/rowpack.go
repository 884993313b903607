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
	"github.com/directload/directload/internal/simd"
)

// A packed row is the number of its version (a byte); its numbers, each cut to the
// bytes that the version gives it; a byte of size for each string; and the strings.
const numbersAt = 1

// A Layout says where the columns of a schema lie in a packed row. It is safe for concurrent use.
//
// Most numbers need far fewer bytes than their types have, and fresh memory is
// much of what a sort costs. So a layout starts narrow, and adds a wider version
// whenever a batch does not fit.
type Layout struct {
	fields []arrow.Field

	// The first batch decides these. What is packed are parts, of the given types: the dense
	// columns, a byte of null bits for each eight nullables, and one string for all sparse columns.
	arranging        sync.Once
	dense, nullables []int
	sparse           []sparseColumn
	parts            []arrow.DataType
	numbers          []number
	strings          []int

	mu       sync.Mutex
	versions [256]version
	count    int
}

// A number is a fixed-width part, or 8 bytes of a wider one.
type number struct{ part, offset, size, stride int }

// A version gives the offset in a row of each number, and then of the strings' sizes.
type version []int32

func (v version) sizesAt() int { return int(v[len(v)-1]) }

// NewLayout lays out a schema of strings, binaries and types of 1, 2, 4, 8, 16
// or 32 bytes. Only nullable fields may hold nulls.
func NewLayout(schema *arrow.Schema) *Layout { return &Layout{fields: schema.Fields()} }

func (l *Layout) arrange(views []column.View) {
	l.sparse = findSparse(views)
	for c, field := range l.fields {
		if _, isSparse := slices.BinarySearchFunc(l.sparse, c, func(s sparseColumn, c int) int { return s.column - c }); isSparse {
			continue
		}
		if l.dense, l.parts = append(l.dense, c), append(l.parts, field.Type); field.Nullable {
			l.nullables = append(l.nullables, len(l.dense)-1)
		}
	}
	for range (len(l.nullables) + 7) / 8 {
		l.parts = append(l.parts, arrow.PrimitiveTypes.Uint8)
	}
	if len(l.sparse) > 0 {
		l.parts = append(l.parts, arrow.BinaryTypes.Binary)
	}
	for i, t := range l.parts {
		width := column.Width(t)
		for offset := 0; offset < width; offset += 8 {
			l.numbers = append(l.numbers, number{i, offset, min(width, 8), width})
		}
		if width == 0 {
			l.strings = append(l.strings, i)
		}
	}
}

// versionFor returns the latest version, after widening it to give each number the bytes that it needs.
func (l *Layout) versionFor(needs []int32) (id int, _ version) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var latest version
	if l.count > 0 {
		latest = l.versions[l.count-1]
	}
	next := append(make(version, 0, len(needs)+1), numbersAt)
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
	var least, most int64
	switch n.stride {
	case 1:
	case 2:
		least, most = simd.Range(column.As[int16](data))
	case 4:
		least, most = simd.Range(column.As[int32](data))
	case 8:
		least, most = simd.Range(column.As[int64](data))
	default:
		for words, i := column.As[int64](data), n.offset/8; i < len(words); i += n.stride / 8 {
			least, most = min(least, words[i]), max(most, words[i])
		}
	}
	return int32(bits.Len64(uint64(least^least>>63|(most^most>>63))))/8 + 1
}
