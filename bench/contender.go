package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A kind says what a contender is compared with. The zero kind is only listed.
type kind string

const (
	// wayIn is directload, through one of its ways in.
	wayIn kind = "directload"
	// sameEnd is a peer that ends durable, sorted and with one row for each key.
	sameEnd kind = "same end state"
	// lessWork is a peer that ends durable, but promises nothing about keys.
	lessWork kind = "less work"
	// baseline is directload under other conditions.
	baseline kind = "baseline"
	// floor only reads the input, and writes and syncs as many bytes as directload does.
	floor kind = "floor"
)

func (k kind) isPeer() bool { return k == sameEnd || k == lessWork }

// A contender is one way to load a suite's file into an empty folder.
type contender struct {
	name string
	kind kind
	// missing, if set, says how to install it.
	missing string
	// prepare, if set, is not timed; load is. dump prints the loaded rows as lines of the file.
	prepare, load, dump func(dir string) *exec.Cmd
	// want, if set, stands for other rows than those of the suite's file.
	want *digest
	// limit, if set, is when to stop it.
	limit time.Duration
	// mayFailWith, if set, is part of an error message that is a result, and no fault of the benchmark.
	mayFailWith string

	walls, cpus []time.Duration
	peak, size  int64
	// failure says why it did not finish.
	failure string
}

// needs marks the contender as missing if a program is not on PATH.
func (c *contender) needs(program string) *contender {
	if _, err := exec.LookPath(program); err != nil {
		c.missing = program + " is not on PATH: see bench/peers/install"
	}
	return c
}

func (c *contender) run(dir string, want digest, check bool) (err error) {
	if err := cmp.Or(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(dir)) }()
	if c.prepare != nil {
		if err := finish(c.prepare(dir)); err != nil {
			return fmt.Errorf("preparing: %w", err)
		}
	}
	if err := c.measure(c.load(dir)); err != nil || c.failure != "" {
		return err
	}
	if c.size, err = sizeOf(dir); err != nil || !check {
		return err
	}
	return checkRows(c.dump(dir), want)
}

func (c *contender) measure(load *exec.Cmd) error {
	var out bytes.Buffer
	load.Stdout, load.Stderr = &out, &out
	settle()
	start := time.Now()
	if err := load.Start(); err != nil {
		return err
	}
	if c.limit > 0 {
		defer time.AfterFunc(c.limit, func() { _ = load.Process.Signal(syscall.SIGTERM) }).Stop()
	}
	err := load.Wait()
	wall, state := time.Since(start), load.ProcessState
	switch {
	case err == nil:
		c.walls, c.cpus = append(c.walls, wall), append(c.cpus, state.UserTime()+state.SystemTime())
		c.peak = max(c.peak, peakMemory(state))
	case c.limit > 0 && wall >= c.limit:
		c.failure = fmt.Sprintf("more than %.1f", c.limit.Truncate(time.Second/10).Seconds())
	case c.mayFailWith != "" && strings.Contains(out.String(), c.mayFailWith):
		c.failure = "ran out of memory"
	default:
		return fmt.Errorf("%w\n%s", err, &out)
	}
	return nil
}

func (c *contender) figures() figures {
	return figures{c.name, c.kind, c.walls, c.cpus, c.peak, c.size, cmp.Or(c.missing, c.failure)}
}

// finish runs a command. Its error holds what the command printed.
func finish(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

// sizeOf adds up a contender's files, none of which may be a temporary one of ours.
func sizeOf(dir string) (size int64, _ error) {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if filepath.Dir(path) == filepath.Join(dir, "tmp") {
			return fmt.Errorf("it left the temporary file %s", path)
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}

func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
