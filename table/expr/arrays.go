package expr

import (
	"math/big"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/table/value"
)

// load reads an array of a type as a vector, which may borrow its memory.
func (f *frame) load(a arrow.Array, t value.Type) vector {
	view := column.Of(a)
	v := vector{nulls: f.union()}
	if view.MayHaveNulls() {
		for i := range v.nulls {
			v.nulls[i] = view.Null(i)
		}
	}
	switch class := t.Class(); {
	case view.Width == 0:
		v.Texts = value.Texts{Data: view.Data, Spans: f.spans.take(f.size)}
		for i, end := range view.Offsets[1:] {
			v.Spans[i] = value.Span{Start: uint32(view.Offsets[i]), End: uint32(end)}
		}
	case class == value.ClassFloat && view.Width == 8:
		v.floats = column.As[float64](view.Data)
	case class == value.ClassFloat:
		v.floats = f.floats.take(f.size)
		for i, x := range column.As[float32](view.Data) {
			v.floats[i] = float64(x)
		}
	case class == value.ClassDate:
		v.ints = f.ints.take(f.size)
		for i, days := range column.As[int32](view.Data) {
			v.ints[i] = int64(days) * microsPerDay
		}
	case view.Width > 8:
		f.loadLong(&v, &view)
	default:
		unsigned := arrow.IsUnsignedInteger(a.DataType().ID())
		if v.ints = view.Int64s(unsigned, f.ints.next()); unsigned && view.Width == 8 {
			f.readAsUnsigned(&v)
		}
	}
	return v
}

// readAsUnsigned corrects the ints of v whose top bit is no sign.
func (f *frame) readAsUnsigned(v *vector) {
	var all int64
	for i := range v.rows {
		all |= v.ints[i]
	}
	if all < 0 {
		v.bigs = f.bigs.take(f.size)
		for i := range v.rows {
			v.bigs[i].SetUint64(uint64(v.ints[i]))
		}
		v.ints = nil
	}
}

// loadLong reads decimals of 16 or 32 bytes.
func (f *frame) loadLong(v *vector, view *column.View) {
	words, each := column.As[int64](view.Data), view.Width/8
	ints, beyond := f.ints.take(f.size), int64(0)
	for i := range v.rows {
		ints[i] = words[i*each]
		for _, high := range words[i*each+1 : (i+1)*each] {
			beyond |= high ^ ints[i]>>63
		}
	}
	if beyond == 0 {
		v.ints = ints
		return
	}
	v.bigs = f.bigs.take(f.size)
	var room [32]byte
	for i := range v.rows {
		raw := append(room[:0], view.Bytes(i)...)
		negative := words[(i+1)*each-1] < 0
		flip(raw, negative)
		if v.bigs[i].SetBytes(raw); negative {
			v.bigs[i].Not(&v.bigs[i])
		}
	}
}

// flip reverses the order of bytes, and inverts them if asked.
func flip(raw []byte, invert bool) {
	if slices.Reverse(raw); invert {
		for i := range raw {
			raw[i] = ^raw[i]
		}
	}
}

// store returns a vector as an array, which the caller releases. Numbers must
// have the scale of the type and lie in its range.
func (f *frame) store(v *vector, t value.Type) arrow.Array {
	if isText(t) {
		return f.parse(v, t, value.Options{})
	}
	b := column.New(f.mem, t.Arrow(), f.size)
	switch class := t.Class(); {
	case class == value.ClassFloat && b.Width == 8:
		copy(column.As[float64](b.Data), v.floats)
	case class == value.ClassFloat:
		out := column.As[float32](b.Data)
		for i := range v.rows {
			out[i] = float32(v.floats[i])
		}
	case class == value.ClassDate:
		out := column.As[int32](b.Data)
		for i := range v.rows {
			out[i] = int32(v.ints[i] / microsPerDay)
		}
	case v.bigs != nil:
		var positive big.Int
		for i := range v.rows {
			x, raw := &v.bigs[i], b.Data[i*b.Width:(i+1)*b.Width]
			if x.Sign() < 0 {
				x = positive.Not(x)
			}
			flip(x.FillBytes(raw), v.bigs[i].Sign() < 0)
		}
	case b.Width > 8:
		words, each := column.As[int64](b.Data), b.Width/8
		for i := range v.rows {
			words[i*each] = v.ints[i]
			for high := 1; high < each; high++ {
				words[i*each+high] = v.ints[i] >> 63
			}
		}
	default:
		out := b.Int64s(f.ints.next())
		copy(out, v.ints)
		b.PutInt64s(out)
	}
	for i, null := range v.nulls {
		if null {
			b.PutNull(i)
		}
	}
	return b.Finish()
}

// parse reads text as any type. What the type refuses fails its row.
func (f *frame) parse(v *vector, t value.Type, o value.Options) arrow.Array {
	texts := value.Texts{Data: v.Data, Spans: f.spans.take(f.size)}
	// Rows can share their text, so a copy may be far larger than v.
	room := uint32(maxBatchText)
	for i, null := range v.nulls {
		span := v.Spans[i]
		if null {
			span = value.NullSpan
		} else if span.End-span.Start > room {
			span, f.bad = value.NullSpan, append(f.bad, value.Bad{Row: i, Err: tooLong()})
		}
		texts.Spans[i], room = span, room-(span.End-span.Start)
	}
	a, bad := t.Parse(f.mem, texts, o)
	f.bad = append(f.bad, bad...)
	return a
}
