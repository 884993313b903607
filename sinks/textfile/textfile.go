// Package textfile writes rows to a file of delimited text, as SELECT ... INTO
// OUTFILE does. The file loads back to the same rows under the same format.
package textfile

import (
	"cmp"
	"context"
	"io"

	"github.com/directload/directload/internal/charset"
	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/dialect"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks/outfile"
	"github.com/directload/directload/table/value"
)

// A Format holds the FIELDS, LINES and CHARACTER SET options. It is the format that the text decoder reads.
type Format = dialect.Format

// Options are the choices that only a writer has.
type Options struct {
	// OptionallyEnclosed leaves numbers without the enclosure.
	OptionallyEnclosed bool
	// Values says how times are spelled.
	Values value.Options
	// Names is the first row, if the format has a Header. Each is enclosed.
	Names []string
}

// New returns a sink that writes to a destination, such as outfile.Local. Each
// field of its batches must carry its type, as those of table.Column.Field do.
// Under EmptyIsNull a value is enclosed only if it needs to be.
func New(to outfile.Destination, format Format, options Options) pipeline.Sink {
	open := func() (*encoder, error) {
		format, err := dialect.Normalise(format)
		if err != nil {
			return nil, err
		}
		set, err := charset.Named(format.Charset)
		if err != nil {
			return nil, err
		}
		return newEncoder(format, set, options), nil
	}
	sink := outfile.Lines("text file", to, func() (outfile.Encoder, error) {
		e, err := open()
		return e.encode, err
	})
	if start := sink.Open; format.Header {
		sink.Open = func(ctx context.Context, out *pipeline.Output) error {
			e, err := open()
			if err := cmp.Or(err, start(ctx, out)); err != nil {
				return err
			}
			return e.writeHeader(to)
		}
	}
	return sink
}

func (e *encoder) writeHeader(to io.Writer) error {
	if len(e.options.Names) == 0 {
		return loaderr.New(loaderr.BadArgument, "The format has a Header: give the Names for it in the options")
	}
	text := []byte(e.LinePrefix)
	for i, name := range e.options.Names {
		a, err := value.String.Array(value.Of(name))
		if err != nil {
			return err
		}
		if i > 0 {
			text = append(text, e.FieldTerminator...)
		}
		var bad *loaderr.Error
		if text, bad = e.appendField(text, &source{view: column.Of(a), enclose: e.Enclosure != "", convert: e.convert != nil}, 0); bad != nil {
			bad.Value = name
			return bad
		}
	}
	_, err := to.Write(append(text, e.LineTerminator...))
	return err
}
