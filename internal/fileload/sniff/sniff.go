// Package sniff finds the delimiter, the line ends and the header of a file of delimited text.
package sniff

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/stages/text"
)

// Hints are what the user has said, or the table shows. The zero value leaves all open.
type Hints struct {
	Delimiter string
	// NoQuotes makes a double quote ordinary data.
	NoQuotes bool
	Null     string
	// Skip, if set, is the number of rows above the header, or with NoHeader above the data.
	Skip     *int
	NoHeader bool
	// IsColumn, if set, reports whether the table has a column of some name.
	IsColumn func(name string) bool
}

// A Shape is how a file is laid out.
type Shape struct {
	Format text.Format
	// Names has an element for each field. With no header, all are empty.
	Names []string
	// Line is that of the header. Titles counts the rows above it that were passed over unasked.
	Line   int64
	Titles int

	// spaced is set if the first row has a space after each delimiter.
	spaced bool
}

// sampleRows is how many rows the shape is judged by.
const sampleRows = 40

// File returns the shape of a file, or nil if it holds nothing.
func File(head text.Head, hints Hints) (*Shape, error) {
	if len(bytes.TrimSpace(head.Data)) == 0 && head.Whole {
		return nil, nil
	}
	if err := checkIsText(head.Data); err != nil {
		return nil, err
	}
	format := text.Format{LineTerminator: lineEnd(head.Data), Enclosure: `"`, Null: hints.Null, Header: !hints.NoHeader, EmptyIsNull: true, MixedLineEnds: true}
	if hints.NoQuotes {
		format.Enclosure = ""
	}
	if stated, ok := bytes.CutPrefix(bytes.TrimPrefix(head.Data, []byte(`"`)), []byte("sep=")); ok && len(stated) > 1 && bytes.ContainsAny(stated[1:2], "\"\r\n") {
		hints.Delimiter, format.SkipLines = cmp.Or(hints.Delimiter, string(stated[:1])), 1
	}
	if hints.Skip != nil {
		format.SkipLines = *hints.Skip
	}
	shape, err := find(head, format, hints)
	if err != nil || !shape.spaced {
		return shape, err
	}
	format.SkipSpaces, hints.Delimiter = true, shape.Format.FieldTerminator
	return find(head, format, hints)
}

func find(head text.Head, format text.Format, hints Hints) (*Shape, error) {
	// A first row of nothing but the table's names needs no more evidence, which keeps small files cheap.
	best, err := bestReading(head, format, hints, 1)
	if err != nil || best.matches < max(best.width, 2) {
		if best, err = bestReading(head, format, hints, sampleRows); err != nil {
			return nil, err
		}
	}
	return best.shape(hints)
}

var signatures = []struct{ start, advice string }{
	{"\x1f\x8b", "compressed with gzip: give --compression gzip"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd: give --compression zstd"},
	{"PAR1\x15", "Parquet: give --format parquet"},
	{`{"`, "JSON Lines: give --format jsonl"},
	{"PK\x03\x04", "a workbook or a zip archive: save or unpack it as CSV"},
	{"\xd0\xcf\x11\xe0", "a workbook: save it as CSV"},
}

func checkIsText(data []byte) error {
	for _, s := range signatures {
		if bytes.HasPrefix(data, []byte(s.start)) {
			return loaderr.New(loaderr.ReadFailed, "The file is not delimited text; it seems to be %s", s.advice)
		}
	}
	if at := bytes.IndexByte(data[:min(len(data), 4)], 0); at >= 0 && at+2 < len(data) && data[at+2] == 0 {
		return &loaderr.Error{Code: loaderr.BadCharacter, Line: 1, Message: "The file has zero bytes between its letters: if it is UTF-16, give --encoding utf-16le or --encoding utf-16be"}
	}
	return nil
}

// lineEnd returns the first line end that is outside quotes, with "\n" standing for "\r\n" too.
func lineEnd(data []byte) string {
	quoted := false
	for i, c := range data {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '\n', bytes.HasPrefix(data[i:], []byte("\r\n")):
			return "\n"
		case bytes.HasPrefix(data[i:], []byte("\r\r\n")):
			return "\r\r\n"
		case c == '\r':
			return "\r"
		}
	}
	return "\n"
}

// A reading is the first rows of a file as one delimiter cuts them.
type reading struct {
	format text.Format
	rows   []text.Row
	// width is the commonest number of fields above one, and agreeing the rows that have it. Both are 0 if those are too few.
	width, agreeing int
	// named is the row that names most columns of the table, and matches how many.
	named, matches int
}

func bestReading(head text.Head, format text.Format, hints Hints, most int) (*reading, error) {
	var readings []*reading
	for _, delimiter := range candidates(head.Data, hints) {
		format.FieldTerminator = delimiter
		rows, err := head.Rows(format, format.SkipLines+most)
		if err != nil {
			return nil, err
		}
		r := &reading{format: format, rows: rows[min(format.SkipLines, len(rows)):]}
		r.measure(hints)
		readings = append(readings, r)
	}
	slices.SortStableFunc(readings, func(a, b *reading) int { return b.compare(a) })
	best := readings[0]
	for _, other := range readings[1:] {
		if best.width > 0 && best.matches == 0 && best.compare(other) == 0 && !strings.Contains(best.format.FieldTerminator, other.format.FieldTerminator) {
			return nil, loaderr.New(loaderr.BadDelimiter, "Cannot tell whether %s or %s is the delimiter: give --delimiter",
				loaderr.Quote(best.format.FieldTerminator), loaderr.Quote(other.format.FieldTerminator))
		}
	}
	return best, nil
}

// candidates puts a bar between spaces before a bar alone, so that it wins a tie.
func candidates(data []byte, hints Hints) (delimiters []string) {
	if hints.Delimiter != "" {
		return []string{hints.Delimiter}
	}
	for _, delimiter := range []string{",", ";", "\t", " | ", "|"} {
		if delimiter == "," || bytes.Contains(data[:min(len(data), 32<<10)], []byte(delimiter)) {
			delimiters = append(delimiters, delimiter)
		}
	}
	return delimiters
}

func (r *reading) measure(hints Hints) {
	counts := map[int]int{}
	for i, row := range r.rows {
		if n := len(row.Fields); n > 1 {
			if counts[n]++; counts[n] > r.agreeing || counts[n] == r.agreeing && n > r.width {
				r.width, r.agreeing = n, counts[n]
			}
		}
		if hints.IsColumn == nil || hints.NoHeader || hints.Skip != nil && i > 0 || r.hasHeader() {
			continue
		}
		if matches := count(row.Fields, hints.IsColumn); matches > r.matches {
			r.named, r.matches = i, matches
		}
	}
	if r.matches > 0 {
		r.width = len(r.rows[r.named].Fields)
		r.agreeing = count(r.rows, func(row text.Row) bool { return len(row.Fields) == r.width })
		return
	}
	first := slices.IndexFunc(r.rows, func(row text.Row) bool { return len(row.Fields) == r.width })
	if first > 0 && 2*r.agreeing <= count(r.rows[first:], func(row text.Row) bool { return filled(row) > 0 }) {
		r.width, r.agreeing = 0, 0
	}
}

// hasHeader reports whether a row has been found of which most fields name columns.
func (r *reading) hasHeader() bool { return r.matches > 1 && 2*r.matches > len(r.rows[r.named].Fields) }

func (r *reading) compare(other *reading) int {
	return cmp.Or(cmp.Compare(r.matches, other.matches), cmp.Compare(r.agreeing, other.agreeing), cmp.Compare(r.width, other.width),
		cmp.Compare(r.firstWidth(), other.firstWidth()))
}

// firstWidth decides between readings whose rows do not agree.
func (r *reading) firstWidth() int {
	if r.width > 0 || len(r.rows) == 0 {
		return 0
	}
	return len(r.rows[0].Fields)
}

func count[T any](items []T, is func(T) bool) (n int) {
	for _, item := range items {
		if is(item) {
			n++
		}
	}
	return n
}

func isFilled(field string) bool { return strings.TrimSpace(field) != "" }

func filled(row text.Row) int { return count(row.Fields, isFilled) }
