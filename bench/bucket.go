package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/directload/directload/internal/testkit/s3test"
)

func init() {
	addSuite("bucket", "lineitem from an S3 server, with and without a delay", shortLineitem, fromBucket)
}

// fromBucket loads each kind of input through two proxies, one of which holds
// back every request. They serve until the program ends.
func fromBucket(e entry) (contenders []*contender, _ error) {
	if s3test.RealHost() == "" {
		return []*contender{{name: "directload", missing: "run the benchmark beside an S3 server, as .ci/s3 go run ./bench bucket"}}, nil
	}
	b, err := s3test.Create(context.Background(), s3test.RealHost())
	if err != nil {
		return nil, err
	}
	limited := []string{"--memory-limit", "256MiB"}
	for _, kind := range []struct {
		name    string
		rewrite func() (string, error)
		flags   []string
	}{
		{"CSV", e.csvFile, nil}, {"zstd", e.zstdFile, nil}, {"Parquet", e.parquetFile, nil}, {"1,000 files", e.smallFiles, nil},
		{"CSV in 256 MiB", e.csvFile, limited}, {"Parquet in 256 MiB", e.parquetFile, limited},
	} {
		pattern, err := kind.rewrite()
		if err == nil {
			err = upload(b, kind.name+"/", pattern)
		}
		if err != nil {
			return nil, err
		}
		for _, delay := range []time.Duration{0, 30 * time.Millisecond} {
			delayed, _ := b.Through(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				time.Sleep(delay)
				server.ServeHTTP(w, r)
			})
			contenders = append(contenders, &contender{
				name:    fmt.Sprintf("%s, %d ms added", kind.name, delay.Milliseconds()),
				prepare: e.script(e.plainCreate("t")), load: e.loadFile(delayed.URL(kind.name+"/"), kind.flags...), dump: e.child("dump"),
			})
		}
	}
	return contenders, nil
}

// upload streams the files, since this program's own peak memory would count as that of its children.
func upload(b *s3test.Bucket, folder, pattern string) error {
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return err
	}
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = b.Client.PutObject(context.Background(), &s3.PutObjectInput{Bucket: &b.Name, Key: new(folder + filepath.Base(path)), Body: file})
		if _ = file.Close(); err != nil { // It was only read.
			return err
		}
	}
	return nil
}
