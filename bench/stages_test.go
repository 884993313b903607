package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// BenchmarkStages times each stage alone, with one worker, on what the stage before gave.
//
//	go test -run NONE -bench Stages/lineitem ./bench
func BenchmarkStages(b *testing.B) {
	for _, d := range []dataset{lineitem, events, ordered, pairs, sparse, prefix, duplicates} {
		b.Run(d.name, func(b *testing.B) { newStageBench(b, d).run(b) })
	}
}

type stageBench struct {
	entry
	db    *directload.DB
	table *table.Table
	size  int64
}

func newStageBench(b *testing.B, d dataset) *stageBench {
	s := &stageBench{entry: entry{settings: settings{inputs: b.TempDir(), scale: 0.04, seed: 1}}}
	s.data = s.scaled(d)
	var err error
	s.input, err = s.file(s.data)
	testkit.Check(b, err)
	info, err := os.Stat(s.input)
	testkit.Check(b, err)
	engine, err := sql.Open(sql.Config{Dir: filepath.Join(s.inputs, "db")})
	testkit.Check(b, err)
	b.Cleanup(func() { testkit.Check(b, engine.Close()) })
	session, err := engine.NewSession(table.MySQL)
	testkit.Check(b, err)
	defer session.Close()
	_, err = session.Execute(b.Context(), strings.TrimSuffix(s.plainCreate("t"), ";"), nil)
	testkit.Check(b, err)
	s.db, s.size = engine.Reader(), info.Size()
	s.table, err = s.db.Table("t")
	testkit.Check(b, err)
	return s
}

// A wiring makes a pipeline for one run.
type wiring func(hidden *partitionswap.Hidden) *pipeline.Pipeline

func (s *stageBench) run(b *testing.B) {
	t := s.table
	batches := s.step(b, "decode", func(*partitionswap.Hidden) *pipeline.Pipeline {
		return pipeline.Decode(sources.Read(sources.Files(s.input), nil), text.Decoder(s.data.format, t.Columns(), value.Options{}))
	})
	via := func(name string, stage func(hidden *partitionswap.Hidden) pipeline.Stage) []*pipeline.Batch {
		return s.step(b, name, func(hidden *partitionswap.Hidden) *pipeline.Pipeline { return replay(batches).Via(stage(hidden)) })
	}
	batches = via("validate", func(*partitionswap.Hidden) pipeline.Stage { return stages.Validate(t, value.Options{}) })
	batches = via("route", func(*partitionswap.Hidden) pipeline.Stage { return stages.Route(t) })
	small := spill.NewArea(4<<20, vfs.Default, b.TempDir())
	via("sort-spilling", func(*partitionswap.Hidden) pipeline.Stage { return stages.Sort(t, small) })
	batches = via("sort", func(*partitionswap.Hidden) pipeline.Stage { return stages.Sort(t, s.db.WorkArea()) })
	batches = via("settle", func(hidden *partitionswap.Hidden) pipeline.Stage { return stages.Settle(hidden, table.Replace) })
	s.time(b, "sstable", func(hidden *partitionswap.Hidden) *pipeline.Pipeline {
		return replay(batches).To(sinks.SSTable(hidden))
	})
}

// step times a pipeline that lacks only its sink, and returns its output.
func (s *stageBench) step(b *testing.B, name string, wire wiring) (output []*pipeline.Batch) {
	into := func(take func(*pipeline.Batch)) wiring {
		sink := pipeline.SinkFunc("sink", func(_ context.Context, in *pipeline.Batch) error { take(in); return nil })
		return func(hidden *partitionswap.Hidden) *pipeline.Pipeline { return wire(hidden).To(sink) }
	}
	s.time(b, name, into(func(*pipeline.Batch) {}))
	s.once(b, into(func(in *pipeline.Batch) { in.Retain(); output = append(output, in) }))
	return output
}

func (s *stageBench) time(b *testing.B, name string, wire wiring) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(s.size)
		b.ReportAllocs()
		for b.Loop() {
			s.once(b, wire)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*s.data.rows), "ns/row")
	})
}

func (s *stageBench) once(b *testing.B, wire wiring) {
	hidden, err := s.db.Begin(b.Context(), "t")
	testkit.Check(b, err)
	defer hidden.Abort()
	_, err = wire(hidden).Run(b.Context(), &pipeline.Options{Workers: 1})
	testkit.Check(b, err)
}

func replay(batches []*pipeline.Batch) *pipeline.Pipeline {
	return pipeline.From(pipeline.Source{Name: "replay", Produce: func(_ context.Context, out *pipeline.Output) (err error) {
		for i := 0; i < len(batches) && err == nil; i++ {
			err = out.Emit(batches[i])
		}
		return err
	}})
}
