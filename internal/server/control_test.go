package server_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/server"
	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/servertest"
	"github.com/directload/directload/loaderr"
)

const loadStatus = "SELECT store_status FROM __all_virtual_load_data_stat"

func TestALoadIsWatchedAndKilledFromAnotherConnection(t *testing.T) {
	s := servertest.Start(t)
	watcher := connect(s)
	watcher.run("CREATE TABLE t (id INT PRIMARY KEY)")
	load := stall(connect(s), watcher)
	if list := watcher.rows("SHOW PROCESSLIST"); !strings.Contains(list, "\tloading\tLOAD DATA LOCAL INFILE") || !strings.Contains(list, "\n"+load.id+"\troot\t127.0.0.1:") {
		t.Errorf("the processes are\n%s", list)
	}
	watcher.expect("SELECT sid FROM V$SESSION_LONGOPS", load.id)
	_, err := io.WriteString(load.file, numbers(stalledRows, 2*stalledRows))
	testkit.Check(t, err)
	watcher.await(fmt.Sprint("SELECT parsed_rows > ", stalledRows, " FROM __all_virtual_load_data_stat"), "1")

	// The load ends and frees the table though its client has not said another word.
	watcher.run("KILL QUERY "+load.id, "INSERT INTO t VALUES (-1)")
	watcher.await(loadStatus, "abort")
	testkit.Check(t, load.file.Close())
	refused(t, load.wait(), loaderr.Interrupted, "interrupted")

	c := connect(s)
	id := c.id()
	watcher.run("KILL QUERY " + id)
	c.run("BEGIN", "INSERT INTO t VALUES (-2)")
	watcher.run("KILL "+id, "INSERT INTO t VALUES (-3)")
	watcher.expect("SELECT * FROM t", "-3\n-1")
	if c.try("COMMIT") == nil {
		t.Error("a killed connection went on")
	}
	refused(t, watcher.try("KILL 999"), loaderr.UnknownThread, "999")
}

func TestLoadsBeyondTheMemoryLimitWaitTheirTurn(t *testing.T) {
	engine, err := sql.Open(sql.Config{Dir: t.TempDir(), Options: directload.Options{MemoryLimit: directload.MinMemoryLimit}})
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, engine.Close()) })
	s := servertest.Start(t, func(c *server.Config) { c.Engine = engine })
	watcher := connect(s)
	var files []*io.PipeWriter
	var waits []func() error
	const states = "SELECT store_status, COUNT(*) FROM __all_virtual_load_data_stat GROUP BY 1 ORDER BY 1"
	for i, want := range []string{"loading\t1", "loading\t2", "loading\t3", "loading\t4", "loading\t4\nnone\t1"} {
		name := fmt.Sprint("t", i)
		watcher.run("CREATE TABLE " + name + " (id INT)")
		from, file := io.Pipe()
		files, waits = append(files, file), append(waits, connect(s).start(loadLocal(t, name, from)))
		watcher.await(states, want)
	}
	watcher.run("CREATE TABLE small (id INT)", "INSERT INTO small VALUES (1)")
	watcher.expect(states, "loading\t4\nnone\t1")
	for i, file := range files {
		testkit.Check(t, errors.Join(file.Close(), waits[i]()))
	}
	watcher.expect(states, "commit\t5")
}

func TestTheProcessListHidesKeys(t *testing.T) {
	connect(servertest.Start(t)).expect("SELECT info FROM information_schema.processlist WHERE 's3://b/k?access_key=secret' > ''",
		"SELECT info FROM information_schema.processlist WHERE 's3://b/k?access_key=***' > ''")
}

func TestShutdownAbortsWhatRuns(t *testing.T) {
	var engine *sql.Engine
	s := servertest.Start(t, func(c *server.Config) { engine = c.Engine })
	watcher, waiter := connect(s), connect(s)
	watcher.run("CREATE TABLE t (id INT PRIMARY KEY)", "CREATE TABLE u (id INT)", "BEGIN", "INSERT INTO u VALUES (1)")
	load, id := stall(connect(s), watcher), waiter.id()
	wait := waiter.start("INSERT INTO t SELECT -1")
	watcher.awaitWaiting(id)
	s.Stop()
	refused(t, wait(), loaderr.ShuttingDown, "shutdown")
	if testkit.Check(t, load.file.Close()); load.wait() == nil {
		t.Error("the load succeeded")
	}
	after := connect(servertest.Start(t, func(c *server.Config) { c.Engine = engine }))
	after.run("INSERT INTO t VALUES (7)", "INSERT INTO u VALUES (7)")
	after.expect("SELECT * FROM t", "7")
	after.expect("SELECT * FROM u", "7")
}

func TestAPanicEndsOnlyItsConnection(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Check(t, err)
	var log strings.Builder
	var serving sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	serving.Go(func() {
		server.Accept(ctx, listener, slog.New(slog.NewTextHandler(&log, nil)), func(_ context.Context, client net.Conn) {
			asked := make([]byte, 1)
			_, _ = client.Read(asked)
			_, _ = client.Write([]byte{"abc"[asked[0]]})
		})
	})
	bystander, err := net.Dial("tcp", listener.Addr().String())
	testkit.Check(t, err)
	culprit, err := net.Dial("tcp", listener.Addr().String())
	testkit.Check(t, err)
	for _, c := range []struct {
		client      net.Conn
		asked, want string
	}{{culprit, "\x09", ""}, {bystander, "\x01", "b"}} {
		_, err := io.WriteString(c.client, c.asked)
		got, readErr := io.ReadAll(c.client)
		if testkit.Check(t, errors.Join(err, readErr, c.client.Close())); string(got) != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	stop()
	if serving.Wait(); !strings.Contains(log.String(), "panicked") {
		t.Errorf("the log is %q", &log)
	}
}
