package disk

import "github.com/cockroachdb/pebble/v2/vfs"

// NeedingEveryRead runs work in which Pebble overlooks a failure to read. One that happens meanwhile blows the fuse.
func (f *Fuse) NeedingEveryRead(work func() error) error {
	f.needReads.Add(1)
	defer f.needReads.Add(-1)
	return work()
}

// ReadFailed must be told of each block that fails its checksum. The fuse sees other failures itself.
func (f *Fuse) ReadFailed(err error) {
	if err != nil && f.needReads.Load() > 0 {
		f.failed(err)
		f.misled.Store(true)
	}
}

// Misled reports whether Pebble may have acted on a failed read, so that what it has in memory may be wrong.
func (f *Fuse) Misled() bool { return f.misled.Load() }

// A watchedTable is an SSTable that is being read.
type watchedTable struct {
	vfs.File
	fuse *Fuse
}

func (t watchedTable) ReadAt(p []byte, offset int64) (int, error) {
	n, err := t.File.ReadAt(p, offset)
	if n < len(p) {
		t.fuse.ReadFailed(err)
	}
	return n, err
}
