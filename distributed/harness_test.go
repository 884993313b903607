package distributed_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"go.uber.org/goleak"

	"github.com/directload/directload"
	"github.com/directload/directload/distributed"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/table"
)

// Temporal's test environment abandons an activity that is waiting for its next try when the workflow ends.
func TestMain(m *testing.M) {
	const environment = "go.temporal.io/sdk/internal.(*testWorkflowEnvironmentImpl)."
	testkit.Main(m, goleak.IgnoreTopFunction(environment+"executeActivityWithRetryForTest"), goleak.IgnoreTopFunction(environment+"ExecuteActivity.func2"))
}

// A service is a Temporal client whose workflows run in the test environment, on one worker.
type service struct {
	client.Client
	interceptor.WorkerInterceptorBase
	worker *distributed.Worker
	// meddle, if set, stands between Temporal and each try of an activity.
	meddle func(ctx context.Context, name string, try func() (any, error)) (any, error)

	// trying is held for reading by each activity that runs with no meddling.
	trying sync.RWMutex

	mu  sync.Mutex
	run *workflowRun
	// carried is all that has passed through Temporal, and tries counts the activities by name.
	carried strings.Builder
	tries   map[string]int
}

type workflowRun struct {
	client.WorkflowRun
	env  *testsuite.TestWorkflowEnvironment
	done chan struct{}
	err  error
}

func (r *workflowRun) Get(ctx context.Context, _ any) error {
	select {
	case <-r.done:
		return r.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *service) environment() *testsuite.TestWorkflowEnvironment {
	suite := &testsuite.WorkflowTestSuite{}
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment().SetTestTimeout(time.Minute)
	env.SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{s}, DeadlockDetectionTimeout: time.Minute})
	env.SetDataConverter(converter.NewCodecDataConverter(converter.GetDefaultDataConverter(), s))
	s.worker.Register(env)
	return env
}

func (s *service) ExecuteWorkflow(_ context.Context, _ client.StartWorkflowOptions, name any, args ...any) (client.WorkflowRun, error) {
	run := &workflowRun{env: s.environment(), done: make(chan struct{})}
	s.run = run
	go func() {
		defer close(run.done)
		run.env.ExecuteWorkflow(name, args...)
		if run.err = run.env.GetWorkflowError(); workflow.IsContinueAsNewError(run.err) {
			run.err = errors.New("the test has too many tasks")
		}
	}()
	return run, nil
}

func (s *service) GetWorkflow(context.Context, string, string) client.WorkflowRun { return s.run }

func (s *service) CancelWorkflow(context.Context, string, string) error {
	if s.run == nil {
		return errors.New("there is no such workflow")
	}
	s.run.env.CancelWorkflow()
	return nil
}

func (*service) TerminateWorkflow(context.Context, string, string, string, ...any) error { return nil }

func (*service) QueryWorkflow(context.Context, string, string, string, ...any) (converter.EncodedValue, error) {
	return nil, errors.New("the test environment cannot be asked while it runs")
}

func (s *service) carry(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.carried.WriteString(text)
}

func (s *service) Encode(payloads []*common.Payload) ([]*common.Payload, error) {
	for _, p := range payloads {
		s.carry(string(p.Data))
	}
	return payloads, nil
}

func (*service) Decode(payloads []*common.Payload) ([]*common.Payload, error) { return payloads, nil }

func (s *service) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &meddler{interceptor.ActivityInboundInterceptorBase{Next: next}, s}
}

type meddler struct {
	interceptor.ActivityInboundInterceptorBase
	*service
}

func (m *meddler) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (result any, err error) {
	name := activity.GetInfo(ctx).ActivityType.Name
	m.mu.Lock()
	m.tries[name]++
	m.mu.Unlock()
	try := func() (any, error) { return m.Next.ExecuteActivity(ctx, in) }
	if m.meddle == nil {
		m.trying.RLock()
		defer m.trying.RUnlock()
		result, err = try()
	} else {
		result, err = m.meddle(ctx, name, try)
	}
	m.carry(fmt.Sprint(err))
	return result, err
}

// A rig is a cluster whose staging is a folder, and two databases: one for its loads, and one for the same loads done locally.
type rig struct {
	t testkit.T
	distributed.Cluster
	*service
	dir, stagingDir string
	spread, local   *directload.DB
}

const bystander = "directload-of-another/current"

func newRig(t testkit.T, defs ...table.Definition) *rig {
	t.Helper()
	dir, err := os.MkdirTemp("", "directload-test-")
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, os.RemoveAll(dir)) })
	r := &rig{t: t, service: &service{tries: map[string]int{}}, dir: dir, stagingDir: filepath.Join(dir, "staging")}
	r.write("staging/"+bystander, "not ours")
	options := func() *directload.Options {
		return &directload.Options{FS: vfs.NewMem(), Workers: 2, MemoryLimit: 128 << 20, Allocator: testkit.Allocator(t)}
	}
	working := distributed.WorkerOptions{Options: *options()}
	working.TempDir = dir
	r.worker, err = distributed.NewWorker(&working)
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, r.worker.Close()) })
	for _, db := range []**directload.DB{&r.spread, &r.local} {
		*db, err = directload.Open("db", options())
		testkit.Check(t, err)
		t.Cleanup(func() { testkit.Check(t, (*db).Close()) })
		for _, def := range defs {
			testkit.Check(t, (*db).CreateTable(def))
		}
	}
	r.Cluster = distributed.Cluster{Client: r.service, Staging: "file://" + filepath.ToSlash(r.stagingDir), InFlight: 3}
	return r
}

func (r *rig) write(name, content string) (path string) {
	path = filepath.Join(r.dir, name)
	testkit.Check(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	testkit.Check(r.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// staged lists the files and folders in staging, but for the bystander, which must be there.
func (r *rig) staged() (names []string) {
	r.t.Helper()
	_, err := os.Stat(filepath.Join(r.stagingDir, bystander))
	testkit.Check(r.t, err)
	testkit.Check(r.t, fs.WalkDir(os.DirFS(r.stagingDir), ".", func(name string, _ fs.DirEntry, err error) error {
		if name != "." && !strings.HasPrefix(bystander, name) {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func (r *rig) wantNothingStaged() {
	r.t.Helper()
	// Unlike a server, the test environment ends a workflow without waiting for the tasks that it cancelled.
	r.trying.Lock()
	defer r.trying.Unlock()
	if left := r.staged(); len(left) > 0 {
		r.t.Errorf("staging still holds %q", left)
	}
}

func rowsOf(t testkit.T, db *directload.DB, name string) (rows []string) {
	t.Helper()
	def, err := db.Table(name)
	if errors.Is(err, loaderr.UnknownTable) {
		return []string{"there is no table"}
	}
	testkit.Check(t, err)
	for batch, err := range db.Scan(context.Background(), name, directload.Query{}) {
		testkit.Check(t, err)
		for row := range int(batch.NumRows()) {
			line := ""
			for i, c := range def.Columns() {
				line += fmt.Sprintf("%q ", c.Type.Datum(batch.Column(i), row).String())
			}
			rows = append(rows, line)
		}
	}
	return rows
}

func wantSame(t testkit.T, what string, got, want []string) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			t.Fatal(fmt.Sprintf("%s differ at %d of %d and %d:\nspread %.400q\n local %.400q", what, i, len(got), len(want), got[i:min(i+2, len(got))], want[i:min(i+2, len(want))]))
		}
	}
}

// describe runs a load, and spells out all that its caller learns.
func describe(options directload.LoadOptions, load func(*directload.LoadOptions) (directload.Result, error)) (told []string, _ directload.Result, _ error) {
	spell := func(bad *loaderr.Error) string {
		return fmt.Sprint(int(bad.Code), bad.Error(), bad.Row, errors.Is(bad, loaderr.OutsidePartitions))
	}
	options.Rejects = func(bad *loaderr.Error) error { told = append(told, spell(bad)); return nil }
	result, err := load(&options)
	if options.MaxErrors == math.MaxInt64 {
		// With so large an allowance, duplicates come by the batch.
		slices.Sort(told)
	}
	if bad, ok := errors.AsType[*loaderr.Error](err); ok {
		return append(told, "failed: "+spell(bad)), result, err
	}
	counts := result.Counts
	counts.SpilledBytes = 0
	return append(told, fmt.Sprintf("%+v, already %t: %v", counts, result.AlreadyLoaded != nil, err)), result, err
}

// load does a load both ways, and fails the test unless rows, counts, bad rows and error are the same.
func (r *rig) load(name string, files []string, format distributed.Format, options directload.LoadOptions) (directload.Result, error) {
	r.t.Helper()
	ctx := context.Background()
	want, _, _ := describe(options, func(o *directload.LoadOptions) (directload.Result, error) {
		return r.local.Load(ctx, name, format.Input(sources.Files(files...)), o)
	})
	got, result, err := describe(options, func(o *directload.LoadOptions) (directload.Result, error) {
		return r.Load(ctx, r.spread, name, files, format, o)
	})
	wantSame(r.t, "the outcomes", got, want)
	wantSame(r.t, "the rows", rowsOf(r.t, r.spread, name), rowsOf(r.t, r.local, name))
	r.wantNothingStaged()
	return result, err
}
