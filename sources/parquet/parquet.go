// Package parquet reads Parquet files from any sources.Source.
//
// Footers and row groups are fetched ahead, within a budget that follows from
// the memory limit, and a row group that exceeds it is read in pieces. Batches
// are decoded on all workers: those of different row groups side by side, and
// those of one row group each a column behind the other.
package parquet

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// Read returns the source of the rows of all files, for a table. Columns go to
// the table's by name, file by file, and key=value folders fill those that a
// file lacks. Lists, maps and structs become JSON text. In an error, the line is
// the row's number in its file.
func Read(source sources.Source, t *table.Table, rules match.Rules, options value.Options) pipeline.Source {
	produce := func(ctx context.Context, out *pipeline.Output) error {
		r := &reading{table: t, rules: rules, options: options}
		return r.produce(ctx, source, out)
	}
	return pipeline.Source{Name: "parquet", Workers: pipeline.AllWorkers, Produce: produce}
}

// Columns returns the columns that can hold the values of one listed file.
func Columns(ctx context.Context, source sources.Source, object sources.Object) ([]table.Column, error) {
	f, err := readFooter(ctx, source, object)
	if err != nil {
		return nil, err
	}
	columns := make([]table.Column, len(f.fields))
	for i, field := range f.fields {
		columns[i] = table.Column{Name: field.name, Type: field.typ}
	}
	return columns, nil
}

// A reading is one run of Read.
type reading struct {
	table   *table.Table
	rules   match.Rules
	options value.Options
	fetcher *fetcher
	part    *pipeline.Part
	// rowSize is the bytes of a decoded row in the latest batch.
	rowSize atomic.Int64
}

func (r *reading) produce(ctx context.Context, source sources.Source, out *pipeline.Output) error {
	objects, err := sources.List(ctx, source)
	if err != nil {
		return err
	}
	if r.part = sources.PartOf(source); r.part != nil {
		r.part.From, r.part.To = r.part.Start, r.part.End
	}
	inputs := make([]int, len(objects))
	for i, object := range objects {
		input := object.Input()
		input.Size = sources.UnknownSize
		if inputs[i], err = out.AddInput(input); err != nil {
			return err
		}
	}
	r.fetcher = newFetcher(ctx, source, out.Options())
	groups := make(chan *rowGroup, r.fetcher.pace.Requests)
	var planErr error
	r.fetcher.running.Go(func() {
		defer close(groups)
		planErr = r.plan(objects, inputs, groups)
	})
	var open []*rowGroup
	defer func() {
		_ = out.Join() // If the run has stopped, it has its error.
		r.fetcher.stop()
		for _, g := range open {
			g.close()
		}
	}()
	for g := range groups {
		open = append(slices.DeleteFunc(open, func(g *rowGroup) bool { return g.closed.Load() }), g)
		if err := r.forkBatches(g, out); err != nil {
			return err
		}
	}
	return planErr
}

// plan sends the row groups of all files in order, each as soon as there is room to fetch it.
func (r *reading) plan(objects []sources.Object, inputs []int, groups chan<- *rowGroup) error {
	f := r.fetcher
	var footers []*future[*footer]
	for i, object := range objects {
		for _, ahead := range objects[i+len(footers) : min(i+f.pace.Requests, len(objects))] {
			footers = append(footers, request(f, func() (*footer, error) { return readFooter(f.ctx, f.source, ahead) }))
		}
		foot, err := footers[0].wait()
		if footers = slices.Delete(footers, 0, 1); err != nil {
			return err
		}
		if err := guard(object, func() error { return r.planFile(foot, inputs[i], groups) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) planFile(foot *footer, input int, groups chan<- *rowGroup) error {
	file, err := r.selectFields(foot)
	if err != nil {
		return err
	}
	first := pipeline.OrdinalOf(input, 1)
	for i, meta := range foot.meta.RowGroups {
		if meta.NumRows == 0 || !foot.takes(r.part, first.Line(), meta.NumRows) {
			first += pipeline.Ordinal(meta.NumRows)
			continue
		}
		g, err := openRowGroup(r.fetcher, file, i, first)
		if err != nil {
			return err
		}
		select {
		case groups <- g:
			first += pipeline.Ordinal(meta.NumRows)
		case <-r.fetcher.ctx.Done():
			return context.Cause(r.fetcher.ctx)
		}
	}
	return nil
}

// takes reports whether a row group is to be read. A Part of a file has those that start in that share of its rows.
func (f *footer) takes(part *pipeline.Part, line, rows int64) bool {
	if part == nil {
		return true
	}
	at := min(int64(float64(line-1)/float64(f.meta.NumRows)*float64(f.object.Size)), f.object.Size-1)
	if at < part.Start || at >= part.End {
		return false
	}
	part.FirstLine, part.NextLine = cmp.Or(part.FirstLine, line), line+rows
	return true
}

// A selection is what a load takes from one file.
type selection struct {
	*footer
	// wanted lists the fields that go to a column, and names those columns.
	wanted    []field
	names     []string
	constants match.Constants
}

func (r *reading) selectFields(foot *footer) (*selection, error) {
	names := make([]string, len(foot.fields))
	for i, field := range foot.fields {
		names[i] = field.name
	}
	columns, err := r.rules.File(r.table, foot.object.Name, names)
	if err != nil {
		return nil, err
	}
	s := &selection{footer: foot}
	for i, c := range columns {
		if c != match.Dropped {
			s.wanted, s.names = append(s.wanted, foot.fields[i]), append(s.names, r.table.Columns()[c].Name)
		}
	}
	s.constants, err = match.Path(r.table, foot.object.Name, func(c int) bool { return slices.Contains(columns, c) }, r.options)
	return s, err
}
