package stages

import (
	"context"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowpack"
	"github.com/directload/directload/internal/sorted"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/stages/internal/badrows"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// SortName is the name of the stage that Sort returns.
const SortName = "sort"

// Sort returns the stage that orders rows by partition, key and ordinal, within
// the work area. It emits nothing until its input has ended, and drops no duplicate.
func Sort(t *table.Table, area *spill.Area) pipeline.Stage {
	return newSorter(t, area).stage()
}

func newSorter(t *table.Table, area *spill.Area) *sorter {
	return &sorter{table: t, area: area}
}

func (s *sorter) stage() pipeline.Stage {
	return pipeline.Stage{
		Name: SortName, Workers: pipeline.AllWorkers, Accounts: true, Guard: new(pipeline.Guard),
		Open: s.open, Process: s.process, Finish: s.finish, Close: s.close,
	}
}

type sorter struct {
	table *table.Table
	area  *spill.Area
	// packed are the columns that cannot be read back from the key, and layout is theirs.
	packed []int
	layout *rowpack.Layout
	// mostRows bounds a sorted batch, whose blank values take room that packed rows do not show.
	mostRows int
	records  *spill.Sorter
	workers  perWorker[*sortWorker]
}

type sortWorker struct {
	encoder  *value.KeyEncoder
	packer   *rowpack.Packer
	places   [rowpack.BlockRows]uint32
	keyEnds  []int32
	ordinals []uint64
	payloads []*byte
}

func (s *sorter) open(_ context.Context, out *pipeline.Output) error {
	keyTypes := s.table.Types(s.table.Key())
	if len(keyTypes) == 0 {
		keyTypes = []value.Type{value.Uint64}
	}
	var fields []arrow.Field
	inKey, rowSize := value.NewKeyEncoder(keyTypes, value.NoNulls).Reversible(), 1
	s.packed = nil
	for c, field := range s.table.Schema().Fields() {
		if rowSize += max(column.Width(field.Type), 4); !inKey || !slices.Contains(s.table.Key(), c) {
			s.packed, fields = append(s.packed, c), append(fields, field)
		}
	}
	s.layout, s.mostRows = rowpack.NewLayout(arrow.NewSchema(fields, nil)), max(sortedBatchBytes/rowSize, fewestSortedRows)
	if most := out.Options().BatchRows; most > 0 {
		s.mostRows = min(s.mostRows, most)
	}
	s.records = s.area.NewSorter(out.Workers(), nil)
	s.records.Holds = s.table.Place
	s.workers.fill(out, func() *sortWorker {
		return &sortWorker{encoder: value.NewKeyEncoder(keyTypes, value.NoNulls), packer: s.layout.NewPacker()}
	})
	return nil
}

func (s *sorter) close() error {
	if s.records == nil {
		return nil
	}
	return s.records.Close()
}

// largestRow allows for more than a packed row adds to its values.
const largestRow = value.MaxRowSize + 40*table.MaxColumns

func (s *sorter) process(ctx context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	if err := require(in, s.table, pipeline.Routed); err != nil {
		return err
	}
	w, writer, marks, arrays := s.workers[out.Worker()], s.records.Writer(out.Worker()), in.Marks(), in.Record().Columns()
	keyArrays := table.Pick(arrays, s.table.Key())
	if len(keyArrays) == 0 {
		keyArrays = []arrow.Array{marks.Ordinals}
	}
	keys := w.encoder.Encode(keyArrays)
	all := spill.Batch{
		Groups: marks.Partitions.Uint16Values(), Keys: keys.Data, KeyOffsets: keys.Offsets,
		Ordinals: marks.Ordinals.Uint64Values(), PayloadSizes: w.packer.Reset(table.Pick(arrays, s.packed), in.Len()),
	}
	for row := 0; row < in.Len(); row++ {
		for misfit := nextMisfit(&all, row); row < misfit; {
			page, places, err := writer.AddMany(ctx, &all, row, w.places[:min(misfit-row, len(w.places))])
			if err != nil {
				return err
			}
			w.packer.PackBlock(page, places, row)
			row += len(places)
		}
		if row < in.Len() {
			refuse(s.table, in, row, len(keys.At(row)), out)
		}
	}
	return writer.SpillOversize(ctx)
}

// nextMisfit returns the first row, from one on, that is too large to store, or else the number of rows.
func nextMisfit(b *spill.Batch, from int) int {
	sizes := b.PayloadSizes[from:]
	keyEnds, keyStart := b.KeyOffsets[from+1:][:len(sizes)], b.KeyOffsets[from]
	for i, size := range sizes {
		if keyEnds[i]-keyStart > table.MaxKeySize || size > largestRow {
			return from + i
		}
		keyStart = keyEnds[i]
	}
	return len(b.PayloadSizes)
}

// refuse rejects a row whose key, or else whose whole, is too large.
func refuse(t *table.Table, in *pipeline.Batch, row, keySize int, out *pipeline.Output) {
	if keySize <= table.MaxKeySize {
		out.RejectFatal(in.Ordinal(row), loaderr.New(loaderr.NotSupported, "A row of more than %d MiB is not supported", value.MaxRowSize>>20))
		return
	}
	err := loaderr.New(loaderr.KeyTooLong, "The key is too long: the limit is %d KiB", table.MaxKeySize>>10)
	err.Column, err.Value = t.Describe(in.Record().Columns(), t.Key(), row)
	err.Row = badrows.Fields(in)(row)
	out.Reject(in.Ordinal(row), err)
}

func (s *sorter) finish(ctx context.Context, out *pipeline.Output) error {
	if err := s.emitAll(ctx, out); err != nil {
		return err
	}
	// Other loads need not wait for the rest of this one to have the memory.
	return s.records.Close()
}

func (s *sorter) emitAll(ctx context.Context, out *pipeline.Output) error {
	err := sorted.Each(ctx, out, s.records, func(_ context.Context, out *pipeline.Output, records []spill.Record) error {
		return s.emit(records, out)
	})
	out.Count(pipeline.Counts{SpilledBytes: s.records.Spilled()})
	return err
}

const (
	sortedBatchBytes = 2 << 20
	fewestSortedRows = 256
)

// emit cuts records into batches, each of one partition.
func (s *sorter) emit(records []spill.Record, out *pipeline.Output) error {
	w := s.workers[out.Worker()]
	defer func() { clear(w.payloads[:cap(w.payloads)]) }()
	for len(records) > 0 {
		n := sort.Search(len(records), func(i int) bool { return records[i].Group() != records[0].Group() })
		batches := (n + s.mostRows - 1) / s.mostRows
		n = (n + batches - 1) / batches
		n = spill.Unzip(records[:n], sortedBatchBytes, column.Resize(&w.keyEnds, n), column.Resize(&w.ordinals, n), column.Resize(&w.payloads, n))
		if err := s.emitBatch(records[:n], w, out); err != nil {
			return err
		}
		records = records[n:]
	}
	return nil
}

// emitBatch emits records that the worker has unzipped.
func (s *sorter) emitBatch(records []spill.Record, w *sortWorker, out *pipeline.Output) error {
	mem, n := out.Allocator(), len(records)
	keys, ordinals, leaves := column.New(mem, arrow.BinaryTypes.Binary, n), column.New(mem, arrow.PrimitiveTypes.Uint64, n), column.New(mem, arrow.PrimitiveTypes.Uint16, n)
	keys.Reserve(int(w.keyEnds[n-1]))
	spill.CopyKeys(keys.Data, records)
	copy(keys.Offsets[1:], w.keyEnds)
	copy(column.As[uint64](ordinals.Data), w.ordinals)
	column.Fill(column.As[uint16](leaves.Data), records[0].Group())
	arrays := make([]arrow.Array, s.table.Schema().NumFields())
	for i, a := range s.layout.Unpack(mem, w.payloads[:n]) {
		arrays[s.packed[i]] = a
	}
	if len(s.packed) < len(arrays) {
		for i, a := range w.encoder.Decode(mem, value.Keys{Data: keys.Data, Offsets: keys.Offsets}) {
			arrays[s.table.Key()[i]] = a
		}
	}
	return emitSorted(s.table, arrays, pipeline.Marks{
		Keys: keys.Finish().(*array.Binary), Ordinals: ordinals.Finish().(*array.Uint64), Partitions: leaves.Finish().(*array.Uint16),
	}, out)
}

// emitSorted takes over the arrays, and those of the marks.
func emitSorted(t *table.Table, arrays []arrow.Array, marks pipeline.Marks, out *pipeline.Output) error {
	defer column.Release([]arrow.Array{marks.Keys, marks.Ordinals, marks.Partitions})
	marks.Phase = pipeline.Sorted
	record := column.Record(t.Schema(), arrays, marks.Keys.Len())
	defer record.Release()
	batch := pipeline.NewBatch(record, marks)
	defer batch.Release()
	return out.Emit(batch)
}
