package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/snappy"
)

// A snappyStream decompresses one long Snappy block a fragment at a time. The
// usual compressors start afresh after each fragment, so its elements make a
// block of their own. The format does not promise that, and otherwise Read fails.
type snappyStream struct {
	in *bufio.Reader
	// left counts the bytes of the fragments to come, and is -1 at first.
	left                 int64
	packed, room, unread []byte
}

const (
	snappyFragment = 64 << 10
	// longestFragment is more than a fragment can take, even as literals of one byte.
	longestFragment = 2*snappyFragment + 16
)

func newSnappyStream(in io.Reader) *snappyStream {
	return &snappyStream{in: bufio.NewReaderSize(in, longestFragment), left: -1}
}

func (*snappyStream) Close() error { return nil }

func (s *snappyStream) Read(p []byte) (n int, err error) {
	if len(s.unread) == 0 {
		err = s.decodeFragment()
	}
	n = copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, err
}

func (s *snappyStream) decodeFragment() error {
	if s.left < 0 {
		size, err := binary.ReadUvarint(s.in)
		if s.left = int64(size); err != nil || s.left < 0 {
			return snappy.ErrCorrupt
		}
	}
	ahead, err := s.in.Peek(longestFragment)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case s.left == 0 && len(ahead) == 0:
		return io.EOF
	}
	size := min(s.left, snappyFragment)
	end := elementsEnd(ahead, int(size))
	if end == 0 || end > len(ahead) {
		return snappy.ErrCorrupt
	}
	s.packed = append(binary.AppendUvarint(s.packed[:0], uint64(size)), ahead[:end]...)
	if s.room, err = snappy.Decode(s.room[:cap(s.room)], s.packed); err != nil {
		return err
	}
	s.unread, s.left = s.room, s.left-size
	_, err = s.in.Discard(end)
	return err
}

// elementsEnd returns where the elements end that give size bytes.
func elementsEnd(packed []byte, size int) (at int) {
	for size > 0 && at < len(packed) {
		const literal, shortCopy, copyWith2 = 0, 1, 2
		upper := int(packed[at] >> 2)
		switch kind := packed[at] & 3; {
		case kind == shortCopy:
			at, size = at+2, size-(upper&7+4)
		case kind == copyWith2:
			at, size = at+3, size-(upper+1)
		case kind != literal:
			at, size = at+5, size-(upper+1)
		case upper < 60:
			at, size = at+upper+2, size-(upper+1)
		default:
			// The length follows in one to four bytes.
			var length [4]byte
			at += 1 + copy(length[:upper-59], packed[at+1:])
			n := int(min(binary.LittleEndian.Uint32(length[:]), snappyFragment)) + 1
			at, size = at+n, size-n
		}
	}
	return at
}
