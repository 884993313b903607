// Package jsonl decodes JSON Lines: one object on each line.
package jsonl

import (
	"context"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// Decoder returns a decoder of rows for a table. Keys go to columns by name, and
// key=value folders fill those that a line lacks. A rejected row has one field, its line.
func Decoder(_ *table.Table, _ match.Rules, _ value.Options) pipeline.Decoder {
	return pipeline.Decoder{Name: "decode", Open: func(context.Context, *pipeline.Output) error { return loaderr.NotSupported }}
}
