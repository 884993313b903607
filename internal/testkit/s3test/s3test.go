// Package s3test gives tests and benchmarks an S3 server, and a proxy that makes it slow or unreliable.
package s3test

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"golang.org/x/sync/errgroup"
)

// The keys that .ci/s3 gives its server.
const (
	ID     = "dummy-id"
	Secret = "dummy/secret+key"
)

// RealHost returns the address of the server that .ci/s3 has started, or nothing.
func RealHost() string { return os.Getenv("DIRECTLOAD_S3_HOST") }

// A Bucket is a new one on a server.
type Bucket struct {
	Host, Name string
	Client     *s3.Client
}

// Create makes a bucket on the server at host.
func Create(ctx context.Context, host string) (*Bucket, error) {
	b := &Bucket{Host: host, Name: strings.ToLower(rand.Text()), Client: s3.New(s3.Options{
		Region: "us-east-1", BaseEndpoint: &host, UsePathStyle: true,
		Credentials: credentials.NewStaticCredentialsProvider(ID, Secret, ""),
		HTTPClient:  &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	})}
	_, err := b.Client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &b.Name})
	return b, err
}

// New returns a bucket that holds files, on the RealHost or else on a server in this process.
func New(t *testing.T, files map[string][]byte) *Bucket {
	t.Helper()
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	host := RealHost()
	if host == "" {
		server := httptest.NewServer(gofakes3.New(s3mem.New()).Server())
		t.Cleanup(server.Close)
		host = server.URL
	}
	b, err := Create(t.Context(), host)
	if err == nil {
		err = b.Put(t.Context(), files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// Put adds or replaces objects.
func (b *Bucket) Put(ctx context.Context, files map[string][]byte) error {
	var uploads errgroup.Group
	uploads.SetLimit(8)
	for key, content := range files {
		uploads.Go(func() error {
			_, err := b.Client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.Name, Key: aws.String(key), Body: bytes.NewReader(content)})
			return err
		})
	}
	return uploads.Wait()
}

// URL returns that of a key, a folder or a wildcard.
func (b *Bucket) URL(key string) string {
	return "s3://" + b.Name + "/" + key + "?host=" + b.Host + "&access_id=" + ID + "&access_key=" + Secret
}

// Through returns the bucket behind a proxy, which the caller stops. Each
// request goes to meddle, and reaches the server only if that hands it on.
func (b *Bucket) Through(meddle func(w http.ResponseWriter, r *http.Request, server http.Handler)) (_ *Bucket, stop func()) {
	target, _ := url.Parse(b.Host) // Create has used it.
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	// The Host header stays the proxy's, since it is signed.
	server := httputil.NewSingleHostReverseProxy(target)
	server.Transport, server.ErrorLog = transport, log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { meddle(w, r, server) }))
	return &Bucket{Host: proxy.URL, Name: b.Name, Client: b.Client}, func() {
		proxy.Close()
		transport.CloseIdleConnections()
	}
}
