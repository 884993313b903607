package text_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func TestARowOfTheLimitLoadsAndOneByteMoreDoesNot(t *testing.T) {
	columns := []table.Column{{Name: "a", Type: value.Bytes}}
	for extra, want := range []error{nil, loaderr.NotSupported} {
		data := strings.Repeat("x", value.MaxRowSize+extra) + "\r\ny\r\n"
		splits := sources.Read(sources.Reader("data", strings.NewReader(data)), &sources.ReadOptions{ChunkSize: value.MaxRowSize/64 + extra})
		drop := pipeline.SinkFunc("drop", func(context.Context, *pipeline.Batch) error { return nil })
		if _, err := pipeline.Decode(splits, text.Decoder(text.CSV(false), columns, value.Options{})).To(drop).Run(t.Context(), nil); !errors.Is(err, want) {
			t.Errorf("with %d more: %v", extra, err)
		}
	}
}

func TestASplitOfBadRowsIsRejectedInOrderAndAFewAtATime(t *testing.T) {
	const lines = 300_000
	data, want := strings.Repeat("1\n1\n1,x\n", lines/3)+strings.Repeat("1,2\n", 20_000), int64(1)
	var heap []uint64
	note := func(e *loaderr.Error) error {
		if e.Line != want {
			return fmt.Errorf("line %d came in place of %d", e.Line, want)
		}
		if want++; want%50_000 == 2 {
			var m runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&m)
			heap = append(heap, m.HeapAlloc)
		}
		return nil
	}
	columns := []table.Column{{Name: "a", Type: value.Int64}, {Name: "b", Type: value.Int64}}
	splits := sources.Read(sources.Reader("data", strings.NewReader(data)), &sources.ReadOptions{ChunkSize: len(data)})
	drop := pipeline.SinkFunc("drop", func(context.Context, *pipeline.Batch) error { return nil })
	_, err := pipeline.Decode(splits, text.Decoder(text.CSV(false), columns, value.Options{})).To(drop).
		Run(t.Context(), &pipeline.Options{Workers: 2, MaxErrors: lines, Rejects: note})
	if err != nil || want != lines+1 || slices.Max(heap) > 64<<20 {
		t.Errorf("%d rows were rejected with %d bytes in use: %v", want-1, heap, err)
	}
}
