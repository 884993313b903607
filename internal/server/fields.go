package server

import (
	"strings"

	"github.com/directload/directload/loaderr"
)

// fields reads the parts of a packet. Past its end it gives zeros, and remembers that.
type fields struct {
	rest  string
	short bool
}

var errMalformed = loaderr.New(loaderr.MalformedPacket, "Malformed communication packet")

func (f *fields) take(n uint64) (part string) {
	if n > uint64(len(f.rest)) {
		f.rest, f.short = "", true
		return ""
	}
	part, f.rest = f.rest[:n], f.rest[n:]
	return part
}

// integer reads one of a fixed size.
func (f *fields) integer(size uint64) (n uint64) {
	part := f.take(size)
	for i := range len(part) {
		n |= uint64(part[i]) << (8 * i)
	}
	return n
}

// counted reads a string that starts with its length.
func (f *fields) counted() string {
	switch length := f.integer(1); length {
	case 0xfc:
		return f.take(f.integer(2))
	case 0xfd:
		return f.take(f.integer(3))
	case 0xfe:
		return f.take(f.integer(8))
	default:
		return f.take(length)
	}
}

// terminated reads a string that ends at a zero byte, or with the packet.
func (f *fields) terminated() (text string) {
	text, f.rest, _ = strings.Cut(f.rest, "\x00")
	return text
}
