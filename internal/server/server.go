// Package server speaks the MySQL protocol over the sessions of an engine.
//
// go-mysql frames the packets, and supplies the constants, column definitions
// and password scrambles. The conversation is held here, because that library's
// own server cannot let each client choose its way of logging in, take a file
// from a client as a stream, or notice a client leaving during a statement.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-mysql-org/go-mysql/packet"

	"github.com/directload/directload/internal/caller"
	"github.com/directload/directload/internal/guard"
	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/sources/bucket"
)

// Config describes a Server. All but TLS, SecureFilePriv, Hidden and Endpoints must be set.
type Config struct {
	Engine *sql.Engine
	// Address must be on loopback unless TLS is set.
	Address  string
	Password string
	// TLS, if set, is required of every client.
	TLS *tls.Config
	// SecureFilePriv is the folder whose files clients may read and write, but for the Hidden ones.
	SecureFilePriv string
	Hidden         []string
	// Endpoints are the only hosts that the bucket URLs of clients may name.
	Endpoints []string

	MaxConnections int
	// MaxPacket is the most bytes of a statement with its parameters.
	MaxPacket int
	// LockIdleTimeout is how long a client that holds locks may stay silent.
	LockIdleTimeout time.Duration
	// LoginTimeout is how long a client may take to log in.
	LoginTimeout time.Duration
}

// A Server serves the clients of one address.
type Server struct {
	config   Config
	listener net.Listener
	clients  caller.Caller
	log      *slog.Logger
	started  time.Time
	// places holds a token for each connection.
	places chan struct{}
}

// Listen checks that a configuration is safe, and takes its address.
func Listen(config Config) (*Server, error) {
	s := &Server{config: config, log: config.Engine.Log(), started: time.Now(), places: make(chan struct{}, config.MaxConnections)}
	address, err := net.ResolveTCPAddr("tcp", config.Address)
	switch {
	case err != nil:
		return nil, loaderr.New(loaderr.BadArgument, "Cannot listen on %s: %w", loaderr.Quote(config.Address), err)
	case !address.IP.IsLoopback() && config.TLS == nil:
		return nil, loaderr.New(loaderr.TLSRequired, "Listening on %s, which is beyond loopback, needs TLS: give --tls-cert and --tls-key", loaderr.Quote(config.Address))
	case config.Password == "":
		return nil, loaderr.New(loaderr.BadArgument, "The password is empty, and there is no mode without one: set %s to a password, or unset it to have one made", PasswordVariable)
	}
	if s.clients, err = confine(config); err != nil {
		return nil, err
	}
	if s.listener, err = net.ListenTCP("tcp", address); err != nil {
		return nil, fmt.Errorf("%w; --listen names another address", err)
	}
	return s, nil
}

// confine returns what network clients may reach.
func confine(config Config) (caller.Caller, error) {
	files, err := caller.Confine(config.SecureFilePriv, config.Hidden...)
	if err != nil {
		return caller.Caller{}, loaderr.New(loaderr.BadArgument, "Cannot use %s for --secure-file-priv: %w", loaderr.Quote(config.SecureFilePriv), err)
	}
	var allowed []string
	for _, host := range config.Endpoints {
		endpoint, err := bucket.Endpoint(host)
		if err != nil {
			return caller.Caller{}, fmt.Errorf("--allow-endpoint: %w", err)
		}
		allowed = append(allowed, canonical(endpoint))
	}
	return caller.Caller{
		Files: files,
		CheckBucket: func(endpoint string) error {
			if slices.Contains(allowed, canonical(endpoint)) {
				return nil
			}
			return loaderr.New(loaderr.OptionPrevents, "The bucket is out of reach: its URL needs a host that the server's --allow-endpoint lists, and has %s", loaderr.Quote(endpoint))
		},
		AWS: func(context.Context) (caller.AWS, error) {
			return caller.AWS{}, loaderr.New(loaderr.OptionPrevents, "The server does not lend its own AWS settings: put access_id and access_key in the URL")
		},
	}, nil
}

func canonical(endpoint string) string { return strings.ToLower(strings.TrimSuffix(endpoint, "/")) }

// Addr returns the address that the server listens on.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// ErrShutdown is what the clients of a server that stops are told.
var ErrShutdown = loaderr.New(loaderr.ShuttingDown, "Server shutdown in progress")

// Serve answers clients until ctx ends. It then aborts their statements, rolls
// back their transactions, and returns when all are gone.
func (s *Server) Serve(ctx context.Context) {
	Accept(caller.With(ctx, s.clients), s.listener, s.log, func(ctx context.Context, transport net.Conn) {
		select {
		case s.places <- struct{}{}:
			defer func() { <-s.places }()
			s.converse(ctx, transport)
		default:
			refusal := loaderr.New(loaderr.TooManyConnections, "Too many connections: the server's --max-connections is %d", s.config.MaxConnections)
			// Before the greeting, an error has no SQLSTATE.
			_ = packet.NewTLSConn(transport).WritePacket(append(errorHeader(nil, refusal.Code), refusal.Message...)) // It is turned away in any case.
		}
	})
}

// farewellTime is how long a connection stays open after its end, for the client to be told why.
const farewellTime = 3 * time.Second

// Accept runs serve for each connection until ctx ends, and waits for them all.
// Their context then ends with ErrShutdown. A panic ends only its own connection.
func Accept(ctx context.Context, listener net.Listener, log *slog.Logger, serve func(context.Context, net.Conn)) {
	clients, shutDown := context.WithCancelCause(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	defer running.Wait()
	defer shutDown(ErrShutdown)
	context.AfterFunc(ctx, func() { _ = listener.Close() }) // It holds no data.
	for {
		transport, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			// Such as a lack of file descriptors, which passes.
			log.Warn("cannot accept a connection", slog.Any("error", err))
			time.Sleep(100 * time.Millisecond)
			continue
		}
		running.Go(func() {
			defer closeAfter(clients, transport)()
			err := guard.Run(func() error { serve(clients, transport); return nil })
			if panicked, ok := errors.AsType[*guard.Error](err); ok {
				log.Error("a connection panicked", slog.String("stack", panicked.Stack))
			}
		})
	}
}

// HangUpSoon closes a connection whose work has been ended, even if that is blocked on it.
func HangUpSoon(transport net.Conn) {
	time.AfterFunc(farewellTime, func() { _ = transport.Close() }) // It may be closed already.
}

// closeAfter closes a connection soon after ctx ends, or else when closeNow is called.
func closeAfter(ctx context.Context, transport net.Conn) (closeNow func()) {
	stop := context.AfterFunc(ctx, func() { HangUpSoon(transport) })
	return func() {
		stop()
		_ = transport.Close() // The other side is past being told of a failure.
	}
}
