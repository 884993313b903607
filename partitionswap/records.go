package partitionswap

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/table"
)

// The records of the catalog, by the second byte of their keys. Each value is JSON.
const (
	// A table's record is under its id, and sorts before those of its kept loads and of its leaves.
	tableRecord = 't'
	// A label's is under its table's id and its name.
	labelRecord = 'l'
	// A counter's is under the id of its table and column, or of its sequence.
	counterRecord = 'c'
	// There is one rootRecord and one idRecord.
	rootRecord = 'r'
	idRecord   = 'i'
)

type storedRoot struct {
	Databases []Database        `json:"databases"`
	Settings  map[string]string `json:"settings,omitempty"`
	LastTable uint64            `json:"lastTable"`
	Sequences []*Sequence       `json:"sequences,omitempty"`
}

type storedTable[T table.Definition | *table.Table] struct {
	Database   Database `json:"database"`
	Definition T        `json:"definition"`
}

func recordKey(kind byte) []byte { return []byte{byte(rowgroup.Catalog), kind} }

func tableKey(id uint64) []byte { return binary.BigEndian.AppendUint64(recordKey(tableRecord), id) }

func keptKey(e *entry) []byte { return append(tableKey(e.id), '!') }

func leafKey(e *entry, leaf int) []byte {
	return append(append(tableKey(e.id), '/'), e.table.Leaves()[leaf].Name...)
}

func loadCatalog(db *pebble.DB, ids *idReserve) (_ *catalog, err error) {
	iter, err := db.NewIter(&pebble.IterOptions{LowerBound: []byte{byte(rowgroup.Catalog)}, UpperBound: []byte{byte(rowgroup.Catalog) + 1}})
	if err != nil {
		return nil, err
	}
	defer func() {
		if readErr := iter.Close(); readErr != nil {
			err = asCatalogDamage(unreadable{readErr})
		}
	}()
	c := &catalog{databases: map[Database]Database{}, tables: map[Name]*entry{}}
	root := storedRoot{Databases: []Database{Database{Mode: table.MySQL}.resolved(), Database{Mode: table.Oracle}.resolved()}}
	var last *entry
	for iter.First(); iter.Valid() && err == nil; iter.Next() {
		if iter.Key()[1] == labelRecord && !iter.SeekGE(recordKey(labelRecord+1)) {
			break
		}
		switch key := iter.Key(); {
		case key[1] == counterRecord:
			err = json.Unmarshal(iter.Value(), new(uint64))
		case key[1] == idRecord:
			err = json.Unmarshal(iter.Value(), &ids.next)
		case key[1] == rootRecord:
			root = storedRoot{}
			err = json.Unmarshal(iter.Value(), &root)
		case len(key) == len(tableKey(0)):
			if last, err = loadTable(binary.BigEndian.Uint64(key[2:]), iter.Value()); err == nil {
				c.tables[last.name().folded()] = last
			}
		case last == nil || !bytes.HasPrefix(key, tableKey(last.id)):
			err = fmt.Errorf("record %q belongs to no table", key)
		case slices.Equal(key, keptKey(last)):
			err = json.Unmarshal(iter.Value(), &last.kept)
		default:
			err = last.loadLeaf(string(key[len(tableKey(0))+1:]), iter.Value())
		}
	}
	if err != nil {
		return nil, damagedCatalog(err)
	}
	for _, d := range root.Databases {
		c.databases[d.folded()] = d
	}
	c.settings, c.lastTable, c.sequences = root.Settings, root.LastTable, root.Sequences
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

// A recordWriter adds records to a batch, and keeps the first error.
type recordWriter struct {
	batch *pebble.Batch
	err   error
}

func (w *recordWriter) delete(key []byte) { w.err = cmp.Or(w.err, w.batch.Delete(key, nil)) }

func setRecord[T any](w *recordWriter, key []byte, record T) {
	encoded, err := json.Marshal(record)
	w.err = cmp.Or(w.err, err, w.batch.Set(key, encoded, nil))
}

// writeChanges adds to batch the records in which next differs from c, and returns the runs that it no longer names.
func (c *catalog) writeChanges(batch *pebble.Batch, next *catalog) (retired []run, _ error) {
	w := &recordWriter{batch: batch}
	if c.lastTable != next.lastTable || !maps.Equal(c.databases, next.databases) || !maps.Equal(c.settings, next.settings) || !slices.Equal(c.sequences, next.sequences) {
		setRecord(w, recordKey(rootRecord), storedRoot{slices.Collect(maps.Values(next.databases)), next.settings, next.lastTable, next.sequences})
		c.writeDroppedSequences(w, next)
	}
	before, after := c.differing(next), next.differing(c)
	var named []run
	for id, old := range before {
		if retired = append(retired, old.runs()...); after[id] == nil {
			w.writeTable(old, nil)
		}
	}
	for id, now := range after {
		named = append(named, now.runs()...)
		w.writeTable(before[id], now)
	}
	gone := runSet(retired)
	for _, r := range named {
		delete(gone, r.ID)
	}
	return slices.Collect(maps.Values(gone)), w.err
}

// differing returns, by id, the tables that are not the same in other.
func (c *catalog) differing(other *catalog) map[uint64]*entry {
	entries := map[uint64]*entry{}
	for name, e := range c.tables {
		if other.tables[name] != e {
			entries[e.id] = e
		}
	}
	return entries
}

// writeTable records the change from old to now, either of which may be nil.
func (w *recordWriter) writeTable(old, now *entry) {
	if now != nil && now.draft {
		return
	}
	redefined := old == nil || now == nil || old.draft || old.table != now.table
	if old != nil && redefined {
		w.err = cmp.Or(w.err, w.batch.DeleteRange(tableKey(old.id), tableKey(old.id+1), nil))
	}
	if now == nil {
		w.err = cmp.Or(w.err, w.batch.DeleteRange(labelKey(old.id, ""), labelKey(old.id+1, ""), nil))
		w.deleteCounters(old.id)
		return
	}
	if redefined {
		setRecord(w, tableKey(now.id), storedTable[*table.Table]{now.database, now.table})
		old = &entry{leaves: make([]leaf, len(now.leaves))}
	}
	if !slices.Equal(old.kept, now.kept) {
		setRecord(w, keptKey(now), now.kept)
	}
	for i, l := range now.leaves {
		switch {
		case l.equal(old.leaves[i]):
		case len(l.Runs) == 0:
			w.delete(leafKey(now, i))
		default:
			setRecord(w, leafKey(now, i), l)
		}
	}
}
