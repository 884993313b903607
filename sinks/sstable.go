package sinks

import (
	"context"

	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
)

// SSTable returns the sink of the direct path. It encodes settled rows as row
// groups, writes those to SSTables, and when the whole run has succeeded hands
// them to the hidden table. Until then the hidden table refuses to swap.
func SSTable(hidden *partitionswap.Hidden) pipeline.Sink {
	s := &sstableSink{filler: newFiller(hidden)}
	return pipeline.Sink{
		Name: "sstable", Workers: pipeline.AllWorkers, Accounts: true, Guard: new(pipeline.Guard),
		Open: s.open, Process: s.process, Finish: s.finish, Commit: s.commit, Close: s.close,
	}
}

type sstableSink struct {
	*filler
	files    *rowgroup.Files
	encoders []*rowgroup.Encoder
	paths    []string
}

func (s *sstableSink) open(ctx context.Context, out *pipeline.Output) error {
	if err := s.filler.open(ctx, out); err != nil {
		return err
	}
	s.files = rowgroup.NewFiles(s.write.SSTableOptions(), s.write.TempFile)
	s.files.SetBacklog(out.Options().EdgeBytes)
	for range out.Workers() {
		s.encoders = append(s.encoders, s.shape.NewEncoder())
	}
	return nil
}

func (s *sstableSink) process(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	leaf, err := s.leafOf(in)
	if err != nil {
		return err
	}
	groups, size := s.encoders[out.Worker()].Groups(out.Allocator(), in.Record(), s.write.Run(leaf), out.Sequence()), 0
	for _, g := range groups {
		size += g.Size()
	}
	return out.InOrder(func() error {
		// Where others have done the encoding, filling the page cache would be a third of the work. Sealing reads it for indexes and foreign keys.
		if _, encoded := in.Record().(rowgroup.Encoded); encoded {
			s.files.Uncached = len(s.hidden.Table().Indexes())+len(s.hidden.Table().ForeignKeys()) == 0
		}
		err := s.enter(in, leaf, size, out)
		for i := 0; i < len(groups) && err == nil; i++ {
			err = s.files.Add(s.write.Run(leaf), groups[i])
		}
		return err
	})
}

func (s *sstableSink) finish(context.Context, *pipeline.Output) (err error) {
	s.paths, err = s.files.Finish()
	return err
}

func (s *sstableSink) commit(ctx context.Context) error {
	return s.write.Adopt(ctx, s.paths, s.written)
}

func (s *sstableSink) close() error {
	if s.files == nil {
		return nil
	}
	return s.files.Remove()
}
