package distributed_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/directload/directload"
	"github.com/directload/directload/distributed"
	"github.com/directload/directload/internal/fileload"
	"github.com/directload/directload/internal/fileload/sniff"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

func TestWhatCannotBeSpreadIsDoneByTheOwner(t *testing.T) {
	with := func(change func(*table.Definition)) table.Definition {
		def := items
		def.Columns = []table.Column{{Name: "id", Type: value.Int64}, {Name: "name", Type: value.Int64}}
		change(&def)
		return def
	}
	index := func(unique bool) table.Definition {
		return with(func(d *table.Definition) {
			d.Indexes = []table.Index{{Name: "by_name", Columns: []string{"name"}, Unique: unique}}
		})
	}
	child := with(func(d *table.Definition) {
		d.ForeignKeys = []table.ForeignKey{{Name: "owned", Columns: []string{"name"}, Parent: "owners"}}
	})
	checked := with(func(d *table.Definition) {
		d.Checks = []table.Check{{Name: "small", Condition: expr.Call("<", expr.Column("name"), expr.Literal(value.Of(13), value.Int64))}}
	})
	const clean, clashing = "id,name\n1,11\nbad,row\n2,12\n3,13\n", "id,name\n4,14\nbad,row\n5,14\n6,99\n4,15\n7,11\n"
	for name, c := range map[string]struct {
		def     table.Definition
		options directload.LoadOptions
		// spread says for each of the two files whether workers' rows are those published.
		spread [2]bool
	}{
		"index":          {def: index(false), spread: [2]bool{true, true}},
		"check":          {def: checked, spread: [2]bool{true, true}},
		"unique index":   {def: index(true), spread: [2]bool{true, false}},
		"foreign key":    {def: child, spread: [2]bool{true, false}},
		"auto-increment": {def: with(func(d *table.Definition) { d.Columns[0].AutoIncrement = true })},
		"identity":       {def: with(func(d *table.Definition) { d.Mode, d.Columns[1].Identity = table.MySQL, &table.Identity{} })},
		"presorted":      {def: index(false), options: directload.LoadOptions{Presorted: true}},
		"normal path":    {def: index(false), options: directload.LoadOptions{Logged: true}},
	} {
		for _, mode := range []table.OnDuplicate{table.Fail, table.Replace, table.Ignore} {
			t.Run(fmt.Sprint(name, mode), func(t *testing.T) {
				r := newRig(t, table.Definition{Name: "owners", Columns: items.Columns[:1], Key: items.Key}, c.def)
				_, err := r.load("owners", []string{r.write("owners", "id\n11\n12\n13\n14\n15\n")}, csv, directload.LoadOptions{})
				testkit.Check(t, err)
				r.SplitSize, c.options.OnDuplicate, c.options.MaxErrors = 20, mode, 10
				for i, content := range []string{clean, clashing} {
					if len(c.def.Indexes)+len(c.def.ForeignKeys)+len(c.def.Checks) == 0 {
						content += ",\n,\n"
					}
					result, err := r.load("items", []string{r.write("in", content)}, csv, c.options)
					if err != nil && !c.options.Presorted || c.spread[i] != (result.NotSpread == "") {
						t.Errorf("file %d: %q, %v", i, result.NotSpread, err)
					}
				}
				report, err := r.spread.Check(t.Context())
				if err != nil {
					t.Errorf("%+v: %v", report, err)
				}
			})
		}
	}
}

func TestOverwritesLabelsAndLimitsAreTheOwners(t *testing.T) {
	def := items
	def.Partitioning = table.ByRange("id", table.Below("low", 100), table.Rest("high"))
	r := newRig(t, def)
	r.SplitSize = 500
	all, low := []string{r.write("all", itemsCSV(200, "old"))}, []string{r.write("low", itemsCSV(50, "new"))}
	_, err := r.load("items", all, csv, directload.LoadOptions{Label: "first"})
	testkit.Check(t, err)
	if result, err := r.load("items", all, csv, directload.LoadOptions{Label: "first"}); err != nil || result.AlreadyLoaded == nil {
		t.Errorf("the label was not found: %v", err)
	}
	_, err = r.load("items", low, csv, directload.LoadOptions{Overwrite: directload.OverwriteAll, MaxShrink: new(0.5)})
	rowtest.Fails(t, err, loaderr.TooFewRows)
	_, err = r.load("items", low, csv, directload.LoadOptions{Overwrite: directload.OverwriteLoaded, Fold: true})
	if rows := rowsOf(t, r.spread, "items"); err != nil || len(rows) != 150 {
		t.Errorf("%d rows are left: %v", len(rows), err)
	}
	if jobs := r.spread.Jobs(); len(jobs) != 4 || jobs[3].State != directload.Committed || jobs[3].Stats.Stored != 50 {
		t.Errorf("the jobs are %+v", jobs)
	}
}

type directory struct{ *directload.DB }

func (d directory) Reader() *directload.DB          { return d.DB }
func (d directory) Writer() (*directload.DB, error) { return d.DB, nil }

func TestTheCommandsWayOfReadingTravels(t *testing.T) {
	// Each file says in its last line, far beyond its head, how the rest is to be read.
	padding := strings.Repeat("x", 100)
	many := func(row, last string) string {
		return strings.Repeat(row+padding+"\n", text.HeadSize/100) + last + "\n"
	}
	for name, c := range map[string]struct {
		request fileload.Request
		files   []string
	}{
		"a wider column":   {files: []string{"n,pad\n" + many("1,", "one,x")}},
		"the day first":    {files: []string{"day,pad\n" + many("01/02/2024,", "31/01/2024,x")}},
		"notes":            {files: []string{"", "Sales report\nn;price\n1;2,5\n2;3,5\n"}},
		"only empty files": {files: []string{"", ""}},
		"skip 0":           {files: []string{"title\nn,m\n1,2\n"}, request: fileload.Request{Layout: sniff.Hints{Skip: new(0)}}},
		"bad rows":         {files: []string{"n,m\n1,a\n1,b\n2\n3,\xff\n"}, request: fileload.Request{Key: []string{"n"}, Load: directload.LoadOptions{MaxErrors: math.MaxInt64}}},
		"a late key":       {files: []string{strings.Repeat(`{"n":"`+padding+"\"}\n", text.HeadSize/100) + `{"m":1}`}, request: fileload.Request{Format: fileload.JSONLines}},
	} {
		t.Run(name, func(t *testing.T) {
			r, request := newRig(t), c.request
			r.SplitSize, request.Table, request.Rejects = 100<<10, "t", filepath.Join(r.dir, "rejects.csv")
			for i, content := range c.files {
				request.Files = append(request.Files, r.write(fmt.Sprint("in", i), content))
			}
			load := func(db *directload.DB) []string {
				report, err := fileload.Load(t.Context(), directory{db}, request)
				rejects, _ := os.ReadFile(request.Rejects) // A load that fails may write none.
				told := append(report.Notes, fmt.Sprint(err), string(rejects))
				if err == nil {
					told = append(told, fmt.Sprint(report.Stats.Counts, report.Table.Columns()))
				}
				return slices.Concat(told, rowsOf(t, db, "t"))
			}
			want := load(r.local)
			request.Spread = func(ctx context.Context, db *directload.DB, name string, files []string, reading *fileload.Reading, o *directload.LoadOptions) (directload.Result, error) {
				return r.Load(ctx, db, name, files, distributed.Observer(reading), o)
			}
			wantSame(t, "the reports", load(r.spread), want)
			r.wantNothingStaged()
		})
	}
}
