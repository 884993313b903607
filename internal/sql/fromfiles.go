package sql

import (
	"math"
	"strconv"
	"strings"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/sources/parquet"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// loadFiles follows the rules of INSERT ... SELECT, into which OceanBase rewrites it.
func (x *execution) loadFiles(statement *syntax.LoadFiles) error {
	into, err := x.findTarget(statement.Table, statement.Partitions, statement.Replace, statement.Ignore)
	if err != nil {
		return err
	}
	options, err := x.bulkOptions(into)
	if err != nil {
		return err
	}
	if options.MaxErrors = int64(statement.RejectLimit); statement.Unlimited {
		options.MaxErrors = math.MaxInt64
	}
	plan := &filesPlan{textPlan: textPlan{format: text.TSV(), read: sources.ReadOptions{ChunkSize: x.engine.config.ChunkSize}, fields: statement.Columns}}
	if plan.listed = plan.fields != nil; !plan.listed {
		plan.fields = namesOf(into.table.Columns())
	}
	if _, err := into.table.ColumnIndexes(plan.fields); err != nil {
		return err
	}
	if plan.source, err = locationSource(statement); err != nil {
		return err
	}
	plan.source = givingColumns(plan.source, into.table, plan.fields)
	input, err := plan.inputOf(statement.Format)
	if err != nil {
		return err
	}
	options.Notes = x.labels(into, "direct load insert", string(statement.Location), len(plan.fields), len(plan.fields))
	stats, err := x.bulkLoad(into, input, options)
	x.reportInserted(stats)
	return err
}

// A filesPlan is how FROM FILES makes rows of its files.
type filesPlan struct {
	textPlan
	// listed is set if the statement names the columns to fill.
	listed bool
}

func (p *filesPlan) inputOf(format []*syntax.FileOption) (directload.Input, error) {
	var kind, csvOption string
	for _, option := range format {
		if len(option.Values) > 1 {
			return nil, syntax.NotSupported("More than one value of " + option.Name)
		}
		if option.Name == "TYPE" {
			kind = strings.ToUpper(option.Values[0])
			continue
		}
		if err := p.set(option.Name, option.Values[0]); err != nil {
			return nil, err
		}
		csvOption = option.Name
	}
	switch {
	case kind == "CSV" && p.format.Header:
		return p.byName(p.headed), nil
	case kind == "CSV":
		return p.input, nil
	case kind == "PARQUET" && csvOption == "":
		return p.byName(func(t *table.Table, rules match.Rules, options value.Options) *pipeline.Pipeline {
			return pipeline.From(parquet.Read(p.source, t, rules, options))
		}), nil
	case kind == "PARQUET":
		return nil, loaderr.New(loaderr.BadArgument, "Incorrect FORMAT: %s is only for TYPE = 'CSV'", csvOption)
	case kind == "ORC":
		return nil, syntax.NotSupported("TYPE = 'ORC'")
	}
	return nil, loaderr.New(loaderr.BadArgument, "Incorrect FORMAT: it needs TYPE = 'CSV' or TYPE = 'PARQUET'")
}

// set applies an option of CSV.
func (p *filesPlan) set(name, given string) (err error) {
	f := &p.format
	texts := map[string]*string{
		"FIELD_DELIMITER": &f.FieldTerminator, "LINE_DELIMITER": &f.LineTerminator, "ESCAPE": &f.Escape,
		"FIELD_OPTIONALLY_ENCLOSED_BY": &f.Enclosure, "ENCODING": &f.Charset, "NULL_IF": &f.Null,
	}
	switches := map[string]*bool{"PARSE_HEADER": &f.Header, "EMPTY_FIELD_AS_NULL": &f.EmptyIsNull, "SKIP_BLANK_LINES": &f.SkipEmptyRows}
	// These can only confirm what is done anyway.
	fixed, isFixed := map[string]bool{"TRIM_SPACE": false, "IGNORE_LAST_EMPTY_COLUMN": true}[name]
	on, notBoolean := strconv.ParseBool(given)
	switch {
	case texts[name] != nil:
		*texts[name] = given
	case name == "COMPRESSION":
		p.read.Compression, err = compressionNamed(given)
	case name == "SKIP_HEADER":
		if f.SkipLines, err = strconv.Atoi(given); err != nil {
			return loaderr.New(loaderr.BadArgument, "Incorrect FORMAT: SKIP_HEADER is a number of lines")
		}
	case switches[name] == nil && !isFixed:
		return loaderr.New(loaderr.BadArgument, "Incorrect FORMAT: there is no option %s", loaderr.Quote(name))
	case notBoolean != nil:
		return loaderr.New(loaderr.BadArgument, "Incorrect FORMAT: %s is TRUE or FALSE", name)
	case !isFixed:
		*switches[name] = on
	case on != fixed:
		return syntax.NotSupported(name + " = " + given)
	}
	return err
}

func (p *filesPlan) headed(t *table.Table, rules match.Rules, options value.Options) *pipeline.Pipeline {
	return pipeline.Decode(sources.Read(p.source, &p.read), text.PlannedDecoder(p.format.Charset, text.ByHeader(t, p.format, rules), options))
}

// byName returns the input of files that name their columns. If the statement
// lists columns, read sees a table of only those, and passes over the files' others.
func (p *filesPlan) byName(read func(*table.Table, match.Rules, value.Options) *pipeline.Pipeline) directload.Input {
	return func(t *table.Table, options value.Options) *pipeline.Pipeline {
		columns, err := text.Columns(t, p.format, p.fields...)
		if err != nil {
			return pipeline.Failed("decode", err)
		}
		wanted, err := table.New(table.Definition{Name: t.Name(), Mode: t.Mode(), Columns: columns})
		if err != nil {
			return pipeline.Failed("decode", err)
		}
		return read(wanted, match.Rules{DropUnknown: p.listed}, options).Via(stages.PathColumns(t, options))
	}
}
