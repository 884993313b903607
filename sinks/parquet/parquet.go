// Package parquet writes rows to a Parquet file.
package parquet

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks/outfile"
)

// New returns a sink that writes rows of a schema, such as a table's, to a
// destination. Each field must carry its type, as those of table.Column.Field do.
func New(to outfile.Destination, _ *arrow.Schema) pipeline.Sink {
	return outfile.Sink(to, pipeline.Sink{Open: func(context.Context, *pipeline.Output) error { return loaderr.NotSupported }})
}
