package table

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// A Router finds the leaf of each row. It serves one goroutine.
type Router struct {
	table    *Table
	encoders []*value.KeyEncoder
	leaves   []int32
	hashes   []uint64
	ints     []int64
}

// NoLeaf is the leaf of a row that no partition holds.
const NoLeaf = -1

// NewRouter returns a Router for the table.
func (t *Table) NewRouter() *Router {
	r := &Router{table: t}
	for _, l := range t.levels {
		r.encoders = append(r.encoders, l.newEncoder(l.types))
	}
	return r
}

// Route returns each row's leaf, or NoLeaf. The arrays are the table's columns;
// those that are not PartitionColumns may be nil. The result lasts until the next call.
func (r *Router) Route(mem memory.Allocator, arrays []arrow.Array, rows int) []int32 {
	clear(column.Resize(&r.leaves, rows))
	for depth := range r.table.levels {
		r.descend(mem, arrays, depth)
	}
	return r.leaves
}

// descend replaces each row's parent, which at first is 0, by its choice at one level.
func (r *Router) descend(mem memory.Allocator, arrays []arrow.Array, depth int) {
	l := &r.table.levels[depth]
	inputs := Pick(arrays, l.columns)
	if l.program != nil {
		result, bad := l.program.Eval(mem, arrays, len(r.leaves))
		defer result.Release()
		for _, b := range bad {
			r.leaves[b.Row] = NoLeaf
		}
		inputs = []arrow.Array{result}
	}
	var keys value.Keys
	hashed := l.method.Hashes()
	if hashed {
		r.hash(l, inputs)
	} else {
		keys = r.encoders[depth].Encode(inputs)
	}
	choosers := r.table.choosers[depth:]
	if depth == 0 && l.method == Range && l.program == nil {
		choosers[0].byRanges(r.leaves, keys, column.Resize(&r.hashes, len(r.leaves)))
		return
	}
	for i, parent := range r.leaves {
		if parent == NoLeaf {
			continue
		}
		var choice int
		if hashed {
			choice = choosers[parent].byHash(r.hashes[i], l.mode)
		} else {
			choice = choosers[parent].byKey(keys.At(i))
		}
		if depth > 0 && choice != NoLeaf {
			choice += r.table.firstLeaf[parent]
		}
		r.leaves[i] = int32(choice)
	}
}

func (r *Router) hash(l *level, inputs []arrow.Array) {
	clear(column.Resize(&r.hashes, len(r.leaves)))
	if !l.takesRemainder() {
		for i, a := range inputs {
			l.types[i].Hash(r.hashes, a, l.mode == Oracle)
		}
		return
	}
	v := column.Of(inputs[0])
	for i, n := range v.Int64s(arrow.IsUnsignedInteger(inputs[0].DataType().ID()), &r.ints) {
		if !v.Null(i) {
			r.hashes[i] = uint64(n)
		}
	}
}

// EncodeKey returns the encoded primary key with the given values. With fewer
// values than the key has columns, it returns the prefix that such keys share.
func (t *Table) EncodeKey(values []value.Datum) ([]byte, error) {
	if len(values) > len(t.key) || slices.Contains(values, value.Null) {
		return nil, t.keyMisfit(len(values))
	}
	return encodeTuple(t.Types(t.key), values, func(types []value.Type) *value.KeyEncoder {
		return value.NewKeyEncoder(types, value.NoNulls)
	})
}

// Locate returns the leaf that would hold the row with a primary key, or NoLeaf if none can, and the encoded key.
func (t *Table) Locate(values []value.Datum) (leaf int, key []byte, _ error) {
	if len(values) != len(t.key) || len(values) == 0 {
		return NoLeaf, nil, t.keyMisfit(len(values))
	}
	arrays := make([]arrow.Array, len(t.def.Columns))
	for i, c := range t.key {
		typ := t.def.Columns[c].Type
		var err error
		if arrays[c], err = typ.Array(values[i]); err != nil {
			// A value that only a wider or finer type can hold is no fault: there is just no such row.
			_, err = typ.Widest().Array(values[i])
			return NoLeaf, nil, err
		}
		if typ.Rounds(values[i]) || arrays[c].IsNull(0) {
			return NoLeaf, nil, nil
		}
	}
	key = value.NewKeyEncoder(t.Types(t.key), value.NoNulls).Encode(Pick(arrays, t.key)).At(0)
	return int(t.NewRouter().Route(memory.DefaultAllocator, arrays, 1)[0]), key, nil
}

func (t *Table) keyMisfit(given int) error {
	return loaderr.New(loaderr.BadArgument, "Table %s has the key (%s): give one value for each column, none of them NULL (got %d)",
		loaderr.Quote(t.def.Name), strings.Join(t.def.Key, ", "), given)
}
