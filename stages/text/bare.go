package text

import (
	"unsafe"

	"github.com/directload/directload/table/value"
)

const (
	// fewestBareRows in a row make it worth supposing that as many more are bare.
	fewestBareRows = 4
	// marksAtOnce, and their text, stay in the first-level cache.
	marksAtOnce = 2048
	// fewestAtOnce rows are taken even so, since each column of a wide table is written to a place of its own.
	fewestAtOnce = 128
)

// bareRows scans, a column at a time, the rows after a bare row that are like it: each has perRow marks, all terminators.
func (s *scanner) bareRows(marks []uint32, perRow int) {
	for {
		wanted := min(s.bareRun, max(marksAtOnce/perRow, fewestAtOnce), (len(marks)-s.mark)/perRow)
		if wanted == 0 {
			return
		}
		rows := wanted
		for c := 0; c < s.fields && rows > 0; c++ {
			terminator, gap := s.field[0], 1
			if c == perRow-1 {
				terminator = s.newline[0]
			}
			if c == 0 {
				gap = len(s.newline)
			}
			rows = s.bareColumn(s.spans[c*s.stride+s.rows:][:rows], &marks[s.mark+c-1], 4*perRow, uint64(gap), terminator)
		}
		if s.crlf || len(s.newline) > 1 || perRow > s.fields {
			rows = s.bareLineEnds(marks[s.mark:], perRow, rows)
		}
		for i := range s.lines[s.rows:][:rows] {
			s.lines[s.rows+i] = int32(s.line + i)
		}
		m := s.mark + rows*perRow
		s.place = place{int(marks[m-1]) + len(s.newline), m, s.line + rows, s.rows + rows}
		if s.bareRun += rows; rows < wanted {
			s.bareRun = 0
			return
		}
	}
}

// bareColumn stores fields for as long as the terminator ends them, and returns how many. The first
// starts gap bytes after the mark before, and ends at the next; the marks of the others lie step bytes apart.
//
//go:noinline
func (s *scanner) bareColumn(out []value.Span, before *uint32, step int, gap uint64, terminator byte) int {
	data, mask, null, at := unsafe.Pointer(unsafe.SliceData(s.data)), s.nullMask, s.nullStart, 0
	for i := range out {
		span := *(*uint64)(unsafe.Add(unsafe.Pointer(before), at)) + gap
		if *(*byte)(unsafe.Add(data, span>>32)) != terminator || mask != 0 && *(*uint32)(unsafe.Add(data, uint32(span)))&mask == null {
			return i
		}
		*(*uint64)(unsafe.Pointer(&out[i])), at = span, at+step
	}
	return len(out)
}

// bareLineEnds returns how many rows end as they must, and takes the \r of a line's end off their last fields.
func (s *scanner) bareLineEnds(marks []uint32, perRow, rows int) int {
	lasts := s.spans[(s.fields-1)*s.stride+s.rows:][:rows]
	for i := range lasts {
		f, end := &lasts[i], marks[(i+1)*perRow-1]
		switch {
		case !s.isLineEnd(end), perRow > s.fields && !s.endsAt(f.End+1, end):
			return i
		case s.crlf && f.End == end && end > f.Start && s.data[end-1] == '\r':
			f.End--
		}
	}
	return rows
}
