package fileload

import (
	"context"
	"encoding/gob"
	"encoding/json"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/fileload/sniff"
	"github.com/directload/directload/internal/fileload/spelling"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// A Spread stands in for DB.Load, as a distributed.Cluster does.
type Spread func(ctx context.Context, db *directload.DB, name string, files []string, reading *Reading, options *directload.LoadOptions) (directload.Result, error)

// A Reading is all that one attempt at a load knows of how to read its files. It is a distributed.Observer.
type Reading struct {
	Format      Format
	Compression sources.Compression
	Rules       match.Rules
	Layout      sniff.Hints
	// SkipsNone stands for a Layout.Skip of 0, which gob would drop.
	SkipsNone bool
	Encoding  string
	Spelling  spelling.Reader
	Types     map[string]value.Type
	// Creates is set if the table is new, and Inferred then lists the columns whose types are guesses.
	Creates  bool
	Inferred []string
	Surveyed map[string]spelling.Evidence

	// load is the owner's own. A worker makes one of the fields above.
	load       *load
	emptyFiles int
}

func init() { gob.Register(&Reading{}) }

// loadOrSpread is DB.Load, or the request's Spread.
func (l *load) loadOrSpread(ctx context.Context, db *directload.DB, options *directload.LoadOptions) (directload.Result, error) {
	options.KeepZeroID = true // A 0 in a plain file is a value, so an export loads back unchanged.
	r := &Reading{
		Format: l.inputs.format, Compression: l.Compression, Rules: l.Rules, Layout: l.Layout, SkipsNone: l.Layout.Skip != nil && *l.Layout.Skip == 0,
		Encoding: l.Encoding, Spelling: l.Spelling, Types: l.Types, Creates: l.draft != nil, Surveyed: l.surveyed, load: l,
	}
	if l.Spread == nil {
		input, done := r.Input(l.inputs), func() {}
		if l.InTurn != nil {
			input, done = l.InTurn(ctx, input)
		}
		defer done()
		return db.Load(ctx, l.name, input, options)
	}
	if len(l.inputs.streams) > 0 {
		return directload.Result{}, loaderr.New(loaderr.NotSupported, "Workers cannot read a stream: save it to a bucket or a shared folder")
	}
	for _, c := range l.report.Table.Columns() {
		if l.isInferred(c.Name) {
			r.Inferred = append(r.Inferred, c.Name)
		}
	}
	result, err := l.Spread(ctx, db, l.name, l.Files, r, options)
	if result.NotSpread != "" {
		l.report.Notes = append(l.report.Notes, "This process did the load itself, since "+string(result.NotSpread))
	}
	return result, err
}

func (r *Reading) own() *load {
	if r.load != nil {
		return r.load
	}
	r.load = &load{
		Request: Request{Compression: r.Compression, Rules: r.Rules, Layout: r.Layout, Encoding: r.Encoding, Spelling: r.Spelling, Types: r.Types},
		inputs:  &inputs{format: r.Format}, surveyed: r.Surveyed,
	}
	if r.SkipsNone {
		r.load.Layout.Skip = new(0)
	}
	if r.Creates {
		r.load.draft = &draft{}
		for _, name := range r.Inferred {
			r.load.draft.columnOrNew(name)
		}
	}
	return r.load
}

// Input reads files of the load.
func (r *Reading) Input(source sources.Source) directload.Input {
	return func(t *table.Table, options value.Options) *pipeline.Pipeline {
		return r.own().input(source, t, options)
	}
}

// Cuts is true.
func (*Reading) Cuts() bool { return true }

// Stops reports whether a bad row ends the attempt.
func (r *Reading) Stops(t *table.Table, bad *loaderr.Error) bool {
	return r.own().callsForAnother(t, bad)
}

type findings struct {
	Notes      []string
	EmptyFiles int
}

// Findings returns what a worker has noticed about its files.
func (r *Reading) Findings() []byte {
	encoded, _ := json.Marshal(findings{r.own().report.Notes, r.own().emptyFiles}) // They cannot fail to marshal.
	return encoded
}

// Found takes a worker's Findings into the report.
func (r *Reading) Found(encoded []byte) error {
	var f findings
	err := json.Unmarshal(encoded, &f)
	for _, note := range f.Notes {
		r.load.note("%s", note)
	}
	// Unless all are empty, the load may yet read them itself, and count them again.
	if r.emptyFiles += f.EmptyFiles; r.emptyFiles == len(r.load.inputs.objects) {
		r.load.emptyFiles = r.emptyFiles
	}
	return err
}
