package text

import (
	"unsafe"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/table/value"
)

// lookAhead is how far past a mark the quick code may read.
const lookAhead = 8

// quickRows scans rows for as long as they are of the usual kind: the right
// number of fields, each bare, \N, or quoted with no escape inside.
// It stops before any other row, which the general code takes.
func (s *scanner) quickRows() {
	marks := s.marks
	for len(marks) > 0 && int(marks[len(marks)-1])+lookAhead >= len(s.data) {
		marks = marks[:len(marks)-1]
	}
	for s.mark < len(marks) && int(marks[s.mark]) < s.at {
		s.mark++
	}
	for s.mark+s.fields <= len(marks) {
		before, escapedBefore := s.place, len(s.escaped)
		trailing, ok := s.quickRow(marks)
		if !ok {
			s.place, s.escaped = before, s.escaped[:escapedBefore]
			return
		}
		s.lines[before.rows] = int32(before.line)
		if s.mark-before.mark != s.fields+trailing {
			s.bareRun = 0
		} else if s.bareRun++; s.bareRun >= fewestBareRows {
			s.bareRows(marks, s.fields+trailing)
		}
	}
}

// quickRow scans one row, and returns how many field terminators follow its last field.
func (s *scanner) quickRow(marks []uint32) (trailing int, ok bool) {
	data, stride, last := s.data, s.stride, s.fields-1
	m, start, c := s.mark, uint32(s.at), 0
	var f value.Span
	var end uint32
	for {
		if m+last-c >= len(marks) {
			return 0, false
		}
		n := s.bareFields(marks[m:m+last-c], start, &s.spans[c*stride+s.rows])
		if m, c = m+n, c+n; n > 0 {
			start = marks[m-1] + 1
		}
		if end = marks[m]; end == start && int(data[end]) != int(s.field[0]) && data[end] != s.newline[0] {
			if f, m = s.markedField(marks, m, c); m < 0 {
				return 0, false
			}
			end = marks[m]
		} else if f = (value.Span{Start: start, End: end}); *(*uint32)(column.At(data, int(start)))&s.nullMask == s.nullStart {
			return 0, false
		} else if s.crlf && c == last && end > start && data[end-1] == '\r' && data[end] == '\n' {
			f.End--
		}
		s.spans[c*stride+s.rows] = f
		if m, start = m+1, end+1; c == last {
			break
		}
		if c++; data[end] != s.field[0] {
			return 0, false
		}
	}
	if data[end] == s.field[0] {
		// One terminator after the last field is tolerated.
		if m == len(marks) || !s.endsAt(start, marks[m]) {
			return 0, false
		}
		end, m, trailing = marks[m], m+1, 1
	}
	s.place = place{int(end) + len(s.newline), m, s.line + 1, s.rows + 1}
	return trailing, s.isLineEnd(end)
}

func (s *scanner) isLineEnd(mark uint32) bool {
	return s.data[mark] == s.newline[0] && (len(s.newline) == 1 || s.data[mark+1] == s.newline[1])
}

// bareFields stores fields, a stride apart from out on, for as long as their
// marks are field terminators, and returns how many.
func (s *scanner) bareFields(marks []uint32, start uint32, out *value.Span) int {
	data, terminator, step := unsafe.Pointer(unsafe.SliceData(s.data)), s.field[0], s.stride*int(unsafe.Sizeof(*out))
	mask, null := s.nullMask, s.nullStart
	for i, end := range marks {
		if *(*byte)(unsafe.Add(data, end)) != terminator || *(*uint32)(unsafe.Add(data, start))&mask == null {
			return i
		}
		*out = value.Span{Start: start, End: end}
		out, start = (*value.Span)(unsafe.Add(unsafe.Pointer(out), step)), end+1
	}
	return len(marks)
}

// markedField reads a field that starts at mark m, and returns the mark after it, or -1 if it is not of the usual kind.
func (s *scanner) markedField(marks []uint32, m, column int) (f value.Span, next int) {
	data, start := s.data, marks[m]
	end := start + 2
	if f = value.NullSpan; int(data[start]) == s.quote {
		if m = s.closingQuote(marks, m+1, column); m < 0 {
			return f, -1
		}
		f, end = value.Span{Start: start + 1, End: marks[m]}, marks[m]+1
	} else if data[start+1] != 'N' {
		return f, -1
	}
	if m+1 == len(marks) || !s.endsAt(end, marks[m+1]) {
		return f, -1
	}
	return f, m + 1
}

// closingQuote returns the mark, from m on, that closes a quoted field, or -1 if an escape comes first.
func (s *scanner) closingQuote(marks []uint32, m, column int) int {
	for doubled := false; m < len(marks); m++ {
		switch c := int(s.data[marks[m]]); {
		case c == s.quote && int(s.data[marks[m]+1]) != s.quote:
			if doubled {
				s.escaped = append(s.escaped, escapedField{column, s.rows, true})
			}
			return m
		case c == s.quote:
			doubled, m = true, m+1
		case c == s.escape:
			return -1
		case s.isLineEnd(marks[m]):
			s.line++
		}
	}
	return -1
}

// endsAt reports whether nothing, or only the \r of a line's end, lies between an index and a mark.
func (s *scanner) endsAt(at, mark uint32) bool {
	return mark == at || s.crlf && mark == at+1 && s.data[at] == '\r' && s.data[mark] == '\n'
}
