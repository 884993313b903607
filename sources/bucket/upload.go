package bucket

import (
	"context"
	"errors"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"gocloud.dev/blob"

	"github.com/directload/directload/loaderr"
)

const (
	// With 10,000 parts, an object can have about 80 GB.
	partSize, partsAtOnce = 8 << 20, 3
	uploadTries           = 6
	// abortTime is how long the removal of a failed upload's parts may take.
	abortTime = 10 * time.Second
)

// An Upload is an outfile.Destination: an object that appears whole or not at all.
type Upload struct {
	store  *store
	writer *blob.Writer
	abort  context.CancelFunc
}

// Destination returns the new object that a URL names, for a sink that exports.
// If it exists the run fails with loaderr.FileExists.
func Destination(url string, options *Options) (*Upload, error) {
	l, err := parse(url)
	if err != nil {
		return nil, err
	}
	if _, last := path.Split(l.key); last == "" || strings.ContainsAny(l.key, wildcards) {
		return nil, badURL("it must name one object to write")
	}
	return &Upload{store: newStore(l, options, uploadTries)}, nil
}

// Create starts the upload.
func (u *Upload) Create(ctx context.Context) error {
	b, err := u.store.bucket(ctx)
	if err != nil {
		return err
	}
	if _, err := b.Attributes(ctx, u.store.key); err == nil {
		return u.exists()
	} else if !isMissing(err) {
		return u.explain(err)
	}
	ctx, u.abort = context.WithCancel(ctx)
	u.writer, err = b.NewWriter(ctx, u.store.key, &blob.WriterOptions{
		ContentType: "application/octet-stream",
		// OSS has no If-None-Match for uploads.
		IfNotExist: u.store.scheme == "s3",
		BeforeWrite: func(as func(any) bool) error {
			// s3blob's own uploader leaves its parts behind when its context ends.
			if uploader := new(transfermanager.Client); as(&uploader) {
				*uploader = *transfermanager.New(u.store.client, func(o *transfermanager.Options) {
					o.PartSizeBytes, o.MultipartUploadThreshold, o.Concurrency, o.FailTimeout = partSize, partSize, partsAtOnce, abortTime
					o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
				})
			}
			return nil
		},
	})
	if err != nil {
		u.abort()
	}
	return u.explain(err)
}

// Write adds bytes that nobody can see yet.
func (u *Upload) Write(data []byte) (int, error) {
	n, err := u.writer.Write(data)
	return n, u.explain(err)
}

// Commit makes the object appear.
func (u *Upload) Commit() error {
	defer func() { u.writer = nil }()
	return u.explain(u.writer.Close())
}

// Close removes the parts of an upload that was not committed.
func (u *Upload) Close() error {
	if u.abort(); u.writer != nil {
		_ = u.writer.Close() // It reports that it was aborted.
		u.writer = nil
	}
	return nil
}

func (u *Upload) exists() error {
	return loaderr.New(loaderr.FileExists, "Object %s already exists; remove it or choose another name", loaderr.Quote(u.store.nameOf(u.store.key)))
}

func (u *Upload) explain(err error) error {
	if status, _ := answerOf(err); status == http.StatusPreconditionFailed {
		return u.exists()
	}
	if err = u.store.explain(err, u.store.key); errors.As(err, new(unavailableError)) {
		return loaderr.New(loaderr.CodeOf(err), "Cannot write %s: %w", loaderr.Quote(u.store.nameOf(u.store.key)), err)
	}
	return err
}
