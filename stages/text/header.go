package text

import (
	"strings"
	"unicode/utf8"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
)

// ByHeader lays out files of one format, which has a Header, by the names in it.
// The columns that a file's folders give are left for stages.PathColumns.
func ByHeader(t *table.Table, format Format, rules match.Rules) Planner {
	return func(head Head) (*Layout, error) {
		rows, err := head.Rows(format, format.SkipLines+1)
		switch {
		case err != nil || len(head.Data) == 0:
			return nil, err
		case len(rows) <= format.SkipLines:
			return nil, loaderr.New(loaderr.TooFewFields, "The first %d KiB hold no whole header: look for a quote that is not closed, and check the line terminator", HeadSize>>10)
		}
		fields, err := Match(t, head.File, rows[format.SkipLines].Fields, rules)
		if err != nil {
			return nil, err
		}
		return &Layout{format, fields}, nil
	}
}

// Match returns the fields of a file with the given header. One with no name is Vacant, unless the rules drop it.
func Match(t *table.Table, file string, header []string, rules match.Rules) ([]Field, error) {
	fields := make([]Field, len(header))
	var names []string
	var named []*Field
	for i, name := range header {
		if !utf8.ValidString(name) {
			return nil, loaderr.New(loaderr.BadCharacter, "Invalid UTF-8 in the name %s: name the input's character set", loaderr.Quote(name))
		}
		if fields[i].Use = Drop; strings.TrimSpace(name) != "" || match.Column(t, name) != match.Dropped {
			names, named = append(names, name), append(named, &fields[i])
		} else if !rules.DropUnknown {
			fields[i].Use = Vacant
		}
	}
	columns, err := rules.File(t, file, names)
	if err != nil {
		return nil, err
	}
	for i, c := range columns {
		if c != match.Dropped {
			*named[i] = Field{Column: t.Columns()[c]}
		}
	}
	return fields, nil
}
