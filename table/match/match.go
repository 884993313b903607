// Package match pairs the names that a file brings with the columns of a table:
// those of its header, schema or keys, and the key=value folders of its path.
package match

import (
	"slices"
	"strings"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

// Rules say how far a file may differ from its table. The zero value allows no difference.
type Rules struct {
	// DropUnknown passes over columns that the table lacks. Otherwise they are loaderr.UnknownColumn.
	DropUnknown bool
	// AllowMissing gives their defaults to columns that the file lacks. Otherwise they are loaderr.NoDefault.
	AllowMissing bool
}

// Dropped stands for the column of a name that goes to none.
const Dropped = -1

// Column returns the index of the column with a name, or failing that of the
// only one that differs from it just in case or outer spaces, or Dropped.
func Column(t *table.Table, name string) int {
	if i, err := t.ColumnIndex(name); err == nil {
		return i
	}
	name, found := strings.TrimSpace(name), Dropped
	for i, c := range t.Columns() {
		if !strings.EqualFold(strings.TrimSpace(c.Name), name) {
			continue
		}
		if found != Dropped {
			return Dropped
		}
		found = i
	}
	return found
}

// File returns the Column of each of a file's names. A column that the file's path gives is not missing, nor is one that gives ids.
func (r Rules) File(t *table.Table, file string, names []string) ([]int, error) {
	columns, given := make([]int, len(names)), make([]bool, len(t.Columns()))
	for i, name := range names {
		c, err := r.Name(t, name)
		if err == nil && c != Dropped && given[c] {
			err = loaderr.New(loaderr.ColumnRepeated, "Both %s and %s name column %s: rename one",
				loaderr.Quote(names[slices.Index(columns, c)]), loaderr.Quote(name), loaderr.Quote(t.Columns()[c].Name))
		}
		if err != nil {
			err.File = file
			return nil, err
		}
		if columns[i] = c; c != Dropped {
			given[c] = true
		}
	}
	if err := r.Complete(t, file, given); err != nil {
		return nil, err
	}
	return columns, nil
}

// Name is Column, with an error that has no place yet if the name may not be dropped.
func (r Rules) Name(t *table.Table, name string) (int, *loaderr.Error) {
	c := Column(t, name)
	if c == Dropped && !r.DropUnknown {
		return c, loaderr.New(loaderr.UnknownColumn, "Table %s has no column %s", loaderr.Quote(t.Name()), loaderr.Quote(name))
	}
	return c, nil
}

// Complete checks that a file, which has the given columns of t, lacks none that it needs.
func (r Rules) Complete(t *table.Table, file string, given []bool) *loaderr.Error {
	given = slices.Clone(given)
	for _, s := range Segments(file) {
		if c := Column(t, s.Key); c != Dropped {
			given[c] = true
		}
	}
	var missing []string
	for i, c := range t.Columns() {
		if !given[i] && !r.AllowMissing && !c.Numbered() {
			missing = append(missing, loaderr.Quote(c.Name))
		}
	}
	if len(missing) == 0 {
		return nil
	}
	err := loaderr.New(loaderr.NoDefault, "The file lacks column %s of table %s", strings.Join(missing, ", "), loaderr.Quote(t.Name()))
	err.File = file
	return err
}
