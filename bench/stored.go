package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
)

// This file has the workloads that start from a full table.

func copyOf(source string) commandFor {
	return func(dir string) *exec.Cmd { return exec.Command("cp", "-R", source+"/.", dir) }
}

// ourTable returns a directory with the input in table t, which is loaded once for each run of this program.
func (e entry) ourTable() (string, error) {
	return cachedDir(filepath.Join(e.dir, filepath.Base(e.input)+".directload"), e.script(e.plainScript()))
}

// duckdbTables makes a contender for each DuckDB, given a folder that holds the input in its table t.
func (e entry) duckdbTables(k kind, from func(d duckdb, table string) *contender) (contenders []*contender, err error) {
	for _, d := range duckdbs {
		var table string
		if load := d.contender(e.data, k, e.data.duckdbFill(k, e.duckdbReader())); load.missing == "" {
			if table, err = cachedDir(fmt.Sprintf("%s.%s-%s", e.input, d.program, k[:4]), load.load); err != nil {
				return nil, err
			}
		}
		contenders = append(contenders, from(d, table))
	}
	return contenders, nil
}

// changes races scripts that change a copy of the full table.
func (e entry) changes(ours []*contender, script func(k kind) string) ([]*contender, error) {
	table, err := e.ourTable()
	if err != nil {
		return nil, err
	}
	for _, c := range ours {
		c.prepare = copyOf(table)
	}
	for _, k := range []kind{lessWork, sameEnd} {
		peers, err := e.duckdbTables(k, func(d duckdb, table string) *contender {
			c := d.contender(e.data, k, script(k))
			c.prepare = copyOf(table)
			return c
		})
		if ours = append(ours, peers...); err != nil {
			return nil, err
		}
	}
	return ours, nil
}

// reload replaces the first eighth of the keys with other values.
func (e entry) reload() (_ []*contender, err error) {
	part, bound := e, max(e.data.rows/8, 1)
	part.seed, part.data.rows = ^e.seed, bound/4*4
	if part.input, err = part.file(part.data); err != nil {
		return nil, err
	}
	want, err := digestOfFile(part.input)
	if err := cmp.Or(err, eachLineOfFile(e.input, func(line []byte) error {
		key, err := strconv.Atoi(string(line[:bytes.IndexByte(line, '|')]))
		if key >= bound {
			want.add(line)
		}
		return err
	})); err != nil {
		return nil, err
	}
	contenders, err := e.changes(part.waysIn(job{reload: true}), func(kind) string {
		return fmt.Sprintf("DELETE FROM t WHERE l_orderkey < %d; INSERT INTO t FROM %s ORDER BY %s;", bound, part.duckdbReader(), e.data.key)
	})
	for _, c := range contenders {
		c.want = &want
	}
	return contenders, err
}

// insertSelect copies the table, whose rows are in order already. The source is renamed first, so that the check reads the copy.
func (e entry) insertSelect() ([]*contender, error) {
	command, server := e.statements("RENAME TABLE t TO s;" + e.plainCreate("t") + "INSERT /*+ append */ INTO t SELECT * FROM s;")
	return e.changes([]*contender{command, server}, func(k kind) string { return "ALTER TABLE t RENAME TO s;" + ordered.duckdbFill(k, "s") })
}

// exports races exports of the full table. Each file is checked by loading it.
func exports(suffix, duckdbFormat string) func(entry) ([]*contender, error) {
	return func(e entry) ([]*contender, error) {
		file := func(dir string) string { return filepath.Join(dir, "t"+suffix) }
		loadBack := func(dir string) *exec.Cmd {
			check := filepath.Join(dir, "check")
			dump := e.child("dump")(check)
			dump.Err = cmp.Or(finish(e.script(e.plainCreate("t"))(check)), finish(e.loadFile(file(dir))(check)))
			return dump
		}
		table, err := e.ourTable()
		if err != nil {
			return nil, err
		}
		ours := &contender{name: wayName(byCommand), kind: wayIn, dump: loadBack, load: func(dir string) *exec.Cmd {
			return exec.Command(e.command, "export", "--dir", table, "--table", "t", file(dir))
		}}
		peers, err := e.duckdbTables(lessWork, func(d duckdb, table string) *contender {
			return (&contender{name: d.name, kind: lessWork, dump: loadBack, load: func(dir string) *exec.Cmd {
				return d.run(fmt.Sprintf("SET preserve_insertion_order = false; COPY t TO %s (FORMAT %s);", sqlString(file(dir)), duckdbFormat))(table)
			}}).needs(d.program)
		})
		return append([]*contender{ours}, peers...), err
	}
}

// readers races a role with its twin for Pebble. Each has a cache of a tenth of its table's size.
func readers(role string) func(entry) ([]*contender, error) {
	return func(e entry) ([]*contender, error) {
		ours, ourErr := e.ourTable()
		theirs, err := cachedDir(e.input+".pebble", e.child("batches", "compact"))
		reader := func(name string, k kind, table, role, dump string) *contender {
			size, sizeErr := sizeOf(table)
			err = cmp.Or(ourErr, err, sizeErr)
			return &contender{
				name: name, kind: k,
				load: func(string) *exec.Cmd { return e.child(role, fmt.Sprint(size/10), fmt.Sprint(e.data.rows))(table) },
				dump: func(string) *exec.Cmd { return e.child(dump)(table) },
			}
		}
		contenders := []*contender{reader(wayName(byAPI), wayIn, ours, role, "dump"), reader("Pebble, a key for each row", sameEnd, theirs, role+"-pebble", "dump-pebble")}
		return contenders, err
	}
}
