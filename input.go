package directload

import (
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// An Input is the start of a load's pipeline. Load calls it once the table is
// locked, and adds the stages from Validate on. Its batches' columns go to the
// table's by name.
type Input func(t *table.Table, options value.Options) *pipeline.Pipeline

// Via returns the input followed by stages, such as stages.Map and stages.Filter.
func (in Input) Via(more ...pipeline.Stage) Input {
	return func(t *table.Table, options value.Options) *pipeline.Pipeline { return in(t, options).Via(more...) }
}

// Text is delimited text from files, a reader or any other source. Fields go to
// the named columns in order; "@skip" drops one. With none named they go to all
// columns, by the names in each file's header if the format has one.
//
//	directload.Text(sources.Files("orders-*.csv.gz"), text.CSV(true))
//	directload.Text(sources.Reader("stdin", os.Stdin), text.TSV(), "id", "@skip", "item")
func Text(source sources.Source, format text.Format, columns ...string) Input {
	return func(t *table.Table, options value.Options) *pipeline.Pipeline {
		format := format
		if format.Header && len(columns) == 0 {
			decoder := text.PlannedDecoder(format.Charset, text.ByHeader(t, format, match.Rules{}), options)
			return pipeline.Decode(sources.Read(source, nil), decoder).Via(stages.PathColumns(t, options))
		} else if format.Header {
			format.Header, format.SkipLines = false, format.SkipLines+1
		}
		fields, err := text.Columns(t, format, columns...)
		if err != nil {
			return pipeline.Failed("decode", err)
		}
		p := pipeline.Decode(sources.Read(source, nil), text.Decoder(format, fields, options))
		if slices.ContainsFunc(fields, func(c table.Column) bool { return c.ID == 0 }) {
			p.Via(stages.Compute(t, fields, options))
		}
		if len(columns) > 0 {
			p.Via(stages.PathColumns(t, options))
		}
		return p
	}
}

// Records is the batches of an Arrow reader, which the caller still releases.
func Records(r array.RecordReader) Input { return From(sources.RecordReader(r)) }

// Structs is a sequence of structs, whose fields go to columns as sources.Structs says.
func Structs[T any](rows iter.Seq[T]) Input {
	return StructsOrError(func(yield func(T, error) bool) {
		rows(func(row T) bool { return yield(row, nil) })
	})
}

// StructsOrError is Structs for a sequence that can fail, and so fail the load.
func StructsOrError[T any](rows iter.Seq2[T, error]) Input {
	return func(t *table.Table, _ value.Options) *pipeline.Pipeline {
		return pipeline.From(sources.Structs(t, rows))
	}
}

// From is the batches of any source.
func From(source pipeline.Source) Input {
	return func(*table.Table, value.Options) *pipeline.Pipeline { return pipeline.From(source) }
}
