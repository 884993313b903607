package parquet

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/thrift/lib/go/thrift"
)

// A pageSource gives the pages of a column chunk, each of which lasts until the next.
type pageSource interface {
	Next() bool
	Page() file.Page
	Err() error
	Close() error
}

// A pageStream is a pageSource that never holds a large data page. Such a page
// has only its levels and its first values, and fill gives the rest. DuckDB writes
// pages of 100 MB, and arrow-go would hold one of those for each column.
type pageStream struct {
	// in reads the file from start up to end.
	in         *bufio.Reader
	start, end int64
	codec      compress.Compression
	optional   bool
	// rows counts those of the pages to come.
	rows int64

	page file.Page
	err  error
	// packed is the rest of the current page as stored, and body gives its last left bytes.
	packed       io.LimitedReader
	body         io.ReadCloser
	left         int64
	head, values bytes.Buffer
}

// The fields of a page's header, as readNumbers names them.
const (
	kindField, sizeField, packedSizeField, crcField = 1, 2, 3, 4
	dataField, dictionaryField                      = 5 * nestedFields, 7 * nestedFields
	countField, encodingField, levelsField          = 1, 2, 3
)

// fillSize is how much of a page is decompressed at a time.
const fillSize = 64 << 10

func (s *pageStream) Page() file.Page { return s.page }

func (s *pageStream) Err() error { return s.err }

func (s *pageStream) Close() (err error) {
	if s.body != nil {
		err, s.body = s.body.Close(), nil
	}
	return err
}

func (s *pageStream) Next() bool {
	if s.err = cmp.Or(s.err, s.endPage()); s.err != nil || s.rows <= 0 {
		return false
	}
	s.err = s.startPage()
	return s.err == nil
}

// endPage reads to the end, where a codec may have a checksum.
func (s *pageStream) endPage() error {
	if s.body == nil {
		return nil
	}
	n, err := io.Copy(io.Discard, s.body)
	if err == nil && n != s.left {
		err = errPage
	}
	err, s.left = cmp.Or(err, s.Close()), 0
	_, skipErr := io.Copy(io.Discard, &s.packed)
	return cmp.Or(err, skipErr)
}

func (s *pageStream) startPage() error {
	h, err := readNumbers(thrift.NewTCompactProtocolConf(&thrift.StreamTransport{Reader: s.in}, nil))
	if err != nil {
		return err
	}
	const dataPage, dictionaryPage = 0, 2
	kind, size := h[kindField], int64(h[sizeField])
	if s.packed = (io.LimitedReader{R: s.in, N: int64(h[packedSizeField])}); kind != dataPage && kind != dictionaryPage || size < 0 || size > parquet.DefaultMaxUncompressedPageSize {
		return errRareEncoding
	}
	if kind == dictionaryPage {
		data, err := s.readWhole(size)
		s.page, s.head, s.values = file.NewDictionaryPage(memory.NewBufferBytes(data), h[dictionaryField+countField], parquet.Encodings.Plain), bytes.Buffer{}, bytes.Buffer{}
		return err
	}
	read := s.readHead
	if size <= wholePage || s.codec == compress.Codecs.Lz4Raw {
		read = s.readWhole
	}
	data, err := read(size)
	count, levels := h[dataField+countField], parquet.Encoding(h[dataField+levelsField])
	s.page, s.rows = file.NewDataPageV1(memory.NewBufferBytes(data), count, parquet.Encoding(h[dataField+encodingField]), levels, levels, int32(size)), s.rows-int64(count)
	if count < 0 {
		return errPage
	}
	return err
}

func (s *pageStream) readWhole(size int64) ([]byte, error) {
	s.values.Reset()
	s.head.Reset()
	s.head.Grow(int(size))
	codec, err := compress.GetCodec(s.codec)
	if _, readErr := io.CopyN(&s.values, &s.packed, s.packed.N); cmp.Or(err, readErr) != nil {
		return nil, cmp.Or(err, readErr)
	}
	data, err := compress.Decode(codec, s.head.AvailableBuffer()[:size], s.values.Bytes())
	if err == nil && int64(len(data)) != size {
		err = errPage
	}
	return data, err
}

func (s *pageStream) readHead(size int64) ([]byte, error) {
	codec, err := compress.GetCodec(s.codec)
	if streaming, ok := codec.(compress.StreamingCodec); s.codec == compress.Codecs.Snappy {
		s.body = newSnappyStream(&s.packed)
	} else if ok {
		s.body = streaming.NewReader(&s.packed)
	} else {
		return nil, cmp.Or(err, errRareEncoding)
	}
	s.head.Reset()
	if s.left, err = size, nil; s.optional {
		if err = s.take(&s.head, 4); err == nil {
			err = s.take(&s.head, int64(binary.LittleEndian.Uint32(s.head.Bytes())))
		}
	}
	err = cmp.Or(err, s.take(&s.head, fillSize))
	return s.head.Bytes(), err
}

// take appends up to n more bytes of the page.
func (s *pageStream) take(to *bytes.Buffer, n int64) error {
	n, err := io.CopyN(to, s.body, min(n, s.left))
	if s.left -= n; errors.Is(err, io.EOF) {
		return errPage
	}
	return err
}

func (s *pageStream) unread() int {
	if s == nil {
		return 0
	}
	return int(s.left)
}

// fill returns the unread values of the page, of which rest is the start: at least
// n bytes, if there are so many. Those that it returned before are then overwritten.
func (s *pageStream) fill(rest []byte, n int) []byte {
	if s == nil || len(rest) >= n || s.left == 0 || s.err != nil {
		return rest
	}
	s.values.Reset()
	s.values.Write(rest)
	s.err = s.take(&s.values, int64(max(n-len(rest), fillSize)))
	return s.values.Bytes()
}
