package sql

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/directload/directload/internal/query"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks/textfile"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

func (x *execution) loadData(statement *syntax.Load) error {
	into, err := x.findTarget(statement.Table, statement.Partitions, statement.Replace, statement.Ignore)
	if err != nil {
		return err
	}
	into.standsAlone = x.askedForDirect()
	options, err := x.bulkOptions(into)
	if err != nil {
		return err
	}
	options.MaxErrors, options.Presorted = x.parsed.Hints.MaxErrors, x.parsed.Hints.Presorted
	plan, err := x.planText(statement, into.table)
	if err != nil {
		return err
	}
	if into.standsAlone {
		if err := x.commit(); err != nil {
			return err
		}
	}
	options.Notes = x.labels(into, "direct load", string(statement.Files), plan.columnCount(), len(plan.fields))
	stats, err := x.bulkLoad(into, plan.input, options)
	x.outcome.Info = fmt.Sprintf("Records: %d  Deleted: %d  Skipped: %d  Warnings: %d", stats.Read, deleted(stats), stats.Skipped, x.raised.count)
	return err
}

// A textPlan is how LOAD DATA makes rows of its files.
type textPlan struct {
	source sources.Source
	read   sources.ReadOptions
	format text.Format
	// fields names columns and, with an at sign, variables.
	fields      []string
	variables   []string
	assignments []stages.Assignment
	serials     []query.Serial
}

func (p *textPlan) columnCount() int { return len(p.fields) - len(p.variables) + len(p.assignments) }

func (p *textPlan) input(t *table.Table, options value.Options) *pipeline.Pipeline {
	columns, err := text.Columns(t, p.format, p.fields...)
	if err != nil {
		return pipeline.Failed("decode", err)
	}
	decoded := pipeline.Decode(sources.Read(p.source, &p.read), text.Decoder(p.format, columns, options))
	if len(p.serials) > 0 {
		decoded.Via(withSerials(p.serials))
		columns = slices.Clone(columns)
	}
	for _, serial := range p.serials {
		columns = append(columns, serialColumn(serial))
	}
	if len(p.variables)+len(p.assignments) > 0 {
		decoded.Via(stages.Compute(t, columns, options, p.assignments...))
	}
	if len(p.fields)-len(p.variables) < len(t.Columns()) {
		decoded.Via(stages.PathColumns(t, options))
	}
	return decoded
}

func (x *execution) planText(statement *syntax.Load, t *table.Table) (_ *textPlan, err error) {
	p := &textPlan{format: x.textFormat(statement.Format), read: sources.ReadOptions{ChunkSize: x.engine.config.ChunkSize}}
	if byDefault := x.variables[varFileCharset]; p.format.Charset == "" && byDefault != variables[varFileCharset].initial {
		p.format.Charset = byDefault
	}
	p.format.SkipLines = int(min(statement.SkipLines, math.MaxInt32))
	if p.source, err = x.infileSource(statement); err != nil {
		return nil, err
	}
	if p.read.Compression, err = compressionNamed(string(statement.Compression)); err != nil {
		return nil, err
	}
	for _, field := range statement.Fields {
		name := string(field.Column)
		if field.Variable != nil {
			name = "@" + string(*field.Variable)
			p.variables = append(p.variables, name)
		} else if _, err := t.ColumnIndex(name); err != nil {
			return nil, err
		}
		p.fields = append(p.fields, name)
	}
	if p.fields == nil {
		p.fields = namesOf(t.Columns())
	}
	b := binder{execution: x, table: t.Name(), fields: p.variables}
	var values []*expr.Node
	for _, written := range statement.Set {
		values = append(values, written.Value.Node)
	}
	b.perRow, b.err = x.drawn(values...)
	p.serials = x.serials(b.perRow)
	for _, written := range statement.Set {
		assignment := stages.Assignment{Column: string(written.Column)}
		if written.Value.Node.Op != syntax.OpDefault {
			assignment.Value = b.bind(written.Value.Node)
		}
		p.assignments = append(p.assignments, assignment)
	}
	assigned := assignedColumns(statement.Set)
	if _, err := t.ColumnIndexes(assigned); err != nil {
		return nil, err
	}
	p.source = givingColumns(p.source, t, append(assigned, p.fields...))
	return p, b.err
}

func assignedColumns(assignments []*syntax.Assignment) (names []string) {
	for _, assignment := range assignments {
		names = append(names, string(assignment.Column))
	}
	return names
}

func compressionNamed(name string) (sources.Compression, error) {
	named := sources.Compression(strings.ToUpper(name))
	if named == "AUTO" {
		return sources.BySuffix, nil
	}
	if !slices.Contains([]sources.Compression{sources.BySuffix, sources.Uncompressed, sources.Gzip, sources.Deflate, sources.Zstd}, named) {
		return "", loaderr.New(loaderr.BadArgument, "Incorrect compression %s: use AUTO, NONE, GZIP, DEFLATE or ZSTD", loaderr.Quote(name))
	}
	return named, nil
}

func (s *Session) textFormat(written syntax.FileFormat) text.Format {
	format := text.TSV()
	if format.Charset = string(written.Charset); s.settings.dialect.NoBackslashEscapes {
		format.Escape = ""
	}
	for delimiter, given := range map[*string]*syntax.Delimiter{
		&format.FieldTerminator: written.FieldTerminator, &format.Enclosure: written.Enclosure, &format.Escape: written.Escape,
		&format.LinePrefix: written.LinePrefix, &format.LineTerminator: written.LineTerminator,
	} {
		if given != nil {
			*delimiter = given.Text
		}
	}
	if format.Enclosure != "" {
		format.Null = "NULL"
	}
	return format
}

func (x *execution) writeOutfile(rows *selection, into *syntax.Outfile) error {
	to, err := destinationOf(string(into.File))
	if err != nil {
		return err
	}
	sink := textfile.New(to, x.textFormat(into.Format), textfile.Options{OptionallyEnclosed: into.Format.Optionally, Values: x.settings.spelling})
	stats, err := pipeline.From(sources.Records(rows.Rows(x.ctx))).To(sink).Run(x.ctx, x.engine.reader().PipelineOptions())
	if err == nil {
		x.outcome.Rows = stats.Stages[0].RowsOut
	}
	return err
}
