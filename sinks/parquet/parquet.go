// Package parquet writes rows to a Parquet file, which sources/parquet loads
// back to the same rows. Pages are compressed with Snappy, which every reader knows.
package parquet

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/relay"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks/outfile"
)

const (
	// edgesPerRowGroup sizes row groups, which are held until they are whole, by the memory limit.
	edgesPerRowGroup = 4
	// dictionarySize is small so that a column of distinct values soon gives its dictionary up.
	dictionarySize = 64 << 10
	pageSize       = 256 << 10
)

// New returns a sink that writes rows of a schema, such as a table's, to a
// destination. Each field must carry its type, as those of table.Column.Field do.
//
// Workers encode consecutive batches at once, each a column behind the other.
func New(to outfile.Destination, rows *arrow.Schema) pipeline.Sink {
	w := &writer{schema: rows}
	return outfile.Sink(to, pipeline.Sink{
		Name: "parquet file", Workers: pipeline.AllWorkers, Accounts: true,
		// arrow-go would close a writer that can be closed.
		Open:    func(context.Context, *pipeline.Output) error { return w.open(struct{ io.Writer }{to}) },
		Process: w.process,
		Finish:  func(context.Context, *pipeline.Output) error { return w.file.Close() },
	})
}

type writer struct {
	schema  *arrow.Schema
	columns []*columnEncoder
	file    *file.Writer

	// These are touched only in order.
	group     file.BufferedRowGroupWriter
	groupSize int64
	legs      relay.Relay
}

func (w *writer) open(to io.Writer) error {
	types, err := outfile.Types(w.schema)
	if err != nil {
		return err
	}
	if len(types) == 0 {
		return loaderr.New(loaderr.NoColumns, "A Parquet file needs at least one column")
	}
	nodes := make(schema.FieldList, len(types))
	for i, t := range types {
		w.columns = append(w.columns, &columnEncoder{typ: t, field: w.schema.Field(i)})
		if nodes[i], err = w.columns[i].node(); err != nil {
			return err
		}
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1)
	if err != nil {
		return err
	}
	w.file, err = file.NewParquetWriterWithError(to, root, file.WithWriterProps(parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Snappy), parquet.WithAllocator(column.Pool),
		parquet.WithDictionaryPageSizeLimit(dictionarySize), parquet.WithDataPageSize(pageSize))))
	return err
}

func (w *writer) process(ctx context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	arrays := in.Record().Columns()
	if !slices.EqualFunc(arrays, w.columns, func(a arrow.Array, c *columnEncoder) bool { return arrow.TypeEqual(a.DataType(), c.field.Type) }) {
		return fmt.Errorf("its rows do not have the schema that it was made for, but %s", in.Record().Schema())
	}
	var group file.BufferedRowGroupWriter
	var leg relay.Leg
	err := out.InOrder(func() error {
		if w.group == nil || w.groupSize >= edgesPerRowGroup*out.Options().EdgeBytes {
			if err := w.startRowGroup(ctx); err != nil {
				return err
			}
		}
		for _, v := range column.OfAll(arrays) {
			w.groupSize += int64(v.Size() + v.Len)
		}
		group, leg = w.group, w.legs.Next(len(arrays))
		return nil
	})
	if err != nil {
		return err
	}
	out.Count(pipeline.Counts{Stored: int64(in.Len())})
	return leg.Run(ctx, func(i int) error {
		chunk, err := group.Column(i)
		if err != nil {
			return err
		}
		return w.columns[i].write(chunk, arrays[i])
	})
}

// startRowGroup writes out the row group before, once all its batches are encoded.
func (w *writer) startRowGroup(ctx context.Context) (err error) {
	if err := w.legs.Next(len(w.columns)).Run(ctx, func(int) error { return nil }); err != nil {
		return err
	}
	w.group, err = w.file.AppendBufferedRowGroupChecked()
	w.groupSize = 0
	return err
}
