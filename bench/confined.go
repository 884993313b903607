package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// The bounds that the scale suites hold the command to.
const (
	confinedMemory = 512 << 20
	confinedFiles  = 256
)

// A footprint is what one run of the command took.
type footprint struct {
	wall, cpu time.Duration
	// temporary is the most that was on disk and did not stay.
	peak, temporary int64
}

// confined runs the command within the bounds, prints what it took, and fails if that was too
// much memory. read, if set, takes its output. The command works in dir, which the caller removes.
func (e entry) confined(name string, command *exec.Cmd, dir string, read func(io.Reader) error) (f footprint, _ error) {
	args := slices.Concat([]string{"-c", fmt.Sprintf(`ulimit -n %d && exec "$@"`, confinedFiles), "sh"}, command.Args, []string{"--memory-limit", fmt.Sprint(confinedMemory)})
	var messages bytes.Buffer
	run := exec.Command("sh", args...)
	run.Stdin, run.Stderr = command.Stdin, &messages
	out, err := run.StdoutPipe()
	if err != nil {
		return f, err
	}
	settle()
	start := time.Now()
	if err := run.Start(); err != nil {
		return f, err
	}
	temporary := watchDisk(dir)
	if read != nil {
		err = read(out)
	}
	_, drainErr := io.Copy(io.Discard, out)
	err = cmp.Or(run.Wait(), err, drainErr)
	f = footprint{time.Since(start), run.ProcessState.UserTime() + run.ProcessState.SystemTime(), peakMemory(run.ProcessState), temporary()}
	fmt.Printf("  %-42s %7.2f s %7.2f s of CPU %5d MiB of memory %6d MB of temporary files\n", name, f.wall.Seconds(), f.cpu.Seconds(), f.peak>>20, f.temporary/1e6)
	if err != nil {
		return f, fmt.Errorf("%s: %w\n%s", name, err, &messages)
	} else if f.peak > confinedMemory {
		return f, fmt.Errorf("%s took more than %d MiB of memory", name, confinedMemory>>20)
	}
	return f, nil
}

// watchDisk samples a data directory until its result is called. That gives the most that
// the spill files took, or the most by which the directory exceeded its final size.
func watchDisk(dir string) (stop func() int64) {
	sample := func() (all, spilled int64) {
		// Files come and go during the walk, so its errors mean nothing.
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				if all += info.Size(); filepath.Ext(path) == ".spill" {
					spilled += info.Size()
				}
			}
			return nil
		})
		return all, spilled
	}
	ended, result := make(chan struct{}), make(chan int64)
	go func() {
		var mostInAll, mostSpilled int64
		for tick := time.Tick(50 * time.Millisecond); ; {
			select {
			case <-tick:
				all, spilled := sample()
				mostInAll, mostSpilled = max(mostInAll, all), max(mostSpilled, spilled)
			case <-ended:
				final, _ := sample()
				result <- max(mostSpilled, mostInAll-final)
				return
			}
		}
	}()
	return func() int64 { close(ended); return <-result }
}
