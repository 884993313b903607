package text_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"pgregory.net/rapid"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

type partOfText struct {
	data string
	part *pipeline.Part
}

func (p partOfText) Part() *pipeline.Part { return p.part }

func (p partOfText) List(context.Context) ([]sources.Object, error) {
	return []sources.Object{{Name: "data", Size: int64(len(p.data))}}, nil
}

func (p partOfText) Open(_ context.Context, _ sources.Object, offset, length int64) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(p.data[offset : offset+length])), nil
}

// decodePart describes the good and bad rows of a part that truly starts on a line.
func decodePart(f text.Format, fields int, source partOfText, line int64, chunkSize int) (good, bad []string, err error) {
	columns := make([]table.Column, fields)
	for i := range columns {
		columns[i] = table.Column{Name: fmt.Sprint("c", i), Type: value.Bytes}
	}
	collect := pipeline.SinkFunc("collect", func(_ context.Context, in *pipeline.Batch) error {
		for row := range in.Len() {
			described := fmt.Sprint(in.Ordinal(row).Line() - source.part.FirstLine + line)
			for _, a := range in.Record().Columns() {
				described += spell(string(a.(*array.Binary).Value(row)), a.IsNull(row))
			}
			good = append(good, described)
		}
		return nil
	})
	note := func(e *loaderr.Error) error {
		bad = append(bad, fmt.Sprint(e.Line-source.part.FirstLine+line, " ", int(e.Code)))
		return nil
	}
	_, err = pipeline.Decode(sources.Read(source, &sources.ReadOptions{ChunkSize: chunkSize}), text.Decoder(f, columns, value.Options{})).To(collect).
		Run(context.Background(), &pipeline.Options{Workers: 2, MaxErrors: 1 << 30, Rejects: note, FirstInput: 7})
	return good, bad, err
}

func TestConfirmedPartsGiveTheRowsOfTheWhole(t *testing.T) {
	confirmed, refuted := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		for range 3 {
			f, fields, data := drawInput(t)
			wantGood, wantBad := scanned(t, f, fields, data, 1<<16, 1)
			size, step, chunkSize := int64(len(data)), rapid.Int64Range(1, 200).Draw(t, "part"), rapid.IntRange(1, 100).Draw(t, "chunk")
			var good, bad []string
			var err error
			for start, from, line := int64(0), int64(0), int64(1); start < size && err == nil; start += step {
				part := &pipeline.Part{Start: start, End: min(start+step, size), Guess: start > 0}
				moreGood, moreBad, partErr := decodePart(f, fields, partOfText{data, part}, line, chunkSize)
				if confirmed++; part.From != from {
					refuted++
					part = &pipeline.Part{Start: from, End: part.End}
					moreGood, moreBad, partErr = decodePart(f, fields, partOfText{data, part}, line, chunkSize)
				}
				good, bad, err = append(good, moreGood...), append(bad, moreBad...), partErr
				from, line = part.To, line+part.NextLine-part.FirstLine
			}
			if errors.Is(err, pipeline.ErrWhole) {
				continue
			} else if fatal, ok := errors.AsType[*loaderr.Error](err); ok {
				good, bad, wantBad = nil, append(bad, fmt.Sprint(int(fatal.Code))), wantBad[:max(len(wantBad)-1, 0)]
				if last := len(wantBad) - 1; last >= 0 {
					_, wantBad[last], _ = strings.Cut(wantBad[last], " ")
				}
			} else if err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(good, wantGood) || !slices.Equal(bad, wantBad) {
				t.Fatalf("%#v, %d fields, parts of %d\n%q\n got %q %q\nwant %q %q", f, fields, step, data, good, bad, wantGood, wantBad)
			}
		}
	})
	if refuted == 0 || refuted > confirmed/2 {
		t.Errorf("%d of %d guesses were wrong", refuted, confirmed)
	}
}
