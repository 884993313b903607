package durability

import (
	"errors"
	"io/fs"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
)

// A smallDisk has a size, and remembers the least that was ever free.
type smallDisk struct {
	*vfs.MemFS
	size int64
	// others is what other programs have taken.
	others atomic.Int64

	mu    sync.Mutex
	least int64
}

func (d *smallDisk) free() int64 {
	free := d.size - d.others.Load()
	for _, name := range filesIn(d.MemFS, "") {
		if info, err := d.Stat(name); err == nil {
			free -= info.Size()
		}
	}
	return free
}

func (d *smallDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{TotalBytes: uint64(d.size), AvailBytes: uint64(max(d.free(), 0))}, nil
}

func (d *smallDisk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := d.MemFS.Create(name, category)
	return smallFile{file, d, name}, err
}

type smallFile struct {
	vfs.File
	disk *smallDisk
	name string
}

func (f smallFile) Write(p []byte) (int, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	left := f.disk.free() - int64(len(p))
	if f.disk.least = min(f.disk.least, left); left < 0 {
		return 0, &fs.PathError{Op: "write", Path: f.name, Err: syscall.ENOSPC}
	}
	return f.File.Write(p)
}

func TestALoadStopsShortOfTheLastFreeBytes(t *testing.T) {
	const size, spared = 256 << 20, 16 << 20
	for name, tooMuch := range map[string]func(*client) error{
		"spilling": labelled("large", directload.LoadOptions{Overwrite: directload.OverwriteAll}, 0, 9000, 1).run,
		"writing SSTables": func(c *client) error {
			c.WorkArea().Resize(64 << 20)
			return labelled("large", directload.LoadOptions{Overwrite: directload.OverwriteAll}, 0, 9000, 1).run(c)
		},
		"logging":       labelled("large", directload.LoadOptions{Logged: true}, 3000, 9000, 1).run,
		"logging a lot": statement("", "REPLACE /*+ no_direct */ INTO t SELECT id, kind, REPEAT(note, 2500) FROM t").run,
	} {
		t.Run(name, func(t *testing.T) {
			p, i := smooth(t), before("load that spills")
			d := &smallDisk{MemFS: clone(p.disks[i]), size: size, least: size}
			d.others.Store(d.free() - spared - 60<<10)
			c := open(t, d)
			defer c.close(t)
			if err := tooMuch(c); !errors.Is(err, loaderr.DiskFull) {
				t.Fatalf("got %v", err)
			}
			c.wantState(t, p.states[i])
			wantNoLeftovers(t, d.MemFS)
			if d.least < spared-4<<10 {
				t.Errorf("only %d bytes were left free", d.least)
			}
			d.others.Store(0)
			testkit.Check(t, tooMuch(c))
		})
	}
}

func TestADiskThatOthersHaveFilledCanBeReadAndThenWritten(t *testing.T) {
	p, i := smooth(t), before("revert")
	d := &smallDisk{MemFS: clone(p.disks[i]), size: 256 << 20}
	d.others.Store(d.size)
	c := open(t, d)
	defer c.close(t)
	c.wantState(t, p.states[i])
	if err := history[i].run(c); !errors.Is(err, loaderr.DiskFull) {
		t.Fatalf("got %v", err)
	}
	c.wantState(t, p.states[i])
	d.others.Store(0)
	p.finish(t, c, i)

	// The last bytes are there so that tables can be dropped.
	d.others.Store(d.free() - 1<<20)
	c.must(t, "TRUNCATE TABLE t;\nDROP TABLE t")
	wantNoLeftovers(t, d.MemFS)
}
