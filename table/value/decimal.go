package value

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
)

// The exact fractional kinds. KindNumber is Oracle mode's NUMBER: it prints no
// trailing zeros, and with no Length holds 38 digits on each side of the point.
var (
	KindDecimal = define("DECIMAL", kind{
		class:   ClassDecimal,
		aliases: []string{"NUMERIC", "DEC", "FIXED"},
		declare: func(t *Type, args []int) { t.Length, t.Scale = argOr(args, 0, 10), argOr(args, 1, 0) },
		args:    func(t Type) []int { return []int{t.Length, t.Scale} },
		check: func(t Type) error {
			return cmp.Or(within(t, "precision", t.Length, 1, 65), within(t, "scale", t.Scale, 0, min(t.Length, 38)))
		},
		codec: func(t Type) codec { return newDecimal(t.Length, t.Scale, t.Unsigned, false) },
	})
	KindNumber = define("NUMBER", kind{
		class:   ClassDecimal,
		declare: func(t *Type, args []int) { t.Length, t.Scale = argOr(args, 0, 0), argOr(args, 1, 0) },
		args:    func(t Type) []int { return []int{t.Length, t.Scale}[:min(t.Length, 1)+min(t.Scale, 1)] },
		check: func(t Type) error {
			return cmp.Or(within(t, "precision", t.Length, 0, 38), within(t, "scale", t.Scale, 0, t.Length))
		},
		codec: func(t Type) codec {
			if t.Length == 0 {
				return newDecimal(76, 38, false, true)
			}
			return newDecimal(t.Length, t.Scale, false, true)
		},
	})
)

// Decimal is an exact number of up to 65 digits, scale of them after the point.
// Arrow holds it as Decimal64, Decimal128 or Decimal256, the smallest that fits.
func Decimal(precision, scale int) Type {
	return Type{Kind: KindDecimal, Length: precision, Scale: scale}
}

type decimal struct {
	precision, scale, width int
	unsigned, trimZeros     bool
}

// A shortDecimal is a decimal that fits an int64.
type shortDecimal struct{ decimal }

func newDecimal(precision, scale int, unsigned, trimZeros bool) codec {
	switch {
	case precision <= 18:
		return shortDecimal{decimal{precision, scale, 8, unsigned, trimZeros}}
	case precision <= 38:
		return decimal{precision, scale, 16, unsigned, trimZeros}
	}
	return decimal{precision, scale, 32, unsigned, trimZeros}
}

func (c decimal) arrowType() arrow.DataType {
	precision, scale := int32(c.precision), int32(c.scale)
	switch c.width {
	case 8:
		return &arrow.Decimal64Type{Precision: precision, Scale: scale}
	case 16:
		return &arrow.Decimal128Type{Precision: precision, Scale: scale}
	}
	return &arrow.Decimal256Type{Precision: precision, Scale: scale}
}

func (c decimal) parse(dst, text []byte, _ *Options) ([]byte, *fault) {
	var n numeral
	if n.scan(text) != nil {
		return nil, notNumber
	}
	w, fits := n.magnitude(c.scale)
	if !fits || !w.less(&powersOfTen[c.precision]) || c.unsigned && n.negative && w != (wide{}) {
		return nil, outOfRange
	}
	if n.negative {
		w.negate()
	}
	return w.append(dst, c.width), nil
}

// split returns the sign and the magnitude of a value.
func (decimal) split(raw []byte) (negative bool, w wide) {
	negative = raw[len(raw)-1]&0x80 != 0
	for i := range w {
		if 8*i < len(raw) {
			w[i] = binary.LittleEndian.Uint64(raw[8*i:])
		} else if negative {
			w[i] = 1<<64 - 1
		}
	}
	if negative {
		w.negate()
	}
	return negative, w
}

func (c decimal) holds(raw []byte) bool {
	negative, w := c.split(raw)
	return w.less(&powersOfTen[c.precision]) && (!negative || !c.unsigned)
}

func (w *wide) bigEndian() (b [32]byte) {
	for i, word := range w {
		binary.BigEndian.PutUint64(b[24-8*i:], word)
	}
	return b
}

func (c decimal) format(dst, raw []byte, _ *Options) []byte {
	negative, w := c.split(raw)
	if negative {
		dst = append(dst, '-')
	}
	if w[1]|w[2]|w[3] == 0 {
		return c.placePoint(appendDigits(dst, w[0], c.scale+1))
	}
	b := w.bigEndian()
	return c.placePoint(fmt.Appendf(dst, "%0*d", c.scale+1, new(big.Int).SetBytes(b[:])))
}

// key extends the integers' key to 32 bytes, so a value has one key at any precision.
func (c decimal) key(dst, raw []byte) []byte {
	negative, w := c.split(raw)
	var flip byte
	if negative {
		flip = 0xff
		w.negate()
		w = wide{^w[0], ^w[1], ^w[2], ^w[3]}
	}
	b := w.bigEndian()
	significant := bytes.TrimLeft(b[:], "\x00")
	dst = append(dst, (0x80+byte(len(significant)))^flip)
	for _, x := range significant {
		dst = append(dst, x^flip)
	}
	return dst
}

func (c shortDecimal) counts() counted {
	n := counted{width: 8, most: pow10(c.precision) - 1}
	if !c.unsigned {
		n.least = -int64(n.most)
	}
	return n
}

func (c shortDecimal) parseAll(p *parsing) {
	out, counts := column.As[int64](p.out.Data), c.counts()
	if c.scale == 0 {
		parseIntegers(p, out, counts)
		return
	}
	parseScaled(p, out, counts, c.scale, func(from, to int) int {
		return shortDecimals(out[from:to], p.Data, p.Spans[from:to], uint32(c.scale), counts.most)
	})
}

// shortDecimals is shortIntegers for fields of at most 8 digits, exactly scale of them after a point.
func shortDecimals(out []int64, data []byte, spans []Span, scale uint32, most uint64) int {
	if scale >= 8 {
		return 0
	}
	limit := quickLimit(data)
	out = out[:len(spans)]
	for i, s := range spans {
		whole := s.End - s.Start - 1 - scale
		if whole-1 >= 8-scale || s.Start >= limit {
			return i
		}
		// Reading the fraction one byte further on closes the gap that the point leaves.
		before, after := *(*uint64)(column.At(data, int(s.Start))), *(*uint64)(column.At(data, int(s.Start)+1))
		shift := 8 * whole & 63
		fraction := ^uint64(0) << shift
		w := alignDigits(before&^fraction|after&fraction, whole+scale)
		v := digitsValue(w)
		if byte(before>>shift) != '.' || nonDigits(w) != 0 || v > most {
			return i
		}
		out[i] = int64(v)
	}
	return len(spans)
}
