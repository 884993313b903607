package staging

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/directload/directload/loaderr"
)

// A shared is a folder that every machine has at the same path.
type shared string

func openShared(path string) (Store, error) {
	if path = filepath.FromSlash(path); !filepath.IsAbs(path) {
		return nil, loaderr.New(loaderr.BadArgument, "A file:// URL needs an absolute path, as in file:///mnt/shared")
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return nil, loaderr.New(loaderr.NoSuchFile, "There is no staging folder %s: make it, and share it with every worker at that path", loaderr.Quote(path))
	}
	return shared(filepath.Clean(path)), nil
}

func (s shared) path(name string) string { return filepath.Join(string(s), filepath.FromSlash(name)) }

// Put needs no sync: what a crash spoils fails its checksum.
func (s shared) Put(ctx context.Context, name string, data []byte) error {
	path := s.path(name)
	hidden := filepath.Join(filepath.Dir(path), "."+rand.Text())
	// Workers may run as other users of the same group.
	err := cmp.Or(context.Cause(ctx), os.MkdirAll(filepath.Dir(path), 0o770))
	if err == nil {
		err = os.WriteFile(hidden, data, 0o660)
	}
	if err == nil {
		return os.Rename(hidden, path)
	}
	return err
}

func (s shared) Open(_ context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	file, err := os.Open(s.path(name))
	if err != nil {
		return nil, err
	}
	if length < 0 {
		length = math.MaxInt64 - offset
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, offset, length), file}, nil
}

func (s shared) List(_ context.Context, subfolder string) (names []string, _ error) {
	err := fs.WalkDir(os.DirFS(s.path(subfolder)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return unlessMissing(err)
	})
	return names, err
}

func (s shared) Remove(_ context.Context, name string) error {
	return unlessMissing(os.Remove(s.path(name)))
}

// RemoveAll also removes the folders above that it leaves empty, as they would vanish from a bucket.
func (s shared) RemoveAll(_ context.Context, subfolder string) error {
	path := s.path(subfolder)
	err := os.RemoveAll(path)
	for path = filepath.Dir(path); len(path) > len(s) && os.Remove(path) == nil; {
		path = filepath.Dir(path)
	}
	return err
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
