package table

import (
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/table/value"
)

// The keys of Arrow metadata.
const (
	typeKey     = "directload.type"
	identityKey = "directload.table"
)

// Schema returns the Arrow schema of the table's rows.
func (t *Table) Schema() *arrow.Schema { return t.schema }

// Owns reports whether schema is the Schema of a table defined just as t is.
func (t *Table) Owns(schema *arrow.Schema) bool {
	if schema == t.schema {
		return true
	}
	identity, _ := schema.Metadata().GetValue(identityKey)
	return identity == t.identity
}

// Field returns the column as an Arrow field, with its type in the metadata.
func (c Column) Field() arrow.Field {
	encoded, _ := json.Marshal(c.Type) // No part of a Type can fail to marshal.
	return arrow.Field{
		Name: c.Name, Type: c.Type.Arrow(), Nullable: !c.NotNull,
		Metadata: arrow.NewMetadata([]string{typeKey}, []string{string(encoded)}),
	}
}

// TypeOf returns the type of the Column that a field was made from, if it was.
func TypeOf(field arrow.Field) (t value.Type, ok bool) {
	encoded, _ := field.Metadata.GetValue(typeKey)
	if json.Unmarshal([]byte(encoded), &t) != nil || t.Check() != nil {
		return t, false
	}
	return t, arrow.TypeEqual(t.Arrow(), field.Type)
}
