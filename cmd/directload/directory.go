package main

import (
	"context"
	"errors"
	"math"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/forward"
	"github.com/directload/directload/internal/shell"
	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/partitionswap"
)

// directoryFlags are the flags of every command that opens a data directory.
type directoryFlags struct {
	Dir         string        `default:"directload-data" placeholder:"DIR" help:"The data directory, made by the first write (default: ${default})."`
	MemoryLimit byteSize      `placeholder:"SIZE" help:"The most memory to use, such as 256MiB (default: the cgroup's limit, or the machine's memory)."`
	Wait        time.Duration `default:"1m" placeholder:"DURATION" help:"How long to wait for another process to release the directory (default: ${default})."`
}

type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size < directload.MinMemoryLimit || size > math.MaxInt64 {
		return errors.New("write a size of at least " + humanize.IBytes(directload.MinMemoryLimit) + ", such as 256MiB or 2GB")
	}
	*s = byteSize(size)
	return nil
}

func (f directoryFlags) directory() directoryFlags { return f }

// privateFolder is where a server keeps what only its owner may reach.
func (f directoryFlags) privateFolder() string { return filepath.Join(f.Dir, "server") }

func (f directoryFlags) socket() string { return filepath.Join(f.privateFolder(), "socket") }

// start runs a command: in the server that owns its directory, or else here, with the directory open.
func (in *invocation) start(ctx context.Context, command *kong.Context) error {
	user, opens := selected(command).(interface{ directory() directoryFlags })
	if !opens {
		return in.run(ctx, command)
	}
	f := user.directory()
	options := directload.Options{MemoryLimit: int64(f.MemoryLimit)}
	_, serves := user.(*serveCommand)
	if serves {
		options.CacheSize = servedCache(options.MemoryLimit)
	}
	for wait := in.waiter(ctx, f.Wait); ; {
		if !serves {
			if server, err := forward.Dial(f.socket()); server != nil {
				return in.runThrough(ctx, server, command.Args)
			} else if in.openErr = err; err != nil {
				return in.run(ctx, command)
			}
		}
		// The holder of a busy directory may be a server that is starting, so the socket is tried again.
		if in.openErr = in.openDirectory(f.Dir, options, wait); !errors.Is(in.openErr, partitionswap.ErrBusy) || !wait(in.openErr) {
			break
		}
	}
	if in.openErr != nil {
		return in.run(ctx, command)
	}
	return errors.Join(in.run(ctx, command), in.engine.Close())
}

// openDirectory leaves to the engine the wait for a directory that is made later, by another process.
func (in *invocation) openDirectory(dir string, options directload.Options, wait func(error) bool) error {
	engine, err := sql.Open(sql.Config{
		Dir: dir, Options: options, Resized: limitHeap,
		Busy: func(busy error) bool { return in.engine != nil && wait(busy) },
	})
	if err == nil {
		in.engine = engine
	}
	return err
}

func (in *invocation) runThrough(ctx context.Context, server net.Conn, args []string) error {
	status, err := forward.Run(ctx, server, args, in.Console)
	if err == nil && status != 0 {
		return exitStatus(status)
	}
	return err
}

// waiter says once whom it waits for, and pauses between tries until the time is up.
func (in *invocation) waiter(ctx context.Context, wait time.Duration) func(error) bool {
	var deadline time.Time
	return func(busy error) bool {
		if deadline.IsZero() && wait > 0 {
			deadline = time.Now().Add(wait)
			in.notef("Waiting up to %v: %s\n", wait, shell.Printable(busy.Error()))
		}
		left := time.Until(deadline)
		time.Sleep(min(left, 50*time.Millisecond))
		return left > 0 && ctx.Err() == nil
	}
}

// limitHeap gives the collector what the memory limit leaves after the work
// area, which lies outside the heap, and after the program's own pages.
func limitHeap(db *directload.DB) {
	const programSize = 24 << 20
	if os.Getenv("GOMEMLIMIT") == "" {
		limit := db.Options().MemoryLimit
		debug.SetMemoryLimit(limit - limit/16 - programSize - db.WorkArea().Usage().Size)
	}
}
