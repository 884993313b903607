package bucket_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/klauspost/compress/gzip"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/internal/testkit/s3test"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks/outfile"
	parquetsink "github.com/directload/directload/sinks/parquet"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/sources/bucket"
	"github.com/directload/directload/sources/parquet"
	"github.com/directload/directload/sources/sourcetest"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

func open(t *testing.T, url string) sources.Source {
	t.Helper()
	source, err := bucket.Source(url, nil)
	testkit.Check(t, err)
	return source
}

func through(t *testing.T, b *s3test.Bucket, meddle func(http.ResponseWriter, *http.Request, http.Handler)) *s3test.Bucket {
	proxied, stop := b.Through(meddle)
	t.Cleanup(stop)
	return proxied
}

func list(t *testing.T, url string) (keys []string, _ error) {
	objects, err := sources.List(t.Context(), open(t, url))
	for _, object := range objects {
		keys = append(keys, strings.SplitN(object.Name, "/", 4)[3])
	}
	return keys, err
}

// fails is rowtest.Fails for an error that must not give a key away.
func fails(t *testing.T, err error, code loaderr.Code, texts ...string) {
	t.Helper()
	rowtest.Fails(t, err, code, texts...)
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if told := fmt.Sprintf("%+v", cause); strings.Contains(told, "dummy") || strings.Contains(told, "secret") {
			t.Errorf("a key shows in: %s", told)
		}
	}
}

func TestConformance(t *testing.T) {
	sourcetest.Run(t, func(t *testing.T, files map[string][]byte) sources.Source {
		return open(t, s3test.New(t, files).URL(""))
	})
}

func TestObjectsFoldersAndWildcards(t *testing.T) {
	files := map[string][]byte{}
	for _, key := range []string{"d/b.csv", "d/a.csv", "d/a[1].csv", "d/c.txt", "d/k=1/x.csv", "d/_SUCCESS", "d/.a.crc", "d/_temporary/y.csv", "d2/z.csv"} {
		files[key] = []byte("1\n")
	}
	b := s3test.New(t, files)
	for key, want := range map[string]string{
		"d/a.csv":    "d/a.csv",
		"d/_SUCCESS": "d/_SUCCESS",
		"d":          "d/a.csv d/a[1].csv d/b.csv d/c.txt d/k=1/x.csv",
		"d/k=1/":     "d/k=1/x.csv",
		"d/*.csv":    "d/a.csv d/a[1].csv d/b.csv",
		"d/?.csv":    "d/a.csv d/b.csv",
		"d/*[1]*":    "d/a[1].csv",
	} {
		keys, err := list(t, b.URL(key))
		rowtest.Equal(t, keys, err, strings.Fields(want)...)
	}
	for _, key := range []string{"d/a", "e/", "d/*.parquet"} {
		_, err := list(t, b.URL(key))
		fails(t, err, loaderr.NoSuchFile, "s3://"+b.Name+"/"+key)
	}
	keys, err := list(t, strings.Replace(b.URL("d2/"), "s3://", "OSS://", 1)+"&addressing_model=path_style")
	rowtest.Equal(t, keys, err, "d2/z.csv")
	b.Name += "x"
	_, err = list(t, b.URL("d/a.csv"))
	fails(t, err, loaderr.NoSuchFile, b.Name)
}

func TestListsPastOnePage(t *testing.T) {
	files, want := map[string][]byte{}, make([]string, 1010)
	for i := range want {
		want[i] = fmt.Sprintf("part-%04d", i)
		files[want[i]] = []byte("1")
	}
	keys, err := list(t, s3test.New(t, files).URL("part-*"))
	rowtest.Equal(t, keys, err, want...)
}

var columns = []table.Column{{Name: "id", Type: value.Int64}, {Name: "noise", Type: value.String}}

func sample(count int) (csv []byte, rows []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range count {
		rows = append(rows, fmt.Sprintf("%d|%x%x", i, random.Uint64(), random.Uint64()))
	}
	return []byte(strings.ReplaceAll(strings.Join(rows, "\n"), "|", ",")), rows
}

func decoded(source sources.Source) *pipeline.Pipeline {
	return pipeline.Decode(sources.Read(source, nil), text.Decoder(text.CSV(false), columns, value.Options{}))
}

func loadText(t *testing.T, source sources.Source) ([]string, error) {
	return rowtest.Rows(t, decoded(source), rowtest.Table(t, columns...), pipeline.Options{EdgeBytes: 64 << 10})
}

// A cutter passes on the first bytes of a body, and then calls end and drops the connection.
type cutter struct {
	http.ResponseWriter
	left int
	end  func()
}

func (c *cutter) Write(p []byte) (int, error) {
	n, err := c.ResponseWriter.Write(p[:min(len(p), c.left)])
	if c.left -= n; n < len(p) {
		_ = http.NewResponseController(c.ResponseWriter).Flush()
		c.end()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

// unreliable fails the first try of each request, each time in the next of four ways.
func unreliable(t *testing.T, b *s3test.Bucket) (_ *s3test.Bucket, faults *atomic.Int64) {
	var tried sync.Map
	faults = new(atomic.Int64)
	return through(t, b, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		// A body that is resumed keeps its end.
		_, end, _ := strings.Cut(r.Header.Get("Range"), "-")
		if _, again := tried.LoadOrStore(r.Method+r.URL.String()+end, true); again {
			server.ServeHTTP(w, r)
			return
		}
		stall := func() { <-r.Context().Done() }
		switch fault := faults.Add(1) % 4; {
		case fault == 0 || r.Method != http.MethodGet:
			http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
		case fault == 1:
			server.ServeHTTP(&cutter{w, 101, func() {}}, r)
		case fault == 2:
			server.ServeHTTP(&cutter{w, 1001, stall}, r)
		default:
			stall()
		}
	}), faults
}

func TestCutsStallsAndRefusalsLeaveTheRowsTheSame(t *testing.T) {
	csv, want := sample(15_000)
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, err := zipper.Write(csv)
	testkit.Check(t, errors.Join(err, zipper.Close()))
	b, faults := unreliable(t, s3test.New(t, map[string][]byte{"text/a.csv": csv, "text/b.csv.gz": packed.Bytes()}))
	impatient, into := &bucket.Options{Patience: 400 * time.Millisecond}, rowtest.Table(t, columns...)

	source, err := bucket.Source(b.URL("text/"), impatient)
	testkit.Check(t, err)
	rows, err := loadText(t, source)
	rowtest.Equal(t, rows, err, append(want, want...)...)

	upload, err := bucket.Destination(b.URL("rows.parquet"), nil)
	testkit.Check(t, err)
	_, err = decoded(sources.Reader("rows", bytes.NewReader(csv))).To(parquetsink.New(upload, into.Schema())).Run(t.Context(), nil)
	testkit.Check(t, err)
	source, err = bucket.Source(b.URL("rows.parquet"), impatient)
	testkit.Check(t, err)
	rows, err = rowtest.Rows(t, pipeline.From(parquet.Read(source, into, match.Rules{}, value.Options{})), into, pipeline.Options{EdgeBytes: 128 << 10})
	rowtest.Equal(t, rows, err, want...)
	if faults.Load() < 16 {
		t.Errorf("there were only %d faults", faults.Load())
	}
}

func TestAnObjectThatChangesFailsTheLoad(t *testing.T) {
	b := s3test.New(t, map[string][]byte{"a.csv": []byte("1,old\n")})
	replacing := through(t, b, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodGet && b.Put(r.Context(), map[string][]byte{"a.csv": []byte("1,new\n")}) != nil {
			t.Error("the object was not replaced")
		}
		server.ServeHTTP(w, r)
	})
	_, err := loadText(t, open(t, replacing.URL("a.csv")))
	fails(t, err, loaderr.ReadFailed, "a.csv' changed")
}

func TestWrongKeysAreNotTriedAgain(t *testing.T) {
	var requests atomic.Int64
	b := through(t, s3test.New(t, map[string][]byte{"a.csv": nil}), func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		// The server in this process takes any key.
		if requests.Add(1); s3test.RealHost() == "" {
			http.Error(w, "<Error><Code>SignatureDoesNotMatch</Code><Message>"+s3test.ID+"</Message></Error>", http.StatusForbidden)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	for _, key := range []string{"a.csv", "*.csv"} {
		_, err := loadText(t, open(t, b.URL(key)+"-wrong"))
		fails(t, err, loaderr.AccessDenied, "check access_id and access_key", key)
	}
	upload, err := bucket.Destination(b.URL("b.csv")+"-wrong", nil)
	testkit.Check(t, err)
	if fails(t, upload.Create(t.Context()), loaderr.AccessDenied); requests.Load() != 3 {
		t.Errorf("there were %d requests", requests.Load())
	}
}

func TestAServerThatStaysDownIsWorthRetrying(t *testing.T) {
	b := through(t, s3test.New(t, nil), func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	_, err := list(t, b.URL("*"))
	var passing interface{ Temporary() bool }
	if fails(t, err, loaderr.ReadFailed, "503", b.Name); !errors.As(err, &passing) || !passing.Temporary() {
		t.Errorf("%v is not temporary", err)
	}
}

func TestAURLWithoutKeysUsesTheAWSSettings(t *testing.T) {
	b := s3test.New(t, map[string][]byte{"a.csv": []byte("1,a\n")})
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") && name != "AWS_EC2_METADATA_DISABLED" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "none"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "none"))
	t.Setenv("AWS_ENDPOINT_URL", b.Host)
	_, err := loadText(t, open(t, "s3://"+b.Name+"/?.csv"))
	fails(t, err, loaderr.AccessDenied, "AWS_ACCESS_KEY_ID")
	t.Setenv("AWS_ACCESS_KEY_ID", s3test.ID)
	t.Setenv("AWS_SECRET_ACCESS_KEY", s3test.Secret)
	rows, err := loadText(t, open(t, "s3://"+b.Name+"/?.csv"))
	rowtest.Equal(t, rows, err, "1|a")
}

func TestAnUploadAppearsWholeOrNotAtAll(t *testing.T) {
	b, broken, mebibyte := s3test.New(t, map[string][]byte{"old": nil}), errors.New("the scan broke"), bytes.Repeat([]byte{'x'}, 1<<20)
	export := func(key string, mebibytes int, end error) error {
		upload, err := bucket.Destination(b.URL(key), nil)
		testkit.Check(t, err)
		sink := outfile.Sink(upload, pipeline.Sink{Finish: func(context.Context, *pipeline.Output) error {
			for range mebibytes {
				if _, err := upload.Write(mebibyte); err != nil {
					return err
				}
			}
			return end
		}})
		_, err = pipeline.From(sources.Records(func(func(arrow.RecordBatch, error) bool) {})).To(sink).Run(t.Context(), nil)
		return err
	}
	fails(t, export("old", 1, nil), loaderr.FileExists, "/old")
	// An upload goes in parts of 8 MiB, and 16 leaves none to send at the end.
	for _, size := range []int{0, 1, 16, 17} {
		if err := export("failed", size, broken); !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
		testkit.Check(t, export(fmt.Sprint("size-", size), size, nil))
	}
	objects, err := sources.List(t.Context(), open(t, b.URL("")))
	var sizes []string
	for _, object := range objects {
		sizes = append(sizes, fmt.Sprint(filepath.Base(object.Name), " ", object.Size))
	}
	rowtest.Equal(t, sizes, err, "old 0", "size-0 0", "size-1 1048576", "size-16 16777216", "size-17 17825792")
	unfinished, err := b.Client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &b.Name})
	if testkit.Check(t, err); len(unfinished.Uploads) > 0 {
		t.Errorf("%d uploads have left their parts", len(unfinished.Uploads))
	}
}

func TestBadURLsAreNotQuoted(t *testing.T) {
	const keys = "access_id=dummy&access_key=secret"
	for url, code := range map[string]loaderr.Code{
		"oss://b/k":                                     loaderr.BadArgument,
		"oss://b/k?" + keys:                             loaderr.BadArgument,
		"s3://b/k?access_id=dummy":                      loaderr.BadArgument,
		"s3://dummy:secret@b/k":                         loaderr.BadArgument,
		"s3:///k?" + keys:                               loaderr.BadArgument,
		"s3://b/k&" + keys:                              loaderr.BadArgument,
		"s3://b/k?" + keys + "&secret":                  loaderr.BadArgument,
		"s3://b/k?" + keys + "?host=h":                  loaderr.BadArgument,
		"s3://b/k?" + keys + "&host=ftp://h":            loaderr.BadArgument,
		"s3://b/k?" + keys + "&addressing_model=secret": loaderr.BadArgument,
		"s3://b/k?host=h/access_key=secret":             loaderr.BadArgument,
		"/local?" + keys:                                loaderr.BadArgument,
		"s3://b/*/k?" + keys:                            loaderr.NotSupported,
		"cos://b/k?" + keys:                             loaderr.NotSupported,
		"s3://b/k?role_arn=secret":                      loaderr.NotSupported,
	} {
		_, err := bucket.Source(url, nil)
		fails(t, err, code)
	}
	_, err := bucket.Destination("s3://b/folder/?"+keys, nil)
	fails(t, err, loaderr.BadArgument, "one object")
}
