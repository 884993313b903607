package contest

import (
	"context"
	"encoding/binary"
	"unsafe"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
)

type kind uint8

const (
	// shared is a value that other rows of the input have too.
	shared kind = iota
	// held is a value that a stored row has, and heldElsewhere one whose row the load may not replace.
	held
	heldElsewhere
	orphaned
)

// A claim is one thing that may keep a row out. The one that does is the row's verdict.
type claim struct {
	// position is the row's number in sorted order.
	position uint64
	// value numbers a shared value, and first is the earliest row that has it.
	value uint64
	first pipeline.Ordinal
	// leaf is that of the stored row.
	leaf, constraint uint16
	// orphanOf is, in a verdict, 1 + a foreign key that the row breaks, or 0.
	orphanOf uint16
	kind     kind
}

const claimSize = int(unsafe.Sizeof(claim{}))

// add sorts a claim under a number, then by constraint. The key of a stored row may go with it.
func (c claim) add(ctx context.Context, to *spill.Writer, under uint64, rowKey []byte) error {
	var key [8]byte
	binary.BigEndian.PutUint64(key[:], under)
	payload, err := to.Add(ctx, 0, key[:], uint64(c.constraint), claimSize+len(rowKey))
	if err == nil {
		*(*claim)(column.At(payload, 0)) = c
		copy(payload[claimSize:], rowKey)
	}
	return err
}

func claimOf(r spill.Record) (_ claim, under uint64, rowKey []byte) {
	return *(*claim)(column.At(r.Payload(), 0)), binary.BigEndian.Uint64(r.Key()), r.Payload()[claimSize:]
}
