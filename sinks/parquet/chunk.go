package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/klauspost/compress/s2"

	"github.com/directload/directload/internal/column"
)

const (
	// dictionarySize is small so that a column of distinct values soon gives its dictionary up.
	dictionarySize = 64 << 10
	// A page ends once it has this many bytes or rows.
	pageSize, pageRows = 256 << 10, 32 << 10
	longestStatistic   = 4 << 10
)

// A chunk is one column of the row group that is being made. It encodes its
// own pages, which takes a third of the time that arrow-go's column writers do.
type chunk struct {
	column     *schema.Column
	statistics metadata.TypedStatistics
	dictionary dictionary
	// Values are coded by the dictionary until that is full, and are plain from then on.
	full bool

	// The page that is being filled has a bit in present for each row, if it has a null.
	rows    int
	present []byte
	codes   []uint32
	plain   []byte

	// pages are done, and lie one after another in packed.
	pages           []page
	packed, scratch []byte
}

type page struct {
	rows, size, packedSize int
	encoding               parquet.Encoding
}

func newChunk(c *schema.Column) *chunk {
	made := &chunk{column: c, statistics: metadata.NewStatistics(c, memory.DefaultAllocator)}
	made.dictionary.reset()
	return made
}

// add takes rows, and those of their values that are not null, in Parquet's physical type.
func (c *chunk) add(rows, values *column.View) {
	if nulls := rows.Len - values.Len; nulls > 0 || len(c.present) > 0 {
		c.markNulls(rows)
		c.statistics.IncNulls(int64(nulls))
	}
	if c.rows += rows.Len; c.full {
		c.plain = appendPlain(c.plain, *values)
	} else {
		before := len(c.codes)
		c.codes = slices.Grow(c.codes, values.Len)[:before+values.Len]
		c.dictionary.encode(c.codes[before:], values)
	}
	fills := !c.full && len(c.dictionary.plain) > dictionarySize
	if fills || c.rows >= pageRows || len(c.plain) >= pageSize {
		c.endPage()
	}
	c.full = c.full || fills
}

func (c *chunk) markNulls(rows *column.View) {
	for len(c.present)*8 < c.rows+rows.Len {
		c.present = append(c.present, 0xff)
	}
	for i := range rows.Len {
		if row := c.rows + i; rows.Null(i) {
			c.present[row/8] &^= 1 << (row % 8)
		}
	}
}

// appendPlain appends values, each after its length unless all have one width.
func appendPlain(dst []byte, v column.View) []byte {
	if v.Width > 0 {
		return append(dst, v.Data...)
	}
	for i := range v.Len {
		value := v.Bytes(i)
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(value))), value...)
	}
	return dst
}

func (c *chunk) endPage() {
	if c.rows == 0 {
		return
	}
	body, encoding := c.scratch[:0], parquet.Encodings.Plain
	if c.column.MaxDefinitionLevel() > 0 {
		body = c.appendLevels(body)
	}
	if c.full {
		body = append(body, c.plain...)
		c.measure(c.plain)
	} else {
		body, encoding = appendCodes(body, c.codes, len(c.dictionary.keys)), parquet.Encodings.RLEDict
	}
	start := len(c.packed)
	c.packed = slices.Grow(c.packed, s2.MaxEncodedLen(len(body)))
	c.packed = append(c.packed, s2.EncodeSnappy(c.packed[start:cap(c.packed)], body)...)
	c.pages = append(c.pages, page{c.rows, len(body), len(c.packed) - start, encoding})
	c.rows, c.present, c.codes, c.plain, c.scratch = 0, c.present[:0], c.codes[:0], c.plain[:0], body
}

// appendLevels appends the size of the definition levels, and then one run of them: repeated or packed.
func (c *chunk) appendLevels(dst []byte) []byte {
	start := len(dst) + 4
	if dst = append(dst, 0, 0, 0, 0); len(c.present) == 0 {
		dst = append(binary.AppendUvarint(dst, uint64(c.rows)<<1), 1)
	} else {
		dst = append(binary.AppendUvarint(dst, uint64(len(c.present))<<1|1), c.present...)
	}
	binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

// appendCodes appends a width in bits, and one run of codes packed by eights.
func appendCodes(dst []byte, codes []uint32, distinct int) []byte {
	width, eights := uint(max(bits.Len(uint(max(distinct, 1)-1)), 1)), (len(codes)+7)/8
	if dst = append(dst, byte(width)); eights == 0 {
		return dst
	}
	dst = binary.AppendUvarint(dst, uint64(eights)<<1|1)
	end := len(dst) + eights*int(width)
	var pending uint64
	var filled uint
	for _, code := range codes {
		if pending, filled = pending|uint64(code)<<(filled&63), filled+width; filled >= 32 {
			dst, pending, filled = binary.LittleEndian.AppendUint32(dst, uint32(pending)), pending>>32, filled-32
		}
	}
	return append(binary.LittleEndian.AppendUint32(dst, uint32(pending)), make([]byte, width)...)[:end]
}

// measure takes plain values into the least and the greatest.
func (c *chunk) measure(plain []byte) {
	if len(plain) == 0 {
		return
	}
	switch s := c.statistics.(type) {
	case *metadata.Int32Statistics:
		s.Update(column.As[int32](plain), 0)
	case *metadata.Int64Statistics:
		s.Update(column.As[int64](plain), 0)
	case *metadata.Float32Statistics:
		s.Update(column.As[float32](plain), 0)
	case *metadata.Float64Statistics:
		s.Update(column.As[float64](plain), 0)
	case *metadata.FixedLenByteArrayStatistics:
		s.Update(slices.Collect(slices.Chunk(parquet.FixedLenByteArray(plain), c.column.TypeLength())), 0)
	case *metadata.ByteArrayStatistics:
		var least, most []byte
		for len(plain) > 0 {
			value := plain[4 : 4+binary.LittleEndian.Uint32(plain)]
			if plain = plain[4+len(value):]; least == nil {
				least, most = value, value
			} else if bytes.Compare(value, least) < 0 {
				least = value
			} else if bytes.Compare(value, most) > 0 {
				most = value
			}
		}
		s.Update([]parquet.ByteArray{least, most}, 0)
	}
}

// flush writes the chunk out, and starts the next.
func (c *chunk) flush(to file.PageWriter, described *metadata.ColumnChunkMetaDataBuilder) error {
	c.endPage()
	c.measure(c.dictionary.plain)
	statistics, statisticsErr := c.statistics.Encode()
	statistics.ApplyStatSizeLimits(longestStatistic)
	statistics.Signed = c.column.SortOrder() == schema.SortSIGNED
	described.SetStats(statistics)

	_, err := to.WriteDictionaryPage(file.NewDictionaryPage(memory.NewBufferBytes(c.dictionary.plain), int32(len(c.dictionary.keys)), parquet.Encodings.Plain))
	packed := c.packed
	for _, p := range c.pages {
		if err == nil {
			_, err = to.WriteDataPage(file.NewDataPageV1(memory.NewBufferBytes(packed[:p.packedSize]), int32(p.rows), p.encoding, parquet.Encodings.RLE, parquet.Encodings.RLE, int32(p.size)))
		}
		packed = packed[p.packedSize:]
	}
	err = cmp.Or(statisticsErr, err, to.Close(true, c.full))
	// The footer keeps the bytes of the statistics, so they are made anew.
	c.statistics, c.full, c.pages, c.packed = metadata.NewStatistics(c.column, memory.DefaultAllocator), false, c.pages[:0], c.packed[:0]
	if c.dictionary.reset(); cap(c.packed) > column.LargestKept {
		*c = *newChunk(c.column)
	}
	return err
}
