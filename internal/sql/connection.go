package sql

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/redact"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A Client describes who is at the other end of a connection.
type Client struct {
	Host string
	// Local, if set, fetches the file of LOAD DATA LOCAL. Otherwise it is opened like any other.
	Local func(name string) (sources.Source, error)
	// Variables gives the values of those that describe the server, such as port.
	Variables map[string]string
}

// A Connection is a client or a command: what SHOW PROCESSLIST lists, and KILL ends.
type Connection struct {
	engine *Engine
	id     int64
	client Client
	kill   context.CancelCauseFunc

	mu       sync.Mutex
	mode     table.Mode
	database string
	activity
}

// An activity is what a connection has been doing since a time. While it is idle, abort is nil.
type activity struct {
	since time.Time
	text  string
	abort context.CancelFunc
}

// ErrKilled is the cause of a connection's context that KILL has ended.
var ErrKilled = loaderr.New(loaderr.Interrupted, "The connection was killed")

// Connect lists a connection until it is closed. The context ends when it is killed.
func (e *Engine) Connect(ctx context.Context, client Client) (context.Context, *Connection) {
	c := e.newConnection()
	c.client = client
	ctx, c.kill = context.WithCancelCause(ctx)
	e.connections.change(func(all map[int64]*Connection) { all[c.id] = c })
	return ctx, c
}

func (e *Engine) newConnection() *Connection {
	return &Connection{engine: e, id: e.sessions.Add(1), activity: activity{since: time.Now()}}
}

// ID is what CONNECTION_ID() returns.
func (c *Connection) ID() int64 { return c.id }

// Close takes the connection off the list. Close its session first.
func (c *Connection) Close() {
	c.engine.connections.change(func(all map[int64]*Connection) { delete(all, c.id) })
	c.kill(nil)
}

// Begin shows a text as the connection's work until end is called. The context ends at KILL QUERY.
func (c *Connection) Begin(ctx context.Context, text string) (_ context.Context, end func()) {
	ctx, abort := context.WithCancel(ctx)
	c.do(activity{time.Now(), text, abort})
	return ctx, func() {
		c.do(activity{since: time.Now()})
		abort()
	}
}

func (c *Connection) do(a activity) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.activity = a
}

func (c *Connection) enter(mode table.Mode, database string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mode, c.database = mode, database
}

// Notes returns the LoadOptions.Notes that put a load of files in the monitoring views, as this connection's.
func (c *Connection) Notes(files string) map[string]string {
	return map[string]string{labelOperation: "direct load", labelFiles: redact.Secrets(files), labelSession: fmt.Sprint(c.id)}
}

// Own keeps the jobs that this connection started.
func (c *Connection) Own(jobs []directload.Job) []directload.Job {
	id := fmt.Sprint(c.id)
	return slices.DeleteFunc(jobs, func(j directload.Job) bool { return j.Options.Notes[labelSession] != id })
}

type connectionList struct {
	mu  sync.Mutex
	all map[int64]*Connection
}

func (l *connectionList) change(change func(all map[int64]*Connection)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.all == nil {
		l.all = map[int64]*Connection{}
	}
	change(l.all)
}

func (l *connectionList) sorted() []*Connection {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.all), func(a, b *Connection) int { return cmp.Compare(a.id, b.id) })
}

func (x *execution) kill(statement *syntax.Kill) error {
	all := x.engine.connections.sorted()
	i := slices.IndexFunc(all, func(c *Connection) bool { return c.id == int64(statement.ID) })
	if i < 0 {
		return loaderr.New(loaderr.UnknownThread, "Unknown thread id: %d; SHOW PROCESSLIST lists them", statement.ID)
	}
	c := all[i]
	c.mu.Lock()
	defer c.mu.Unlock()
	if !statement.Query {
		c.kill(ErrKilled)
	} else if c.abort != nil {
		c.abort()
	}
	return nil
}

const processColumns = "Id# User Host db Command Time# State Info"

// The most characters of a statement that SHOW PROCESSLIST shows, without and with FULL.
const shortInfo, fullInfo = 100, 64 << 10

func (x *execution) processViewRows(*partitionswap.Snapshot) ([]row, error) {
	return x.processRows(fullInfo), nil
}

func (x *execution) processRows(longestInfo int) (rows []row) {
	states := map[string]string{}
	for _, j := range x.engine.reader().Jobs() {
		if j.State == directload.Waiting {
			states[j.Options.Notes[labelSession]] = "waiting"
		} else if j.Ended.IsZero() {
			states[j.Options.Notes[labelSession]] = string(j.State)
		}
	}
	for _, c := range x.engine.connections.sorted() {
		c.mu.Lock()
		a, user, database := c.activity, userOf(c.mode), c.database
		c.mu.Unlock()
		command, state := "Sleep", ""
		if a.abort != nil {
			command, state = "Query", cmp.Or(states[fmt.Sprint(c.id)], "executing")
		}
		info := fmt.Sprintf("%.*s", longestInfo, redact.Secrets(a.text[:min(len(a.text), fullInfo)]))
		rows = append(rows, row{
			value.Of(c.id), datum(user), datum(c.client.Host), datumOrNull(database), datum(command),
			value.Of(int64(time.Since(a.since).Seconds())), datum(state), datumOrNull(info),
		})
	}
	return rows
}

func userOf(mode table.Mode) string {
	if mode == table.Oracle {
		return "SYS"
	}
	return "root"
}
