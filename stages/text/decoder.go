package text

import (
	"bytes"
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload/internal/charset"
	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages/internal/badrows"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

type decoder struct {
	format  Format
	columns []table.Column
	options value.Options

	schema   *arrow.Schema
	handover handover
	workers  []*worker
}

type worker struct {
	cutter
	// transcoder is nil unless text needs converting to UTF-8, for which converted is the room.
	transcoder *charset.Decoder
	converted  value.Texts
}

func (d *decoder) open(_ context.Context, out *pipeline.Output) error {
	if len(d.columns) == 0 {
		return loaderr.New(loaderr.NoColumns, "The decoder needs at least one column")
	}
	s, err := newSyntax(d.format, len(d.columns))
	if err != nil {
		return err
	}
	fields := make([]arrow.Field, len(d.columns))
	for i, c := range d.columns {
		if err := c.Type.Check(); err != nil {
			return err
		}
		c.NotNull = false
		fields[i] = c.Field()
	}
	d.schema, d.workers = arrow.NewSchema(fields, nil), make([]*worker, out.Workers())
	for i := range d.workers {
		d.workers[i] = &worker{cutter: cutter{scanner: scanner{syntax: s}, head: scanner{syntax: s}}}
		if s.charset.Encoding != nil {
			d.workers[i].transcoder = s.charset.NewDecoder()
		}
	}
	return nil
}

func (d *decoder) decode(_ context.Context, in *pipeline.Split, out *pipeline.Output) error {
	w := d.workers[out.Worker()]
	defer func() { w.data, w.head.data = nil, nil }()
	w.guess(in, &d.handover)
	var fatal *loaderr.Error
	if err := out.InOrder(func() error { fatal = w.settle(in, &d.handover, d.format.SkipLines); return nil }); err != nil {
		return err
	}
	ordinalOf := func(line int) pipeline.Ordinal { return pipeline.OrdinalOf(in.Input, w.firstLine+int64(line)) }
	if fatal != nil {
		out.Count(pipeline.Counts{Read: 1})
		out.RejectFatal(ordinalOf(0), fatal)
	}
	out.Count(pipeline.Counts{Read: int64(w.rows - w.first + len(w.misfits))})
	for _, m := range w.misfits {
		if err, fatal := m.explain(w.syntax, w.data); fatal {
			out.RejectFatal(ordinalOf(m.line), err)
		} else {
			out.Reject(ordinalOf(m.line), err)
		}
	}
	for _, f := range w.escaped {
		span := &w.spans[f.column*w.stride+f.row]
		span.End = span.Start + uint32(w.unescape(w.data[span.Start:span.End], f.quoted))
	}
	for from := w.first; from < w.rows; {
		to := w.rows
		if most := out.Options().BatchRows; most > 0 {
			to = min(to, from+most)
		}
		if err := d.emit(w, from, to, ordinalOf(0), out); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// emit converts rows, one column at a time.
func (d *decoder) emit(w *worker, from, to int, lineZero pipeline.Ordinal, out *pipeline.Output) error {
	var bad badrows.Set
	arrays := make([]arrow.Array, len(d.columns))
	for i, c := range d.columns {
		texts := value.Texts{Data: w.data[:cap(w.data)], Spans: w.spans[i*w.stride:][from:to]}
		if w.transcoder != nil && c.Type.Class() == value.ClassText {
			texts = w.transcode(texts, c.Name, &bad)
		}
		var refused []value.Bad
		arrays[i], refused = c.Type.Parse(out.Allocator(), texts, d.options)
		for _, b := range refused {
			d.advise(b.Err, c, lineZero+pipeline.Ordinal(w.lines[from+b.Row]), out)
		}
		bad.AddColumn(c.Name, refused)
	}
	record := column.Record(d.schema, arrays, to-from)
	defer record.Release()

	builder := column.New(out.Allocator(), arrow.PrimitiveTypes.Uint64, to-from)
	numbers := column.As[pipeline.Ordinal](builder.Data)
	for i, line := range w.lines[from:to] {
		numbers[i] = lineZero + pipeline.Ordinal(line)
	}
	ordinals := builder.Finish().(*array.Uint64)
	defer ordinals.Release()
	batch := pipeline.NewBatch(record, pipeline.Marks{Phase: pipeline.Typed, Ordinals: ordinals})
	return bad.Emit(out, batch, func(row int) []loaderr.Field { return w.fieldsOf(from + row) })
}

// advise adds to the error of a value what the file as a whole suggests.
func (d *decoder) advise(err *loaderr.Error, c table.Column, row pipeline.Ordinal, out *pipeline.Output) {
	_, line := out.Place(row)
	switch text := []byte(err.Value); {
	case line == 1 && (bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff"))):
		err.Message = "The file cannot be read" + utf16Hint
	case bytes.EqualFold(bytes.Trim(text, `" `), []byte(c.Name)):
		err.Message += "; this line seems to be a header, so skip it"
	case d.format.Enclosure == "" && bytes.HasPrefix(text, []byte(`"`)):
		err.Message += `; if fields are in quotes, set the enclosure to '"'`
	}
}

func (w *worker) fieldsOf(row int) []loaderr.Field {
	fields := make([]loaderr.Field, w.fields)
	for i := range fields {
		if span := w.spans[i*w.stride+row]; span == value.NullSpan {
			fields[i].Null = true
		} else {
			fields[i].Text = string(w.data[span.Start:span.End])
		}
	}
	return fields
}

// transcode returns a column's fields in UTF-8. Fields are converted only now,
// so that binary columns of the same file keep their bytes.
func (w *worker) transcode(in value.Texts, name string, bad *badrows.Set) value.Texts {
	first := 0
	for first < len(in.Spans) && isASCII(in.Data, in.Spans[first]) {
		first++
	}
	if first == len(in.Spans) {
		return in
	}
	data, spans := w.converted.Data[:0], column.Resize(&w.converted.Spans, len(in.Spans))
	for row, span := range in.Spans {
		if spans[row] = span; span == value.NullSpan {
			continue
		}
		start, text, valid := len(data), in.Data[span.Start:span.End], true
		if isASCII(in.Data, span) {
			data = append(data, text...)
		} else if data, valid = w.transcoder.Append(data, text); !valid {
			err := loaderr.New(loaderr.BadCharacter, "Invalid text for character set %s: check which one the file has", w.charset.Name)
			err.Column, err.Value = name, string(text)
			bad.Add(row, err)
		}
		spans[row] = value.Span{Start: uint32(start), End: uint32(len(data))}
	}
	w.converted.Data = data
	return value.Texts{Data: data[:cap(data)], Spans: spans}
}

func isASCII(data []byte, s value.Span) bool {
	const highBits = 0x8080808080808080
	var all uint64
	at, end := int(s.Start), int(s.End)
	for ; at < end && at+8 <= len(data); at += 8 {
		all |= *(*uint64)(column.At(data, at)) << (8 * uint(max(at+8-end, 0)))
	}
	for ; at < end; at++ {
		all |= uint64(data[at])
	}
	return all&highBits == 0
}
