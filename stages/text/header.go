package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

// Names finds columns by the names that files give them.
type Names struct {
	columns      []table.Column
	exact, loose map[string]int
}

// NamesOf returns the Names of some columns.
func NamesOf(columns []table.Column) Names {
	n := Names{columns, map[string]int{}, map[string]int{}}
	for i, c := range slices.Backward(columns) {
		n.exact[c.Name], n.loose[loosen(c.Name)] = i, i
	}
	return n
}

func loosen(name string) string {
	words := strings.FieldsFunc(norm.NFC.String(name), func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
	return strings.ToLower(strings.Join(words, "_"))
}

// Find returns the index of a column. Failing an exact match it disregards case
// and stray spaces, and takes spaces between words for an underscore.
func (n Names) Find(name string) (column int, ok bool) {
	if column, ok = n.exact[name]; !ok {
		column, ok = n.loose[loosen(name)]
	}
	return column, ok
}

// Leeway says which differences between a file's columns and a table's are no error.
type Leeway struct {
	// Extra drops the fields that no column is named for. Missing lets a file lack columns.
	Extra, Missing bool
}

// Match returns the fields of a file with the given header. A field with no name is Vacant.
func (n Names) Match(header []string, leeway Leeway) ([]Field, error) {
	fields, given := make([]Field, len(header)), make([]bool, len(n.columns))
	var unknown, missing []string
	for i, name := range header {
		column, ok := n.Find(name)
		switch {
		case !utf8.ValidString(name):
			return nil, loaderr.New(loaderr.BadCharacter, "Invalid UTF-8 in the name %s: name the input's character set", loaderr.Quote(name))
		case ok && given[column]:
			return nil, loaderr.New(loaderr.ColumnRepeated, "The file names column %s twice: rename or remove one", loaderr.Quote(n.columns[column].Name))
		case ok:
			fields[i].Column, given[column] = n.columns[column], true
		case leeway.Extra:
			fields[i].Use = Drop
		case loosen(name) == "":
			fields[i].Use = Vacant
		default:
			unknown = append(unknown, name)
		}
	}
	for i, c := range n.columns {
		if !given[i] {
			missing = append(missing, c.Name)
		}
	}
	switch {
	case unknown != nil && missing != nil:
		return nil, loaderr.New(loaderr.UnknownColumn, "The file has unknown %s, and lacks %s", listed(unknown), listed(missing))
	case unknown != nil:
		return nil, loaderr.New(loaderr.UnknownColumn, "The file has unknown %s", listed(unknown))
	case missing != nil && (!leeway.Missing || len(missing) == len(n.columns)):
		return nil, loaderr.New(loaderr.NoDefault, "The file lacks %s", listed(missing))
	}
	return fields, nil
}

func listed(names []string) string {
	const most = 8
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, loaderr.Quote(name[:min(len(name), table.MaxNameLength)]))
	}
	if len(names) == 1 {
		return "column " + quoted[0]
	} else if len(names) > most {
		quoted = append(quoted, "...")
	}
	return "columns " + strings.Join(quoted, ", ")
}

// byHeader lays out files of one format by their headers. One that ends before its header has no rows.
func byHeader(format Format, columns []table.Column) Planner {
	names := NamesOf(columns)
	return func(head Head) (*Layout, error) {
		rows, err := head.Rows(format, format.SkipLines+1)
		switch {
		case err != nil || len(head.Data) == 0:
			return nil, err
		case len(rows) <= format.SkipLines:
			return nil, loaderr.New(loaderr.TooFewFields, "The first %d KiB hold no whole header: look for a quote that is not closed, and check the line terminator", HeadSize>>10)
		}
		header := rows[format.SkipLines]
		fields, err := names.Match(header.Fields, Leeway{})
		if err != nil {
			return nil, &loaderr.Error{Code: loaderr.CodeOf(err), Message: err.Error() + ": correct its header, or list the columns of its fields", Line: header.Line}
		}
		return &Layout{format, fields}, nil
	}
}
