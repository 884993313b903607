// Package sourcetest checks that a sources.Source behaves as loads need it to.
//
//	func TestConformance(t *testing.T) {
//		sourcetest.Run(t, func(t *testing.T, files map[string][]byte) sources.Source {
//			return newSourceHolding(t, files)
//		})
//	}
package sourcetest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
)

// A Maker returns a source of exactly the given files. An object's Name must end in its file's.
type Maker func(t *testing.T, files map[string][]byte) sources.Source

// Run checks sources that newSource makes, each in a subtest.
func Run(t *testing.T, newSource Maker) {
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) {
			files := sampleFiles()
			if err := c.check(t.Context(), newSource(t, files), files); err != nil {
				t.Error(err)
			}
		})
	}
}

var checks = []struct {
	name  string
	check func(ctx context.Context, source sources.Source, files map[string][]byte) error
}{
	{"lists each file once with its size", checkList},
	{"opens ranges at once", checkRanges},
	{"refuses an object that it lacks", checkMissing},
	{"feeds a pipeline", checkPipeline},
}

func sampleFiles() map[string][]byte {
	noise := make([]byte, 300_001)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // It cannot fail.
	return map[string][]byte{"empty.csv": {}, "one.csv": {'1'}, "large.csv": noise, "with space+%20 é.csv": []byte("a,b\r\n\x00\xff\n")}
}

func contentOf(name string, files map[string][]byte) ([]byte, error) {
	for suffix, content := range files {
		if strings.HasSuffix(name, suffix) {
			return content, nil
		}
	}
	return nil, fmt.Errorf("the source lists %q, which is none of its files", name)
}

func checkList(ctx context.Context, source sources.Source, files map[string][]byte) error {
	objects, err := source.List(ctx)
	if err != nil {
		return err
	}
	names := map[string]bool{}
	for _, object := range objects {
		content, err := contentOf(object.Name, files)
		if err != nil {
			return err
		}
		if names[object.Name] = true; object.Size != int64(len(content)) && object.Size != sources.UnknownSize {
			return fmt.Errorf("%q is listed with %d bytes and has %d", object.Name, object.Size, len(content))
		}
	}
	if len(objects) != len(files) || len(names) != len(files) {
		return fmt.Errorf("List gave %d objects with %d names for %d files", len(objects), len(names), len(files))
	}
	for range 8 {
		if again, err := source.List(ctx); err != nil || !slices.Equal(again, objects) {
			return cmp.Or(err, fmt.Errorf("List gave %v and then %v: the order settles duplicates, so it must not change", objects, again))
		}
	}
	return nil
}

func read(ctx context.Context, source sources.Source, object sources.Object, offset, length int64) ([]byte, error) {
	body, err := source.Open(ctx, object, offset, length)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(body)
	return content, cmp.Or(err, body.Close())
}

func checkRanges(ctx context.Context, source sources.Source, files map[string][]byte) error {
	objects, err := source.List(ctx)
	if err != nil {
		return err
	}
	var reads errgroup.Group
	for _, object := range objects {
		n := object.Size
		ranges := [][2]int64{{0, n}, {0, 1}, {n - 1, 1}, {n / 3, n / 2}, {1, n - 1}, {n / 2, 1}}
		if n == sources.UnknownSize {
			ranges = ranges[:1]
		}
		for _, r := range ranges {
			if r[1] < 1 && n != sources.UnknownSize || n == 0 {
				continue
			}
			reads.Go(func() error {
				want, err := contentOf(object.Name, files)
				if err != nil || n > int64(len(want)) {
					return cmp.Or(err, fmt.Errorf("%q is listed with too many bytes", object.Name))
				}
				if n != sources.UnknownSize {
					want = want[r[0]:][:r[1]]
				}
				if got, err := read(ctx, source, object, r[0], r[1]); err != nil || !bytes.Equal(got, want) {
					return cmp.Or(err, fmt.Errorf("Open(%q, offset %d, length %d) gave %d bytes, which are not those of that range", object.Name, r[0], r[1], len(got)))
				}
				return nil
			})
		}
	}
	return reads.Wait()
}

func checkMissing(ctx context.Context, source sources.Source, _ map[string][]byte) error {
	objects, err := source.List(ctx)
	if err != nil || len(objects) == 0 {
		return cmp.Or(err, fmt.Errorf("List gave no object"))
	}
	missing := sources.Object{Name: objects[0].Name + ".missing", Size: 1}
	if _, err := read(ctx, source, missing, 0, 1); err != nil {
		return nil //nolint:nilerr // An error is what is wanted.
	}
	return fmt.Errorf("reading %q, which does not exist, gave no error", missing.Name)
}

func checkPipeline(ctx context.Context, source sources.Source, files map[string][]byte) error {
	got := map[string][]byte{}
	collect := pipeline.Decoder{Name: "collect", Decode: func(_ context.Context, in *pipeline.Split, out *pipeline.Output) error {
		return out.InOrder(func() error {
			name, _ := out.Place(pipeline.OrdinalOf(in.Input, 0))
			got[name] = append(got[name], in.Data...)
			return nil
		})
	}}
	splits := sources.Read(source, &sources.ReadOptions{ChunkSize: 10_007, Concurrency: 8})
	if _, err := pipeline.Decode(splits, collect).To(pipeline.Sink{}).Run(ctx, nil); err != nil {
		return err
	}
	for name, content := range got {
		if want, err := contentOf(name, files); err != nil || !bytes.Equal(content, want) {
			return cmp.Or(err, fmt.Errorf("the pipeline got %d bytes of %q, which are not its %d", len(content), name, len(want)))
		}
	}
	if len(got) != len(files) {
		return fmt.Errorf("the pipeline got %d of %d files", len(got), len(files))
	}
	return nil
}
