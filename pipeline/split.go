package pipeline

import (
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
)

// A Split is the next bytes of an input, cut with no regard for rows. A decoder
// receives all splits of one input, in order, before those of the next.
type Split struct {
	// Input is the number that Output.AddInput gave.
	Input int
	// First and Last mark the ends of the input. An empty input has one empty split.
	First, Last bool
	// Part is set if only that much of the input is read. Opens and Closes mark its ends.
	Part          *Part
	Opens, Closes bool
	// Data belongs to the decoder, which may change it and append to it.
	Data []byte

	buffer *memory.Buffer
}

// NewSplit returns a split with size bytes of Data for the caller to fill, and
// spare capacity after them. The caller releases it.
func NewSplit(mem memory.Allocator, size int) *Split {
	buffer := column.Allocate(mem, size+size/64+256)
	return &Split{Data: buffer.Bytes()[:size], buffer: buffer}
}

// Release drops the caller's reference.
func (s *Split) Release() { s.buffer.Release() }
