package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// wholeTableReads checks each result as it streams by.
func (e entry) wholeTableReads() (failures error) {
	dir, exported := filepath.Join(e.dir, "table"), filepath.Join(e.dir, "export.parquet")
	defer func() { failures = cmp.Or(failures, os.RemoveAll(dir), os.RemoveAll(exported)) }()
	e, err := e.timesTen()
	if err != nil {
		return err
	}
	want, err := digestOfFile(e.input)
	if err != nil {
		return err
	}
	if _, err := e.confined("LOAD DATA", e.script(e.plainScript())(dir), dir, nil); err != nil {
		return err
	}
	export := func(file string) *exec.Cmd {
		return exec.Command(e.command, "export", "--dir", dir, "--table", "t", file)
	}
	// The sum of the two key columns numbers the rows, so each group has two that lie far apart.
	groups := e.data.rows / 2
	grouped := fmt.Sprintf("SELECT (l_orderkey + l_linenumber) %% %d AS n, MAX(l_comment), COUNT(*) FROM t GROUP BY n", groups)
	for _, read := range []struct {
		name    string
		command *exec.Cmd
		check   func(io.Reader) error
	}{
		{"ORDER BY", e.script("SELECT * FROM t ORDER BY l_comment", "-N")(dir), orderedByLastField(want)},
		{"GROUP BY", e.script(grouped, "-N")(dir), groupsOfTwo(groups)},
		{"export to CSV", export("-"), exportedLines(want)},
		{"export to Parquet", export(exported), nil},
	} {
		if e.only.MatchString(read.name) {
			_, err := e.confined(read.name, read.command, dir, read.check)
			failures = errors.Join(failures, err)
		}
	}
	if _, err := os.Stat(exported); err != nil {
		return failures
	}
	_, err = e.try(trial{"load of that Parquet", e.plainCreate("t"), e.loadFile(exported)}, &want)
	return errors.Join(failures, err)
}

// sameLines compares lines, once respell has changed them in place, with those of the input.
func sameLines(r io.Reader, want digest, respell func(line []byte) ([]byte, error)) error {
	var got digest
	err := eachLineOf(r, func(line []byte) (err error) {
		if line, err = respell(line); len(line) > 0 {
			got.add(line)
		}
		return err
	})
	if err == nil && got != want {
		err = fmt.Errorf("its rows are not those of the input: %+v, want %+v", got, want)
	}
	return err
}

// withBars drops the quotes of a line of lineitem, and puts bars for its delimiters.
func withBars(line []byte, delimiter byte) []byte {
	barred := line[:0]
	for _, c := range line {
		if c == delimiter {
			barred = append(barred, '|')
		} else if c != '"' {
			barred = append(barred, c)
		}
	}
	return barred
}

func orderedByLastField(want digest) func(io.Reader) error {
	return func(r io.Reader) error {
		var previous []byte
		return sameLines(r, want, func(line []byte) ([]byte, error) {
			last := line[bytes.LastIndexByte(line, '\t')+1:]
			if bytes.Compare(previous, last) > 0 {
				return nil, fmt.Errorf("%q follows %q", last, previous)
			}
			previous = append(previous[:0], last...)
			return withBars(line, '\t'), nil
		})
	}
}

func exportedLines(want digest) func(io.Reader) error {
	return func(r io.Reader) error {
		return sameLines(r, want, func(line []byte) ([]byte, error) {
			if bytes.HasPrefix(line, []byte(`"l_orderkey"`)) {
				return nil, nil
			}
			return withBars(line, ','), nil
		})
	}
}

func groupsOfTwo(want int) func(io.Reader) error {
	return func(r io.Reader) error {
		got := 0
		err := eachLineOf(r, func(line []byte) error {
			if got++; !bytes.HasSuffix(line, []byte("\t2")) {
				return fmt.Errorf("the group %q has not two rows", line)
			}
			return nil
		})
		if err == nil && got != want {
			err = fmt.Errorf("there are %d groups, not %d", got, want)
		}
		return err
	}
}
