package value

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A Datum is one value that has no type yet, like a literal in SQL: a part of
// a key, a partition's bound or a column's default. The zero Datum is NULL.
type Datum struct {
	text  string
	valid bool
}

// Null is the NULL Datum.
var Null Datum

// Literal is the Go types that Of takes.
type Literal interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 |
		~float32 | ~float64 | ~bool | ~string | ~[]byte
}

// Of returns a Go value as a Datum. A string is read as the column's type
// reads text, so Of("2024-01-31") serves for a date and Of("19.99") for a decimal.
func Of[T Literal](v T) Datum {
	switch r := reflect.ValueOf(v); {
	case r.Type() == reflect.TypeFor[time.Duration]():
		return Of(duration{durationCount, 6}.format(nil, durationCount.append(nil, r.Int()/1000), nil))
	case r.CanInt():
		return Datum{fmt.Sprint(r.Int()), true}
	case r.CanUint():
		return Datum{fmt.Sprint(r.Uint()), true}
	case r.CanFloat():
		return Of(appendFloat(nil, r.Float(), r.Type().Bits()))
	case r.Kind() == reflect.String:
		return Datum{r.String(), true}
	case r.Kind() == reflect.Slice:
		return Datum{string(r.Bytes()), true}
	case r.Bool():
		return Datum{"1", true}
	}
	return Datum{"0", true}
}

// OfTime returns a time as a Datum: the instant, or for a Date its day in its own zone.
func OfTime(t time.Time) Datum { return Of(t.Format("2006-01-02 15:04:05.000000Z07:00")) }

// IsNull reports whether d is NULL.
func (d Datum) IsNull() bool { return !d.valid }

// String returns the text of d, or NULL.
func (d Datum) String() string {
	if !d.valid {
		return "NULL"
	}
	return d.text
}

// MarshalText writes nothing for NULL, = and the text, or x and hex digits if it is not UTF-8.
func (d Datum) MarshalText() ([]byte, error) {
	switch {
	case !d.valid:
		return []byte{}, nil
	case utf8.ValidString(d.text):
		return []byte("=" + d.text), nil
	}
	return hex.AppendEncode([]byte("x"), []byte(d.text)), nil
}

// UnmarshalText reverses MarshalText.
func (d *Datum) UnmarshalText(text []byte) error {
	if digits, ok := strings.CutPrefix(string(text), "x"); ok {
		raw, err := hex.DecodeString(digits)
		*d = Of(raw)
		return err
	}
	d.text, d.valid = strings.CutPrefix(string(text), "=")
	return nil
}

// Array converts data to this type, as text in UTC. The array needs no release.
func (t Type) Array(data ...Datum) (arrow.Array, error) {
	in := Texts{Spans: make([]Span, len(data))}
	for i, d := range data {
		if in.Spans[i] = NullSpan; d.valid {
			in.Spans[i] = Span{uint32(len(in.Data)), uint32(len(in.Data) + len(d.text))}
			in.Data = append(in.Data, d.text...)
		}
	}
	a, bad := t.Parse(garbageCollected, in, Options{})
	if len(bad) > 0 {
		return nil, bad[0].Err
	}
	return a, nil
}

var garbageCollected = memory.NewGoAllocator()

// Datum returns value i of an array of this type. Array converts it back.
func (t Type) Datum(a arrow.Array, i int) Datum {
	if a.IsNull(i) {
		return Null
	}
	return Of(t.Formatter(a, Options{})(nil, i))
}
