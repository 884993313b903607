// Package jsonl decodes JSON Lines: one object on each line, in UTF-8.
//
// A value is read as its column's type reads text, with these exceptions. A JSON
// column takes any value as it stands, and null as NULL. A column of bytes takes
// base64, and a BIT a number. true and false are 1 and 0, except as text.
package jsonl

import (
	"bytes"
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/jsontext"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// Decoder returns a decoder of rows for a table. Keys go to columns by name. Where
// a line lacks one, a key=value folder of its file fills the column, or else its default.
//
// A line that is not one JSON object is rejected, and a rejected row has one
// field, its line. Unless rules allow it, the run fails on a key that names no
// column, and on a column that no line of a file names.
func Decoder(t *table.Table, rules match.Rules, options value.Options) pipeline.Decoder {
	d := &decoder{table: t, rules: rules, options: options}
	d.options.EmptyIsNull = true
	return pipeline.Decoder{Name: "decode", Open: d.open, Decode: d.decode, Guard: new(pipeline.Guard)}
}

type decoder struct {
	table   *table.Table
	rules   match.Rules
	options value.Options

	now     time.Time
	schema  *arrow.Schema
	workers []*scanner

	// These are touched only in order. rest is the bytes after the last whole
	// line, and line their number; file is nil once the rest of it is of no use.
	rest []byte
	line int64
	file *file
}

// A file is what the splits of one input find out together.
type file struct {
	name     string
	part     *pipeline.Part
	scanning sync.WaitGroup

	mu sync.Mutex
	// given marks the columns that some line has named. It is nil until a line has been read.
	given []bool
}

const (
	batchRows = 4000
	// batchValues keeps the batches of a wide table small.
	batchValues = 1 << 18
)

func (d *decoder) open(_ context.Context, out *pipeline.Output) error {
	fields := d.table.Schema().Fields()
	for i := range fields {
		fields[i].Nullable = true
	}
	d.now, d.schema, d.workers = out.Options().Now, arrow.NewSchema(fields, nil), make([]*scanner, out.Workers())
	rows := min(batchRows, batchValues/len(fields))
	if most := out.Options().BatchRows; most > 0 {
		rows = min(rows, most)
	}
	for i := range d.workers {
		d.workers[i] = newScanner(d.table, d.rules, rows)
	}
	return nil
}

func (d *decoder) decode(ctx context.Context, in *pipeline.Split, out *pipeline.Output) error {
	s, end := d.workers[out.Worker()], len(in.Data)
	if !in.Last {
		end = bytes.LastIndexByte(in.Data, '\n') + 1
	}
	var f *file
	var line int64
	var head []byte
	lines := int64(bytes.Count(in.Data, []byte{'\n'}))
	err := out.InOrder(func() error {
		if in.First || in.Part != nil && in.Opens {
			if err := d.start(ctx, in, out); err != nil {
				return err
			}
		}
		if d.file == nil {
			return nil
		}
		if end > 0 || in.Last {
			f, line, head = d.file, d.line, d.rest
			d.rest, d.line = nil, d.line+lines
			f.scanning.Add(1)
		}
		if d.rest = append(column.GrowToward(d.rest, len(in.Data)-end, value.MaxRowSize), in.Data[end:]...); len(d.rest) > value.MaxRowSize {
			fail(out, pipeline.OrdinalOf(in.Input, d.line), lineTooLong(d.rest))
			d.rest, d.file = nil, nil
		} else if in.Part != nil && in.Closes {
			in.Part.To, in.Part.NextLine = in.Part.End-int64(len(d.rest)), d.line
		}
		return nil
	})
	if err != nil || f == nil {
		return err
	}
	s.reset(head, in.Data[:end], pipeline.OrdinalOf(in.Input, line), line == 1)
	if err := d.decodeLines(s, f, out); err != nil || !in.Last {
		return err
	}
	// Earlier splits wait for nothing that this one has yet to do.
	f.scanning.Wait()
	if f.given != nil {
		if err := d.rules.Complete(d.table, f.name, f.given); err != nil {
			fail(out, s.ordinal-1, err)
		}
	}
	return nil
}

func (d *decoder) decodeLines(s *scanner, f *file, out *pipeline.Output) error {
	defer f.scanning.Done()
	for s.at < s.end {
		s.scanBatch()
		out.Count(pipeline.Counts{Read: int64(len(s.rows) + len(s.misfits))})
		for _, m := range s.misfits {
			if m.fatal {
				out.RejectFatal(m.ordinal, m.err)
			} else {
				out.Reject(m.ordinal, m.err)
			}
		}
		if len(s.rows) > 0 {
			f.note(s)
			if err := d.emit(s, f.name, out); err != nil {
				return err
			}
		}
		if err := out.EmitRejects(); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) note(s *scanner) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.given == nil {
		f.given = make([]bool, len(s.columns))
	}
	for i := range s.columns {
		f.given[i] = f.given[i] || len(s.columns[i].absent) < len(s.rows)
	}
	if f.part != nil {
		f.part.Named = f.given
	}
}

// fail ends the run with an error that keeps its place among the bad rows.
func fail(out *pipeline.Output, at pipeline.Ordinal, err *loaderr.Error) {
	out.Count(pipeline.Counts{Read: 1})
	out.RejectFatal(at, err)
}

func lineTooLong(line []byte) *loaderr.Error {
	return loaderr.New(loaderr.NotSupported, "A row of more than %d MiB is not supported: %s", value.MaxRowSize>>20,
		cmp.Or(jsontext.LineEndAdvice(line), "put each object on a line of its own"))
}
