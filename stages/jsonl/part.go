package jsonl

import (
	"bytes"
	"context"

	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table/value"
)

// start readies the decoder for a file, or for a part as the splits before it would have. It runs in order.
func (d *decoder) start(ctx context.Context, in *pipeline.Split, out *pipeline.Output) (err error) {
	name, _ := out.Place(pipeline.OrdinalOf(in.Input, 0))
	d.rest, d.line, d.file = nil, 1, &file{name: name}
	part := in.Part
	if part == nil {
		return nil
	}
	if d.file.given = part.Named; part.Guess {
		// If the file's last part cannot tell that every column was named, it fails, and is run again with what the others found.
		if in.Part.End == out.Inputs()[0].Size {
			d.file.given = make([]bool, len(d.table.Columns()))
		}
		err = part.Lead(ctx, value.MaxRowSize, func(lead []byte) bool {
			d.rest = lead[bytes.LastIndexByte(lead, '\n')+1:]
			return len(d.rest) < len(lead)
		})
	}
	if part.From = part.Start - int64(len(d.rest)); part.From > 0 {
		d.line = pipeline.LineWithin
	}
	part.FirstLine, d.file.part = d.line, part
	return err
}
