package outfile

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/directload/directload/internal/caller"
	"github.com/directload/directload/loaderr"
)

// Local returns a new file at path, which is synced when it appears. If path
// exists the run fails with loaderr.FileExists.
func Local(path string) Destination { return &pendingFile{path: path} }

// A pendingFile is written under a hidden name beside its path.
type pendingFile struct {
	path string
	disk caller.Caller
	file caller.File
	// hidden is the name of file.
	hidden string

	// syncs holds the one sync that may run behind the writes.
	syncs    errgroup.Group
	unsynced int
}

// syncEvery is how many bytes start a sync, so that the disk works while the rest is made.
const syncEvery = 8 << 20

func (p *pendingFile) Create(ctx context.Context) error {
	p.disk = caller.Of(ctx)
	p.syncs.SetLimit(1)
	_, err := p.disk.Lstat(p.path)
	if err == nil {
		return p.explain(fs.ErrExist)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return p.explain(err)
	}
	p.hidden = filepath.Join(filepath.Dir(p.path), ".directload-"+rand.Text())
	p.file, err = p.disk.OpenFile(p.hidden, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return p.explain(err)
}

func (p *pendingFile) Write(data []byte) (int, error) {
	n, err := p.file.Write(data)
	if p.unsynced += n; p.unsynced >= syncEvery && p.syncs.TryGo(p.file.Sync) {
		p.unsynced = 0
	}
	return n, p.explain(err)
}

func (p *pendingFile) Commit() error {
	if err := errors.Join(p.syncs.Wait(), p.file.Sync(), p.file.Close()); err != nil {
		return p.explain(err)
	}
	return p.publish()
}

// publish makes a link, which unlike a rename never replaces a file.
func (p *pendingFile) publish() error {
	err := p.disk.Link(p.hidden, p.path)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) {
		err = p.claimAndRename()
	}
	if err != nil {
		return p.explain(err)
	}
	if err = p.syncFolder(); err != nil {
		_ = p.disk.Remove(p.path) // The first error is the one to report.
	}
	return p.explain(err)
}

func (p *pendingFile) syncFolder() error {
	if runtime.GOOS == "windows" {
		return nil // It has no way to.
	}
	folder, err := p.disk.Open(filepath.Dir(p.path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// claimAndRename serves file systems that have no links. There the file is empty for a moment.
func (p *pendingFile) claimAndRename() error {
	claim, err := p.disk.OpenFile(p.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = errors.Join(claim.Close(), p.disk.Rename(p.hidden, p.path)); err != nil {
		_ = p.disk.Remove(p.path)
	}
	return err
}

// Close removes the hidden name.
func (p *pendingFile) Close() error {
	_ = p.syncs.Wait() // Commit has reported its error, if the file was wanted.
	_ = p.file.Close() // It is closed already, unless the run has failed.
	if err := p.disk.Remove(p.hidden); !errors.Is(err, fs.ErrNotExist) {
		return p.explain(err)
	}
	return nil
}

func (p *pendingFile) explain(err error) error {
	var hidden *fs.PathError
	switch {
	case err == nil, errors.Is(err, loaderr.OptionPrevents):
		return err
	case errors.Is(err, fs.ErrExist):
		return loaderr.New(loaderr.FileExists, "File %s already exists; remove it or choose another name", loaderr.Quote(p.path))
	case errors.As(err, &hidden):
		err = hidden.Err
	}
	code := loaderr.CodeOf(err)
	if errors.Is(err, fs.ErrNotExist) {
		code = loaderr.NoSuchFile
	}
	return loaderr.New(code, "Cannot write file %s: %w", loaderr.Quote(p.path), err)
}
