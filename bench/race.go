package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// A contender is one way to load a suite's file into an empty folder.
type contender struct {
	name string
	// missing, if set, says how to install it.
	missing string
	// prepare, if set, is not timed; load is. dump prints the loaded rows as lines of the file.
	prepare, load, dump func(dir string) *exec.Cmd

	walls, cpus []time.Duration
	peak, size  int64
}

func (s settings) race(name string, suite suite) error {
	d := s.scaled(suite.data)
	input, err := s.file(d)
	if err != nil {
		return err
	}
	if study := studies[name]; study != nil {
		fmt.Printf("\n%s: %s\n", name, suite.about)
		return study(entry{s, d, input})
	}
	want, err := digestOfFile(input)
	if err != nil {
		return err
	}
	if d.twice {
		want = digest{want.lines / 2, want.bytes / 2, want.sum / 2}
	}
	contenders, err := suite.contenders(entry{s, d, input})
	if err != nil {
		return err
	}
	contenders = slices.DeleteFunc(contenders, func(c *contender) bool { return !s.only.MatchString(c.name) })
	fmt.Printf("\n%s: %s; %d rows, %d MB\n", name, suite.about, d.rows, want.bytes/1e6)
	for round := range s.runs {
		for _, c := range contenders {
			if c.missing != "" {
				continue
			}
			if err := c.run(filepath.Join(s.dir, "target"), want, round == 0); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	report(contenders)
	return nil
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
	settle()
	load, start := c.load(dir), time.Now()
	if err := finish(load); err != nil {
		return err
	}
	state := load.ProcessState
	c.walls, c.cpus = append(c.walls, time.Since(start)), append(c.cpus, state.UserTime()+state.SystemTime())
	c.peak = max(c.peak, peakMemory(state))
	if c.size, err = sizeOf(dir); err != nil || !check {
		return err
	}
	return checkRows(c.dump(dir), want)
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
		if filepath.Base(filepath.Dir(path)) == "tmp" {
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

// A digest stands for lines in any order. Its sum does not overflow, so half of it stands for one of each pair.
type digest struct{ lines, bytes, sum uint64 }

var digestSeed = maphash.MakeSeed()

func digestOfFile(path string) (digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return digest{}, err
	}
	d, err := digestOf(file)
	return d, cmp.Or(err, file.Close())
}

func digestOf(r io.Reader) (d digest, _ error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<20), 4<<20)
	for lines.Scan() {
		d = digest{d.lines + 1, d.bytes + uint64(len(lines.Bytes())) + 1, d.sum + maphash.Bytes(digestSeed, lines.Bytes())>>32}
	}
	return d, lines.Err()
}

func checkRows(dump *exec.Cmd, want digest) error {
	var messages bytes.Buffer
	dump.Stderr = &messages
	out, err := dump.StdoutPipe()
	if err := cmp.Or(err, dump.Start()); err != nil {
		return err
	}
	got, err := digestOf(out)
	if err := cmp.Or(err, dump.Wait()); err != nil {
		return fmt.Errorf("reading its rows back: %w\n%s", err, &messages)
	}
	if got != want {
		return fmt.Errorf("its rows are not those of the input: %+v, want %+v", got, want)
	}
	return nil
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// report gives as each ratio, which is to the first contender, the median over the rounds, since contenders of one round share the machine's mood.
func report(contenders []*contender) {
	t := table.NewWriter()
	t.SetStyle(table.StyleLight)
	t.Style().Format.Header = text.FormatDefault
	t.AppendHeader(table.Row{"contender", "seconds", "range", "ratio", "CPU s", "peak MiB", "disk MB"})
	ran := slices.DeleteFunc(slices.Clone(contenders), func(c *contender) bool { return len(c.walls) == 0 })
	for _, c := range ran {
		var ratios []float64
		for round, wall := range c.walls {
			ratios = append(ratios, wall.Seconds()/ran[0].walls[round].Seconds())
		}
		ratio := fmt.Sprintf("%.3f", median(ratios))
		t.AppendRow(table.Row{
			c.name, fmt.Sprintf("%.2f", median(c.walls).Seconds()), fmt.Sprintf("%.2f-%.2f", slices.Min(c.walls).Seconds(), slices.Max(c.walls).Seconds()),
			ratio, fmt.Sprintf("%.2f", median(c.cpus).Seconds()), c.peak >> 20, c.size / 1e6,
		})
	}
	fmt.Println(t.Render())
	fmt.Println("Each ended with the rows of the input.")
	for _, c := range contenders {
		if c.missing != "" {
			fmt.Printf("%s is missing: %s\n", c.name, c.missing)
		}
	}
}
