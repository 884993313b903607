package stages

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowpack"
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
	s := &sorter{table: t, area: area, layout: rowpack.NewLayout(t.Schema())}
	return pipeline.Stage{
		Name: SortName, Workers: pipeline.AllWorkers, Accounts: true,
		Open: s.open, Process: s.process, Finish: s.finish, Close: s.close,
	}
}

type sorter struct {
	table   *table.Table
	area    *spill.Area
	layout  *rowpack.Layout
	records *spill.Sorter
	workers perWorker[*sortWorker]
}

type sortWorker struct {
	encoder  *value.KeyEncoder
	packer   *rowpack.Packer
	payloads [][]byte
}

func (s *sorter) open(_ context.Context, out *pipeline.Output) error {
	keyTypes := s.table.Types(s.table.Key())
	if len(keyTypes) == 0 {
		keyTypes = []value.Type{value.Uint64}
	}
	s.records = s.area.NewSorter(out.Workers(), nil)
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

// packingOverhead is more than a packed row adds to its values.
const packingOverhead = 40 * table.MaxColumns

func (s *sorter) process(ctx context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	if err := require(in, s.table, pipeline.Routed); err != nil {
		return err
	}
	w, writer, marks, arrays := s.workers[out.Worker()], s.records.Writer(out.Worker()), in.Marks(), in.Record().Columns()
	keyArrays := table.Pick(arrays, s.table.Key())
	if len(keyArrays) == 0 {
		keyArrays = []arrow.Array{marks.Ordinals}
	}
	keys, leaves, ordinals := w.encoder.Encode(keyArrays), marks.Partitions.Uint16Values(), marks.Ordinals.Uint64Values()
	for row, size := range w.packer.Reset(arrays, in.Len()) {
		key := keys.At(row)
		if len(key) > table.MaxKeySize || size > value.MaxRowSize+packingOverhead {
			s.refuse(in, row, len(key), out)
			continue
		}
		payload, err := writer.Add(ctx, leaves[row], key, ordinals[row], size)
		if err != nil {
			return err
		}
		w.packer.Pack(payload, row)
	}
	return writer.SpillOversize(ctx)
}

func (s *sorter) refuse(in *pipeline.Batch, row, keySize int, out *pipeline.Output) {
	if keySize <= table.MaxKeySize {
		out.RejectFatal(in.Ordinal(row), loaderr.New(loaderr.NotSupported, "A row of more than %d MiB is not supported", value.MaxRowSize>>20))
		return
	}
	err := loaderr.New(loaderr.KeyTooLong, "The key is too long: the limit is %d KiB", table.MaxKeySize>>10)
	err.Column, err.Value = s.table.Describe(in.Record().Columns(), s.table.Key(), row)
	err.Row = badrows.Fields(in)(row)
	out.Reject(in.Ordinal(row), err)
}

func (s *sorter) finish(ctx context.Context, out *pipeline.Output) error {
	for piece, err := range s.records.Pieces(ctx) {
		if err != nil {
			return err
		}
		err = out.Fork(func(_ context.Context, out *pipeline.Output) error {
			return piece.Read(func(records []spill.Record) error { return s.emit(records, out) })
		})
		if err != nil {
			return err
		}
	}
	out.Count(pipeline.Counts{SpilledBytes: s.records.Spilled()})
	if err := out.Join(); err != nil {
		return err
	}
	// Other loads need not wait for the rest of this one to have the memory.
	return s.records.Close()
}

const sortedBatchBytes = 2 << 20

// emit cuts records into batches, each of one partition.
func (s *sorter) emit(records []spill.Record, out *pipeline.Output) error {
	w, mostRows := s.workers[out.Worker()], out.Options().BatchRows
	defer func() { clear(w.payloads[:cap(w.payloads)]) }()
	for len(records) > 0 {
		w.payloads = w.payloads[:0]
		size, keySize, leaf := 0, 0, records[0].Group()
		for _, r := range records {
			if r.Group() != leaf || size > sortedBatchBytes || len(w.payloads) == mostRows && mostRows > 0 {
				break
			}
			w.payloads, size, keySize = append(w.payloads, r.Payload()), size+r.Size(), keySize+len(r.Key())
		}
		n := len(w.payloads)
		if err := s.emitBatch(records[:n], w.payloads, keySize, out); err != nil {
			return err
		}
		records = records[n:]
	}
	return nil
}

func (s *sorter) emitBatch(records []spill.Record, payloads [][]byte, keySize int, out *pipeline.Output) error {
	mem, n := out.Allocator(), len(records)
	keys, ordinals, leaves := column.New(mem, arrow.BinaryTypes.Binary, n), column.New(mem, arrow.PrimitiveTypes.Uint64, n), column.New(mem, arrow.PrimitiveTypes.Uint16, n)
	keys.Reserve(keySize)
	at, ends, ordinalOf, leafOf := 0, keys.Offsets[1:], column.As[uint64](ordinals.Data), column.As[uint16](leaves.Data)
	for i, r := range records {
		key := r.Key()
		if len(key) <= 16 {
			*(*[16]byte)(keys.Data[at:]) = [16]byte(key[:16])
		} else {
			copy(keys.Data[at:], key)
		}
		at += len(key)
		ends[i], ordinalOf[i], leafOf[i] = int32(at), r.Ordinal(), r.Group()
	}
	marks := pipeline.Marks{
		Phase: pipeline.Sorted, Keys: keys.Finish().(*array.Binary),
		Ordinals: ordinals.Finish().(*array.Uint64), Partitions: leaves.Finish().(*array.Uint16),
	}
	defer column.Release([]arrow.Array{marks.Keys, marks.Ordinals, marks.Partitions})
	record := column.Record(s.table.Schema(), s.layout.Unpack(mem, payloads), n)
	defer record.Release()
	batch := pipeline.NewBatch(record, marks)
	defer batch.Release()
	return out.Emit(batch)
}
