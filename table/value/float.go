package value

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/ascii"
	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
	"github.com/directload/directload/loaderr"
)

// The floating-point kinds. They hold no NaN and no infinity. One with a Length,
// such as DOUBLE(10,2), rounds and limits its values as a DECIMAL would.
var (
	KindFloat  = defineFloat("FLOAT", 32, "FLOAT4", "BINARY_FLOAT")
	KindDouble = defineFloat("DOUBLE", 64, "REAL", "FLOAT8", "BINARY_DOUBLE")
)

// The floating-point types.
var (
	Float32 = Type{Kind: KindFloat}
	Float64 = Type{Kind: KindDouble}
)

func defineFloat(name Kind, size int, aliases ...string) Kind {
	return define(name, kind{
		class:   ClassFloat,
		aliases: aliases,
		declare: func(t *Type, args []int) {
			if len(args) > 1 {
				t.Length, t.Scale = args[0], args[1]
			} else if argOr(args, 0, 0) > 24 {
				t.Kind = "DOUBLE"
			}
		},
		args: func(t Type) []int {
			if t.Length == 0 {
				return nil
			}
			return []int{t.Length, t.Scale}
		},
		check: func(t Type) error {
			return cmp.Or(within(t, "precision", t.Length, 0, 255), within(t, "scale", t.Scale, 0, min(t.Length, 30)))
		},
		codec: func(t Type) codec { return float{size, t.Unsigned, t.Length, t.Scale} },
	})
}

var notFloat = &fault{loaderr.BadTime, "Incorrect value", "expected a finite number such as 1.5 or 2e-3"}

type float struct {
	size     int
	unsigned bool
	// digits is 0 unless the places of a value are fixed.
	digits, places int
}

func (c float) arrowType() arrow.DataType {
	if c.size == 32 {
		return arrow.PrimitiveTypes.Float32
	}
	return arrow.PrimitiveTypes.Float64
}

func (c float) read(raw []byte) float64 {
	if c.size == 32 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(raw)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(raw))
}

func (c float) parse(dst, text []byte, _ *Options) ([]byte, *fault) {
	// strconv alone would also take "inf", "nan" and hexadecimal.
	var n numeral
	if n.scan(text) != nil {
		return nil, notFloat
	}
	text = trimSpace(text)
	size := c.size
	if c.digits > 0 {
		size = 64
	}
	v, err := strconv.ParseFloat(unsafe.String(&text[0], len(text)), size)
	v, fits := c.fixed(v)
	if err != nil || !fits || c.unsigned && v < 0 {
		return nil, outOfRange
	}
	if c.size == 32 {
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v))), nil
	}
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v)), nil
}

// fixed rounds v to the type's places, if it has any, by MySQL's arithmetic.
func (c float) fixed(v float64) (_ float64, fits bool) {
	if c.digits == 0 {
		return v, true
	}
	whole, unit := math.Floor(v), math.Pow10(c.places)
	v = whole + math.RoundToEven((v-whole)*unit)/unit
	return v, math.Abs(v) < math.Pow10(c.digits-c.places) && (c.size == 64 || math.Abs(v) <= math.MaxFloat32)
}

func (c float) parseAll(p *parsing) {
	if c.size != 64 || c.unsigned || c.digits > 0 {
		p.each()
		return
	}
	out := column.As[float64](p.out.Data)
	p.rest(simd.ParseNumbers(p.out.Data, p.filled, p.left, p.Data, p.spans(), simd.DoubleRule), func(from, to int) {
		for i := from; i < to; i++ {
			var ok bool
			if s := p.Spans[i]; s.End-s.Start-1 < 15 {
				out[i], ok = shortDouble(p.Data[s.Start:s.End])
			}
			if !ok {
				p.one(i)
			}
		}
	})
}

// shortDouble reads [-]digits[.digits] of 1 to 15 bytes. The digits and the
// power of ten are both exact, so their quotient is correctly rounded.
func shortDouble(text []byte) (v float64, ok bool) {
	sign := 1.0
	if text[0] == '-' {
		sign, text = -1, text[1:]
	}
	var digits int64
	places := 0
	for i, c := range text {
		switch {
		case ascii.IsDigit(c):
			digits = digits*10 + int64(c-'0')
		case c == '.' && places == 0 && i < len(text)-1:
			places = len(text) - 1 - i
		default:
			return 0, false
		}
	}
	return sign * float64(digits) / float64(int64(pow10(places))), len(text) > 0
}

func (c float) holds(raw []byte) bool {
	v := c.read(raw)
	rounded, fits := c.fixed(v)
	if c.size == 32 {
		rounded = float64(float32(rounded))
	}
	return fits && rounded == v && math.Abs(v) <= math.MaxFloat64 && (v >= 0 || !c.unsigned)
}

func (c float) format(dst, raw []byte, _ *Options) []byte {
	v := c.read(raw)
	if c.digits == 0 {
		return appendFloat(dst, v, c.size)
	}
	// Places beyond the digits that tell v from its neighbours are zeros.
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(v, 'f', -1, 64), ".")
	if len(fraction) >= c.places {
		return strconv.AppendFloat(dst, v, 'f', c.places, 64)
	}
	return append(dst, whole+"."+fraction+strings.Repeat("0", c.places-len(fraction))...)
}

// appendFloat writes the fewest digits that read back as v, with an exponent where MySQL uses one.
func appendFloat(dst []byte, v float64, size int) []byte {
	if abs := math.Abs(v); abs == 0 || abs >= 1e-15 && abs < 1e15 {
		return strconv.AppendFloat(dst, v, 'f', -1, size)
	}
	return append(dst, bytes.Replace(strconv.AppendFloat(nil, v, 'e', -1, size), []byte("e+"), []byte("e"), 1)...)
}

func (c float) key(dst, raw []byte) []byte {
	v := c.read(raw)
	if v < 0 {
		return binary.BigEndian.AppendUint64(dst, ^math.Float64bits(v))
	}
	return binary.BigEndian.AppendUint64(dst, math.Float64bits(v)|1<<63) // -0 is 0
}
