package text

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A Layout says how one file is read.
type Layout struct {
	Format Format
	// Fields are those of each row, in order.
	Fields []Field
}

// A Field is one place in the rows of a file.
type Field struct {
	// Column is where it goes, if its Use is Load.
	table.Column
	Use Use
	// Prepare, if set, sees each batch of the field's values before they are
	// parsed, on several goroutines at once. It may change their spans and options.
	Prepare func(texts value.Texts, options *value.Options)
}

// A Use is what becomes of a field.
type Use uint8

// The uses. A Vacant field is dropped too, but a row that has a value there is rejected.
const (
	Load Use = iota
	Drop
	Vacant
)

// A layout is a Layout, checked and made ready.
type layout struct {
	*Layout
	syntax *syntax
	schema *arrow.Schema
	// nulledIfBare lists the fields in which an empty value is NULL only because it is not enclosed.
	nulledIfBare []int
	// wide is set if splits are converted from UTF-16 before they are scanned.
	wide bool
}

// prepare shares what it can with the previous layout, which keeps the guesses
// made with its syntax and the plans that later stages made for its schema.
func prepare(from *Layout, previous *layout) (_ *layout, err error) {
	if previous != nil && previous.Format == from.Format && slices.EqualFunc(previous.Fields, from.Fields, sameField) {
		l := *previous
		l.Layout = from
		return &l, nil
	}
	l := &layout{Layout: from}
	var loaded []arrow.Field
	for i, f := range from.Fields {
		if f.Use != Load {
			continue
		}
		if err := f.Type.Check(); err != nil {
			return nil, err
		}
		if class := f.Type.Class(); from.Format.EmptyIsNull && (class == value.ClassText || class == value.ClassBytes) {
			l.nulledIfBare = append(l.nulledIfBare, i)
		}
		f.NotNull = false
		loaded = append(loaded, f.Field())
	}
	if len(loaded) == 0 {
		return nil, loaderr.New(loaderr.NoColumns, "The decoder needs at least one column")
	}
	l.schema = arrow.NewSchema(loaded, nil)
	if l.syntax, err = newSyntax(from.Format, len(from.Fields)); err != nil {
		return nil, err
	}
	return l, nil
}

func sameField(a, b Field) bool { return a.Use == b.Use && a.Name == b.Name && a.Type.Equal(b.Type) }

// skipped is the number of rows before a file's data.
func (l *layout) skipped() int {
	if l.Format.Header {
		return l.Format.SkipLines + 1
	}
	return l.Format.SkipLines
}
