package pipeline

import (
	"context"
	"errors"
)

// A Part is a stretch of a file that one run decodes, while other runs decode
// the rest. It has the rows that end within it. A run with a Part has no other input.
type Part struct {
	// Start and End are offsets in the file.
	Start, End int64
	// Guess is set if a row may straddle Start, so that the decoder must guess
	// where it began. The run counts only if the part before has its To at this one's From.
	Guess bool
	// Read returns a copy of other bytes of the file. The source sets it.
	Read func(ctx context.Context, from, to int64) ([]byte, error)
	Extent
}

// An Extent is what a decoder has made of a Part.
type Extent struct {
	// From and To are where its first row starts and its last ends. To is set only if the run succeeds.
	From, To int64
	// FirstLine and NextLine are the lines that it took From and To to be on.
	FirstLine, NextLine int64
	// Named marks the columns that rows have named, in a format whose rows do.
	// Unless the part is a Guess, it starts as that of all earlier parts.
	Named []bool
}

// LineWithin is the FirstLine of a part that cannot know its own, and is not the file's first.
const LineWithin = 2

// ErrWhole is the error of a run that got a Part of a file which can be read only from its start to its end.
var ErrWhole = errors.New("the file cannot be read in parts")

// Lead calls found with more and more of the bytes before Start, until that is
// true, or they are the first of the file, or more than most.
func (p *Part) Lead(ctx context.Context, most int64, found func(lead []byte) bool) error {
	for size := int64(64 << 10); ; size *= 4 {
		lead, err := p.Read(ctx, max(p.Start-size, 0), p.Start)
		if err != nil || found(lead) || size >= p.Start || size > most {
			return err
		}
	}
}
