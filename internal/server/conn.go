package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/packet"

	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
)

// A conn is the conversation with one client.
type conn struct {
	*Server
	// ctx ends with the conversation: when the client leaves or is killed, the server stops, or end is called.
	ctx context.Context
	end context.CancelCauseFunc

	packets *packet.Conn
	wire    *wire
	// out is the buffer of the packet that is being made.
	out          []byte
	capabilities uint32
	salt         []byte
	login        login

	connection *sql.Connection
	session    *sql.Session
	statements statements
	// upload is the file that the running statement has asked for, if any.
	upload *upload
	// expelled is the answer to the next command, and the last, of a client that was silent for too long.
	expelled error
}

func (s *Server) converse(ctx context.Context, transport net.Conn) {
	// NewTLSConn means only that it reads no further than it must, which the start of TLS needs.
	c := &conn{Server: s, packets: packet.NewTLSConn(transport)}
	c.ctx, c.connection = s.config.Engine.Connect(ctx, sql.Client{Host: transport.RemoteAddr().String(), Local: c.localFile, Variables: s.variables()})
	defer c.connection.Close()
	defer c.closeSession()
	c.ctx, c.end = context.WithCancelCause(c.ctx)
	defer c.end(nil)
	defer closeAfter(c.ctx, transport)()
	if err := c.logIn(); err != nil {
		_ = c.sendError(err) // The connection ends in any case.
		return
	}
	c.wire = newWire(c.ctx, c.packets.Conn, c.end)
	c.packets.Conn, c.packets.MaxAllowedPacket = c.wire, 0
	c.packets.EnableWriteBuffering(bufferSize)
	c.setPatience()
	var status uint16
	if c.session.Dialect().Oracle {
		status = statusOracleMode
	}
	for err := c.sendOK(sql.Outcome{}, status); err == nil && c.packets.Flush() == nil && c.ctx.Err() == nil; {
		err = c.answerCommand()
	}
}

func (s *Server) variables() map[string]string {
	return map[string]string{
		"port": fmt.Sprint(s.Addr().(*net.TCPAddr).Port), "secure_file_priv": s.config.SecureFilePriv,
		"max_connections": fmt.Sprint(s.config.MaxConnections), "max_allowed_packet": fmt.Sprint(s.config.MaxPacket),
	}
}

func (c *conn) can(capability uint32) bool { return c.capabilities&capability != 0 }

func (c *conn) closeSession() {
	if c.session != nil {
		c.session.Close()
	}
}

// setPatience lets a session choose how long it may be silent, unless that holds up others.
func (c *conn) setPatience() {
	state := c.session.State()
	if c.wire.readPatience, c.wire.writePatience = state.WaitTimeout, state.WriteTimeout; state.HoldsLocks {
		c.wire.readPatience, c.wire.writePatience = min(state.WaitTimeout, c.config.LockIdleTimeout), min(state.WriteTimeout, c.config.LockIdleTimeout)
	}
}

// A command is the packet of one, as far as it is within the limit.
type command struct {
	text        strings.Builder
	size, limit int
}

func (c *command) Write(part []byte) (int, error) {
	if c.size += len(part); c.size <= c.limit {
		c.text.Write(part)
	}
	return len(part), nil
}

func (c *conn) readCommand() (*command, error) {
	c.setPatience()
	c.packets.ResetSequence()
	// The limit leaves out the byte that names the command.
	next := &command{limit: c.config.MaxPacket + 1}
	err := c.packets.ReadPacketTo(next)
	if err != nil && errors.Is(c.wire.readErr, errSilent) && c.session.State().HoldsLocks && c.packets.Sequence == 0 {
		c.expel()
		return c.readCommand()
	}
	return next, err
}

// expel releases the client's locks. The connection stays until the client can be told.
func (c *conn) expel() {
	c.log.Warn("a silent client lost its locks", "session", c.connection.ID())
	c.closeSession()
	c.expelled = c.silence()
}

func (c *conn) silence() error {
	return loaderr.New(loaderr.SilentTooLong, "The client held locks in silence for longer than the server's --lock-idle-timeout of %v: what it had not committed is rolled back, and it must connect again", c.config.LockIdleTimeout)
}

func (c *conn) tooLarge() error {
	return loaderr.New(loaderr.StatementTooLarge, "The statement is larger than the server's --max-allowed-packet of %d bytes: use LOAD DATA LOCAL, or several statements", c.config.MaxPacket)
}

// answerCommand reads a command and answers it. An error means that the connection is of no more use.
func (c *conn) answerCommand() error {
	next, err := c.readCommand()
	if err != nil {
		return err
	}
	f := fields{rest: next.text.String()}
	switch kind := byte(f.integer(1)); {
	case kind == mysql.COM_QUIT:
		return errGone
	// These two get no answer.
	case kind == mysql.COM_STMT_CLOSE:
		c.statements.close(f)
	case kind == mysql.COM_STMT_SEND_LONG_DATA:
		c.addLongData(f, next.size > next.limit)
	case c.expelled != nil:
		c.end(c.expelled)
		err = c.expelled
	case next.size > next.limit:
		err = c.tooLarge()
	default:
		err = c.dispatch(kind, f)
	}
	if err != nil {
		return c.sendError(err)
	}
	return nil
}

// dispatch answers a command, unless it fails.
func (c *conn) dispatch(kind byte, f fields) (err error) {
	switch kind {
	case mysql.COM_QUERY:
		return c.query(f.rest)
	case mysql.COM_STMT_PREPARE:
		return c.prepare(f.rest)
	case mysql.COM_STMT_EXECUTE:
		return c.executePrepared(f)
	case mysql.COM_FIELD_LIST:
		return c.listFields(f.terminated())
	case mysql.COM_STATISTICS:
		return c.send(fmt.Appendf(c.packet(), "Uptime: %d  Threads: %d", int(time.Since(c.started).Seconds()), len(c.places)))
	case mysql.COM_SET_OPTION:
		if c.capabilities &^= mysql.CLIENT_MULTI_STATEMENTS; f.integer(2) == mysql.MYSQL_OPTION_MULTI_STATEMENTS_ON {
			c.capabilities |= mysql.CLIENT_MULTI_STATEMENTS
		}
		return c.sendEOF(sql.Outcome{}, 0)
	case mysql.COM_PROCESS_KILL:
		return c.query(fmt.Sprint("KILL ", f.integer(4)))
	case mysql.COM_PING:
	case mysql.COM_INIT_DB:
		err = c.session.Use(f.rest)
	case mysql.COM_STMT_RESET:
		err = c.statements.reset(f)
	case mysql.COM_RESET_CONNECTION:
		err = c.startSession(c.session.Database())
	case mysql.COM_CHANGE_USER:
		err = c.changeUser(f)
	default:
		err = loaderr.New(loaderr.UnknownCommand, "Command %d of the protocol is not supported", kind)
	}
	if err != nil {
		return err
	}
	return c.sendOK(sql.Outcome{}, 0)
}

func (c *conn) query(text string) error {
	for {
		var rest string
		if c.can(mysql.CLIENT_MULTI_STATEMENTS) {
			text, rest = syntax.Cut(text, c.session.Dialect())
		}
		if rest == "" {
			return c.execute(text, &textRows{conn: c}, 0)
		}
		if err := c.execute(text, &textRows{conn: c}, mysql.SERVER_MORE_RESULTS_EXISTS); err != nil {
			return err
		}
		text = rest
	}
}

// execute runs a statement and sends its result, whose end carries the status.
func (c *conn) execute(text string, rows sql.Receiver, status uint16, args ...syntax.Argument) error {
	c.setPatience()
	outcome, err := c.session.Execute(c.ctx, text, rows, args...)
	c.finishUpload(err)
	switch {
	case err != nil && c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	case err != nil:
		return err
	case outcome.ReturnedRows:
		return c.sendEOF(outcome, status)
	}
	return c.sendOK(outcome, status)
}

func (c *conn) listFields(tableName string) error {
	_, columns, err := c.session.Prepare(c.ctx, "SELECT * FROM "+c.session.Dialect().Name(tableName))
	if err != nil {
		return err
	}
	for _, column := range columns {
		field := c.field(column)
		field.Table = []byte(tableName)
		if err := c.send(append(c.packet(field.Dump()...), nullValue)); err != nil {
			return err
		}
	}
	return c.sendEOF(sql.Outcome{}, 0)
}
