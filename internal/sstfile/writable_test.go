package sstfile

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/internal/testkit"
)

func TestAFileHasItsBytesWithOrWithoutTheCache(t *testing.T) {
	all := make([]byte, 3*bufferSize+777)
	_, _ = rand.NewChaCha8([32]byte{}).Read(all) // It never fails.
	for _, uncached := range []bool{false, true} {
		for _, size := range []int{0, 1, bufferSize, bufferSize + 1, len(all)} {
			path := filepath.Join(t.TempDir(), "file")
			file, err := vfs.Default.Create(path, vfs.WriteCategoryUnspecified)
			testkit.Check(t, err)
			w := &writable{file: file, uncached: uncached}
			for part := range slices.Chunk(all[:size], size/3+1) {
				testkit.Check(t, w.Write(part))
			}
			testkit.Check(t, w.Finish())
			got, err := os.ReadFile(path)
			if testkit.Check(t, err); !bytes.Equal(got, all[:size]) {
				t.Errorf("uncached %v: %d bytes came back as %d others", uncached, size, len(got))
			}
		}
	}
}
