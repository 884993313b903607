package table

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// A Table is a Definition that has been checked. It never changes, and is safe for concurrent use.
type Table struct {
	def      Definition
	stored   []byte
	byName   map[string]int
	key      []int
	indexes  []*Access
	rules    []*Rule
	numbered []int
	schema   *arrow.Schema
	identity string
	layout
}

// New checks a definition. The table keeps a copy of it.
func New(def Definition) (*Table, error) {
	t := &Table{byName: map[string]int{}}
	names := []string{def.Name}
	for _, c := range def.Columns {
		names = append(names, c.Name)
	}
	for _, name := range names {
		if err := CheckName(name); err != nil {
			return nil, err
		}
	}
	t.def = clone(def)
	for _, step := range []func() error{t.checkColumns, t.checkNumbered, t.checkKey, t.compilePartitions, t.checkIndexes, t.checkForeignKeys, t.compileChecks} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	t.stored, _ = json.Marshal(t.def) // No part of a Definition can fail to marshal.
	t.identity = fmt.Sprintf("%.12x", sha256.Sum256(t.stored))
	fields := make([]arrow.Field, len(t.def.Columns))
	for i, c := range t.def.Columns {
		fields[i] = c.Field()
	}
	metadata := arrow.NewMetadata([]string{identityKey}, []string{t.identity})
	t.schema = arrow.NewSchema(fields, &metadata)
	return t, nil
}

func clone(def Definition) (copied Definition) {
	encoded, _ := json.Marshal(def)
	_ = json.Unmarshal(encoded, &copied)
	return copied
}

// CheckName reports whether a database, table, column or partition can have this name.
func CheckName(name string) error {
	if name == "" || !utf8.ValidString(name) || strings.ContainsRune(name, 0) || utf8.RuneCountInString(name) > MaxNameLength {
		return loaderr.New(loaderr.BadName, "Incorrect name %s: use 1 to %d characters of UTF-8", loaderr.Quote(name), MaxNameLength)
	}
	return nil
}

func (t *Table) checkColumns() error {
	if len(t.def.Columns) == 0 {
		return loaderr.New(loaderr.NoColumns, "A table must have at least one column")
	}
	if len(t.def.Columns) > MaxColumns {
		return loaderr.New(loaderr.TooManyColumns, "Too many columns: the limit is %d", MaxColumns)
	}
	lastID := &t.def.LastColumnID
	for _, c := range t.def.Columns {
		*lastID = max(*lastID, c.ID)
	}
	ids := map[uint32]bool{0: true}
	for i := range t.def.Columns {
		c := &t.def.Columns[i]
		if _, taken := t.byName[t.def.Mode.Fold(c.Name)]; taken {
			return loaderr.New(loaderr.DuplicateColumn, "Duplicate column name %s", loaderr.Quote(c.Name))
		}
		t.byName[t.def.Mode.Fold(c.Name)] = i
		if ids[c.ID] {
			*lastID++
			c.ID = *lastID
		}
		ids[c.ID] = true
		if err := c.check(); err != nil {
			return err
		}
	}
	return nil
}

func (c *Column) check() error {
	if err := c.Type.Check(); err != nil {
		return loaderr.New(loaderr.CodeOf(err), "Column %s: %w", loaderr.Quote(c.Name), err)
	}
	if c.DefaultNow && c.Type.Class() != value.ClassDatetime {
		return loaderr.New(loaderr.BadDefault, "Invalid default for %s: only a DATETIME or TIMESTAMP takes the current time", loaderr.Quote(c.Name))
	}
	if _, err := c.Type.Array(c.Default, c.Initial); err != nil {
		return loaderr.New(loaderr.BadDefault, "Invalid default for %s: %v", loaderr.Quote(c.Name), err)
	}
	return nil
}

func (t *Table) checkKey() (err error) {
	if len(t.def.Key) == 0 {
		return nil
	}
	if t.key, err = t.keyColumns(t.def.Key); err != nil {
		return err
	}
	for _, i := range t.key {
		t.def.Columns[i].NotNull = true
	}
	return nil
}

// keyable resolves the columns of a key or of a partition scheme.
func (t *Table) keyable(names []string) ([]int, error) {
	columns, err := t.ColumnIndexes(names)
	if err != nil {
		return nil, err
	}
	for _, i := range columns {
		if c := t.def.Columns[i]; c.Type.Kind == value.KindJSON {
			return nil, loaderr.New(loaderr.BadKeyType, "JSON column %s cannot be part of a key", loaderr.Quote(c.Name))
		}
	}
	return columns, nil
}

// Name returns the table's name.
func (t *Table) Name() string { return t.def.Name }

// Mode returns the dialect that the table belongs to.
func (t *Table) Mode() Mode { return t.def.Mode }

// Definition returns a copy of the definition, which the caller may change.
func (t *Table) Definition() Definition { return clone(t.def) }

// MarshalJSON returns the Definition as JSON.
func (t *Table) MarshalJSON() ([]byte, error) { return slices.Clone(t.stored), nil }

// Columns returns the columns, which the caller must not change.
func (t *Table) Columns() []Column { return t.def.Columns }

// Key returns the indexes of the primary key's columns, which the caller must not change.
func (t *Table) Key() []int { return t.key }

// ColumnIndex finds a column by name.
func (t *Table) ColumnIndex(name string) (int, error) {
	i, ok := t.byName[t.def.Mode.Fold(name)]
	if !ok {
		return 0, loaderr.New(loaderr.UnknownColumn, "Unknown column %s in table %s", loaderr.Quote(name), loaderr.Quote(t.def.Name))
	}
	return i, nil
}

// ColumnIndexes finds columns by name. None may be named twice.
func (t *Table) ColumnIndexes(names []string) (indexes []int, _ error) {
	for _, name := range names {
		i, err := t.ColumnIndex(name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(indexes, i) {
			return nil, loaderr.New(loaderr.ColumnRepeated, "Column %s is named twice", loaderr.Quote(name))
		}
		indexes = append(indexes, i)
	}
	return indexes, nil
}

// CheckOmitted reports a column that is not among the given names, and that can be neither NULL nor a default.
func (t *Table) CheckOmitted(given []string) error {
	has := map[string]bool{}
	for _, name := range given {
		has[t.def.Mode.Fold(name)] = true
	}
	for _, c := range t.def.Columns {
		// An ENUM falls back on its first member.
		if c.NotNull && c.Default.IsNull() && !c.DefaultNow && !c.Numbered() && c.Type.Kind != value.KindEnum && !has[t.def.Mode.Fold(c.Name)] {
			return loaderr.New(loaderr.NoDefault, "Column %s has no default, and the input does not give it", loaderr.Quote(c.Name))
		}
	}
	return nil
}

// Types returns the types of the columns with the given indexes.
func (t *Table) Types(columns []int) []value.Type {
	types := make([]value.Type, len(columns))
	for i, c := range columns {
		types[i] = t.def.Columns[c].Type
	}
	return types
}

// Describe spells the given columns of a row for a message: their names, and their values.
func (t *Table) Describe(arrays []arrow.Array, columns []int, row int) (names, values string) {
	var nameList, valueList []string
	for _, i := range columns {
		c := t.def.Columns[i]
		nameList, valueList = append(nameList, c.Name), append(valueList, c.Type.Datum(arrays[i], row).String())
	}
	return strings.Join(nameList, ", "), strings.Join(valueList, "-")
}

// Pick returns the arrays with the given indexes.
func Pick(arrays []arrow.Array, columns []int) []arrow.Array {
	picked := make([]arrow.Array, len(columns))
	for i, c := range columns {
		picked[i] = arrays[c]
	}
	return picked
}
