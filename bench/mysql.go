package main

import (
	"bufio"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	_ "github.com/go-sql-driver/mysql" // The client of both servers.
)

// mysqld writes no binary log and no second copy of a page, and has room for the whole table.
func mysqld(dir string, more ...string) *exec.Cmd {
	args := []string{
		"--no-defaults", "--datadir=" + dir, "--log-error=log", "--socket=socket", "--skip-networking", "--mysqlx=OFF",
		"--skip-log-bin", "--performance-schema=OFF", "--secure-file-priv=", "--innodb-doublewrite=OFF",
		"--innodb-buffer-pool-size=4G", "--collation-server=utf8mb4_bin",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	return exec.Command("mysqld", append(args, more...)...)
}

// mysql loads with the redo log off. The clean shutdown, which is timed, makes the rows durable.
func (e entry) mysql() (*contender, error) {
	var fields, nulls []string
	for _, c := range e.data.fieldList() {
		if fields = append(fields, c.name); c.nullable && e.data.null == "" {
			fields[len(fields)-1], nulls = "@"+c.name, append(nulls, fmt.Sprintf("%s = NULLIF(@%[1]s, '')", c.name))
		}
	}
	rest := "(" + strings.Join(fields, ", ") + ")"
	if nulls != nil {
		rest += " SET " + strings.Join(nulls, ", ")
	}
	script := "ALTER INSTANCE DISABLE INNODB REDO_LOG; CREATE DATABASE test; USE test;" + e.create("t", e.data.key, "") + e.loadData("t", "", rest)
	c := (&contender{name: "MySQL", kind: sameEnd, load: e.child("mysql", script), dump: e.child("dump-mysql")}).needs("mysqld")
	if c.missing != "" {
		return c, nil
	}
	empty, err := cachedDir(filepath.Join(e.inputs, "mysql-empty"), func(dir string) *exec.Cmd { return mysqld(dir, "--initialize-insecure") })
	c.prepare = copyOf(empty)
	return c, err
}

// withServer starts a server, uses it once it answers, and stops it. If this process is told to stop, it kills the server.
func withServer(ctx context.Context, server *exec.Cmd, address string, use func(context.Context, *sql.DB) error) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	defer stop()
	db, err := sql.Open("mysql", address+"?multiStatements=true")
	if server.Stderr = os.Stderr; err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = server.Process.Kill() })()
	ended := make(chan error, 1)
	go func() { ended <- server.Wait() }()
	for db.PingContext(ctx) != nil {
		select {
		case err := <-ended:
			return fmt.Errorf("the server ended before it answered: %w", err)
		case <-time.After(2 * time.Millisecond):
		}
	}
	return cmp.Or(use(ctx, db), db.Close(), server.Process.Signal(syscall.SIGTERM), <-ended)
}

// runScript runs the statements that are the child's first argument.
func (c child) runScript(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, c.args[0])
	return err
}

func (c child) withMySQL(ctx context.Context, use func(context.Context, *sql.DB) error) error {
	// The whole path of the socket might be too long.
	return cmp.Or(os.Chdir(c.dir), withServer(ctx, mysqld(c.dir), "root@unix(socket)/", use))
}

func (c child) loadMySQL(ctx context.Context) error { return c.withMySQL(ctx, c.runScript) }

func (c child) dumpMySQL(ctx context.Context) error {
	var values []string
	for _, c := range c.data.fieldList() {
		values = append(values, fmt.Sprintf("IFNULL(%s, '')", c.name))
	}
	line := cmp.Or(c.data.mysqlLine, "CONCAT_WS('|', "+strings.Join(values, ", ")+")")
	return c.withMySQL(ctx, func(ctx context.Context, db *sql.DB) error {
		rows, err := db.QueryContext(ctx, "SELECT "+line+" FROM test.t")
		if err != nil {
			return err
		}
		out := bufio.NewWriter(os.Stdout)
		for err == nil && rows.Next() {
			var line sql.RawBytes
			if err = rows.Scan(&line); err == nil {
				_, err = fmt.Fprintf(out, "%s\n", line)
			}
		}
		return cmp.Or(err, rows.Err(), rows.Close(), out.Flush())
	})
}
