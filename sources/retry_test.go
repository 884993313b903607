package sources_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
)

// joined returns all the bytes of a source, as a decoder gets them. each, if set, runs for every split.
func joined(ctx context.Context, t *testing.T, source sources.Source, each func()) (all []byte, _ error) {
	collect := pipeline.Decoder{Name: "collect", Decode: func(_ context.Context, in *pipeline.Split, out *pipeline.Output) error {
		return out.InOrder(func() error {
			if all = append(all, in.Data...); each != nil {
				each()
			}
			return nil
		})
	}}
	_, err := pipeline.Decode(sources.Read(source, &sources.ReadOptions{ChunkSize: 100, Concurrency: 4}), collect).
		To(pipeline.Sink{}).Run(ctx, &pipeline.Options{Workers: 2, Allocator: testkit.Allocator(t)})
	return all, err
}

// A shaky source has one object, and lets a function spoil each answer.
type shaky struct {
	content []byte
	spoil   func(body io.Reader) (io.Reader, error)
	opens   atomic.Int64
}

func (s *shaky) List(context.Context) ([]sources.Object, error) {
	return []sources.Object{{Name: "remote.csv", Size: int64(len(s.content))}}, nil
}

func (s *shaky) Open(_ context.Context, _ sources.Object, offset, length int64) (io.ReadCloser, error) {
	s.opens.Add(1)
	body, err := s.spoil(bytes.NewReader(s.content[offset : offset+length]))
	return io.NopCloser(body), err
}

func TestBrokenReadsAreResumed(t *testing.T) {
	content := make([]byte, 5000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	reset := errors.New("connection reset")
	synctest.Test(t, func(t *testing.T) {
		s := &shaky{content: content}
		s.spoil = func(body io.Reader) (io.Reader, error) {
			switch s.opens.Load() % 16 {
			case 0:
				return nil, reset
			case 1, 2, 3:
				return io.LimitReader(body, 7), nil
			}
			return io.MultiReader(io.LimitReader(body, 60), iotest.ErrReader(reset)), nil
		}
		if got, err := joined(t.Context(), t, s, nil); err != nil || !bytes.Equal(got, content) {
			t.Errorf("got %d bytes and %v", len(got), err)
		}
	})
	for fault, tries := range map[error]int64{reset: 6, fs.ErrPermission: 1} {
		synctest.Test(t, func(t *testing.T) {
			s := &shaky{content: content[:50], spoil: func(io.Reader) (io.Reader, error) { return nil, fault }}
			_, err := joined(t.Context(), t, s, nil)
			if !errors.Is(err, fault) || !errors.Is(err, loaderr.ReadFailed) || !strings.Contains(err.Error(), "remote.csv") || s.opens.Load() != tries {
				t.Errorf("got %v after %d tries", err, s.opens.Load())
			}
		})
	}
}

func TestAFileThatChangesFailsTheRead(t *testing.T) {
	for name, change := range map[string]func(path string) error{
		"grows":   func(path string) error { return os.Truncate(path, 200_000) },
		"shrinks": func(path string) error { return os.Truncate(path, 90_000) },
		"is replaced by one of the same size and time": func(path string) error {
			info, err := os.Stat(path)
			testkit.Check(t, err)
			return errors.Join(os.WriteFile(path+".new", bytes.Repeat([]byte{1}, 100_000), 0o600), os.Chtimes(path+".new", info.ModTime(), info.ModTime()), os.Rename(path+".new", path))
		},
	} {
		path := filepath.Join(t.TempDir(), "changing.csv")
		testkit.Check(t, os.WriteFile(path, make([]byte, 100_000), 0o600))
		var once sync.Once
		_, err := joined(t.Context(), t, sources.Files(path), func() { once.Do(func() { testkit.Check(t, change(path)) }) })
		if err == nil || !strings.Contains(err.Error(), "changed while") {
			t.Errorf("a file that %s gave %v", name, err)
		}
	}
}

func TestAStreamThatFailsOrStallsIsNoEnd(t *testing.T) {
	cut := io.MultiReader(strings.NewReader("1,2\n"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := joined(t.Context(), t, sources.Reader("cut", cut), nil); !errors.Is(err, loaderr.ReadFailed) {
		t.Errorf("got %v", err)
	}
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		silent, writer := io.Pipe()
		_, err := joined(ctx, t, sources.Reader("silent", silent), nil)
		if _ = writer.Close(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}
