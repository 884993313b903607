// Package structs moves rows between Go structs and Arrow batches. It uses
// reflection once for each type, and offsets from then on.
package structs

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

type field struct {
	name   string
	column table.Column
	offset uintptr
	// depth counts the embedded structs that the field lies in.
	depth int
	shape
}

// A mapping ties the fields of a row type, a struct or a pointer to one, to columns.
type mapping struct {
	table  *table.Table
	fields []field
	// pointee is the struct, if rows are pointers.
	pointee reflect.Type
}

func mappingOf(row reflect.Type, t *table.Table) (m mapping, _ error) {
	if m.table = t; row.Kind() == reflect.Pointer && row.Elem().Kind() == reflect.Struct {
		row, m.pointee = row.Elem(), row.Elem()
	}
	if row.Kind() != reflect.Struct {
		return m, loaderr.New(loaderr.BadArgument, "Rows must be structs, and %s is not one", row)
	}
	if err := m.addFields(row, field{name: row.String()}); err != nil {
		return m, err
	}
	if len(m.fields) == 0 {
		return m, loaderr.New(loaderr.BadArgument, "Type %s has no exported field", row)
	}
	return m, m.dropShadowed()
}

// addFields maps the fields of a struct that lies at parent, and of those that it embeds.
func (m *mapping) addFields(t reflect.Type, parent field) (err error) {
	for f := range t.Fields() {
		tag := f.Tag.Get("directload")
		at := field{name: parent.name + "." + f.Name, offset: parent.offset + f.Offset, depth: parent.depth + 1}
		embeds := f.Anonymous && tag == ""
		switch {
		case tag == "-":
		case embeds && f.Type.Kind() == reflect.Struct && (hasExportedField(f.Type) || !isMarshaler(f.Type)):
			err = m.addFields(f.Type, at)
		case embeds && f.Type.Kind() == reflect.Pointer && hasExportedField(f.Type.Elem()):
			err = loaderr.New(loaderr.NotSupported, `Field %s is an embedded pointer: embed the struct itself, or tag it directload:"-"`, at.name)
		case f.IsExported():
			err = m.add(at, f, tag)
		case tag != "":
			err = loaderr.New(loaderr.BadArgument, "Field %s has a tag but is not exported: start its name with a capital", at.name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func hasExportedField(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported)
}

func (m *mapping) add(at field, f reflect.StructField, tag string) error {
	i := columnFor(m.table, f.Name, tag)
	if i < 0 {
		return loaderr.New(loaderr.UnknownColumn, `Table %s has no column for field %s: tag it directload:"column", or directload:"-"`, loaderr.Quote(m.table.Name()), at.name)
	}
	if at.column = m.table.Columns()[i]; !at.setType(f.Type, at.column.Type) {
		return loaderr.New(loaderr.NotSupported, `Field %s has type %s, which no column holds: change it, give it MarshalText and UnmarshalText, or tag it directload:"-"`, at.name, f.Type)
	}
	m.fields = append(m.fields, at)
	return nil
}

// dropShadowed leaves each column the outermost of its fields, as Go does for a name.
func (m *mapping) dropShadowed() error {
	slices.SortStableFunc(m.fields, func(a, b field) int { return a.depth - b.depth })
	var kept []field
	for _, f := range m.fields {
		if i := slices.IndexFunc(kept, func(k field) bool { return k.column.ID == f.column.ID }); i < 0 {
			kept = append(kept, f)
		} else if kept[i].depth == f.depth {
			return loaderr.New(loaderr.ColumnRepeated, `Fields %s and %s both go to column %s: tag one directload:"-"`, kept[i].name, f.name, loaderr.Quote(f.column.Name))
		}
	}
	slices.SortStableFunc(kept, func(a, b field) int { return cmp.Compare(a.offset, b.offset) })
	m.fields = kept
	return nil
}

func columnFor(t *table.Table, name, tag string) int {
	if tag != "" {
		name = tag
	}
	if i, err := t.ColumnIndex(name); err == nil {
		return i
	}
	return slices.IndexFunc(t.Columns(), func(c table.Column) bool {
		return strings.EqualFold(c.Name, name) || tag == "" && strings.EqualFold(strings.ReplaceAll(c.Name, "_", ""), name)
	})
}
