package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"math"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"github.com/directload/directload/internal/console"
	"github.com/directload/directload/internal/forward"
	"github.com/directload/directload/internal/osmem"
	"github.com/directload/directload/internal/server"
	"github.com/directload/directload/internal/shell"
	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
)

type serveCommand struct {
	Listen string `default:"127.0.0.1:2881" placeholder:"HOST:PORT" help:"Where to listen (default: ${default}). Port 0 takes a free one. An address beyond loopback needs TLS."`
	directoryFlags

	TLSCert        string   `group:"Access" name:"tls-cert" and:"tls" placeholder:"FILE" help:"A certificate chain in PEM. Every client must then use TLS."`
	TLSKey         string   `group:"Access" name:"tls-key" and:"tls" placeholder:"FILE" help:"Its private key."`
	SecureFilePriv string   `group:"Access" placeholder:"DIR" help:"The folder whose files clients may read and write (default: none)."`
	AllowEndpoint  []string `group:"Access" placeholder:"HOSTS" help:"The hosts that the bucket URLs of clients may name (default: none)."`

	MaxConnections   int           `group:"Limits" default:"151" placeholder:"N" help:"The most clients at once (default: ${default})."`
	MaxAllowedPacket packetSize    `group:"Limits" default:"64MiB" placeholder:"SIZE" help:"The largest statement (default, and at most: ${default})."`
	LockIdleTimeout  time.Duration `group:"Limits" default:"1m" placeholder:"DURATION" help:"How long a silent client may hold locks (default: ${default})."`
}

// Help is the long description, for kong.
func (*serveCommand) Help() string {
	return `The users are root and root@mysql, and SYS@oracle for Oracle mode. Their password is DIRECTLOAD_PASSWORD, or else the one in server/password in the data directory, which the first start makes. While the server runs, the other commands work through it.

Examples:

  directload serve
  mysql -h 127.0.0.1 -P 2881 -u root -p"$(cat directload-data/server/password)" --local-infile
  directload serve --listen :2881 --tls-cert cert.pem --tls-key key.pem --secure-file-priv /srv/imports`
}

type packetSize int

func (s *packetSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size < 1<<10 || size > syntax.MaxStatementSize {
		return errors.New("write a size from 1KiB to " + humanize.IBytes(syntax.MaxStatementSize))
	}
	*s = packetSize(size)
	return nil
}

// Validate is called by kong.
func (c *serveCommand) Validate() error {
	if c.MaxConnections < 1 || c.MaxConnections > math.MaxInt32 || c.LockIdleTimeout <= 0 {
		return errors.New("--max-connections and --lock-idle-timeout must be above zero")
	}
	return nil
}

// servedCache keeps a server's memory flat while results of any size stream through it. The system's cache holds the rest.
func servedCache(limit int64) int64 { return min(cmp.Or(limit, osmem.Limit())/16, 16<<20) }

// Run is called by kong.
func (c *serveCommand) Run(ctx context.Context, in *invocation) error {
	engine, err := in.open()
	if err != nil {
		return err
	}
	if _, err := engine.Writer(); err != nil {
		return err
	}
	private := c.privateFolder()
	if err := errors.Join(os.MkdirAll(private, 0o700), os.Chmod(private, 0o700)); err != nil {
		return err
	}
	config := server.Config{
		Engine: engine, Address: c.Listen, SecureFilePriv: c.SecureFilePriv, Hidden: []string{c.Dir}, Endpoints: c.AllowEndpoint,
		MaxConnections: c.MaxConnections, MaxPacket: int(c.MaxAllowedPacket), LockIdleTimeout: c.LockIdleTimeout, LoginTimeout: 10 * time.Second,
	}
	if c.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
		if err != nil {
			return loaderr.New(loaderr.BadArgument, "Cannot use --tls-cert and --tls-key: %w", err)
		}
		config.TLS, config.Hidden = &tls.Config{Certificates: []tls.Certificate{certificate}}, append(config.Hidden, c.TLSKey)
	}
	passwordSource, given := server.PasswordVariable, false
	if config.Password, given = os.LookupEnv(server.PasswordVariable); !given {
		passwordSource = filepath.Join(private, "password")
		if config.Password, err = server.StoredPassword(passwordSource); err != nil {
			return err
		}
	}
	s, err := server.Listen(config)
	if err != nil {
		return err
	}
	commands, err := forward.Listen(c.socket())
	if err != nil {
		return err
	}
	var hosting sync.WaitGroup
	defer hosting.Wait()
	hosting.Go(func() {
		server.Accept(ctx, commands, engine.Log(), func(ctx context.Context, process net.Conn) {
			forward.Host(ctx, process, func(ctx context.Context, args []string, terminal console.Console) int {
				guest := &invocation{Console: terminal, engine: engine}
				return guest.finish(guest.runHosted(ctx, process, args))
			})
		})
	})
	in.notef("Listening on %s; the password of root is in %s\n", s.Addr(), shell.Printable(passwordSource))
	s.Serve(ctx)
	return nil
}

// runHosted runs the command of another process, which has checked its arguments already.
func (in *invocation) runHosted(ctx context.Context, process net.Conn, args []string) error {
	var flags commandLine
	parser := kong.Must(&flags, append(grammar(), kong.Writers(in.Out, in.Err), kong.Exit(func(int) {}))...)
	command, err := parser.Parse(args)
	if err != nil {
		return loaderr.New(loaderr.BadArgument, "The server that owns the directory is of another version: %w", err)
	}
	// A command that is killed may be waiting for its process. One that is only interrupted has yet to report.
	in.connected = func(ctx context.Context) {
		context.AfterFunc(ctx, func() {
			if errors.Is(context.Cause(ctx), sql.ErrKilled) {
				server.HangUpSoon(process)
			}
		})
	}
	return in.run(ctx, command)
}
