package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

func init() {
	addStudy("serial", "the share of lineitem's CPU time that more cores would not divide", lineitem, entry.serialShare)
	addStudy("serial-events", "the same for events", events, entry.serialShare)
}

// A profile's sample counts as serial unless it is known not to be. The first rule that matches its stack decides.
var workRules = []struct {
	name     string
	frame    *regexp.Regexp
	parallel bool
}{
	{"the profiler", regexp.MustCompile(`runtime/pprof\.`), true},
	{"turns that batches take in order", regexp.MustCompile(`pipeline\.\(\*Output\)\.InOrder`), false},
	{"under locks that workers share", regexp.MustCompile(`pipeline\.\(\*(edge|meter|ledger)\)|spill\.\(\*Area\)|versionFor|sync\.\(\*(RW)?Mutex\)|runtime\.lock2`), false},
	{"workers", regexp.MustCompile(`pipeline\.\(\*actor\)\.newJob\.func|spill\.inParallel\.func`), true},
	{"writing and syncing files, each on a goroutine of its own", regexp.MustCompile(`rowgroup\.\(\*Files\)\.write|sstable\.\(\*Writer\)\.Close`), true},
	{"handing out work, and the sort's splitters", regexp.MustCompile(`pipeline\.\(\*actor\)\.(run|pump)`), false},
	{"the collector's and the scheduler's work on each core", regexp.MustCompile(`runtime\.(gcBgMarkWorker|schedule|mcall)\b`), true},
	{"opening, the swap, closing and all else", regexp.MustCompile(``), false},
}

// sampleValue finds the time of a trace, which its labels may come before.
var sampleValue = regexp.MustCompile(`(?m)^ *([0-9.]+ms) `)

// serialShare sorts the samples of some loads' CPU profiles, which include the kernel's time, by where they were taken.
func (e entry) serialShare() error {
	dir, pprof := filepath.Join(e.dir, "target"), []string{"tool", "pprof", "-traces", "-unit", "ms"}
	for run := range e.runs {
		profile := filepath.Join(e.dir, fmt.Sprint("cpu-", run))
		defer func() { _ = os.Remove(profile) }()
		load := func(dir string) *exec.Cmd {
			cmd := e.child("text")(dir)
			cmd.Env = append(os.Environ(), "BENCH_PROFILE="+profile)
			return cmd
		}
		c := contender{prepare: e.script(e.plainCreate("t")), load: load}
		if err := c.run(dir, digest{}, false); err != nil {
			return err
		}
		pprof = append(pprof, profile)
	}
	traces, err := exec.Command("go", pprof...).Output()
	if err != nil {
		return fmt.Errorf("reading the profiles: %w", err)
	}
	spent, total, serial := map[int]time.Duration{}, time.Duration(0), time.Duration(0)
	for _, trace := range regexp.MustCompile(`(?m)^-+\+-+$`).Split(string(traces), -1)[1:] {
		value := sampleValue.FindStringSubmatch(trace)
		if value == nil {
			continue
		}
		took, err := time.ParseDuration(value[1])
		if err != nil {
			return fmt.Errorf("reading the profiles: %w", err)
		}
		rule := 0
		for !workRules[rule].frame.MatchString(trace) {
			rule++
		}
		if spent[rule], total = spent[rule]+took, total+took; !workRules[rule].parallel {
			serial += took
		}
	}
	percent := func(part time.Duration) float64 { return 100 * float64(part) / float64(cmp.Or(total, 1)) }
	for _, rule := range slices.Sorted(maps.Keys(spent)) {
		fmt.Printf("  %5.1f%%  %-8s  %s\n", percent(spent[rule]), map[bool]string{true: "parallel", false: "serial"}[workRules[rule].parallel], workRules[rule].name)
	}
	fmt.Printf("  %5.1f%%  serial in all, of %.1f s of CPU time in %d loads; the goal is under 5%%\n", percent(serial), total.Seconds(), e.runs)
	return nil
}
