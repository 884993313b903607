// Package parquet writes rows to a Parquet file, which sources/parquet loads
// back to the same rows. Pages are compressed with Snappy, which every reader knows.
package parquet

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/relay"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks/outfile"
)

// edgesPerRowGroup sizes row groups, which are held until they are whole, by the memory limit.
const edgesPerRowGroup = 4

const magic = "PAR1"

// New returns a sink that writes rows of a schema, such as a table's, to a
// destination. Each field must carry its type, as those of table.Column.Field do.
//
// Workers encode consecutive batches at once, each a column behind the other.
func New(to outfile.Destination, rows *arrow.Schema) pipeline.Sink {
	w := &writer{schema: rows}
	return outfile.Sink(to, pipeline.Sink{
		Name: "parquet file", Workers: pipeline.AllWorkers, Accounts: true,
		Open:    func(context.Context, *pipeline.Output) error { return w.open(to) },
		Process: w.process,
		Finish:  func(ctx context.Context, _ *pipeline.Output) error { return w.finish(ctx) },
	})
}

type writer struct {
	schema  *arrow.Schema
	columns []*columnEncoder

	// These are touched only in order.
	out       output
	footer    *metadata.FileMetaDataBuilder
	groups    int
	groupRows int
	groupSize int64
	legs      relay.Relay
}

// An output knows its length.
type output struct {
	*bufio.Writer
	length int64
}

func (o *output) Tell() int64 { return o.length }

func (o *output) Write(data []byte) (int, error) {
	o.length += int64(len(data))
	return o.Writer.Write(data)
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
	described := schema.NewSchema(root)
	for i, c := range w.columns {
		c.chunk = newChunk(described.Column(i))
	}
	w.footer = metadata.NewFileMetadataBuilder(described, parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy)), nil)
	w.out.Writer = bufio.NewWriterSize(to, pageSize)
	_, err = w.out.Write([]byte(magic))
	return err
}

func (w *writer) process(ctx context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	arrays := in.Record().Columns()
	if !slices.EqualFunc(arrays, w.columns, func(a arrow.Array, c *columnEncoder) bool { return arrow.TypeEqual(a.DataType(), c.field.Type) }) {
		return fmt.Errorf("its rows do not have the schema that it was made for, but %s", in.Record().Schema())
	}
	var leg relay.Leg
	err := out.InOrder(func() error {
		if w.groupSize >= edgesPerRowGroup*out.Options().EdgeBytes {
			if err := w.endRowGroup(ctx); err != nil {
				return err
			}
		}
		for _, v := range column.OfAll(arrays) {
			w.groupSize += int64(v.Size() + v.Len)
		}
		w.groupRows, leg = w.groupRows+in.Len(), w.legs.Next(len(arrays))
		return nil
	})
	if err != nil {
		return err
	}
	out.Count(pipeline.Counts{Stored: int64(in.Len())})
	return leg.Run(ctx, func(i int) error { return w.columns[i].write(arrays[i]) })
}

// endRowGroup writes out each column of the row group once all its batches are encoded.
func (w *writer) endRowGroup(ctx context.Context) error {
	if w.groupRows == 0 {
		return nil
	}
	// The ordinals matter only to encrypted files.
	group, ordinal := w.footer.AppendRowGroup(), int16(w.groups)
	group.SetNumRows(w.groupRows)
	w.groups, w.groupRows, w.groupSize = w.groups+1, 0, 0
	err := w.legs.Next(len(w.columns)).Run(ctx, func(i int) error {
		described := group.NextColumnChunk()
		pages, err := file.NewPageWriter(&w.out, compress.Codecs.Snappy, compress.DefaultCompressionLevel, described, ordinal, int16(i), column.Pool, false, nil, nil)
		if err != nil {
			return err
		}
		return w.columns[i].chunk.flush(pages, described)
	})
	if err != nil {
		return err
	}
	return group.Finish(0, ordinal)
}

func (w *writer) finish(ctx context.Context) error {
	if err := w.endRowGroup(ctx); err != nil {
		return err
	}
	footer, err := w.footer.Finish()
	if err != nil {
		return err
	}
	size, err := footer.WriteTo(&w.out, nil)
	if err == nil {
		_, err = w.out.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(size)), magic...))
	}
	return cmp.Or(err, w.out.Flush())
}
