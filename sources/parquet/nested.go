package parquet

import (
	"bytes"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/jsontext"
	"github.com/directload/directload/table/value"
)

// A speller appends value i of an array.
type speller func(dst []byte, i int) []byte

// A nesting spells the lists, maps and structs of one array as JSON.
type nesting struct {
	mem memory.Allocator
	// leaves are those that the walk has yet to come to.
	leaves []leaf
	made   []arrow.Array
}

// toJSON returns nested values as text. leaves starts with the first of theirs.
func toJSON(mem memory.Allocator, a arrow.Array, leaves []leaf) arrow.Array {
	n := nesting{mem: mem, leaves: leaves}
	defer func() { column.Release(n.made) }()
	return spelled(mem, a, n.value(a))
}

func (n *nesting) value(a arrow.Array) speller {
	spell := n.present(a)
	return func(dst []byte, i int) []byte {
		if a.DataType().ID() == arrow.NULL || a.IsNull(i) {
			return append(dst, "null"...)
		}
		return spell(dst, i)
	}
}

func (n *nesting) present(a arrow.Array) speller {
	switch a := a.(type) {
	case *array.Map:
		key, item := n.value(a.Keys()), n.value(a.Items())
		return sequence('{', '}', a, func(dst []byte, i int) []byte {
			start := len(dst)
			if dst = key(dst, i); dst[start] != '"' {
				dst = jsontext.AppendString(dst[:start], bytes.Clone(dst[start:]))
			}
			return item(append(dst, ':'), i)
		})
	case array.ListLike:
		return sequence('[', ']', a, n.value(a.ListValues()))
	case *array.Struct:
		return n.object(a)
	}
	l := n.leaves[0]
	n.leaves = n.leaves[1:]
	return n.scalar(a, l)
}

func sequence(open, end byte, list array.ListLike, element speller) speller {
	return func(dst []byte, i int) []byte {
		dst = append(dst, open)
		from, to := list.ValueOffsets(i)
		for at := from; at < to; at++ {
			if at > from {
				dst = append(dst, ',')
			}
			dst = element(dst, int(at))
		}
		return append(dst, end)
	}
}

func (n *nesting) object(a *array.Struct) speller {
	fields, members := a.DataType().(*arrow.StructType).Fields(), make([]speller, a.NumField())
	for i := range members {
		members[i] = n.value(a.Field(i))
	}
	return func(dst []byte, row int) []byte {
		dst = append(dst, '{')
		for i, member := range members {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = member(append(jsontext.AppendString(dst, fields[i].Name), ':'), row)
		}
		return append(dst, '}')
	}
}

func (n *nesting) scalar(a arrow.Array, l leaf) speller {
	if booleans, ok := a.(*array.Boolean); ok {
		return func(dst []byte, i int) []byte { return strconv.AppendBool(dst, booleans.Value(i)) }
	}
	flat := l.flat(n.mem, a)
	// A scalar always has a spelling, and Bytes refuses none that a page can hold.
	texts, _, _ := value.Bytes.Cast(n.mem, flat, value.Options{})
	n.made = append(n.made, flat, texts)
	v := column.Of(texts)
	switch class := l.typ.Class(); {
	case class == value.ClassBytes:
		return func(dst []byte, i int) []byte { return jsontext.AppendBytes(dst, v.Bytes(i)) }
	case class == value.ClassInteger, class == value.ClassDecimal, class == value.ClassFloat, l.typ.Kind == value.KindJSON:
		return func(dst []byte, i int) []byte { return append(dst, v.Bytes(i)...) }
	}
	return func(dst []byte, i int) []byte { return jsontext.AppendString(dst, v.Bytes(i)) }
}
