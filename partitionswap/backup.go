package partitionswap

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/internal/disk"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/internal/sstfile"
	"github.com/directload/directload/loaderr"
)

// A BackupReport says what a backup holds.
type BackupReport struct {
	Tables int
	Rows   int64
}

// Backup copies the store, as it is at one moment, to a new or empty folder,
// while loads go on. The copy is a data directory that shares no file with this
// one, and is durable on return. It has the labels and kept loads, and nothing
// that is unpublished. Damage fails the backup, and after an error dest is as it was.
func (s *Store) Backup(ctx context.Context, dest string) (report BackupReport, err error) {
	snapshot := s.Snapshot()
	defer snapshot.Close()
	c, err := snapshot.catalog()
	if err != nil {
		return report, err
	}
	undo, err := s.checkDestination(dest)
	if err != nil {
		return report, err
	}
	holdings := snapshot.holdings(c)
	target, err := open(dest, Options{FS: s.options.FS, Logger: s.options.Logger}, unfinishedMarker)
	if err == nil {
		err = snapshot.copyTo(ctx, target, holdings)
		err = cmp.Or(err, target.Close())
	}
	if err == nil {
		err = target.dir.finish()
	}
	if errors.Is(err, ErrBusy) { // Another backup has begun there.
		return report, err
	} else if err != nil {
		return report, errors.Join(disk.Numbered(err), undo())
	}
	for _, h := range holdings {
		report.Rows += h.rows
	}
	report.Tables = len(c.published())
	return report, nil
}

// checkDestination returns what puts the folder back as it is now.
func (s *Store) checkDestination(dest string) (undo func() error, _ error) {
	from, fromErr := filepath.Abs(s.dir.path)
	to, toErr := filepath.Abs(dest)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	if within, err := filepath.Rel(from, to); dest == "" || err == nil && filepath.IsLocal(within) {
		return nil, loaderr.New(loaderr.BadArgument, "A backup needs a folder outside the data directory, not %s", loaderr.Quote(dest))
	}
	d := &directory{fs: s.options.FS, path: dest}
	names, err := d.fs.List(dest)
	if errors.Is(err, fs.ErrNotExist) {
		return func() error { return d.fs.RemoveAll(dest) }, nil
	}
	return d.empty, cmp.Or(err, d.refuseOthers(names))
}

func (s *Snapshot) copyTo(ctx context.Context, target *Store, holdings []holding) (err error) {
	single, groups := sstfile.NewSeries(target.tables, target.dir.tempFile), rowgroup.NewFiles(target.tables, target.dir.tempFile)
	defer func() { err = cmp.Or(err, single.Remove(), groups.Remove()) }()
	copyRecord := func(key, value []byte) error {
		const largestFile = 16 << 20
		if single.Size() > largestFile {
			single.Cut()
		}
		return single.Set(key, value)
	}
	if err := s.records(ctx, []byte{byte(rowgroup.Catalog)}, []byte{byte(rowgroup.Catalog) + 1}, copyRecord); err != nil {
		return asCatalogDamage(err)
	}
	single.Cut()

	runs, readers := map[uint64]run{}, map[uint64]*leafReader{}
	for _, h := range holdings {
		for _, r := range h.runs {
			runs[r.ID], readers[r.ID] = r, h.leafReader
		}
	}
	for _, id := range slices.Sorted(maps.Keys(runs)) {
		if r := readers[id]; runs[id].Logged {
			err = r.named(s.records(ctx, rowgroup.LoggedRows.Key(id, nil), rowgroup.LoggedRows.Key(id+1, nil), copyRecord))
		} else {
			err = r.chunks(ctx, runs[id], chunkRequest{deferred: true}, func(c *chunk) error { return groups.Add(id, c.stored) })
		}
		if err != nil {
			return err
		}
	}
	singlePaths, singleErr := single.Finish()
	groupPaths, groupErr := groups.Finish()
	if err := cmp.Or(singleErr, groupErr); err != nil {
		return err
	}
	return target.write(func(db *pebble.DB) error { return db.Ingest(ctx, slices.Concat(singlePaths, groupPaths)) })
}

// records lends f the snapshot's keys and values from one key up to another. Loaded runs are not read this way.
func (s *Snapshot) records(ctx context.Context, low, high []byte, f func(key, value []byte) error) error {
	// The store cannot close during a use, so each is short.
	const bytesPerUse = 4 << 20
	for low != nil && ctx.Err() == nil {
		err := s.use(func(*pebble.DB) error {
			return readRange(s.version.rows, low, high, func(iter *pebble.Iterator) (err error) {
				size := 0
				for iter.First(); iter.Valid() && size < bytesPerUse && err == nil; iter.Next() {
					size, err = size+len(iter.Key())+len(iter.Value()), f(iter.Key(), iter.Value())
				}
				if low = nil; iter.Valid() {
					low = slices.Clone(iter.Key())
				}
				return err
			})
		})
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
