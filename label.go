package directload

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
)

// A fingerprint tells a load's input from any other: files by their names,
// sizes and versions, and rows that have no such thing by a hash of their values.
type fingerprint struct {
	// inputs is set when the input has ended, or sooner if stopEarly is.
	inputs    []partitionswap.LabelInput
	stopEarly bool

	started, hashing bool
	// hashes has two for each column, of its bytes and of its lengths and nulls, so that batches may be cut anywhere.
	hashes []*xxhash.Digest
}

var errFingerprinted = errors.New("the input is known")

func (f *fingerprint) stage() pipeline.Stage {
	return pipeline.Stage{Name: "label", Process: f.process, Finish: f.finish}
}

func (f *fingerprint) process(ctx context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	if !f.started {
		f.started, f.hashing = true, slices.ContainsFunc(out.Inputs(), func(in pipeline.Input) bool { return in.Version == "" })
	}
	if !f.hashing && f.stopEarly {
		return errors.Join(errFingerprinted, f.finish(ctx, out))
	}
	if f.hashing {
		f.hash(in)
	}
	return out.Emit(in)
}

func (f *fingerprint) hash(in *pipeline.Batch) {
	var content, lengths []byte
	for i, a := range in.Record().Columns() {
		if len(f.hashes) == 2*i {
			f.hashes = append(f.hashes, xxhash.New(), xxhash.New())
			_, _ = f.hashes[2*i].WriteString(in.Record().ColumnName(i)) // Writing to a hash cannot fail.
		}
		bytesOf := func(row int) []byte { return []byte(a.ValueStr(row)) }
		if column.Width(a.DataType()) >= 0 {
			bytesOf = new(column.Of(a)).Bytes
		}
		content, lengths = content[:0], lengths[:0]
		for row := range a.Len() {
			size := -1
			if a.IsValid(row) {
				raw := bytesOf(row)
				content, size = append(content, raw...), len(raw)
			}
			lengths = binary.AppendVarint(lengths, int64(size))
		}
		_, _ = f.hashes[2*i].Write(content)
		_, _ = f.hashes[2*i+1].Write(lengths)
	}
}

func (f *fingerprint) finish(_ context.Context, out *pipeline.Output) error {
	for _, in := range out.Inputs() {
		f.inputs = append(f.inputs, partitionswap.LabelInput{Name: []byte(in.Name), Version: in.Version})
	}
	if f.hashing {
		all := xxhash.New()
		for _, h := range f.hashes {
			_, _ = all.Write(h.Sum(nil))
		}
		f.inputs = append(f.inputs, partitionswap.LabelInput{Version: fmt.Sprintf("rows %x", all.Sum64())})
	}
	return nil
}

// repeat checks that a load whose label is taken has the same input as the load that took it.
func (l *load) repeat(p *pipeline.Pipeline, earlier *partitionswap.Label) (Result, error) {
	f, options := &fingerprint{stopEarly: true}, l.pipelineOptions()
	options.Rejects, options.Progress = nil, nil
	discard := pipeline.SinkFunc("discard", func(context.Context, *pipeline.Batch) error { return nil })
	if _, err := p.Via(f.stage()).To(discard).Run(l.ctx, options); err != nil && !errors.Is(err, errFingerprinted) {
		return Result{}, err
	}
	if difference := differenceOf(earlier.Inputs, f.inputs); difference != "" {
		return Result{}, loaderr.New(loaderr.LabelTaken, "Label %s was loaded at %s from other input: %s. Use a new label, or revert that load",
			loaderr.Quote(earlier.Name), earlier.Time.Format(time.RFC3339), difference)
	}
	return Result{AlreadyLoaded: earlier}, nil
}

func differenceOf(then, now []partitionswap.LabelInput) string {
	for i := range min(len(then), len(now)) {
		switch name := loaderr.Quote(string(now[i].Name)); {
		case !bytes.Equal(then[i].Name, now[i].Name):
			return "it had " + loaderr.Quote(string(then[i].Name)) + " where this has " + name
		case then[i].Version != now[i].Version && len(now[i].Name) == 0:
			return "the rows differ"
		case then[i].Version != now[i].Version:
			return name + " has another size or version"
		}
	}
	if len(then) != len(now) {
		return "the list of inputs is not as long"
	}
	return ""
}
