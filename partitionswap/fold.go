package partitionswap

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"golang.org/x/sync/errgroup"

	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/internal/telemetry"
)

// A stretch is the runs of a leaf from one index up to another.
type stretch struct{ from, to int }

const (
	// fewestFolded runs are worth a fold, if none is more than a third of their
	// size. Each fold of a row then triples its run, so a row is folded a
	// logarithmic number of times, and a leaf has a logarithmic number of runs.
	fewestFolded = 4
	// Runs below smallestRun count as equal.
	smallestRun = 64 << 10
	// A leaf is folded whole when replaced rows are a quarter as many as the live ones, and take mostWaste bytes.
	mostWaste = 1 << 20
)

// due returns the runs that the size-tiered rule folds now, or none.
func (l leaf) due() (best stretch) {
	var rows, size int64
	for _, r := range l.Runs {
		rows, size = rows+r.Rows, size+r.Bytes
	}
	if replaced := rows - l.Rows; replaced > l.Rows/4 && size/rows*replaced >= mostWaste {
		return stretch{0, len(l.Runs)}
	}
	for from := range l.Runs {
		var total, largest int64
		for i, r := range l.Runs[from:] {
			total, largest = total+max(r.Bytes, smallestRun), max(largest, r.Bytes, smallestRun)
			if i+1 >= fewestFolded && 3*largest <= total && i+1 > best.to-best.from {
				best = stretch{from, from + i + 1}
			}
		}
	}
	return best
}

// Fold merges the runs of each named partition, or of all, into one, so that
// reads are at their fastest and replaced rows and dropped columns take no space.
// Swaps fold by themselves as often as is needed to keep reads bounded.
func (s *Store) Fold(ctx context.Context, name Name, partitions ...string) error {
	return s.locked(ctx, []target{{name: name, partitions: partitions, keepsRows: true}}, func(tables []state) error {
		e := tables[0].entry
		leaves, _ := e.table.LeavesOf(partitions...) // Locking has checked the names.
		return s.fold(ctx, e, leaves, func(part uint32, l leaf) (all stretch) {
			if len(l.Runs) > 1 || len(l.Runs) == 1 && (l.Runs[0].Logged || part == rowsPart && e.table.HasDroppedColumns()) {
				all.to = len(l.Runs)
			}
			return all
		})
	})
}

// foldDue follows a commit, whose locks are still held. That commit stands whatever happens here.
func (s *Store) foldDue(ctx context.Context, changed map[Name]map[int]leaf) {
	for name, leaves := range changed {
		e := s.readers.catalog().tables[name]
		if err := s.fold(ctx, e, indexesOf(leaves), func(_ uint32, l leaf) stretch { return l.due() }); err != nil {
			s.options.Logger.WarnContext(ctx, "folding is left to the next write", "table", e.name().String(), "error", err)
		}
	}
}

// fold merges the chosen runs of each part of some leaves. A part's fold changes nothing that a reader sees, so each commits alone.
func (s *Store) fold(ctx context.Context, e *entry, leaves []int, choose func(part uint32, l leaf) stretch) error {
	for _, part := range e.parts() {
		stretches := map[int]stretch{}
		for _, i := range leaves {
			if chosen := choose(part, e.leaves[i].part(part)); chosen.to > 0 {
				stretches[i] = chosen
			}
		}
		if err := s.foldPart(ctx, e, part, stretches); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) foldPart(ctx context.Context, e *entry, part uint32, stretches map[int]stretch) (err error) {
	if len(stretches) == 0 {
		return nil
	}
	ctx, span := telemetry.Start(ctx, "fold")
	defer func() { telemetry.End(span, err) }()
	folded, err := s.rewrite(ctx, e, part, e.shapeOf(part), stretches)
	if err != nil {
		return err
	}
	return s.commit(func(c *catalog) error {
		name := e.name().folded()
		for i, l := range folded {
			folded[i] = c.tables[name].leaves[i].withPart(part, l)
		}
		c.tables[name] = c.tables[name].withLeaves(folded)
		return nil
	})
}

// rewrite merges stretches of one part of locked leaves into new runs of a
// shape, and returns those parts as they would then be.
func (s *Store) rewrite(ctx context.Context, e *entry, part uint32, as *rowgroup.Shape, stretches map[int]stretch) (_ map[int]leaf, err error) {
	leaves := slices.Sorted(maps.Keys(stretches))
	firstRun, err := s.reserveRuns(len(leaves))
	if err != nil {
		return nil, err
	}
	runs, workers := make([]run, len(leaves)), min(s.options.Workers, len(leaves))
	paths := make([][]string, workers)
	working, workCtx := errgroup.WithContext(ctx)
	for w := range workers {
		files := rowgroup.NewFiles(s.tables, s.dir.tempFile)
		defer func() { err = cmp.Or(err, files.Remove()) }()
		working.Go(func() (err error) {
			f := newFolder(e.shapeOf(part), as, files)
			// A worker takes adjacent runs, since ingested files must not overlap.
			for i := w * len(leaves) / workers; i < (w+1)*len(leaves)/workers; i++ {
				at := stretches[leaves[i]]
				source := &leafReader{entry: e, index: leaves[i], part: part, runs: e.leaves[leaves[i]].part(part).Runs[at.from:at.to], use: s.use}
				if runs[i], err = f.fold(workCtx, source, firstRun+uint64(i), at.from > 0); err != nil {
					return err
				}
			}
			paths[w], err = files.Finish()
			return err
		})
	}
	if err := working.Wait(); err != nil {
		return nil, err
	}
	if all := slices.Concat(paths...); len(all) > 0 {
		if err := s.write(func(db *pebble.DB) error { return db.Ingest(ctx, all) }); err != nil {
			return nil, err
		}
	}
	rewritten := map[int]leaf{}
	for i, index := range leaves {
		l, at := e.leaves[index].part(part), stretches[index]
		rewritten[index] = leaf{Runs: slices.Concat(l.Runs[:at.from], runs[i:i+int(min(runs[i].Rows, 1))], l.Runs[at.to:]), Rows: l.Rows}
	}
	return rewritten, nil
}
