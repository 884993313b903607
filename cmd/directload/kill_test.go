//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
)

const killedRows = 5000

// killAfter runs a command, and kills it some time after it has taken the directory. It reports whether it was still running.
func killAfter(t *testing.T, wait time.Duration, args ...string) (killed bool) {
	command := exec.CommandContext(t.Context(), "directload", append(args, "--wait", "0s")...)
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	testkit.Check(t, command.Start())
	done := make(chan error, 1)
	go func() { done <- command.Wait() }()
	for signature := fmt.Sprintf("process %d ", command.Process.Pid); len(done) == 0; time.Sleep(time.Millisecond) {
		if holder, _ := os.ReadFile("directload-data/HOLDER"); strings.HasPrefix(string(holder), signature) {
			break
		}
	}
	defer time.AfterFunc(wait, func() { _ = command.Process.Kill() }).Stop()
	if err := <-done; command.ProcessState.Exited() && err != nil {
		t.Fatalf("%v: %v\n%s", args, err, &output)
	}
	return !command.ProcessState.Exited()
}

// versionOf returns the version that all rows of a table have, or 0 if there is no table.
func versionOf(t *testing.T, db *directload.DB, name string) int {
	counts := map[int]int{}
	for row, err := range directload.Rows[struct{ Version int }](t.Context(), db, name, directload.Query{}) {
		if errors.Is(err, loaderr.UnknownTable) {
			return 0
		}
		testkit.Check(t, err)
		counts[row.Version]++
	}
	for version, rows := range counts {
		if rows == killedRows && len(counts) == 1 {
			return version
		}
	}
	t.Fatalf("table %s has rows by version: %v", name, counts)
	return 0
}

func TestKillingTheCommandAtRandomMoments(t *testing.T) {
	wanted := 10
	if os.Getenv("DIRECTLOAD_SWEEP") == "all" {
		wanted = 200
	}
	t.Chdir(t.TempDir())
	writeInput := func(version int) {
		csv := []byte("id,version,code\n")
		for i := range killedRows {
			csv = fmt.Appendf(csv, "%d,%d,%x\n", i*7919%killedRows, version, i*version*2654435761)
		}
		testkit.Check(t, os.WriteFile("in.csv", csv, 0o600))
	}
	writeInput(1)
	killAfter(t, time.Hour, "sql", "-e", "CREATE TABLE t (id INT PRIMARY KEY, version INT, code VARCHAR(40), KEY (code)) PARTITION BY HASH (id) PARTITIONS 3")
	killAfter(t, time.Hour, "load", "--table", "t", "in.csv")

	// A command's span follows how long it takes, so that the kills fall all over it.
	spans, random := [5]time.Duration{}, rand.New(rand.NewPCG(1, 2))
	kills, published := 0, 0
	for version, current := 2, 1; kills < wanted; version++ {
		writeInput(version)
		kind, name, before, after := version%len(spans), "t", current, version
		args := [...][]string{
			{"load", "--table", "t", "--overwrite", "--scope", "all", "--label", fmt.Sprint("v", version), "in.csv"},
			{"sql", "-e", fmt.Sprintf("REPLACE INTO t SELECT id, %d, CONCAT('r', id + %[1]d) FROM t; OPTIMIZE TABLE t", version)},
			{"sql", "-e", fmt.Sprintf("REPLACE /*+ no_direct */ INTO t SELECT id, %d, code FROM t", version)},
			{"load", "--table", fmt.Sprint("new", version), "--key", "id", "in.csv"},
			{"sql", "-e", fmt.Sprintf("CREATE TABLE new%d AS SELECT id, %[1]d AS version FROM t", version)},
		}[kind]
		if kind >= 3 {
			name, before = fmt.Sprint("new", version), 0
		}
		spans[kind] = max(spans[kind], 5*time.Millisecond)
		killed := killAfter(t, time.Duration(random.Int64N(int64(spans[kind]))), args...)
		if spans[kind] += spans[kind] / 4; !killed {
			spans[kind] /= 2
		}

		// Every other time a copy is examined, so that the next command has to recover.
		dir := "directload-data"
		if version%2 == 0 {
			dir = filepath.Join(t.TempDir(), "copy")
			testkit.Check(t, os.CopyFS(dir, os.DirFS("directload-data")))
		}
		db, err := directload.Open(dir, nil)
		testkit.Check(t, err)
		got := versionOf(t, db, name)
		if got != after && (got != before || !killed) {
			t.Fatalf("%v, killed %t: the table has version %d, and had %d", args, killed, got, before)
		}
		if name == "t" {
			current = got
		} else if got != 0 {
			testkit.Check(t, db.DropTable(t.Context(), name))
		}
		_, err = db.Check(t.Context())
		if left, _ := os.ReadDir(filepath.Join(dir, "tmp")); errors.Join(err, db.Close()) != nil || len(left) > 0 {
			t.Fatalf("%v: check gives %v, and %v are left", args, err, left)
		}
		if killed {
			if kills++; got == after {
				published++
			}
		}
	}
	t.Logf("%d kills, %d of them after the swap", kills, published)
}
