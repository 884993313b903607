package spill

import (
	"context"
	"slices"

	"github.com/directload/directload/internal/telemetry"
)

// A merger cuts runs into pieces by their indexes alone. It takes blocks in the
// order of their first records; all that lies below the next block's first
// record is then in the blocks taken. Pieces are sorted as those in memory are,
// which is quicker than a merge by comparisons, and needs no serial step.
type merger struct {
	order *Order
	// waiting holds each unfinished run, ordered by its next block, the lowest last.
	waiting []*mergedRun
	runs    []mergedRun
	low     Record
}

type mergedRun struct {
	reader *runReader
	// current may still have records for later pieces; upcoming is in no piece yet.
	current, upcoming *block
}

// footprint is the memory that merging a run takes.
func (r *run) footprint() int64 { return r.largestBlock*3/2 + indexBuffer }

// merge returns the runs as one sequence of pieces. If a block of each is more
// than the sorter may hold, it first merges some of them into longer runs.
func (s *Sorter) merge(ctx context.Context, runs []*run) (*merger, error) {
	var need int64
	for _, r := range runs {
		need += r.footprint()
	}
	var out *runFile
	for {
		if s.area.claim(&s.held, need, 1); s.held >= need || len(runs) <= 2 {
			s.merging = runs
			return s.newMerger(runs)
		}
		count, size := 2, runs[0].footprint()+runs[1].footprint()
		for count < len(runs) && size+runs[count].footprint() <= s.held && need-size+runs[0].footprint() > s.held {
			count, size = count+1, size+runs[count].footprint()
		}
		// A file's space comes back only when all its runs are merged, so it must not grow while it is read.
		if out == nil || runs[count-1].file == out {
			var err error
			if out, err = s.newFile(); err != nil {
				return nil, err
			}
		}
		longer, err := s.mergeInto(ctx, out, runs[:count])
		if err != nil {
			return nil, err
		}
		runs, need = append(runs[count:], longer), need-size+longer.footprint()
	}
}

func (s *Sorter) mergeInto(ctx context.Context, out *runFile, runs []*run) (longer *run, err error) {
	ctx, span := telemetry.Start(ctx, "merge")
	defer func() { telemetry.End(span, err) }()
	m, err := s.newMerger(runs)
	if err != nil {
		return nil, err
	}
	defer m.close()
	if longer, err = s.writeRun(ctx, out, m); err != nil {
		return nil, err
	}
	for _, r := range runs {
		if r.file.runs--; r.file.runs == 0 && err == nil {
			err = r.file.remove()
		}
	}
	return longer, err
}

func (s *Sorter) newMerger(runs []*run) (*merger, error) {
	m := &merger{order: s.order, runs: make([]mergedRun, len(runs))}
	for i, r := range runs {
		m.runs[i].reader = r.open()
		if err := m.advance(&m.runs[i]); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// advance queues a run's next block, if it has one.
func (m *merger) advance(r *mergedRun) (err error) {
	if r.upcoming, err = r.reader.nextBlock(); r.upcoming == nil {
		return err
	}
	at, _ := slices.BinarySearchFunc(m.waiting, r, func(a, b *mergedRun) int { return m.order.compare(b.upcoming.first, a.upcoming.first) })
	m.waiting = slices.Insert(m.waiting, at, r)
	return nil
}

// lowest returns the first record that is in no piece's blocks yet, or none.
func (m *merger) lowest() Record {
	if len(m.waiting) == 0 {
		return none
	}
	return m.waiting[len(m.waiting)-1].upcoming.first
}

func (m *merger) next() (*Piece, error) {
	if len(m.waiting) == 0 {
		return nil, nil
	}
	var blocks []*block
	for i := range m.runs {
		if b := m.runs[i].current; b != nil {
			b.users.Add(1)
			blocks = append(blocks, b)
		}
	}
	// A block that gives way may end in the very record that the next starts
	// with, so the piece must end above that record.
	for size := 0; len(m.waiting) > 0 && (size < pieceSize || m.order.compare(blocks[len(blocks)-1].first, m.lowest()) == 0); {
		r := m.waiting[len(m.waiting)-1]
		m.waiting = m.waiting[:len(m.waiting)-1]
		if r.current != nil {
			r.current.release()
		}
		r.current = r.upcoming
		r.current.users.Store(2)
		blocks, size = append(blocks, r.current), size+int(r.current.rawSize)
		if err := m.advance(r); err != nil {
			return nil, err
		}
	}
	low, high := m.low, m.lowest()
	m.low = high
	return &Piece{
		order: m.order,
		low:   low,
		next:  high,
		collect: func(records []Record) (_ []Record, err error) {
			// The piece before may still be reading the oldest blocks.
			for _, b := range slices.Backward(blocks) {
				if records, err = b.appendBetween(records, low, high, m.order); err != nil {
					break
				}
			}
			return records, err
		},
		done: func() {
			for _, b := range blocks {
				b.release()
			}
		},
	}, nil
}

func (m *merger) close() {
	for i := range m.runs {
		if b := m.runs[i].current; b != nil {
			b.release()
		}
	}
	m.runs, m.waiting = nil, nil
}
