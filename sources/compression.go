package sources

import (
	"bufio"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/directload/directload/internal/inflate"
	"github.com/directload/directload/loaderr"
)

// A Compression is how an object's bytes are packed.
type Compression string

// The compressions, named as in LOAD DATA. BySuffix knows .gz, .deflate, .zst
// and .zstd, in any case. Deflate is a zlib stream.
const (
	BySuffix     Compression = ""
	Uncompressed Compression = "NONE"
	Gzip         Compression = "GZIP"
	Deflate      Compression = "DEFLATE"
	Zstd         Compression = "ZSTD"
)

func (c Compression) of(name string) Compression {
	if c != BySuffix {
		return c
	}
	switch strings.ToLower(path.Ext(name)) {
	case ".gz":
		return Gzip
	case ".deflate":
		return Deflate
	case ".zst", ".zstd":
		return Zstd
	}
	return Uncompressed
}

func (c Compression) reader(packed io.Reader) (io.ReadCloser, error) {
	if c == Uncompressed {
		return io.NopCloser(packed), nil
	}
	buffered := bufio.NewReaderSize(packed, 64<<10)
	// Even no rows take a few bytes to compress.
	if _, err := buffered.Peek(1); err != nil {
		return nil, err
	}
	switch c {
	case Gzip:
		return inflate.Gzip(buffered), nil
	case Deflate:
		return inflate.Zlib(buffered), nil
	case Zstd:
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return nil, loaderr.New(loaderr.BadArgument, "Unknown compression %s: use NONE, GZIP, DEFLATE or ZSTD", loaderr.Quote(string(c)))
}
