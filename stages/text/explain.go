package text

import (
	"bytes"
	"fmt"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// explain returns the error of a misfit row, and whether it must fail the load.
func (m misfit) explain(s *syntax, data []byte) (err *loaderr.Error, fatal bool) {
	line := bytes.TrimSuffix(data[m.start:m.end], s.newline)
	switch {
	case m.fields < 0:
		err = loaderr.New(loaderr.TooFewFields, "A field of this row opens with %s and is never closed: close it, or load with no enclosure", loaderr.Quote(string(rune(s.quote))))
	case m.fields < s.fields:
		err = loaderr.New(loaderr.TooFewFields, "The row has %d of the %d fields expected%s", m.fields, s.fields, fieldHint(s, line, m.fields))
	default:
		hint := lineEndHint(s, line)
		if hint == "" && s.quote == none && bytes.ContainsRune(line, '"') {
			hint = `: if fields are in quotes, set the enclosure to '"'`
		} else if hint == "" {
			hint = ": enclose or escape a " + loaderr.Quote(string(s.field)) + " that is data"
		}
		err = loaderr.New(loaderr.TooManyFields, "The row has %d fields, more than the %d expected%s", m.fields, s.fields, hint)
	}
	err.Value = string(line[:min(len(line), 400)])
	err.Row = []loaderr.Field{{Text: string(line)}}
	return err, m.fields < 0
}

func fieldHint(s *syntax, line []byte, fields int) string {
	if bytes.HasPrefix(line, []byte("\xff\xfe")) || bytes.HasPrefix(line, []byte("\xfe\xff")) || bytes.HasPrefix(line, []byte{0}) {
		return utf16Hint
	}
	if bytes.HasPrefix(line, []byte("sep=")) {
		return ": skip this line, which only names the separator"
	}
	for _, other := range []string{",", ";", "\t", "|"} {
		if other != string(s.field) && bytes.Count(line, []byte(other)) >= s.fields-1 {
			return fmt.Sprintf(": the field terminator is %s, and this line seems to use %s", loaderr.Quote(string(s.field)), loaderr.Quote(other))
		}
	}
	if fields == 1 {
		return ": if it is a title or a comment, skip or remove it"
	}
	return ": complete it, or list the columns that the file has"
}

const utf16Hint = ": the file seems to be UTF-16, so save it as UTF-8"

// lineEndHint notices a row that holds the line ends of another convention.
func lineEndHint(s *syntax, row []byte) string {
	row = bytes.TrimRight(row, "\r\n")
	for _, other := range []string{"\r\n", "\n", "\r"} {
		at := bytes.Index(row, []byte(other))
		if at >= 0 && other != string(s.newline) && (s.quote == none || bytes.Count(row[:at], []byte{byte(s.quote)})%2 == 0) {
			return fmt.Sprintf(": the line terminator is %s, and this file seems to use %s", loaderr.Quote(string(s.newline)), loaderr.Quote(other))
		}
	}
	return ""
}

func rowTooLong(s *syntax, row []byte) *loaderr.Error {
	hint := lineEndHint(s, row[:1<<20])
	if hint == "" {
		hint = ": look for a quote that is not closed, and check the line terminator"
	}
	return loaderr.New(loaderr.NotSupported, "A row of more than %d MiB is not supported%s", value.MaxRowSize>>20, hint)
}
