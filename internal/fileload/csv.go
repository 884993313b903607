package fileload

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/directload/directload/internal/fileload/rejects"
	"github.com/directload/directload/internal/fileload/sniff"
	"github.com/directload/directload/internal/fileload/spelling"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// A csvFile is a file of delimited text whose head has been looked at.
type csvFile struct {
	*sniff.Shape
	// sample holds the head's values, field by field.
	sample []value.Texts
	// isReport is set for a file of rejected rows.
	isReport bool
}

// openCSV returns nil for an empty file.
func openCSV(head text.Head, hints sniff.Hints) (_ *csvFile, err error) {
	delimiter, isReport := rejects.Recognise(head.Data)
	f := &csvFile{isReport: isReport}
	if isReport {
		hints = sniff.Hints{Delimiter: delimiter, Skip: new(int)}
	}
	if f.Shape, err = sniff.File(head, hints); f.Shape == nil {
		return nil, err
	}
	for i := 0; isReport && i < len(f.Names); i++ {
		f.Names[i] = rejects.UnguardName(f.Names[i])
	}
	f.sample, err = head.Columns(f.Format, len(f.Names))
	return f, err
}

// unnamed is the name of the column for a field that has none.
func unnamed(field int) string { return fmt.Sprint("c", field+1) }

// conventions returns how each of some columns is written. A file's own head
// counts first, and then what a survey of all the files has found.
func (l *load) conventions(f *csvFile, columns []table.Column) []spelling.Convention {
	evidence, delimiter := make([]spelling.Evidence, len(columns)), f.Format.FieldTerminator[0]
	for i, c := range columns {
		if isSpelled(c) {
			evidence[i].AddAll(f.sample[i], c.Type.Class())
		}
	}
	// Semicolons are what spreadsheets write where the comma is the decimal mark.
	usuallyPoint := delimiter == ',' || delimiter != ';' && !slices.ContainsFunc(evidence, spelling.Evidence.HasDecimalComma)
	conventions := make([]spelling.Convention, len(columns))
	for i, column := range columns {
		c := l.Spelling.Convention
		c.UsuallyPoint = usuallyPoint
		// A report is spelled plainly, unless a spreadsheet has saved it for another locale.
		if f.isReport && delimiter == ',' {
			conventions[i] = spelling.Convention{UsuallyPoint: true}
			continue
		}
		c = c.Settle(evidence[i], l.surveyed[column.Name])
		// In a column declared to be whole, 1,234 between commas is a thousand, and 1.000 elsewhere may be.
		if c.Mark == 0 && column.Type.Class() == value.ClassInteger && !l.isInferred(column.Name) {
			if c.UsuallyPoint = false; delimiter == ',' {
				c.Mark = '.'
			}
		}
		conventions[i] = c
	}
	return conventions
}

// isSpelled reports whether a column has a convention, as one does whose type is yet to be inferred.
func isSpelled(c table.Column) bool {
	class := c.Type.Class()
	return spelling.IsNumber(class) || spelling.IsDate(class) || c.Name != "" && c.Type.Kind == ""
}

// layOut pairs the fields of a file with the columns of a table. It returns nil for an empty file.
func (l *load) layOut(t *table.Table, head text.Head) (*csvFile, []text.Field, error) {
	hints := l.Layout
	hints.IsColumn = func(name string) bool { return match.Column(t, name) != match.Dropped }
	f, err := openCSV(head, hints)
	if f == nil || err != nil {
		return nil, nil, err
	}
	names, marks := slices.Clone(f.Names), 0
	for i, name := range names {
		if strings.TrimSpace(name) == "" && !hints.IsColumn(name) && hints.IsColumn(unnamed(i)) && !slices.Contains(names, unnamed(i)) {
			names[i] = unnamed(i)
		}
	}
	switch {
	case f.isReport:
		marks = len(rejects.Marks)
	case l.Layout.NoHeader:
		if names, err = l.namesByPlace(t, head.File, len(names)); err != nil {
			return nil, nil, err
		}
	case !slices.ContainsFunc(names, hints.IsColumn):
		err := loaderr.New(loaderr.UnknownColumn, "No line at the top names a column of table %s: give --no-header if the file has none, or else check --table and --delimiter", loaderr.Quote(t.Name()))
		err.Line, err.Value = f.Line, strings.Join(names, f.Format.FieldTerminator)
		return nil, nil, err
	}
	fields, err := text.Match(t, head.File, names[marks:], l.Rules)
	if err != nil {
		return nil, nil, atLine(err, f.Line)
	}
	if f.isReport {
		fields = append(rejects.MarkFields(), fields...)
	}
	return f, fields, nil
}

// namesByPlace gives the fields of a file with no header the names of the table's columns, in order.
func (l *load) namesByPlace(t *table.Table, file string, fields int) (names []string, _ error) {
	for i, c := range t.Columns() {
		inPath := slices.ContainsFunc(match.Segments(file), func(s match.Segment) bool { return match.Column(t, s.Key) == i })
		if !inPath || fields == len(t.Columns()) {
			names = append(names, c.Name)
		}
	}
	// A file that lacks as many columns as generate ids lacks those.
	given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return t.Columns()[match.Column(t, name)].Numbered() })
	if fields == len(given) && !l.Rules.AllowMissing {
		return given, nil
	}
	if fields > len(names) {
		return append(names, make([]string, fields-len(names))...), nil
	}
	if fields < len(names) && !l.Rules.AllowMissing {
		return nil, loaderr.New(loaderr.TooFewFields, "The file's rows have %d fields, and table %s has %d columns: check --delimiter, or give --allow-missing to fill the last with their defaults",
			fields, loaderr.Quote(t.Name()), len(names))
	}
	return names[:fields], nil
}

// csvPlanner lays out the files of a pass that loads them.
func (l *load) csvPlanner(t *table.Table) text.Planner {
	return func(head text.Head) (*text.Layout, error) {
		f, fields, err := l.layOut(t, head)
		if f == nil {
			l.noteEmpty(head.File, err)
			return nil, err
		}
		if f.Titles > 0 {
			l.note("Took line %d of %s for the header, and passed over what is above it; --skip says otherwise", f.Line, loaderr.Quote(head.File))
		}
		columns := make([]table.Column, len(fields))
		for i, field := range fields {
			columns[i] = field.Column
		}
		for i, convention := range l.conventions(f, columns) {
			c, reader := columns[i], l.Spelling
			reader.Convention, reader.Inferred = convention, l.isInferred(c.Name)
			l.noteConvention(c, convention)
			fields[i].Prepare = func(texts value.Texts, options *value.Options) {
				if f.isReport {
					rejects.Unguard(texts)
				}
				options.Respell, options.RespellAll = reader.Respell, reader.RespellAll
			}
		}
		return &text.Layout{Format: f.Format, Fields: fields}, nil
	}
}

// surveyPlanner lays out the files of a pass that only gathers evidence, by column.
func (l *load) surveyPlanner(t *table.Table, found map[string]spelling.Evidence) text.Planner {
	var mu sync.Mutex
	return func(head text.Head) (*text.Layout, error) {
		f, fields, err := l.layOut(t, head)
		if f == nil {
			return nil, err
		}
		for i, field := range fields {
			fields[i].Type = value.Bytes
			fields[i].Prepare = func(texts value.Texts, _ *value.Options) {
				if !isSpelled(field.Column) {
					return
				}
				var e spelling.Evidence
				e.AddAll(texts, field.Type.Class())
				mu.Lock()
				defer mu.Unlock()
				e.Merge(found[field.Name])
				found[field.Name] = e
			}
		}
		return &text.Layout{Format: f.Format, Fields: fields}, nil
	}
}

func (l *load) noteEmpty(file string, err error) {
	if err == nil {
		l.emptyFiles++
		l.note("File %s is empty", loaderr.Quote(file))
	}
}

func (l *load) noteConvention(c table.Column, convention spelling.Convention) {
	switch class := c.Type.Class(); {
	case spelling.IsNumber(class) && convention.Mark == ',' && !convention.MarkStated:
		l.note("Read column %s with a decimal comma", loaderr.Quote(c.Name))
	case spelling.IsDate(class) && convention.Order != 0 && !convention.OrderStated:
		first := map[spelling.Order]string{spelling.DayFirst: "day", spelling.MonthFirst: "month"}[convention.Order]
		l.note("Read column %s with the %s first", loaderr.Quote(c.Name), first)
	}
}
