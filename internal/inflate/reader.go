package inflate

import (
	"encoding/binary"
	"errors"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"
	"sync"
)

// These are the faults of what surrounds the compressed data.
var (
	ErrHeader   = errors.New("invalid header: the data is not compressed in the way that its name or the options say")
	ErrChecksum = errors.New("invalid checksum: the compressed data is damaged")
)

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// A reader reads members, each a header, a DEFLATE stream and a trailer.
type reader struct {
	*decoder
	header, trailer func(*reader) error
	sum             hash.Hash32
	size            uint32

	inMember bool
	unread   []byte
	err      error
}

// Gzip reads all the members of a gzip stream.
func Gzip(packed io.Reader) io.ReadCloser {
	return newReader(packed, crc32.NewIEEE(), (*reader).gzipHeader, (*reader).gzipTrailer)
}

// Zlib reads one zlib stream, or several that follow each other.
func Zlib(packed io.Reader) io.ReadCloser {
	return newReader(packed, adler32.New(), (*reader).zlibHeader, (*reader).zlibTrailer)
}

func newReader(packed io.Reader, sum hash.Hash32, header, trailer func(*reader) error) *reader {
	d := decoders.Get().(*decoder)
	d.progress = progress{source: packed}
	return &reader{decoder: d, header: header, trailer: trailer, sum: sum}
}

// Close does not close the source.
func (r *reader) Close() error {
	if r.decoder != nil {
		r.source = nil
		decoders.Put(r.decoder)
	}
	*r = reader{err: io.ErrClosedPipe}
	return nil
}

func (r *reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.advance()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *reader) advance() (err error) {
	switch {
	case !r.inMember:
		r.restart()
		r.sum.Reset()
		r.inMember, r.size = true, 0
		return r.header(r)
	case !r.done():
		r.unread, err = r.next()
		_, _ = r.sum.Write(r.unread) // It never fails.
		r.size += uint32(len(r.unread))
		return err
	}
	r.inMember = false
	if err := r.trailer(r); err != nil {
		return err
	}
	if err := r.fill(); err != nil || r.at < r.end {
		return err
	}
	return r.ended
}

func (r *reader) gzipHeader() (err error) {
	const hasSum, hasExtra, hasName, hasComment, reserved = 2, 4, 8, 16, 0xe0
	var sum uint32
	// next takes up to 4 bytes as a number. After a failure it gives zeros.
	next := func(n int) int {
		var word [4]byte
		if err == nil {
			var taken []byte
			taken, err = r.bytes(n)
			sum = crc32.Update(sum, crc32.IEEETable, taken)
			copy(word[:], taken)
		}
		return int(binary.LittleEndian.Uint32(word[:]))
	}
	magic, flags := next(3), next(1)
	if err == nil && (magic != 0x088b1f || flags&reserved != 0) {
		return ErrHeader
	}
	_, _ = next(4), next(2) // The time, the level and the system.
	if flags&hasExtra != 0 {
		for range next(2) {
			next(1)
		}
	}
	for _, text := range [...]int{hasName, hasComment} {
		for more := flags&text != 0; more; {
			more = next(1) != 0
		}
	}
	if want := int(sum & 0xffff); flags&hasSum != 0 && next(2) != want && err == nil {
		return ErrChecksum
	}
	return err
}

func (r *reader) gzipTrailer() error {
	trailer, err := r.bytes(8)
	if err == nil && binary.LittleEndian.Uint64(trailer) != uint64(r.size)<<32|uint64(r.sum.Sum32()) {
		return ErrChecksum
	}
	return err
}

func (r *reader) zlibHeader() error {
	const deflate, widestWindow, hasDictionary = 8, 7, 0x20
	h, err := r.bytes(2)
	if err == nil && (h[0]&15 != deflate || h[0]>>4 > widestWindow || h[1]&hasDictionary != 0 || binary.BigEndian.Uint16(h)%31 != 0) {
		return ErrHeader
	}
	return err
}

func (r *reader) zlibTrailer() error {
	trailer, err := r.bytes(4)
	if err == nil && binary.BigEndian.Uint32(trailer) != r.sum.Sum32() {
		return ErrChecksum
	}
	return err
}
