// Package caller says on whose behalf files and buckets are opened.
//
// A server works for others: for a network client, who may touch little, and for
// a command, whose files and keys are those of another process. The context of
// the work carries the [Caller], so that no way to a file can forget to ask.
package caller

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// A Caller is the files and buckets that a piece of work can reach.
type Caller struct {
	Files
	// CheckBucket, if set, can refuse a bucket's endpoint. It is empty where a URL names none.
	CheckBucket func(endpoint string) error
	// AWS, if set, stands in for the AWS settings of this process.
	AWS func(context.Context) (AWS, error)
}

// AWS is what a URL without keys takes from the AWS settings.
type AWS struct {
	Region, Endpoint  string
	ID, Secret, Token string
	// Expires is zero for keys that do not.
	Expires time.Time
}

// Files is a file system. Its methods do what those of os and filepath do.
type Files interface {
	Stat(name string) (fs.FileInfo, error)
	Lstat(name string) (fs.FileInfo, error)
	// Names returns the sorted names in a folder.
	Names(folder string) ([]string, error)
	Glob(pattern string) ([]string, error)
	// SameFile reports whether both names exist and lead to one file.
	SameFile(a, b string) bool
	// Abs returns the name by which this process can reach a path itself.
	Abs(name string) (string, error)
	OpenFile(name string, flag int, perm fs.FileMode) (File, error)
	Link(from, to string) error
	Rename(from, to string) error
	Remove(name string) error
}

// A File is an open file.
type File interface {
	io.ReadWriteCloser
	io.ReaderAt
	Stat() (fs.FileInfo, error)
	Sync() error
}

// Open opens a file for reading.
func (c Caller) Open(name string) (File, error) { return c.OpenFile(name, os.O_RDONLY, 0) }

type key struct{}

// With returns a context whose work is done for c.
func With(ctx context.Context, c Caller) context.Context { return context.WithValue(ctx, key{}, c) }

// Of returns the caller of a context: by default this process.
func Of(ctx context.Context) Caller {
	if c, ok := ctx.Value(key{}).(Caller); ok {
		return c
	}
	return Caller{Files: Own{}}
}

// Own is the files of this process.
type Own struct{}

//revive:disable:exported The methods are those of Files.

func (Own) Stat(name string) (fs.FileInfo, error)  { return os.Stat(name) }
func (Own) Lstat(name string) (fs.FileInfo, error) { return os.Lstat(name) }
func (Own) Glob(pattern string) ([]string, error)  { return filepath.Glob(pattern) }
func (Own) Abs(name string) (string, error)        { return filepath.Abs(name) }
func (Own) Link(from, to string) error             { return os.Link(from, to) }
func (Own) Rename(from, to string) error           { return os.Rename(from, to) }
func (Own) Remove(name string) error               { return os.Remove(name) }

func (Own) Names(folder string) ([]string, error) { return namesOf(os.ReadDir(folder)) }

func (o Own) SameFile(a, b string) bool { return sameFile(o, a, b) }

func (Own) OpenFile(name string, flag int, perm fs.FileMode) (File, error) {
	file, err := os.OpenFile(name, flag, perm)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func namesOf(entries []fs.DirEntry, err error) (names []string, _ error) {
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func sameFile(files Files, a, b string) bool {
	first, errA := files.Stat(a)
	second, errB := files.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
