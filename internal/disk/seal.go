package disk

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/loaderr"
)

// A Seal is a file that holds the checksum of the synced part of each of
// Pebble's logs and MANIFESTs. Pebble takes damage in those for the torn end
// of a crash, and silently drops all that follows; the seal tells the two apart.
//
// It costs a commit no sync. After a loss of power it may be behind, and then
// covers less, or torn, and then covers nothing. It is never ahead.
type Seal struct {
	fs           vfs.FS
	path, folder string

	mu    sync.Mutex
	file  vfs.File
	state sealState
}

type sealState struct {
	// Made is set once the folder holds a whole database.
	Made  bool              `json:"made"`
	Files map[string]sealed `json:"files"`
}

// sealed describes the first bytes of a file.
type sealed struct {
	Size int64  `json:"size"`
	CRC  uint32 `json:"crc"`
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func isLog(name string) bool { return strings.HasSuffix(name, ".log") }

// OpenSeal reads the seal of Pebble's folder, if there is one, and verifies it. The caller must Close it.
func OpenSeal(disk vfs.FS, path, folder string) (*Seal, error) {
	s := &Seal{fs: disk, path: path, folder: folder, state: sealState{Files: map[string]sealed{}}}
	file, err := disk.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(file)
	if err := cmp.Or(err, file.Close()); err != nil {
		return nil, err
	}
	line, _, _ := bytes.Cut(content, []byte("\n"))
	if _, state, _ := bytes.Cut(line, []byte(" ")); bytes.HasPrefix(content, sealLine(state)) {
		if err := json.Unmarshal(state, &s.state); err != nil {
			return nil, err
		}
	}
	return s, s.Verify()
}

func sealLine(state []byte) []byte {
	return fmt.Appendf(nil, "%08x %s\n", crc32.Checksum(state, castagnoli), state)
}

// Verify reads the sealed files, and fails with Corrupt if one has changed.
func (s *Seal) Verify() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(s.state.Files)) {
		want, path := s.state.Files[name], s.fs.PathJoin(s.folder, name)
		got, err := s.measure(path, want.Size)
		switch missing := errors.Is(err, fs.ErrNotExist); {
		case missing && !isLog(name):
			// A MANIFEST is synced before its name is. Pebble knows whether it needs this one.
		case missing:
			return s.Broken(loaderr.Quote(path) + " is missing")
		case err != nil:
			return err
		case got != want:
			return s.Broken(loaderr.Quote(path) + " is not as it was written")
		}
	}
	return nil
}

// Broken returns the error of a folder that does not match its seal.
func (s *Seal) Broken(how string) error {
	return loaderr.New(loaderr.Corrupt, "The catalog is damaged: %s. Restore a backup. To see what is left, which may lack any write, open a copy of the directory without its file %s",
		how, s.fs.PathBase(s.path))
}

func (s *Seal) measure(path string, size int64) (sealed, error) {
	file, err := s.fs.Open(path)
	if err != nil {
		return sealed{}, err
	}
	sum := crc32.New(castagnoli)
	n, err := io.Copy(sum, io.LimitReader(file, size))
	return sealed{n, sum.Sum32()}, cmp.Or(err, file.Close())
}

// Made reports whether the folder is known to have held a database.
func (s *Seal) Made() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.Made
}

// SetMade records that it does.
func (s *Seal) SetMade() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.state.Made {
		s.state.Made = true
		_ = s.write() // A seal may be behind.
	}
}

// record follows a sync.
func (s *Seal) record(name string, synced sealed) {
	if isLog(name) || strings.HasPrefix(name, "MANIFEST-") {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.state.Files[name] = synced
		_ = s.write() // A seal may be behind.
	}
}

// forget must succeed before a file is removed or rewritten.
func (s *Seal) forget(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	was, listed := s.state.Files[name]
	if !listed {
		return nil
	}
	delete(s.state.Files, name)
	err := s.write()
	if err == nil {
		err = s.file.SyncData()
	}
	if err != nil {
		s.state.Files[name] = was
	}
	return err
}

func (s *Seal) write() error {
	if s.file == nil {
		file, err := s.fs.OpenReadWrite(s.path, vfs.WriteCategoryUnspecified)
		if err != nil {
			return err
		}
		s.file = file
	}
	state, _ := json.Marshal(s.state) // It holds only names and numbers.
	_, err := s.file.WriteAt(sealLine(state), 0)
	return err
}

// Close releases the file.
func (s *Seal) Close() {
	if s.file != nil {
		_ = s.file.Close() // A seal may be behind.
	}
}
