package directload_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"pgregory.net/rapid"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A keyedRow is a row of the model's table. -1 is NULL, and serial tells all rows apart.
type keyedRow [6]int

const (
	colID = iota
	colLocal
	colGlobal
	colParent
	colBoss
	colSerial
)

var keyedColumns = []string{"id", "local", "global", "parent", "boss", "serial"}

// spell makes global a text that may be longer than an index stores, and whose case does not count.
func (r keyedRow) spell(column int) string {
	switch {
	case r[column] < 0:
		return `\N`
	case column == colGlobal:
		return fmt.Sprint(strings.Repeat([]string{"g", "G"}[r[colSerial]%2], 1+r[column]%7/6*600), r[column])
	}
	return fmt.Sprint(r[column])
}

// A keyedModel is a table with two unique indexes, a parent, itself as a parent and a child, as a list of rows.
type keyedModel struct {
	keyed, self   bool
	leaves        int
	spread, count int
	rows          []keyedRow
	// referenced are the values of global that the child has.
	referenced []int
}

func (m *keyedModel) create(t *rapid.T, db *directload.DB) {
	def := table.Definition{
		Name: "t",
		Indexes: []table.Index{
			{Name: "global", Columns: []string{"global"}, Unique: true, Global: true},
			{Name: "local", Columns: []string{"local", "id"}, Unique: true},
			{Name: "plain", Columns: []string{"parent"}},
		},
		ForeignKeys: []table.ForeignKey{{Columns: []string{"parent"}, Parent: "parents"}},
	}
	for _, name := range keyedColumns {
		def.Columns = append(def.Columns, table.Column{Name: name, Type: value.Int32})
	}
	def.Columns[colGlobal].Type = value.Type{Kind: value.KindVarchar, Length: 700, Collation: value.GeneralCI}
	if m.keyed {
		def.Key = []string{"id"}
	}
	if m.leaves > 1 {
		def.Partitioning = table.ByHash(m.leaves, "id")
	} else {
		def.Indexes[1].Columns = []string{"local"}
	}
	if m.self {
		def.ForeignKeys = append(def.ForeignKeys, table.ForeignKey{Columns: []string{"boss"}, Parent: "t"})
	}
	id := table.Column{Name: "id", Type: value.Int64}
	testkit.Check(t, cmp.Or(
		db.CreateTable(table.Definition{Name: "parents", Columns: []table.Column{id}, Key: []string{"id"}, Partitioning: table.ByKey(3)}),
		db.CreateTable(def),
		db.CreateTable(table.Definition{
			Name: "child", Columns: def.Columns[colGlobal : colGlobal+1],
			ForeignKeys: []table.ForeignKey{{Columns: []string{"global"}, Parent: "t", ParentColumns: []string{"global"}}},
		})))
	_, err := db.Load(context.Background(), "parents", csv("0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n"), nil)
	testkit.Check(t, err)
}

// values returns the row's value in each unique key, where it has one.
func (m *keyedModel) values(r keyedRow) (values [][3]int) {
	if m.keyed {
		values = append(values, [3]int{0, r[colID]})
	}
	if r[colGlobal] >= 0 {
		values = append(values, [3]int{1, r[colGlobal]})
	}
	if r[colLocal] >= 0 {
		values = append(values, [3]int{2, r[colLocal], r[colID] * min(m.leaves-1, 1)})
	}
	return values
}

type keyedOutcome struct {
	rows   []keyedRow
	counts pipeline.Counts
	bad    []string
	// parents are the ids that a boss may have.
	parents map[int]bool
	orphans map[int]bool
}

// insert adds rows one at a time. orphans are the lines whose boss is known to be missing.
func (m *keyedModel) insert(stored, rows []keyedRow, leaves []int, mode table.OnDuplicate, orphans map[int]bool) keyedOutcome {
	o, holders, live := keyedOutcome{parents: map[int]bool{}, orphans: orphans}, map[[3]int]keyedRow{}, map[keyedRow]bool{}
	put := func(r keyedRow) {
		for _, v := range m.values(r) {
			holders[v] = r
		}
		live[r], o.parents[r[colID]] = true, true
	}
	for _, r := range stored {
		put(r)
	}
	for line, r := range rows {
		var others []keyedRow
		for _, v := range m.values(r) {
			if holder := holders[v]; live[holder] && !slices.Contains(others, holder) {
				others = append(others, holder)
			}
		}
		elsewhere := slices.ContainsFunc(others, func(r keyedRow) bool { return !slices.Contains(leaves, r[colID]%m.leaves) })
		switch {
		case len(others) > 0 && mode == table.Ignore:
			o.counts.Skipped++
		case len(others) > 0 && mode == table.Fail || elsewhere:
			o.bad = append(o.bad, fmt.Sprint(line+1, " 1062"))
		case r[colParent] > 9 || orphans[line]:
			o.bad = append(o.bad, fmt.Sprint(line+1, " 1452"))
		default:
			for _, other := range others {
				if delete(live, other); other[colSerial] >= rows[0][colSerial] {
					o.counts.Replaced++
				} else {
					o.counts.Displaced++
				}
			}
			put(r)
		}
	}
	o.rows = slices.DeleteFunc(slices.Concat(stored, rows), func(r keyedRow) bool { return !live[r] })
	o.counts.Read, o.counts.Rejected = int64(len(rows)), int64(len(o.bad))
	o.counts.Stored = o.counts.Read - o.counts.Rejected - o.counts.Skipped - o.counts.Replaced
	return o
}

// load inserts again until every boss that is missing is known to be, and stops early if it fails anyway.
func (m *keyedModel) load(rows []keyedRow, leaves []int, o *directload.LoadOptions) (outcome keyedOutcome, rounds int) {
	stored := slices.DeleteFunc(slices.Clone(m.rows), func(r keyedRow) bool { return o.Overwrite != 0 && slices.Contains(leaves, r[colID]%m.leaves) })
	parents, orphans := map[int]bool{}, map[int]bool{}
	for _, r := range slices.Concat(stored, rows) {
		parents[r[colID]] = true
	}
	for known := -1; known < len(orphans) && int64(len(outcome.bad)) <= o.MaxErrors; parents, rounds = outcome.parents, rounds+1 {
		if rounds > 0 {
			known = len(orphans)
		}
		for line, r := range rows {
			if m.self && r[colBoss] >= 0 && !parents[r[colBoss]] {
				orphans[line] = true
			}
		}
		outcome = m.insert(stored, rows, leaves, o.OnDuplicate, orphans)
	}
	return outcome, rounds
}

func (m *keyedModel) leavesOrphan(rows []keyedRow) bool {
	has := map[[2]int]bool{{colID, -1}: true}
	for _, r := range rows {
		has[[2]int{colID, r[colID]}], has[[2]int{colGlobal, r[colGlobal]}] = true, true
	}
	return slices.ContainsFunc(m.referenced, func(v int) bool { return !has[[2]int{colGlobal, v}] }) ||
		m.self && slices.ContainsFunc(rows, func(r keyedRow) bool { return !has[[2]int{colID, r[colBoss]}] })
}

func (m *keyedModel) drawRows(t *rapid.T, leaves []int) (file string, rows []keyedRow) {
	r, tidy := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), rapid.Bool().Draw(t, "tidy")
	var out strings.Builder
	for range rapid.SampledFrom([]int{1, 4, 30, 30, 300, 4000}).Draw(t, "rows") {
		m.count++
		row := keyedRow{r.IntN(m.spread)*m.leaves + leaves[r.IntN(len(leaves))], r.IntN(m.spread+1) - 1, r.IntN(3*m.spread+1) - 1, r.IntN(11) - 1, -1, m.count}
		if len(rows) > 0 && r.IntN(4) == 0 {
			row[colBoss] = rows[r.IntN(len(rows))][colID]
			rows[0][colBoss] = row[colID]
		}
		if !tidy && r.IntN(20) == 0 {
			row[colParent+r.IntN(2)] = 10 + r.IntN(m.spread)
		}
		rows = append(rows, row)
	}
	for _, row := range rows {
		for c := range row {
			out.WriteString(row.spell(c) + "\t\n"[c/colSerial:][:1])
		}
	}
	return out.String(), rows
}

func (m *keyedModel) step(t *rapid.T, db *directload.DB) {
	o, leaves := (&model{def: table.Definition{Partitioning: table.Partitioning{By: table.Scheme{Method: []table.Method{"", "", "", table.Hash}[m.leaves]}}}}).drawOptions(t)
	leaves, o.KeepPrevious = leaves[:min(len(leaves), m.leaves)], time.Duration(rapid.IntRange(0, 3).Draw(t, "keep")/3)*time.Hour
	file, rows := m.drawRows(t, leaves)
	want, rounds := m.load(rows, leaves, o)
	if rounds > 60 {
		return
	}
	var bad []string
	o.Rejects = func(e *loaderr.Error) error { bad = append(bad, fmt.Sprint(e.Line, " ", int(e.Code))); return nil }
	db.WorkArea().Resize(rapid.SampledFrom([]int64{300 << 10, 64 << 20}).Draw(t, "work area"))
	stats, err := db.Load(context.Background(), "t", directload.Text(sources.Reader("input", strings.NewReader(file)), text.TSV()), o)
	var failure *loaderr.Error
	switch stats.SpilledBytes = 0; {
	case int64(len(want.bad)) > o.MaxErrors:
		if !errors.As(err, &failure) || !slices.Equal(append(bad, fmt.Sprint(failure.Line, " ", int(failure.Code))), want.bad[:o.MaxErrors+1]) {
			t.Fatalf("got %q and %v, want %q", bad, err, want.bad[:o.MaxErrors+1])
		}
	case m.leavesOrphan(want.rows):
		if !errors.Is(err, loaderr.StillReferenced) && !errors.Is(err, loaderr.NoParentRow) {
			t.Fatalf("a load that leaves an orphan gave %v", err)
		}
	case err != nil || stats.Counts != want.counts || !slices.Equal(bad, want.bad):
		t.Fatalf("got %v, %+v, %q\nwant %+v, %q", err, stats.Counts, bad, want.counts, want.bad)
	case o.KeepPrevious > 0 && stats.Stored > 0 && rapid.Bool().Draw(t, "revert"):
		m.reindex(t, db)
		_, err := db.Revert(context.Background(), "t")
		testkit.Check(t, err)
	default:
		m.rows = want.rows
	}
}

// reindex drops an index and builds it again.
func (m *keyedModel) reindex(t *rapid.T, db *directload.DB) {
	var index table.Index
	testkit.Check(t, db.Alter(context.Background(), "t", func(d *table.Definition) error {
		index = d.Indexes[1]
		return d.DropIndex(index.Name)
	}))
	index.ID = 0
	testkit.Check(t, db.Alter(context.Background(), "t", func(d *table.Definition) error { d.Indexes = append(d.Indexes, index); return nil }))
}

func (m *keyedModel) reference(t *rapid.T, db *directload.DB) {
	row := keyedRow{colGlobal: rapid.IntRange(0, min(3*m.spread, 50)).Draw(t, "reference")}
	_, err := db.Load(context.Background(), "child", csv(row.spell(colGlobal)), &directload.LoadOptions{Logged: true})
	if exists := slices.ContainsFunc(m.rows, func(r keyedRow) bool { return r[colGlobal] == row[colGlobal] }); exists && err == nil {
		m.referenced = append(m.referenced, row[colGlobal])
	} else if exists || !errors.Is(err, loaderr.NoParentRow) {
		t.Fatalf("a reference to a row that exists (%v) gave %v", exists, err)
	}
}

func (m *keyedModel) truncate(t *rapid.T, db *directload.DB) {
	leaf := rapid.IntRange(0, m.leaves-1).Draw(t, "truncated")
	left := slices.DeleteFunc(slices.Clone(m.rows), func(r keyedRow) bool { return r[colID]%m.leaves == leaf })
	err := db.Store().Truncate(context.Background(), partitionswap.Name{Table: "t"}, []string{fmt.Sprint("p", leaf)}[:min(m.leaves-1, 1)]...)
	if refused := m.leavesOrphan(left); !refused && err == nil {
		m.rows = left
	} else if !refused || !errors.Is(err, loaderr.StillReferenced) {
		t.Fatalf("a truncation that leaves an orphan (%v) gave %v", refused, err)
	}
}

func (m *keyedModel) check(t *rapid.T, db *directload.DB) {
	compare := func(q directload.Query, wanted func(keyedRow) bool) {
		var got, want []int
		q.Allocator = testkit.Allocator(t)
		for row, err := range directload.Rows[struct{ Serial int }](context.Background(), db, "t", q) {
			testkit.Check(t, err)
			got = append(got, row.Serial)
		}
		for _, r := range m.rows {
			if wanted(r) {
				want = append(want, r[colSerial])
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("%.200v finds %d rows %.300v, want %d: %.300v", q, len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
		}
	}
	compare(directload.Query{}, func(keyedRow) bool { return true })
	compare(directload.Query{Index: "plain", From: directload.Key(3), Below: directload.Key(5)}, func(r keyedRow) bool { return r[colParent] == 3 || r[colParent] == 4 })
	compare(directload.Query{Index: "local", Through: []value.Datum{value.Null}}, func(r keyedRow) bool { return r[colLocal] < 0 })
	if len(m.rows) > 0 {
		sought := rapid.SampledFrom(m.rows).Draw(t, "sought")
		if key := directload.Key(strings.ToUpper(sought.spell(colGlobal))); sought[colGlobal] >= 0 {
			compare(directload.Query{Index: "global", From: key, Through: key}, func(r keyedRow) bool { return r == sought })
		}
	}
	_, err := db.Check(context.Background())
	testkit.Check(t, err)
}

func TestConstraintsAgreeWithInsertingOneRowAtATime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &keyedModel{keyed: rapid.IntRange(0, 3).Draw(t, "keyless") < 3, leaves: rapid.SampledFrom([]int{1, 3}).Draw(t, "leaves"), spread: rapid.SampledFrom([]int{6, 50, 3000, 1 << 24}).Draw(t, "spread")}
		m.self = m.keyed && rapid.Bool().Draw(t, "references itself")
		options := &directload.Options{FS: vfs.NewMem(), Workers: 4, MemoryLimit: 1 << 30, Allocator: testkit.Allocator(t)}
		db, err := directload.Open("db", options)
		testkit.Check(t, err)
		defer func() { testkit.Check(t, db.Close()) }()
		m.create(t, db)
		for range rapid.IntRange(2, 7).Draw(t, "steps") {
			m.step(t, db)
			switch rapid.IntRange(0, 7).Draw(t, "then") {
			case 3, 4:
				m.reference(t, db)
			case 5:
				m.truncate(t, db)
			case 6:
				m.reindex(t, db)
			case 7:
				closeErr := db.Close()
				db, err = directload.Open("db", options)
				testkit.Check(t, cmp.Or(closeErr, err))
			}
			if left, err := options.FS.List("db/tmp"); len(left) > 0 || db.WorkArea().Usage().InUse > 0 {
				t.Fatalf("the step left %v (%v) and %+v", left, err, db.WorkArea().Usage())
			}
			m.check(t, db)
		}
	})
}
