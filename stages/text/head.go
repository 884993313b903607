package text

import (
	"cmp"
	"slices"

	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages/internal/badrows"
	"github.com/directload/directload/table/value"
)

// HeadSize is how many bytes of a file its Head is made from.
const HeadSize = 256 << 10

// A Head is the start of a file, decompressed, with no byte order mark, and converted if it was UTF-16.
type Head struct {
	File string
	Data []byte
	// Whole is set if the file ends with Data.
	Whole bool

	charset string
	// room, if set, is shared by the heads of one decoder.
	room *sampleRoom
}

type sampleRoom struct {
	worker
	copied []byte
}

// A Row is a line of a Head, or several if its fields hold line ends.
type Row struct {
	Line   int64
	Fields []string
	// Enclosed counts the fields that are in quotes.
	Enclosed int
}

// Rows returns the first whole rows of the head, blank lines included, however many fields they have.
func (h Head) Rows(format Format, most int) (rows []Row, _ error) {
	format.Charset = h.charset
	syntax, err := newSyntax(format, 1)
	if err != nil {
		return nil, err
	}
	// Most heads have enough rows in their first few bytes, which are quicker to mark.
	for size := 256 * min(most, 1024); len(rows) < most; size *= 8 {
		s := scanner{syntax: syntax}
		s.reset(h.Data[:min(size, len(h.Data))], 0, 0, h.Whole && size >= len(h.Data), syntax.mayCRLF)
		if rows = s.firstRows(most); size >= len(h.Data) {
			break
		}
	}
	return rows, nil
}

func (s *scanner) firstRows(most int) (rows []Row) {
	for len(rows) < most && s.skipToPrefix() && s.at < len(s.data) {
		row := Row{Line: int64(s.line) + 1}
		s.at += len(s.prefix)
		for end := fieldEnd; end == fieldEnd; {
			var f field
			if f, end = s.nextField(); end >= unknownEnd {
				return rows
			}
			text := s.data[f.Start:f.End]
			if f.escaped {
				text = slices.Clone(text)
				text = text[:s.unescape(text, f.quoted)]
			}
			if s.charset.Encoding != nil {
				text, _ = s.charset.NewDecoder().Append(nil, text)
			}
			if row.Fields = append(row.Fields, string(text)); f.quoted {
				row.Enclosed++
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// Columns returns the head's data rows that have the given number of fields, field by
// field, in UTF-8. They last until the next call for any head of the same decoder.
func (h Head) Columns(format Format, fields int) ([]value.Texts, error) {
	format.Charset = h.charset
	syntax, err := newSyntax(format, fields)
	if err != nil {
		return nil, err
	}
	l, w := &layout{Layout: &Layout{Format: format}}, cmp.Or(h.room, &sampleRoom{})
	w.use(syntax)
	w.copied = append(w.copied[:0], h.Data...)
	if fatal := w.settle(&pipeline.Split{First: true, Last: h.Whole, Data: w.copied}, &handover{}, l.skipped()); fatal != nil {
		return nil, fatal
	}
	w.unescapeAll()
	columns := make([]value.Texts, fields)
	for i := 0; i < fields && w.rows > w.first; i++ {
		if columns[i] = w.texts(i, w.first, w.rows); syntax.charset.Encoding != nil {
			w.converted = value.Texts{}
			columns[i] = w.transcode(columns[i], "", &badrows.Set{})
		}
	}
	return columns, nil
}
