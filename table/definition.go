// Package table describes tables: their columns, key and partitions. It does no I/O.
//
//	orders := table.Definition{
//		Name: "orders",
//		Columns: []table.Column{
//			{Name: "id", Type: value.Int64},
//			{Name: "item", Type: value.String, NotNull: true},
//		},
//		Key:          []string{"id"},
//		Partitioning: table.ByRange("id", table.Below("old", 1000), table.Rest("new")),
//	}
package table

import (
	"fmt"
	"strings"

	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// The limits of a table.
const (
	MaxColumns = 4096
	// MaxLeaves is the most last-level partitions; Oracle mode allows MaxOracleLeaves.
	MaxLeaves       = 8192
	MaxOracleLeaves = 65536
	// MaxKeySize is the most bytes of a row's encoded key.
	MaxKeySize = 16 << 10
	// MaxNameLength is the most characters of a name.
	MaxNameLength = 128
)

// A Mode is one of OceanBase's two dialects. It decides whether names match
// in any case, and how NULL and HASH choose a partition.
type Mode uint8

// The modes.
const (
	MySQL Mode = iota
	Oracle
)

// Fold returns the form in which two names are equal if they name the same thing.
func (m Mode) Fold(name string) string {
	if m == Oracle {
		return name
	}
	return strings.ToLower(name)
}

// A Definition is a table as its user describes it.
type Definition struct {
	Name    string   `json:"name"`
	Columns []Column `json:"columns"`
	// Key names the columns of the primary key, which must include those that
	// partition the table. Without a key no row is a duplicate.
	Key          []string     `json:"key,omitempty"`
	Partitioning Partitioning `json:"partitioning,omitzero"`
	Indexes      []Index      `json:"indexes,omitempty"`
	ForeignKeys  []ForeignKey `json:"foreignKeys,omitempty"`
	Checks       []Check      `json:"checks,omitempty"`
	Mode         Mode         `json:"mode,omitempty"`
	Comment      string       `json:"comment,omitempty"`
	// Collation names what SQL gives to text columns that are added later.
	Collation string `json:"collation,omitempty"`
	// FirstID is where the AutoIncrement column of a new table starts; by default at 1.
	FirstID uint64 `json:"firstID,omitempty"`
	// These keep the ID of a dropped column or index from being used again. Leave them to New.
	LastColumnID uint32 `json:"lastColumnID"`
	LastIndexID  uint32 `json:"lastIndexID,omitempty"`
}

// A Column is a name, a type and the rules for missing values.
type Column struct {
	Name string     `json:"name"`
	Type value.Type `json:"type"`
	// NotNull refuses NULL. Key columns always do.
	NotNull bool `json:"notNull,omitempty"`
	// Default fills the column when an input lacks it. DefaultNow fills it with the time of the load.
	Default    value.Datum `json:"default,omitzero"`
	DefaultNow bool        `json:"defaultNow,omitempty"`
	// Each of these three gives the next id to a row that has no value, or NULL. AutoIncrement
	// gives one for 0 too, and counts on from the highest value that the column has been given.
	AutoIncrement bool         `json:"autoIncrement,omitempty"`
	Identity      *Identity    `json:"identity,omitempty"`
	Sequence      SequenceName `json:"sequence,omitzero"`
	Comment       string       `json:"comment,omitempty"`
	// ID is what the column's values are stored under. Leave it zero: New assigns it.
	ID uint32 `json:"id"`
	// Added is set by Definition.AddColumn. Rows from before then have the value Initial.
	Added   bool        `json:"added,omitempty"`
	Initial value.Datum `json:"initial,omitzero"`
}

// A Method is a way to choose a partition.
type Method string

// The methods. Hash takes the remainder of an integer; Key hashes any columns,
// and so does Hash in Oracle mode.
const (
	Range Method = "RANGE"
	List  Method = "LIST"
	Hash  Method = "HASH"
	Key   Method = "KEY"
)

// Hashes is true of the methods whose partitions have no bounds.
func (m Method) Hashes() bool { return m == Hash || m == Key }

// A Scheme chooses among the partitions of one level, by Columns or by an integer Expr.
type Scheme struct {
	Method  Method     `json:"method"`
	Columns []string   `json:"columns,omitempty"`
	Expr    *expr.Node `json:"expr,omitempty"`
}

// Partitioning splits a table. The zero value leaves it whole.
type Partitioning struct {
	By Scheme `json:"by"`
	// Sub, if set, chooses among each partition's Subpartitions.
	Sub        Scheme      `json:"sub,omitzero"`
	Partitions []Partition `json:"partitions"`
}

// A Partition is a name and, for Range and List, the values that it holds.
type Partition struct {
	Name string `json:"name"`
	// Below is the exclusive upper bound of a Range partition. It stops where MAXVALUE starts.
	Below []value.Datum `json:"below,omitempty"`
	// In lists the values, or tuples, of a List partition. With none it is the DEFAULT partition.
	In            [][]value.Datum `json:"in,omitempty"`
	Subpartitions []Partition     `json:"subpartitions,omitempty"`
}

// ByRange partitions by ranges of a column. Make the partitions with Below and Rest.
func ByRange(column string, partitions ...Partition) Partitioning {
	return Partitioning{By: Scheme{Method: Range, Columns: []string{column}}, Partitions: partitions}
}

// ByList partitions by values of a column. Make the partitions with In and Rest.
func ByList(column string, partitions ...Partition) Partitioning {
	return Partitioning{By: Scheme{Method: List, Columns: []string{column}}, Partitions: partitions}
}

// ByHash spreads rows over partitions p0, p1, ... by the remainder of an integer column.
func ByHash(count int, column string) Partitioning {
	return Partitioning{By: Scheme{Method: Hash, Columns: []string{column}}, Partitions: numbered(count)}
}

// ByKey spreads rows over partitions p0, p1, ... by a hash of the columns, or with none, of the key.
func ByKey(count int, columns ...string) Partitioning {
	return Partitioning{By: Scheme{Method: Key, Columns: columns}, Partitions: numbered(count)}
}

func numbered(count int) (partitions []Partition) {
	for i := range min(count, MaxOracleLeaves+1) {
		partitions = append(partitions, Partition{Name: fmt.Sprint("p", i)})
	}
	return partitions
}

// Below is a range partition for the values below a bound that no earlier partition holds.
func Below[T value.Literal](name string, bound T) Partition {
	return Partition{Name: name, Below: []value.Datum{value.Of(bound)}}
}

// In is a list partition.
func In[T value.Literal](name string, first T, more ...T) Partition {
	p := Partition{Name: name}
	for _, v := range append([]T{first}, more...) {
		p.In = append(p.In, []value.Datum{value.Of(v)})
	}
	return p
}

// Rest is the range or list partition for all values that no other holds.
func Rest(name string) Partition { return Partition{Name: name} }

// OnDuplicate says what becomes of rows with equal keys. Stored rows count as
// earlier than all input.
type OnDuplicate uint8

const (
	// Fail keeps the earliest, and makes each later one a bad row.
	Fail OnDuplicate = iota
	// Replace keeps the latest.
	Replace
	// Ignore keeps the earliest.
	Ignore
)
