package partitionswap

import (
	"bytes"
	"context"

	"github.com/cockroachdb/pebble/v2"
)

// excise removes a range of keys. Whole files go at once, with no compaction.
//
// To cut a file that the range covers in part, Pebble reads it, and takes a failure
// for the file's end: it would silently drop the rows beyond the cut. So the cuts
// are read here first, and if a read still fails, the fuse keeps the result from the disk.
func (s *Store) excise(db *pebble.DB, start, end []byte) error {
	levels, _ := db.SSTables(pebble.WithKeyRangeFilter(start, end)) // Pebble does notice a missing file.
	for _, files := range levels {
		for _, f := range files {
			if err := readCuts(db, f, start, end); err != nil {
				return err
			}
		}
	}
	fuse := s.fuse.Load()
	err := fuse.NeedingEveryRead(func() error { return db.Excise(context.Background(), pebble.KeyRange{Start: start, End: end}) })
	if fuse.Misled() {
		s.sweeper.mishaps.Add(1)
		return s.failure()
	}
	return err
}

func readCuts(db *pebble.DB, f pebble.SSTableInfo, start, end []byte) error {
	return readRange(db, nil, nil, func(iter *pebble.Iterator) error {
		if bytes.Compare(f.Smallest.UserKey, start) < 0 {
			iter.SeekLT(start)
		}
		if bytes.Compare(f.Largest.UserKey, end) >= 0 && iter.Error() == nil {
			iter.SeekGE(end)
		}
		return nil
	})
}
