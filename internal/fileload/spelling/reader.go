package spelling

import (
	"bytes"
	"encoding/binary"
	"strconv"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// A Reader reads the values of one column.
type Reader struct {
	Convention
	// Null is a word that is NULL even in quotes, in a column that holds no text.
	Null string
	// Round lets a value be rounded to its column's scale. Otherwise it is refused.
	Round bool
	// Inferred refuses too any value of which the column's type would lose something, such as a leading zero.
	Inferred bool
}

// RespellAll is a value.Options.RespellAll.
func (r *Reader) RespellAll(t *value.Type, texts value.Texts) bool {
	return IsNumber(t.Class()) && (r.Mark == ',' || r.Inferred && (t.Equal(value.Bool) || hasPadding(texts)) ||
		r.Mark == 0 && !r.UsuallyPoint && mayHaveThousands(texts))
}

func hasPadding(texts value.Texts) bool {
	for _, s := range texts.Spans {
		if s.End-s.Start < 2 {
			continue
		}
		first, second := texts.Data[s.Start], texts.Data[s.Start+1]
		if first <= '0' && (first == '0' && second != '.' || second == '0' && s.End-s.Start > 2 && texts.Data[s.Start+2] != '.') {
			return true
		}
	}
	return false
}

func mayHaveThousands(texts value.Texts) bool {
	for _, s := range texts.Spans {
		if s.End-s.Start > 4 && texts.Data[s.End-4] == '.' {
			return true
		}
	}
	return false
}

// Respell is a value.Options.Respell.
func (r *Reader) Respell(t *value.Type, dst, text []byte) ([]byte, *loaderr.Error) {
	class := t.Class()
	if class == value.ClassText || class == value.ClassBytes {
		return text, nil
	}
	if text = Trim(text); len(text) == 0 || string(text) == r.Null {
		return nil, nil
	}
	switch {
	case t.Kind == value.KindBit:
		return r.bits(t, dst, text)
	case IsNumber(class):
		return r.number(t, class, dst, text)
	case IsDate(class):
		return r.date(t, dst, text)
	}
	return r.clock(t, dst, text)
}

func (r *Reader) number(t *value.Type, class value.Class, dst, text []byte) ([]byte, *loaderr.Error) {
	if t.Kind == value.KindTinyInt || t.Kind == value.KindBit {
		if truth, ok := Boolean(text, !r.Inferred); ok && truth {
			return append(dst, '1'), nil
		} else if ok {
			return append(dst, '0'), nil
		} else if r.Inferred {
			return nil, lossy()
		}
	}
	n, err := r.Number(dst, text)
	scale := t.Scale
	if t.Kind == value.KindNumber && t.Length == 0 {
		scale = 38
	}
	switch {
	case err != nil:
		return nil, err
	case r.Inferred && (n.Padded || n.Odd && class == value.ClassInteger || class == value.ClassFloat && !n.FitsDouble()):
		return nil, lossy()
	case class != value.ClassFloat && n.Places > scale && (r.Inferred || !r.Round):
		return nil, rounded(loaderr.Truncated, t)
	}
	return n.Plain, nil
}

// bits spells a number as the bytes that a BIT is read from.
func (r *Reader) bits(t *value.Type, dst, text []byte) ([]byte, *loaderr.Error) {
	digits, err := r.number(t, value.ClassInteger, dst, text)
	if err != nil {
		return nil, err
	}
	n, outOfRange := strconv.ParseUint(string(digits), 10, t.Length)
	if outOfRange != nil {
		return nil, loaderr.New(loaderr.OutOfRange, "Out of range value for %s: expected a whole number from 0 to %d", t, ^uint64(0)>>(64-t.Length))
	}
	return binary.BigEndian.AppendUint64(dst, n), nil
}

func (r *Reader) date(t *value.Type, dst, text []byte) ([]byte, *loaderr.Error) {
	if !r.Inferred {
		text = r.uncompact(text)
	}
	m, err := r.Date(dst, text)
	switch {
	case err != nil:
		return nil, err
	case r.Inferred && (m.Offset || m.Zoned != (t.Kind == value.KindTimestamp)):
		return nil, lossy()
	case t.Kind != value.KindDate && m.Places > t.Scale && (r.Inferred || !r.Round):
		return nil, rounded(loaderr.BadTime, t)
	}
	return m.Plain, nil
}

// clock leaves lengths of time, such as -100:00:00, as they are.
func (r *Reader) clock(t *value.Type, dst, text []byte) ([]byte, *loaderr.Error) {
	m, ok := Clock(dst, text)
	if !ok {
		_, fraction, _ := bytes.Cut(text, []byte("."))
		m.Plain, m.Places = text, len(bytes.TrimRight(fraction, "0"))
	}
	switch {
	case !ok && (r.Inferred || bytes.IndexByte(text, ':') < 0):
		return nil, loaderr.New(loaderr.BadTime, "Incorrect time: expected one such as 13:05, 1:05:30 PM or -100:00:00")
	case m.Places > t.Scale && (r.Inferred || !r.Round):
		return nil, rounded(loaderr.BadTime, t)
	}
	return m.Plain, nil
}

func lossy() *loaderr.Error {
	return loaderr.New(loaderr.BadValue, "The type that was inferred would not keep all of this value")
}

func rounded(code loaderr.Code, t *value.Type) *loaderr.Error {
	return loaderr.New(code, "The value has more places than %s keeps: correct it, or give --round", t)
}
