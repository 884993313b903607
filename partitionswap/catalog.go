package partitionswap

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2"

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

// A run is a key range of its own, under an id that is never reused.
type run struct {
	ID uint64 `json:"id"`
	// Logged runs have a key for each row. The newest run of a leaf, if logged, takes further rows.
	Logged bool  `json:"logged,omitempty"`
	Rows   int64 `json:"rows"`
	Bytes  int64 `json:"bytes"`
}

// A leaf is the state of a last-level partition. It is replaced, never changed.
type leaf struct {
	Runs []run `json:"runs"`
	// Rows counts the rows that a reader sees.
	Rows int64 `json:"rows"`
}

// An entry is a table in one version of the catalog.
type entry struct {
	id       uint64
	database Database
	table    *table.Table
	shape    *rowgroup.Shape
	leaves   []leaf
}

func newEntry(id uint64, database Database, t *table.Table) *entry {
	return &entry{id, database, t, rowgroup.ShapeOf(t), make([]leaf, len(t.Leaves()))}
}

func (e *entry) name() Name { return e.database.Table(e.table.Name()) }

// A catalog is one version of all definitions and run lists. It never changes once published.
type catalog struct {
	// Both maps are by folded name.
	databases map[Database]Database
	tables    map[Name]*entry
	settings  map[string]string
	lastTable uint64
}

func (c *catalog) entry(name Name) (*entry, error) {
	if e := c.tables[name.folded()]; e != nil {
		return e, nil
	}
	return nil, loaderr.New(loaderr.UnknownTable, "Table %s doesn't exist", loaderr.Quote(name.String()))
}

func (c *catalog) database(d Database) (Database, error) {
	if spelled, ok := c.databases[d.folded()]; ok {
		return spelled, nil
	}
	return d, loaderr.New(loaderr.UnknownDatabase, "Unknown database %s", loaderr.Quote(d.resolved().Name))
}

// The records of the catalog, by the second byte of their keys. Each value is JSON.
const (
	// A table's record is under its id, and sorts before those of its leaves, which add their names.
	tableRecord = 't'
	// There is one rootRecord and one idRecord.
	rootRecord = 'r'
	idRecord   = 'i'
)

type storedRoot struct {
	Databases []Database        `json:"databases"`
	Settings  map[string]string `json:"settings,omitempty"`
	LastTable uint64            `json:"lastTable"`
}

type storedTable[T table.Definition | *table.Table] struct {
	Database   Database `json:"database"`
	Definition T        `json:"definition"`
}

func recordKey(kind byte) []byte { return []byte{byte(rowgroup.Catalog), kind} }

func tableKey(id uint64) []byte { return binary.BigEndian.AppendUint64(recordKey(tableRecord), id) }

func leafKey(e *entry, leaf int) []byte {
	return append(append(tableKey(e.id), '/'), e.table.Leaves()[leaf].Name...)
}

func loadCatalog(db *pebble.DB, ids *idReserve) (_ *catalog, err error) {
	iter, err := db.NewIter(&pebble.IterOptions{LowerBound: []byte{byte(rowgroup.Catalog)}, UpperBound: []byte{byte(rowgroup.Catalog) + 1}})
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, iter.Close()) }()
	c := &catalog{databases: map[Database]Database{}, tables: map[Name]*entry{}}
	root := storedRoot{Databases: []Database{Database{Mode: table.MySQL}.resolved(), Database{Mode: table.Oracle}.resolved()}}
	var last *entry
	for iter.First(); iter.Valid() && err == nil; iter.Next() {
		switch key := iter.Key(); {
		case key[1] == idRecord:
			err = json.Unmarshal(iter.Value(), &ids.next)
		case key[1] == rootRecord:
			root = storedRoot{}
			err = json.Unmarshal(iter.Value(), &root)
		case len(key) == len(tableKey(0)):
			if last, err = loadTable(binary.BigEndian.Uint64(key[2:]), iter.Value()); err == nil {
				c.tables[last.name().folded()] = last
			}
		default:
			err = last.loadLeaf(string(key[len(tableKey(0))+1:]), iter.Value())
		}
	}
	if err != nil {
		return nil, loaderr.New(loaderr.Corrupt, "The catalog is damaged: %w", err)
	}
	for _, d := range root.Databases {
		c.databases[d.folded()] = d
	}
	c.settings, c.lastTable = root.Settings, root.LastTable
	return c, nil
}

func loadTable(id uint64, record []byte) (*entry, error) {
	var stored storedTable[table.Definition]
	if err := json.Unmarshal(record, &stored); err != nil {
		return nil, err
	}
	t, err := table.New(stored.Definition)
	if err != nil {
		return nil, err
	}
	return newEntry(id, stored.Database, t), nil
}

func (e *entry) loadLeaf(name string, record []byte) error {
	index := 0
	if name != "" {
		leaves, err := e.table.LeavesOf(name)
		if err != nil {
			return err
		}
		index = leaves[0]
	}
	return json.Unmarshal(record, &e.leaves[index])
}

// writeChanges adds to batch the records in which next differs from c, and returns the runs that it no longer names.
func (c *catalog) writeChanges(batch *pebble.Batch, next *catalog) (retired []run, err error) {
	set := func(key, record []byte, marshalErr error) { err = cmp.Or(err, marshalErr, batch.Set(key, record, nil)) }
	if c.lastTable != next.lastTable || !maps.Equal(c.databases, next.databases) || !maps.Equal(c.settings, next.settings) {
		record, marshalErr := json.Marshal(storedRoot{slices.Collect(maps.Values(next.databases)), next.settings, next.lastTable})
		set(recordKey(rootRecord), record, marshalErr)
	}
	dropped := map[uint64]run{}
	for name, old := range c.tables {
		now := next.tables[name]
		if now == old {
			continue
		}
		redefined := now == nil || now.table != old.table
		if redefined {
			err = cmp.Or(err, batch.Delete(tableKey(old.id), nil))
		}
		for i, l := range old.leaves {
			if len(l.Runs) > 0 && (redefined || !slices.Equal(l.Runs, now.leaves[i].Runs)) {
				err = cmp.Or(err, batch.Delete(leafKey(old, i), nil))
				for _, r := range l.Runs {
					dropped[r.ID] = r
				}
			}
		}
	}
	for name, now := range next.tables {
		old := c.tables[name]
		if now == old {
			continue
		}
		redefined := old == nil || now.table != old.table
		if redefined {
			record, marshalErr := json.Marshal(storedTable[*table.Table]{now.database, now.table})
			set(tableKey(now.id), record, marshalErr)
		}
		for i, l := range now.leaves {
			if len(l.Runs) > 0 && (redefined || !slices.Equal(l.Runs, old.leaves[i].Runs)) {
				record, marshalErr := json.Marshal(l)
				set(leafKey(now, i), record, marshalErr)
				for _, r := range l.Runs {
					delete(dropped, r.ID)
				}
			}
		}
	}
	return slices.Collect(maps.Values(dropped)), err
}
