package table

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// MaxIndexes is the most indexes of a table, and also the most foreign keys.
const MaxIndexes = 128

// An Index finds rows by other columns than the primary key.
type Index struct {
	// Name defaults to that of the first column.
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	// Unique allows one row for each value that has no NULL in it.
	Unique bool `json:"unique,omitempty"`
	// Global lets a unique index do without the partitioning columns. A load then locks all partitions.
	Global  bool   `json:"global,omitempty"`
	Comment string `json:"comment,omitempty"`
	// ID is what the index is stored under. Leave it zero: New assigns it.
	ID uint32 `json:"id"`
}

// PrimaryName is what messages call the primary key. No index has that name.
const PrimaryName = "PRIMARY"

// An Access is a way to find rows by value: the primary key, or an Index that has been checked.
type Access struct {
	// ID is 0 for the primary key.
	ID      uint32
	Name    string
	Columns []int
	Unique  bool
	// Spans is set if rows with equal values may lie in different partitions.
	Spans bool

	types []value.Type
	nulls value.Nulls
}

// NewEncoder returns an encoder for arrays of the Columns, or of the first of them.
func (a *Access) NewEncoder() *value.KeyEncoder { return value.NewKeyEncoder(a.types, a.nulls) }

// Encode returns the prefix that the values share which start with the given ones.
func (a *Access) Encode(values []value.Datum) ([]byte, error) {
	if len(values) > len(a.Columns) || a.nulls == value.NoNulls && slices.Contains(values, value.Null) {
		return nil, loaderr.New(loaderr.BadArgument, "Index %s has %d columns: give at most one value for each, and NULL only where one can hold it", loaderr.Quote(a.Name), len(a.Columns))
	}
	return encodeTuple(a.types, values, func(types []value.Type) *value.KeyEncoder { return value.NewKeyEncoder(types, a.nulls) })
}

// Indexes matches the Indexes of the Definition. The caller must not change them.
func (t *Table) Indexes() []*Access { return t.indexes }

// Index finds an index by name.
func (t *Table) Index(name string) (*Access, error) {
	if i := slices.IndexFunc(t.indexes, func(a *Access) bool { return t.def.Mode.same(a.Name, name) }); i >= 0 {
		return t.indexes[i], nil
	}
	return nil, loaderr.New(loaderr.UnknownIndex, "Key %s doesn't exist in table %s", loaderr.Quote(name), loaderr.Quote(t.def.Name))
}

// UniqueKeys returns the primary key, if there is one, and then the unique indexes.
func (t *Table) UniqueKeys() (keys []*Access) {
	if len(t.key) > 0 {
		keys = append(keys, t.access(Index{Name: PrimaryName, Unique: true}, t.key))
	}
	for _, a := range t.indexes {
		if a.Unique {
			keys = append(keys, a)
		}
	}
	return keys
}

func (t *Table) access(index Index, columns []int) *Access {
	a := &Access{ID: index.ID, Name: index.Name, Columns: columns, Unique: index.Unique, types: t.Types(columns)}
	a.Spans = slices.ContainsFunc(t.PartitionColumns(), func(c int) bool { return !slices.Contains(columns, c) })
	if slices.ContainsFunc(columns, func(c int) bool { return !t.def.Columns[c].NotNull }) {
		a.nulls = value.NullsFirst
	}
	return a
}

func (m Mode) same(a, b string) bool { return m.Fold(a) == m.Fold(b) }

func (t *Table) checkIndexes() error {
	def := &t.def
	if len(def.Indexes) > MaxIndexes {
		return loaderr.New(loaderr.TooManyIndexes, "Too many indexes: the limit is %d", MaxIndexes)
	}
	taken := func(name string) bool {
		return def.Mode.same(name, PrimaryName) || slices.ContainsFunc(def.Indexes, func(x Index) bool { return def.Mode.same(x.Name, name) })
	}
	for _, index := range def.Indexes {
		def.LastIndexID = max(def.LastIndexID, index.ID)
	}
	for i := range def.Indexes {
		index := &def.Indexes[i]
		columns, err := t.keyColumns(index.Columns)
		if err != nil {
			return err
		}
		for n, first := 1, def.Columns[columns[0]].Name; index.Name == ""; n++ {
			if name := numberedName(first, n); !taken(name) {
				index.Name = name
			}
		}
		if _, err := t.Index(index.Name); err == nil || def.Mode.same(index.Name, PrimaryName) {
			return loaderr.New(loaderr.IndexRepeated, "Duplicate key name %s", loaderr.Quote(index.Name))
		}
		if index.ID == 0 || slices.ContainsFunc(t.indexes, func(a *Access) bool { return a.ID == index.ID }) {
			def.LastIndexID++
			index.ID = def.LastIndexID
		}
		a := t.access(*index, columns)
		if a.Unique && a.Spans && !index.Global {
			err = loaderr.New(loaderr.KeyLacksPartition, "Unique index %s must include all partitioning columns, or be GLOBAL", loaderr.Quote(index.Name))
		}
		if err = cmp.Or(CheckName(index.Name), err); err != nil {
			return err
		}
		t.indexes = append(t.indexes, a)
	}
	return nil
}

func numberedName(name string, n int) string {
	if n == 1 {
		return name
	}
	return fmt.Sprintf("%.120s_%d", name, n)
}

// keyColumns resolves the columns of any kind of key.
func (t *Table) keyColumns(names []string) ([]int, error) {
	if len(names) == 0 {
		return nil, loaderr.New(loaderr.UnknownKeyColumn, "An index or foreign key needs at least one column")
	}
	for _, name := range names {
		if _, err := t.ColumnIndex(name); err != nil {
			return nil, loaderr.New(loaderr.UnknownKeyColumn, "Key column %s doesn't exist in table %s", loaderr.Quote(name), loaderr.Quote(t.def.Name))
		}
	}
	return t.keyable(names)
}

// DropIndex removes an index.
func (d *Definition) DropIndex(name string) error {
	at := slices.IndexFunc(d.Indexes, func(x Index) bool { return d.Mode.same(x.Name, name) })
	if at < 0 {
		return loaderr.New(loaderr.NoColumnToDrop, "Can't drop index %s: table %s has none of that name", loaderr.Quote(name), loaderr.Quote(d.Name))
	}
	d.Indexes = slices.Delete(d.Indexes, at, at+1)
	return nil
}

// LongestValue is the most bytes of an encoded value that an index stores as they are.
const LongestValue = 992

// Stored returns an encoded value as it is filed: of a long one, the start and a hash of the whole.
func (a *Access) Stored(encoded []byte) []byte {
	if len(encoded) <= LongestValue || a.ID == 0 && len(encoded) <= MaxKeySize {
		return encoded
	}
	sum := sha256.Sum256(encoded)
	return slices.Concat(encoded[:LongestValue], sum[:])
}

// Duplicate returns the error of a row that has another's value in a unique key. detail says where that is, and what to do.
func Duplicate(key, values, detail string) *loaderr.Error {
	if most := 200; len(values) > most {
		values = values[:most] + "..."
	}
	return loaderr.New(loaderr.DuplicateKey, "Duplicate entry %s for key %s: %s", loaderr.Quote(values), loaderr.Quote(key), detail)
}
