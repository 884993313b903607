package spill

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/directload/directload/internal/guard"
)

// A Sorter takes records through its writers, and then gives all of them back in order.
type Sorter struct {
	// Holds, if set, says in an error of damage what a group's records are, or for -1, all.
	Holds func(group int) string

	area    *Area
	order   *Order
	writers []Writer
	pieces  cutter
	// merging are the runs that the output comes from, if it has spilled.
	merging []*run
	// resting is set from Rewind until the output is read again.
	resting bool
	// held is what the merge holds of the area.
	held    int64
	runs    atomic.Int64
	spilled atomic.Int64

	mu     sync.Mutex
	files  []*runFile
	closed bool
}

// A cutter gives sorted output a piece at a time, and nil at its end.
type cutter interface {
	next() (*Piece, error)
	close()
}

// NewSorter returns a sorter with the given number of writers. With a nil
// order, keys compare as bytes. The caller must Close it.
func (a *Area) NewSorter(writers int, order *Order) *Sorter {
	s := &Sorter{area: a, order: order, writers: make([]Writer, writers)}
	for i := range s.writers {
		s.writers[i].sorter = s
	}
	a.addSorters(1)
	return s
}

// Writer returns writer i. Different writers may be used at once.
func (s *Sorter) Writer(i int) *Writer { return &s.writers[i] }

// Spilled returns the bytes written to temporary files so far.
func (s *Sorter) Spilled() int64 { return s.spilled.Load() }

// Pieces ends the input and yields the output in pieces of about a megabyte,
// each after the one before. Most of the work of sorting is left to Piece.Read,
// so that pieces can be read in parallel. Call it once after the last Add, and once after each Rewind.
func (s *Sorter) Pieces(ctx context.Context) iter.Seq2[*Piece, error] {
	return func(yield func(*Piece, error) bool) {
		if err := s.finish(ctx); err != nil {
			yield(nil, err)
			return
		}
		piecesOf(ctx, s.pieces)(yield)
	}
}

func piecesOf(ctx context.Context, c cutter) iter.Seq2[*Piece, error] {
	return func(yield func(*Piece, error) bool) {
		for ctx.Err() == nil {
			piece, err := c.next()
			if piece == nil && err == nil || !yield(piece, err) || err != nil {
				return
			}
		}
		yield(nil, context.Cause(ctx))
	}
}

func (s *Sorter) finish(ctx context.Context) error {
	if s.pieces != nil || s.closed {
		return errors.New("spill: a sorter's output can be read only once before Rewind, and not after Close")
	}
	s.rest(false)
	if s.runs.Load() == 0 {
		var pages []*page
		for i := range s.writers {
			pages = append(pages, s.writers[i].pages[:s.writers[i].filled]...)
		}
		dealt, err := s.deal(pages, len(s.writers))
		if err == nil {
			s.pieces = dealt
		}
		return err
	}
	if err := s.spillAll(ctx); err != nil {
		return err
	}
	merged, err := s.merge(ctx, s.merging)
	if err == nil {
		s.pieces = merged
	}
	return err
}

func (s *Sorter) spillAll(ctx context.Context) error {
	if err := inParallel(len(s.writers), func(i int) error { return s.writers[i].spill(ctx) }); err != nil {
		return err
	}
	for i := range s.writers {
		w := &s.writers[i]
		w.freePages(0)
		s.merging, s.held, w.held, w.runs = append(s.merging, w.runs...), s.held+w.held, 0, nil
	}
	return nil
}

// Rewind lets Pieces give the same output again. Until then the sorter leaves
// at least a quarter of the area to others. No Read may be running.
func (s *Sorter) Rewind(ctx context.Context) (err error) {
	if s.pieces != nil {
		s.pieces.close()
		s.pieces = nil
	}
	var held int64
	for i := range s.writers {
		held += s.writers[i].held
	}
	if held > s.area.Usage().Size/16*11 {
		err = s.spillAll(ctx)
	}
	s.area.claim(&s.held, 0, 1)
	s.rest(true)
	return err
}

// rest takes the sorter out of those among which the area is shared, or puts it back.
func (s *Sorter) rest(resting bool) {
	if resting && !s.resting {
		s.area.addSorters(-1)
	} else if !resting && s.resting {
		s.area.addSorters(1)
	}
	s.resting = resting
}

// Close frees the sorter's memory and removes its files. No Add or Read may be running.
func (s *Sorter) Close() (err error) {
	if s.closed {
		return nil
	}
	s.closed = true
	if s.pieces != nil {
		s.pieces.close()
	}
	for i := range s.writers {
		w := &s.writers[i]
		w.freePages(0)
		w.filled, w.current = 0, nil
		s.area.claim(&w.held, 0, 1)
	}
	s.area.claim(&s.held, 0, 1)
	s.rest(true)
	for _, f := range s.files {
		err = errors.Join(err, f.remove())
	}
	return err
}

// inParallel runs f(0) to f(n-1) at once. A panic, as from a user's Order, becomes an error.
func inParallel(n int, f func(i int) error) error {
	errs := make([]error, n)
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { errs[i] = guard.Run(func() error { return f(i) }) })
	}
	running.Wait()
	return cmp.Or(errs...)
}
