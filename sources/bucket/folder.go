package bucket

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"golang.org/x/sync/errgroup"

	"github.com/directload/directload/loaderr"
)

// A Folder is the objects beneath a URL, for work in progress. It is safe for concurrent use.
type Folder struct {
	store  *store
	prefix string
}

// OpenFolder returns the folder that a URL names. It need not hold anything yet.
func OpenFolder(url string, options *Options) (*Folder, error) {
	l, err := parse(url)
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(l.key, wildcards) {
		return nil, badURL("it must name a folder, with no wildcard")
	}
	f := &Folder{store: newStore(l, options, uploadTries), prefix: l.key}
	if f.prefix != "" && !strings.HasSuffix(f.prefix, "/") {
		f.prefix += "/"
	}
	return f, nil
}

// WithoutKeys returns an s3:// URL of the same objects, which takes its keys from the AWS settings.
func WithoutKeys(url string) (string, error) {
	l, err := parse(url)
	if err != nil {
		return "", err
	}
	model := map[bool]string{true: "path_style", false: "virtual_hosted_style"}[l.pathStyle]
	return "s3://" + l.bucket + "/" + l.key + "?host=" + l.endpoint + "&s3_region=" + l.region + "&addressing_model=" + model, nil
}

// Put makes or replaces an object in one request, so that it appears whole or not at all.
func (f *Folder) Put(ctx context.Context, name string, data []byte) error {
	key := f.prefix + name
	_, err := f.store.bucket(ctx)
	if err == nil {
		// Over plain HTTP the SDK would hash the whole body, which it does not over TLS.
		_, err = f.store.client.PutObject(ctx, &s3.PutObjectInput{Bucket: &f.store.location.bucket, Key: &key, Body: bytes.NewReader(data)},
			s3.WithAPIOptions(v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware))
	}
	return f.explain(err, key)
}

// Open returns length bytes of an object from offset on, or with length -1 the
// rest. If there is no such object the error is fs.ErrNotExist.
func (f *Folder) Open(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	b, err := f.store.bucket(ctx)
	if err != nil {
		return nil, err
	}
	body, err := b.NewRangeReader(ctx, f.prefix+name, offset, length, nil)
	if err != nil {
		return nil, f.explain(err, f.prefix+name)
	}
	return body, nil
}

// List returns the sorted names of all objects beneath a subfolder, without its own.
func (f *Folder) List(ctx context.Context, subfolder string) (names []string, _ error) {
	b, err := f.store.bucket(ctx)
	if err != nil {
		return nil, err
	}
	prefix := f.prefix + subfolder + "/"
	for listing := b.List(&blob.ListOptions{Prefix: prefix}); ; {
		listed, err := listing.Next(ctx)
		if err == io.EOF { //nolint:errorlint // A wrapped one is a broken connection.
			slices.Sort(names)
			return names, nil
		} else if err != nil {
			return nil, f.explain(err, prefix)
		}
		if name, beneath := strings.CutPrefix(listed.Key, prefix); beneath {
			names = append(names, name)
		}
	}
}

// Remove removes an object, if there is one.
func (f *Folder) Remove(ctx context.Context, name string) error {
	key := f.prefix + name
	_, err := f.store.bucket(ctx)
	if err == nil {
		_, err = f.store.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &f.store.location.bucket, Key: &key})
	}
	if err = f.explain(err, key); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// RemoveAll removes all objects beneath a subfolder.
func (f *Folder) RemoveAll(ctx context.Context, subfolder string) error {
	names, err := f.List(ctx, subfolder)
	if err != nil {
		return err
	}
	removing, ctx := errgroup.WithContext(ctx)
	removing.SetLimit(requests)
	for _, name := range names {
		removing.Go(func() error { return f.Remove(ctx, subfolder+"/"+name) })
	}
	return removing.Wait()
}

func (f *Folder) explain(err error, key string) error {
	if _, code := answerOf(err); isMissing(err) && code != "NoSuchBucket" {
		return &loaderr.Error{Code: loaderr.NoSuchFile, Message: "Object " + loaderr.Quote(f.store.nameOf(key)) + " does not exist", Cause: fs.ErrNotExist}
	}
	if err = f.store.explain(err, key); errors.As(err, new(unavailableError)) {
		return loaderr.New(loaderr.ReadFailed, "Cannot reach %s: %w", loaderr.Quote(f.store.nameOf(key)), err)
	}
	return err
}
