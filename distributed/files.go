package distributed

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/directload/directload/internal/caller"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/sources/bucket"
)

// A file is an input, and the way to it from any machine.
type file struct {
	sources.Object
	// Path is absolute, or else URL names the bucket, with no keys.
	Path, URL string
}

// A fileSet is a source of listed files.
type fileSet struct {
	files []file
	part  *pipeline.Part
	ways  map[sources.Object]way
	pace  sources.Pace
}

// A way opens a file, under the name that its source knows.
type way struct {
	source sources.Source
	name   string
}

func (s *fileSet) add(f file, w way) {
	if s.ways == nil {
		s.ways = map[sources.Object]way{}
	}
	s.files, s.ways[f.Object], s.pace = append(s.files, f), w, cmp.Or(s.pace, sources.PaceOf(w.source))
}

// listFiles lists paths, patterns, folders and URLs with the owner's own keys.
func listFiles(ctx context.Context, names []string) (_ *fileSet, err error) {
	if len(names) == 0 {
		return nil, loaderr.New(loaderr.NoSuchFile, "No file was named")
	}
	set := &fileSet{}
	for _, name := range names {
		source, url := sources.Files(name), ""
		if bucket.IsURL(name) {
			if source, err = bucket.Source(name, nil); err != nil {
				return nil, err
			}
			url, _ = bucket.WithoutKeys(name) // Source has checked it.
		}
		objects, err := sources.List(ctx, source)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			f := file{Object: object, URL: url}
			if object.Size == sources.UnknownSize || object.Version == "" {
				return nil, loaderr.New(loaderr.NotSupported, "Workers cannot read %s, which is a stream or has no version: save it to a bucket or a shared folder", loaderr.Quote(object.Name))
			}
			if url == "" {
				if f.Path, err = caller.Of(ctx).Abs(object.Name); err != nil {
					return nil, err
				}
			}
			set.add(f, way{source, object.Name})
		}
	}
	return set, nil
}

// reachFiles opens files that the owner has listed, with a worker's own keys.
func reachFiles(files []file) (_ *fileSet, err error) {
	set, buckets := &fileSet{}, map[string]sources.Source{}
	for _, f := range files {
		if f.URL == "" {
			set.add(f, way{sources.Files(), f.Path})
			continue
		}
		if buckets[f.URL] == nil {
			if buckets[f.URL], err = bucket.Source(f.URL, nil); err != nil {
				return nil, err
			}
		}
		_, name, _ := strings.Cut(f.Name, "://")
		set.add(f, way{buckets[f.URL], "s3://" + name})
	}
	return set, nil
}

func (s *fileSet) List(context.Context) (objects []sources.Object, _ error) {
	for _, f := range s.files {
		objects = append(objects, f.Object)
	}
	return objects, nil
}

func (s *fileSet) Open(ctx context.Context, object sources.Object, offset, length int64) (io.ReadCloser, error) {
	w := s.ways[object]
	object.Name = w.name
	return w.source.Open(ctx, object, offset, length)
}

func (s *fileSet) Pace() sources.Pace { return s.pace }

func (s *fileSet) Part() *pipeline.Part { return s.part }
