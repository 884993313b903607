package parquet_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	arrowparquet "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"
	format "github.com/xitongsys/parquet-go/parquet"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table/match"
)

// withChecksums gives one to each page of a file with one column chunk.
func withChecksums(t *testing.T, content []byte) []byte {
	footer := content[len(content)-8-int(binary.LittleEndian.Uint32(content[len(content)-8:])):]
	in, out := &thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(content[4 : len(content)-len(footer)])}, thrift.NewTMemoryBuffer()
	for in.Len() > 0 {
		var header format.PageHeader
		testkit.Check(t, header.Read(t.Context(), thrift.NewTCompactProtocolConf(in, nil)))
		page := in.Next(int(header.CompressedPageSize))
		header.Crc = new(int32(crc32.ChecksumIEEE(page)))
		testkit.Check(t, header.Write(t.Context(), thrift.NewTCompactProtocolConf(out, nil)))
		_, _ = out.Write(page)
	}
	return withFooter(t, slices.Concat(content[:4], out.Bytes(), footer), func(m *metadata.FileMetaData) {
		m.RowGroups[0].Columns[0].MetaData.TotalCompressedSize = int64(out.Len())
	}).content
}

func TestAPageThatFailsItsChecksumFailsTheLoad(t *testing.T) {
	// The statistics of long values make long headers, and the pages are longer than one read.
	var names, objects []string
	for _, letter := range "abcdefgh" {
		name := strings.Repeat(string(letter), 1500) + "-" + string(letter) + "!"
		for range 20 {
			names, objects = append(names, name), append(objects, `{"name":"`+name+`"}`)
		}
	}
	content := withChecksums(t, written(t, []arrow.Field{{Name: "name", Type: arrow.BinaryTypes.String}}, "["+strings.Join(objects, ",")+"]",
		arrowparquet.WithDictionaryDefault(false), arrowparquet.WithBatchSize(20), arrowparquet.WithDataPageSize(1)))
	rows, err := load(t, memorySource{content: content}, idAndName[1:], match.Rules{}, pipeline.Options{})
	rowtest.Equal(t, rows, err, names...)
	for _, letter := range "adh" {
		damaged, end := bytes.Clone(content), "-"+string(letter)+"!\xdf\x05" // The next value's length follows.
		damaged[bytes.Index(damaged, []byte(end))] ^= 1
		_, err := load(t, memorySource{content: damaged}, idAndName[1:], match.Rules{}, pipeline.Options{})
		rowtest.Fails(t, err, loaderr.ReadFailed, "column 'name' fails its checksum", "in.parquet")
	}
}
