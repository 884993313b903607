package parquet

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/relay"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
)

const (
	batchRows, batchBytes = 4096, 1 << 20
	// trialRows is the size of batches until one has shown how large rows are. The
	// footer does not tell, since a dictionary stores a long value once.
	trialRows = 16
	// headerSlack is how far arrow-go reads past a chunk, whose length old writers gave too short.
	headerSlack = 100
	// A page that is larger than wholePage is streamed, once the chunks add up to what wholeEdges edges hold.
	wholePage, wholeEdges = 1 << 20, 8
)

// A rowGroup is one whose bytes are being fetched.
type rowGroup struct {
	file   *selection
	index  int
	first  pipeline.Ordinal
	window *window
	// storedRowSize is the bytes of a row in its pages, once they are decompressed.
	rows, storedRowSize int64

	pages   *file.RowGroupReader
	reader  *pqarrow.FileReader
	columns []columnReader
	closed  atomic.Bool
}

// A columnReader reads one wanted field: by flat while mayBeFlat is set, and otherwise by general.
type columnReader struct {
	mayBeFlat bool
	// stream is set for a chunk whose pages may be too large to hold.
	stream  *pageStream
	flat    *flatColumn
	general *pqarrow.ColumnReader
}

func (c *columnReader) close() {
	if c.flat != nil {
		c.flat.close()
	}
	if c.general != nil {
		c.general.Release()
	}
	*c = columnReader{}
}

func openRowGroup(f *fetcher, file *selection, index int, first pipeline.Ordinal) (_ *rowGroup, err error) {
	meta := file.meta.RowGroup(index)
	g := &rowGroup{file: file, index: index, first: first, rows: meta.NumRows(), columns: make([]columnReader, len(file.wanted))}
	var chunks []extent
	var walks []*pageWalk
	room := wholeEdges * f.edge
	for i, field := range file.wanted {
		for _, leaf := range field.leaves {
			chunk, err := meta.ColumnChunk(leaf)
			if err != nil {
				return nil, err
			}
			e, err := file.extentOf(chunk)
			if err != nil {
				return nil, err
			}
			walks = append(walks, &pageWalk{column: field.name, at: e.start, end: e.start + chunk.TotalCompressedSize()})
			chunks, g.storedRowSize = append(chunks, e), g.storedRowSize+chunk.TotalUncompressedSize()/g.rows
			c, size := &g.columns[i], chunk.TotalUncompressedSize()
			if c.mayBeFlat = field.flat != nil; size <= max(room, wholePage) {
				room -= size
			} else if c.mayBeFlat {
				c.stream = &pageStream{start: e.start, end: e.end, codec: chunk.Compression(), rows: chunk.NumValues()}
			}
		}
	}
	g.window, err = newWindow(f, file.footer, chunks, walks)
	return g, err
}

func (f *footer) extentOf(chunk *metadata.ColumnChunkMetaData) (extent, error) {
	if _, err := compress.GetCodec(chunk.Compression()); err != nil {
		return extent{}, refusal(f.object, loaderr.NotSupported,
			fmt.Sprintf("Parquet's old %s codec is not supported: write the file again with SNAPPY, ZSTD, GZIP or LZ4_RAW", chunk.Compression()))
	}
	if chunk.FilePath() != "" {
		return extent{}, refusal(f.object, loaderr.NotSupported, "The Parquet file only describes other files: load those")
	}
	start, size := chunk.DataPageOffset(), chunk.TotalCompressedSize()
	if chunk.HasDictionaryPage() && chunk.DictionaryPageOffset() > 0 {
		start = min(start, chunk.DictionaryPageOffset())
	}
	if start < 0 || size <= 0 || size > f.object.Size-start {
		return extent{}, errors.New("a column lies outside the file")
	}
	return extent{start: start, end: min(start+size+headerSlack, f.object.Size)}, nil
}

func (g *rowGroup) close() {
	if g.closed.Swap(true) {
		return
	}
	for i := range g.columns {
		g.columns[i].close()
	}
	g.pages, g.reader, g.columns = nil, nil, nil
	g.window.release()
}

func (g *rowGroup) openPages(streamed bool) (*file.Reader, error) {
	// arrow-go frees its page buffers by finalizers, so they cannot come from the run's allocator.
	properties := parquet.NewReaderProperties(column.Pool)
	properties.BufferedStreamEnabled, properties.PageStreamingEnabled = true, streamed
	// DuckDB writes pages of 100 MB.
	properties.MaxCompressedPageSize = properties.MaxUncompressedPageSize
	return file.NewParquetReader(g.window, file.WithMetadata(g.file.meta), file.WithReadProps(properties))
}

func (r *reading) forkBatches(g *rowGroup, out *pipeline.Output) error {
	err := guard(g.file.object, func() error {
		whole, err := g.openPages(false)
		if err != nil {
			return err
		}
		g.pages = whole.RowGroup(g.index)
		pages, err := g.openPages(true)
		if err == nil {
			g.reader, err = pqarrow.NewFileReader(pages, pqarrow.ArrowReadProperties{PreAllocBinaryData: true}, out.Allocator())
		}
		return err
	})
	var legs relay.Relay
	for next := int64(0); next < g.rows && err == nil; {
		from, rows, leg := next, min(r.rowsOfBatch(g, out), g.rows-next), legs.Next(len(g.file.wanted))
		next += rows
		err = out.Fork(func(ctx context.Context, out *pipeline.Output) error {
			return r.emitBatch(ctx, g, leg, from, int(rows), out)
		})
	}
	return err
}

func (r *reading) rowsOfBatch(g *rowGroup, out *pipeline.Output) int64 {
	most, seen := int64(cmp.Or(out.Options().BatchRows, batchRows)), r.rowSize.Load()
	if seen == 0 {
		most = min(most, trialRows)
	}
	return max(min(most, batchBytes/max(seen, g.storedRowSize, 1)), 1)
}

func (r *reading) emitBatch(ctx context.Context, g *rowGroup, leg relay.Leg, from int64, rows int, out *pipeline.Output) error {
	mem, last := out.Allocator(), from+int64(rows) == g.rows
	read := make([]arrow.Array, len(g.file.wanted))
	defer column.Release(read)
	var record arrow.RecordBatch
	err := guard(g.file.object, func() error {
		err := leg.Run(ctx, func(i int) (err error) {
			if read[i], err = g.readColumn(ctx, mem, i, from, rows); err != nil {
				return fmt.Errorf("column %s of row group %d, which the footer gives %d rows: %w", loaderr.Quote(g.file.wanted[i].name), g.index+1, g.rows, err)
			}
			return nil
		})
		if err = cmp.Or(g.window.failure(), err); err == nil {
			record = g.file.record(mem, read, rows)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer record.Release()
	if last {
		g.close()
	}
	size := 0
	for _, a := range record.Columns() {
		if column.Width(a.DataType()) >= 0 {
			v := column.Of(a)
			size += v.Size()
		}
	}
	r.rowSize.Store(int64(size/rows + 1))

	extended := g.file.constants.Extend(mem, r.table, record)
	defer extended.Release()
	builder := column.New(mem, arrow.PrimitiveTypes.Uint64, rows)
	for i, numbers := 0, column.As[pipeline.Ordinal](builder.Data); i < rows; i++ {
		numbers[i] = g.first + pipeline.Ordinal(from) + pipeline.Ordinal(i)
	}
	ordinals := builder.Finish().(*array.Uint64)
	defer ordinals.Release()
	batch := pipeline.NewBatch(extended, pipeline.Marks{Ordinals: ordinals})
	defer batch.Release()
	out.Count(pipeline.Counts{Read: int64(rows)})
	return out.Emit(batch)
}

// readColumn returns the next rows of a wanted field, which follow so many. It is
// an error if the column has fewer than the footer promises, or more after the last.
func (g *rowGroup) readColumn(ctx context.Context, mem memory.Allocator, i int, from int64, rows int) (_ arrow.Array, err error) {
	field, c, last := g.file.wanted[i], &g.columns[i], from+int64(rows) == g.rows
	if c.mayBeFlat && c.flat == nil {
		if c.flat, err = g.openFlat(field, c.stream); err != nil {
			return nil, err
		}
	}
	if c.mayBeFlat {
		// What a stream cannot read may still be right, so arrow-go has the last word.
		if a, err := c.flat.read(mem, rows, last); err == nil || c.stream == nil && !errors.Is(err, errRareEncoding) {
			return a, err
		}
		c.close()
	}
	if c.general == nil {
		leaves := map[int]bool{}
		for _, leaf := range field.leaves {
			leaves[leaf] = true
		}
		if c.general, err = g.reader.GetFieldReader(ctx, field.index, leaves, []int{g.index}); err != nil {
			return nil, err
		}
		for ; from > 0; from -= int64(rows) {
			passed, err := c.general.NextBatch(min(from, int64(rows)))
			if err != nil {
				return nil, err
			}
			passed.Release()
		}
	}
	asked := int64(rows)
	if last {
		asked++
	}
	chunked, err := c.general.NextBatch(asked)
	if err != nil {
		return nil, err
	}
	defer chunked.Release()
	if chunked.Len() != rows {
		return nil, errRowCount
	}
	if len(chunked.Chunks()) > 1 {
		return array.Concatenate(chunked.Chunks(), mem)
	}
	chunked.Chunk(0).Retain()
	return chunked.Chunk(0), nil
}

func (g *rowGroup) openFlat(field field, s *pageStream) (_ *flatColumn, err error) {
	c := &flatColumn{pages: s, stream: s, typ: field.flat, optional: g.file.meta.Schema.Column(field.leaves[0]).MaxDefinitionLevel() > 0}
	if s != nil {
		s.in, s.optional = bufio.NewReader(io.NewSectionReader(g.window, s.start, s.end-s.start)), c.optional
	} else if c.pages, err = g.pages.GetColumnPageReader(field.leaves[0]); err != nil {
		return nil, err
	}
	return c, nil
}

// record makes flat columns, under the table's names, of the wanted fields.
func (s *selection) record(mem memory.Allocator, read []arrow.Array, rows int) arrow.RecordBatch {
	fields, arrays := make([]arrow.Field, len(read)), make([]arrow.Array, len(read))
	defer column.Release(arrays)
	for i, field := range s.wanted {
		if leaves := s.leaves[field.leaves[0]:]; field.nested {
			arrays[i] = toJSON(mem, read[i], leaves)
		} else {
			arrays[i] = leaves[0].flat(mem, read[i])
		}
		fields[i] = arrow.Field{Name: s.names[i], Type: arrays[i].DataType(), Nullable: true}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(rows))
}
