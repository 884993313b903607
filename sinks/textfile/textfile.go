// Package textfile writes rows to a file of delimited text, as SELECT ... INTO
// OUTFILE does. The file loads back to the same rows under the same format.
package textfile

import (
	"context"

	"github.com/directload/directload/internal/charset"
	"github.com/directload/directload/internal/dialect"
	"github.com/directload/directload/pipeline"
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

// New returns a sink that writes a new file at path. Each field of its batches
// must carry its type, as those of table.Column.Field do.
//
// The file appears, whole and synced, when the run commits; a run that fails
// leaves nothing. If path exists the run fails with loaderr.FileExists.
func New(path string, format Format, options Options) pipeline.Sink {
	var file *pendingFile
	var encoders []*encoder
	return pipeline.Sink{
		Name:    "text file",
		Workers: pipeline.AllWorkers,
		Open: func(_ context.Context, out *pipeline.Output) error {
			format, err := dialect.Normalise(format)
			if err != nil {
				return err
			}
			set, err := charset.Named(format.Charset)
			if err != nil {
				return err
			}
			for range out.Workers() {
				encoders = append(encoders, newEncoder(format, set, options))
			}
			file, err = createPending(path)
			return err
		},
		Process: func(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
			text, err := encoders[out.Worker()].encode(in.Record())
			if err != nil {
				return err
			}
			out.Count(pipeline.Counts{Stored: int64(in.Len())})
			return out.InOrder(func() error { return file.write(text) })
		},
		Finish: func(context.Context, *pipeline.Output) error { return file.sync() },
		Commit: func(context.Context) error { return file.publish() },
		Close: func() error {
			if file == nil {
				return nil
			}
			return file.discard()
		},
		Accounts: true,
	}
}
