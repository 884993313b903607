// Package text decodes delimited text, with all the FIELDS and LINES options of LOAD DATA.
//
// Splits are scanned in parallel. Each worker starts at its split's first line
// terminator, which may well be inside quotes, and keeps that work only if the
// row handed on from the split before ends exactly where one of its own rows
// starts. Otherwise it scans again from the true start. So any size of split
// gives the same rows.
package text

import (
	"slices"
	"strings"

	"github.com/directload/directload/internal/dialect"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// A Format says how text is laid out. Start from CSV or TSV, or set these fields:
//
//	FieldTerminator string // between fields
//	LineTerminator  string // after rows; "\n" also takes "\r\n" if the first row ends so
//	LinePrefix      string // before rows; what precedes it is skipped
//	Enclosure       string // quotes a field; doubled, it stands for itself
//	Escape          string // as in \t, \n and \, and in \N for NULL
//	Null            string // a bare word for NULL
//	Charset         string // a MySQL or IANA name; UTF-8 by default
//	SkipLines       int    // rows to pass over in each file, such as a title
//	Header          bool   // the next row names the columns
//	EmptyIsNull     bool   // an empty field is NULL, and "" is empty text
//	SkipEmptyRows   bool   // pass over rows of only spaces and field terminators
//	SkipSpaces      bool   // pass over the spaces before each field
//	MixedLineEnds   bool   // with "\n", any row may end in "\r\n"
type Format = dialect.Format

// CSV is ordinary comma-separated text: fields may be in double quotes, and a
// backslash is a backslash. With header, the first row of each file names its columns.
func CSV(header bool) Format {
	return Format{FieldTerminator: ",", LineTerminator: "\n", Enclosure: `"`, Header: header}
}

// TSV is LOAD DATA's default: tabs between fields, and backslash escapes.
func TSV() Format { return Format{FieldTerminator: "\t", LineTerminator: "\n", Escape: `\`} }

// Decoder returns a decoder of rows that have a field for each of columns. An
// empty field is NULL unless its column holds text or bytes. A row with the wrong
// number of fields, or a value that its column cannot hold, is rejected.
//
// If the format has a Header, each file's must name all of columns and no other,
// in any order, as package match finds them. Otherwise fields go to columns in order.
func Decoder(format Format, columns []table.Column, options value.Options) pipeline.Decoder {
	layout := &Layout{Format: format}
	for _, c := range columns {
		layout.Fields = append(layout.Fields, Field{Column: c})
	}
	d := &decoder{options: options, fixed: layout}
	if format.Header {
		t, err := table.New(table.Definition{Name: "decoded", Columns: columns, Mode: table.Oracle})
		d.opener = &opener{charset: format.Charset, plan: func(head Head) (*Layout, error) {
			if err != nil {
				return nil, err
			}
			head.File = "" // With no table to add them for, folders give no columns.
			return ByHeader(t, format, match.Rules{})(head)
		}}
	}
	return pipeline.Decoder{Name: "decode", Open: d.open, Decode: d.decode, Guard: new(pipeline.Guard)}
}

// PlannedDecoder is Decoder for files that each have a layout of their own. A
// byte order mark, of UTF-8 or UTF-16, overrides charset, which may name UTF-16.
func PlannedDecoder(charset string, plan Planner, options value.Options) pipeline.Decoder {
	d := &decoder{options: options, opener: &opener{charset: charset, plan: plan}}
	return pipeline.Decoder{Name: "decode", Open: d.open, Decode: d.decode, Guard: new(pipeline.Guard)}
}

// Columns returns the columns of a table that fields go to; with no names, all
// of them. A name that starts with @ is a field of text that goes to no column:
// stages.Compute can read it, and drops it.
func Columns(t *table.Table, format Format, names ...string) ([]table.Column, error) {
	if len(names) == 0 {
		return t.Columns(), nil
	}
	isVariable := func(name string) bool {
		_, err := t.ColumnIndex(name)
		return err != nil && strings.HasPrefix(name, "@")
	}
	indexes, err := t.ColumnIndexes(slices.DeleteFunc(slices.Clone(names), isVariable))
	if err != nil {
		return nil, err
	}
	variable := value.Type{Kind: value.KindLongText, Collation: value.GeneralCI}
	if strings.EqualFold(format.Charset, "binary") {
		variable = value.Bytes
	} else if t.Mode() == table.Oracle {
		variable = value.String
	}
	columns := make([]table.Column, len(names))
	for i, name := range names {
		if columns[i] = (table.Column{Name: name, Type: variable}); !isVariable(name) {
			columns[i], indexes = t.Columns()[indexes[0]], indexes[1:]
		}
	}
	return columns, nil
}
