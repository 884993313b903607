package simd

import (
	"math"
	"unsafe"

	"github.com/directload/directload/internal/column"
)

// A Span is the place of a field in some text. That of NULL starts and ends at the highest number.
type Span struct{ Start, End uint32 }

func words(spans []Span) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(&spans[0])), len(spans))
}

// A NumberRule says which numbers ParseNumbers takes, and how it stores them.
type NumberRule struct {
	// factors scale the digits, by how many follow the point.
	factors [16]uint64
	// places and whole are the most digits after and before the point.
	places, whole, least, most int64
	width, float               int64
}

// ScaledRule is for counts of 10^-scale, from least to most, as integers of width bytes. scale is at most 18.
func ScaledRule(width, scale int, least, most int64) *NumberRule {
	r := &NumberRule{places: int64(scale), whole: int64(18 - scale), least: least, most: most, width: int64(width)}
	for places, factor := scale, uint64(1); places >= 0; places, factor = places-1, factor*10 {
		if places < len(r.factors) {
			r.factors[places] = factor
		}
	}
	return r
}

// DoubleRule is for float64. The digits and the power of ten are both exact, so their quotient is correctly rounded.
var DoubleRule = func() *NumberRule {
	r := &NumberRule{places: 15, whole: 16, most: 1 << 53, width: 8, float: 1}
	for places := range r.factors {
		r.factors[places] = math.Float64bits(math.Pow10(places))
	}
	return r
}()

// ParseNumbers converts the fields of at most 16 bytes that are [-]digits[.digits]
// and meet the rule, and stores 0 for the others. It sets the bits of filled for the fields
// that are not empty, and of left for those of them that it did not convert.
// It returns how many fields it went through, which without wide vectors is none.
func ParseNumbers(out []byte, filled, left column.Bits, data []byte, spans []Span, rule *NumberRule) int {
	n := parsable(data, spans)
	if n > 0 {
		parseNumbers(&out[:n*int(rule.width)][0], first(filled, n), first(left, n), data, words(spans[:n]),
			&rule.factors, rule.width, rule.float, rule.places, rule.whole, rule.least, rule.most)
	}
	return n
}

// ParseDates is ParseNumbers for YYYY-MM-DD, other than leap days, as 4 bytes of days from 1970.
func ParseDates(out []byte, filled, left column.Bits, data []byte, spans []Span) int {
	n := parsable(data, spans)
	if n > 0 {
		parseDates(&out[:n*4][0], first(filled, n), first(left, n), data, words(spans[:n]))
	}
	return n
}

func parsable(data []byte, spans []Span) int {
	if len(data) < 16 {
		return 0
	}
	return inGroups(len(spans))
}

// inGroups returns how many of n values the wide loops take: all that make groups of eight, or none.
func inGroups(n int) int {
	if !hasWideVectors {
		return 0
	}
	return n &^ 7
}

// first points at bits that are checked to be at least n.
func first(bits column.Bits, n int) *byte { return &bits.Bytes()[:n/8][0] }

// MeasureSpans sets where each field would end if all lay end to end. It adds to filled, which starts
// clear, the fields that are not empty, and to present those that are not NULL. It panics if one is not within data.
func MeasureSpans(ends []int32, filled, present column.Bits, data []byte, spans []Span) (size, longest int) {
	n := inGroups(len(spans))
	if ends = ends[:len(spans)]; n > 0 {
		most, farthest := measureSpans(&ends[0], first(filled, n), first(present, n), words(spans[:n]))
		size, longest = int(ends[n-1]), len(data[:farthest][:most:farthest])
	}
	for i := n; i < len(spans); i++ {
		s := spans[i]
		if s.Start != s.End {
			length := len(data[s.Start:s.End])
			size, longest = size+length, max(longest, length)
			filled.Add(i, true)
		}
		ends[i] = int32(size)
		present.Add(i, s.End != math.MaxUint32)
	}
	return size, longest
}

// GatherSpans copies the fields that MeasureSpans found filled, end to end. out needs room for them and column.Slack.
func GatherSpans(out, data []byte, spans []Span, filled column.Bits) {
	if hasWideVectors && len(spans) > 0 {
		gatherSpans(&out[0], data, &words(spans)[0], filled)
		return
	}
	at := 0
	for i := range filled.All() {
		start, n := int(spans[i].Start), int(spans[i].End-spans[i].Start)
		if n <= column.ShortMove && start+column.ShortMove <= len(data) {
			column.MoveShort(column.At(out, at), column.At(data, start))
		} else {
			copy(out[at:], data[start:start+n])
		}
		at += n
	}
}
