package distributed

import (
	"encoding/gob"

	"github.com/directload/directload"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/sources/parquet"
	"github.com/directload/directload/stages/jsonl"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// A Format turns files into rows. Each task of a worker gets a copy of it by
// encoding/gob, so one of your own needs a gob.Register in the owner's program and in the workers'.
type Format interface {
	// Input reads some of the load's files. Its rows must keep the ordinals that its decoder gave them.
	Input(source sources.Source) directload.Input
	// Cuts reports whether Input can decode a pipeline.Part of a file, as the decoders of this module can.
	Cuts() bool
}

// An Observer is a Format that has more to tell the owner than rows.
type Observer interface {
	Format
	// Stops reports whether a bad row ends the load whatever the allowance. A worker's copy is asked.
	Stops(t *table.Table, bad *loaderr.Error) bool
	// Findings is asked of a worker's copy after its task, and Found gives them to the owner's, in input order.
	Findings() []byte
	Found(findings []byte) error
}

func init() {
	gob.Register(Text{})
	gob.Register(JSONLines{})
	gob.Register(Parquet{})
}

// Text is delimited text, as directload.Text reads it.
type Text struct {
	Format  text.Format
	Columns []string
}

// Input is that of a Format.
func (f Text) Input(source sources.Source) directload.Input {
	return directload.Text(source, f.Format, f.Columns...)
}

// Cuts is true.
func (Text) Cuts() bool { return true }

// JSONLines is one JSON object on each line.
type JSONLines struct{ Rules match.Rules }

// Input is that of a Format.
func (f JSONLines) Input(source sources.Source) directload.Input {
	return func(t *table.Table, options value.Options) *pipeline.Pipeline {
		return pipeline.Decode(sources.Read(source, nil), jsonl.Decoder(t, f.Rules, options))
	}
}

// Cuts is true.
func (JSONLines) Cuts() bool { return true }

// Parquet is Parquet files, which are cut between row groups.
type Parquet struct{ Rules match.Rules }

// Input is that of a Format.
func (f Parquet) Input(source sources.Source) directload.Input {
	return func(t *table.Table, options value.Options) *pipeline.Pipeline {
		return pipeline.From(parquet.Read(source, t, f.Rules, options))
	}
}

// Cuts is true.
func (Parquet) Cuts() bool { return true }
