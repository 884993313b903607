package sources

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
)

// ReadOptions tune Read. The zero value, or nil, gives the defaults.
type ReadOptions struct {
	// ChunkSize is the bytes of each read and each split: by default 500 KiB,
	// and at most 32 MiB. It never changes the rows.
	ChunkSize int
	// Concurrency is how many ranges are read at once; by default, one for each
	// worker. A source with slow answers wants more, and larger chunks.
	Concurrency int
	// Compression is that of all objects; by default each one's suffix says.
	Compression Compression
}

// Read returns the stage that reads all objects of a source.
func Read(source Source, options *ReadOptions) pipeline.SplitSource {
	r := &reading{source: source}
	if options != nil {
		r.ReadOptions = *options
	}
	r.ChunkSize = min(cmp.Or(max(r.ChunkSize, 0), defaultChunkSize), 32<<20)
	return pipeline.SplitSource{Name: "read", Workers: cmp.Or(max(r.Concurrency, 0), pipeline.AllWorkers), Produce: r.produce}
}

// defaultChunkSize leaves a split's spare capacity within a power of two, where the pool keeps it.
const defaultChunkSize = 500 << 10

type reading struct {
	ReadOptions
	source Source
}

func (r *reading) produce(ctx context.Context, out *pipeline.Output) error {
	var objects []Object
	err := retry(ctx, func() (err error) {
		objects, err = r.source.List(ctx)
		return err
	})
	if err != nil {
		return err
	}
	inputs := make([]int, len(objects))
	for i, object := range objects {
		size := object.Size
		if r.Compression.of(object.Name) != Uncompressed {
			size = UnknownSize
		}
		if inputs[i], err = out.AddInput(object.Name, size); err != nil {
			return err
		}
	}
	for i, object := range objects {
		if object.Size < 0 || r.Compression.of(object.Name) != Uncompressed {
			err = r.readStream(ctx, object, inputs[i], out)
		} else {
			err = r.readRanges(object, inputs[i], out)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) readRanges(object Object, input int, out *pipeline.Output) error {
	for offset := int64(0); offset == 0 || offset < object.Size; offset += int64(r.ChunkSize) {
		end := min(offset+int64(r.ChunkSize), object.Size)
		err := out.Fork(func(ctx context.Context, out *pipeline.Output) error {
			split := pipeline.NewSplit(out.Allocator(), int(end-offset))
			defer split.Release()
			split.Input, split.First, split.Last = input, offset == 0, end == object.Size
			body := &resumer{ctx: ctx, source: r.source, object: object, offset: offset, end: end}
			defer body.close()
			if _, err := io.ReadFull(body, split.Data); err != nil {
				return readError(object, err)
			}
			return out.EmitSplit(split)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) readStream(ctx context.Context, object Object, input int, out *pipeline.Output) error {
	body := &resumer{ctx: ctx, source: r.source, object: object, end: object.Size}
	defer body.close()
	stream, err := r.Compression.of(object.Name).reader(body)
	if err != nil {
		return readError(object, err)
	}
	defer func() { _ = stream.Close() }() // Read has reported any fault.
	for first, last := true, false; !last && err == nil; first = false {
		split := pipeline.NewSplit(out.Allocator(), r.ChunkSize)
		// io.ReadFull would make a stream that is cut short look like one that has ended.
		n := 0
		for read := 0; n < len(split.Data) && err == nil; n += read {
			read, err = stream.Read(split.Data[n:])
		}
		if last = err == io.EOF; err == nil || last { //nolint:errorlint // Only a bare io.EOF is the end.
			split.Input, split.First, split.Last, split.Data = input, first, last, split.Data[:n]
			err = out.EmitSplit(split)
		} else {
			err = readError(object, err)
		}
		split.Release()
	}
	return err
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
