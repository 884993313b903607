package server_test

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"go.uber.org/goleak"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/servertest"
	"github.com/directload/directload/loaderr"
)

// The log's rotator has a goroutine that nothing can stop.
func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("gopkg.in/natefinch/lumberjack%2ev2.(*Logger).millRun"))
}

const root = "root:" + servertest.Password

// A client is one connection of the driver.
type client struct {
	*testing.T
	conn *sql.Conn
}

func connect(s *servertest.Server, parameters ...string) client {
	s.Helper()
	return connectAs(s, root, "?"+strings.Join(parameters, "&"))
}

func connectAs(s *servertest.Server, login, rest string) client {
	s.Helper()
	conn, err := s.Open(login, rest).Conn(s.Context())
	testkit.Check(s, err)
	s.Cleanup(func() { _ = conn.Close() }) // It may have been killed.
	return client{s.T, conn}
}

func (c client) try(statement string, args ...any) error {
	_, err := c.conn.ExecContext(c.Context(), statement, args...)
	return err
}

func (c client) run(statements ...string) {
	c.Helper()
	for _, statement := range statements {
		if err := c.try(statement); err != nil {
			c.Fatalf("%.200s: %v", statement, err)
		}
	}
}

// start runs a statement in the background, and returns what waits for its error.
func (c client) start(statement string) (wait func() error) {
	done := make(chan error, 1)
	go func() { done <- c.try(statement) }()
	return func() error { return <-done }
}

// linesOf returns the rows of a result, with tabs between their values.
func linesOf(rows *sql.Rows) (lines []string, _ error) {
	names, err := rows.Columns()
	values, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		texts := make([]string, len(values))
		for i, v := range values {
			if texts[i] = v.String; !v.Valid {
				texts[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(texts, "\t"))
	}
	return lines, errors.Join(err, rows.Err())
}

func (c client) rows(query string, args ...any) string {
	c.Helper()
	rows, err := c.conn.QueryContext(c.Context(), query, args...)
	if err != nil {
		c.Fatalf("%.200s: %v", query, err)
	}
	lines, err := linesOf(rows)
	testkit.Check(c, errors.Join(err, rows.Close()))
	return strings.Join(lines, "\n")
}

func (c client) expect(query, want string, args ...any) {
	c.Helper()
	if got := c.rows(query, args...); got != want {
		c.Errorf("%.200s\n got %.500q\nwant %.500q", query, got, want)
	}
}

// await repeats a query until it gives the rows.
func (c client) await(query, want string) {
	c.Helper()
	for deadline := time.Now().Add(time.Minute); c.rows(query) != want; time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("%s gives %q, and never %q", query, c.rows(query), want)
		}
	}
}

func (c client) id() string { return c.rows("SELECT CONNECTION_ID()") }

func (c client) awaitWaiting(id string) {
	c.Helper()
	c.await("SELECT state FROM information_schema.processlist WHERE id = "+id, "waiting")
}

func refused(t *testing.T, err error, code loaderr.Code, text string) {
	t.Helper()
	got, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok || got.Number != uint16(code) || !strings.Contains(got.Message, text) || got.SQLState[0] != 0 && string(got.SQLState[:]) != code.SQLState() {
		t.Errorf("got %v, want error %d with %q", err, code, text)
	}
}

// localFile registers a reader with the driver, and returns its name for LOAD DATA LOCAL.
func localFile(t *testing.T, suffix string, r io.Reader) string {
	name := rand.Text() + suffix
	mysql.RegisterReaderHandler(name, func() io.Reader { return r })
	t.Cleanup(func() { mysql.DeregisterReaderHandler(name) })
	return "Reader::" + name
}

func loadLocal(t *testing.T, table string, r io.Reader) string {
	return "LOAD DATA LOCAL INFILE '" + localFile(t, "", r) + "' INTO TABLE " + table
}

// numbers returns lines that hold the numbers of a range.
func numbers(from, to int) string {
	var text []byte
	for i := from; i < to; i++ {
		text = fmt.Appendln(text, i)
	}
	return string(text)
}

// A stalledLoad has sent some rows to table t, and sends nothing more until its file is closed.
type stalledLoad struct {
	client
	id   string
	file *io.PipeWriter
	wait func() error
}

const stalledRows = 200_000

func stall(c client, watcher client) stalledLoad {
	c.Helper()
	from, to := io.Pipe()
	c.Cleanup(func() { _ = to.Close() })
	load := stalledLoad{client: c, id: c.id(), file: to}
	load.wait = c.start(loadLocal(c.T, "t", from))
	_, err := io.WriteString(to, numbers(0, stalledRows))
	testkit.Check(c, err)
	watcher.await("SELECT MAX(parsed_rows > 0) FROM __all_virtual_load_data_stat WHERE store_status = 'loading'", "1")
	return load
}
