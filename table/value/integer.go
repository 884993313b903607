package value

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
	"github.com/directload/directload/loaderr"
)

// The integer kinds.
var (
	KindTinyInt   = defineInteger("TINYINT", 8, "BOOL", "BOOLEAN", "INT1")
	KindSmallInt  = defineInteger("SMALLINT", 16, "INT2")
	KindMediumInt = defineInteger("MEDIUMINT", 24, "INT3", "MIDDLEINT")
	KindInt       = defineInteger("INT", 32, "INTEGER", "INT4")
	KindBigInt    = defineInteger("BIGINT", 64, "INT8")
	KindYear      = define("YEAR", kind{class: ClassInteger, codec: func(Type) codec { return year{newInteger(16, false)} }})
	KindBit       = define("BIT", kind{
		class:   ClassInteger,
		declare: func(t *Type, args []int) { t.Length = argOr(args, 0, 1) },
		args:    lengthArg,
		check:   func(t Type) error { return within(t, "length", t.Length, 1, 64) },
		codec:   func(t Type) codec { return bitField{newInteger(64, true), t.Length} },
	})
)

// The integer types. Bool is Int8, with true as 1.
var (
	Int8   = Type{Kind: KindTinyInt}
	Int16  = Type{Kind: KindSmallInt}
	Int32  = Type{Kind: KindInt}
	Int64  = Type{Kind: KindBigInt}
	Uint8  = Type{Kind: KindTinyInt, Unsigned: true}
	Uint16 = Type{Kind: KindSmallInt, Unsigned: true}
	Uint32 = Type{Kind: KindInt, Unsigned: true}
	Uint64 = Type{Kind: KindBigInt, Unsigned: true}
	Bool   = Int8
)

func defineInteger(name Kind, size int, aliases ...string) Kind {
	return define(name, kind{
		class:   ClassInteger,
		aliases: aliases,
		codec:   func(t Type) codec { return integer{newInteger(size, t.Unsigned)} },
	})
}

// counted is the part of a codec that holds each value as one integer.
type counted struct {
	width    int
	unsigned bool
	least    int64
	most     uint64
}

// A counter is a codec whose values are integers that order as the values do.
type counter interface{ counts() counted }

func newInteger(size int, unsigned bool) counted {
	c := counted{width: 1 << bits.Len(uint(size/8-1)), unsigned: unsigned, most: math.MaxUint64 >> (64 - size)}
	if !unsigned {
		c.most >>= 1
		c.least = -int64(c.most) - 1
	}
	return c
}

func (c counted) counts() counted { return c }

func (c counted) arrowType() arrow.DataType {
	p := arrow.PrimitiveTypes
	if c.unsigned {
		return [...]arrow.DataType{1: p.Uint8, 2: p.Uint16, 4: p.Uint32, 8: p.Uint64}[c.width]
	}
	return [...]arrow.DataType{1: p.Int8, 2: p.Int16, 4: p.Int32, 8: p.Int64}[c.width]
}

func (c counted) read(raw []byte) int64 {
	if len(raw) == 8 {
		return int64(binary.LittleEndian.Uint64(raw))
	}
	var v uint64
	if len(raw) == 4 {
		v = uint64(binary.LittleEndian.Uint32(raw))
	} else {
		for i, b := range raw {
			v |= uint64(b) << (8 * i)
		}
	}
	if spare := 64 - 8*len(raw); !c.unsigned {
		return int64(v<<spare) >> spare
	}
	return int64(v)
}

func (c counted) append(dst []byte, v int64) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(v))[:len(dst)+c.width]
}

// covers reports whether v, an unsigned number if so marked, is in range.
func (c counted) covers(v int64, unsigned bool) bool {
	if v < 0 && !unsigned {
		return v >= c.least
	}
	return uint64(v) <= c.most
}

func (c counted) holds(raw []byte) bool { return c.covers(c.read(raw), c.unsigned) }

func (c counted) key(dst, raw []byte) []byte { return appendIntKey(dst, c.read(raw), c.unsigned) }

func (c counted) parse(dst, text []byte, _ *Options) ([]byte, *fault) {
	var n numeral
	if fault := n.scan(text); fault != nil {
		return nil, fault
	}
	w, fits := n.magnitude(0)
	most := c.most
	if n.negative {
		most = uint64(-c.least)
	}
	if !fits || w[1]|w[2]|w[3] != 0 || w[0] > most {
		return nil, outOfRange
	}
	if n.negative {
		w.negate()
	}
	return w.append(dst, c.width), nil
}

type integer struct{ counted }

func (c integer) parseAll(p *parsing) {
	switch c.width {
	case 8:
		parseIntegers(p, column.As[int64](p.out.Data), c.counted)
	case 4:
		parseIntegers(p, column.As[int32](p.out.Data), c.counted)
	case 2:
		parseIntegers(p, column.As[int16](p.out.Data), c.counted)
	default:
		parseIntegers(p, column.As[int8](p.out.Data), c.counted)
	}
}

func parseIntegers[T int8 | int16 | int32 | int64](p *parsing, out []T, c counted) {
	parseScaled(p, out, c, 0, func(from, to int) int { return shortIntegers(out[from:to], p.Data, p.Spans[from:to], c.most) })
}

// parseScaled reads counts of 10^-scale by the quickest loop that takes each. short returns how many rows of a range it took.
func parseScaled[T int8 | int16 | int32 | int64](p *parsing, out []T, c counted, scale int, short func(from, to int) int) {
	rule := simd.ScaledRule(c.width, scale, c.least, int64(min(c.most, math.MaxInt64)))
	p.rest(simd.ParseNumbers(p.out.Data, p.filled, p.left, p.Data, p.spans(), rule), func(from, to int) {
		for i := from; i < to; i++ {
			if i += short(i, to); i == to {
				break
			}
			if s := p.Spans[i]; s.Start < quickLimit(p.Data) {
				if v, ok := quickScaled(p.Data, s, uint32(scale)); ok && c.covers(v, false) {
					out[i] = T(v)
					continue
				}
			}
			p.one(i)
		}
	})
}

// shortIntegers converts fields until one is not 1 to 8 digits, and returns
// how many. It makes no call, so that its variables stay in registers.
func shortIntegers[T int8 | int16 | int32 | int64](out []T, data []byte, spans []Span, most uint64) int {
	limit := quickLimit(data)
	out = out[:len(spans)]
	for i, s := range spans {
		n := s.End - s.Start
		if n-1 >= 8 || s.Start >= limit {
			return i
		}
		w := alignDigits(*(*uint64)(column.At(data, int(s.Start))), n)
		v := digitsValue(w)
		if nonDigits(w) != 0 || v > most {
			return i
		}
		out[i] = T(v)
	}
	return len(spans)
}

type year struct{ counted }

func (c year) holds(raw []byte) bool {
	v := c.read(raw)
	return v == 0 || v >= 1901 && v <= 2155
}

// parse follows MySQL: 0 to 69 are 2000 to 2069, 70 to 99 are 1970 to 1999,
// and only 0000 is the year zero.
func (c year) parse(dst, text []byte, o *Options) ([]byte, *fault) {
	raw, fault := c.counted.parse(nil, text, o)
	if fault != nil {
		return nil, fault
	}
	v := c.read(raw)
	switch {
	case v >= 70 && v <= 99:
		v += 1900
	case v >= 0 && v < 70 && string(trimSpace(text)) != "0000":
		v += 2000
	case !c.holds(raw):
		return nil, outOfRange
	}
	return c.append(dst, v), nil
}

func (c year) format(dst, raw []byte, _ *Options) []byte {
	return appendDigits(dst, uint64(uint16(c.read(raw))), 4)
}

var (
	tooLargeForBits = &fault{loaderr.TooLong, "Data too long", "the number needs more bits"}
	tooManyBits     = &fault{loaderr.TooLong, "Data too long", "a BIT takes the bytes of its field; for digits use SET column = CAST(@field AS UNSIGNED)"}
)

// A bitField is spelled as its big-endian bytes.
type bitField struct {
	counted
	length int
}

// A bitNumber is a bitField that is read from the digits of its value.
type bitNumber struct{ bitField }

func (c bitNumber) parse(dst, text []byte, o *Options) ([]byte, *fault) {
	raw, fault := c.counted.parse(dst, text, o)
	if fault == nil && !c.holds(raw[len(dst):]) {
		return nil, tooLargeForBits
	}
	return raw, fault
}

func (c bitField) holds(raw []byte) bool { return bits.Len64(uint64(c.read(raw))) <= c.length }

func (c bitField) parse(dst, text []byte, _ *Options) ([]byte, *fault) {
	var v uint64
	for _, b := range text {
		if v>>56 != 0 {
			return nil, tooManyBits
		}
		v = v<<8 | uint64(b)
	}
	if bits.Len64(v) > c.length {
		return nil, tooManyBits
	}
	return c.append(dst, int64(v)), nil
}

func (c bitField) format(dst, raw []byte, _ *Options) []byte {
	for i := (c.length+7)/8 - 1; i >= 0; i-- {
		dst = append(dst, raw[i])
	}
	return dst
}
