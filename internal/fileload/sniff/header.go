package sniff

import (
	"slices"
	"strings"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/stages/text"
)

func (r *reading) shape(hints Hints) (*Shape, error) {
	at := slices.IndexFunc(r.rows, func(row text.Row) bool { return filled(row) > 0 || row.Enclosed > 0 })
	if at < 0 {
		return nil, loaderr.New(loaderr.TooFewFields, "The first %d KiB hold no whole row, and a header can be no longer: look for a quote that is not closed, or give --no-quotes or a lower --skip", text.HeadSize>>10)
	}
	s := &Shape{Format: r.format}
	if s.Format.SkipEmptyRows = true; hints.NoHeader {
		s.Names, s.spaced = make([]string, max(r.width, 1)), isSpaced(r.rows[at])
		return s, nil
	}
	switch {
	case r.matches > 0:
		at = r.named
	case hints.Skip == nil && hints.IsColumn == nil:
		var err error
		if at, err = r.belowTitles(at); err != nil {
			return nil, err
		}
	}
	header := r.rows[at]
	s.Format.SkipLines, s.spaced = s.Format.SkipLines+at, isSpaced(header)
	s.Names, s.Line, s.Titles = header.Fields, header.Line, count(r.rows[:at], func(row text.Row) bool { return filled(row) > 0 })
	// Empty rows are what spreadsheets leave. Where every name is in quotes a program wrote the file, and such a row is one of NULLs.
	s.Format.SkipEmptyRows = header.Enclosed < len(header.Fields)
	s.dropLastIfVacant(r.rows[at:])
	return s, nil
}

func isSpaced(row text.Row) bool {
	spaced := count(row.Fields[1:], func(field string) bool { return strings.HasPrefix(field, " ") })
	return spaced > 0 && row.Enclosed < len(row.Fields) && spaced+row.Enclosed >= len(row.Fields)-1
}

// dropLastIfVacant leaves out the field after a delimiter that ends every row, which the decoder allows for.
func (s *Shape) dropLastIfVacant(rows []text.Row) {
	last := len(s.Names) - 1
	if last > 0 && !slices.ContainsFunc(rows, func(row text.Row) bool {
		return len(row.Fields) > last && (row.Fields[last] != "" || row.Enclosed == len(row.Fields))
	}) {
		s.Names = s.Names[:last]
	}
}

// belowTitles returns the first row, from one on, that is not a title, a note or a row of group names.
func (r *reading) belowTitles(first int) (int, error) {
	full := 0
	for _, row := range r.rows {
		if len(row.Fields) == r.width {
			full = max(full, filled(row))
		}
	}
	firstFull := slices.IndexFunc(r.rows, func(row text.Row) bool { return filled(row) >= full })
	at := first
	for ; at < firstFull; at++ {
		row := r.rows[at]
		// A data frame's index has no name.
		indexed := len(row.Fields) == r.width && filled(row) == r.width-1 && !isFilled(row.Fields[0])
		apart := slices.ContainsFunc(r.rows[at:firstFull], func(row text.Row) bool { return filled(row) == 0 })
		if !apart && (indexed || 2*filled(row) > full) {
			break
		}
	}
	if at > first && (at == len(r.rows)-1 || r.width == 2 && filled(r.rows[at-1]) > 0) {
		err := loaderr.New(loaderr.BadDelimiter, "Cannot tell whether this line is the header or a title above it: give --skip %d if it is a title, and otherwise --skip %d with the --delimiter",
			r.format.SkipLines+at, r.format.SkipLines+first)
		err.Line = r.rows[first].Line
		return 0, err
	}
	return at, nil
}
