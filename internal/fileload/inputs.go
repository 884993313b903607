package fileload

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/caller"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/sources/bucket"
)

// inputs are all the files of a load, listed once, as one source that can be read several times.
type inputs struct {
	objects []sources.Object
	owners  map[sources.Object]sources.Source
	streams map[sources.Object]*stream
	pace    sources.Pace
	format  Format
	fetched atomic.Int64
}

func listInputs(ctx context.Context, r *Request) (*inputs, error) {
	in := &inputs{owners: map[sources.Object]sources.Source{}, streams: map[sources.Object]*stream{}, format: r.Format}
	for _, name := range r.Files {
		source, err := sourceOf(name, r.Stdin)
		if err != nil {
			return nil, err
		}
		objects, err := sources.List(ctx, source)
		if err != nil {
			return nil, err
		}
		in.objects, in.pace = append(in.objects, objects...), cmp.Or(in.pace, sources.PaceOf(source))
		for _, object := range objects {
			if in.owners[object] = source; object.Size != sources.UnknownSize {
				continue
			}
			if in.streams[object] != nil {
				return nil, loaderr.New(loaderr.BadArgument, "Stream %s is named twice", loaderr.Quote(object.Name))
			}
			in.streams[object] = &stream{open: sync.OnceValues(func() (io.Reader, error) {
				if name == Standard {
					return r.Stdin, nil
				}
				return source.Open(ctx, object, 0, sources.UnknownSize)
			})}
		}
	}
	return in, in.settleFormat()
}

func sourceOf(name string, stdin io.Reader) (sources.Source, error) {
	switch {
	case name == Standard:
		return sources.Reader("standard input", stdin), nil
	case bucket.IsURL(name):
		return bucket.Source(name, nil)
	}
	if err := checkIsPath(name); err != nil {
		return nil, err
	}
	return sources.Files(name), nil
}

func (in *inputs) settleFormat() error {
	if in.format != "" {
		return nil
	}
	var first string
	for _, object := range in.objects {
		format := parseName(object.Name).format
		if in.format == "" {
			in.format, first = format, object.Name
		} else if format != "" && format != in.format {
			return loaderr.New(loaderr.BadArgument, "%s and %s are of different formats: load them one after the other", loaderr.Quote(first), loaderr.Quote(object.Name))
		}
	}
	in.format = cmp.Or(in.format, CSV)
	return nil
}

func (in *inputs) List(context.Context) ([]sources.Object, error) { return in.objects, nil }

func (in *inputs) Pace() sources.Pace { return in.pace }

func (in *inputs) Open(ctx context.Context, object sources.Object, offset, length int64) (io.ReadCloser, error) {
	if s := in.streams[object]; s != nil {
		return sources.Reader(object.Name, &replay{stream: s}).Open(ctx, object, offset, length)
	}
	body, err := in.owners[object].Open(ctx, object, offset, length)
	if err != nil {
		return nil, err
	}
	return tallied{body, &in.fetched}, nil
}

type tallied struct {
	io.ReadCloser
	total *atomic.Int64
}

func (t tallied) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	t.total.Add(int64(n))
	return n, err
}

// measured gives a size to running loads of compressed files and of Parquet,
// which have none, by counting the bytes as they are stored.
func (in *inputs) measured(jobs func() []directload.Job) func() []directload.Job {
	var size int64
	for _, object := range in.objects {
		size += object.Size
	}
	before := in.fetched.Load()
	return func() []directload.Job {
		all := jobs()
		for i := range all {
			if stats := &all[i].Stats; all[i].State == directload.Loading && stats.InputBytes == 0 && len(stats.Stages) > 0 && len(in.streams) == 0 {
				stats.InputBytes, stats.Stages[0].BytesOut = size, in.fetched.Load()-before
			}
		}
		return all
	}
}

// canReread reports whether no stream has been read past what is kept of it.
func (in *inputs) canReread() bool {
	for _, s := range in.streams {
		if s.overrun.Load() {
			return false
		}
	}
	return true
}

// includes reports whether a local file is among the inputs.
func (in *inputs) includes(ctx context.Context, path string) bool {
	disk := caller.Of(ctx)
	_, err := disk.Stat(path)
	return err == nil && slices.ContainsFunc(in.objects, func(o sources.Object) bool { return disk.SameFile(o.Name, path) })
}

// keptOfStream is more than a look at the head of a stream reads.
const keptOfStream = 8 << 20

// A stream can be read again from its start until it is read past keptOfStream.
type stream struct {
	open    func() (io.Reader, error)
	overrun atomic.Bool

	mu   sync.Mutex
	kept []byte
	read int
	err  error
}

type replay struct {
	*stream
	at int
}

func (r *replay) Read(p []byte) (n int, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer func() { r.at += n }()
	switch {
	case r.at < len(r.kept):
		return copy(p, r.kept[r.at:]), nil
	case r.at < r.read:
		return 0, loaderr.New(loaderr.ReadFailed, "The stream cannot be read a second time: save it to a file, and load that")
	case r.err != nil:
		return 0, r.err
	}
	body, err := r.open()
	if err != nil {
		return 0, err
	}
	n, r.err = body.Read(p)
	if r.read += n; r.read <= keptOfStream {
		r.kept = append(r.kept, p[:n]...)
	} else {
		r.kept = nil
		r.overrun.Store(true)
	}
	return n, r.err
}
