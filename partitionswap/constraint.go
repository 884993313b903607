package partitionswap

import (
	"bytes"
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A Constraint is a unique key or a foreign key: columns of a table, and the key
// in which their values must not be, or must be. It is safe for concurrent use.
type Constraint struct {
	Name    string
	Columns []int
	// Foreign is nil for a unique key.
	Foreign *table.ForeignKey
	// Key is the unique key itself, or the parent's. It is nil if the parent is missing.
	Key *table.Access
	// Own is set if Key belongs to the same table.
	Own bool

	// holder is the table that has Key.
	holder state
}

func (st state) uniqueKey(key *table.Access) *Constraint {
	return &Constraint{Name: key.Name, Columns: key.Columns, Key: key, Own: true, holder: st}
}

func (c *Constraint) in(holder state) *Constraint {
	other := *c
	other.holder = holder
	return &other
}

// Find calls found for each stored row that has one of some values, which are in rising order and of one group.
func (c *Constraint) Find(ctx context.Context, group int, values value.Keys, found func(i, leaf int, rowKey []byte)) error {
	if c.Key == nil {
		return nil
	}
	end := group + 1
	if c.Key.Spans {
		end = len(c.holder.leaves)
	}
	for leaf := group; leaf < end; leaf++ {
		if c.holder.leaves[leaf].Rows == 0 {
			continue
		}
		if err := c.holder.reader(leaf, c.Key.ID).find(ctx, values, func(i int, rowKey []byte) { found(i, leaf, rowKey) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *leafReader) find(ctx context.Context, values value.Keys, found func(i int, rowKey []byte)) error {
	if r.part == rowsPart {
		stored, err := r.has(values)
		for i, has := range stored {
			if has {
				found(i, values.At(i))
			}
		}
		return err
	}
	first := 0
	return r.merge(ctx, chunkRequest{mem: column.Pool, fields: rowgroup.IndexShape.Fields, only: &values}, func(arrays []arrow.Array, rows int) error {
		entries := column.Of(arrays[0])
		for row := range rows {
			v, rowKey := rowgroup.Entry(entries.Bytes(row)).Parts()
			first = firstFrom(values, first, v)
			for i := first; i < values.Len() && bytes.Equal(values.At(i), v); i++ {
				found(i, rowKey)
			}
		}
		return nil
	}, nil)
}

// Values gives a constraint's value for each row of a batch. It serves one goroutine.
type Values struct {
	constraint *Constraint
	encoder    *value.KeyEncoder
	router     *table.Router

	encoded  value.Keys
	groups   []int32
	nullable []column.View
}

// NewValues returns Values that are ready for Reset.
func (c *Constraint) NewValues() *Values {
	v := &Values{constraint: c}
	if c.Key == nil {
		return v
	}
	if v.encoder = c.Key.NewEncoder(); !c.Key.Spans && len(c.holder.leaves) > 1 {
		v.router = c.holder.table.NewRouter()
	}
	return v
}

// Reset takes arrays of the constraint's Columns, or of its Key's.
func (v *Values) Reset(arrays []arrow.Array) {
	if v.nullable = withNulls(arrays); v.encoder != nil {
		v.encoded = v.encoder.Encode(arrays)
	}
	if v.router != nil {
		all := make([]arrow.Array, len(v.constraint.holder.table.Columns()))
		for i, c := range v.constraint.Key.Columns {
			all[c] = arrays[i]
		}
		v.groups = v.router.Route(column.Pool, all, arrays[0].Len())
	}
}

// At returns a row's value, and a group that all equal values share. A value with a NULL in it does not count.
func (v *Values) At(row int) (encoded []byte, group int, counts bool) {
	if v.router != nil {
		group = int(max(v.groups[row], 0))
	}
	if v.encoder != nil {
		encoded = v.constraint.Key.Stored(v.encoded.At(row))
	}
	return encoded, group, !anyNull(v.nullable, row)
}

// Broken returns the error of a row of table t that breaks the constraint. detail ends that of a unique key.
func (c *Constraint) Broken(t *table.Table, arrays []arrow.Array, row int, detail string) (err *loaderr.Error) {
	names, values := t.Describe(arrays, c.Columns, row)
	switch {
	case c.Foreign == nil:
		err = table.Duplicate(c.Name, values, detail)
	case c.Key == nil:
		err = loaderr.New(loaderr.NoParentRow, "Cannot add a child row: foreign key %s references table %s, which doesn't exist", loaderr.Quote(c.Name), loaderr.Quote(c.Foreign.Parent))
	default:
		err = loaderr.New(loaderr.NoParentRow, "Cannot add a child row: foreign key %s finds no row in table %s with this value; load the parent first", loaderr.Quote(c.Name), loaderr.Quote(c.Foreign.Parent))
	}
	err.Column, err.Value = names, values
	return err
}
