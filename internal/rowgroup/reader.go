package rowgroup

import (
	"encoding/binary"
	"errors"
)

// ErrDamaged means that bytes are not what this package wrote.
var ErrDamaged = errors.New("stored rows are damaged")

// A reader takes fields off the front of stored bytes. Once it has met damage it gives zeros.
type reader struct {
	rest    []byte
	damaged bool
}

func (r *reader) require(ok bool) {
	if !ok {
		r.rest, r.damaged = nil, true
	}
}

func (r *reader) bytes(n int) (b []byte) {
	if r.require(n >= 0 && n <= len(r.rest)); !r.damaged {
		b, r.rest = r.rest[:n], r.rest[n:]
	}
	return b
}

func (r *reader) byte() byte {
	if b := r.bytes(1); b != nil {
		return b[0]
	}
	return 0
}

func (r *reader) varint() int64 {
	v, n := binary.Varint(r.rest)
	r.require(n > 0)
	r.bytes(n)
	return v
}

// count reads a uvarint of at most most.
func (r *reader) count(most uint64) int {
	v, n := binary.Uvarint(r.rest)
	r.require(n > 0 && v <= most)
	if r.bytes(n); r.damaged {
		return 0
	}
	return int(v)
}
