package partitionswap

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/directload/directload/internal/guard"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/loaderr"
)

// A storedFile is an SSTable on disk, and the bounds of the keys that are read from it.
type storedFile struct {
	name        string
	first, last []byte
}

func (s *Store) files() (files []storedFile, _ error) {
	err := s.use(func(db *pebble.DB) error {
		levels, err := db.SSTables()
		byName := map[string]int{}
		for _, t := range slices.Concat(levels...) {
			f := storedFile{t.BackingSSTNum.String() + ".sst", t.Smallest.UserKey, t.Largest.UserKey}
			if i, seen := byName[f.name]; !seen {
				byName[f.name], files = len(files), append(files, f)
			} else if bytes.Compare(f.last, files[i].last) > 0 {
				files[i].last = f.last
			}
		}
		return err
	})
	return files, err
}

// checkFile reads a file from the disk, since reading rows may be answered by the cache, and skips some blocks.
func (s *Store) checkFile(ctx context.Context, f storedFile, holdings []holding) error {
	err := guard.Run(func() error { return s.verifyChecksums(ctx, s.dir.join(storeFolder, f.name)) })
	if errors.Is(err, fs.ErrNotExist) {
		if now, err := s.files(); err != nil || !slices.ContainsFunc(now, func(g storedFile) bool { return g.name == f.name }) {
			return err // It was freed meanwhile.
		}
	}
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var owners []string
	if f.first[0] <= byte(rowgroup.Catalog) {
		owners = append(owners, "the catalog")
	}
	for _, h := range holdings {
		if place := "table " + h.place(); slices.ContainsFunc(h.runs, f.holds) && !slices.Contains(owners, place) {
			owners = append(owners, place)
		}
	}
	return loaderr.New(loaderr.Corrupt, "File %s, which holds %s, is damaged: %s", loaderr.Quote(f.name), someOf(owners), firstLine(err))
}

func (f storedFile) holds(r run) bool {
	return slices.ContainsFunc(r.spaces(), func(space rowgroup.Space) bool {
		return bytes.Compare(f.last, space.Key(r.ID, nil)) >= 0 && bytes.Compare(f.first, space.Key(r.ID+1, nil)) < 0
	})
}

func someOf(owners []string) string {
	const most = 5
	if len(owners) > most {
		owners = append(owners[:most], fmt.Sprintf("%d more", len(owners)-most))
	}
	return cmp.Or(strings.Join(owners, " and "), "only rows that are no longer needed")
}

func (s *Store) verifyChecksums(ctx context.Context, path string) error {
	file, err := s.fuse.Load().Open(path)
	if err != nil {
		return err
	}
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	reader, err := sstable.NewReader(ctx, readable, s.options.forPebble().MakeReaderOptions())
	if err != nil {
		return errors.Join(err, readable.Close())
	}
	defer func() { _ = reader.Close() }() // It has only read.
	return reader.ValidateBlockChecksums()
}
