// Package pebbledb bulk-loads a Pebble database of your own, with your keys,
// values and comparer. Pairs are sorted in bounded memory, written as SSTables
// and ingested in one step, so the database gets all of them or none.
package pebbledb

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/internal/osmem"
	"github.com/directload/directload/internal/sstfile"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table"
)

// Config says how rows become the pairs of a database.
type Config struct {
	// Options are those that the database was opened with; nil if none were.
	Options *pebble.Options
	// Encode calls put for the pairs of each row: none, one or several. put
	// copies its arguments, and a key may have up to 65,535 bytes. Encode runs on
	// several batches at once, and each call's put serves only that call's goroutine.
	Encode func(rows arrow.RecordBatch, put func(row int, key, value []byte)) error
	// OnDuplicate settles equal keys within the input. A key that the database has already is always overwritten.
	OnDuplicate table.OnDuplicate
	// Replace, if set, is a span whose old keys are deleted in the same step.
	Replace *pebble.KeyRange
	// Memory bounds the sort; by default 5% of the cgroup's or the machine's memory, as a work area is.
	Memory int64
	// TempDir is where the sort spills and SSTables are written, in a folder of
	// their own; by default os.TempDir. On the database's disk, ingestion copies nothing.
	TempDir string
}

// Sink returns the sink, which ingests when the whole run has succeeded. Its Counts are
// of pairs. It serves one run at a time.
func Sink(db *pebble.DB, config Config) pipeline.Sink {
	s := &sink{db: db, Config: config}
	return pipeline.Sink{
		Name: "pebble", Workers: pipeline.AllWorkers,
		Open: s.open, Process: s.process, Finish: s.finish, Commit: s.commit, Close: s.close,
	}
}

type sink struct {
	Config
	db      *pebble.DB
	tables  sstable.WriterOptions
	folder  string
	area    *spill.Area
	records *spill.Sorter

	mu     sync.Mutex
	series []*sstfile.Series
	paths  []string
}

func (s *sink) open(_ context.Context, out *pipeline.Output) error {
	if s.db == nil || s.Encode == nil {
		return errors.New("it needs a database and an Encode function")
	}
	if s.Memory < 0 || s.OnDuplicate > table.Ignore {
		return errors.New("its Memory cannot be negative, and OnDuplicate must be table.Fail, Replace or Ignore")
	}
	s.Options = s.Options.Clone()
	if s.Options.FS == nil {
		s.Options.FS = vfs.Default // Pebble's own default starts a goroutine that only a DB stops.
	}
	s.Options.EnsureDefaults()
	comparer := s.Options.Comparer
	if s.Replace != nil && comparer.Compare(s.Replace.Start, s.Replace.End) >= 0 {
		return errors.New("the span to replace must start before it ends")
	}
	// Ingestion may put a file in any level, so it must not be written as one of the lowest.
	s.tables = s.Options.MakeWriterOptions(len(s.Options.Levels)-1, s.db.TableFormat())
	s.tables.WritingToLowestLevel = false
	s.folder = s.Options.FS.PathJoin(cmp.Or(s.TempDir, os.TempDir()), "directload-"+rand.Text())
	if err := s.Options.FS.MkdirAll(s.folder, 0o700); err != nil {
		return err
	}
	var order *spill.Order
	if comparer.Name != pebble.DefaultComparer.Name {
		order = &spill.Order{Compare: comparer.Compare, Abbreviate: comparer.AbbreviatedKey}
	}
	s.area = spill.NewArea(cmp.Or(s.Memory, osmem.Limit()/20), s.Options.FS, s.folder)
	s.records = s.area.NewSorter(out.Workers(), order)
	return nil
}

// rank orders equal keys so that the one to keep comes last. It is its own inverse.
func (s *sink) rank(ordinal uint64) uint64 {
	if s.OnDuplicate == table.Replace {
		return ordinal
	}
	return ^ordinal
}

func (s *sink) process(ctx context.Context, in *pipeline.Batch, out *pipeline.Output) (err error) {
	writer := s.records.Writer(out.Worker())
	encodeErr := s.Encode(in.Record(), func(row int, key, value []byte) {
		if err == nil {
			var payload []byte
			payload, err = writer.Add(ctx, 0, key, s.rank(uint64(in.Ordinal(row))), len(value))
			copy(payload, value)
		}
	})
	return cmp.Or(encodeErr, err)
}

func (s *sink) commit(ctx context.Context) error {
	if len(s.paths) == 0 {
		return nil
	}
	if err := s.db.Ingest(ctx, s.paths); err != nil {
		return fmt.Errorf("ingesting, which needs Config.Options to be those of the database: %w", err)
	}
	return nil
}

func (s *sink) close() (err error) {
	if s.records == nil {
		return nil
	}
	for _, series := range s.series {
		err = cmp.Or(err, series.Remove())
	}
	err = cmp.Or(err, s.records.Close(), s.Options.FS.RemoveAll(s.folder))
	s.records, s.series, s.paths = nil, nil, nil
	return err
}
