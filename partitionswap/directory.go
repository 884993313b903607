package partitionswap

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/internal/disk"
	"github.com/directload/directload/loaderr"
)

// FormatVersion is the version of the directories that this code reads and writes.
const FormatVersion = 1

// ErrBusy means that another process, or another Open, holds the directory.
var ErrBusy = errors.New("is in use")

// What a data directory holds. The marker's name is its whole content, so it cannot be half written.
const (
	markerPrefix = "DIRECTLOAD-FORMAT-"
	lockFile     = "LOCK"
	holderFile   = "HOLDER"
	sealFile     = "SEAL"
	storeFolder  = "store"
	tempFolder   = "tmp"
)

var formatMarker = fmt.Sprint(markerPrefix, FormatVersion)

// unfinishedMarker stands for the marker until a backup is whole.
const unfinishedMarker = "DIRECTLOAD-UNFINISHED-BACKUP"

type directory struct {
	fs    vfs.FS
	path  string
	files atomic.Int64
}

func (d *directory) join(names ...string) string {
	return d.fs.PathJoin(append([]string{d.path}, names...)...)
}

// claim makes or checks the directory, locks it, and empties its temporary folder.
func (d *directory) claim(marker string) (io.Closer, error) {
	if d.path == "" {
		return nil, loaderr.New(loaderr.BadArgument, "The name of the data directory is empty")
	}
	if err := d.mark(marker); err != nil {
		return nil, err
	}
	lock, err := d.fs.Lock(d.join(lockFile))
	if err != nil {
		if _, statErr := d.fs.Stat(d.join(lockFile)); statErr == nil && !errors.Is(err, fs.ErrPermission) && !errors.As(err, new(*fs.PathError)) {
			return nil, fmt.Errorf("directory %s %w: %s", loaderr.Quote(d.path), ErrBusy, d.holder())
		}
		return nil, fmt.Errorf("locking %s: %w", loaderr.Quote(d.path), err)
	}
	err = cmp.Or(d.makeMissing(tempFolder), d.makeMissing(storeFolder), d.emptyTemp())
	if d.sign(); err != nil {
		_ = lock.Close() // The first error is the one to report.
		return nil, err
	}
	return lock, nil
}

// makeMissing, like emptyTemp, needs no space once the folder is there, so that a full disk can be opened.
func (d *directory) makeMissing(folder string) error {
	if _, err := d.fs.Stat(d.join(folder)); err == nil {
		return nil
	}
	return d.fs.MkdirAll(d.join(folder), 0o700)
}

func (d *directory) emptyTemp() error {
	names, err := d.fs.List(d.join(tempFolder))
	for _, name := range names {
		err = cmp.Or(err, d.fs.RemoveAll(d.join(tempFolder, name)))
	}
	return err
}

// sign tells those who find the directory locked who has it. It leaves out the
// arguments, which may hold secrets. A failure costs them only the name.
func (d *directory) sign() {
	if file, err := d.fs.Create(d.join(holderFile), vfs.WriteCategoryUnspecified); err == nil {
		_, _ = fmt.Fprintf(file, "process %d (%s) has had it since %s", os.Getpid(), filepath.Base(os.Args[0]), time.Now().Format(time.RFC3339))
		_ = file.Close()
	}
}

func (d *directory) holder() string {
	var signature []byte
	if file, err := d.fs.Open(d.join(holderFile)); err == nil {
		signature, _ = io.ReadAll(file)
		_ = file.Close()
	}
	return cmp.Or(string(signature), "another process has it")
}

// mark leaves untouched a directory that holds anything but a store of this version.
func (d *directory) mark(marker string) error {
	if err := d.make(d.path); err != nil {
		return err
	}
	names, err := d.fs.List(d.path)
	if err != nil {
		return err
	}
	for _, name := range names {
		if version, ok := strings.CutPrefix(name, markerPrefix); ok && name != formatMarker {
			return loaderr.New(loaderr.NotSupported, "Directory %s has format %s, and this version of directload reads format %d: upgrade directload", loaderr.Quote(d.path), loaderr.Quote(version), FormatVersion)
		}
	}
	if slices.Contains(names, marker) {
		return nil
	}
	if err := d.refuseOthers(names); err != nil {
		return err
	}
	// Whoever made the empty folder may not have synced it.
	if err := d.sync(d.fs.PathDir(filepath.Clean(d.path))); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	file, err := d.fs.Create(d.join(marker), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	return cmp.Or(file.Close(), d.sync(d.path))
}

// refuseOthers fails unless names are those of an empty folder.
func (d *directory) refuseOthers(names []string) error {
	if slices.Contains(names, unfinishedMarker) {
		return loaderr.New(loaderr.BadArgument, "Directory %s is a backup that has not finished: if none is running, remove it", loaderr.Quote(d.path))
	}
	// A file system or a file manager may have put these in an empty folder.
	if i := slices.IndexFunc(names, func(name string) bool { return name != "lost+found" && name != ".DS_Store" }); i >= 0 {
		return loaderr.New(loaderr.BadArgument, "Directory %s holds other files, such as %s: name a new or empty one", loaderr.Quote(d.path), loaderr.Quote(names[i]))
	}
	return nil
}

// finish makes a backup a data directory.
func (d *directory) finish() error {
	if err := d.fs.Rename(d.join(unfinishedMarker), d.join(formatMarker)); err != nil {
		return err
	}
	return d.sync(d.path)
}

// empty removes what a backup has made.
func (d *directory) empty() (err error) {
	for _, name := range []string{formatMarker, storeFolder, tempFolder, sealFile, holderFile, lockFile, unfinishedMarker} {
		err = cmp.Or(err, d.fs.RemoveAll(d.join(name)))
	}
	return err
}

// make makes a folder and those above it, durably.
func (d *directory) make(path string) error {
	parent := d.fs.PathDir(filepath.Clean(path))
	if _, err := d.fs.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := d.make(parent); err != nil {
		return err
	}
	return cmp.Or(d.fs.MkdirAll(path, 0o700), d.sync(parent))
}

// room fails unless the disk can take size more bytes of rows.
func (d *directory) room(size int) error { return disk.Room(d.fs, d.path, int64(size)) }

func (d *directory) sync(path string) error { return disk.SyncDir(d.fs, path) }

func (d *directory) tempFile() (vfs.FS, string) {
	return d.fs, d.join(tempFolder, fmt.Sprintf("load-%06d.sst", d.files.Add(1)))
}
