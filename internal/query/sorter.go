package query

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/rowpack"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table/value"
)

// A sorter puts rows through the external sort, which it starts only when the first arrives. Equal keys keep their order.
type sorter struct {
	Settings
	types []value.Type

	sorter *spill.Sorter
	added  uint64
	layout *rowpack.Layout
	packer *rowpack.Packer
}

func (s *sorter) started() bool { return s.sorter != nil }

// addRecord returns a payload of the given size for the caller to fill.
func (s *sorter) addRecord(ctx context.Context, key []byte, size int) ([]byte, error) {
	if !s.started() {
		s.sorter = s.Area.NewSorter(1, nil)
	}
	s.added++
	return s.sorter.Writer(0).Add(ctx, 0, key, s.added, size)
}

func (s *sorter) add(ctx context.Context, b batch, key func(row int) []byte) error {
	if s.layout == nil {
		fields := make([]arrow.Field, len(s.types))
		for i, t := range s.types {
			fields[i] = arrow.Field{Type: t.Arrow(), Nullable: true}
		}
		s.layout = rowpack.NewLayout(arrow.NewSchema(fields, nil))
		s.packer = s.layout.NewPacker()
	}
	for row, size := range s.packer.Reset(b.arrays, b.rows) {
		payload, err := s.addRecord(ctx, key(row), int(size))
		if err != nil {
			return err
		}
		s.packer.Pack(payload, row)
	}
	return nil
}

// read lends all records in order, some at a time. It ends the input.
func (s *sorter) read(ctx context.Context, use func([]spill.Record) error) error {
	if !s.started() {
		return nil
	}
	for piece, err := range s.sorter.Pieces(ctx) {
		if err == nil {
			err = piece.Read(use)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// drain emits the rows that add took, in order.
func (s *sorter) drain(ctx context.Context, emit consumer) error {
	var rows []*byte
	return s.read(ctx, func(records []spill.Record) error {
		for part := range slices.Chunk(records, batchRows) {
			rows = rows[:0]
			for _, record := range part {
				rows = append(rows, &record.Payload()[0])
			}
			if err := emit.give(batch{s.layout.Unpack(s.Allocator, rows), len(rows)}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *sorter) close() error {
	if !s.started() {
		return nil
	}
	finished := s.sorter
	s.sorter = nil
	return finished.Close()
}
