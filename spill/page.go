package spill

import "github.com/directload/directload/internal/column"

// A page holds records from its start, and the offset of each from its end.
type page struct {
	data        []byte
	used, count int
	// ends is set once the offsets have been dealt: piece i has those from ends[i] up to ends[i+1].
	ends []uint32
}

const offsetSize = 4

func (p *page) room() int { return len(p.data) - p.used - (p.count+1)*offsetSize - Slack }

// offsets lists the latest record first, until they are dealt.
func (p *page) offsets() []uint32 { return column.As[uint32](p.data[len(p.data)-p.count*offsetSize:]) }
