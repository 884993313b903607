package partitionswap

import (
	"cmp"

	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

// A Database is a set of tables. The zero value is MySQL mode's default, test;
// with no name in Oracle mode it is SYS.
type Database struct {
	Mode table.Mode `json:"mode,omitempty"`
	Name string     `json:"name"`
}

// resolved spells out the name of a default database.
func (d Database) resolved() Database {
	return Database{d.Mode, cmp.Or(d.Name, [...]string{table.MySQL: "test", table.Oracle: "SYS"}[d.Mode])}
}

func (d Database) folded() Database { return Database{d.Mode, d.Mode.Fold(d.resolved().Name)} }

// Table names a table in the database.
func (d Database) Table(name string) Name { return Name{d, name} }

// A Name is the full name of a table.
type Name struct {
	Database Database
	Table    string
}

func (n Name) folded() Name { return Name{n.Database.folded(), n.Database.Mode.Fold(n.Table)} }

func (n Name) String() string { return n.Database.resolved().Name + "." + n.Table }

// An entry is a table in one version of the catalog.
type entry struct {
	id       uint64
	database Database
	table    *table.Table
	shape    *rowgroup.Shape
	leaves   []leaf
	// kept lists the loads that can be reverted, oldest first.
	kept []*keptLoad
	// draft is set while the load that creates the table runs. Only that load sees it, and it is not stored.
	draft bool
}

// runs returns all that the table names, kept ones too.
func (e *entry) runs() (runs []run) {
	for _, l := range e.leaves {
		runs = append(runs, l.allRuns()...)
	}
	for _, load := range e.kept {
		for _, l := range load.Before {
			if l != nil {
				runs = append(runs, l.allRuns()...)
			}
		}
	}
	return runs
}

func runSet(runs []run) map[uint64]run {
	set := make(map[uint64]run, len(runs))
	for _, r := range runs {
		set[r.ID] = r
	}
	return set
}

func newEntry(id uint64, database Database, t *table.Table) *entry {
	return &entry{id: id, database: database, table: t, shape: rowgroup.ShapeOf(t), leaves: make([]leaf, len(t.Leaves()))}
}

func (e *entry) name() Name { return e.database.Table(e.table.Name()) }

// A catalog is one version of all definitions and run lists. It never changes once published.
type catalog struct {
	// Both maps are by folded name.
	databases map[Database]Database
	tables    map[Name]*entry
	settings  map[string]string
	lastTable uint64
	sequences []*Sequence
}

func (c *catalog) entry(name Name) (*entry, error) {
	if e := c.tables[name.folded()]; e != nil {
		return e, nil
	}
	return nil, unknownTable(name)
}

func unknownTable(name Name) error {
	return loaderr.New(loaderr.UnknownTable, "Table %s doesn't exist", loaderr.Quote(name.String()))
}

func (c *catalog) database(d Database) (Database, error) {
	if spelled, ok := c.databases[d.folded()]; ok {
		return spelled, nil
	}
	return d, loaderr.New(loaderr.UnknownDatabase, "Unknown database %s", loaderr.Quote(d.resolved().Name))
}

// vacancy returns the database of a name that no table has.
func (c *catalog) vacancy(name Name) (Database, error) {
	if c.tables[name.folded()] != nil {
		return name.Database, loaderr.New(loaderr.TableExists, "Table %s already exists", loaderr.Quote(name.Table))
	}
	return c.database(name.Database)
}
