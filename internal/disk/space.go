// Package disk stands between the store and a disk that may fill, fail or rot.
package disk

import (
	"errors"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/loaderr"
)

// mostSpared is what loads leave free, or a sixteenth of a small disk, so that
// the store can still write its log, drop a table and be opened.
const mostSpared = 64 << 20

// Room fails with DiskFull unless a folder's disk can take size more bytes and
// keep its last ones free. A disk that does not tell its size has room.
func Room(fs vfs.FS, dir string, size int64) error {
	_, err := room(fs, dir, size)
	return err
}

// room also returns how much may be written before asking again. Other programs fill the disk too.
func room(fs vfs.FS, dir string, size int64) (int64, error) {
	const betweenLooks = 4 << 20
	usage, err := fs.GetDiskUsage(dir)
	if err != nil || usage.TotalBytes == 0 {
		return betweenLooks, nil //nolint:nilerr // The write itself will tell.
	}
	spared := min(mostSpared, int64(usage.TotalBytes/16))
	left := int64(usage.AvailBytes) - spared - size
	if left < 0 {
		return 0, loaderr.New(loaderr.DiskFull, "The disk of %s is full: %d MiB are free, and the last %d MiB are not written to. Free some space and try again",
			loaderr.Quote(dir), usage.AvailBytes>>20, spared>>20)
	}
	return min(left/2, betweenLooks), nil
}

// Numbered makes an error of a full disk or quota DiskFull, and returns any other as it is.
func Numbered(err error) error {
	if (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)) && !errors.Is(err, loaderr.DiskFull) {
		return loaderr.New(loaderr.DiskFull, "The disk is full: %w. Free some space and try again", err)
	}
	return err
}

// Sparing returns a view of one disk whose new files stop short of its last free bytes.
func Sparing(fs vfs.FS) vfs.FS { return &sparingFS{FS: fs} }

type sparingFS struct {
	vfs.FS
	mu        sync.Mutex
	allowance int64
}

func (fs *sparingFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.Create(name, category)
	if err != nil {
		return nil, Numbered(err)
	}
	return &sparingFile{file, fs, fs.PathDir(name)}, nil
}

func (fs *sparingFS) take(dir string, size int64) (err error) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.allowance -= size; fs.allowance < 0 {
		fs.allowance, err = room(fs.FS, dir, size)
	}
	return err
}

type sparingFile struct {
	vfs.File
	fs  *sparingFS
	dir string
}

func (f *sparingFile) Write(p []byte) (int, error) {
	if err := f.fs.take(f.dir, int64(len(p))); err != nil {
		return 0, err
	}
	n, err := f.File.Write(p)
	return n, Numbered(err)
}

// Some file systems find that they are full only when they write back.

func (f *sparingFile) Sync() error     { return Numbered(f.File.Sync()) }
func (f *sparingFile) SyncData() error { return Numbered(f.File.SyncData()) }
func (f *sparingFile) Close() error    { return Numbered(f.File.Close()) }

func (f *sparingFile) SyncTo(length int64) (bool, error) {
	full, err := f.File.SyncTo(length)
	return full, Numbered(err)
}
