package disk

import (
	"cmp"
	"errors"
	"hash/crc32"
	"os"
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A Fuse is the file system that Pebble is given. Pebble answers a failed write
// of its log or MANIFEST by ending the program, and a failed flush by trying for
// ever, so it must not see them. The first such failure blows the fuse: the
// folder then stays as a crash would have left it, while Pebble goes on in memory,
// where it can be read and closed. Whoever writes must ask Err afterwards.
type Fuse struct {
	vfs.FS
	seal *Seal
	// memory holds the files made since the fuse blew, by their base names.
	memory    *vfs.MemFS
	err       atomic.Pointer[error]
	logFailed atomic.Bool
	needReads atomic.Int64
	misled    atomic.Bool
}

// NewFuse returns a fuse for one opening of Pebble, which keeps the seal of its logs up to date.
func NewFuse(fs vfs.FS, seal *Seal) *Fuse { return &Fuse{FS: fs, seal: seal, memory: vfs.NewMem()} }

// Err returns the failure that blew the fuse, if any.
func (f *Fuse) Err() error {
	if err := f.err.Load(); err != nil {
		return *err
	}
	return nil
}

// LogFailed reports whether the log may hold records that are not synced, although Pebble was told so.
func (f *Fuse) LogFailed() bool { return f.logFailed.Load() }

// failed blows the fuse if there is an error.
func (f *Fuse) failed(err error) bool {
	if err != nil {
		f.err.CompareAndSwap(nil, new(Numbered(err)))
	}
	return err != nil
}

// Create is part of vfs.FS.
func (f *Fuse) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	// Compactions and ingestions cope with failure, and are too large for memory.
	if isTable(name) && category != "pebble-memtable-flush" {
		if err := f.Err(); err != nil {
			return nil, err
		}
		return f.FS.Create(name, category)
	}
	// Pebble does not sync a new MANIFEST's name before it points to it.
	if strings.HasPrefix(f.PathBase(name), "marker.manifest.") && f.Err() == nil {
		f.failed(SyncDir(f.FS, f.PathDir(name)))
	}
	return f.create(name, name, func() (vfs.File, error) { return f.FS.Create(name, category) })
}

// ReuseForWrite is part of vfs.FS.
func (f *Fuse) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return f.create(old, name, func() (vfs.File, error) { return f.FS.ReuseForWrite(old, name, category) })
}

func (f *Fuse) create(replaced, name string, onDisk func() (vfs.File, error)) (vfs.File, error) {
	if f.Err() == nil && !f.failed(f.seal.forget(f.PathBase(replaced))) {
		if file, err := onDisk(); !f.failed(err) {
			return &fusedFile{File: file, fuse: f, path: name}, nil
		}
	}
	return f.memory.Create(f.PathBase(name), vfs.WriteCategoryUnspecified)
}

// Open is part of vfs.FS.
func (f *Fuse) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	// Pebble only compares its last options with ours. They have no checksum, so damage there would lock the user out for nothing.
	if strings.HasPrefix(f.PathBase(name), "OPTIONS-") {
		return vfs.NewMemFile(nil), nil
	}
	if file, err := f.memory.Open(f.PathBase(name)); err == nil {
		return file, nil
	}
	file, err := f.FS.Open(name, options...)
	if err == nil && isTable(name) {
		if err = checkVersion(file); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		file = watchedTable{file, f}
	}
	return file, err
}

// Stat is part of vfs.FS.
func (f *Fuse) Stat(name string) (vfs.FileInfo, error) {
	if info, err := f.memory.Stat(f.PathBase(name)); err == nil {
		return info, nil
	}
	return f.FS.Stat(name)
}

// OpenDir is part of vfs.FS.
func (f *Fuse) OpenDir(name string) (vfs.File, error) {
	dir, err := f.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return &fusedFile{File: dir, fuse: f}, nil
}

// MkdirAll is part of vfs.FS. Pebble's folder must exist already.
func (f *Fuse) MkdirAll(string, os.FileMode) error { return nil }

// Link is part of vfs.FS.
func (f *Fuse) Link(old, name string) error {
	if err := f.Err(); err != nil {
		return err
	}
	return f.FS.Link(old, name)
}

// Rename is part of vfs.FS. Pebble renames only files that it does not read until it is next opened.
func (f *Fuse) Rename(old, name string) error {
	if f.Err() == nil {
		f.failed(f.FS.Rename(old, name))
	}
	return nil
}

// Remove is part of vfs.FS. Once the fuse has blown, the disk may still need what Pebble is done with.
func (f *Fuse) Remove(name string) error {
	if f.Err() != nil {
		return f.memory.RemoveAll(f.PathBase(name))
	}
	if err := f.seal.forget(f.PathBase(name)); err != nil {
		return err
	}
	return f.FS.Remove(name)
}

// SyncDir makes the names in a folder durable.
func SyncDir(fs vfs.FS, path string) error {
	dir, err := fs.OpenDir(path)
	if err != nil {
		return err
	}
	return cmp.Or(dir.Sync(), dir.Close())
}

func isTable(name string) bool { return strings.HasSuffix(name, ".sst") }

// A fusedFile is a folder, or a file that is being written.
type fusedFile struct {
	vfs.File
	fuse *Fuse
	path string
	// written covers the bytes that the disk has taken. After a failure it takes no more.
	written sealed
	broken  bool
}

// hide blows the fuse on an error. Pebble sees only those of a flush, which
// it would read back, and which it then makes again in memory.
func (f *fusedFile) hide(err error) error {
	if !f.fuse.failed(err) {
		return nil
	}
	if isLog(f.path) {
		f.fuse.logFailed.Store(true)
	}
	if f.path != "" { // Several goroutines may sync a folder at once.
		f.broken = true
	}
	if isTable(f.path) {
		return err
	}
	return nil
}

func (f *fusedFile) Write(p []byte) (int, error) {
	if f.fuse.Err() != nil && !isTable(f.path) {
		return len(p), nil
	}
	f.written = sealed{f.written.Size + int64(len(p)), crc32.Update(f.written.CRC, castagnoli, p)}
	_, err := f.File.Write(p)
	return len(p), f.hide(err)
}

func (f *fusedFile) Sync() error     { return f.sync(f.File.Sync) }
func (f *fusedFile) SyncData() error { return f.sync(f.File.SyncData) }

// sync goes on after another file has blown the fuse, so that what reached this one lasts.
func (f *fusedFile) sync(sync func() error) error {
	if f.broken {
		return nil
	}
	err := sync()
	if err == nil {
		f.fuse.seal.record(f.fuse.PathBase(f.path), f.written)
	}
	return f.hide(err)
}

func (f *fusedFile) SyncTo(length int64) (bool, error) {
	_, err := f.File.SyncTo(length)
	return false, f.hide(err)
}

func (f *fusedFile) Close() error {
	err := f.hide(f.File.Close())
	if f.broken && isTable(f.path) {
		_ = f.fuse.FS.Remove(f.path) // Otherwise the next opening removes it.
	}
	return err
}
