// Package sources holds the starts of pipelines.
//
// Bytes come from a [Source], which lists objects and opens ranges of them;
// [Files] and [Reader] are two, and [Read] gives any of them parallel reads,
// retries, decompression, progress and tracing. Package sourcetest checks one of your own.
// Beneath this package, bucket is a Source for S3 and OSS, and parquet reads Parquet from any Source.
//
// Rows that need no decoding come from [Records], [RecordReader], [Structs], or a go-streams source.
package sources

import (
	"context"
	"fmt"
	"io"

	"github.com/directload/directload/internal/caller"
	"github.com/directload/directload/pipeline"
)

// A Source is a set of files, or of objects in a store. It must be safe for concurrent use.
//
// An error from it, or from a body that it has opened, is tried again a few
// times, from the byte that was reached, unless it is or wraps a
// *loaderr.Error, fs.ErrNotExist or fs.ErrPermission.
type Source interface {
	// List returns the objects to load, always in the same order, which settles duplicates.
	List(ctx context.Context) ([]Object, error)
	// Open returns length bytes of a listed object, from offset on. For an object
	// of unknown size it is called once, with offset 0 and length -1, for all of it.
	// It should fail if the object is no longer the Version that was listed.
	Open(ctx context.Context, object Object, offset, length int64) (io.ReadCloser, error)
}

// An Object is one file of a Source.
type Object struct {
	// Name appears in errors, so it must hold no secret. Its suffix can name a compression.
	Name string
	// Size is in bytes, or UnknownSize.
	Size int64
	// Version is whatever lets Open notice a change, such as an ETag.
	Version string
	// inode is no part of the Version, which a label keeps: a copy of a file is the same input.
	inode caller.Inode
}

// Input describes the object to a run.
func (o Object) Input() pipeline.Input {
	in := pipeline.Input{Name: o.Name, Size: o.Size}
	if o.Version != "" {
		in.Version = fmt.Sprintf("%d bytes, %s", o.Size, o.Version)
	}
	return in
}

// UnknownSize is the Size of a stream, which can be read only once.
const UnknownSize = -1

// A Paced source knows how it is best read, as one does whose answers are slow in coming.
type Paced interface {
	Source
	Pace() Pace
}

// A Pace is the most ranges to read at once, and the bytes of each. Readers
// take fewer or smaller ranges where the memory limit demands it.
type Pace struct{ Requests, RangeSize int }

// PaceOf returns the Pace of a source, which is zero unless it is Paced.
func PaceOf(source Source) Pace {
	if paced, ok := source.(Paced); ok {
		return paced.Pace()
	}
	return Pace{}
}

// A Parted source has one object, of which only a part is to be decoded.
type Parted interface {
	Source
	Part() *pipeline.Part
}

// PartOf returns the Part of a source, which is nil unless it is Parted.
func PartOf(source Source) *pipeline.Part {
	if parted, ok := source.(Parted); ok {
		return parted.Part()
	}
	return nil
}
