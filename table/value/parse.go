package value

import (
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
	"github.com/directload/directload/loaderr"
)

// Options are the settings under which values are read and printed. The zero
// value means UTC and ISO dates.
type Options struct {
	// Zone is the time zone of TIMESTAMP text.
	Zone *time.Location
	// OracleDate and OracleTimestamp spell Oracle mode's DATE and TIMESTAMP.
	OracleDate, OracleTimestamp TimeLayout
	// EmptyIsNull reads empty text as NULL in columns that hold neither text nor bytes.
	EmptyIsNull bool
	// Respell, if set, rewrites or refuses a field before Parse reads it. It
	// returns text itself or appends to dst. Unless RespellAll says so of a
	// batch, it need not see text, or a plain number or ISO date that the type
	// holds exactly, so those cost nothing extra.
	Respell    func(t *Type, dst, text []byte) ([]byte, *loaderr.Error)
	RespellAll func(t *Type, batch Texts) bool
}

// A TimeLayout reads and prints wall-clock times, held as times in UTC.
type TimeLayout interface {
	Parse(text []byte) (time.Time, error)
	Append(dst []byte, t time.Time) []byte
}

// Texts is a column of fields that lie anywhere in one buffer. Parsing is
// fastest with 64 spare bytes after the last field.
type Texts struct {
	Data  []byte
	Spans []Span
}

// A Span is the place of a field in Texts.Data.
type Span struct{ Start, End uint32 }

// NullSpan stands for NULL.
var NullSpan = Span{Start: 1<<32 - 1, End: 1<<32 - 1}

// A Bad is a value that a type cannot hold. Err has no place yet.
type Bad struct {
	Row int
	Err *loaderr.Error
}

// A fault is why a text is not a value. Faults are constants, so failing is cheap.
type fault struct {
	code            loaderr.Code
	problem, remedy string
}

func (f *fault) error(t Type, text []byte) *loaderr.Error {
	name := t.String()
	if len(t.Members) > 8 {
		name = string(t.Kind)
	} else if len(t.Members) > 0 {
		name = strings.Trim(loaderr.Quote(name), "'")
	}
	err := loaderr.New(f.code, "%s for %s: %s", f.problem, name, f.remedy)
	err.Value = string(text)
	return err
}

// A parsing is one call of Parse.
type parsing struct {
	Texts
	typ     Type
	codec   codec
	options Options
	out     *column.Builder
	bad     []Bad
	raw     []byte
	// filled and left are for loops that take many fields at once.
	filled, left column.Bits
	// room is for Options.Respell.
	room [96]byte
}

// A batchParser is a codec with a loop of its own for the usual spellings. It
// leaves every other field to parsing.one.
type batchParser interface{ parseAll(p *parsing) }

var parsings = sync.Pool{New: func() any { return new(parsing) }}

// Parse converts texts to an array, which the caller releases. A field that
// the type cannot hold becomes null and is listed, in order of rows.
func (t Type) Parse(mem memory.Allocator, in Texts, o Options) (arrow.Array, []Bad) {
	p := parsings.Get().(*parsing)
	defer func() {
		*p = parsing{filled: p.filled, left: p.left}
		parsings.Put(p)
	}()
	p.Texts, p.typ, p.codec, p.options = in, t, t.codec(), o
	p.filled.Reset(len(in.Spans))
	p.left.Reset(len(in.Spans))
	p.out = column.New(mem, p.codec.arrowType(), len(in.Spans))
	if batch, ok := p.codec.(batchParser); ok && (o.RespellAll == nil || !o.RespellAll(&p.typ, in)) {
		batch.parseAll(p)
	} else {
		p.each()
	}
	return p.out.Finish(), p.bad
}

func (p *parsing) each() {
	for i := range p.Spans {
		p.one(i)
	}
}

func (p *parsing) spans() []simd.Span {
	return unsafe.Slice((*simd.Span)(unsafe.SliceData(p.Spans)), len(p.Spans))
}

// rest completes the work of a vector loop that went through so many fields. It
// gives parse the ranges of rows that were left.
func (p *parsing) rest(through int, parse func(from, to int)) {
	if !p.options.EmptyIsNull {
		for i, s := range p.Spans[:through] {
			p.left.Add(i, s.Start == s.End)
			p.filled.Add(i, true)
		}
	}
	bitutil.SetBitsTo(p.filled.Bytes(), int64(through), int64(len(p.Spans)-through), true)
	p.out.KeepOnly(p.filled)
	from, to := 0, 0
	for i := range p.left.All() {
		if i > to {
			parse(from, to)
			from = i
		}
		to = i + 1
	}
	parse(from, to)
	parse(through, len(p.Spans))
}

// one stores field i by the general rules.
func (p *parsing) one(i int) {
	span := p.Spans[i]
	if span == NullSpan || span.Start == span.End && p.options.EmptyIsNull && !p.typ.holdsEmpty() {
		p.out.PutNull(i)
		return
	}
	text := p.Data[span.Start:span.End]
	spelled := text
	if p.options.Respell != nil {
		var err *loaderr.Error
		if spelled, err = p.options.Respell(&p.typ, p.room[:0], text); err != nil {
			err.Value = string(text)
			p.bad = append(p.bad, Bad{i, err})
		}
		if err != nil || len(spelled) == 0 && p.options.EmptyIsNull && !p.typ.holdsEmpty() {
			p.out.PutNull(i)
			return
		}
	}
	raw, fault := p.codec.parse(p.raw[:0], spelled, &p.options)
	if fault != nil {
		p.bad = append(p.bad, Bad{i, fault.error(p.typ, text)})
		p.out.PutNull(i)
		return
	}
	p.raw = raw
	p.out.Put(i, raw)
}

func (t Type) holdsEmpty() bool {
	class := t.Class()
	return class == ClassBytes || class == ClassText && t.Kind != KindJSON
}

// Formatter returns a function that appends value i of an array of this type
// as text, and nothing for a null. Parse reads that text back to the same value.
func (t Type) Formatter(a arrow.Array, o Options) func(dst []byte, i int) []byte {
	c, v := t.codec(), column.Of(a)
	return func(dst []byte, i int) []byte {
		if v.Null(i) {
			return dst
		}
		return c.format(dst, v.Bytes(i), &o)
	}
}
