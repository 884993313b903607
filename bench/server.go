package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"

	"github.com/directload/directload/loaderr"
)

func init() {
	addStudy("local", "lineitem into a server by LOAD DATA LOCAL, and all its rows back", lineitem, entry.local)
	addStudy("crowd", "four loads and 32 readers at once, in a server with 512 MiB", lineitem, entry.crowd)
}

// served runs a server on a directory while use works, and returns its ended process.
func (e entry) served(dir string, use func(context.Context, *sql.DB) error, flags ...string) (*os.ProcessState, error) {
	settle()
	return e.serve(dir, use, flags...)
}

// loadThroughServer takes a script, the directload command, the folder of the input, and flags.
func (c child) loadThroughServer(context.Context) error {
	_, err := entry{settings: settings{command: c.args[1], inputs: c.args[2]}}.serve(c.dir, c.runScript, c.args[3:]...)
	return err
}

func (e entry) serve(dir string, use func(context.Context, *sql.DB) error, flags ...string) (*os.ProcessState, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := free.Addr().String()
	server := exec.Command(e.command, append([]string{"serve", "--dir", dir, "--listen", address, "--secure-file-priv", e.inputs}, flags...)...)
	server.Env = append(os.Environ(), "DIRECTLOAD_PASSWORD=bench")
	mysql.RegisterLocalFile(e.input)
	err = cmp.Or(free.Close(), withServer(context.Background(), server, "root:bench@tcp("+address+")/test", use))
	return server.ProcessState, err
}

func (e entry) loadLocal(name string) string {
	return strings.Replace(e.loadData(name, "", ""), "INFILE", "LOCAL INFILE", 1)
}

// digestOfQuery takes each row for a line, with bars between its values.
func digestOfQuery(ctx context.Context, db *sql.DB, query string) (d digest, _ error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return d, err
	}
	names, err := rows.Columns()
	values, targets := make([]sql.RawBytes, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	for line := []byte(nil); err == nil && rows.Next(); line = line[:0] {
		err = rows.Scan(targets...)
		for _, v := range values {
			line = append(append(line, v...), '|')
		}
		d.add(line[:len(line)-1])
	}
	return d, cmp.Or(err, rows.Err(), rows.Close())
}

func checkQuery(ctx context.Context, db *sql.DB, query string, want digest) error {
	got, err := digestOfQuery(ctx, db, query)
	if err == nil && got != want {
		return fmt.Errorf("%s gave %+v, want %+v", query, got, want)
	}
	return err
}

func (e entry) local() error {
	want, err := digestOfFile(e.input)
	if err != nil {
		return err
	}
	dir := filepath.Join(e.dir, "served")
	statement := func(text string) func(context.Context, *sql.DB) error {
		return func(ctx context.Context, db *sql.DB) error { _, err := db.ExecContext(ctx, text); return err }
	}
	ways := []struct {
		name        string
		load        func(context.Context, *sql.DB) error
		walls, cpus []time.Duration
	}{
		{name: "the server's own file", load: statement(e.loadData("t", "", ""))},
		{name: "directload sql, through the socket", load: func(context.Context, *sql.DB) error { return finish(e.script(e.loadData("t", "", ""))(dir)) }},
		{name: "LOAD DATA LOCAL", load: statement(e.loadLocal("t"))},
	}
	for round := range e.runs {
		for i := range ways {
			way := &ways[i]
			if err := cmp.Or(os.RemoveAll(dir), finish(e.script(e.plainCreate("t"))(dir))); err != nil {
				return err
			}
			ended, err := e.served(dir, func(ctx context.Context, db *sql.DB) error {
				defer func(start time.Time) { way.walls = append(way.walls, time.Since(start)) }(time.Now())
				return way.load(ctx, db)
			})
			if err == nil && round == 0 {
				err = checkRows(e.child("dump")(dir), want)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", way.name, err)
			}
			way.cpus = append(way.cpus, ended.UserTime()+ended.SystemTime())
		}
	}
	fmt.Println("| From | Seconds | To the first | The server's CPU seconds |\n|---|--:|--:|--:|")
	for _, way := range ways {
		wall := median(way.walls).Seconds()
		fmt.Printf("| %s | %.2f | %.2f | %.2f |\n", way.name, wall, wall/median(ways[0].walls).Seconds(), median(way.cpus).Seconds())
	}
	err = e.selectBack(dir, want)
	if err == nil {
		_, err = e.served(dir, e.killLoads)
	}
	return cmp.Or(err, os.RemoveAll(dir))
}

// killLoads times KILL QUERY, up to when the load has given back its locks.
func (e entry) killLoads(ctx context.Context, db *sql.DB) error {
	for _, state := range []string{"loading", "merging"} {
		if _, err := db.ExecContext(ctx, e.plainCreate(state)); err != nil {
			return err
		}
		ended := make(chan error, 1)
		go func() { _, err := db.ExecContext(ctx, e.loadLocal(state)); ended <- err }()
		var id int64
		for id == 0 && len(ended) == 0 {
			time.Sleep(100 * time.Millisecond)
			if err := db.QueryRowContext(ctx, "SELECT IFNULL(MAX(id), 0) FROM information_schema.processlist WHERE state = ?", state).Scan(&id); err != nil {
				return err
			}
		}
		start := time.Now()
		if id > 0 {
			// The load may have ended meanwhile, and its connection with it.
			if _, err := db.ExecContext(ctx, fmt.Sprintf("KILL QUERY %d; LOCK TABLES %s WRITE; UNLOCK TABLES", id, state)); err != nil && len(ended) == 0 {
				return err
			}
		}
		switch elapsed, err := time.Since(start), <-ended; {
		case err == nil:
			fmt.Printf("The load was over before it could be killed while %s\n", state)
		case errors.Is(err, &mysql.MySQLError{Number: uint16(loaderr.Interrupted)}):
			fmt.Printf("KILL QUERY while %s: %.3f s\n", state, elapsed.Seconds())
		default:
			return err
		}
	}
	return nil
}

// selectBack reads more and more of table t, each time from a fresh server.
func (e entry) selectBack(dir string, all digest) error {
	table := "\n| Rows selected | Seconds | The server's peak MiB | With a limit of 256 MiB |\n|--:|--:|--:|--:|\n"
	for _, rows := range []int{e.data.rows / 100, e.data.rows / 10, e.data.rows / 2, e.data.rows} {
		var elapsed time.Duration
		read := func(ctx context.Context, db *sql.DB) error {
			start := time.Now()
			got, err := digestOfQuery(ctx, db, fmt.Sprint("SELECT * FROM t LIMIT ", rows))
			if elapsed = time.Since(start); err == nil && (got.lines != uint64(rows) || rows == e.data.rows && got != all) {
				return fmt.Errorf("the first %d rows are %+v, of %+v", rows, got, all)
			}
			return err
		}
		limited, limitedErr := e.served(dir, read, "--memory-limit", fmt.Sprint(memoryLimit))
		free, err := e.served(dir, read)
		if err := cmp.Or(limitedErr, err); err != nil {
			return err
		}
		table += fmt.Sprintf("| %d | %.2f | %d | %d |\n", rows, elapsed.Seconds(), peakMemory(free)>>20, peakMemory(limited)>>20)
	}
	fmt.Print(table)
	return nil
}

// crowdQueries stream, sort, group and look up.
var crowdQueries = []string{
	"SELECT * FROM t PARTITION (p0)",
	"SELECT * FROM t PARTITION (p1) ORDER BY l_comment, l_orderkey, l_linenumber",
	"SELECT l_partkey, l_shipmode, COUNT(*), SUM(l_quantity) FROM t PARTITION (p2) GROUP BY l_partkey, l_shipmode",
	"SELECT l_returnflag, SUM(l_extendedprice), MAX(l_shipdate), COUNT(DISTINCT l_suppkey) FROM t GROUP BY l_returnflag",
	"SELECT * FROM t WHERE l_orderkey BETWEEN 401 AND 801",
}

// crowd holds each answer to the one that the query gives alone, and each loaded table to the file.
func (e entry) crowd() error {
	const loads, readers, limit = 4, 32, 512 << 20
	file, err := digestOfFile(e.input)
	b, _ := e.loaded("crowd")
	for i := range loads {
		b.run(e.plainCreate(fmt.Sprint("loaded", i)))
	}
	if err := cmp.Or(err, b.err); err != nil {
		return err
	}
	var answered atomic.Int64
	var elapsed time.Duration
	ended, err := e.served(b.dir, func(ctx context.Context, db *sql.DB) (err error) {
		wants := make([]digest, len(crowdQueries))
		for i, query := range crowdQueries {
			if wants[i], err = digestOfQuery(ctx, db, query); err != nil {
				return err
			}
		}
		start := time.Now()
		var loaded atomic.Int64
		crowd, ctx := errgroup.WithContext(ctx)
		for i := range loads {
			crowd.Go(func() error {
				defer loaded.Add(1)
				_, err := db.ExecContext(ctx, e.loadLocal(fmt.Sprint("loaded", i)))
				return err
			})
		}
		for reader := range readers {
			crowd.Go(func() (err error) {
				for turn := reader; err == nil && (turn == reader || loaded.Load() < loads); turn++ {
					query := turn % len(crowdQueries)
					err = cmp.Or(checkQuery(ctx, db, crowdQueries[query], wants[query]), e.checkAllOrNone(ctx, db, fmt.Sprint("loaded", turn%loads)))
					answered.Add(1)
				}
				return err
			})
		}
		err = crowd.Wait()
		elapsed = time.Since(start)
		for i := 0; i < loads && err == nil; i++ {
			err = checkQuery(context.WithoutCancel(ctx), db, fmt.Sprint("SELECT * FROM loaded", i), file)
		}
		return err
	}, "--memory-limit", fmt.Sprint(limit))
	if err := cmp.Or(err, b.close()); err != nil {
		return err
	}
	peak := peakMemory(ended)
	fmt.Printf("%d loads of %d rows, and %d queries by %d readers, in %.1f s: all right, with a peak of %d MiB\n", loads, e.data.rows, answered.Load(), readers, elapsed.Seconds(), peak>>20)
	if peak > limit {
		return fmt.Errorf("the server went over its limit of %d MiB", limit>>20)
	}
	return nil
}

func (e entry) checkAllOrNone(ctx context.Context, db *sql.DB, name string) error {
	var rows int
	err := db.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+name).Scan(&rows)
	if err == nil && rows != 0 && rows != e.data.rows {
		return fmt.Errorf("a reader saw %d rows of %s", rows, name)
	}
	return err
}
