package parquet

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/directload/directload/loaderr"
)

// A pageWalk follows the pages of a column chunk as they are read, and verifies
// their checksums, which arrow-go does not. It stops at a page that has none.
type pageWalk struct {
	column string
	// The bytes from at up to end are yet to pass.
	at, end int64
	// header holds the start of one that is not whole yet. left is the bytes of the current page that are to come.
	header    []byte
	left      int64
	sum, want uint32
}

// pass takes bytes that were read from an offset, which need not be the chunk's.
func (w *pageWalk) pass(data []byte, offset int64) error {
	if w.at < offset || w.at >= min(offset+int64(len(data)), w.end) {
		return nil
	}
	data = data[w.at-offset : min(int64(len(data)), w.end-offset)]
	for w.at += int64(len(data)); len(data) > 0; {
		if w.left == 0 {
			data = w.passHeader(data)
			continue
		}
		n := min(w.left, int64(len(data)))
		w.sum, w.left, data = crc32.Update(w.sum, crc32.IEEETable, data[:n]), w.left-n, data[n:]
		if w.left == 0 && w.sum != w.want {
			return fmt.Errorf("a page of column %s fails its checksum", loaderr.Quote(w.column))
		}
	}
	return nil
}

// passHeader returns the bytes that it has not used. A header that makes no sense is left for arrow-go to report.
func (w *pageWalk) passHeader(data []byte) []byte {
	// Statistics can make a header long, but most are short.
	const firstTry, longest = 128, 16 << 20
	n := min(len(data), max(len(w.header), firstTry))
	w.header = append(w.header, data[:n]...)
	rest := thrift.NewTMemoryBuffer()
	_, _ = rest.Write(w.header)
	fields, err := readNumbers(thrift.NewTCompactProtocolConf(rest, &thrift.TConfiguration{MaxMessageSize: longest}))
	crc, hasCRC := fields[crcField]
	switch {
	case err != nil && len(w.header) < longest:
		return data[n:]
	case err != nil, !hasCRC, fields[packedSizeField] < 0:
		w.at, w.header = w.end, nil
		return nil
	}
	w.header, w.left, w.sum, w.want = w.header[:0], int64(fields[packedSizeField]), 0, uint32(crc)
	return data[n-rest.Len():]
}

// nestedFields times the id of a struct is added to the ids of its fields.
const nestedFields = 100

// readNumbers reads a struct, and returns its 32-bit fields, and those of the structs in it, by their ids.
func readNumbers(from thrift.TProtocol) (map[int16]int32, error) {
	numbers := map[int16]int32{}
	return numbers, readNumbersInto(numbers, from, 0)
}

func readNumbersInto(numbers map[int16]int32, from thrift.TProtocol, base int16) error {
	ctx := context.Background()
	_, err := from.ReadStructBegin(ctx)
	for err == nil {
		var kind thrift.TType
		var id int16
		switch _, kind, id, err = from.ReadFieldBegin(ctx); {
		case err != nil, kind == thrift.STOP:
			return cmp.Or(err, from.ReadStructEnd(ctx))
		case kind == thrift.I32:
			numbers[base+id], err = from.ReadI32(ctx)
		case kind == thrift.STRUCT && base == 0 && id > 0 && id < nestedFields:
			err = readNumbersInto(numbers, from, id*nestedFields)
		default:
			err = thrift.SkipDefaultDepth(ctx, from, kind)
		}
	}
	return err
}

// verify shows bytes that were read to the walks that have not ended.
func (w *window) verify(data []byte, offset int64) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.walks = slices.DeleteFunc(w.walks, func(walk *pageWalk) bool {
		err = cmp.Or(err, walk.pass(data, offset))
		return walk.at == walk.end
	})
	return err
}
