// Package distributed spreads a load over many machines, on Temporal.
//
//	cluster := distributed.Cluster{Client: temporalClient, Staging: "s3://scratch/staging"}
//	result, err := cluster.Load(ctx, db, "orders", []string{"s3://lake/orders/"}, distributed.Text{Format: text.CSV(true)}, nil)
//
// Workers, each a [Worker], decode and sort splits of the files into runs in staging, and merge key ranges of those
// into SSTables. The process that owns the store fetches them, settles them against its rows, and swaps once.
//
// Temporal carries the place of the work, task numbers and counts. Plans, rows and errors lie in staging, and keys nowhere.
package distributed

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/directload/directload"
	"github.com/directload/directload/distributed/internal/staging"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
)

// DefaultQueue is the task queue of loads and workers that name none.
const DefaultQueue = "directload"

// A Cluster is a Temporal service, the workers on one of its queues, and a place that they share with the owner.
type Cluster struct {
	Client client.Client
	// Staging is the URL of a folder in a bucket, or the file:// URL of one that all machines have at the same path.
	// Keys in it, or in the URLs of files, serve the owner alone: workers use their own AWS settings.
	Staging string
	// Queue is by default DefaultQueue.
	Queue string
	// SplitSize is the bytes of input for one task: by default a 256th of it, from 64 to 512 MiB.
	SplitSize int64
	// InFlight is the most tasks of a load that are queued or running: by default 256, and at most 1,000.
	InFlight int
	// Patience is how long a worker may be silent before its tasks go to others; by default 30 seconds.
	Patience time.Duration
	// Notify, if set, is told what the user may want to know at once: that work is taken up, or that no worker answers.
	Notify func(message string)

	fanIn int
}

// Load is DB.Load for files that workers read: paths that they all have, patterns, folders or bucket URLs.
// It has the same options and gives the same result. What cannot be spread is done here, as Result.NotSpread then says.
//
// If this process dies, the same call takes up the finished work. Otherwise that is removed before Load returns.
func (c Cluster) Load(ctx context.Context, db *directload.DB, name string, files []string, format Format, options *directload.LoadOptions) (result directload.Result, err error) {
	o := &owner{Cluster: c, db: db, format: format}
	if options != nil {
		o.options = *options
	}
	if err := o.fillIn(); err != nil {
		return result, err
	}
	if format == nil {
		return result, loaderr.New(loaderr.BadArgument, "The load has no Format: give a Text, JSONLines or Parquet")
	}
	var store staging.Store
	if store, o.staging, err = staging.Open(c.Staging); err != nil {
		return result, err
	}
	if o.files, err = listFiles(ctx, files); err != nil {
		return result, err
	}
	prefix, err := prefixOf(db, name, &o.options)
	if err != nil {
		return result, err
	}
	release, err := hold(ctx, prefix)
	if err != nil {
		return result, err
	}
	defer release()
	o.folder, o.options.Spread = staging.Folder{Store: store, Path: prefix}, o.spread
	defer func() { o.leave(ctx) }()
	return db.Load(ctx, name, format.Input(o.files), &o.options)
}

// An owner is one call of Load.
type owner struct {
	Cluster
	db      *directload.DB
	format  Format
	options directload.LoadOptions
	files   *fileSet
	// staging is the URL that workers get. folder is the load's prefix there, which holds currentName and the work that it names.
	staging string
	folder  staging.Folder
	// entered is set once this call may have staged something, and ended is the work whose workflow is known to have ended.
	entered bool
	ended   string
}

// currentName names the folder of the work. Each new start has its own, which no straggler of an earlier one can write to.
const currentName = "current"

func (c *Cluster) fillIn() error {
	const leastPatience = 3 * heartbeat
	switch {
	case c.Client == nil:
		return loaderr.New(loaderr.BadArgument, "The cluster has no Client: make one with Temporal's client.Dial")
	case c.SplitSize < 0:
		return loaderr.New(loaderr.BadArgument, "The size of a split cannot be negative")
	case c.InFlight < 0 || c.InFlight > mostInFlight:
		return loaderr.New(loaderr.BadArgument, "The tasks in flight must be from 1 to %d, not %d", mostInFlight, c.InFlight)
	case c.Patience != 0 && c.Patience < leastPatience:
		return loaderr.New(loaderr.BadArgument, "The time that a worker may be silent must be at least %v", leastPatience)
	}
	c.Queue, c.InFlight, c.Patience, c.fanIn = cmp.Or(c.Queue, DefaultQueue), cmp.Or(c.InFlight, 256), cmp.Or(c.Patience, 30*time.Second), cmp.Or(c.fanIn, 4096)
	if c.Notify == nil {
		c.Notify = func(string) {}
	}
	return nil
}

var naming sync.Mutex

// prefixOf names a load's folder in staging, so that the same load finds it again, and none of another store does.
func prefixOf(db *directload.DB, name string, o *directload.LoadOptions) (string, error) {
	const setting = "staging_id"
	naming.Lock()
	defer naming.Unlock()
	if db.Store().Setting(setting) == "" {
		if err := db.Store().SetSetting(setting, rand.Text()); err != nil {
			return "", err
		}
	}
	identity := fmt.Sprintf("%q %d %q %q %q", db.Store().Setting(setting), db.Database().Mode, db.Database().Table(name), slices.Sorted(slices.Values(o.Partitions)), o.Label)
	return fmt.Sprintf("directload-%.12x", sha256.Sum256([]byte(identity))), nil
}

// held has a channel for each prefix that is in use. The load's own locks end with its swap, before its prefix is cleared.
var held sync.Map

func hold(ctx context.Context, prefix string) (release func(), _ error) {
	released := make(chan struct{})
	for {
		other, taken := held.LoadOrStore(prefix, released)
		if !taken {
			return func() { held.Delete(prefix); close(released) }, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// objectSizeFor lets the owner hold a few staged objects within its memory limit.
func objectSizeFor(options *pipeline.Options) int {
	return int(min(max(options.EdgeBytes, 1<<20), 8<<20))
}

// spread is the load's directload.Spread.
func (o *owner) spread(hidden *partitionswap.Hidden, mode table.OnDuplicate) *pipeline.Pipeline {
	g := &gathering{hidden: hidden, files: o.files.files, format: o.format, mode: mode}
	g.await = func(ctx context.Context, progress func(step)) (l *load, result state, err error) {
		if l, err = o.enter(ctx, hidden.Table(), mode); err != nil {
			return nil, result, err
		}
		if result, err = staging.Load[state](ctx, l.work, resultName); errors.Is(err, fs.ErrNotExist) {
			if err = o.runWorkflow(ctx, l.work, progress); err == nil {
				result, err = staging.Load[state](ctx, l.work, resultName)
			}
		}
		return l, result, err
	}
	return g.pipeline(o.db.PipelineOptions())
}

// current returns the folder of the work that the prefix holds. With none, the error is fs.ErrNotExist.
func (o *owner) current(ctx context.Context) (staging.Folder, error) {
	name, err := staging.Load[string](ctx, o.folder, currentName)
	return o.folder.Sub(name), err
}

// enter takes up the work that an owner before has left, if it is this load's, and otherwise stages a new start.
func (o *owner) enter(ctx context.Context, t *table.Table, mode table.OnDuplicate) (*load, error) {
	s, err := newSpec(t, o.files.files, o.format, &o.options)
	if err != nil {
		return nil, err
	}
	s.SplitSize, s.ObjectSize, s.FanIn = cmp.Or(o.SplitSize, splitSizeFor(o.files.files)), objectSizeFor(o.db.PipelineOptions()), o.fanIn
	s.Queue, s.OnDuplicate = o.Queue, mode
	splits, err := planSplits(o.files.files, s.SplitSize, o.format.Cuts())
	if err != nil {
		return nil, err
	}
	work, err := o.current(ctx)
	if err == nil {
		if earlier, err := openLoad(ctx, work); err == nil && earlier.sameWork(s) {
			o.entered = true
			o.Notify("Taking up the work of an earlier run of this load")
			return earlier, nil
		} else if isTemporary(err) {
			return nil, err
		}
	} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, loaderr.Corrupt) {
		return nil, err
	}
	name := rand.Text()
	work, o.entered = o.folder.Sub(name), true
	if err := o.clear(ctx); err != nil {
		return nil, err
	}
	if err := staging.Save(ctx, work, specName, s); err != nil {
		return nil, err
	}
	if err := cmp.Or(staging.Save(ctx, work, filesName, o.files.files), staging.Save(ctx, work, stateName, state{Splits: splits})); err != nil {
		return nil, err
	}
	if err := staging.Save(ctx, o.folder, currentName, name); err != nil {
		return nil, err
	}
	return openLoad(ctx, work)
}

// clear stops the work that the prefix holds, and removes it.
func (o *owner) clear(ctx context.Context) error {
	if work, err := o.current(ctx); err == nil {
		if o.ended != work.Path {
			o.stopWorkflow(ctx, work)
		}
		// A task that ends after this removes what it has staged.
		if err := work.Remove(ctx, specName); err != nil {
			return err
		}
	}
	return o.folder.RemoveAll(ctx)
}

// leave clears the prefix, whatever became of the load. Its rows may be published, so a failure here is not its error.
func (o *owner) leave(ctx context.Context) {
	if ctx = context.WithoutCancel(ctx); !o.entered {
		// An owner that died after its swap has left its work.
		if _, err := o.current(ctx); err != nil {
			return
		}
	}
	if err := o.clear(ctx); err != nil {
		o.db.Options().Logger.WarnContext(ctx, "staging was not cleared", "folder", o.folder.Path, "error", err)
		o.Notify(fmt.Sprintf("Folder %s was left in staging, so remove it: %v", o.folder.Path, err))
	}
}
