package spill

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/directload/directload/internal/column"
)

// A Record is a group, a key, an ordinal and a payload, and sorts by the first
// three. It borrows its bytes. Slack more follow them, so that it can be read by whole words.
type Record struct{ at unsafe.Pointer }

// Slack is the spare capacity after each record and each payload.
const Slack = column.Slack

// MaxKeySize is the most bytes of a key.
const MaxKeySize = 1<<16 - 1

// A record is its key's size (2 bytes); its own size, times 8, plus one less than
// its ordinal's (2); the group (2, big-endian, so that it sorts as the start of the key);
// the key; the ordinal; and the payload. The size of a longRecord is 0, and is given
// by 4 bytes before the payload.
const (
	sizesAt    = 2
	groupAt    = 4
	keyAt      = 6
	longRecord = 1 << 13
)

// none stands for no record, and so for no bound.
var none Record

func recordAt(data []byte, at int) Record { return Record{column.At(data, at)} }

func (r Record) uint16At(at int) int { return int(*(*uint16)(unsafe.Add(r.at, at))) }

func (r Record) uint64At(at int) uint64 { return *(*uint64)(unsafe.Add(r.at, at)) }

// view returns size bytes from an offset on, with the Slack as capacity.
func (r Record) view(at, size int) []byte {
	return (*[1 << 40]byte)(unsafe.Add(r.at, at))[: size : size+Slack]
}

func (r Record) keySize() int { return r.uint16At(0) }

func (r Record) ordinalSize() int { return r.uint16At(sizesAt)&7 + 1 }

// labelSize is the bytes up to the end of the ordinal, which are all that a comparison reads.
func (r Record) labelSize() int { return keyAt + r.keySize() + r.ordinalSize() }

// label returns a copy that has no payload and no size.
func (r Record) label() Record {
	size := r.labelSize()
	return recordAt(append(make([]byte, 0, size+Slack), r.view(0, size)...), 0)
}

// Size returns the bytes that the record takes.
func (r Record) Size() int {
	if size := r.uint16At(sizesAt) >> 3; size > 0 {
		return size
	}
	return int(uint32(r.uint64At(r.labelSize())))
}

// Group returns the record's group.
func (r Record) Group() uint16 { return bits.ReverseBytes16(uint16(r.uint16At(groupAt))) }

// Key returns the record's key.
func (r Record) Key() []byte { return r.view(keyAt, r.keySize()) }

// Ordinal returns the record's ordinal.
func (r Record) Ordinal() uint64 {
	return r.uint64At(keyAt+r.keySize()) & ordinalMasks[r.ordinalSize()-1]
}

var ordinalMasks = [8]uint64{1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

// Payload returns the record's payload.
func (r Record) Payload() []byte {
	sizes := r.uint16At(sizesAt)
	at, size := keyAt+1+r.uint16At(0)+sizes&7, sizes>>3
	if size == 0 {
		at, size = at+4, int(*(*uint32)(unsafe.Add(r.at, at)))
	}
	return (*[1 << 40]byte)(r.at)[at : size : size+Slack]
}

// sortBytes is the group and the key. A depth is an index of them.
func (r Record) sortBytes() []byte { return r.view(groupAt, keyAt-groupAt+r.keySize()) }

// word returns 8 of the sortBytes, from depth on, padded with zeros.
func (r Record) word(depth int) uint64 {
	left := keyAt - groupAt + r.keySize() - depth
	if left <= 0 {
		return 0
	}
	return binary.BigEndian.Uint64((*[8]byte)(unsafe.Add(r.at, groupAt+depth))[:]) & (^uint64(0) << (uint(64-8*min(left, 8)) & 63))
}

func commonPrefix(a, b []byte) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// An Order is an order of keys other than that of their bytes.
type Order struct {
	Compare func(a, b []byte) int
	// Abbreviate maps keys to numbers: if one's number is lower, so is the key.
	Abbreviate func(key []byte) uint64
}

// compare takes a nil Order to compare bytes.
func (o *Order) compare(a, b Record) int {
	var c int
	if o == nil {
		c = bytes.Compare(a.sortBytes(), b.sortBytes())
	} else if c = cmp.Compare(a.Group(), b.Group()); c == 0 {
		c = o.Compare(a.Key(), b.Key())
	}
	if c != 0 {
		return c
	}
	return cmp.Compare(a.Ordinal(), b.Ordinal())
}
