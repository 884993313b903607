package partitionswap

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
)

// A folder writes merged runs. A row group that no other run reaches into is copied as it is stored.
type folder struct {
	shape   *rowgroup.Shape
	encoder *rowgroup.Encoder
	files   *rowgroup.Files
	// sameShape is false if rows are to be stored under other column ids, so that no group can be copied.
	sameShape bool

	run run
	// pending holds merged rows until they are enough for full groups.
	pending      [][]arrow.Array
	rows, weight int
}

func newFolder(from, as *rowgroup.Shape, files *rowgroup.Files) *folder {
	return &folder{shape: from, encoder: as.NewEncoder(), files: files, sameShape: as == from}
}

// fold writes the rows of source as one run. Tombstones are kept if there are older runs for them to hide rows of.
func (f *folder) fold(ctx context.Context, source *leafReader, id uint64, keepTombstones bool) (run, error) {
	f.run = run{ID: id}
	defer f.drop()
	q := chunkRequest{mem: column.Pool, fields: f.shape.Fields, deferred: true, withDead: keepTombstones}
	if keepTombstones {
		q.fields = append(slices.Clip(q.fields), rowgroup.Tombstone)
	}
	if err := source.merge(ctx, q, f.take, f.copy); err != nil {
		return run{}, err
	}
	err := f.flush()
	return f.run, err
}

// copy reports whether it took a group as it is. Small ones are better merged with their neighbours.
func (f *folder) copy(g rowgroup.Group) (bool, error) {
	if !f.sameShape || g.Rows < rowgroup.MaxRows/4 && g.Size() < rowgroup.MaxBytes/16 || !f.shape.Covers(g) {
		return false, nil
	}
	if err := f.flush(); err != nil {
		return false, err
	}
	return true, f.add(g)
}

func (f *folder) add(g rowgroup.Group) error {
	f.run.Rows, f.run.Bytes = f.run.Rows+int64(g.Rows), f.run.Bytes+int64(g.Size())
	return f.files.Add(f.run.ID, g)
}

func (f *folder) take(arrays []arrow.Array, rows int) error {
	for _, a := range arrays {
		v := column.Of(a)
		a.Retain()
		f.weight += v.Size()
	}
	if f.pending, f.rows = append(f.pending, slices.Clone(arrays)), f.rows+rows; f.rows < 4*rowgroup.MaxRows && f.weight < 4*rowgroup.MaxBytes {
		return nil
	}
	return f.flush()
}

func (f *folder) flush() error {
	if len(f.pending) == 0 {
		return nil
	}
	defer f.drop()
	joined, views := make([]arrow.Array, len(f.pending[0])), make([]column.View, len(f.pending))
	defer column.Release(joined)
	for i, a := range f.pending[0] {
		for j, arrays := range f.pending {
			views[j] = column.Of(arrays[i])
		}
		joined[i] = column.Concat(column.Pool, a.DataType(), views)
	}
	for _, g := range f.encoder.Encode(joined) {
		if err := f.add(g); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) drop() {
	for _, arrays := range f.pending {
		column.Release(arrays)
	}
	f.pending, f.rows, f.weight = nil, 0, 0
}
