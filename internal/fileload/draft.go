package fileload

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/directload/directload/internal/fileload/infer"
	"github.com/directload/directload/internal/fileload/jsonline"
	"github.com/directload/directload/internal/fileload/rejects"
	"github.com/directload/directload/internal/fileload/spelling"
	"github.com/directload/directload/internal/jsontext"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources/parquet"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// A draft is the columns of a table that is to be created, and the values that their types are inferred from.
type draft struct {
	columns []*draftColumn
	// csv is the file that the sample came from. Its first fields are the first columns.
	csv *csvFile
}

type draftColumn struct {
	name string
	// fixed, if it has a Kind, is a type that is not inferred.
	fixed  value.Type
	values []string
	// skipped is set for a field that makes no column.
	skipped bool
}

func (d *draft) column(name string) *draftColumn {
	for _, c := range d.columns {
		if !c.skipped && strings.EqualFold(c.name, strings.TrimSpace(name)) {
			return c
		}
	}
	return nil
}

// columnOrNew adds the column if there is none of its name.
func (d *draft) columnOrNew(name string) *draftColumn {
	c := d.column(name)
	if c == nil {
		c = &draftColumn{name: strings.TrimSpace(name)}
		d.columns = append(d.columns, c)
	}
	return c
}

func (l *load) isInferred(column string) bool {
	if l.draft == nil {
		return false
	}
	c := l.draft.column(column)
	return c != nil && c.fixed.Kind == ""
}

// errSampled ends the pass that looks for a sample.
var errSampled = errors.New("the sample is taken")

// startDraft reads the head of the first file that has rows, or the schemas of Parquet files.
func (l *load) startDraft(ctx context.Context) (err error) {
	l.draft = &draft{}
	if l.inputs.format == Parquet {
		err = l.draftParquet(ctx)
	} else {
		sample := map[Format]text.Planner{CSV: l.sampleCSV, JSONLines: l.sampleJSON}[l.inputs.format]
		if err = l.pass(ctx, sample, &pipeline.Options{Workers: 1, EdgeBytes: 1}); errors.Is(err, errSampled) {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	if len(l.draft.columns) == 0 {
		return l.nothingToLoad()
	}
	l.draftFolders()
	for name, typ := range l.Types {
		c := l.draft.column(name)
		if c == nil {
			return l.draft.lacks("--type", name)
		}
		c.fixed = typ
	}
	return nil
}

func (d *draft) lacks(flag, name string) error {
	var names []string
	for _, c := range d.columns[:min(len(d.columns), 30)] {
		names = append(names, loaderr.Quote(c.name))
	}
	return loaderr.New(loaderr.UnknownColumn, "%s names column %s, and the file has only %s", flag, loaderr.Quote(name), strings.Join(names, ", "))
}

func (l *load) sampleCSV(head text.Head) (*text.Layout, error) {
	f, err := openCSV(head, l.Layout)
	if f == nil || err != nil {
		return nil, err
	}
	if len(f.Names) > table.MaxColumns+len(rejects.Marks) {
		return nil, atLine(loaderr.New(loaderr.TooManyColumns, "Too many columns: the limit is %d, and the file has %d", table.MaxColumns, len(f.Names)), f.Line)
	}
	d, rows := &draft{csv: f}, 0
	for i, name := range f.Names {
		c := &draftColumn{name: strings.TrimSpace(name), skipped: f.isReport && i < len(rejects.Marks)}
		if f.isReport {
			rejects.Unguard(f.sample[i])
		}
		for _, span := range f.sample[i].Spans {
			if rows++; span.Start != span.End && (l.Spelling.Null == "" || string(f.sample[i].Data[span.Start:span.End]) != l.Spelling.Null) {
				c.values = append(c.values, string(f.sample[i].Data[span.Start:span.End]))
			}
		}
		switch {
		case c.name == "":
			c.name, c.skipped = unnamed(i), len(c.values) == 0 && !l.Layout.NoHeader
		case !utf8.ValidString(name):
			return nil, atLine(loaderr.New(loaderr.BadCharacter, "Invalid UTF-8 in the name %s: name the input's character set", loaderr.Quote(name)), f.Line)
		case d.column(name) != nil:
			return nil, atLine(loaderr.New(loaderr.DuplicateColumn, "The header names column %s twice: rename one, or give --no-header if the file has none", loaderr.Quote(c.name)), f.Line)
		}
		d.columns = append(d.columns, c)
	}
	if l.draft = d; rows == 0 && head.Whole {
		return nil, nil
	}
	if !l.HasHeader && !l.Layout.NoHeader && l.headerLooksLikeData() {
		return nil, atLine(loaderr.New(loaderr.BadName, "The first row looks like data, not names: give --no-header if it is, and --header if it is not"), f.Line)
	}
	return nil, errSampled
}

// headerLooksLikeData reports whether each column that is not text has a name which could be one of its values.
func (l *load) headerLooksLikeData() bool {
	typed := false
	for i, convention := range l.draftConventions() {
		c := l.draft.columns[i]
		if c.skipped || infer.Column(c.values, convention).Type.Class() == value.ClassText {
			continue
		}
		if typed = true; infer.Column(append(slices.Clip(c.values[:1]), c.name), convention).Type.Class() == value.ClassText {
			return false
		}
	}
	return typed
}

func (l *load) draftConventions() []spelling.Convention {
	f := l.draft.csv
	if f == nil {
		return nil
	}
	columns := make([]table.Column, len(f.Names))
	for i := range columns {
		columns[i].Name = l.draft.columns[i].name
	}
	return l.conventions(f, columns)
}

// draftParquet takes the columns of all files, which must agree on their types.
func (l *load) draftParquet(ctx context.Context) error {
	for i, object := range l.inputs.objects {
		columns, err := parquet.Columns(ctx, l.inputs, object)
		if err != nil {
			return err
		}
		for _, found := range columns {
			if i > 0 && l.draft.column(found.Name) == nil {
				continue
			}
			c := l.draft.columnOrNew(found.Name)
			if c.fixed.Kind != "" && !c.fixed.Equal(found.Type) && !l.isStated(c.name) {
				err := loaderr.New(loaderr.BadValue, "The column is %s here and %s in an earlier file: choose one type for both with --type", found.Type, c.fixed)
				err.File, err.Column = object.Name, c.name
				return err
			}
			c.fixed = found.Type
		}
	}
	return nil
}

func (l *load) isStated(column string) bool {
	for name := range l.Types {
		if strings.EqualFold(name, column) {
			return true
		}
	}
	return false
}

// draftFolders adds a column for each key=value folder. All its values are known, and are read plainly.
func (l *load) draftFolders() {
	own := len(l.draft.columns)
	for _, object := range l.inputs.objects {
		for _, s := range match.Segments(object.Name) {
			if c := l.draft.columnOrNew(s.Key); !s.Value.IsNull() && slices.Contains(l.draft.columns[own:], c) {
				c.values = append(c.values, s.Value.String())
			}
		}
	}
	for _, c := range l.draft.columns[own:] {
		c.fixed = infer.Plain(c.values)
	}
}

// define returns the table that holds all the values seen so far.
func (l *load) define() (def table.Definition, notes []string, _ error) {
	def = table.Definition{Name: l.name, Mode: l.Database.Mode}
	for _, name := range l.Key {
		c := l.draft.column(name)
		if c == nil {
			return def, nil, l.draft.lacks("--key", name)
		}
		def.Key = append(def.Key, c.name)
	}
	conventions := l.draftConventions()
	for i, c := range l.draft.columns {
		guess := infer.Guess{Type: c.fixed}
		switch {
		case c.skipped:
			continue
		case c.fixed.Kind != "":
		case l.inputs.format == JSONLines:
			guess.Type = infer.JSON(c.values)
		default:
			guess = infer.Column(c.values, conventions[i])
		}
		// As numbers, the keys 1.1 and 1.10 would be one.
		if class := guess.Type.Class(); c.fixed.Kind == "" && slices.Contains(def.Key, c.name) && (class == value.ClassDecimal || class == value.ClassFloat) {
			guess.Type = value.String
		}
		if guess.Obstacle != "" {
			notes = append(notes, "Made column "+loaderr.Quote(c.name)+" text because of the value "+excerpt(guess.Obstacle)+"; --null or --type says otherwise")
		}
		def.Columns = append(def.Columns, table.Column{Name: c.name, Type: guess.Type})
	}
	return def, notes, nil
}

// outgrows reports whether a row is bad only because the draft has not seen its values.
func (l *load) outgrows(t *table.Table, bad *loaderr.Error) bool {
	switch bad.Code {
	case loaderr.UnknownColumn:
		return l.draft != nil && l.inputs.format == JSONLines && len(bad.Row) == 1
	case loaderr.BadValue, loaderr.OutOfRange, loaderr.Truncated, loaderr.BadTime:
		i := match.Column(t, bad.Column)
		return l.isInferred(bad.Column) && t.Columns()[i].Type.Class() != value.ClassText && !errors.Is(bad, spelling.ErrUnsettled)
	}
	return false
}

// widen takes a row that outgrows the table into the draft. The next definition differs, so each load comes to an end.
func (l *load) widen(t *table.Table, bad *loaderr.Error) error {
	c := l.draft.column(bad.Column)
	if l.inputs.format == CSV {
		c.values = append(c.values, bad.Value)
	} else if len(bad.Row) == 1 {
		l.draft.addJSON([]byte(bad.Row[0].Text))
	}
	def, _, err := l.define()
	if err != nil {
		return err
	}
	if slices.EqualFunc(def.Columns, t.Columns(), func(a, b table.Column) bool { return a.Type.Equal(b.Type) }) {
		if c == nil || bad.Code == loaderr.UnknownColumn {
			return bad
		}
		c.fixed = value.String
	}
	l.widened = append(l.widened, "Started again with a wider table, for column "+loaderr.Quote(bad.Column)+" in "+loaderr.Place(bad.File, bad.Line))
	return nil
}

func (l *load) sampleJSON(head text.Head) (*text.Layout, error) {
	for line := range strings.Lines(string(head.Data)) {
		l.draft.addJSON([]byte(line))
	}
	if advice := jsontext.LineEndAdvice(head.Data); len(l.draft.columns) == 0 && advice != "" {
		return nil, atLine(loaderr.New(loaderr.BadJSON, "Invalid JSON: %s", advice), 1)
	}
	// A first line that is longer than the head gives one key, and the table widens for the rest.
	if m, ok := jsonline.First(head.Data); ok && !head.Whole && !bytes.Contains(head.Data, []byte("\n")) {
		l.draft.columnOrNew(m.Key).values = []string{string(m.Value)}
	}
	if len(l.draft.columns) > 0 {
		return nil, errSampled
	}
	if strings.TrimSpace(string(head.Data)) == "" {
		return nil, nil
	}
	return nil, atLine(loaderr.New(loaderr.BadJSON, "The first %d KiB have no line that is a whole JSON object: write one object on each line, as jq -c '.[]' does for an array", text.HeadSize>>10), 1)
}

// addJSON passes over a line that is not an object, which the load will reject.
func (d *draft) addJSON(line []byte) {
	members, _ := jsonline.Members(line)
	for _, m := range members {
		if len(d.columns) <= table.MaxColumns {
			c := d.columnOrNew(m.Key)
			c.values = append(c.values, string(m.Value))
		}
	}
}
