package partitionswap

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
)

// A state is a table as it is, was or would be, within a transaction that has locked the leaves that are read.
type state struct {
	*entry
	tx *Tx
}

func (st state) with(changed map[int]leaf) state { return state{st.withLeaves(changed), st.tx} }

// only returns the table with all but some leaves empty.
func (st state) only(leaves []int) state {
	e := *st.entry
	e.leaves = make([]leaf, len(e.leaves))
	for _, i := range leaves {
		e.leaves[i] = st.leaves[i]
	}
	return state{&e, st.tx}
}

func (st state) reader(i int, part uint32) *leafReader {
	r := &leafReader{entry: st.entry, index: i, part: part, runs: st.leaves[i].part(part).Runs, use: st.tx.store.use}
	r.readOwn(st.tx.rows)
	return r
}

// rows counts those of all runs, hidden ones too.
func (st state) rows() (rows int64) {
	for _, l := range st.leaves {
		for _, r := range l.Runs {
			rows += r.Rows
		}
	}
	return rows
}

func indexesOf(leaves map[int]leaf) []int { return slices.Sorted(maps.Keys(leaves)) }

// sorting runs work as a pipeline's only stage, which gives it workers, a span and a sorter with a writer for each worker.
func (tx *Tx) sorting(ctx context.Context, name string, work func(ctx context.Context, out *pipeline.Output, s *spill.Sorter) error) error {
	workers := cmp.Or(tx.workers, tx.store.options.Workers)
	s := tx.store.area.NewSorter(workers, nil)
	err := tx.working(ctx, name, func(ctx context.Context, out *pipeline.Output) error { return work(ctx, out, s) })
	return cmp.Or(err, s.Close())
}

func (tx *Tx) working(ctx context.Context, name string, work func(ctx context.Context, out *pipeline.Output) error) error {
	g := pipeline.NewGraph(ctx, &pipeline.Options{Workers: cmp.Or(tx.workers, tx.store.options.Workers)})
	<-g.Source(pipeline.Source{Name: name, Workers: pipeline.AllWorkers, Produce: work}).Out()
	_, err := g.Wait()
	return err
}

// A batchUser borrows rows of one leaf.
type batchUser func(ctx context.Context, worker, leaf int, arrays []arrow.Array) error

// eachBatch reads all rows on out's workers, in no order.
func (st state) eachBatch(out *pipeline.Output, q chunkRequest, use batchUser) error {
	q.mem, q.aligned = column.Pool, true
	for i, l := range st.leaves {
		if len(l.Runs) == 0 {
			continue
		}
		r := st.reader(i, rowsPart)
		cuts, err := r.cuts()
		for c := 0; c+1 < len(cuts) && err == nil; c++ {
			q := q
			q.low, q.high = cuts[c], cuts[c+1]
			err = out.Fork(func(ctx context.Context, out *pipeline.Output) error {
				return r.merge(ctx, q, func(arrays []arrow.Array, _ int) error { return use(ctx, out.Worker(), i, arrays) }, nil)
			})
		}
		if err != nil {
			_ = out.Join() // The caller may free what the workers use.
			return err
		}
	}
	return out.Join()
}

const groupsPerCut = 32

// cuts returns bounds between the groups of the largest run, from an open one to an open one.
func (r *leafReader) cuts() (cuts [][]byte, err error) {
	cuts = [][]byte{nil}
	if largest := slices.MaxFunc(r.runs, func(a, b run) int { return cmp.Compare(a.Rows, b.Rows) }); !largest.Logged && largest.Rows > groupsPerCut*rowgroup.MaxRows {
		err = r.use(func(db *pebble.DB) error {
			return r.iterate(db, rowgroup.GroupKeys, largest, func(iter *pebble.Iterator) error {
				for n, more := 1, iter.First(); more; n, more = n+1, iter.Next() {
					if n%groupsPerCut == 0 {
						cuts = append(cuts, append(slices.Clone(iter.Key()[rowgroup.PrefixSize:]), 0))
					}
				}
				return nil
			})
		})
	}
	return append(cuts, nil), err
}

// fieldsOf adds to fields those that it lacks of some more, and returns where each of these is.
func fieldsOf(fields *[]rowgroup.Field, more []rowgroup.Field) (places []int) {
	for _, f := range more {
		at := slices.IndexFunc(*fields, func(other rowgroup.Field) bool { return other.ID == f.ID })
		if at < 0 {
			at, *fields = len(*fields), append(slices.Clip(*fields), f)
		}
		places = append(places, at)
	}
	return places
}

func (e *entry) fields(columns []int) (fields []rowgroup.Field) {
	for _, c := range columns {
		fields = append(fields, e.shape.Fields[c])
	}
	return fields
}
