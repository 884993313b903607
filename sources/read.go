package sources

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"

	"golang.org/x/sync/semaphore"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
)

// ReadOptions tune Read. The zero value, or nil, gives the defaults.
type ReadOptions struct {
	// ChunkSize is the bytes of each split: by default 500 KiB, and at most
	// 32 MiB. It never changes the rows.
	ChunkSize int
	// Concurrency is how many ranges are read at once; by default what a Paced
	// source asks for, or else one for each worker.
	Concurrency int
	// Compression is that of all objects; by default each one's suffix says.
	Compression Compression
}

// Read returns the stage that reads all objects of a source.
func Read(source Source, options *ReadOptions) pipeline.SplitSource {
	r := reading{source: source, pace: PaceOf(source), part: PartOf(source)}
	if options != nil {
		r.ReadOptions = *options
	}
	r.ChunkSize = min(cmp.Or(max(r.ChunkSize, 0), defaultChunkSize), 32<<20)
	workers := cmp.Or(max(r.Concurrency, 0), max(r.pace.Requests, 0), pipeline.AllWorkers)
	return pipeline.SplitSource{Name: "read", Workers: workers, Produce: r.produce}
}

const (
	// defaultChunkSize leaves a split's spare capacity within a power of two, where the pool keeps it.
	defaultChunkSize = 500 << 10
	smallestRange    = 64 << 10
	// edgesAhead is the most that is read ahead, in multiples of what an edge holds.
	edgesAhead = 4
	// rangesAhead is how many whole ranges fit in that. Smaller objects are read more at a time.
	rangesAhead = 4
)

type reading struct {
	ReadOptions
	source Source
	pace   Pace
	part   *pipeline.Part

	// room bounds the bytes of the ranges that are under way.
	rangeSize int64
	room      *semaphore.Weighted
	// unpackers holds a token for each object that is being decompressed, and
	// each of them may get unpackAhead bytes ahead of the next stage.
	unpackers   chan struct{}
	unpackAhead int
}

// produce works on a copy of r, so that the stage can serve several runs.
func (r reading) produce(ctx context.Context, out *pipeline.Output) error {
	objects, err := List(ctx, r.source)
	if err != nil {
		return err
	}
	run := out.Options()
	r.unpackers, r.unpackAhead = make(chan struct{}, run.Workers), int(edgesAhead*run.EdgeBytes)/run.Workers
	if r.rangeSize, r.room = int64(r.ChunkSize), semaphore.NewWeighted(math.MaxInt64); r.pace.RangeSize > 0 {
		room := max(edgesAhead*run.EdgeBytes, rangesAhead*smallestRange)
		r.rangeSize, r.room = min(int64(r.pace.RangeSize), room/rangesAhead), semaphore.NewWeighted(room)
	}
	inputs := make([]int, len(objects))
	for i, object := range objects {
		input := object.Input()
		if r.Compression.of(object.Name) != Uncompressed {
			input.Size = UnknownSize
		}
		if inputs[i], err = out.AddInput(input); err != nil {
			return err
		}
	}
	for i, object := range objects {
		switch {
		case r.part != nil && r.Compression.of(object.Name) != Uncompressed:
			err = pipeline.ErrWhole
		case object.Size < 0:
			err = r.readStream(&resumer{ctx: ctx, source: r.source, object: object, end: UnknownSize}, nil, inputs[i], out)
		case r.Compression.of(object.Name) != Uncompressed:
			head := min(object.Size, r.rangeSize, int64(r.ChunkSize))
			err = r.fork(ctx, head, out, func(ctx context.Context, out *pipeline.Output) error {
				return r.readPacked(ctx, object, make([]byte, head), inputs[i], out)
			})
		default:
			err = r.readRanges(ctx, object, inputs[i], out)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fork runs read on a worker, once there is room for the bytes that it will hold.
func (r *reading) fork(ctx context.Context, size int64, out *pipeline.Output, read func(context.Context, *pipeline.Output) error) error {
	if err := r.room.Acquire(ctx, size); err != nil {
		return err
	}
	return out.Fork(func(ctx context.Context, out *pipeline.Output) error {
		defer r.room.Release(size)
		return read(ctx, out)
	})
}

func (r *reading) readRanges(ctx context.Context, object Object, input int, out *pipeline.Output) error {
	from, to := int64(0), object.Size
	if part := r.part; part != nil {
		from, to = part.Start, part.End
		part.Read = func(ctx context.Context, from, to int64) ([]byte, error) {
			data := make([]byte, to-from)
			return data, ReadAt(ctx, r.source, object, data, from)
		}
	}
	for start := from; start == from || start < to; start += r.rangeSize {
		end := min(start+r.rangeSize, to)
		err := r.fork(ctx, end-start, out, func(ctx context.Context, out *pipeline.Output) error {
			body := &resumer{ctx: ctx, source: r.source, object: object, offset: start, end: end}
			defer body.close()
			var splits heldSplits
			defer splits.release()
			for more := true; more; more = body.offset < body.end {
				split := pipeline.NewSplit(out.Allocator(), int(min(body.end-body.offset, int64(r.ChunkSize))))
				splits = append(splits, split)
				split.Input, split.First, split.Last = input, body.offset == 0, body.offset+int64(len(split.Data)) == object.Size
				split.Part, split.Opens, split.Closes = r.part, body.offset == from, body.offset+int64(len(split.Data)) == to
				if _, err := io.ReadFull(body, split.Data); err != nil {
					return readError(object, err)
				}
			}
			return splits.emit(out)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// readPacked fetches the start of a compressed object while it waits for one
// of the few places to decompress it, so that many small ones cost one delay.
func (r *reading) readPacked(ctx context.Context, object Object, head []byte, input int, out *pipeline.Output) error {
	if err := ReadAt(ctx, r.source, object, head, 0); err != nil {
		return err
	}
	// Places are taken in order, since a later object keeps its own until the earlier ones have ended.
	err := out.InOrder(func() error {
		select {
		case r.unpackers <- struct{}{}:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
	if err != nil {
		return err
	}
	defer func() { <-r.unpackers }()
	return r.readStream(&resumer{ctx: ctx, source: r.source, object: object, offset: int64(len(head)), end: object.Size}, head, input, out)
}

// readStream emits an object that must be read from front to back: head, and then the rest.
func (r *reading) readStream(rest *resumer, head []byte, input int, out *pipeline.Output) error {
	defer rest.close()
	stream, err := r.Compression.of(rest.object.Name).reader(io.MultiReader(bytes.NewReader(head), rest))
	if err != nil {
		return readError(rest.object, err)
	}
	defer func() { _ = stream.Close() }() // Read has reported any fault.
	var splits heldSplits
	defer splits.release()
	// Only what is unpacked before the first Emit overlaps with earlier objects.
	ahead := r.unpackAhead
	if head == nil || len(r.unpackers) == 1 {
		ahead = 0
	}
	for first, last := true, false; !last; first = false {
		split := pipeline.NewSplit(out.Allocator(), r.ChunkSize)
		splits = append(splits, split)
		// io.ReadFull would make a stream that is cut short look like one that has ended.
		n := 0
		for read := 0; n < len(split.Data) && err == nil; n += read {
			read, err = stream.Read(split.Data[n:])
		}
		if last = err == io.EOF; err != nil && !last { //nolint:errorlint // Only a bare io.EOF is the end.
			return readError(rest.object, err)
		}
		split.Input, split.First, split.Last, split.Data = input, first, last, split.Data[:n]
		if ahead -= n; ahead <= 0 || last {
			if err := splits.emit(out); err != nil {
				return err
			}
		}
	}
	return nil
}

// heldSplits have been read and wait to be emitted.
type heldSplits []*pipeline.Split

func (h *heldSplits) emit(out *pipeline.Output) (err error) {
	for ; len(*h) > 0 && err == nil; *h = (*h)[1:] {
		err = out.EmitSplit((*h)[0])
		(*h)[0].Release()
	}
	return err
}

func (h *heldSplits) release() {
	for _, split := range *h {
		split.Release()
	}
}

func readError(object Object, err error) error {
	var numbered *loaderr.Error
	switch {
	case errors.As(err, &numbered), errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return loaderr.New(loaderr.ReadFailed, "Cannot read %s: it is cut short (%w)", loaderr.Quote(object.Name), err)
	}
	return fileError(object.Name, err)
}
