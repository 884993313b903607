package distributed

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"sort"
	"sync"

	"github.com/directload/directload/distributed/internal/staging"
)

// A keyRange is the positions from Low up to High, or with no High all from Low on. All rows with one key are in one range.
type keyRange struct{ Low, High position }

func (r keyRange) holds(p position) bool { return p >= r.Low && (r.High == "" || p < r.High) }

// A merge is a range, and the stretches of runs that reach into it.
type merge struct {
	Range     keyRange
	Last      bool
	Stretches []stretch
}

// A stretch is some whole frames of an object.
type stretch struct {
	Object       string
	Offset, Size int
}

const (
	// stretchSize bounds a stretch, unless one group is larger.
	stretchSize = 1 << 20
	// samplesPerRange makes ranges equal to within a tenth or so.
	samplesPerRange = 256
	// A range reads a group of each run that lies partly outside it. So beyond
	// fewRanges, there are only as many as leave each groupsPerStretch of a run.
	fewRanges, groupsPerStretch = 16, 8
	// packing is about how much smaller rows are in a run than in a file.
	packing = 4
)

// cutRanges stages the tasks that merge runs, each of which may be several in key order, into one.
func (l *load) cutRanges(ctx context.Context, batch [][]run, last bool) ([]rangeTask, error) {
	var size, groups int64
	runs := slices.DeleteFunc(slices.Concat(batch...), func(r run) bool { return r.Rows == 0 })
	for _, r := range runs {
		size, groups = size+r.size(), groups+r.Groups
	}
	count := min(1+size*packing/l.SplitSize, max(fewRanges, groups/int64(len(batch))/groupsPerStretch))
	bounds, err := l.sampleBounds(ctx, runs, size, count)
	if err != nil {
		return nil, err
	}
	merges := make([]merge, len(bounds)+1)
	for i, bound := range bounds {
		merges[i].Range.High, merges[i+1].Range.Low = bound, bound
	}
	rangeOf := func(p position) int { return sort.Search(len(bounds), func(i int) bool { return bounds[i] > p }) }
	err = l.readIndexes(ctx, runs, func(r run, index []entry) {
		object, name := -1, ""
		for _, e := range index {
			if e.Object != object {
				object, name = e.Object, r.object(e.Object)
			}
			for i := rangeOf(e.First); i <= rangeOf(e.Last); i++ {
				merges[i].add(stretch{name, e.Offset, e.Size})
			}
		}
	})
	if err != nil {
		return nil, err
	}
	// Another try would sample otherwise, so its ranges must not mix with these.
	tasks, prefix := make([]rangeTask, len(merges)), rand.Text()
	return tasks, inParallel(ctx, len(merges), func(ctx context.Context, i int) error {
		tasks[i].Name, merges[i].Last = fmt.Sprint(prefix, "-", i), last
		return staging.Save(ctx, l.work.Sub("ranges"), tasks[i].Name, merges[i])
	})
}

func (m *merge) add(s stretch) {
	if n := len(m.Stretches); n > 0 {
		if last := &m.Stretches[n-1]; last.Object == s.Object && last.Offset+last.Size == s.Offset && last.Size+s.Size <= stretchSize {
			last.Size += s.Size
			return
		}
	}
	m.Stretches = append(m.Stretches, s)
}

// sampleBounds returns rising positions that cut size bytes of runs into at most count ranges of about equal size.
func (l *load) sampleBounds(ctx context.Context, runs []run, size, count int64) (bounds []position, _ error) {
	type sample struct {
		position position
		weight   int64
	}
	var samples []sample
	var total, passed int64
	stride := max(size/count/samplesPerRange, 1)
	err := l.readIndexes(ctx, runs, func(_ run, index []entry) {
		for _, e := range index {
			if weight := max(int64(e.Size), stride); mathrand.N(stride) < int64(e.Size) {
				samples, total = append(samples, sample{e.Sample, weight}), total+weight
			}
		}
	})
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.position, b.position) })
	for _, s := range samples {
		if next := int64(len(bounds) + 1); next < count && passed >= total/count*next && (next == 1 || s.position > bounds[next-2]) {
			bounds = append(bounds, s.position)
		}
		passed += s.weight
	}
	return bounds, err
}

// readIndexes lends each run's index to use, one at a time and in any order. All of them might not fit in memory.
func (l *load) readIndexes(ctx context.Context, runs []run, use func(r run, index []entry)) error {
	var mu sync.Mutex
	return inParallel(ctx, len(runs), func(ctx context.Context, i int) error {
		index, err := staging.Load[[]entry](ctx, l.work, runs[i].Name)
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			use(runs[i], index)
		}
		return err
	})
}
