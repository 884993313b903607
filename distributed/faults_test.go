package distributed_test

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/directload/directload"
	"github.com/directload/directload/distributed"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/internal/testkit/s3test"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/sources/bucket"
	"github.com/directload/directload/table"
)

func TestBadDataIsNotTriedAgainAndStopsLaterSplits(t *testing.T) {
	r := newRig(t, items)
	r.SplitSize, r.InFlight = 200, 2
	_, err := r.load("items", []string{r.write("in", "id,name\nconfidential,x\n"+itemsCSV(1000, "n"))}, csv, directload.LoadOptions{})
	rowtest.Fails(t, err, loaderr.BadValue, "line 2", "confidential")
	if r.tries["sort"] > 20 || r.tries["merge"] > 0 || strings.Contains(r.carried.String(), "confidential") {
		t.Errorf("after %v, Temporal had carried %s", r.tries, &r.carried)
	}
}

func TestKeysStayWithTheirProcesses(t *testing.T) {
	b := s3test.New(t, map[string][]byte{"in/a.csv": []byte(itemsCSV(300, "confidential")), "staging/other": []byte("x"), "staging-2/other": []byte("x")})
	t.Setenv("AWS_ACCESS_KEY_ID", "of-the-worker")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "its-own-secret")
	var byWorkers, leaks atomic.Int64
	b, stop := b.Through(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.Contains(r.Header.Get("Authorization"), "of-the-worker") {
			byWorkers.Add(1)
		}
		if r.Method == http.MethodPut {
			body, _ := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(s3test.Secret)) || bytes.Contains(body, []byte(s3test.ID)) {
				leaks.Add(1)
			}
		}
		server.ServeHTTP(w, r)
	})
	defer stop()
	if s3test.RealHost() != "" {
		t.Skip("a real server knows no keys of the worker's")
	}
	r := newRig(t, items)
	r.Staging, r.SplitSize = b.URL("staging"), 2000
	result, err := r.Load(t.Context(), r.spread, "items", []string{strings.Replace(b.URL("in/"), "s3:", "oss:", 1)}, csv, nil)
	if err != nil || result.Stored != 300 || byWorkers.Load() == 0 || leaks.Load() > 0 {
		t.Fatalf("%+v, with %d requests by workers and %d keys staged: %v", result.Counts, byWorkers.Load(), leaks.Load(), err)
	}
	for _, secret := range []string{s3test.ID, s3test.Secret, "its-own-secret", "confidential", "a.csv"} {
		if carried := r.carried.String(); strings.Contains(carried, secret) || !strings.Contains(carried, b.Name) {
			t.Errorf("looking for %q in %s", secret, carried)
		}
	}
	all, err := bucket.Source(b.URL(""), nil)
	testkit.Check(t, err)
	if left, err := sources.List(t.Context(), all); err != nil || len(left) != 3 {
		t.Errorf("the bucket holds %v: %v", left, err)
	}
}

// runs returns the objects of runs in staging, without their indexes.
func (r *rig) runs() []string {
	paths, err := filepath.Glob(filepath.Join(r.stagingDir, "*", "*", "runs", "*-[0-9]"))
	testkit.Check(r.t, err)
	return paths
}

func TestDamageInStagingFailsTheLoad(t *testing.T) {
	for _, after := range []string{"sort", "merge"} {
		for name, spoil := range map[string]func([]byte) []byte{
			"changed":   func(data []byte) []byte { data[100] ^= 1; return data },
			"cut short": func(data []byte) []byte { return data[:len(data)-1] },
		} {
			t.Run(name+" after "+after, func(t *testing.T) {
				r := newRig(t, items)
				r.meddle = func(_ context.Context, activity string, try func() (any, error)) (any, error) {
					result, err := try()
					for _, path := range r.runs() {
						if data, readErr := os.ReadFile(path); activity == after && readErr == nil {
							_ = os.WriteFile(path, spoil(data), 0o600) // If this fails, the load succeeds.
						}
					}
					return result, err
				}
				_, err := r.Load(t.Context(), r.spread, "items", []string{r.write("in", itemsCSV(500, "n"))}, csv, nil)
				rowtest.Fails(t, err, loaderr.Corrupt, "in staging is damaged")
				if rows := rowsOf(t, r.spread, "items"); len(rows) > 0 || r.tries["merge"] > 8 {
					t.Errorf("%d rows were loaded, after %v", len(rows), r.tries)
				}
				r.wantNothingStaged()
			})
		}
	}
}

func TestAFileThatChangesFailsTheLoad(t *testing.T) {
	r := newRig(t, items)
	r.SplitSize, r.InFlight = 1000, 1
	path := r.write("in", itemsCSV(500, "n"))
	r.meddle = func(_ context.Context, _ string, try func() (any, error)) (any, error) {
		if r.tries["sort"] == 2 {
			r.write("in", itemsCSV(501, "n"))
		}
		return try()
	}
	_, err := r.Load(t.Context(), r.spread, "items", []string{path}, csv, nil)
	rowtest.Fails(t, err, loaderr.ReadFailed, "changed while")
	r.wantNothingStaged()
}

func TestCancellingLeavesNothingEvenOfAStraggler(t *testing.T) {
	r := newRig(t, items)
	ctx, cancel := context.WithCancel(t.Context())
	var straggling sync.WaitGroup
	reached, resume := make(chan struct{}), make(chan struct{})
	stall = func() { close(reached); <-resume }
	r.meddle = func(task context.Context, activity string, try func() (any, error)) (any, error) {
		if activity != "sort" {
			return try()
		}
		straggling.Go(func() { _, _ = try() })
		<-reached
		cancel()
		// The task goes on, as one does that Temporal has given up on.
		<-resume
		straggling.Wait()
		return nil, task.Err()
	}
	_, err := r.Load(ctx, r.spread, "items", []string{r.write("in", itemsCSV(500, "n"))}, stalling{csv}, nil)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	r.wantNothingStaged()
	close(resume)
	straggling.Wait()
	r.wantNothingStaged()
}

// stalling is a format whose tasks call stall when they have sorted their rows, before they stage the outcome.
type stalling struct{ distributed.Text }

var stall func()

func init() { gob.Register(stalling{}) }

func (stalling) Stops(*table.Table, *loaderr.Error) bool { return false }
func (stalling) Findings() []byte                        { stall(); return nil }
func (stalling) Found([]byte) error                      { return nil }

func TestWorkIsTakenUpOnlyByTheSameLoad(t *testing.T) {
	for _, changed := range []bool{false, true} {
		r := newRig(t, items)
		r.SplitSize = 1000
		files, left := []string{r.write("in", itemsCSV(500, "n"))}, filepath.Join(r.dir, "left")
		// What staging holds before the swap is what an owner that dies there leaves.
		_, err := r.Load(t.Context(), r.spread, "items", files, csv, &directload.LoadOptions{Label: "once", Check: func(context.Context, *directload.Snapshot) error {
			return errors.Join(errors.New("dead"), os.CopyFS(left, os.DirFS(r.stagingDir)))
		}})
		if err == nil || err.Error() != "dead" {
			t.Fatal(err)
		}
		testkit.Check(t, errors.Join(os.RemoveAll(r.stagingDir), os.Rename(left, r.stagingDir)))
		if clear(r.tries); changed {
			r.write("in", itemsCSV(600, "m"))
		}
		_, err = r.load("items", files, csv, directload.LoadOptions{Label: "once"})
		if err != nil || (len(r.tries) > 0) != changed {
			t.Errorf("with the file changed (%t) it ran %v: %v", changed, r.tries, err)
		}
	}
}

func TestOneTraceSpansOwnerAndWorkers(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)))
	defer otel.SetTracerProvider(noop.NewTracerProvider())
	r := newRig(t, items)
	files := []string{r.write("in", itemsCSV(10, "n"))}
	spans.Reset()
	_, err := r.Load(t.Context(), r.spread, "items", files, csv, nil)
	testkit.Check(t, err)
	inTrace, id := map[string]bool{}, r.spread.Jobs()[0].TraceID
	for _, span := range spans.Ended() {
		inTrace[span.Name()] = span.SpanContext().TraceID() == id
	}
	for _, name := range []string{"load", "plan task", "sort task", "decode", "merge task", "merge", "fetch", "swap"} {
		if !inTrace[name] {
			t.Errorf("span %q is not in the load's trace: %v", name, inTrace)
		}
	}
}

func TestMisuseIsRefused(t *testing.T) {
	r := newRig(t, items)
	files := []string{r.write("in", itemsCSV(10, "n"))}
	type unregistered struct{ distributed.Text }
	for text, change := range map[string]func(*distributed.Cluster, *distributed.Format){
		"no Client":                  func(c *distributed.Cluster, _ *distributed.Format) { c.Client = nil },
		"URL of a bucket":            func(c *distributed.Cluster, _ *distributed.Format) { c.Staging = r.stagingDir },
		"absolute path":              func(c *distributed.Cluster, _ *distributed.Format) { c.Staging = "file://staging" },
		"There is no staging folder": func(c *distributed.Cluster, _ *distributed.Format) { c.Staging += "/missing" },
		"from 1 to 1000":             func(c *distributed.Cluster, _ *distributed.Format) { c.InFlight = 2000 },
		"cannot be sent to workers":  func(_ *distributed.Cluster, f *distributed.Format) { *f = unregistered{csv} },
		"no Format":                  func(_ *distributed.Cluster, f *distributed.Format) { *f = nil },
	} {
		cluster, format := r.Cluster, distributed.Format(csv)
		change(&cluster, &format)
		if _, err := cluster.Load(t.Context(), r.spread, "items", files, format, nil); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
	r.wantNothingStaged()
}
