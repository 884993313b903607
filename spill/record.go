package spill

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/directload/directload/internal/column"
)

// A Record is a group, a key, an ordinal and a payload, and sorts by the first
// three. Slack bytes of capacity follow it, so that it can be read by whole words.
type Record []byte

// Slack is the spare capacity after each record and each payload.
const Slack = column.Slack

// MaxKeySize is the most bytes of a key.
const MaxKeySize = 1<<16 - 1

// A record is its size (4 bytes), its key's size (2), the ordinal (8), the
// group (2, big-endian, so that it sorts as the start of the key), the key and the payload.
const (
	keySizeAt = 4
	ordinalAt = 6
	groupAt   = 14
	keyAt     = 16
)

func recordAt(data []byte, at int) Record {
	return data[at : at+int(binary.LittleEndian.Uint32(data[at:]))]
}

func (r Record) keyEnd() int { return keyAt + int(binary.LittleEndian.Uint16(r[keySizeAt:])) }

// Group returns the record's group.
func (r Record) Group() uint16 { return binary.BigEndian.Uint16(r[groupAt:]) }

// Key returns the record's key.
func (r Record) Key() []byte { return r[keyAt:r.keyEnd()] }

// Ordinal returns the record's ordinal.
func (r Record) Ordinal() uint64 { return binary.LittleEndian.Uint64(r[ordinalAt:]) }

// Payload returns the record's payload.
func (r Record) Payload() []byte { return r[r.keyEnd():] }

// word returns 8 bytes of the group and key, from depth on, padded with zeros.
func (r Record) word(depth int) uint64 {
	left := r.keyEnd() - groupAt - depth
	if left <= 0 {
		return 0
	}
	return binary.BigEndian.Uint64(r[groupAt+depth:groupAt+depth+8]) &^ (^uint64(0) >> (8 * uint(min(left, 8))))
}

// An Order is an order of keys other than that of their bytes.
type Order struct {
	Compare func(a, b []byte) int
	// Abbreviate maps keys to numbers: if one's number is lower, so is the key.
	Abbreviate func(key []byte) uint64
}

// head is the number that a record sorts by first. A nil Order compares bytes.
func (o *Order) head(r Record) uint64 {
	if o == nil {
		return r.word(0)
	}
	return uint64(r.Group())<<48 | o.Abbreviate(r.Key())>>16
}

func (o *Order) compare(a, b Record) int {
	var c int
	if o == nil {
		c = bytes.Compare(a[groupAt:a.keyEnd()], b[groupAt:b.keyEnd()])
	} else if c = cmp.Compare(a.Group(), b.Group()); c == 0 {
		c = o.Compare(a.Key(), b.Key())
	}
	if c != 0 {
		return c
	}
	return cmp.Compare(a.Ordinal(), b.Ordinal())
}
