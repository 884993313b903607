package jsonl

import (
	"bytes"
	"encoding/base64"
	"fmt"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/jsontext"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// A scanner finds the values of whole lines. It serves one worker.
type scanner struct {
	table *table.Table
	rules match.Rules

	// data holds lines up to end, each with its newline, then padding, and then
	// the values that had to be decoded. at is where the line with ordinal starts.
	data    []byte
	at, end int
	ordinal pipeline.Ordinal

	// keys holds those met so far, by their lead. The next of start is the likely first key of a line.
	keys  map[string]*key
	start key

	// These describe the latest batch.
	columns []scannedColumn
	rows    []row
	misfits []misfit
}

// A key is one spelling of a member's name.
type key struct {
	// lead is all from the end of the value before, or from the start of the line, up to and with the colon.
	lead string
	// column is nil for a key that is dropped, or that unknown refuses.
	column  *scannedColumn
	unknown *loaderr.Error
	// next followed this key last time. As a rule it does again, and one comparison finds it.
	next *key
}

const mostKeys = 1 << 14

type scannedColumn struct {
	name                  string
	isJSON, isText, isRaw bool
	spans                 []value.Span
	// setBy is the line that last gave a value, and absent lists the rows that gave none.
	setBy  pipeline.Ordinal
	absent []int32
}

type row struct {
	ordinal pipeline.Ordinal
	start   int
}

// A misfit is a line that is no row.
type misfit struct {
	ordinal pipeline.Ordinal
	err     *loaderr.Error
	fatal   bool
}

func newScanner(t *table.Table, rules match.Rules, rows int) *scanner {
	s := &scanner{table: t, rules: rules, keys: map[string]*key{}, rows: make([]row, 0, rows)}
	for _, c := range t.Columns() {
		s.columns = append(s.columns, scannedColumn{
			name: c.Name, spans: make([]value.Span, rows),
			isJSON: c.Type.Kind == value.KindJSON, isText: c.Type.Class() == value.ClassText, isRaw: c.Type.Class() == value.ClassBytes,
		})
	}
	return s
}

// padding lets loops read whole words, and holds the numbers that false and true stand for.
var padding = append([]byte("01"), make([]byte, column.Slack)...)

var byteOrderMark = []byte("\uFEFF")

// reset starts on the lines that head and body make together.
func (s *scanner) reset(head, body []byte, first pipeline.Ordinal, startsFile bool) {
	s.data = append(append(s.data[:0], head...), body...)
	if len(s.data) > 0 && s.data[len(s.data)-1] != '\n' {
		s.data = append(s.data, '\n')
	}
	s.at, s.end, s.ordinal = 0, len(s.data), first
	if startsFile && bytes.HasPrefix(s.data, byteOrderMark) {
		s.at = len(byteOrderMark)
	}
	s.data = append(s.data, padding...)
}

// scanBatch scans lines until they end or fill a batch.
func (s *scanner) scanBatch() {
	s.data, s.rows, s.misfits = s.data[:s.end+len(padding)], s.rows[:0], s.misfits[:0]
	for i := range s.columns {
		s.columns[i].absent = s.columns[i].absent[:0]
	}
	for ; s.at < s.end && len(s.rows)+len(s.misfits) < cap(s.rows); s.ordinal++ {
		if end := skipSpace(s.data, s.at); s.data[end] == '\n' {
			s.at = end + 1
			continue
		}
		end, err := s.scanLine()
		if end += bytes.IndexByte(s.data[end:], '\n'); end-s.at > value.MaxRowSize {
			s.misfits = append(s.misfits, misfit{s.ordinal, lineTooLong(s.data[s.at:end]), true})
		} else if err != nil {
			err.Row = s.lineAt(s.at)
			s.misfits = append(s.misfits, misfit{s.ordinal, err, err.Code == loaderr.UnknownColumn})
		}
		s.at = end + 1
	}
}

func (s *scanner) lineAt(start int) []loaderr.Field {
	line, _, _ := bytes.Cut(s.data[start:], []byte{'\n'})
	return []loaderr.Field{{Text: string(bytes.TrimSuffix(line, []byte{'\r'}))}}
}

// scanLine adds the line at s.at as a row, or says why not. It returns how far it came.
func (s *scanner) scanLine() (at int, refused *loaderr.Error) {
	data, number, given := s.data, len(s.rows), 0
	at = s.at
	for k := &s.start; ; {
		if next := k.next; next != nil && len(data)-at >= len(next.lead) && string(data[at:at+len(next.lead)]) == next.lead {
			k = next
		} else if end := skipSpace(data, at); data[end] == '}' && k != &s.start {
			at = end + 1
			break
		} else if next, end, expected := s.scanKey(at, k == &s.start); expected != "" {
			return end, s.invalid(end, expected)
		} else if next == nil {
			at = end
			break
		} else {
			k.next, k = next, next
		}
		start := skipSpace(data, at+len(k.lead))
		end, escaped := valueEnd(data, start)
		if end < 0 {
			return start, s.invalid(start, "a whole JSON value")
		}
		at = end
		c := k.column
		var err *loaderr.Error
		switch {
		case c == nil:
			err = k.unknown
		case c.setBy == s.ordinal:
			err = &loaderr.Error{Code: loaderr.ColumnRepeated, Column: c.name, Message: "The line names the column twice: keep one"}
		case data[start] <= '9' && data[start] != '"':
			c.spans[number], c.setBy, given = value.Span{Start: uint32(start), End: uint32(end)}, s.ordinal, given+1
		default:
			c.spans[number], err = s.spanOf(c, start, end, escaped)
			c.setBy, given = s.ordinal, given+1
		}
		if err != nil && refused == nil {
			refused = new(*err)
		}
	}
	if at = skipSpace(data, at); data[at] != '\n' {
		return at, s.invalid(at, "the end of the line after the object")
	}
	if refused == nil {
		s.addRow(given)
	}
	return at, refused
}

func (s *scanner) addRow(given int) {
	for i := 0; given < len(s.columns); i++ {
		if c := &s.columns[i]; c.setBy != s.ordinal {
			c.spans[len(s.rows)], c.absent, given = value.NullSpan, append(c.absent, int32(len(s.rows))), given+1
		}
	}
	s.rows = append(s.rows, row{s.ordinal, s.at})
}

// scanKey reads the lead at from. It gives no key for an object without members,
// and then says where that ends; or else where it found something other than expected.
func (s *scanner) scanKey(from int, first bool) (_ *key, at int, expected string) {
	data := s.data
	switch at = skipSpace(data, from); {
	case first && data[at] != '{':
		return nil, at, "an object"
	case !first && data[at] != ',':
		return nil, at, "a comma or the end of the object"
	}
	if at = skipSpace(data, at+1); first && data[at] == '}' {
		return nil, at + 1, ""
	}
	start := at
	end, _ := valueEnd(data, start)
	if data[start] != '"' || end < 0 {
		return nil, start, "a key in double quotes"
	}
	if at = skipSpace(data, end); data[at] != ':' {
		return nil, at, "a colon"
	}
	if known := s.keys[string(data[from:at+1])]; known != nil {
		return known, at, ""
	}
	name, ok := appendUnescaped(nil, data[start+1:end-1])
	if !ok {
		return nil, start, "a key without half a surrogate pair"
	}
	if len(s.keys) == mostKeys {
		s.keys, s.start.next = map[string]*key{}, nil
	}
	k := &key{lead: string(data[from : at+1])}
	i, unknown := s.rules.Name(s.table, string(name))
	if k.unknown = unknown; i != match.Dropped {
		k.column = &s.columns[i]
	}
	s.keys[k.lead] = k
	return k, at, ""
}

// spanOf returns the text that a column takes from a value other than a number.
func (s *scanner) spanOf(c *scannedColumn, start, end int, escaped bool) (_ value.Span, refused *loaderr.Error) {
	switch first := s.data[start]; {
	case first == 'n' && (!c.isJSON || string(s.data[start-1:end]) != jsontext.NullDocument):
		return value.NullSpan, nil
	case c.isJSON:
	case first == '"':
		if start, end = start+1, end-1; escaped || c.isRaw {
			return s.decodeString(c, s.data[start:end], escaped)
		}
	case first == 'f' && !c.isText:
		start, end = s.end, s.end+1
	case first == 't' && !c.isText:
		start, end = s.end+1, s.end+2
	}
	return value.Span{Start: uint32(start), End: uint32(end)}, nil
}

func (s *scanner) decodeString(c *scannedColumn, written []byte, escaped bool) (value.Span, *loaderr.Error) {
	refuse := func(code loaderr.Code, message string) (value.Span, *loaderr.Error) {
		return value.NullSpan, &loaderr.Error{Code: code, Message: message, Column: c.name, Value: string(written)}
	}
	start, text := len(s.data), written
	if escaped {
		var ok bool
		if s.data, ok = appendUnescaped(s.data, written); !ok {
			return refuse(loaderr.BadCharacter, `The string has half a surrogate pair: mend its \u escape`)
		}
		text = s.data[start:]
	}
	if c.isRaw {
		var err error
		start = len(s.data)
		if s.data, err = base64.StdEncoding.AppendDecode(s.data, text); err != nil {
			return refuse(loaderr.BadValue, "A column of bytes takes base64: encode the value, or load it as text")
		}
	}
	return value.Span{Start: uint32(start), End: uint32(len(s.data))}, nil
}

func (s *scanner) invalid(at int, expected string) *loaderr.Error {
	line, _, _ := bytes.Cut(s.data[s.at:], []byte{'\n'})
	if bytes.HasPrefix(line, []byte("\xff\xfe")) || bytes.HasPrefix(line, []byte("\xfe\xff")) {
		return loaderr.New(loaderr.BadCharacter, "The file is in UTF-16: save it as UTF-8")
	}
	advice := jsontext.LineEndAdvice(line)
	switch {
	case advice != "":
		advice = "; " + advice
	case s.data[at] == '\n' || s.data[skipSpace(s.data, s.at)] == '[':
		advice = "; JSON Lines has one whole object on each line"
	case jsontext.TooDeep(line[at-s.at:]):
		advice = fmt.Sprintf(" that nests at most %d deep", jsontext.MaxDepth)
	}
	err := loaderr.New(loaderr.BadJSON, "Invalid JSON at byte %d of the line: expected %s%s", at-s.at+1, expected, advice)
	err.Value = string(bytes.TrimSuffix(line[at-s.at:min(len(line), at-s.at+400)], []byte{'\r'}))
	return err
}
