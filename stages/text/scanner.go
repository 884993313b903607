package text

import (
	"bytes"
	"slices"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
	"github.com/directload/directload/table/value"
)

// A scanner cuts bytes into rows and fields. It visits only the marked bytes, and changes none.
type scanner struct {
	*syntax
	data  []byte
	marks []uint32
	// final is set if the input ends with data; crlf, if rows may end in \r\n.
	final, crlf bool
	place

	// spans holds the good rows column by column, stride apart, and lines the line that each starts on.
	spans  []value.Span
	stride int
	lines  []int32
	// escaped lists the fields that need unescape, and misfits the rows with the wrong number of fields.
	escaped []escapedField
	misfits []misfit
	// bareRun counts the latest rows that had only bare fields.
	bareRun int
	// last describes the row that the general code scanned last.
	last struct {
		start, end, line int
		ending           ending
		withCR           bool
	}
	// pause is where that row stopped, if it did not end. With resuming set, the next row goes on from there.
	pause    pause
	resuming bool
}

// A place is a point between two rows.
type place struct {
	// at indexes data, and mark the first mark from there on.
	at, mark int
	// line counts the line terminators before it, and rows the good rows.
	line, rows int
}

type escapedField struct {
	column, row int
	quoted      bool
}

type misfit struct {
	start, end, line int
	// fields is -1 for a quote that is never closed.
	fields int
}

// reset starts a scan at index from, leaving room for spare rows before the first.
func (s *scanner) reset(data []byte, from, spare int, final, crlf bool) {
	s.resetWithin(data, from, spare, final, crlf, from, len(data))
}

// resetWithin is reset for a scan that visits only the marks from one index up to another.
func (s *scanner) resetWithin(data []byte, from, spare int, final, crlf bool, low, high int) {
	s.data, s.final, s.crlf, s.place = data, final, crlf, place{at: from, rows: spare}
	s.escaped, s.misfits, s.resuming = s.escaped[:0], s.misfits[:0], false
	s.marks = simd.AppendPositions(s.marks[:0], data[:high], low, s.marked)
	if s.charset.Leads != nil {
		s.dropTrailBytes(from)
	}
	// Every row but the last ends at a mark, as do its fields. An odd stride
	// keeps the columns from sharing a few sets of the cache.
	s.stride = (len(s.marks)/s.fields + spare + 2) | 1
	column.Resize(&s.spans, s.stride*s.fields)
	column.Resize(&s.lines, s.stride)
}

// dropTrailBytes unmarks the second bytes of characters: those after an odd number of lead bytes.
func (s *scanner) dropTrailBytes(from int) {
	leads, data := s.charset.Leads, s.data
	s.marks = slices.DeleteFunc(s.marks, func(p uint32) bool {
		first := int(p)
		for first > from && leads[data[first-1]] {
			first--
		}
		return (int(p)-first)%2 == 1 && data[p] >= '0'
	})
}

// scanAll scans up to the end of the last whole row.
func (s *scanner) scanAll() {
	for more := true; more; more = s.row() {
		if s.quick {
			s.quickRows()
		}
	}
}

// An ending is what follows a field.
type ending uint8

const (
	noEnding ending = iota
	fieldEnd
	lineEnd
	inputEnd
	// unknownEnd means that only more data can tell.
	unknownEnd
	unclosed
)

// row scans one row, or blank line, by the general rules. It reports false if there is no whole one.
func (s *scanner) row() bool {
	if s.pause.inRow = false; !s.skipToPrefix() {
		return false
	}
	before, escapedBefore := s.place, len(s.escaped)
	if s.at += len(s.prefix); s.at == len(s.data) && len(s.prefix) == 0 {
		return false
	}
	count, end, lastIsBlank := 0, fieldEnd, false
	if s.resuming {
		count = s.resume()
	}
	for ; end == fieldEnd; count++ {
		var f field
		if f, end = s.nextField(); s.counted && end == lineEnd && count+1 < s.fields {
			end = fieldEnd
		}
		if lastIsBlank = !f.quoted && f.Start == f.End; count < s.fields && end < unknownEnd {
			s.keep(f, count)
		}
		s.last.end = int(f.End)
	}
	s.last.start, s.last.line, s.last.ending = before.at, before.line, end
	switch {
	case end == unknownEnd:
		s.pause.inRow, s.pause.fields, s.pause.line, s.pause.escaped = true, count-1, s.line, s.escaped[escapedBefore:]
		s.place, s.escaped = before, s.escaped[:escapedBefore]
		return false
	case end != unclosed && (count == s.fields || count == s.fields+1 && lastIsBlank):
		s.lines[s.rows] = int32(before.line)
		s.rows++
		return true
	case end == unclosed:
		s.misfits = append(s.misfits, misfit{before.at, min(s.at, before.at+200), before.line, -1})
	case count > 1 || !lastIsBlank:
		s.misfits = append(s.misfits, misfit{before.at, s.at, before.line, count})
	}
	s.escaped = s.escaped[:escapedBefore]
	return true
}

// skipToPrefix moves to the next line prefix. If there is none it moves past what cannot hold its start, and cuts no line terminator.
func (s *scanner) skipToPrefix() (found bool) {
	if len(s.prefix) == 0 {
		return true
	}
	rest := s.data[s.at:]
	skip := bytes.Index(rest, s.prefix)
	if found = skip >= 0; !found {
		passed := rest[:max(len(rest)-len(s.prefix), 0)]
		skip = max(len(passed)-len(s.newline), 0)
		if last := bytes.LastIndex(passed, s.newline); last >= 0 && skip < last+len(s.newline) {
			skip = last
		}
	}
	s.at, s.line = s.at+skip, s.line+bytes.Count(rest[:skip], s.newline)
	return found
}

// A field is a span as written, without its quotes.
type field struct {
	value.Span
	quoted, escaped bool
}

func (s *scanner) keep(f field, column int) {
	text := s.data[f.Start:f.End]
	switch {
	case len(text) == 2 && int(text[0]) == s.escape && text[1] == 'N', !f.quoted && len(text) > 0 && bytes.Equal(text, s.null):
		f.Span = value.NullSpan
	case f.escaped:
		s.escaped = append(s.escaped, escapedField{column, s.rows, f.quoted})
	}
	s.spans[column*s.stride+s.rows] = f.Span
}

// nextField scans a field and moves past its terminator.
func (s *scanner) nextField() (f field, end ending) {
	data, from := s.data, s.at
	if s.resuming {
		f, s.resuming = s.pause.field, false
	} else {
		for s.skipSpaces && from < len(data) && data[from] == ' ' {
			from++
		}
		if f.quoted = from < len(data) && int(data[from]) == s.quote; f.quoted {
			from++
		}
		f.Start = uint32(from)
	}
	for ; s.mark < len(s.marks); s.mark++ {
		p := int(s.marks[s.mark])
		if p < from {
			continue
		}
		c, after := int(data[p]), p
		switch {
		case c == s.escape && p+1 < len(data):
			f.escaped, from = true, p+2
			s.countLineAt(p + 1)
			continue
		case f.quoted && c != s.quote:
			s.countLineAt(p)
			continue
		case f.quoted && p+1 < len(data) && int(data[p+1]) == s.quote:
			f.escaped, from = true, p+2
			continue
		case f.quoted:
			after++
		}
		end, size := s.terminatorAt(after)
		if end == noEnding {
			continue
		}
		s.last.withCR = s.crlf && end == lineEnd && size == 2
		if s.crlf && end == lineEnd && !f.quoted && p > from && data[p-1] == '\r' {
			p, s.last.withCR = p-1, true
		}
		if s.at, f.End = after+size, uint32(p); end == lineEnd {
			s.line++
		}
		return f, end
	}
	s.at, f.End, s.last.withCR = len(data), uint32(len(data)), false
	if !s.final {
		s.pause.field, s.pause.at = f, from
		return f, unknownEnd
	}
	if f.quoted {
		return f, unclosed
	}
	return f, inputEnd
}

func (s *scanner) countLineAt(p int) {
	if s.data[p] == s.newline[0] && bytes.HasPrefix(s.data[p:], s.newline) {
		s.line++
	}
}

// terminatorAt returns the terminator at an index, and its size. Of two that match, the longer wins.
func (s *scanner) terminatorAt(p int) (end ending, size int) {
	rest := s.data[p:]
	if len(rest) == 0 && s.final {
		return inputEnd, 0
	}
	terminators := [...][]byte{s.field, s.newline, nil}
	if s.crlf {
		terminators[2] = []byte("\r\n")
	}
	for i, t := range terminators {
		switch {
		case len(t) > len(rest):
			if !s.final && bytes.HasPrefix(t, rest) {
				return unknownEnd, 0
			}
		case len(t) >= max(size, 1) && t[0] == rest[0] && (len(t) == 1 || bytes.HasPrefix(rest, t)):
			end, size = min(fieldEnd+ending(i), lineEnd), len(t)
		}
	}
	return end, size
}
