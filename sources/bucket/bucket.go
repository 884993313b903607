// Package bucket reads and writes objects in S3, OSS and other stores that speak
// the S3 protocol. Only a program that imports it links the AWS SDK.
//
//	oss://bucket/dir/part-*.csv?host=oss-cn-hangzhou.aliyuncs.com&access_id=ID&access_key=KEY
//	s3://bucket/dir/?host=http://127.0.0.1:9000&access_id=ID&access_key=KEY
//	s3://bucket/orders.parquet
//
// An s3:// URL without keys uses the usual AWS settings. Further parameters are
// s3_region and addressing_model. No error or object name holds a key.
package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/sources"
)

// Options tune the use of a bucket. The zero value, or nil, gives the defaults.
type Options struct {
	// Patience is how long the server may stay silent before a request is tried again; by default 20 seconds.
	Patience time.Duration
}

const (
	requests  = 32
	rangeSize = 8 << 20
	wildcards = "*?"
)

// Source returns the objects that a URL names, in sorted order: one object, all
// beneath a folder that are not sources.Hidden, or those that match the * and ?
// of its last part. No match is an error, and so is an object that changes while it is read.
func Source(url string, options *Options) (sources.Source, error) {
	l, err := parse(url)
	if err != nil {
		return nil, err
	}
	if folder, _ := path.Split(l.key); strings.ContainsAny(folder, wildcards) {
		return nil, loaderr.New(loaderr.NotSupported, "A wildcard in a folder of a bucket is not supported: name the folder above it to load all beneath")
	}
	// sources.Read tries again itself.
	return &source{newStore(l, options, 1)}, nil
}

type source struct{ *store }

func (*source) Pace() sources.Pace { return sources.Pace{Requests: requests, RangeSize: rangeSize} }

func (s *source) List(ctx context.Context) ([]sources.Object, error) {
	objects, err := s.list(ctx)
	if err == nil && len(objects) == 0 {
		return nil, loaderr.New(loaderr.NoSuchFile, "No object matches %s", loaderr.Quote(s.nameOf(s.key)))
	}
	if err = s.explain(err, s.key); errors.As(err, new(unavailableError)) {
		err = fmt.Errorf("%s: %w", loaderr.Quote(s.nameOf(s.key)), err)
	}
	return objects, err
}

var literalBrackets = strings.NewReplacer(`\`, `\\`, `[`, `\[`)

func (s *source) list(ctx context.Context) ([]sources.Object, error) {
	b, err := s.bucket(ctx)
	if err != nil {
		return nil, err
	}
	folder, last := path.Split(s.key)
	if at := strings.IndexAny(last, wildcards); at >= 0 {
		return s.listMatches(ctx, b, &blob.ListOptions{Prefix: folder + last[:at], Delimiter: "/"}, func(key string) bool {
			matches, _ := path.Match(literalBrackets.Replace(last), key[len(folder):])
			return matches
		})
	}
	if last != "" {
		attributes, err := b.Attributes(ctx, s.key)
		if err == nil {
			return []sources.Object{{Name: s.nameOf(s.key), Size: attributes.Size, Version: attributes.ETag}}, nil
		}
		if !isMissing(err) {
			return nil, err
		}
		folder = s.key + "/"
	}
	return s.listMatches(ctx, b, &blob.ListOptions{Prefix: folder}, func(key string) bool { return !sources.Hidden(key[len(folder):]) })
}

func (s *source) listMatches(ctx context.Context, b *blob.Bucket, options *blob.ListOptions, matches func(key string) bool) (objects []sources.Object, _ error) {
	for listing := b.List(options); ; {
		listed, err := listing.Next(ctx)
		if err == io.EOF { //nolint:errorlint // A wrapped one is a broken connection.
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		// Consoles and Hadoop mark folders with empty objects.
		isFolder := listed.IsDir || strings.HasSuffix(listed.Key, "/") || strings.HasSuffix(listed.Key, "_$folder$")
		var details types.Object
		if !isFolder && strings.HasPrefix(listed.Key, options.Prefix) && matches(listed.Key) && listed.As(&details) {
			objects = append(objects, sources.Object{Name: s.nameOf(listed.Key), Size: listed.Size, Version: aws.ToString(details.ETag)})
		}
	}
}

func (s *source) Open(ctx context.Context, object sources.Object, offset, length int64) (io.ReadCloser, error) {
	key := strings.TrimPrefix(object.Name, s.nameOf(""))
	b, err := s.bucket(ctx)
	if err != nil {
		return nil, err
	}
	body, err := b.NewRangeReader(ctx, key, offset, length, &blob.ReaderOptions{BeforeRead: func(as func(any) bool) error {
		if request := new(s3.GetObjectInput); as(&request) && object.Version != "" {
			request.IfMatch = &object.Version
		}
		return nil
	}})
	if err != nil {
		return nil, s.explain(err, key)
	}
	// Not every store heeds If-Match, nor every proxy a range.
	var response s3.GetObjectOutput
	body.As(&response)
	switch version := strings.Trim(aws.ToString(response.ETag), `"`); {
	case version != "" && object.Version != "" && version != strings.Trim(object.Version, `"`), body.Size() != object.Size:
		err = s.changed(key)
	case offset > 0 && response.ContentRange == nil:
		err = loaderr.New(loaderr.ReadFailed, "Cannot read %s: the server does not answer requests for a range", loaderr.Quote(object.Name))
	default:
		return body, nil
	}
	_ = body.Close() // It was not read.
	return nil, err
}
