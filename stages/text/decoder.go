package text

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sort"
	"sync/atomic"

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
	options value.Options
	// opener, if set, lays out each file. Otherwise all have the fixed layout.
	opener *opener
	fixed  *Layout

	// current is the layout of the latest file, and nil while a file has none. It changes only in order.
	current  atomic.Pointer[layout]
	handover handover
	workers  []worker
}

type worker struct {
	cutter
	// transcoder converts text of transcoded to UTF-8, for which converted is the room.
	transcoder *charset.Decoder
	transcoded *syntax
	converted  value.Texts
}

func (d *decoder) open(_ context.Context, out *pipeline.Output) error {
	d.options.EmptyIsNull = true
	d.workers = make([]worker, out.Workers())
	if d.opener != nil {
		return d.opener.check()
	}
	l, err := prepare(d.fixed, nil)
	d.current.Store(l)
	return err
}

func (d *decoder) decode(ctx context.Context, in *pipeline.Split, out *pipeline.Output) error {
	w := &d.workers[out.Worker()]
	defer w.forget()
	l := d.current.Load()
	if w.starts = w.starts[:0]; l != nil && !l.wide {
		w.use(l.syntax)
		w.guess(in, &d.handover)
	}
	var fatal *loaderr.Error
	err := out.InOrder(func() (err error) {
		var split *pipeline.Split
		if split, l, fatal, err = d.admit(ctx, in, out); l == nil || err != nil {
			return err
		}
		if w.use(l.syntax); split != in {
			w.starts = w.starts[:0]
		}
		if fatal = w.settle(split, &d.handover, l.skipped()); fatal == nil && in.Part != nil && in.Closes {
			d.handover.closePart(in.Part, in.Last)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if fatal != nil {
		out.Count(pipeline.Counts{Read: 1})
		out.RejectFatal(pipeline.OrdinalOf(in.Input, fatal.Line), fatal)
	}
	if l == nil {
		return nil
	}
	return d.emitAll(w, l, pipeline.OrdinalOf(in.Input, w.firstLine), out)
}

func (d *decoder) emitAll(w *worker, l *layout, lineZero pipeline.Ordinal, out *pipeline.Output) error {
	w.unescapeAll()
	if l.Format.SkipEmptyRows {
		empty := int64(w.dropEmptyRows())
		out.Count(pipeline.Counts{Read: empty, Filtered: empty})
	}
	w.nullBareEmpties(l.nulledIfBare)
	out.Count(pipeline.Counts{Read: int64(w.rows - w.first + len(w.misfits))})
	most := min(batchRows, batchValues/w.fields+1, cmp.Or(max(out.Options().BatchRows, 0), batchRows))
	for from, misfits := w.first, w.misfits; from < w.rows || len(misfits) > 0; {
		to, due := w.nextBatch(from, most, misfits)
		for _, m := range misfits[:due] {
			if err, fatal := m.explain(w.syntax, w.data); fatal {
				out.RejectFatal(lineZero+pipeline.Ordinal(m.line), err)
			} else {
				out.Reject(lineZero+pipeline.Ordinal(m.line), err)
			}
		}
		if from < to {
			if err := d.emit(w, l, from, to, lineZero, out); err != nil {
				return err
			}
		}
		if err := out.EmitRejects(); err != nil {
			return err
		}
		from, misfits = to, misfits[due:]
	}
	return nil
}

// A bad row or value takes hundreds of bytes, however short it is, so these bound a batch where its split does not.
const batchRows, batchValues, batchMisfits = 1 << 14, 1 << 17, 1 << 12

// nextBatch returns where the batch that starts at a row ends, and how many of the misfits come before that.
func (w *worker) nextBatch(from, most int, misfits []misfit) (to, due int) {
	if to, due = min(w.rows, from+most), min(len(misfits), batchMisfits); due < len(misfits) {
		to = from + sort.Search(to-from, func(i int) bool { return int(w.lines[from+i]) >= misfits[due].line })
	}
	if to < w.rows {
		due = sort.Search(due, func(i int) bool { return misfits[i].line > int(w.lines[to]) })
	}
	return to, due
}

// emit converts rows, one column at a time.
func (d *decoder) emit(w *worker, l *layout, from, to int, lineZero pipeline.Ordinal, out *pipeline.Output) error {
	var bad badrows.Set
	arrays, refusals := make([]arrow.Array, 0, len(l.Fields)), make([][]value.Bad, 0, len(l.Fields))
	for i := range l.Fields {
		f, texts := &l.Fields[i], w.texts(i, from, to)
		if f.Use == Vacant {
			rejectFilled(texts, i, &bad)
		}
		if f.Use != Load {
			continue
		}
		if w.charset.Encoding != nil && f.Type.Class() != value.ClassBytes && (f.Type.Class() == value.ClassText || d.opener != nil) {
			texts = w.transcode(texts, f.Name, &bad)
		}
		options := d.options
		if f.Prepare != nil {
			f.Prepare(texts, &options)
		}
		a, refused := f.Type.Parse(out.Allocator(), texts, options)
		for _, b := range refused {
			advise(b.Err, l.Format, f.Column, lineZero+pipeline.Ordinal(w.lines[from+b.Row]), out)
		}
		bad.AddColumn(f.Name, refused)
		arrays, refusals = append(arrays, a), append(refusals, refused)
	}
	record := column.Record(l.schema, arrays, to-from)
	defer record.Release()

	builder := column.New(out.Allocator(), arrow.PrimitiveTypes.Uint64, to-from)
	numbers := column.As[pipeline.Ordinal](builder.Data)
	for i, line := range w.lines[from:to] {
		numbers[i] = lineZero + pipeline.Ordinal(line)
	}
	ordinals := builder.Finish().(*array.Uint64)
	defer ordinals.Release()
	batch := pipeline.NewBatch(record, pipeline.Marks{Phase: pipeline.Typed, Ordinals: ordinals})
	if d.opener != nil {
		return bad.Emit(out, batch, namedFields(batch, refusals))
	}
	return bad.Emit(out, batch, func(row int) []loaderr.Field { return w.fieldsOf(from + row) })
}

// namedFields spells a rejected row by column, so that rows of files with different layouts read alike.
func namedFields(batch *pipeline.Batch, refusals [][]value.Bad) func(row int) []loaderr.Field {
	converted := badrows.Fields(batch)
	return func(row int) []loaderr.Field {
		fields := converted(row)
		for i, refused := range refusals {
			if at, found := slices.BinarySearchFunc(refused, row, func(b value.Bad, row int) int { return b.Row - row }); found {
				fields[i].Text, fields[i].Null, fields[i].Refused = refused[at].Err.Value, false, true
			}
		}
		return fields
	}
}

// advise adds to the error of a value what the file as a whole suggests.
func advise(err *loaderr.Error, format Format, c table.Column, row pipeline.Ordinal, out *pipeline.Output) {
	_, line := out.Place(row)
	switch text := []byte(err.Value); {
	case line == 1 && (bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff"))):
		err.Message = "The file cannot be read" + utf16Hint
	case bytes.EqualFold(bytes.Trim(text, `" `), []byte(c.Name)):
		err.Message += "; this line seems to be a header, so skip it"
	case format.Enclosure == "" && bytes.HasPrefix(text, []byte(`"`)):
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
	if w.transcoded != w.syntax {
		w.transcoder, w.transcoded = w.charset.NewDecoder(), w.syntax
	}
	data, spans := w.converted.Data[:0], column.Resize(&w.converted.Spans, len(in.Spans))
	for row, span := range in.Spans {
		if spans[row] = span; span == value.NullSpan {
			continue
		}
		var valid bool
		start, text := len(data), in.Data[span.Start:span.End]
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
