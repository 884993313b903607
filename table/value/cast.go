package value

import (
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
	"github.com/directload/directload/loaderr"
)

// Cast converts an Arrow array of any scalar type to this type, as Parse
// converts its text. A number given to a BIT is its value. The caller releases
// the result. It is an error if the array's type is nested.
func (t Type) Cast(mem memory.Allocator, a arrow.Array, o Options) (arrow.Array, []Bad, error) {
	c := t.codec()
	if arrow.TypeEqual(a.DataType(), c.arrowType()) && holdsAll(c, column.Of(a)) {
		a.Retain()
		return a, nil, nil
	}
	if converted := castExactly(mem, a, c, &o); converted != nil {
		return converted, nil, nil
	}
	texts, err := textsOf(a, &o)
	if err != nil {
		return nil, nil, err
	}
	if bits, ok := c.(bitField); ok && holdsNumbers(a) {
		p := parsing{Texts: texts, typ: t, codec: bitNumber{bits}, out: column.New(mem, c.arrowType(), a.Len())}
		p.each()
		return p.out.Finish(), p.bad, nil
	}
	if holdsText(a) {
		converted, bad := t.Parse(mem, texts, o)
		return converted, bad, nil
	}
	converted, bad := t.Parse(mem, texts, Options{Zone: o.Zone})
	return converted, bad, nil
}

// CastFrom is Cast for an array that holds values of a known type, which are spelled as that type spells them.
func (t Type) CastFrom(mem memory.Allocator, a arrow.Array, from Type, o Options) (arrow.Array, []Bad, error) {
	if t.Equal(from) {
		a.Retain()
		return a, nil, nil
	}
	if t.holdsEmpty() && !from.holdsEmpty() {
		converted, bad := t.Parse(mem, collect(a, from.Formatter(a, o)), o)
		return converted, bad, nil
	}
	return t.Cast(mem, a, o)
}

// unwrap returns the array that holds the values of a dictionary, run-end
// encoded or extension array, and where each value is in it. For any other it returns nil.
func unwrap(a arrow.Array) (values arrow.Array, index func(i int) int) {
	switch a := a.(type) {
	case *array.Dictionary:
		return a.Dictionary(), a.GetValueIndex
	case *array.RunEndEncoded:
		return a.Values(), a.GetPhysicalIndex
	case array.ExtensionArray:
		// A UUID has a spelling of its own.
		if a.ExtensionType().ExtensionName() != "arrow.uuid" {
			return a.Storage(), func(i int) int { return i }
		}
	}
	return nil, nil
}

func valueType(a arrow.Array) arrow.Type {
	if values, _ := unwrap(a); values != nil {
		return valueType(values)
	}
	return a.DataType().ID()
}

// nullsOf sees the nulls that lie in a wrapped array too.
func nullsOf(a arrow.Array) func(i int) bool {
	if a.DataType().ID() == arrow.NULL {
		return func(int) bool { return true }
	}
	values, index := unwrap(a)
	if values == nil {
		return a.IsNull
	}
	isNull := nullsOf(values)
	return func(i int) bool { return a.IsNull(i) || isNull(index(i)) }
}

func holdsText(a arrow.Array) bool {
	t := valueType(a)
	return arrow.IsBinaryLike(t) || arrow.IsLargeBinaryLike(t) || t == arrow.STRING_VIEW || t == arrow.BINARY_VIEW
}

func holdsNumbers(a arrow.Array) bool {
	t := valueType(a)
	return arrow.IsInteger(t) || arrow.IsDecimal(t) || arrow.IsFloating(t) || t == arrow.BOOL
}

func holdsAll(c codec, v column.View) bool {
	switch c := c.(type) {
	case chars:
		return c.holdsAll(&v, v.Size())
	case integer:
		if c.most == newInteger(8*c.width, c.unsigned).most {
			return true
		}
	case shortDecimal:
		return coversAll(c.counts(), column.As[int64](v.Data), &v)
	case date:
		return coversAll(c.counted, column.As[int32](v.Data), &v)
	}
	for i := range v.Len {
		if !v.Null(i) && !c.holds(v.Bytes(i)) {
			return false
		}
	}
	return true
}

func coversAll[T int32 | int64](c counted, values []T, v *column.View) bool {
	outside := func(x int64) bool { return uint64(x-c.least) > c.most-uint64(c.least) }
	if least, most := simd.Range(values); !outside(least) && !outside(most) {
		return true
	}
	for i, x := range values {
		if outside(int64(x)) && !v.Null(i) {
			return false
		}
	}
	return true
}

// castExactly converts by arithmetic where that gives what the text would: no
// value is rounded or refused. Otherwise it returns nil.
func castExactly(mem memory.Allocator, a arrow.Array, c codec, o *Options) arrow.Array {
	target, ok := c.(counter)
	if !ok {
		return nil
	}
	convert := exactConversion(a.DataType(), c, o)
	if convert == nil {
		return nil
	}
	v, counts := column.Of(a), target.counts()
	unsigned := arrow.IsUnsignedInteger(a.DataType().ID())
	b := column.New(mem, c.arrowType(), v.Len)
	defer b.Discard()
	scratch := column.Allocate(mem, 8*v.Len)
	defer scratch.Release()
	room := column.As[int64](scratch.Bytes())
	in, out := v.Int64s(unsigned, &room), b.Int64s(&room)
	for i, x := range in {
		y, exact := convert(x)
		if (!exact || !counts.covers(y, unsigned)) && !v.Null(i) {
			return nil
		}
		out[i] = y
	}
	b.PutInt64s(out)
	b.CopyNulls(0, &v)
	return b.Finish()
}

func exactConversion(from arrow.DataType, to codec, o *Options) func(int64) (int64, bool) {
	isInteger := arrow.IsInteger(from.ID())
	switch to := to.(type) {
	case integer:
		if isInteger {
			return func(x int64) (int64, bool) { return x, true }
		}
	case shortDecimal:
		if short, ok := from.(*arrow.Decimal64Type); ok && short.Scale >= 0 && int(short.Scale) <= to.scale {
			return multiplyBy(int64(pow10(to.scale - int(short.Scale))))
		}
		if isInteger && from.ID() != arrow.UINT64 {
			return multiplyBy(int64(pow10(to.scale)))
		}
		if unit := float64(pow10(to.scale)); from.ID() == arrow.FLOAT64 {
			return func(x int64) (int64, bool) {
				f := math.Float64frombits(uint64(x))
				units := math.RoundToEven(f * unit)
				return int64(units), math.Abs(units) < 1e15 && units/unit == f
			}
		}
	case date:
		if stamp, ok := from.(*arrow.TimestampType); ok && (stamp.TimeZone == "" || o.inUTC()) {
			perDay := int64(24 * time.Hour / stamp.Unit.Multiplier())
			return func(x int64) (int64, bool) { return x / perDay, x%perDay == 0 }
		}
	case datetime:
		if stamp, ok := from.(*arrow.TimestampType); ok && ((stamp.TimeZone != "") == to.instant || o.inUTC()) {
			return func(x int64) (int64, bool) {
				t := arrow.Timestamp(x).ToTime(stamp.Unit)
				return roundMicros(t.Round(time.Microsecond).UnixMicro(), to.scale), max(t.Unix(), -t.Unix()) < 1<<40
			}
		}
	}
	return nil
}

func multiplyBy(factor int64) func(int64) (int64, bool) {
	most := math.MaxInt64 / factor
	return func(x int64) (int64, bool) { return x * factor, x <= most && x >= -most }
}

// textsOf spells the values of an array.
func textsOf(a arrow.Array, o *Options) (Texts, error) {
	if column.Width(a.DataType()) == 0 {
		v := column.Of(a)
		texts := Texts{v.Data, make([]Span, v.Len)}
		for i := range texts.Spans {
			if texts.Spans[i] = (Span{uint32(v.Offsets[i]), uint32(v.Offsets[i+1])}); v.Null(i) {
				texts.Spans[i] = NullSpan
			}
		}
		return texts, nil
	}
	spell, err := speller(a, o)
	if err != nil {
		return Texts{}, err
	}
	return collect(a, spell), nil
}

func collect(a arrow.Array, spell func(dst []byte, i int) []byte) Texts {
	texts := Texts{make([]byte, 0, 16*a.Len()+column.Slack), make([]Span, a.Len())}
	isNull := nullsOf(a)
	for i := range texts.Spans {
		if isNull(i) {
			texts.Spans[i] = NullSpan
			continue
		}
		start := len(texts.Data)
		texts.Data = spell(texts.Data, i)
		texts.Spans[i] = Span{uint32(start), uint32(len(texts.Data))}
	}
	texts.Data = texts.Data[:cap(texts.Data)]
	return texts
}

func speller(a arrow.Array, o *Options) (func(dst []byte, i int) []byte, error) {
	clock := func(dst []byte, d time.Duration) []byte { return append(dst, Of(d.Round(time.Microsecond)).text...) }
	if values, index := unwrap(a); values != nil {
		spell, err := speller(values, o)
		return func(dst []byte, i int) []byte { return spell(dst, index(i)) }, err
	}
	switch a := a.(type) {
	case *array.Boolean:
		spellings := map[bool]byte{false: '0', true: '1'}
		return func(dst []byte, i int) []byte { return append(dst, spellings[a.Value(i)]) }, nil
	case interface{ Value(int) []byte }:
		return func(dst []byte, i int) []byte { return append(dst, a.Value(i)...) }, nil
	case *array.Timestamp:
		stamp, zone := a.DataType().(*arrow.TimestampType), time.UTC
		if stamp.TimeZone != "" && o.Zone != nil {
			zone = o.Zone
		}
		return func(dst []byte, i int) []byte {
			return a.Value(i).ToTime(stamp.Unit).In(zone).AppendFormat(dst, "2006-01-02 15:04:05.999999999")
		}, nil
	case *array.Duration:
		unit := a.DataType().(*arrow.DurationType).Unit.Multiplier()
		most := arrow.Duration(10000 * time.Hour / unit)
		return func(dst []byte, i int) []byte {
			return clock(dst, time.Duration(min(max(a.Value(i), -most), most))*unit)
		}, nil
	}
	if arrow.IsNested(a.DataType().ID()) {
		return nil, loaderr.New(loaderr.NotSupported, "Arrow type %s is not supported: columns hold scalars", a.DataType())
	}
	c := codecOf(a.DataType())
	if c == nil {
		return func(dst []byte, i int) []byte { return append(dst, a.ValueStr(i)...) }, nil
	}
	v := column.Of(a)
	return func(dst []byte, i int) []byte { return c.format(dst, v.Bytes(i), o) }, nil
}

// codecOf returns a codec that prints an Arrow type faster or more exactly than Arrow does, or nil.
func codecOf(t arrow.DataType) codec {
	switch width := column.Width(t); {
	case arrow.IsInteger(t.ID()):
		return newInteger(8*width, arrow.IsUnsignedInteger(t.ID()))
	case t.ID() == arrow.FLOAT32, t.ID() == arrow.FLOAT64:
		return float{size: 8 * width}
	case t.ID() == arrow.DATE32:
		return date{dayCount}
	case arrow.IsDecimal(t.ID()) && width >= 8 && t.(arrow.DecimalType).GetScale() >= 0:
		return decimal{scale: int(t.(arrow.DecimalType).GetScale())}
	}
	return nil
}
