package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
)

const (
	usualPiece    = 1 << 20
	smallestPiece = 16 << 10
	// widestGap is how many unwanted bytes are worth reading to save a request.
	widestGap = 32 << 10
)

// A fetcher reads ahead of the decoding, on goroutines of its own.
type fetcher struct {
	ctx     context.Context
	cancel  context.CancelFunc
	source  sources.Source
	pace    sources.Pace
	running sync.WaitGroup
	// requests bounds the reads under way, and room the bytes that row groups
	// hold. One row group takes at most share, so that the next can be fetched beside it.
	requests chan struct{}
	room     *semaphore.Weighted
	share    int64
	edge     int64
}

func newFetcher(ctx context.Context, source sources.Source, run pipeline.Options) *fetcher {
	f := &fetcher{source: source, pace: sources.PaceOf(source), share: 2 * run.EdgeBytes, edge: run.EdgeBytes}
	if f.pace.RangeSize > 0 {
		// What is under way must last for as long as a far source takes to answer.
		f.share *= 3
	}
	f.pace.Requests = cmp.Or(max(f.pace.Requests, 0), run.Workers)
	f.pace.RangeSize = cmp.Or(max(f.pace.RangeSize, 0), usualPiece)
	f.requests, f.room = make(chan struct{}, f.pace.Requests), semaphore.NewWeighted(2*f.share)
	f.ctx, f.cancel = context.WithCancel(ctx)
	return f
}

func (f *fetcher) stop() {
	f.cancel()
	f.running.Wait()
}

// A future is the outcome of a request.
type future[T any] struct {
	done  chan struct{}
	value T
	err   error
}

func (f *future[T]) wait() (T, error) {
	<-f.done
	return f.value, f.err
}

// request starts read once fewer requests than the pace allows are under way.
func request[T any](f *fetcher, read func() (T, error)) *future[T] {
	outcome := &future[T]{done: make(chan struct{})}
	f.requests <- struct{}{}
	f.running.Go(func() {
		defer func() { <-f.requests; close(outcome.done) }()
		if outcome.err = context.Cause(f.ctx); outcome.err == nil {
			outcome.value, outcome.err = read()
		}
	})
	return outcome
}

// An extent is a range of a file, which is fetched in pieces.
type extent struct {
	start, end, pieceSize int64
	pieces                map[int64]*future[[]byte]
}

// A window is the bytes of one row group, as arrow-go reads them.
type window struct {
	fetcher *fetcher
	file    *footer
	extents []extent
	held    int64
	// sliding is set if the row group is too large to hold. Each extent is then
	// one column, of which only the current piece and the next are kept.
	sliding bool

	mu sync.Mutex
	// err is the first failure to read, which arrow-go may pass on as text or take for the end.
	err   error
	walks []*pageWalk
}

// newWindow waits for room, and starts to fetch the extents of some column chunks.
func newWindow(f *fetcher, file *footer, chunks []extent, walks []*pageWalk) (*window, error) {
	w := &window{fetcher: f, file: file, walks: walks}
	slices.SortFunc(chunks, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	var size int64
	for _, c := range chunks {
		if last := len(w.extents) - 1; last >= 0 && c.start <= w.extents[last].end+widestGap {
			size += max(c.end-w.extents[last].end, 0)
			w.extents[last].end = max(c.end, w.extents[last].end)
		} else {
			size, w.extents = size+c.end-c.start, append(w.extents, c)
		}
	}
	if w.held, w.sliding = min(size, f.share), size > f.share; w.sliding {
		w.extents = chunks
	}
	if err := f.room.Acquire(f.ctx, w.held); err != nil {
		return nil, err
	}
	for i := range w.extents {
		e := &w.extents[i]
		e.pieces, e.pieceSize = map[int64]*future[[]byte]{}, int64(f.pace.RangeSize)
		if w.sliding {
			// Pieces in proportion to their columns all last for about the same rows.
			e.pieceSize = max(int64(float64(e.end-e.start)/float64(size)*float64(f.share)/2), smallestPiece)
		}
		for n := int64(0); n == 0 || !w.sliding && e.start+n*e.pieceSize < e.end; n++ {
			w.piece(e, n)
		}
	}
	return w, nil
}

// piece starts to fetch piece n of an extent, unless that has been done or there is none.
func (w *window) piece(e *extent, n int64) *future[[]byte] {
	if start := e.start + n*e.pieceSize; e.pieces[n] == nil && start < e.end {
		e.pieces[n] = request(w.fetcher, func() ([]byte, error) { return w.read(start, min(start+e.pieceSize, e.end)) })
	}
	return e.pieces[n]
}

func (w *window) read(start, end int64) (data []byte, err error) {
	if tail := w.file.object.Size - int64(len(w.file.tail)); start >= tail {
		return w.file.tail[start-tail : end-tail], nil
	}
	data = make([]byte, end-start)
	return data, guard(w.file.object, func() error { return sources.ReadAt(w.fetcher.ctx, w.fetcher.source, w.file.object, data, start) })
}

// ReadAt may be called for several columns at once.
func (w *window) ReadAt(p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		piece, skip := w.pieceAt(offset + int64(n))
		if piece == nil {
			return n, io.EOF
		}
		data, err := piece.wait()
		if err == nil {
			data = data[skip:][:copy(p[n:], data[skip:])]
			err = w.verify(data, offset+int64(n))
		}
		if err != nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.err = cmp.Or(w.err, err)
			return n, err
		}
		n += len(data)
	}
	return n, nil
}

func (w *window) pieceAt(offset int64) (_ *future[[]byte], skip int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	i, found := slices.BinarySearchFunc(w.extents, offset, func(e extent, offset int64) int { return cmp.Compare(e.start, offset) })
	if !found {
		i--
	}
	if i < 0 || offset >= w.extents[i].end {
		return nil, 0
	}
	e := &w.extents[i]
	n := (offset - e.start) / e.pieceSize
	piece := w.piece(e, n)
	if w.sliding {
		delete(e.pieces, n-1)
		w.piece(e, n+1)
	}
	return piece, (offset - e.start) % e.pieceSize
}

// Seek is never called, since the footer has been read.
func (w *window) Seek(int64, int) (int64, error) {
	return 0, fmt.Errorf("seeking in a row group: %w", errors.ErrUnsupported)
}

func (w *window) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func (w *window) release() {
	w.extents = nil
	w.fetcher.room.Release(w.held)
}
