package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/directload/directload/internal/osmem"
)

// figures are what was measured of one contender.
type figures struct {
	Name        string
	Kind        kind
	Walls, CPUs []time.Duration
	Peak, Size  int64
	// Absence says why there are no times.
	Absence string
}

func (f figures) seconds() string {
	if len(f.Walls) == 0 {
		return f.Absence
	}
	return seconds(median(f.Walls))
}

// An outcome is what was measured in one suite.
type outcome struct {
	Rows       int
	Bytes      uint64
	Contenders []figures
}

// finished returns the contenders of some kinds that have times, in their order.
func (o outcome) finished(kinds ...kind) []figures {
	return slices.DeleteFunc(slices.Clone(o.Contenders), func(f figures) bool { return len(f.Walls) == 0 || !slices.Contains(kinds, f.Kind) })
}

func byMedian(a, b figures) int { return cmp.Compare(median(a.Walls), median(b.Walls)) }

func (o outcome) fastest(kinds ...kind) *figures {
	if all := o.finished(kinds...); len(all) > 0 {
		return new(slices.MinFunc(all, byMedian))
	}
	return nil
}

// ours is the way in that stands for directload: the first, which is not chosen by its time.
func (o outcome) ours() *figures {
	if all := o.finished(wayIn); len(all) > 0 {
		return &all[0]
	}
	return nil
}

// results are the latest outcome of each suite for one seed and scale.
type results struct {
	Setting  string
	Outcomes map[string]outcome
	// path is where they are saved, if they are.
	path string
}

func (s settings) openResults() (*results, error) {
	r := &results{Outcomes: map[string]outcome{}}
	if s.only.String() == "" {
		r.path = filepath.Join(s.inputs, fmt.Sprintf("results-%g-%d.json", s.scale, s.seed))
		text, err := os.ReadFile(r.path)
		if err == nil {
			err = json.Unmarshal(text, r)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if s.runs > 0 {
		r.Setting = s.describe()
	}
	return r, nil
}

func (r *results) put(name string, o outcome) error {
	if r.Outcomes[name] = o; r.path == "" {
		return nil
	}
	text, err := json.Marshal(r)
	if err := cmp.Or(err, os.WriteFile(r.path+".part", text, 0o600)); err != nil {
		return err
	}
	return os.Rename(r.path+".part", r.path)
}

// describe names the machine, the data and the peers that are installed.
func (s settings) describe() string {
	cpuInfo, _ := os.ReadFile("/proc/cpuinfo") // Other systems' processors go unnamed.
	processor := runtime.GOARCH
	if found := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(cpuInfo); found != nil {
		processor = string(found[1])
	}
	var peers []string
	add := func(name string, ask *exec.Cmd) {
		if out, err := ask.Output(); err == nil {
			peers = append(peers, name+" "+regexp.MustCompile(`\d+(\.\d+)+`).FindString(string(out)))
		}
	}
	for _, d := range duckdbs {
		add(d.name, exec.Command(d.program, ":memory:", "COPY (SELECT version()) TO '/dev/stdout' (FORMAT csv)"))
	}
	add("ClickHouse", clickhouse("SELECT version()")(s.dir))
	add("MySQL", exec.Command("mysqld", "--version"))
	add("Pebble", exec.Command("go", "list", "-m", "github.com/cockroachdb/pebble/v2"))
	return fmt.Sprintf("Measured with `-seed %d -scale %g -patience %g` on %d cores (%s) with %.0f GiB, %s and %s.\nPeers: %s.",
		s.seed, s.scale, s.patience, runtime.GOMAXPROCS(0), processor, float64(osmem.Limit())/(1<<30), runtime.GOOS, runtime.Version(), strings.Join(peers, ", "))
}
