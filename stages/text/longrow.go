package text

import (
	"slices"

	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table/value"
)

// A pause is the state of a scan within a row that has not ended. A row longer
// than a split is scanned on from there, so each of its bytes is marked once,
// and an unclosed quote costs no more than the bytes that it swallows.
type pause struct {
	inRow bool
	// fields counts the whole ones, which spans and escaped describe, and line the line terminators so far.
	fields, line int
	spans        []value.Span
	escaped      []escapedField
	// field has been read up to at. The marks before marked have been visited.
	field      field
	at, marked int
	// begun is unset if nothing shows yet whether the field is quoted.
	begun bool
}

func (h *handover) isLong(in *pipeline.Split) bool {
	return h.long != nil || len(h.rest) > len(in.Data)
}

// undecided is how many bytes at the end of the data may start something that only more data can tell.
func (s *syntax) undecided() int { return max(len(s.field), len(s.newline), len("\r\n")) + 1 }

// pursue starts a scan that goes on with the long row, and returns what saves its state after the scan.
func (c *cutter) pursue(data []byte, from int, final bool, h *handover) (save func()) {
	low, high := from, len(data)
	if h.long != nil {
		low = h.long.marked
	}
	if !final {
		high = max(high-c.undecided(), low)
	}
	if c.resetWithin(data, from, 0, final, h.crlf, low, high); h.long != nil {
		c.pause, c.resuming = *h.long, true
	}
	return func() {
		// Indexes stay true only while the row is at the start of the data.
		if h.long = nil; c.at > 0 || !c.pause.inRow {
			return
		}
		p := c.pause
		p.marked, p.begun = high, p.field.quoted || int(p.field.Start) < len(data)
		p.escaped, p.spans = slices.Clone(p.escaped), make([]value.Span, min(p.fields, c.fields))
		for i := range p.spans {
			p.spans[i] = c.spans[i*c.stride]
		}
		h.long = &p
	}
}

// resume puts back the whole fields of the paused row, and returns how many they are.
func (s *scanner) resume() int {
	p := &s.pause
	for i, span := range p.spans {
		s.spans[i*s.stride] = span
	}
	s.at, s.line, s.escaped, s.resuming = p.at, p.line, append(s.escaped, p.escaped...), p.begun
	return p.fields
}
