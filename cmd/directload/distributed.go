package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"time"

	"github.com/dustin/go-humanize"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/directload/directload"
	"github.com/directload/directload/distributed"
	"github.com/directload/directload/internal/fileload"
	"github.com/directload/directload/internal/shell"
	"github.com/directload/directload/loaderr"
)

// dial takes the namespace, TLS and API key from Temporal's own variables and profile.
func dial(ctx context.Context, address string, logger *slog.Logger) (client.Client, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, loaderr.New(loaderr.BadArgument, "Cannot use the Temporal settings: %w", err)
	}
	options.HostPort, options.Logger = address, log.NewStructuredLogger(logger)
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), error(loaderr.New(loaderr.Timeout, "Cannot reach Temporal at %s: %w", loaderr.Quote(address), err)))
	}
	return c, nil
}

// spreadFlags are those of a load that workers do.
type spreadFlags struct {
	Temporal      string        `group:"Many machines" placeholder:"HOST:PORT" help:"Have the workers of this Temporal service read and sort."`
	Staging       string        `group:"Many machines" placeholder:"URL" help:"The folder that they share with this process: an s3://, oss:// or file:// URL."`
	Queue         string        `group:"Many machines" placeholder:"NAME" help:"Their task queue (default: directload)."`
	SplitSize     splitSize     `group:"Many machines" placeholder:"SIZE" help:"The input for one task (default: a 256th of it, from 64 to 512 MiB)."`
	InFlight      int           `group:"Many machines" placeholder:"N" help:"The most tasks that are queued or running, up to 1000 (default: 256)."`
	WorkerTimeout time.Duration `group:"Many machines" placeholder:"DURATION" help:"How long a worker may be silent before others take its tasks (default: 30s)."`
}

type splitSize int64

func (s *splitSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if *s = splitSize(size); err != nil || size == 0 || size > math.MaxInt64/2 {
		return errors.New("write a size such as 128MiB")
	}
	return nil
}

// spread returns nil for a local load. The caller calls done.
func (f spreadFlags) spread(ctx context.Context, in *invocation) (_ fileload.Spread, done func(), _ error) {
	if f == (spreadFlags{}) {
		return nil, func() {}, nil
	} else if f.Temporal == "" || f.Staging == "" {
		return nil, nil, loaderr.New(loaderr.BadArgument, "A load on many machines needs both --temporal HOST:PORT and --staging URL")
	}
	c, err := dial(ctx, f.Temporal, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, nil, err
	}
	cluster := distributed.Cluster{
		Client: c, Staging: f.Staging, Queue: f.Queue, SplitSize: int64(f.SplitSize), InFlight: f.InFlight, Patience: f.WorkerTimeout,
		Notify: func(message string) { in.notef("%s\n", shell.Printable(message)) },
	}
	return func(ctx context.Context, db *directload.DB, name string, files []string, reading *fileload.Reading, o *directload.LoadOptions) (directload.Result, error) {
		return cluster.Load(ctx, db, name, files, distributed.Observer(reading), o)
	}, c.Close, nil
}

type workerCommand struct {
	Temporal    string   `required:"" placeholder:"HOST:PORT" help:"The Temporal service."`
	Queue       string   `placeholder:"NAME" help:"The task queue to serve (default: directload)."`
	Tasks       int      `placeholder:"N" help:"The tasks to run at once, which share its memory and cores (default: 2)."`
	Dir         string   `placeholder:"DIR" help:"Where to make a folder for what does not fit in memory (default: the system's temporary one)."`
	MemoryLimit byteSize `placeholder:"SIZE" help:"The most memory to use, such as 2GiB (default: the cgroup's limit, or the machine's memory)."`
}

// Help is the long description, for kong.
func (*workerCommand) Help() string {
	return `It needs no data directory, and runs until it is interrupted. It reaches buckets with the AWS settings of its own environment.

Examples:

  directload worker --temporal 127.0.0.1:7233
  directload load --temporal 127.0.0.1:7233 --staging s3://scratch/staging --table events s3://logs/events/`
}

// Run is called by kong.
func (c *workerCommand) Run(ctx context.Context, in *invocation) (err error) {
	logger := slog.New(slog.NewTextHandler(in.Err, nil))
	service, err := dial(ctx, c.Temporal, logger)
	if err != nil {
		return err
	}
	defer service.Close()
	w, err := distributed.NewWorker(&distributed.WorkerOptions{
		Options: directload.Options{MemoryLimit: int64(c.MemoryLimit), TempDir: c.Dir, Logger: logger}, Queue: c.Queue, Tasks: c.Tasks,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	limitHeap(w.DB())
	// Otherwise the SDK reads the whole program, to name it by a hash.
	worker.SetBinaryChecksum(version())
	return w.Run(ctx, service)
}
