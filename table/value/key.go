package value

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
)

// Nulls says where a KeyEncoder sorts NULL.
type Nulls byte

// With NullsFirst or NullsLast each part of a key starts with a byte below 0xff.
const (
	NoNulls Nulls = iota
	NullsFirst
	NullsLast
)

// Keys are byte strings that lie end to end.
type Keys struct {
	Data    []byte
	Offsets []int32
}

// Len returns the number of keys.
func (k Keys) Len() int { return len(k.Offsets) - 1 }

// At returns key i.
func (k Keys) At(i int) []byte { return k.Data[k.Offsets[i]:k.Offsets[i+1]] }

// A KeyEncoder turns rows into byte strings that compare as the rows do, column
// by column. Rows that are equal under their collations get equal keys, and no
// key is a prefix of another. It serves one goroutine.
type KeyEncoder struct {
	verbatim bool
	nulls    Nulls
	parts    []keyPart
	keys     Keys
	cursors  []int32
}

type keyPart struct {
	codec           codec
	isInt, unsigned bool
	view            column.View
	ints, scratch   []int64
}

// NewKeyEncoder returns an encoder for columns of the given types.
func NewKeyEncoder(types []Type, nulls Nulls) *KeyEncoder {
	e := &KeyEncoder{nulls: nulls, parts: make([]keyPart, len(types))}
	for i, t := range types {
		part := &e.parts[i]
		part.codec = t.codec()
		if c, ok := part.codec.(counter); ok {
			part.isInt, part.unsigned = true, c.counts().unsigned
		}
	}
	return e
}

// NewVerbatimEncoder returns an encoder for one column of bytes that holds keys already. It copies them.
func NewVerbatimEncoder() *KeyEncoder { return &KeyEncoder{verbatim: true} }

// Encode returns the key of each row. There may be fewer columns than types,
// which gives prefixes of keys. The result lasts until the next call.
func (e *KeyEncoder) Encode(columns []arrow.Array) Keys {
	if e.verbatim {
		v := column.Of(columns[0])
		e.keys = Keys{append(e.keys.Data[:0], v.Data[:v.Offsets[v.Len]]...), append(e.keys.Offsets[:0], v.Offsets...)}
		return e.keys
	}
	parts := e.parts[:len(columns)]
	allInts := e.nulls == NoNulls || len(parts) == 1
	for i := range parts {
		part := &parts[i]
		if part.view = column.Of(columns[i]); part.isInt {
			part.ints = part.view.Int64s(part.unsigned, &part.scratch)
		}
		allInts = allInts && part.isInt && (e.nulls == NoNulls || !part.view.MayHaveNulls())
	}
	rows := columns[0].Len()
	offsets := column.Resize(&e.keys.Offsets, rows+1)
	offsets[0] = 0
	if allInts {
		data := column.Resize(&e.keys.Data, rows*len(parts)*(1+longestIntKey))
		e.keys.Data = data[:encodeIntKeys(data, offsets[1:], parts, e.nulls)]
		return e.keys
	}
	data := e.keys.Data[:0]
	for row := range rows {
		for i := range parts {
			data = parts[i].append(data, row, e.nulls)
		}
		offsets[row+1] = int32(len(data))
	}
	e.keys.Data = data
	return e.keys
}

func (p *keyPart) append(dst []byte, row int, nulls Nulls) []byte {
	if nulls != NoNulls {
		if p.view.Null(row) {
			return append(dst, 2*byte(nulls-NullsFirst))
		}
		dst = append(dst, 1)
	}
	if p.isInt {
		return appendIntKey(dst, p.ints[row], p.unsigned)
	}
	return p.codec.key(dst, p.view.Bytes(row))
}

// encodeIntKeys takes no null, and more than one part only with NoNulls. data has the room.
func encodeIntKeys(data []byte, ends []int32, parts []keyPart, nulls Nulls) (size int) {
	if len(parts) == 1 {
		unsigned, marker := parts[0].unsigned, int(min(nulls, 1))
		for row, v := range parts[0].ints[:len(ends)] {
			*(*byte)(column.At(data, size)) = 1
			size += marker + putIntKey((*[longestIntKey]byte)(column.At(data, size+marker)), v, unsigned)
			ends[row] = int32(size)
		}
		return size
	}
	for row := range ends {
		for i := range parts {
			part := &parts[i]
			size += putIntKey((*[longestIntKey]byte)(column.At(data, size)), part.ints[row], part.unsigned)
		}
		ends[row] = int32(size)
	}
	return size
}

// Reversible reports whether Decode can give back the columns of keys.
func (e *KeyEncoder) Reversible() bool {
	return !e.verbatim && e.nulls == NoNulls && !slices.ContainsFunc(e.parts, func(p keyPart) bool { return !p.isInt })
}

// Decode returns the columns of whole keys of a Reversible encoder, which the
// caller releases. keys.Data must have 8 bytes to spare.
func (e *KeyEncoder) Decode(mem memory.Allocator, keys Keys) []arrow.Array {
	columns, cursors := make([]arrow.Array, len(e.parts)), column.Resize(&e.cursors, keys.Len())
	copy(cursors, keys.Offsets)
	for i := range e.parts {
		out := column.New(mem, e.parts[i].codec.arrowType(), len(cursors))
		values := out.Int64s(&e.parts[i].scratch)
		takeIntKeys(values, keys.Data, cursors)
		out.PutInt64s(values)
		columns[i] = out.Finish()
	}
	return columns
}

// takeIntKeys reads what putIntKey wrote at each cursor, and moves that past it.
func takeIntKeys(values []int64, data []byte, cursors []int32) {
	values = values[:len(cursors)]
	for row, at := range cursors {
		_ = data[int(at)+longestIntKey-1]
		key := (*[longestIntKey]byte)(column.At(data, int(at)))
		sign := uint64(int8(^key[0]) >> 7)
		n := (uint64(key[0]) ^ sign) & 15
		// Shifting in two steps lets a size of 0 shift everything out.
		half := (32 - 4*n) & 63
		values[row], cursors[row] = int64((binary.BigEndian.Uint64(key[1:])^sign)>>half>>half^sign), at+int32(n)+1
	}
}

const longestIntKey = 9

// putIntKey writes a byte for the sign and length, then the significant bytes.
// Short keys leave room in the eight bytes that the sort looks at first, and a
// number has the same key in every integer type.
func putIntKey(dst *[longestIntKey]byte, v int64, unsigned bool) int {
	sign := uint64(v >> 63)
	if unsigned {
		sign = 0
	}
	n := uint(bits.Len64(uint64(v)^sign)+7) / 8
	dst[0] = byte(0x80+n) ^ byte(sign)
	binary.BigEndian.PutUint64(dst[1:], uint64(v)<<((64-8*n)&63))
	return int(n) + 1
}

func appendIntKey(dst []byte, v int64, unsigned bool) []byte {
	dst = slices.Grow(dst, longestIntKey)
	return dst[:len(dst)+putIntKey((*[longestIntKey]byte)(dst[len(dst):cap(dst)]), v, unsigned)]
}

// Widest returns a type that holds at least the values of t and gives them the
// same keys, for bounds that lie outside t.
func (t Type) Widest() Type {
	switch c := t.codec().(type) {
	case integer, bitField:
		return Decimal(38, 0)
	case shortDecimal, decimal:
		if t.Length > 0 {
			return Decimal(65, t.Scale)
		}
	case float:
		t.Length, t.Scale = 0, 0
	case datetime, duration:
		t.Scale = 6
	case chars:
		if c.binary && !c.pad {
			return Bytes
		}
		if !c.pad {
			return Type{Kind: KindLongText, Collation: t.Collation}
		}
	}
	return t
}

// Rounds reports whether d is a number with more digits after the point than the type holds.
func (t Type) Rounds(d Datum) bool {
	var n numeral
	if t.Class() != ClassInteger && t.Class() != ClassDecimal || n.scan([]byte(d.text)) != nil {
		return false
	}
	scale := t.Scale
	if c, ok := t.codec().(decimal); ok {
		scale = c.scale
	}
	digits := bytes.TrimRight(slices.Concat(n.whole, n.fraction), "0")
	return len(digits) > max(len(n.whole)+n.exponent+scale, 0)
}
