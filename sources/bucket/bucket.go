// Package bucket reads and writes objects in S3 and OSS.
package bucket

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/sources"
)

// Options tune the use of a bucket. The zero value, or nil, gives the defaults.
type Options struct {
	// Patience is how long the server may stay silent before a request is tried again.
	Patience time.Duration
}

// IsURL reports whether a name is meant for this package, and not a local path.
// A URL can hold a secret: show only the Names of its objects, or redact.Secrets of it.
func IsURL(name string) bool { return strings.HasPrefix(name, "s3://") || strings.HasPrefix(name, "oss://") }

// Source returns the objects that a URL names: one, a folder, or the matches of a wildcard.
func Source(_ string, _ *Options) (sources.Source, error) { return nil, loaderr.NotSupported }

// An Upload is an outfile.Destination.
type Upload struct {
	io.WriteCloser
}

// Create starts the upload.
func (*Upload) Create(context.Context) error { return loaderr.NotSupported }

// Commit makes the object appear.
func (*Upload) Commit() error { return loaderr.NotSupported }

// Destination returns the new object that a URL names, for a sink that exports.
func Destination(_ string, _ *Options) (*Upload, error) { return nil, loaderr.NotSupported }
