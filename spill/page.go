package spill

import (
	"unsafe"

	"github.com/directload/directload/internal/column"
)

// A page holds records from its start, and an entry for each from its end.
type page struct {
	data  []byte
	used  int
	count int
}

// An entry lets a record be dealt to its piece without being read.
type entry struct {
	// head gives way to the number of the piece.
	head         uint64
	offset, size uint32
}

const entrySize = int(unsafe.Sizeof(entry{}))

func (p *page) room() int { return len(p.data) - p.used - (p.count+1)*entrySize - Slack }

func (p *page) entry(i int) *entry {
	return (*entry)(column.At(p.data, len(p.data)-(i+1)*entrySize))
}

// A ref finds a record: its page, its offset, and its size unless that is too large to fit.
type ref uint64

const (
	refSize    = int(unsafe.Sizeof(ref(0)))
	offsetBits = 24
	sizeBits   = 16
	// maxPageSize is that of a page with more than one record.
	maxPageSize = 1 << offsetBits
)

func refTo(page int, e *entry) ref {
	return ref(page)<<(offsetBits+sizeBits) | ref(e.offset)<<sizeBits | ref(min(e.size, 1<<sizeBits-1))
}

func (r ref) record(pages []*page) Record {
	data := pages[r>>(offsetBits+sizeBits)].data
	offset, size := int(r>>sizeBits&(maxPageSize-1)), int(uint16(r))
	if size == 1<<sizeBits-1 {
		return recordAt(data, offset)
	}
	return data[offset : offset+size]
}
