package directload_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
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
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A shelf is the rows of one partition by id, each a map from column to text. It is replaced, never changed.
type shelf map[int]map[string]string

// A state is table t, with three partitions, and table side, whose rows are shelves[3].
type state struct {
	shelves [4]shelf
	// columns are those after id. initial gives their values in rows from before they were added.
	columns []string
	initial map[string]string
}

// An undo is a load that kept its previous rows. A partition that has been written since is there, but nil.
type undo struct {
	label  string
	before map[int]*shelf
}

// A history applies operations to a database and to a state alike.
type history struct {
	state
	db      *directload.DB
	options *directload.Options
	undos   []undo
	labels  map[string]string
	readers map[*directload.Snapshot]state
	made    int
}

const idsPerShelf = 6000

var historyTable = table.Definition{
	Name: "t", Key: []string{"id"}, Columns: []table.Column{{Name: "id", Type: value.Int64}, {Name: "c0", Type: value.String}},
	Partitioning: table.ByRange("id", table.Below("p0", idsPerShelf), table.Below("p1", 2*idsPerShelf), table.Rest("p2")),
}

// spell prints a shelf in key order, as a CSV file.
func (s state) spell(rows shelf) string {
	var out strings.Builder
	for _, id := range slices.Sorted(maps.Keys(rows)) {
		fmt.Fprint(&out, id)
		for _, c := range s.columns {
			text, ok := rows[id][c]
			if !ok {
				text = s.initial[c]
			}
			out.WriteString("," + text)
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func (s state) check(t *rapid.T, from *directload.Snapshot) {
	for name, shelves := range map[string][]shelf{"t": s.shelves[:3], "side": s.shelves[3:]} {
		var got, want strings.Builder
		rows := 0
		for _, one := range shelves {
			want.WriteString(s.spell(one))
			rows += len(one)
		}
		for batch, err := range from.Scan(context.Background(), name, directload.Query{}) {
			testkit.Check(t, err)
			for row := range int(batch.NumRows()) {
				for i, a := range batch.Columns() {
					got.WriteString(","[:min(i, 1)] + a.ValueStr(row))
				}
				got.WriteByte('\n')
			}
		}
		if count, err := from.Count(name); got.String() != want.String() || count != int64(rows) {
			t.Fatalf("%s counts %d rows (%v), want %d:\n%.300s\nwant:\n%.300s", name, count, err, rows, &got, &want)
		}
	}
}

func (h *history) drawRows(t *rapid.T, leaves ...int) (rows [3]shelf, file string) {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	h.made++
	for _, leaf := range leaves {
		// Rows lie in a stretch, so that some row groups meet no other run's.
		n, spread := []int{0, 1, 20, 20, 1500}[r.IntN(5)], []int{1, 1, 4}[r.IntN(3)]
		first := leaf*idsPerShelf + r.IntN(idsPerShelf-n*spread+1)
		rows[leaf] = shelf{}
		for i := range n {
			row := map[string]string{}
			for _, c := range h.columns {
				row[c] = fmt.Sprint(c, "-", h.made, "-", i%300)
			}
			rows[leaf][first+i*spread] = row
		}
		file += h.spell(rows[leaf])
	}
	return rows, file
}

// wrote notes a write to partitions of t.
func (h *history) wrote(before map[int]*shelf, o *directload.LoadOptions) {
	if o.KeepPrevious > 0 && (len(before) > 0 || o.Label != "") {
		h.undos = append(h.undos, undo{o.Label, before})
		return
	}
	for _, u := range h.undos {
		for leaf := range before {
			if u.before[leaf] != nil {
				u.before[leaf] = nil
			}
		}
	}
}

func (h *history) load(t *rapid.T) {
	leaves := rapid.SliceOfNDistinct(rapid.IntRange(0, 2), 1, 3, rapid.ID).Draw(t, "partitions")
	rows, file := h.drawRows(t, leaves...)
	o := &directload.LoadOptions{
		OnDuplicate: table.Replace, Logged: rapid.Bool().Draw(t, "insert"), AllowEmpty: true,
		Overwrite:    directload.Overwrite(max(rapid.IntRange(-9, 3).Draw(t, "overwrite"), 0)),
		KeepPrevious: time.Duration(rapid.IntRange(0, 1).Draw(t, "keep")) * time.Hour,
		Label:        rapid.SampledFrom([]string{"", "", "", "a", "b"}).Draw(t, "label"),
	}
	for _, leaf := range leaves {
		if o.Overwrite == directload.OverwriteNamed {
			o.Partitions = append(o.Partitions, fmt.Sprint("p", leaf))
		}
	}
	result, err := h.db.Load(context.Background(), "t", csv(file), o)
	if earlier, taken := h.labels[o.Label]; taken {
		if (earlier == file) != (err == nil && result.AlreadyLoaded != nil) || earlier != file && !errors.Is(err, loaderr.LabelTaken) {
			t.Fatalf("a repeated label gave %v, %v", result.AlreadyLoaded, err)
		}
		return
	}
	if testkit.Check(t, err); o.Label != "" {
		h.labels[o.Label] = file
	}
	before := map[int]*shelf{}
	for leaf, added := range rows {
		cleared := o.Overwrite == directload.OverwriteAll || o.Overwrite == directload.OverwriteNamed && added != nil || o.Overwrite != 0 && len(added) > 0
		if !cleared && len(added) == 0 {
			continue
		}
		next := shelf{}
		if before[leaf] = new(h.shelves[leaf]); !cleared {
			maps.Copy(next, h.shelves[leaf])
		}
		maps.Copy(next, added)
		h.shelves[leaf] = next
	}
	h.wrote(before, o)
}

func (h *history) revert(t *rapid.T) {
	leaves, names := []int{0, 1, 2}, []string(nil)
	if only := rapid.IntRange(-2, 2).Draw(t, "partition"); only >= 0 {
		leaves, names = []int{only}, []string{fmt.Sprint("p", only)}
	}
	_, err := h.db.Revert(context.Background(), "t", names...)
	for i, u := range slices.Backward(h.undos) {
		touched := slices.DeleteFunc(slices.Clone(leaves), func(leaf int) bool { _, has := u.before[leaf]; return !has })
		if len(touched) == 0 {
			continue
		}
		if slices.ContainsFunc(touched, func(leaf int) bool { return u.before[leaf] == nil }) {
			break
		}
		testkit.Check(t, err)
		for _, leaf := range touched {
			h.shelves[leaf] = *u.before[leaf]
			delete(u.before, leaf)
		}
		delete(h.labels, u.label)
		h.undos[i].label = ""
		return
	}
	if !errors.Is(err, loaderr.CannotRevert) {
		t.Fatalf("a revert that should be refused gave %v", err)
	}
}

func (h *history) exchange(t *rapid.T) {
	leaf := rapid.IntRange(0, 2).Draw(t, "partition")
	rows, file := h.drawRows(t, leaf)
	_, err := h.db.Load(context.Background(), "side", csv(file), &directload.LoadOptions{Overwrite: directload.OverwriteAll, AllowEmpty: true})
	testkit.Check(t, errors.Join(err, h.db.Store().Exchange(context.Background(), partitionswap.Name{Table: "t"}, fmt.Sprint("p", leaf), partitionswap.Name{Table: "side"})))
	h.shelves[leaf], h.shelves[3] = rows[leaf], h.shelves[leaf]
	h.wrote(map[int]*shelf{leaf: nil}, &directload.LoadOptions{})
}

// alter changes both tables, and may give side's columns other ids than t's.
func (h *history) alter(t *rapid.T) {
	h.made++
	at, name, detour := rapid.IntRange(0, len(h.columns)).Draw(t, "place"), fmt.Sprint("c", h.made), rapid.Bool().Draw(t, "detour")
	dropping := at < len(h.columns) && rapid.Bool().Draw(t, "drop")
	for _, target := range []string{"t", "side"} {
		testkit.Check(t, h.db.Store().Alter(context.Background(), partitionswap.Name{Table: target}, func(d *table.Definition) error {
			if dropping {
				return d.DropColumn(h.columns[at])
			}
			d.AddColumn(1+at, table.Column{Name: name, Type: value.String, Default: value.Of("was " + name)})
			if target == "side" && detour {
				d.AddColumn(0, table.Column{Name: "detour", Type: value.Int8})
				return d.DropColumn("detour")
			}
			return nil
		}))
	}
	if dropping {
		h.columns = slices.Delete(slices.Clone(h.columns), at, at+1)
	} else {
		h.columns, h.initial[name] = slices.Insert(slices.Clone(h.columns), at, name), "was "+name
	}
}

func (h *history) closeReaders(t *rapid.T) {
	for reader, then := range h.readers {
		then.check(t, reader)
		reader.Close()
	}
	clear(h.readers)
}

func (h *history) reopen(t *rapid.T) {
	if h.closeReaders(t); h.db != nil {
		testkit.Check(t, h.db.Close())
	}
	var err error
	h.db, err = directload.Open("db", h.options)
	testkit.Check(t, err)
}

func TestHistoriesAgreeWithAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := &history{
			state:   state{columns: []string{"c0"}, initial: map[string]string{}},
			options: &directload.Options{FS: vfs.NewMem(), Workers: 2, MemoryLimit: 1 << 30, Allocator: testkit.Allocator(t)},
			labels:  map[string]string{}, readers: map[*directload.Snapshot]state{},
		}
		h.reopen(t)
		defer func() { testkit.Check(t, h.db.Close()) }()
		side := historyTable
		side.Name, side.Partitioning = "side", table.Partitioning{}
		testkit.Check(t, errors.Join(h.db.CreateTable(historyTable), h.db.CreateTable(side)))
		t.Repeat(map[string]func(*rapid.T){
			"load": h.load, "load again": h.load, "load once more": h.load, "revert": h.revert, "exchange": h.exchange, "alter": h.alter,
			"fold":        func(t *rapid.T) { testkit.Check(t, h.db.Fold(context.Background(), "t")) },
			"open reader": func(*rapid.T) { h.readers[h.db.Snapshot()] = h.state },
			"reopen": func(t *rapid.T) {
				if h.readers[h.db.Snapshot()] = h.state; rapid.IntRange(0, 2).Draw(t, "really") == 2 {
					h.reopen(t)
				}
			},
		})
		h.readers[h.db.Snapshot()] = h.state
		h.reopen(t)
		h.readers[h.db.Snapshot()] = h.state
		h.closeReaders(t)
	})
}
