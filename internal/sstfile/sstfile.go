// Package sstfile writes keys in order to a series of SSTables for ingestion.
// Each full file is synced in the background while the next is written.
package sstfile

import (
	"cmp"
	"errors"
	"io/fs"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sync/errgroup"
)

// A Series is files that hold one rising sequence of keys. It serves one goroutine.
type Series struct {
	// Uncached sends large files to the disk past the page cache, where the system can. That suits those that are not read soon.
	Uncached bool

	options sstable.WriterOptions
	newPath func() (vfs.FS, string)

	fs      vfs.FS
	paths   []string
	writer  *sstable.Writer
	file    *writable
	closing errgroup.Group
}

// syncsAtOnce bounds the files that are open, and what waits to be written.
const syncsAtOnce = 8

// NewSeries returns an empty series, which the caller must Remove.
func NewSeries(options sstable.WriterOptions, newPath func() (vfs.FS, string)) *Series {
	s := &Series{options: options, newPath: newPath}
	s.closing.SetLimit(syncsAtOnce)
	return s
}

// Set adds a key, which must be above all earlier ones.
func (s *Series) Set(key, value []byte) error {
	if err := s.open(); err != nil {
		return err
	}
	return s.writer.Set(key, value)
}

// DeleteRange makes the current file delete the database's older keys in a span.
func (s *Series) DeleteRange(start, end []byte) error {
	if err := s.open(); err != nil {
		return err
	}
	return s.writer.DeleteRange(start, end)
}

func (s *Series) open() error {
	if s.writer != nil {
		return nil
	}
	var path string
	s.fs, path = s.newPath()
	s.paths = append(s.paths, path)
	file, err := s.fs.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	// Writing back as the file grows leaves little for its last sync.
	file = vfs.NewSyncingFile(file, vfs.SyncingFileOptions{BytesPerSync: 2 << 20})
	s.file = &writable{file: file, uncached: s.Uncached}
	s.writer = sstable.NewWriter(s.file, s.options)
	return nil
}

// Size returns about how large the current file is.
func (s *Series) Size() uint64 {
	if s.writer == nil {
		return 0
	}
	return s.writer.Raw().EstimatedSize()
}

// Cut ends the current file, if there is one.
func (s *Series) Cut() {
	if s.writer != nil {
		s.closing.Go(s.writer.Close)
		s.writer, s.file = nil, nil
	}
}

// Finish returns the paths of the files, once all are durable.
func (s *Series) Finish() ([]string, error) {
	s.Cut()
	return s.paths, s.closing.Wait()
}

// Remove deletes the files that ingestion has not taken.
func (s *Series) Remove() (err error) {
	if s.writer != nil {
		s.file.unwanted = true
	}
	_, _ = s.Finish() // The files' contents no longer matter.
	for _, path := range s.paths {
		if removeErr := s.fs.Remove(path); !errors.Is(removeErr, fs.ErrNotExist) {
			err = cmp.Or(err, removeErr)
		}
	}
	s.paths = nil
	return err
}
