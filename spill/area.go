// Package spill sorts opaque records within a memory budget, the work area.
// What does not fit goes to checksummed temporary files, compressed where that pays.
//
//	sorter := area.NewSorter(1, nil)
//	defer sorter.Close()
//	payload, err := sorter.Writer(0).Add(ctx, group, key, ordinal, size) // for each record
//	for piece, err := range sorter.Pieces(ctx) {
//		err = piece.Read(func(records []spill.Record) error { ... })
//	}
package spill

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
	"go.opentelemetry.io/otel/metric"

	"github.com/directload/directload/internal/telemetry"
)

// An Area is the memory that sorters share, and the folder that they spill to.
//
// No sorter ever waits for memory. Each may hold an equal share; one that has
// more, because it came first, gives the excess back at its next spill. A
// sixteenth is kept for newcomers, who are granted a sixty-fourth even if that
// is gone. A record too large for its writer's share is held outside the area,
// until the writer's next record.
type Area struct {
	fs    vfs.FS
	dir   string
	files atomic.Int64

	mu      sync.Mutex
	usage   Usage
	sorters int64
	idle    idlePages

	inUse   metric.Int64UpDownCounter
	spilled metric.Int64Counter
}

// Usage is the state of an Area, in bytes.
type Usage struct {
	Size, InUse, Peak int64
	// Spilled is all that has been written to temporary files.
	Spilled int64
}

// NewArea returns an area of size bytes that spills to an existing folder of its own.
func NewArea(size int64, fs vfs.FS, dir string) *Area {
	return &Area{
		fs: fs, dir: dir, usage: Usage{Size: size},
		inUse:   telemetry.Level("directload.work_area.in_use", "By", "Memory that sorts hold"),
		spilled: telemetry.Counter("directload.spill.bytes", "By", "Bytes that sorts have written to temporary files"),
	}
}

// Resize changes the budget. Running sorts adapt when they next need memory.
func (a *Area) Resize(size int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.usage.Size = size
}

// Usage returns the current figures.
func (a *Area) Usage() Usage {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.usage
}

// TempFile returns a new path in the area's folder, and the file system that it is on.
func (a *Area) TempFile(suffix string) (vfs.FS, string) {
	return a.fs, a.fs.PathJoin(a.dir, fmt.Sprintf("%06d%s", a.files.Add(1), suffix))
}

func (a *Area) addSorters(n int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sorters += n
}

// share is what one of a sorter's parts may hold.
func (a *Area) share(parts int) int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return (a.usage.Size - a.usage.Size/16) / max(a.sorters, 1) / int64(parts)
}

// claim changes what one of a sorter's parts holds to want, or to as much of it as it may have.
func (a *Area) claim(held *int64, want int64, parts int) {
	want = min(want, a.share(parts))
	a.mu.Lock()
	free := a.usage.Size - a.usage.Size/16 - a.usage.InUse
	granted := min(want, max(*held+max(free, 0), a.usage.Size/64/int64(parts)))
	change := granted - *held
	*held, a.usage.InUse = granted, a.usage.InUse+change
	a.usage.Peak = max(a.usage.Peak, a.usage.InUse)
	a.idle.trim(a.usage.Size - a.usage.InUse)
	a.mu.Unlock()
	a.inUse.Add(context.Background(), change)
}

func (a *Area) countSpilled(ctx context.Context, size int64) {
	a.mu.Lock()
	a.usage.Spilled += size
	a.mu.Unlock()
	a.spilled.Add(ctx, size)
}
