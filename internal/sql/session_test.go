package sql_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A receiverFunc takes each batch of a result.
type receiverFunc func(arrow.RecordBatch) error

func (receiverFunc) Start([]table.Column, value.Options) error { return nil }

func (f receiverFunc) Write(batch arrow.RecordBatch) error { return f(batch) }

// inBackground runs a statement that returns no rows, and delivers its error.
func inBackground(ctx context.Context, session *sql.Session, statement string) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := session.Execute(ctx, statement, nil)
		done <- err
	}()
	return done
}

// await runs a query until it prints the rows wanted.
func (c *client) await(query, want string) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); c.rows(query) != want; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("%s gives %q, want %q", query, c.rows(query), want)
		}
	}
}

func (c *client) expect(query, want string) {
	c.t.Helper()
	if got := c.rows(query); got != want {
		c.t.Errorf("%s gives %q, want %q", query, got, want)
	}
}

func writeInput(t *testing.T, content string) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("input", []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestTraceIDFindsTheStatementInTheLog(t *testing.T) {
	writeInput(t, "1\n2\nsecret\n")
	c := newClient(t, sql.Config{}, table.MySQL)
	id := strings.TrimSpace(c.rows(`CREATE TABLE h (id INT) PARTITION BY HASH (id) PARTITIONS 3;
		LOAD DATA /*+ direct(true, 1) */ INFILE 'input' INTO TABLE h PARTITION (p1); SELECT last_trace_id()`))
	c.expect("SELECT trace_id FROM v$session_longops", id+"\n")
	c.transcript("INSERT INTO h VALUES ('secret')")

	log := string(readFile(t, filepath.Join(c.config.Dir, sql.LogFile)))
	lines := strings.Join(regexp.MustCompile(`.*trace_id=`+id).FindAllString(log, -1), "\n")
	want := `^.*partition level direct load not support hash/key partitions" errcode=-4007.*\n.*load committed.*\n.*statement="LOAD DATA".*$`
	if len(id) != 32 || !regexp.MustCompile(want).MatchString(lines) || strings.Contains(log, "secret") {
		t.Errorf("trace %s in:\n%s", id, log)
	}
}

func TestWaitingLoadIsShownAndCanBeCancelled(t *testing.T) {
	writeInput(t, "2\n")
	c := newClient(t, sql.Config{}, table.MySQL)
	c.rows("CREATE TABLE t (id INT PRIMARY KEY); BEGIN; INSERT INTO t VALUES (1)")
	other := c.newSession(table.MySQL)
	const states = "SELECT store_status FROM __all_virtual_load_data_stat"

	ctx, cancel := context.WithCancel(t.Context())
	done := inBackground(ctx, other, "LOAD DATA INFILE 'input' INTO TABLE t")
	c.await(states, "none\n")
	cancel()
	if err := <-done; !errors.Is(err, loaderr.Interrupted) || sql.WorthRetrying(err) {
		t.Errorf("the cancelled load gave %v", err)
	}

	// A query that fills a table reads what the writer that it waited for has left.
	done = inBackground(t.Context(), other, "INSERT INTO t SELECT id + 10 FROM t")
	c.await(states, "abort\nnone\n")
	c.rows("COMMIT")
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	c.expect(states+"; SELECT * FROM t", "abort\ncommit\n1\n11\n")
}

func TestDeadlockEndsOneTransaction(t *testing.T) {
	c := newClient(t, sql.Config{}, table.MySQL)
	other := &client{t: t, session: c.newSession(table.MySQL)}
	defer other.session.Close()
	c.rows("CREATE TABLE a (id INT); CREATE TABLE b (id INT); BEGIN; INSERT INTO a VALUES (1)")
	other.expect("BEGIN; INSERT INTO b VALUES (2); SELECT COUNT(*) FROM a", "0\n")

	first := inBackground(t.Context(), c.session, "INSERT INTO b VALUES (1)")
	second := inBackground(t.Context(), other.session, "INSERT INTO a VALUES (2)")
	firstErr, secondErr := <-first, <-second
	if err := errors.Join(firstErr, secondErr); (firstErr == nil) == (secondErr == nil) || !errors.Is(err, loaderr.Deadlock) || !sql.WorthRetrying(err) {
		t.Fatalf("got %v and %v, want one deadlock", firstErr, secondErr)
	}
	other.rows("COMMIT")
	c.expect("COMMIT; SELECT * FROM a; SELECT * FROM b", map[bool]string{true: "1\n1\n", false: "2\n2\n"}[firstErr == nil])
}

func TestLongInsertSpansBatchesAndLeaksNothing(t *testing.T) {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer allocator.AssertSize(t, 0)
	c := newClient(t, sql.Config{Options: directload.Options{Allocator: allocator}}, table.MySQL)
	var rows []string
	for id := range 5000 {
		rows = append(rows, fmt.Sprintf("(%d, %s)", id, []string{"1", "'2'", "1 + 2", "DEFAULT"}[id/7%4*(id/4000)]))
	}
	insert := "INSERT INTO t VALUES " + strings.Join(rows, ",")
	c.rows("CREATE TABLE t (id INT PRIMARY KEY, n INT DEFAULT 4)")
	if got := c.transcript(insert + ", (5000, 'x')"); !strings.Contains(got, "ERROR 1366") || !strings.Contains(got, "row 5001") {
		t.Errorf("got %s", got)
	}
	c.expect(insert+"; CREATE TABLE u AS SELECT * FROM t; SELECT COUNT(*), MIN(n), MAX(n) FROM u", "5000\t1\t4\n")

	full := errors.New("the client has gone")
	if _, err := c.session.Execute(t.Context(), "SELECT * FROM t", receiverFunc(func(arrow.RecordBatch) error { return full })); !errors.Is(err, full) {
		t.Errorf("a receiver's error came back as %v", err)
	}
}

func TestWarningsAreAllCountedAndSomeKept(t *testing.T) {
	writeInput(t, strings.Repeat("x\n", 1500))
	c := newClient(t, sql.Config{}, table.MySQL)
	listed := c.rows("CREATE TABLE t (id INT); LOAD DATA /*+ direct(true, 1500) */ INFILE 'input' INTO TABLE t; SHOW WARNINGS")
	if count := strings.Count(listed, "\n"); count != 1024 {
		t.Errorf("%d warnings are listed", count)
	}
	c.expect("SELECT @@warning_count", "1500\n")
}

func TestMySQLDumpIsRestored(t *testing.T) {
	c := newClient(t, sql.Config{}, table.MySQL)
	c.rows(string(readFile(t, "testdata/mysqldump.sql")))
	c.expect("SELECT id, state, price, note, HEX(raw), flags + 0, doc, ratio, at FROM orders PARTITION (p0sp1, p1sp1)",
		"1\tit's\t-1.50\ta;\\n\"b\"\\\\\t00275C0A\t295\t{\"a\": [1, \"x\\\\\"y\"]}\t15000000000\t2024-01-01 10:00:00.123\n"+
			"18446744073709551615\tNULL\tNULL\t中文\t\tNULL\tNULL\tNULL\tNULL\n")
	c.expect("SELECT n FROM zones PARTITION (b); SELECT COUNT(*) FROM information_schema.partitions", "2\n9\n")
	c.expect("SELECT @@sql_mode = @@global.sql_mode, @@unique_checks", "1\t1\n")
}
