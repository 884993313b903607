// Customsource loads from a store of its own. Two methods earn it parallel reads,
// retries, decompression, progress and tracing; its test runs the conformance suite.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/directload/directload"
	"github.com/directload/directload/examples/demo"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A shelf keeps files in memory, and fails the first time that it is asked for one.
type shelf struct {
	files map[string][]byte
	awake atomic.Bool
}

func (s *shelf) List(context.Context) (objects []sources.Object, _ error) {
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		objects = append(objects, sources.Object{Name: name, Size: int64(len(s.files[name]))})
	}
	return objects, nil
}

func (s *shelf) Open(_ context.Context, object sources.Object, offset, length int64) (io.ReadCloser, error) {
	content, ok := s.files[object.Name]
	if !ok {
		return nil, fs.ErrNotExist // This kind of error is not tried again.
	}
	if !s.awake.Swap(true) {
		fmt.Println("the shelf is not ready")
		return nil, errors.New("try again")
	}
	return io.NopCloser(bytes.NewReader(content[offset : offset+length])), nil
}

func main() {
	db, done := demo.Open()
	defer done()
	ctx := context.Background()

	demo.Check(db.CreateTable(table.Definition{
		Name:    "readings",
		Columns: []table.Column{{Name: "at", Type: value.Datetime}, {Name: "celsius", Type: value.Float64}},
		Key:     []string{"at"},
	}))
	source := &shelf{files: map[string][]byte{
		"monday.csv":  []byte("2026-03-02 08:00:00,4.5\n2026-03-02 20:00:00,6\n"),
		"tuesday.csv": []byte("2026-03-03 08:00:00,\n"),
	}}
	stats, err := db.Load(ctx, "readings", directload.Text(source, text.CSV(false)), nil)
	demo.Check(err)
	fmt.Printf("stored %d rows from %d bytes\n", stats.Stored, stats.InputBytes)
}
