package partitionswap

import (
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/table"
)

// A run is a key range of its own, under an id that is never reused.
type run struct {
	ID uint64 `json:"id"`
	// Logged runs have a key for each row. The newest run of a leaf, if logged, takes further rows.
	Logged bool  `json:"logged,omitempty"`
	Rows   int64 `json:"rows"`
	Bytes  int64 `json:"bytes"`
	// unwritten holds the rows of a hidden run that is still in memory.
	unwritten *pebble.Batch
}

// A leaf is the state of a last-level partition. It is replaced, never changed.
type leaf struct {
	Runs []run `json:"runs"`
	// Rows counts the rows that a reader sees.
	Rows int64 `json:"rows"`
	// Indexes holds each index by its id, as a leaf whose rows are entries.
	Indexes map[uint32]leaf `json:"indexes,omitempty"`
}

// A leaf's parts are its rows and, by their ids, its indexes.
const rowsPart = 0

func (l leaf) part(id uint32) leaf {
	if id == rowsPart {
		return l
	}
	return l.Indexes[id]
}

func (l leaf) withPart(id uint32, part leaf) leaf {
	if id == rowsPart {
		return leaf{part.Runs, part.Rows, l.Indexes}
	}
	indexes := map[uint32]leaf{}
	maps.Copy(indexes, l.Indexes)
	indexes[id], l.Indexes = part, indexes
	return l
}

// allRuns returns the runs of all parts.
func (l leaf) allRuns() []run {
	runs := slices.Clip(l.Runs)
	for _, index := range l.Indexes {
		runs = append(runs, index.Runs...)
	}
	return runs
}

func (l leaf) equal(other leaf) bool {
	return slices.Equal(l.Runs, other.Runs) && maps.EqualFunc(l.Indexes, other.Indexes, leaf.equal)
}

// indexedAs returns a leaf of one table with just the indexes that another has too, under that one's ids.
func (l leaf) indexedAs(from, to *table.Table, sameColumn func(from, to int) bool) leaf {
	next := leaf{Runs: l.Runs, Rows: l.Rows}
	left := slices.Clone(from.Indexes())
	for _, wanted := range to.Indexes() {
		at := slices.IndexFunc(left, func(a *table.Access) bool { return slices.EqualFunc(a.Columns, wanted.Columns, sameColumn) })
		if at < 0 {
			continue
		}
		if index, built := l.Indexes[left[at].ID]; built {
			next = next.withPart(wanted.ID, index)
		}
		left = slices.Delete(left, at, at+1)
	}
	return next
}

func (e *entry) parts() []uint32 {
	parts := []uint32{rowsPart}
	for _, index := range e.table.Indexes() {
		parts = append(parts, index.ID)
	}
	return parts
}

func (e *entry) index(id uint32) *table.Access {
	indexes := e.table.Indexes()
	return indexes[slices.IndexFunc(indexes, func(a *table.Access) bool { return a.ID == id })]
}

func (e *entry) shapeOf(part uint32) *rowgroup.Shape {
	if part == rowsPart {
		return e.shape
	}
	return rowgroup.IndexShape
}
