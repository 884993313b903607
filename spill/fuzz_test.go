package spill_test

import (
	"bytes"
	"cmp"
	"errors"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/spill"
)

// recordsOf cuts data into keys, again and again, so that there are enough to spill.
func recordsOf(data []byte) []record {
	records, keys := make([]record, 400), bytes.Split(data, []byte{','})
	for i := range records {
		key := keys[i*i%len(keys)]
		records[i] = record{uint16(len(key) % 3), key[:min(len(key), 300)], bytes.Repeat([]byte{byte(i)}, 60+i%40), uint64(i * 7 % len(records))}
	}
	return records
}

// FuzzRuns lays a patch over the runs that have been written. What comes back is right, or an error.
func FuzzRuns(f *testing.F) {
	for i, patch := range []string{"", "\x01", "\xff\xff\xff\xff", "\x00\x00\x00\x00\x00\x00\x80"} {
		for at := range uint16(8) {
			f.Add([]byte("pear,apple,,\x00,\x00\x00,a rather long key 1,a rather long key 2,\xff"), at*331+uint16(i), []byte(patch))
		}
	}
	f.Fuzz(func(t *testing.T, keys []byte, at uint16, patch []byte) {
		fs, input := vfs.NewMem(), recordsOf(keys)
		area := spill.NewArea(16<<10, fs, "")
		s := area.NewSorter(1, nil)
		testkit.Check(t, addAll(s, 1, input))
		changed := xorFile(t, fs, int(at), patch)
		if got, err := readAll(s); err == nil {
			checkSorted(t, got, input, bytes.Compare)
		} else if !changed || !errors.Is(err, loaderr.Corrupt) {
			t.Error(err)
		}
		testkit.Check(t, s.Close())
		checkEmpty(t, area, fs)
	})
}

func xorFile(t *testing.T, fs vfs.FS, at int, patch []byte) (changed bool) {
	names, err := fs.List("")
	testkit.Check(t, err)
	file, err := fs.OpenReadWrite(names[0], vfs.WriteCategoryUnspecified)
	testkit.Check(t, err)
	info, err := file.Stat()
	testkit.Check(t, err)
	data := make([]byte, info.Size())
	_, err = file.ReadAt(data, 0)
	testkit.Check(t, err)
	for i, b := range patch[:min(len(patch), len(data))] {
		data[(at+i)%len(data)] ^= b
		changed = changed || b != 0
	}
	_, err = file.WriteAt(data, 0)
	testkit.Check(t, cmp.Or(err, file.Close()))
	return changed
}
