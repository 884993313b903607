package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/directload/directload/internal/testkit/s3test"
)

// A drill is loads into an empty table, which must end the same when the last of them is spread.
type drill struct {
	name string
	// before is loaded locally first. The folders are those of the bucket.
	before, folders []string
	flags           []string
	// fault, if set, sees each request to the bucket, and is true of the one at which its sender is killed.
	fault func(r request) bool
	// signal is for an owner that is not killed. again runs the load once more afterwards, and throughAPI from a Go program.
	signal            syscall.Signal
	again, throughAPI bool
}

// A request is one to the bucket. Merging is set from the first that stages a key range on.
type request struct {
	method, path      string
	byWorker, merging bool
}

func (r request) is(method, folder string) bool {
	return r.method == method && strings.Contains(r.path, folder)
}

func drills(rejects string) []drill {
	all, both, label := []string{"all"}, []string{"all", "changed"}, []string{"--label", "once"}
	return []drill{
		{name: "plain", folders: all},
		{name: "duplicates, replace", folders: both, flags: []string{"--on-duplicate", "replace"}},
		{name: "duplicates, ignore", folders: []string{"changed", "all"}, flags: []string{"--on-duplicate", "ignore"}},
		{name: "duplicates, rejected", folders: both, flags: []string{"--rejects", rejects}},
		{name: "populated, replace", before: []string{"changed"}, folders: both, flags: []string{"--on-duplicate", "replace"}},
		{name: "populated, ignore", before: []string{"changed"}, folders: all, flags: []string{"--on-duplicate", "ignore"}},
		{name: "populated, rejected", before: []string{"changed"}, folders: both, flags: []string{"--rejects", rejects}},
		{name: "worker killed while it sorts", folders: all, fault: func(r request) bool { return r.is(http.MethodPut, "/runs/") }},
		{name: "worker killed while it plans", folders: all, fault: func(r request) bool { return r.is(http.MethodPut, "/ranges/") }},
		{name: "worker killed while it merges", folders: all, fault: func(r request) bool { return r.merging && r.is(http.MethodPut, "/runs/") }},
		{name: "owner killed while it fetches", folders: all, flags: label, again: true, fault: func(r request) bool { return !r.byWorker && r.is(http.MethodGet, "/runs/") }},
		{name: "owner killed just before the swap", folders: all, again: true, throughAPI: true},
		{name: "owner killed just after the swap", folders: all, flags: label, again: true, fault: func(r request) bool { return !r.byWorker && r.is(http.MethodDelete, "/spec") }},
		{name: "owner killed while workers merge", folders: all, flags: label, again: true, signal: syscall.SIGKILL, fault: func(r request) bool { return r.merging }},
		{name: "owner interrupted", folders: all, flags: label, again: true, signal: syscall.SIGINT, fault: func(r request) bool { return r.is(http.MethodPut, "/runs/") }},
	}
}

// An ending is all that a drill compares.
type ending struct {
	counts
	rows, rejects digest
}

func spreadDrills(c *cluster) error {
	changed, err := c.changedFile()
	if err := cmp.Or(err, upload(c.bucket, "changed/", changed)); err != nil {
		return err
	}
	start, rejects, local := time.Now(), filepath.Join(c.dir, "rejects.csv"), map[string]ending{}
	for _, t := range drills(rejects) {
		if !c.only.MatchString(t.name) {
			continue
		}
		loads := fmt.Sprint(t.before, t.folders, t.flags)
		if _, known := local[loads]; !known {
			local[loads], err = c.end(t, rejects, func(dir string) (counts, error) { return countsOf(c.load(dir, c.bucket, t.folders, t.flags...)) })
		}
		var got ending
		if err == nil {
			got, err = c.end(t, rejects, func(dir string) (counts, error) { return c.spread(t, dir) })
		}
		want := local[loads]
		if got.AlreadyLoaded != "" && strings.HasSuffix(t.name, "after the swap") {
			want.counts = counts{AlreadyLoaded: got.AlreadyLoaded}
		}
		if err == nil && (got != want || got.rows.lines == 0) {
			err = fmt.Errorf("it ended with %+v, and a local load with %+v", got, want)
		}
		if err := cmp.Or(err, c.wantNothingStaged()); err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		fmt.Printf("  %-34s as a local load: %+v\n", t.name, got.counts)
	}
	return c.checkHistories(start)
}

// changedFile has one row in twenty again, many with another value.
func (c *cluster) changedFile() (string, error) {
	change, lines := strings.NewReplacer("|F|", "|O|", `"view"`, `"click"`), 0
	return cached(c.input+".changed", func(out *bufio.Writer) error {
		return c.eachLine(func(line string) (err error) {
			// A row with a line break has an odd number of quotes on both its lines.
			if lines++; lines%20 == 0 && strings.Count(line, `"`)%2 == 0 {
				_, err = fmt.Fprintln(out, change.Replace(line))
			}
			return err
		})
	})
}

func (c *cluster) end(t drill, rejects string, load func(dir string) (counts, error)) (e ending, _ error) {
	dir, err := c.newStore("drill")
	if err == nil && t.before != nil {
		_, err = countsOf(c.load(dir, c.bucket, t.before))
	}
	if err := cmp.Or(err, os.WriteFile(rejects, nil, 0o600)); err != nil {
		return e, err
	}
	if e.counts, err = load(dir); err != nil {
		return e, err
	}
	if e.rejects, err = digestOfFile(rejects); err != nil {
		return e, err
	}
	dump := c.child("dump")(dir)
	rows, err := dump.StdoutPipe()
	if err := cmp.Or(err, dump.Start()); err != nil {
		return e, err
	}
	e.rows, err = digestOf(rows)
	return e, cmp.Or(err, dump.Wait())
}

// A saboteur stands between a drill's processes and the bucket.
type saboteur struct {
	*cluster
	drill

	mu      sync.Mutex
	owner   *exec.Cmd
	merging bool
	struck  bool
	// victim is the worker that was killed, or -1. reread counts the requests for input since the strike.
	victim, reread int
}

func (s *saboteur) meddle(w http.ResponseWriter, r *http.Request, server http.Handler) {
	worker := -1
	for i := range s.workers {
		if strings.Contains(r.UserAgent(), workerName(i)) {
			worker = i
		}
	}
	s.mu.Lock()
	s.merging = s.merging || strings.Contains(r.URL.Path, "/ranges/")
	if s.struck && worker >= 0 && strings.Contains(r.URL.Path, "/all/") {
		s.reread++
	}
	strikes := !s.struck && s.fault != nil && s.fault(request{r.Method, r.URL.Path, worker >= 0, s.merging})
	switch s.struck = s.struck || strikes; {
	case strikes && (worker < 0 || s.signal != 0):
		_ = s.owner.Process.Signal(cmp.Or(s.signal, syscall.SIGKILL)) // If it has ended, the drill says so.
	case strikes:
		s.victim, _ = worker, s.workers[worker].Process.Kill()
	}
	s.mu.Unlock()
	if !strikes || s.signal != 0 {
		server.ServeHTTP(w, r)
	}
}

// spread runs a drill's load on the cluster, in about a dozen splits.
func (c *cluster) spread(t drill, dir string) (counts, error) {
	info, err := os.Stat(c.input)
	if err := cmp.Or(err, c.startWorkers()); err != nil {
		return counts{}, err
	}
	s, size := &saboteur{cluster: c, drill: t, victim: -1}, fmt.Sprint(info.Size()/12)
	b, stop := c.bucket, func() {}
	if t.fault != nil || t.again {
		b, stop = c.bucket.Through(s.meddle)
	}
	defer stop()
	s.owner = c.load(dir, b, t.folders, c.spreadFlags(b, append(t.flags, "--split-size", size, "--worker-timeout", "4s")...)...)
	first := s.owner
	if t.throughAPI {
		if s.owner, err = c.ownerProgram(dir, b, size); err != nil {
			return counts{}, err
		}
		first = exec.Command(s.owner.Path, append([]string{"-die"}, s.owner.Args[1:]...)...)
	}
	got, err := countsOf(first)
	s.mu.Lock()
	struck, victim := s.struck, s.victim
	s.struck = true
	s.mu.Unlock()
	if victim >= 0 {
		c.stopWorker(victim)
	}
	switch {
	case t.fault != nil && !struck, t.again && err == nil:
		return got, errors.Join(errors.New("the fault did not strike"), err)
	case !t.again:
		return got, err
	case t.signal == syscall.SIGINT:
		if err := c.wantNothingStaged(); err != nil {
			return got, err
		}
	}
	got, err = countsOf(exec.Command(s.owner.Path, s.owner.Args[1:]...))
	if stop(); err == nil && t.signal != syscall.SIGINT && s.reread > 0 {
		err = errors.New("workers read the input again")
	}
	return got, err
}

func (c *cluster) ownerProgram(dir string, b *s3test.Bucket, splitSize string) (*exec.Cmd, error) {
	path := filepath.Join(c.dir, "owner")
	build := exec.Command("go", "build", "-o", path, "github.com/directload/directload/bench/owner")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	format, err := json.Marshal(c.data.format)
	return exec.Command(path, "-dir", dir, "-temporal", c.temporal, "-staging", b.URL("staging"), "-split-size", splitSize, "-format", string(format), b.URL("all/")),
		cmp.Or(err, finish(build))
}

var payloads = regexp.MustCompile(`"data": *"([^"]*)"`)

// checkHistories looks for keys and for words of the rows in all that Temporal has kept.
func (c *cluster) checkHistories(since time.Time) error {
	all, err := c.histories(since)
	if err != nil {
		return err
	}
	var kept []byte
	for _, h := range all {
		shown, err := c.askTemporal("workflow", "show", "--workflow-id", h.Execution.WorkflowID, "--run-id", h.Execution.RunID)
		if err != nil {
			return err
		}
		kept = append(kept, payloads.ReplaceAllFunc(shown, func(field []byte) []byte {
			decoded, _ := base64.StdEncoding.DecodeString(string(payloads.FindSubmatch(field)[1]))
			return decoded
		})...)
	}
	if !bytes.Contains(kept, []byte(c.bucket.Name+"/staging")) {
		return errors.New("the histories do not name the staging folder, so they were not read")
	}
	for _, word := range []string{s3test.Secret, s3test.ID, "evt-", "theodolites", filepath.Base(c.input)} {
		if bytes.Contains(kept, []byte(word)) {
			return fmt.Errorf("a history holds %q", word)
		}
	}
	fmt.Printf("  No key, file name or row is in the %d histories.\n", len(all))
	return nil
}
