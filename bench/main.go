// Bench times directload against its peers. It makes its own data, runs each
// contender as a whole process, in turns, several times, and checks that each
// ends with exactly the rows of the input.
//
//	go run ./bench                      # lineitem and events against the peers
//	go run ./bench -runs 5 memory api   # other suites; -h lists them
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
	"runtime"
	"slices"
)

type settings struct {
	// inputs holds the data files, and dir, which is this run's own, all else.
	inputs, dir string
	scale       float64
	runs        int
	seed        uint64
	only        *regexp.Regexp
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
	flag.StringVar(&s.inputs, "dir", "", "folder for the data, which is then kept for the next run; by default a temporary one")
	flag.Float64Var(&s.scale, "scale", 1, "multiplies the number of rows")
	flag.IntVar(&s.runs, "runs", 3, "timed runs of each contender")
	flag.Uint64Var(&s.seed, "seed", 1, "seed of the data")
	only := flag.String("only", "", "run only the contenders whose names match this regular expression")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: go run ./bench [flags] [suite ...]\n\nSuites:")
		for _, name := range slices.Sorted(maps.Keys(suites)) {
			fmt.Fprintf(os.Stderr, "  %-10s %s\n", name, suites[name].about)
		}
		fmt.Fprintln(os.Stderr, "\nFlags:")
		flag.PrintDefaults()
	}
	flag.Parse()
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"lineitem", "events"}
	}
	if err := run(s, *only, names); err != nil {
		log.Fatal(err)
	}
}

func run(s settings, only string, names []string) (err error) {
	for _, name := range names {
		if _, ok := suites[name]; !ok || s.runs < 1 {
			return fmt.Errorf("there is no suite %q with %d runs: see -h", name, s.runs)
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
	fmt.Printf("%s/%s, %d cores, %s, seed %d, median of %d runs\n", runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), runtime.Version(), s.seed, s.runs)
	for _, name := range names {
		if err := s.race(name, suites[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
