package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/directload/directload/internal/column"
)

var (
	// errRareEncoding asks for arrow-go's reader. A footer's list of encodings cannot be trusted to tell beforehand.
	errRareEncoding = errors.New("the page has a rare encoding")
	errRowCount     = errors.New("it has another number of rows")
	errPage         = errors.New("a page does not hold the values that its header promises")
)

// flatWidths has the physical types that a flatColumn reads, with their widths in Arrow.
var flatWidths = map[parquet.Type]int{
	parquet.Types.Int32: 4, parquet.Types.Float: 4, parquet.Types.Int64: 8, parquet.Types.Double: 8, parquet.Types.ByteArray: 0,
}

// A flatColumn reads the usual column chunk: not nested, and plain or coded by a
// dictionary. It writes straight into arrays, in a third of arrow-go's time.
type flatColumn struct {
	pages pageSource
	// stream, if set, is pages, and has more of the current page than that holds.
	stream   *pageStream
	typ      arrow.DataType
	optional bool
	// dictionary is nil until its page has been read.
	dictionary arrow.Array

	// The current page has left rows. Their values are in codes if coded is set, and otherwise in plain.
	left          int
	levels, codes runs
	coded         bool
	plain         []byte

	present, indexes []uint32
}

func (c *flatColumn) close() {
	column.Release([]arrow.Array{c.dictionary})
	_ = c.pages.Close() // It only frees buffers.
}

// read returns the next rows. With last, it is an error if there are more.
func (c *flatColumn) read(mem memory.Allocator, rows int, last bool) (arrow.Array, error) {
	b := column.New(mem, c.typ, rows)
	defer b.Discard()
	for at := 0; at < rows; {
		if more, err := c.advance(); !more {
			return nil, cmp.Or(err, errRowCount)
		}
		n := min(rows-at, c.left)
		if !c.readRows(b, at, n) {
			return nil, errPage
		}
		at, c.left = at+n, c.left-n
	}
	if last {
		if more, err := c.advance(); more || err != nil {
			return nil, cmp.Or(err, errRowCount)
		}
	}
	return b.Finish(), nil
}

// advance makes sure that the current page has a row left, and reports whether it could.
func (c *flatColumn) advance() (_ bool, err error) {
	for c.left == 0 && err == nil {
		if !c.pages.Next() {
			return false, c.pages.Err()
		}
		switch page := c.pages.Page().(type) {
		case *file.DictionaryPage:
			err = c.readDictionary(page)
		case *file.DataPageV1:
			levels, values := page.Data()[:0], page.Data()
			if c.optional && page.DefinitionLevelEncoding() != parquet.Encodings.RLE {
				return false, errRareEncoding
			} else if c.optional {
				if levels, values = cutSized(values); levels == nil {
					return false, errPage
				}
			}
			err = c.startPage(page, levels, values)
		case *file.DataPageV2:
			start, end := int(page.RepetitionLevelByteLen()), int(page.RepetitionLevelByteLen())+int(page.DefinitionLevelByteLen())
			if end > len(page.Data()) {
				return false, errPage
			}
			err = c.startPage(page, page.Data()[start:end], page.Data()[end:])
		}
	}
	return err == nil, err
}

// cutSized splits off the bytes that follow their length. They are nil if data is too short.
func cutSized(data []byte) (first, rest []byte) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:]
}

func (c *flatColumn) startPage(page file.Page, levels, values []byte) error {
	c.left, c.levels, c.codes, c.plain = int(page.NumValues()), runs{data: levels, width: 1}, runs{}, values
	switch parquet.Encoding(page.Encoding()) {
	case parquet.Encodings.Plain:
		c.coded = false
	case parquet.Encodings.PlainDict, parquet.Encodings.RLEDict:
		if c.coded = true; len(values) > 0 {
			c.codes = runs{data: values[1:], stream: c.stream, width: uint(values[0])}
		}
	default:
		return errRareEncoding
	}
	return nil
}

func (c *flatColumn) readDictionary(page *file.DictionaryPage) error {
	if c.plain = page.Data(); c.dictionary != nil || int(page.NumValues()) > len(c.plain)/4 {
		return errPage
	}
	b := column.New(column.Pool, c.typ, int(page.NumValues()))
	defer b.Discard()
	if !c.copyPlain(b, 0, b.Len) {
		return errPage
	}
	c.dictionary = b.Finish()
	return nil
}

// readRows reads the values side by side, and then moves them to their rows.
func (c *flatColumn) readRows(b *column.Builder, at, rows int) bool {
	if !c.optional || c.levels.skip(rows, 1) {
		return c.readValues(b, at, rows)
	}
	present, values := column.Resize(&c.present, rows), 0
	if !c.levels.read(present) || slices.Max(present) > 1 {
		return false
	}
	for _, level := range present {
		values += int(level)
	}
	if !c.readValues(b, at, values) {
		return false
	}
	switch b.Width {
	case 4:
		spread(column.As[uint32](b.Data)[at:], present, values)
	case 8:
		spread(column.As[uint64](b.Data)[at:], present, values)
	default:
		for offsets, row, left := b.Offsets[at:], rows, values; row > left; row-- {
			offsets[row], left = offsets[left], left-int(present[row-1])
		}
	}
	for row, level := range present {
		if level == 0 {
			b.MarkNull(at + row)
		}
	}
	return true
}

func spread[T uint32 | uint64](numbers []T, present []uint32, left int) {
	for row := len(present) - 1; row >= left; row-- {
		if numbers[row] = 0; present[row] == 1 {
			left--
			numbers[row] = numbers[left]
		}
	}
}

func (c *flatColumn) readValues(b *column.Builder, at, n int) bool {
	if !c.coded || n == 0 {
		return c.copyPlain(b, at, n)
	}
	indexes := column.Resize(&c.indexes, n)
	if c.dictionary == nil || !c.codes.read(indexes) {
		return false
	}
	words := column.Of(c.dictionary)
	switch b.Width {
	case 4:
		return lookUp(column.As[uint32](b.Data)[at:], column.As[uint32](words.Data), indexes)
	case 8:
		return lookUp(column.As[uint64](b.Data)[at:], column.As[uint64](words.Data), indexes)
	}
	return column.LookUp(b, at, words.Data, words.Offsets, indexes, math.MaxInt32)
}

func lookUp[T uint32 | uint64](out, words []T, indexes []uint32) bool {
	out = out[:len(indexes)]
	for i, index := range indexes {
		if int(index) >= len(words) {
			return false
		}
		out[i] = words[index]
	}
	return true
}

func (c *flatColumn) copyPlain(b *column.Builder, at, n int) bool {
	if size := n * b.Width; b.Width > 0 {
		c.plain = c.stream.fill(c.plain, size)
		copied := copy(b.Data[at*b.Width:][:size], c.plain)
		c.plain = c.plain[copied:]
		return copied == size
	}
	plain, ends, size := c.plain, b.Offsets[at+1:][:n], int(b.Offsets[at])
	for i := range ends {
		text, rest := cutSized(plain)
		if text == nil {
			if plain = c.stream.fill(plain, 4); len(plain) >= 4 {
				text, rest = cutSized(c.stream.fill(plain, 4+int(binary.LittleEndian.Uint32(plain))))
			}
		}
		if plain = rest; text == nil || size+len(text) > math.MaxInt32 {
			return false
		}
		if size+len(text)+column.Slack > len(b.Data) {
			// The values to come are guessed to be of the mean size.
			b.Reserve(size + len(text) + (len(plain)+c.stream.unread())/max(c.left, n)*(n-i))
		}
		size += copy(b.Data[size:], text)
		ends[i] = int32(size)
	}
	c.plain = plain
	return true
}
