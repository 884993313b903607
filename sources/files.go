package sources

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/directload/directload/loaderr"
)

// Files returns the local files with the given names, in that order. A name
// that is no file's is a pattern as in filepath.Glob, whose matches are taken
// in sorted order; no match is an error. A file that changes while it is read fails the load.
func Files(patterns ...string) Source { return files(patterns) }

type files []string

func (f files) List(context.Context) (objects []Object, _ error) {
	if len(f) == 0 {
		return nil, loaderr.New(loaderr.NoSuchFile, "No file was named")
	}
	for _, pattern := range f {
		names := []string{pattern}
		if _, err := os.Lstat(pattern); err != nil {
			if matches, _ := filepath.Glob(pattern); len(matches) > 0 {
				names = matches
			}
		}
		for _, name := range names {
			info, err := os.Stat(name)
			switch {
			case err != nil:
				return nil, fileError(name, err)
			case info.IsDir():
				return nil, loaderr.New(loaderr.ReadFailed, "%s is a folder: name the files in it, as in %s", loaderr.Quote(name), loaderr.Quote(filepath.Join(name, "*.csv")))
			case info.Mode().IsRegular():
				objects = append(objects, Object{name, info.Size(), versionOf(info)})
			default:
				objects = append(objects, Object{Name: name, Size: UnknownSize})
			}
		}
	}
	return objects, nil
}

func versionOf(info fs.FileInfo) string {
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
}

func fileError(name string, err error) error {
	var withPath *fs.PathError
	if errors.As(err, &withPath) {
		err = withPath.Err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return &loaderr.Error{Code: loaderr.NoSuchFile, Message: "File " + loaderr.Quote(name) + " does not exist", Cause: err}
	}
	return loaderr.New(loaderr.ReadFailed, "Cannot read %s: %w", loaderr.Quote(name), err)
}

func (files) Open(ctx context.Context, object Object, offset, length int64) (io.ReadCloser, error) {
	if object.Size == UnknownSize {
		return interruptible(ctx, func() (io.ReadCloser, error) { return os.Open(object.Name) }), nil
	}
	file, err := os.Open(object.Name)
	if err != nil {
		return nil, fileError(object.Name, err)
	}
	return &fileRange{io.NewSectionReader(file, offset, length), file, object, length}, nil
}

type fileRange struct {
	section *io.SectionReader
	file    *os.File
	object  Object
	left    int64
}

// Read checks the version after the last byte, so that no change during the read goes unseen.
func (r *fileRange) Read(p []byte) (int, error) {
	n, err := r.section.Read(p)
	if r.left -= int64(n); r.left == 0 || err != nil {
		if info, statErr := r.file.Stat(); statErr != nil || versionOf(info) != r.object.Version {
			return 0, loaderr.New(loaderr.ReadFailed, "File %s changed while it was being loaded: load it when it is complete", loaderr.Quote(r.object.Name))
		}
	}
	return n, err
}

func (r *fileRange) Close() error { return r.file.Close() }
