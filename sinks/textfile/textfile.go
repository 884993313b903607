// Package textfile writes rows to a file of delimited text, as SELECT ... INTO
// OUTFILE does. The file loads back to the same rows under the same format.
package textfile

import (
	"github.com/directload/directload/internal/charset"
	"github.com/directload/directload/internal/dialect"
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
}

// New returns a sink that writes to a destination, such as outfile.Local. Each
// field of its batches must carry its type, as those of table.Column.Field do.
func New(to outfile.Destination, format Format, options Options) pipeline.Sink {
	return outfile.Lines("text file", to, func() (outfile.Encoder, error) {
		format, err := dialect.Normalise(format)
		if err != nil {
			return nil, err
		}
		set, err := charset.Named(format.Charset)
		if err != nil {
			return nil, err
		}
		return newEncoder(format, set, options).encode, nil
	})
}
