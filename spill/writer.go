package spill

import (
	"context"
	"fmt"
	"math/bits"
	"math/rand/v2"

	"go.opentelemetry.io/otel/attribute"

	"github.com/directload/directload/internal/telemetry"
)

// A Writer adds records to a Sorter. It serves one goroutine at a time.
type Writer struct {
	sorter *Sorter
	// pages[:filled] hold records, the last of them being current. The rest wait for reuse.
	pages   []*page
	filled  int
	current *page
	held    int64
	file    *runFile
	runs    []*run
	// nextSample is the weight of the current page at which to sample.
	nextSample int
	random     rand.PCG

	_ [64]byte // keeps two writers out of one cache line
}

// Add adds a record and returns its payload of size bytes, which the caller
// fills before its next call. It may scribble on the Slack after them. Add
// spills first if the writer's share of the area is full.
func (w *Writer) Add(ctx context.Context, group uint16, key []byte, ordinal uint64, size int) ([]byte, error) {
	if len(key) > MaxKeySize || size >= largestRecord {
		return nil, tooLarge(len(key), size)
	}
	one := Batch{[]uint16{group}, key, []int32{0, int32(len(key))}, []uint64{ordinal}, []int32{int32(size)}}
	page, payloads, err := w.AddMany(ctx, &one, 0, []uint32{0})
	if err != nil {
		return nil, err
	}
	return page[payloads[0]:][: size : size+Slack], nil
}

const largestRecord = 1 << 31

func tooLarge(keySize, size int) error {
	return fmt.Errorf("a record to sort may have at most %d bytes of key and 2 GiB in all; one has %d and %d", MaxKeySize, keySize, size)
}

// sample takes the next record. Gaps are random, so that no rhythm of the input can bias the samples.
func (w *Writer) sample() {
	p := w.current
	p.samples = append(p.samples, uint32(p.used))
	w.nextSample = p.weight + int(w.random.Uint64()%(2*pieceSize/samplesPerPiece))
}

// SpillOversize spills now if the writer holds a record too large for its share, which the next Add would do anyway.
func (w *Writer) SpillOversize(ctx context.Context) error {
	if w.current == nil || int64(len(w.current.data)) <= max(w.held, largestPage) {
		return nil
	}
	if err := w.spill(ctx); err != nil {
		return err
	}
	w.freePages(0)
	return nil
}

const (
	smallestPage = 4 << 10
	// largestPage is that of a page with more than one record.
	largestPage = 8 << 20
)

// turnPage makes current a page with room for a record.
func (w *Writer) turnPage(ctx context.Context, keySize, recordSize int) error {
	if keySize > MaxKeySize || recordSize >= largestRecord {
		return tooLarge(keySize, recordSize)
	}
	need := (recordSize + Slack + 7) &^ 7
	size := w.nextPageSize(need)
	if w.current != nil {
		w.nextSample -= w.current.weight
	}
	if !w.claimPage(need, size, false) {
		if err := w.spill(ctx); err != nil {
			return err
		}
		w.claimPage(need, size, true)
	}
	if w.filled == len(w.pages) {
		data, err := w.sorter.area.allocate(size)
		if err != nil {
			return err
		}
		w.pages = append(w.pages, &page{data: data})
	}
	w.current, w.filled = w.pages[w.filled], w.filled+1
	return nil
}

// nextPageSize doubles what the writer holds, so that a small sort stays small.
func (w *Writer) nextPageSize(need int) int {
	most := min(w.sorter.area.share(len(w.sorter.writers))/16, largestPage)
	size := max(min(max(w.held, 64<<10), most), smallestPage)
	return max(1<<(bits.Len64(uint64(size))-1), need)
}

// claimPage claims what the writer would hold with one more page in use, and
// reports whether it got all of it. With trim, spare pages go back until the rest fit.
func (w *Writer) claimPage(need, size int, trim bool) bool {
	if w.filled < len(w.pages) {
		if spare := len(w.pages[w.filled].data); spare < need || spare > largestPage {
			w.freePages(w.filled)
		}
	}
	for {
		var want int64
		for _, p := range w.pages {
			want += int64(len(p.data))
		}
		if w.filled == len(w.pages) {
			want += int64(size)
		}
		w.sorter.area.claim(&w.held, want, len(w.sorter.writers))
		if w.held >= want || !trim || len(w.pages) == 0 {
			return w.held >= want
		}
		w.freePages(len(w.pages) - 1)
	}
}

func (w *Writer) freePages(from int) {
	for _, p := range w.pages[from:] {
		w.sorter.area.free(p.data)
	}
	clear(w.pages[from:])
	w.pages = w.pages[:from]
}

// spill writes the records as one sorted run, and keeps the pages for reuse.
func (w *Writer) spill(ctx context.Context) (err error) {
	if w.filled == 0 {
		return nil
	}
	ctx, span := telemetry.Start(ctx, "spill")
	defer func() { telemetry.End(span, err) }()
	if w.file == nil {
		if w.file, err = w.sorter.newFile(); err != nil {
			return err
		}
	}
	dealt, err := w.sorter.deal(w.pages[:w.filled], 1)
	if err != nil {
		return err
	}
	defer dealt.close()
	r, err := w.sorter.writeRun(ctx, w.file, dealt)
	if err != nil {
		return err
	}
	span.SetAttributes(attribute.Int64("directload.bytes.out", r.size))
	for _, p := range w.pages {
		p.used, p.weight, p.samples = 0, 0, p.samples[:0]
	}
	w.runs, w.filled, w.current = append(w.runs, r), 0, nil
	return nil
}
