package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/directload/directload/internal/testkit/s3test"
)

// A cluster is worker processes, and the Temporal and S3 servers that .ci/temporal has started.
type cluster struct {
	entry
	temporal string
	bucket   *s3test.Bucket
	workers  [3]*exec.Cmd
	// workerCPU adds up the workers that have ended.
	workerCPU time.Duration
}

// onCluster makes a study of one that needs the servers. The input is in the bucket, in the folder all.
func onCluster(study func(c *cluster) error) func(entry) error {
	return func(e entry) (err error) {
		c := &cluster{entry: e, temporal: os.Getenv("DIRECTLOAD_TEMPORAL")}
		if c.temporal == "" || s3test.RealHost() == "" {
			return errors.New("run it beside Temporal and an S3 server, as .ci/temporal go run ./bench SUITE")
		}
		if c.bucket, err = s3test.Create(context.Background(), s3test.RealHost()); err != nil {
			return err
		}
		if err := upload(c.bucket, "all/", e.input); err != nil {
			return err
		}
		defer c.stopWorkers()
		return study(c)
	}
}

// startWorkers starts those that are not running. Their keys come from their environment, and their requests name them.
func (c *cluster) startWorkers() error {
	for i := range c.workers {
		if c.workers[i] != nil {
			continue
		}
		w := exec.Command(c.command, "worker", "--temporal", c.temporal, "--dir", c.dir)
		w.Env = append(os.Environ(), "AWS_ACCESS_KEY_ID="+s3test.ID, "AWS_SECRET_ACCESS_KEY="+s3test.Secret, "AWS_SDK_UA_APP_ID="+workerName(i))
		log, err := w.StderrPipe()
		if err := cmp.Or(err, w.Start()); err != nil {
			return err
		}
		c.workers[i] = w
		lines := bufio.NewReader(log)
		if line, _ := lines.ReadString('\n'); !strings.Contains(line, "Started Worker") {
			return fmt.Errorf("a worker did not start: %s", line)
		}
		go func() { _, _ = io.Copy(io.Discard, lines) }()
	}
	return nil
}

func workerName(i int) string { return fmt.Sprint("worker-", i) }

func (c *cluster) stopWorker(i int) {
	if w := c.workers[i]; w != nil {
		_, _ = w.Process.Signal(syscall.SIGTERM), w.Wait() // It may have been killed.
		c.workers[i], c.workerCPU = nil, c.workerCPU+cpuOf(w)
	}
}

func (c *cluster) stopWorkers() {
	for i := range c.workers {
		c.stopWorker(i)
	}
}

func cpuOf(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// serverCPU returns the time of the server whose process id is in a variable. Off Linux it is 0.
func serverCPU(variable string) time.Duration {
	const userField, tick = 13, 10 * time.Millisecond
	stat, err := os.ReadFile("/proc/" + os.Getenv(variable) + "/stat")
	if err != nil || os.Getenv(variable) == "" {
		return 0
	}
	fields := strings.Fields(string(stat))
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[userField+1])
	return time.Duration(user+system) * tick
}

// newStore returns a directory that holds an empty table t.
func (c *cluster) newStore(name string) (string, error) {
	dir := filepath.Join(c.dir, name)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	return dir, finish(c.script(c.plainCreate("t"))(dir))
}

// load returns the command that loads folders of a bucket.
func (c *cluster) load(dir string, b *s3test.Bucket, folders []string, flags ...string) *exec.Cmd {
	args := []string{"load", "--json", "--dir", dir, "--table", "t", "--no-header", "--delimiter", c.data.format.FieldTerminator, "--null", `\N`}
	for _, folder := range folders {
		args = append(args, b.URL(folder+"/"))
	}
	return exec.Command(c.command, append(args, flags...)...)
}

func (c *cluster) spreadFlags(b *s3test.Bucket, more ...string) []string {
	return append([]string{"--temporal", c.temporal, "--staging", b.URL("staging")}, more...)
}

// counts are those that a load prints.
type counts struct {
	Read, Loaded, Replaced, Skipped, Rejected int64
	AlreadyLoaded                             string `json:"already_loaded"`
}

func countsOf(load *exec.Cmd) (c counts, _ error) {
	var messages bytes.Buffer
	load.Stderr = &messages
	out, err := load.Output()
	if err != nil {
		return c, fmt.Errorf("%w\n%s", err, &messages)
	}
	return c, json.Unmarshal(out, &c)
}

func (c *cluster) wantNothingStaged() error {
	listed, err := c.bucket.Client.ListObjectsV2(context.Background(), &s3.ListObjectsV2Input{Bucket: &c.bucket.Name, Prefix: new("staging/")})
	if err == nil && len(listed.Contents) > 0 {
		return fmt.Errorf("staging still holds %d objects, such as %s", len(listed.Contents), *listed.Contents[0].Key)
	}
	return err
}

// A history is what Temporal says of one run of a workflow.
type history struct {
	Execution struct{ WorkflowID, RunID string }
	Events    int64 `json:"historyLength,string"`
	Bytes     int64 `json:"historySizeBytes,string"`
}

func (c *cluster) askTemporal(args ...string) ([]byte, error) {
	return exec.Command("temporal", append(args, "--address", c.temporal, "--output", "json")...).Output()
}

func (c *cluster) histories(since time.Time) (all []history, _ error) {
	out, err := c.askTemporal("workflow", "list", "--query", fmt.Sprintf("StartTime >= %q", since.UTC().Format(time.RFC3339Nano)))
	return all, cmp.Or(err, json.Unmarshal(out, &all))
}
