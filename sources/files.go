package sources

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/directload/directload/internal/caller"
	"github.com/directload/directload/loaderr"
)

// Files returns the local files with the given names, in that order. A folder
// stands for all files beneath it that are not Hidden, in sorted order. A name
// that is no file's is a pattern as in filepath.Glob, whose matches are taken
// in sorted order; no match is an error. A file that changes while it is read fails the load.
func Files(patterns ...string) Source { return files(patterns) }

// Hidden reports whether a path within a folder is left out of it: whether a
// part starts with _ or a dot, as _SUCCESS and the scratch files of Spark do.
func Hidden(path string) bool {
	path = "/" + filepath.ToSlash(path)
	return strings.Contains(path, "/_") || strings.Contains(path, "/.")
}

type files []string

func (f files) List(ctx context.Context) (objects []Object, _ error) {
	if len(f) == 0 {
		return nil, loaderr.New(loaderr.NoSuchFile, "No file was named")
	}
	disk := caller.Of(ctx)
	for _, pattern := range f {
		before := len(objects)
		for _, name := range expand(disk, pattern) {
			info, err := disk.Stat(name)
			switch {
			case err != nil:
				return nil, fileError(name, err)
			case info.Mode().IsRegular():
				objects = append(objects, objectOf(name, info))
			case !info.IsDir():
				objects = append(objects, Object{Name: name, Size: UnknownSize})
			case name == pattern || !Hidden(filepath.Base(name)):
				found, err := walk(ctx, name, nil)
				if err != nil {
					return nil, err
				}
				slices.SortFunc(found, func(a, b Object) int { return strings.Compare(a.Name, b.Name) })
				objects = append(objects, found...)
			}
		}
		if len(objects) == before {
			return nil, loaderr.New(loaderr.NoSuchFile, "Folder %s holds no file to load; names that start with _ or . are skipped", loaderr.Quote(pattern))
		}
	}
	return objects, nil
}

// expand returns the matches of a pattern, or else the pattern. As in a shell, only a dot matches a leading dot.
func expand(disk caller.Files, pattern string) []string {
	if _, err := disk.Lstat(pattern); err != nil {
		dotted := func(name string) bool { return strings.HasPrefix(filepath.Base(name), ".") }
		matches, _ := disk.Glob(pattern)
		if matches = slices.DeleteFunc(matches, func(name string) bool { return dotted(name) && !dotted(pattern) }); len(matches) > 0 {
			return matches
		}
	}
	return []string{pattern}
}

// walk appends the files beneath a folder. Unlike filepath.WalkDir it follows links.
func walk(ctx context.Context, folder string, objects []Object) ([]Object, error) {
	disk := caller.Of(ctx)
	entries, err := disk.Names(folder)
	if err != nil {
		return nil, fileError(folder, err)
	}
	for _, entry := range entries {
		if Hidden(entry) {
			continue
		}
		name := filepath.Join(folder, entry)
		info, err := disk.Stat(name)
		switch {
		case err != nil:
			return nil, fileError(name, err)
		case info.Mode().IsRegular():
			objects = append(objects, objectOf(name, info))
		case !info.IsDir():
			return nil, loaderr.New(loaderr.ReadFailed, "%s is neither a file nor a folder: move it, or name the files to load", loaderr.Quote(name))
		default:
			if objects, err = walk(ctx, name, objects); err != nil {
				return nil, err
			}
		}
	}
	return objects, context.Cause(ctx)
}

func objectOf(name string, info fs.FileInfo) Object {
	return Object{name, info.Size(), versionOf(info), caller.InodeOf(info)}
}

func versionOf(info fs.FileInfo) string {
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
}

func fileError(name string, err error) error {
	if refusal, ok := errors.AsType[*loaderr.Error](err); ok {
		return refusal
	}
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
		return interruptible(ctx, func() (io.ReadCloser, error) { return caller.Of(ctx).Open(object.Name) }), nil
	}
	file, err := caller.Of(ctx).Open(object.Name)
	if err != nil {
		return nil, fileError(object.Name, err)
	}
	return &fileRange{io.NewSectionReader(file, offset, length), file, caller.Of(ctx), object, length}, nil
}

type fileRange struct {
	section *io.SectionReader
	file    caller.File
	disk    caller.Files
	object  Object
	left    int64
}

// Read checks the version after the last byte, so that no change during the read goes unseen.
func (r *fileRange) Read(p []byte) (int, error) {
	n, err := r.section.Read(p)
	if r.left -= int64(n); r.left == 0 || err != nil {
		if info, statErr := r.disk.Stat(r.object.Name); statErr != nil || versionOf(info) != r.object.Version || r.object.inode != 0 && caller.InodeOf(info) != r.object.inode {
			return 0, loaderr.New(loaderr.ReadFailed, "File %s changed while it was being loaded: load it when it is complete", loaderr.Quote(r.object.Name))
		}
	}
	return n, err
}

func (r *fileRange) Close() error { return r.file.Close() }
