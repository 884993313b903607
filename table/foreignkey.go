package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// A ForeignKey requires a row in a parent table for each row that has no NULL in Columns.
type ForeignKey struct {
	// Name defaults to the table's, followed by _ibfk_ and a number.
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	// Parent may be the table itself. ParentDatabase defaults to the table's own.
	Parent         string `json:"parent"`
	ParentDatabase string `json:"parentDatabase,omitempty"`
	// ParentColumns are those of the parent's primary key or of one of its unique indexes; by default the former.
	ParentColumns []string `json:"parentColumns,omitempty"`
	// OnDelete and OnUpdate are only kept for SQL to show. Nothing ever cascades.
	OnDelete string `json:"onDelete,omitempty"`
	OnUpdate string `json:"onUpdate,omitempty"`
}

// ForeignKeys returns the foreign keys, which the caller must not change.
func (t *Table) ForeignKeys() []ForeignKey { return t.def.ForeignKeys }

func (t *Table) checkForeignKeys() error {
	def := &t.def
	if len(def.ForeignKeys) > MaxIndexes {
		return loaderr.New(loaderr.TooManyIndexes, "Too many foreign keys: the limit is %d", MaxIndexes)
	}
	for i := range def.ForeignKeys {
		f := &def.ForeignKeys[i]
		for n := 1; f.Name == ""; n++ {
			if name := fmt.Sprintf("%.118s_ibfk_%d", def.Name, n); def.foreignKey(name) < 0 {
				f.Name = name
			}
		}
		if def.foreignKey(f.Name) != i {
			return loaderr.New(loaderr.ForeignKeyRepeated, "Duplicate foreign key constraint name %s", loaderr.Quote(f.Name))
		}
		if _, err := t.keyColumns(f.Columns); err != nil {
			return err
		}
		for _, name := range append([]string{f.Name, f.Parent}, f.ParentColumns...) {
			if err := CheckName(name); err != nil {
				return err
			}
		}
		if len(f.ParentColumns) > 0 && len(f.ParentColumns) != len(f.Columns) {
			return f.countMismatch()
		}
	}
	return nil
}

func (f ForeignKey) countMismatch() error {
	return loaderr.New(loaderr.ForeignKeyMismatch, "Foreign key %s must have as many columns as it references", loaderr.Quote(f.Name))
}

func (d *Definition) foreignKey(name string) int {
	return slices.IndexFunc(d.ForeignKeys, func(f ForeignKey) bool { return d.Mode.same(f.Name, name) })
}

// DropForeignKey removes a foreign key.
func (d *Definition) DropForeignKey(name string) error {
	at := d.foreignKey(name)
	if at < 0 {
		return loaderr.New(loaderr.NoColumnToDrop, "Can't drop foreign key %s: table %s has none of that name", loaderr.Quote(name), loaderr.Quote(d.Name))
	}
	d.ForeignKeys = slices.Delete(d.ForeignKeys, at, at+1)
	return nil
}

// Resolve returns the parent's key that f references, and the child's columns in the order of that key's.
func (f ForeignKey) Resolve(child, parent *Table) (key *Access, columns []int, err error) {
	referenced := parent.key
	if len(f.ParentColumns) > 0 {
		if referenced, err = parent.keyColumns(f.ParentColumns); err != nil {
			return nil, nil, err
		}
	}
	keys := parent.UniqueKeys()
	at := slices.IndexFunc(keys, func(a *Access) bool {
		return slices.Equal(slices.Sorted(slices.Values(a.Columns)), slices.Sorted(slices.Values(referenced)))
	})
	if at < 0 {
		return nil, nil, loaderr.New(loaderr.NoParentKey, "Foreign key %s needs a primary key or unique index on exactly the columns (%s) of table %s",
			loaderr.Quote(f.Name), strings.Trim(loaderr.Quote(strings.Join(f.ParentColumns, ", ")), "'"), loaderr.Quote(parent.Name()))
	}
	if len(referenced) != len(f.Columns) {
		return nil, nil, f.countMismatch()
	}
	for _, p := range keys[at].Columns {
		c, _ := child.ColumnIndex(f.Columns[slices.Index(referenced, p)]) // The child has checked its names.
		if ours, theirs := child.def.Columns[c], parent.def.Columns[p]; !keyedAlike(ours.Type, theirs.Type) {
			return nil, nil, loaderr.New(loaderr.ForeignKeyTypes, "Column %s (%s) and referenced column %s (%s) in foreign key %s are incompatible: give them the same type and collation",
				loaderr.Quote(ours.Name), ours.Type, loaderr.Quote(theirs.Name), theirs.Type, loaderr.Quote(f.Name))
		}
		columns = append(columns, c)
	}
	return keys[at], columns, nil
}

// keyedAlike reports whether equal values of two types have the same key, and go to the same partition.
func keyedAlike(a, b value.Type) bool {
	free := func(t value.Type) bool {
		return t.Class() == value.ClassBytes || t.Class() == value.ClassText && len(t.Members) == 0
	}
	whole := func(t value.Type) bool {
		return t.Class() == value.ClassInteger && t.Kind != value.KindBit && t.Kind != value.KindYear
	}
	if free(a) && free(b) {
		return a.Class() == b.Class() && a.Collation == b.Collation
	}
	return a.Equal(b) || whole(a) && whole(b) && a.Unsigned == b.Unsigned
}
