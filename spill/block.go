package spill

import (
	"fmt"
	"hash/crc32"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/lz"
)

// A block is part of a run. It is read once, by the first piece that needs it,
// and freed after the last.
type block struct {
	blockInfo
	file  *runFile
	at    int64
	first Record

	users   atomic.Int32
	once    sync.Once
	err     error
	raw     *memory.Buffer
	offsets *memory.Buffer
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(packed []byte, first Record) uint32 {
	return crc32.Update(crc32.Checksum(packed, castagnoli), castagnoli, first.view(0, first.labelSize()))
}

func (b *block) load() {
	b.raw = column.Allocate(column.Pool, int(b.rawSize)+Slack)
	raw := b.raw.Bytes()[:b.rawSize]
	packed := raw
	if b.packedSize != b.rawSize {
		buffer := column.Allocate(column.Pool, int(b.packedSize))
		defer buffer.Release()
		packed = buffer.Bytes()
	}
	if n, err := b.file.file.ReadAt(packed, b.at); n < len(packed) {
		b.err = fmt.Errorf("reading spilled rows: %w", err)
		return
	}
	if checksum(packed, b.first) != b.checksum || len(packed) != len(raw) && lz.Decode(raw, packed) != nil {
		b.err = b.file.damaged(int(b.first.Group()))
		return
	}
	count := 0
	for at := 0; at < len(raw); at += recordAt(raw, at).Size() {
		count++
	}
	b.offsets = column.Allocate(column.Pool, 4*count)
	at, offsets := 0, column.As[uint32](b.offsets.Bytes())
	for i := range offsets {
		offsets[i], at = uint32(at), at+recordAt(raw, at).Size()
	}
}

// appendBetween appends the block's records from low up to high.
func (b *block) appendBetween(records []Record, low, high Record, order *Order) ([]Record, error) {
	if b.once.Do(b.load); b.err != nil {
		return records, b.err
	}
	raw, offsets := b.raw.Bytes(), column.As[uint32](b.offsets.Bytes())
	firstFrom := func(bound Record) int {
		return sort.Search(len(offsets), func(i int) bool { return order.compare(recordAt(raw, int(offsets[i])), bound) >= 0 })
	}
	if high != none {
		offsets = offsets[:firstFrom(high)]
	}
	if low != none && order.compare(b.first, low) < 0 {
		offsets = offsets[firstFrom(low):]
	}
	for _, at := range offsets {
		records = append(records, recordAt(raw, int(at)))
	}
	return records, nil
}

func (b *block) release() {
	if b.users.Add(-1) > 0 {
		return
	}
	for _, buffer := range [...]*memory.Buffer{b.raw, b.offsets} {
		if buffer != nil {
			buffer.Release()
		}
	}
}
