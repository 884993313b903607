package sourcetest

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/directload/directload/sources"
)

func TestFilesConform(t *testing.T) {
	Run(t, func(t *testing.T, files map[string][]byte) sources.Source {
		dir := t.TempDir()
		for name, content := range files {
			if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return sources.Files(filepath.Join(dir, "*.csv"))
	})
}

// A flawed source is right but for one thing.
type flawed struct {
	files map[string][]byte
	flaw  string
	lists int
}

func (f *flawed) List(context.Context) (objects []sources.Object, _ error) {
	for _, name := range slices.Sorted(maps.Keys(f.files)) {
		objects = append(objects, sources.Object{Name: name, Size: int64(len(f.files[name]))})
	}
	switch f.lists++; {
	case f.flaw == "order" && f.lists%2 == 0:
		slices.Reverse(objects)
	case f.flaw == "size":
		objects[1].Size--
	case f.flaw == "omission":
		objects = objects[1:]
	}
	return objects, nil
}

func (f *flawed) Open(_ context.Context, object sources.Object, offset, length int64) (io.ReadCloser, error) {
	content, ok := f.files[object.Name]
	switch {
	case !ok && f.flaw != "missing":
		return nil, fs.ErrNotExist
	case f.flaw == "offset":
		offset = 0
	case f.flaw == "length":
		length = object.Size
	}
	return io.NopCloser(io.NewSectionReader(bytes.NewReader(content), offset, length)), nil
}

func TestEachFlawIsFound(t *testing.T) {
	for _, flaw := range []string{"none", "order", "size", "omission", "missing", "offset", "length"} {
		found := false
		for _, c := range checks {
			found = found || c.check(t.Context(), &flawed{files: sampleFiles(), flaw: flaw}, sampleFiles()) != nil
		}
		if found != (flaw != "none") {
			t.Errorf("flaw %s: found = %v", flaw, found)
		}
	}
}
