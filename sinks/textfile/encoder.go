package textfile

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/text/encoding"

	"github.com/directload/directload/internal/charset"
	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/sinks/outfile"
	"github.com/directload/directload/table/value"
)

const (
	byteOrderMark = "\xef\xbb\xbf"
	// escapeLetters mean something else after an escape.
	escapeLetters = "0bnrtZN"
	// numberBytes are all that numbers and dates are spelled with.
	numberBytes = "0123456789+-.eInfNa"
)

// An encoder turns batches into text. It serves one goroutine.
type encoder struct {
	Format
	options Options
	set     charset.Charset
	convert *encoding.Encoder
	null    string
	// bare and enclosed mark the bytes that may need more than copying in such a field.
	bare, enclosed [256]bool
	// special lists the bytes of which a plain value has none.
	special []byte

	schema             *arrow.Schema
	types              []value.Type
	text, spelled, raw []byte
}

func newEncoder(f Format, set charset.Charset, options Options) *encoder {
	if f.Escape == f.Enclosure {
		f.Escape = ""
	}
	e := &encoder{Format: f, options: options, set: set, null: cmp.Or(f.Null, "NULL")}
	if f.EmptyIsNull {
		e.null = ""
	} else if f.Escape != "" {
		e.null = f.Escape + "N"
	}
	if set.Encoding != nil {
		e.convert = set.Encoding.NewEncoder()
	}
	if set.Leads != nil {
		e.enclosed = *set.Leads
	}
	for _, c := range []byte(f.Escape + f.Enclosure + "\x00") {
		e.enclosed[c] = true
	}
	e.bare = e.enclosed
	e.bare[f.FieldTerminator[0]], e.bare[f.LineTerminator[0]], e.bare['\r'] = true, true, true
	for c, special := range e.bare {
		if special {
			e.special = append(e.special, byte(c))
		}
	}
	return e
}

// isPlain reports whether no part of text needs more than copying, wherever it stands.
func (e *encoder) isPlain(text []byte) bool {
	return e.set.Leads == nil && !bytes.Contains(text, []byte(byteOrderMark)) &&
		!slices.ContainsFunc(e.special, func(c byte) bool { return bytes.IndexByte(text, c) >= 0 })
}

// A source reads the values of one column of a batch.
type source struct {
	view column.View
	// spell is nil if the values are their own text.
	spell            func(dst []byte, i int) []byte
	enclose, convert bool
	// plain says that a value stands for itself, unless it is empty or the word for NULL.
	plain bool
}

func (e *encoder) sources(record arrow.RecordBatch) ([]source, error) {
	if record.Schema() != e.schema {
		types, err := outfile.Types(record.Schema())
		if err != nil {
			return nil, err
		}
		e.schema, e.types = record.Schema(), types
	}
	sources := make([]source, len(e.types))
	for i, t := range e.types {
		s, class := &sources[i], t.Class()
		number := (class == value.ClassInteger || class == value.ClassDecimal || class == value.ClassFloat) && t.Kind != value.KindBit
		s.enclose = e.Enclosure != "" && !e.EmptyIsNull && (!number || !e.options.OptionallyEnclosed)
		s.convert = e.convert != nil && class == value.ClassText
		if s.view = column.Of(record.Column(i)); s.view.Width > 0 {
			s.spell = t.Formatter(record.Column(i), e.options.Values)
			s.plain = (number || class == value.ClassDate) && e.isPlain([]byte(numberBytes)) && (e.Null == "" || strings.Trim(e.Null, numberBytes) != "")
		} else {
			s.plain = !s.convert && e.isPlain(s.view.Data[s.view.Offsets[0]:s.view.Offsets[s.view.Len]])
		}
		s.plain = s.plain && !s.enclose
	}
	return sources, nil
}

// encode returns text that lasts until the next call.
func (e *encoder) encode(record arrow.RecordBatch) ([]byte, error) {
	sources, err := e.sources(record)
	if err != nil {
		return nil, err
	}
	text := e.text[:0]
	for row := range int(record.NumRows()) {
		text = append(text, e.LinePrefix...)
		for i := range sources {
			if i > 0 && len(e.FieldTerminator) == 1 {
				text = append(text, e.FieldTerminator[0])
			} else if i > 0 {
				text = append(text, e.FieldTerminator...)
			}
			if s := &sources[i]; s.plain && !s.view.Null(row) {
				if s.spell != nil {
					text = s.spell(text, row)
					continue
				}
				if field := s.view.Bytes(row); len(field) > 0 && string(field) != e.Null {
					text = append(text, field...)
					continue
				}
			}
			var bad *loaderr.Error
			if text, bad = e.appendField(text, &sources[i], row); bad != nil {
				bad.Column, bad.Value = record.ColumnName(i), e.types[i].Datum(record.Column(i), row).String()
				return nil, bad
			}
		}
		text = append(text, e.LineTerminator...)
	}
	e.text = text
	return text, nil
}

func (e *encoder) appendField(dst []byte, s *source, row int) ([]byte, *loaderr.Error) {
	if s.view.Null(row) {
		return append(dst, e.null...), nil
	}
	field := s.view.Bytes(row)
	if s.spell != nil {
		e.spelled = s.spell(e.spelled[:0], row)
		field = e.spelled
	}
	if s.convert {
		// No character grows by more than this.
		e.raw = slices.Grow(e.raw[:0], 2*len(field)+4)
		size, _, err := e.convert.Transform(e.raw[:cap(e.raw)], field, true)
		if field = e.raw[:size]; err != nil {
			return nil, loaderr.New(loaderr.BadCharacter, "Character set %s lacks a character of this value; write the file as utf8mb4", e.set.Name)
		}
	}
	if !s.enclose && (len(field) > 0 || !e.EmptyIsNull) {
		if grown, ok := e.appendBare(dst, field); ok {
			return grown, nil
		}
	}
	if e.Enclosure != "" {
		if grown, ok := e.appendEscaped(append(dst, e.Enclosure...), field, &e.enclosed); ok {
			return append(grown, e.Enclosure...), nil
		}
	}
	return nil, loaderr.New(loaderr.BadDelimiter, "This value would not load back from the file; choose another terminator, ESCAPED BY, ENCLOSED BY or CHARACTER SET")
}

// appendBare reports false if the field would be misread without an enclosure.
func (e *encoder) appendBare(dst, field []byte) (_ []byte, ok bool) {
	if len(field) > 0 && string(field) == e.Null || !e.set.Binary && bytes.HasPrefix(field, []byte(byteOrderMark)) {
		if e.Escape == "" || e.bare[field[0]] || strings.IndexByte(escapeLetters, field[0]) >= 0 && (field[0] != 'N' || len(field) == 1) {
			return nil, false
		}
		dst, field = append(append(dst, e.Escape...), field[0]), field[1:]
	}
	return e.appendEscaped(dst, field, &e.bare)
}

func (e *encoder) appendEscaped(dst, field []byte, special *[256]bool) (_ []byte, ok bool) {
	for {
		plain := 0
		for plain < len(field) && !special[field[plain]] {
			plain++
		}
		if dst, field = append(dst, field[:plain]...), field[plain:]; len(field) == 0 {
			return dst, true
		}
		c, size := field[0], 1
		switch {
		case e.set.Leads != nil && e.set.Leads[c]:
			if size = 2; len(field) < size {
				return nil, false
			}
			dst = append(dst, field[:size]...)
		case c == '\r' && len(field) > 1 && !e.startsTerminator(field):
			dst = append(dst, c)
		case e.Escape != "" && c == 0:
			dst = append(dst, e.Escape[0], '0')
		case e.Escape != "" && c == '\r' && !e.startsTerminator(field):
			dst = append(dst, e.Escape[0], 'r')
		case e.Escape != "" && strings.IndexByte(escapeLetters, c) < 0:
			dst = append(dst, e.Escape[0], c)
		case e.Escape == string(c):
			return nil, false
		case special == &e.enclosed && e.Enclosure == string(c):
			dst = append(dst, c, c)
		case special == &e.bare && (e.Enclosure == string(c) || c == '\r' || e.startsTerminator(field)):
			return nil, false
		default:
			dst = append(dst, c)
		}
		field = field[size:]
	}
}

// startsTerminator reports whether the rest of a field, with whatever follows it, could be read as a terminator.
func (e *encoder) startsTerminator(rest []byte) bool {
	for _, terminator := range [...]string{e.FieldTerminator, e.LineTerminator} {
		if n := min(len(rest), len(terminator)); string(rest[:n]) == terminator[:n] {
			return true
		}
	}
	return false
}
