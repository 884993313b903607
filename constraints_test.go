package directload_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/stages/contest"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func tableNamed(name string) partitionswap.Name { return partitionswap.Name{Table: name} }

var uniqueNames = table.Index{Columns: []string{"name"}, Unique: true, Global: true}

func addIndex(ctx context.Context, db *directload.DB, index table.Index) error {
	return db.Alter(ctx, "items", func(d *table.Definition) error { d.Indexes = append(d.Indexes, index); return nil })
}

// family returns a database in which items has unique names, and each row of uses references one by id.
func family(t *testing.T) *directload.DB {
	db := open(t, nil)
	load(t, db, csv("1,a\n2,b\n100001,c\n"), nil)
	testkit.Check(t, cmp.Or(addIndex(t.Context(), db, uniqueNames), db.CreateTable(table.Definition{
		Name: "uses", Columns: []table.Column{{Name: "item", Type: value.Int32}}, ForeignKeys: []table.ForeignKey{{Columns: []string{"item"}, Parent: "items"}},
	})))
	return db
}

func use(ctx context.Context, db *directload.DB, ids string) error {
	_, err := db.Load(ctx, "uses", csv(ids), nil)
	return err
}

func wantCode(t *testing.T, err error, code loaderr.Code) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Errorf("got error %v, want %d", err, int(code))
	}
}

func idsNamed(t *testing.T, db *directload.DB, name string) (ids []int64) {
	t.Helper()
	for row, err := range directload.Rows[item](t.Context(), db, "items", directload.Query{Index: "name", From: directload.Key(name), Through: directload.Key(name)}) {
		testkit.Check(t, err)
		ids = append(ids, row.ID)
	}
	_, err := db.Check(t.Context())
	testkit.Check(t, err)
	return ids
}

func TestErrorsNameTheKeyAndBothRows(t *testing.T) {
	db := family(t)
	_, err := db.Load(t.Context(), "items", csv("7,x\n200000,y\n8,y\n"), nil)
	wantError(t, err, "Duplicate entry 'y' for key 'name': it came first in file 'items.csv', line 2; REPLACE keeps the later row and IGNORE the earlier (file 'items.csv', line 3, column 'name', value 'y')")
	_, err = db.Load(t.Context(), "items", csv("7,c\n"), &directload.LoadOptions{Partitions: []string{"p0"}, OnDuplicate: table.Replace})
	wantError(t, err, "partition 'p1' has it, and is not among those named")
	wantError(t, use(t.Context(), db, "1\n999999\n"), "foreign key 'uses_ibfk_1' finds no row in table 'items' with this value; load the parent first (file 'items.csv', line 2, column 'item', value '999999')")
}

func TestNoChangeLeavesAnOrphan(t *testing.T) {
	spare := items
	spare.Name, spare.Partitioning = "spare", table.Partitioning{}
	overwrite := &directload.LoadOptions{Partitions: []string{"p0"}, Overwrite: directload.OverwriteNamed}
	type changer func(ctx context.Context, db *directload.DB, s *partitionswap.Store) error
	loading := func(rows string, o *directload.LoadOptions) changer {
		return func(ctx context.Context, db *directload.DB, _ *partitionswap.Store) error {
			_, err := db.Load(ctx, "items", csv(rows), o)
			return err
		}
	}
	changes := map[string]changer{
		"overwrite": loading("1,a\n", overwrite),
		"replace":   loading("4,d\n", &directload.LoadOptions{OnDuplicate: table.Replace}),
		"truncate": func(ctx context.Context, _ *directload.DB, s *partitionswap.Store) error {
			return s.Truncate(ctx, tableNamed("items"), "p0")
		},
		"drop partition": func(ctx context.Context, _ *directload.DB, s *partitionswap.Store) error {
			return s.DropPartitions(ctx, tableNamed("items"), "p0")
		},
		"exchange": func(ctx context.Context, _ *directload.DB, s *partitionswap.Store) error {
			return s.Exchange(ctx, tableNamed("items"), "p0", tableNamed("spare"))
		},
		"revert": func(ctx context.Context, db *directload.DB, _ *partitionswap.Store) error {
			_, err := db.Revert(ctx, "items")
			return err
		},
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			for _, checked := range []bool{true, false} {
				db, ctx := family(t), t.Context()
				load(t, db, csv("3,d\n"), &directload.LoadOptions{KeepPrevious: time.Hour})
				testkit.Check(t, cmp.Or(db.CreateTable(spare), use(ctx, db, "3\n100001\n")))
				wantCode(t, change(ctx, db, db.Store()), loaderr.StillReferenced)
				if ids := idsNamed(t, db, "d"); !slices.Equal(ids, []int64{3}) {
					t.Errorf("the refused change left %v", ids)
				}
				if checked {
					// An orphan from before stands in the way of nothing.
					testkit.Check(t, cmp.Or(db.Store().Truncate(ctx, tableNamed("uses")), use(directload.WithoutForeignKeyChecks(ctx), db, "77\n100001\n")))
				} else {
					ctx = directload.WithoutForeignKeyChecks(ctx)
				}
				if testkit.Check(t, change(ctx, db, db.Store())); slices.Contains(idsNamed(t, db, "d"), 3) {
					t.Error("the row is still there")
				}
			}
		})
	}
}

func TestDefinitionsKeepTheirParents(t *testing.T) {
	db, ctx := family(t), t.Context()
	child := func(f table.ForeignKey, typ value.Type) error {
		f.Columns = []string{"c"}
		return db.CreateTable(table.Definition{Name: "child", Columns: []table.Column{{Name: "c", Type: typ}}, ForeignKeys: []table.ForeignKey{f}})
	}
	wantCode(t, child(table.ForeignKey{Parent: "nothing"}, value.Int64), loaderr.NoParentTable)
	wantCode(t, child(table.ForeignKey{Parent: "uses"}, value.Int32), loaderr.NoParentKey)
	wantCode(t, child(table.ForeignKey{Parent: "items"}, value.String), loaderr.ForeignKeyTypes)
	testkit.Check(t, child(table.ForeignKey{Parent: "items", ParentColumns: []string{"name"}}, value.Varchar(5)))
	wantCode(t, db.Alter(ctx, "items", func(d *table.Definition) error { return d.DropIndex("name") }), loaderr.IndexNeeded)
	wantCode(t, db.DropTable(ctx, "items"), loaderr.TableReferenced)

	other := partitionswap.Database{Name: "other"}
	testkit.Check(t, cmp.Or(db.Store().CreateDatabase(other), db.Store().RenameTables(ctx, partitionswap.Renaming{From: tableNamed("items"), To: other.Table("moved")})))
	testkit.Check(t, use(ctx, db, "2\n"))
	wantError(t, use(ctx, db, "5\n"), "no row in table 'moved'")
	wantCode(t, db.Store().DropDatabase(ctx, other), loaderr.TableReferenced)
	testkit.Check(t, db.Store().DropDatabase(directload.WithoutForeignKeyChecks(ctx), other))
	wantError(t, use(ctx, db, "2\n"), "references table 'moved', which doesn't exist (file 'items.csv', line 1")
}

func TestNewConstraintsCheckStoredRows(t *testing.T) {
	db, ctx := open(t, nil), t.Context()
	load(t, db, directload.Structs(named("same", 0, 300_000, 2)), nil)
	wantError(t, addIndex(ctx, db, uniqueNames), "Duplicate entry 'same' for key 'name'")
	testkit.Check(t, addIndex(ctx, db, table.Index{Columns: []string{"name"}}))
	// So many rows are found by a scan.
	if ids := idsNamed(t, db, "same"); len(ids) != 150_000 || !slices.IsSorted(ids) || idsNamed(t, db, "other") != nil {
		t.Errorf("the index finds %d rows", len(ids))
	}
	testkit.Check(t, cmp.Or(db.CreateTable(table.Definition{Name: "uses", Columns: []table.Column{{Name: "item", Type: value.Int64}}}), use(ctx, db, "2\n4\n5\n")))
	wantError(t, db.Alter(ctx, "uses", func(d *table.Definition) error {
		d.ForeignKeys = []table.ForeignKey{{Columns: []string{"item"}, Parent: "items"}}
		return nil
	}), "(column 'item', value '5')")
}

func TestExchangeBringsIndexesAndKeepsThemUnique(t *testing.T) {
	db, ctx, spare := family(t), t.Context(), items
	spare.Name, spare.Partitioning = "spare", table.Partitioning{}
	testkit.Check(t, db.CreateTable(spare))
	exchange := func(rows string) error {
		_, err := db.Load(ctx, "spare", csv(rows), &directload.LoadOptions{Overwrite: directload.OverwriteAll})
		return cmp.Or(err, db.Store().Exchange(ctx, tableNamed("items"), "p0", tableNamed("spare")))
	}
	wantCode(t, exchange("5,c\n"), loaderr.DuplicateKey)
	wantCode(t, exchange("5,z\n6,z\n"), loaderr.DuplicateKey)
	if testkit.Check(t, exchange("5,a\n")); !slices.Equal(idsNamed(t, db, "a"), []int64{5}) || idsNamed(t, db, "b") != nil {
		t.Error("the index is not that of the new rows")
	}
}

func TestLoadsTogetherBreakNoKey(t *testing.T) {
	for round := range 20 {
		db, ctx := family(t), t.Context()
		var running errgroup.Group
		var errs [4]error
		for i, rows := range []string{"9,new\n", "200009,new\n"} {
			running.Go(func() error {
				_, errs[i] = db.Load(ctx, "items", csv(rows), &directload.LoadOptions{Partitions: []string{fmt.Sprint("p", 2*i)}})
				return nil
			})
		}
		running.Go(func() error { errs[2] = use(ctx, db, "100001\n"); return nil })
		errs[3] = db.Store().Truncate(ctx, tableNamed("items"), "p1")
		testkit.Check(t, running.Wait())
		if (errs[0] == nil) == (errs[1] == nil) || (errs[2] == nil) == (errs[3] == nil) {
			t.Fatalf("round %d: of each pair just one may succeed: %v", round, errs)
		}
	}
}

func TestAChildLoadHoldsItsParent(t *testing.T) {
	db := family(t)
	child, err := db.Begin(t.Context(), "uses")
	testkit.Check(t, err)
	defer child.Abort()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := db.Store().Truncate(ctx, tableNamed("items"), "p2"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the parent was written meanwhile: %v", err)
	}
}

func TestATransactionSeesItsOwnKeys(t *testing.T) {
	db, ctx := family(t), t.Context()
	o := &directload.LoadOptions{Logged: true, Tx: db.Store().BeginTx()}
	defer o.Tx.Rollback()
	load(t, db, csv("5,e\n"), o)
	_, err := db.Load(ctx, "items", csv("6,f\n200000,e\n"), o)
	wantCode(t, err, loaderr.DuplicateKey)
	o.OnDuplicate = table.Replace
	load(t, db, csv("7,e\n"), o)
	_, err = db.Load(ctx, "uses", csv("5\n"), o)
	wantCode(t, err, loaderr.NoParentRow)
	_, err = db.Load(ctx, "uses", csv("7\n"), o)
	if testkit.Check(t, err); idsNamed(t, db, "e") != nil {
		t.Error("others see the transaction's entries")
	}
	if testkit.Check(t, o.Tx.Commit()); !slices.Equal(idsNamed(t, db, "e"), []int64{7}) || idsNamed(t, db, "f") != nil {
		t.Error("the index is not as the transaction left it")
	}
}

func TestAComposedLoadCannotSwapADuplicate(t *testing.T) {
	db, ctx := family(t), t.Context()
	hidden, err := db.Begin(ctx, "items")
	testkit.Check(t, err)
	defer hidden.Abort()
	items := hidden.Table()
	_, err = pipeline.From(sources.Structs(items, func(yield func(item, error) bool) { yield(item{9, "c"}, nil) })).
		Via(stages.Validate(items, value.Options{}), stages.Route(items), stages.Sort(items, db.WorkArea()), stages.Settle(hidden, table.Fail)).
		To(sinks.SSTable(hidden)).Run(ctx, nil)
	testkit.Check(t, err)
	wantError(t, hidden.Swap(ctx), "Duplicate entry 'c' for key 'name'")
}

func TestDescendantsOfAnOrphanGoWithIt(t *testing.T) {
	db := open(t, nil)
	testkit.Check(t, db.CreateTable(table.Definition{
		Name: "staff", Columns: []table.Column{{Name: "id", Type: value.Int32}, {Name: "boss", Type: value.Int32}}, Key: []string{"id"},
		ForeignKeys: []table.ForeignKey{{Columns: []string{"boss"}, Parent: "staff"}},
	}))
	chain := func(length int) (directload.Result, error) {
		rows := "900,901\n901,900\n"
		for id := range length {
			rows += fmt.Sprintf("%d,%d\n", id, id+1)
		}
		return db.Load(t.Context(), "staff", csv(rows), &directload.LoadOptions{MaxErrors: 1000})
	}
	_, err := chain(contest.MaxDepth + 1)
	wantError(t, err, "more than 64 generations")
	if result, err := chain(contest.MaxDepth); err != nil || result.Stored != 2 || result.Rejected != contest.MaxDepth {
		t.Errorf("got %+v, %v", result.Counts, err)
	}
}
