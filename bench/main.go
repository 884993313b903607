// Bench times directload against its peers. It makes its own data, runs each
// contender as a whole process, in turns, several times, and checks that each
// ends with exactly the rows of the input.
//
//	go run ./bench                      # every workload of the table against the peers
//	go run ./bench -runs 5 events api   # some suites; -h lists them
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

type settings struct {
	// inputs holds the data files, and dir, which is this run's own, all else.
	inputs, dir string
	scale       float64
	runs        int
	seed        uint64
	only        *regexp.Regexp
	patience    float64
	deadline    time.Time
	page        string
	// command is the directload command, and self this program.
	command, self string
}

func main() {
	log.SetFlags(0)
	if len(os.Args) > 1 && os.Args[1] == childFlag {
		if err := runChild(os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	var s settings
	flag.StringVar(&s.inputs, "dir", "", "folder for the data and the results, which are then kept for the next run; by default a temporary one")
	flag.Float64Var(&s.scale, "scale", 1, "multiplies the number of rows")
	flag.IntVar(&s.runs, "runs", 3, "timed runs of each contender; 0 only makes the data, and prints the results that -dir holds")
	flag.Uint64Var(&s.seed, "seed", 1, "seed of the data")
	flag.Float64Var(&s.patience, "patience", 1.5, "stop a peer that takes this many times as long as the best of its kind")
	flag.StringVar(&s.page, "page", "", "rewrite the marked part of this Markdown file with the results, and draw the chart beside it")
	only := flag.String("only", "", "run only the contenders whose names match this regular expression, and save no results")
	budget := flag.Duration("for", 24*time.Hour, "start no further round of a suite after this long")
	flag.Usage = usage
	flag.Parse()
	s.deadline = time.Now().Add(*budget)
	if err := run(s, *only, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func usage() {
	list := func(title string, names []string) {
		fmt.Fprintf(os.Stderr, "\n%s\n", title)
		for _, name := range names {
			fmt.Fprintf(os.Stderr, "  %-15s %s\n", name, suites[name].about)
		}
	}
	fmt.Fprintln(os.Stderr, "Usage: go run ./bench [flags] [suite ...]")
	list("The table, which runs if no suite is named:", tableNames())
	list("Other suites:", slices.DeleteFunc(slices.Sorted(maps.Keys(suites)), inTable))
	fmt.Fprintln(os.Stderr, "\nFlags:")
	flag.PrintDefaults()
}

func run(s settings, only string, names []string) (err error) {
	if len(names) == 0 {
		names = tableNames()
	}
	for _, name := range names {
		if _, ok := suites[name]; !ok {
			return fmt.Errorf("there is no suite %q: see -h", name)
		}
	}
	if s.only, err = regexp.Compile(only); err != nil {
		return err
	}
	if s.inputs != "" {
		if s.inputs, err = filepath.Abs(s.inputs); err != nil {
			return err
		}
		if err := os.MkdirAll(s.inputs, 0o700); err != nil {
			return err
		}
	}
	if s.dir, err = os.MkdirTemp(s.inputs, "directload-bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(s.dir) }()
	s.inputs = cmp.Or(s.inputs, s.dir)
	if s.self, err = os.Executable(); err != nil {
		return err
	}
	s.command = filepath.Join(s.dir, "directload")
	build := exec.Command("go", "build", "-o", s.command, "github.com/directload/directload/cmd/directload")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if err := finish(build); err != nil {
		return fmt.Errorf("building the command: %w", err)
	}
	return s.runSuites(names)
}
