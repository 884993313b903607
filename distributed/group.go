package distributed

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/distributed/internal/staging"
	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A group is a row group as the store keeps it, and what a load must know of it on the way.
type group struct {
	rowgroup.Group
	leaf int
	// firstKey and LastKey are positions without their leaf, and sampleKey that of some row.
	firstKey, sampleKey []byte
	// ordinals is a section, of ordinalShape.
	ordinals []byte
	// repeats is set if one of its keys is that of another row too.
	repeats bool
}

// A position is a leaf and a key, and compares as a sort does. In a table with no key, an ordinal stands for it.
type position string

func positionOf(leaf int, key []byte) position {
	return position(append(binary.BigEndian.AppendUint16(nil, uint16(leaf)), key...))
}

// ordinalShape holds ordinals as their inputs and lines, which pack into fewer bits apart than together.
var ordinalShape = func() *rowgroup.Shape {
	columns := []table.Column{{Name: "input", Type: value.Uint64}, {Name: "line", Type: value.Uint64}}
	t, _ := table.New(table.Definition{Name: "ordinals", Columns: columns, Key: []string{"input", "line"}}) // It is valid.
	return rowgroup.ShapeOf(t)
}()

// A codec turns sorted rows into groups, and back. It serves one goroutine.
type codec struct {
	table          *table.Table
	shape          *rowgroup.Shape
	rows, ordinals *rowgroup.Encoder
	keys           *value.KeyEncoder
}

func newCodecs(t *table.Table, n int) (codecs []codec) {
	for shape := rowgroup.ShapeOf(t); len(codecs) < n; {
		codecs = append(codecs, codec{t, shape, shape.NewEncoder(), ordinalShape.NewEncoder(), shape.NewKeyEncoder()})
	}
	return codecs
}

// encode returns the groups of a sorted batch, which last until the next call.
func (c *codec) encode(mem memory.Allocator, in *pipeline.Batch) (groups []group) {
	inputs, lines := column.New(mem, arrow.PrimitiveTypes.Uint64, in.Len()), column.New(mem, arrow.PrimitiveTypes.Uint64, in.Len())
	inputOf, lineOf := column.As[uint64](inputs.Data), column.As[uint64](lines.Data)
	for row, ordinal := range in.Marks().Ordinals.Uint64Values() {
		inputOf[row], lineOf[row] = uint64(pipeline.Ordinal(ordinal).Input()), uint64(pipeline.Ordinal(ordinal).Line())
	}
	ordinals := []arrow.Array{inputs.Finish(), lines.Finish()}
	defer column.Release(ordinals)
	// Without a primary key, the ordinals are the two fields that the store adds.
	arrays, from := slices.Concat(in.Record().Columns(), ordinals)[:len(c.shape.Fields)], 0
	keyArrays := c.shape.KeyOf(arrays)
	for _, stored := range c.rows.Encode(arrays) {
		g := group{Group: stored, leaf: int(in.Marks().Partitions.Value(0))}
		// A prime picks the sample from anywhere in the group, and by no pattern of the keys.
		g.firstKey, g.sampleKey = c.keyAt(keyArrays, from), c.keyAt(keyArrays, from+int(lineOf[from]*7919%uint64(g.Rows)))
		own := sliceAll(ordinals, from, from+g.Rows)
		g.ordinals = slices.Clone(c.ordinals.Encode(own)[0].Keys)
		column.Release(own)
		groups, from = append(groups, g), from+g.Rows
	}
	return groups
}

func (c *codec) keyAt(keyArrays []arrow.Array, row int) []byte {
	one := sliceAll(keyArrays, row, row+1)
	defer column.Release(one)
	return slices.Clone(c.keys.Encode(one).At(0))
}

func sliceAll(arrays []arrow.Array, from, to int) (sliced []arrow.Array) {
	for _, a := range arrays {
		sliced = append(sliced, array.NewSlice(a, int64(from), int64(to)))
	}
	return sliced
}

// decodeFields decodes some rows of each field from the first of the sections that has it.
func decodeFields(mem memory.Allocator, fields []rowgroup.Field, from, to int, encoded ...[]byte) (arrays []arrow.Array, err error) {
	sections := make([]rowgroup.Section, len(encoded))
	for i := range sections {
		if sections[i], err = rowgroup.Parse(encoded[i]); err != nil {
			return nil, err
		}
	}
	for _, f := range fields {
		section := sections[max(slices.IndexFunc(sections, func(s rowgroup.Section) bool { return s.Has(f.ID) }), 0)]
		a, err := section.Decode(mem, f.ID, f.Arrow, from, to)
		if err != nil {
			column.Release(arrays)
			return nil, err
		}
		arrays = append(arrays, a)
	}
	return arrays, nil
}

// keysOf returns the keys of a group's rows, which last until the next use of the codec.
func (c *codec) keysOf(mem memory.Allocator, g *group) (value.Keys, error) {
	arrays, err := decodeFields(mem, c.shape.Key, 0, g.Rows, g.Keys)
	if err != nil {
		return value.Keys{}, err
	}
	defer column.Release(arrays)
	return c.keys.Encode(arrays), nil
}

// rowsIn returns the stretch of a group's rows that lies in a range.
func (c *codec) rowsIn(mem memory.Allocator, g *group, r keyRange) (from, to int, _ error) {
	if r.holds(positionOf(g.leaf, g.firstKey)) && r.holds(positionOf(g.leaf, g.LastKey)) {
		return 0, g.Rows, nil
	}
	keys, err := c.keysOf(mem, g)
	if err != nil {
		return 0, 0, err
	}
	from = sort.Search(g.Rows, func(row int) bool { return positionOf(g.leaf, keys.At(row)) >= r.Low })
	to = sort.Search(g.Rows, func(row int) bool { return r.High != "" && positionOf(g.leaf, keys.At(row)) >= r.High })
	return from, to, nil
}

// decode returns some rows of a group, each with the ordinal that place gives it. With keys they are Sorted, and else Routed.
func (c *codec) decode(mem memory.Allocator, g *group, from, to int, keys *array.Binary, place func(input int, line int64) pipeline.Ordinal) (*pipeline.Batch, error) {
	parts, err := decodeFields(mem, ordinalShape.Fields, from, to, g.ordinals)
	if err != nil {
		return nil, err
	}
	defer column.Release(parts)
	arrays, err := decodeFields(mem, c.shape.Fields[:len(c.table.Columns())], from, to, g.Keys, g.Columns)
	if err != nil {
		return nil, err
	}
	record := column.Record(c.table.Schema(), arrays, to-from)
	defer record.Release()
	inputs, lines := parts[0].(*array.Uint64).Uint64Values(), parts[1].(*array.Uint64).Uint64Values()
	marks := pipeline.Marks{Phase: pipeline.Routed, Keys: keys}
	if keys != nil {
		marks.Phase = pipeline.Sorted
	}
	return newBatch(mem, record, g.leaf, marks, func(ordinals []pipeline.Ordinal) {
		for row := range ordinals {
			ordinals[row] = place(int(inputs[row]), int64(lines[row]))
		}
	}), nil
}

// newBatch marks a record's rows with their leaf, and with the ordinals that number fills in.
func newBatch(mem memory.Allocator, record arrow.RecordBatch, leaf int, marks pipeline.Marks, number func([]pipeline.Ordinal)) *pipeline.Batch {
	n := int(record.NumRows())
	ordinals, leaves := column.New(mem, arrow.PrimitiveTypes.Uint64, n), column.New(mem, arrow.PrimitiveTypes.Uint16, n)
	number(column.As[pipeline.Ordinal](ordinals.Data))
	column.Fill(column.As[uint16](leaves.Data), uint16(leaf))
	marks.Ordinals, marks.Partitions = ordinals.Finish().(*array.Uint64), leaves.Finish().(*array.Uint16)
	defer column.Release([]arrow.Array{marks.Ordinals, marks.Partitions})
	return pipeline.NewBatch(record, marks)
}

// A frame is a group as it is staged: four bytes each for its own size, the leaf, the rows, repeats and the
// size of each of its parts; those parts; and a checksum.
const frameHead = 4 * (4 + 5)

func (g *group) parts() [5]*[]byte {
	return [...]*[]byte{&g.firstKey, &g.LastKey, &g.ordinals, &g.Keys, &g.Columns}
}

func (g *group) appendFrame(dst []byte) []byte {
	start, repeats := len(dst), 0
	if g.repeats {
		repeats = 1
	}
	for _, number := range [...]int{0, g.leaf, g.Rows, repeats} {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(number))
	}
	for _, part := range g.parts() {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(*part)))
	}
	for _, part := range g.parts() {
		dst = append(dst, *part...)
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start+4))
	return staging.Seal(dst, start)
}

// cutFrame returns the group at the start of data, whose bytes it borrows, unless that is damaged.
func cutFrame(data []byte) (g group, rest []byte, ok bool) {
	number := func(i int) int { return int(binary.LittleEndian.Uint32(data[4*i:])) }
	if len(data) < frameHead || number(0) <= frameHead+4 || number(0) > len(data) {
		return g, nil, false
	}
	body, ok := staging.Unseal(data[:number(0)])
	if !ok {
		return g, nil, false
	}
	g.leaf, g.Rows, g.repeats, body = number(1), number(2), number(3) != 0, body[frameHead:]
	for i, part := range g.parts() {
		*part, body = body[:number(4+i)], body[number(4+i):]
	}
	return g, data[number(0):], true
}

// An encoded stands for the rows of a group in a batch, without their columns. It is a rowgroup.Encoded.
type encoded struct {
	arrow.RecordBatch
	schema *arrow.Schema
	group  group
	// buffer holds the group's bytes.
	buffer *memory.Buffer
}

var noColumns = arrow.NewSchema(nil, nil)

func (e *encoded) Schema() *arrow.Schema { return e.schema }
func (e *encoded) Group() rowgroup.Group { return e.group.Group }
func (e *encoded) Retain()               { e.buffer.Retain() }
func (e *encoded) Release()              { e.buffer.Release() }

// emitFrames emits each group in some bytes of an object as an encoded.
func (l *load) emitFrames(object string, buffer *memory.Buffer, out *pipeline.Output) (err error) {
	for rest := buffer.Bytes(); len(rest) > 0 && err == nil; {
		e, intact := &encoded{schema: l.table.Schema(), buffer: buffer}, false
		if e.group, rest, intact = cutFrame(rest); !intact {
			return l.work.Damaged(object)
		}
		e.RecordBatch = column.Record(noColumns, nil, e.group.Rows)
		batch := newBatch(out.Allocator(), e, e.group.leaf, pipeline.Marks{Phase: pipeline.Routed}, func(ordinals []pipeline.Ordinal) { clear(ordinals) })
		err = out.Emit(batch)
		batch.Release()
	}
	return err
}

// hasRepeats reports whether two rows from one index up to another have the same key.
func hasRepeats(keys *array.Binary, from, to int) bool {
	for row := from + 1; row < to; row++ {
		if bytes.Equal(keys.Value(row-1), keys.Value(row)) {
			return true
		}
	}
	return false
}
