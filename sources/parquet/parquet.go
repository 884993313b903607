// Package parquet reads Parquet files from any sources.Source.
package parquet

import (
	"context"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// Read returns the source of the rows of all files, for a table. Columns go to
// the table's by name, file by file, and key=value folders fill those that a file lacks.
func Read(_ sources.Source, _ *table.Table, _ match.Rules, _ value.Options) pipeline.Source {
	return pipeline.Source{Name: "parquet", Produce: func(context.Context, *pipeline.Output) error { return loaderr.NotSupported }}
}

// Columns returns the columns that can hold the values of one listed file.
func Columns(_ context.Context, _ sources.Source, _ sources.Object) ([]table.Column, error) {
	return nil, loaderr.NotSupported
}
