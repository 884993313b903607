package directload_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"pgregory.net/rapid"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A modelType is a column type, a way to spell its values, and their order.
type modelType struct {
	value.Type
	// spell returns value number n, and rank a string that compares as a spelled value does.
	spell func(n int) string
	rank  func(spelled string) string
}

func rankNumber(spelled string) string {
	f, _ := strconv.ParseFloat(spelled, 64)
	return fmt.Sprintf("%020.3f", f+1e12)
}

func itself(s string) string { return s }

var modelTypes = []modelType{
	{value.Int32, func(n int) string { return fmt.Sprint(n*37 - 500) }, rankNumber},
	{value.Uint64, func(n int) string { return fmt.Sprint(n * 70001) }, rankNumber},
	{value.Decimal(12, 2), func(n int) string { return fmt.Sprintf("%.2f", float64(n)*1.25-30) }, rankNumber},
	{value.Decimal(40, 1), func(n int) string { return fmt.Sprintf("%.1f", float64(n)*0.5-9) }, rankNumber},
	{value.Float64, func(n int) string { return strconv.FormatFloat(float64(n)/8-3, 'f', -1, 64) }, rankNumber},
	{value.Date, func(n int) string { return time.Date(1969, 12, n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }, itself},
	{value.Datetime, func(n int) string {
		return time.UnixMicro(int64(n) * 7_000_001).UTC().Format("2006-01-02 15:04:05.000000")
	}, itself},
	{value.String, func(n int) string { return fmt.Sprint(n/3, []string{"", " ", "\n\"é\","}[n%3]) }, itself},
	{value.Bytes, func(n int) string { return strings.Repeat("\x00\xff", 20+n%200) + fmt.Sprint(n) }, itself},
	{
		value.Type{Kind: value.KindVarchar, Length: 12, Collation: value.GeneralCI},
		func(n int) string { return fmt.Sprint([]string{"k", "K"}[n%2], n/4, []string{"", "  "}[n/2%2]) },
		func(s string) string { return strings.ToUpper(strings.TrimRight(s, " ")) },
	},
}

const (
	null = "\x00null"
	// Column 0, an integer below parts, chooses the partition.
	parts = 12
)

// A model is a table as a map, and loads as a loop over rows.
type model struct {
	def   table.Definition
	types []modelType
	keyed int
	// leafOf gives the leaf of column 0, or -1.
	leafOf func(int) int
	rows   map[string][]string
	added  int
}

func drawModel(t *rapid.T) *model {
	m := &model{def: table.Definition{Name: "t"}, rows: map[string][]string{}}
	m.types = []modelType{{value.Int16, strconv.Itoa, rankNumber}}
	for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(modelTypes)-1), 1, 5).Draw(t, "types") {
		m.types = append(m.types, modelTypes[i])
	}
	m.keyed = rapid.SampledFrom([]int{0, 2, 2, min(3, len(m.types))}).Draw(t, "key columns")
	for i, typ := range m.types {
		m.def.Columns = append(m.def.Columns, table.Column{Name: fmt.Sprint("c", i), Type: typ.Type, NotNull: i < max(m.keyed, 1)})
		if i < m.keyed {
			m.def.Key = append(m.def.Key, m.def.Columns[i].Name)
		}
	}
	switch rapid.IntRange(0, 3).Draw(t, "partitioning") {
	case 0:
		m.leafOf = func(int) int { return 0 }
	case 1:
		m.def.Partitioning, m.leafOf = table.ByHash(3, "c0"), func(v int) int { return v % 3 }
	case 2:
		m.def.Partitioning = table.ByRange("c0", table.Below("p0", 4), table.Below("p1", 8), table.Below("p2", parts))
		m.leafOf = func(v int) int { return []int{0, 1, 2, -1}[v/4] }
	case 3:
		m.def.Partitioning = table.ByList("c0", table.In("p0", 5, 1), table.Rest("p1"), table.In("p2", 0))
		m.leafOf = func(v int) int { return 1 + map[int]int{5: -1, 1: -1, 0: 1}[v] }
	}
	return m
}

func (m *model) leaf(row []string) int {
	v, _ := strconv.Atoi(row[0])
	return m.leafOf(v)
}

// key orders rows as a scan does.
func (m *model) key(row []string) string {
	key := fmt.Sprint(m.leaf(row))
	for i := range m.keyed {
		key += strings.ReplaceAll(m.types[i].rank(row[i]), "\x00", "\x00\x01") + "\x00\x00"
	}
	if m.added++; m.keyed == 0 {
		key += fmt.Sprintf("%09d", m.added)
	}
	return key
}

// A modelRow is a row of a file, and the error that it was given on purpose, if any.
type modelRow struct {
	fields []string
	line   int64
	flaw   loaderr.Code
}

func (m *model) drawFile(t *rapid.T, leaves []int) (file string, rows []modelRow) {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	n := rapid.SampledFrom([]int{0, 3, 40, 40, 600, 5000}).Draw(t, "rows")
	spread, flaws := rapid.SampledFrom([]int{2, 60, 1 << 21}).Draw(t, "distinct values"), rapid.SampledFrom([]int{0, 0, 3}).Draw(t, "flaws")
	var out strings.Builder
	for line := int64(1); len(rows) < n; {
		row := modelRow{fields: make([]string, len(m.types)), line: line}
		for i, typ := range m.types {
			if row.fields[i] = typ.spell(r.IntN(spread)); i >= m.keyed && r.IntN(5) == 0 {
				row.fields[i] = null
			}
		}
		flawed := r.IntN(n) < flaws
		for row.fields[0] = "12"; row.fields[0] == "12" && !flawed || !flawed && !slices.Contains(leaves, m.leaf(row.fields)); {
			row.fields[0] = strconv.Itoa(r.IntN(parts))
		}
		if flawed {
			switch row.flaw = []loaderr.Code{loaderr.BadValue, loaderr.NullValue, loaderr.TooManyFields, 0}[r.IntN(4)]; row.flaw {
			case loaderr.BadValue:
				row.fields[0] = "many"
			case loaderr.NullValue:
				row.fields[0] = null
			case loaderr.TooManyFields:
				row.fields = append(row.fields, "extra")
			default:
				row.fields[0] = strconv.Itoa(r.IntN(parts + 1))
			}
		}
		spelled := make([]string, len(row.fields))
		for i, field := range row.fields {
			if spelled[i] = field; field == null {
				spelled[i] = `\N`
			} else if strings.ContainsAny(field, ",\n\"") || r.IntN(4) == 0 {
				spelled[i] = `"` + strings.ReplaceAll(field, `"`, `""`) + `"`
			}
		}
		written := strings.Join(spelled, ",") + "\n"
		out.WriteString(written)
		rows, line = append(rows, row), line+int64(strings.Count(written, "\n"))
	}
	return out.String(), rows
}

// load returns the table after a load, what became of the rows, and the bad ones in the order that they are judged.
func (m *model) load(rows []modelRow, leaves []int, o *directload.LoadOptions) (after map[string][]string, counts pipeline.Counts, bad []string) {
	after = maps.Clone(m.rows)
	if o.Overwrite != 0 {
		maps.DeleteFunc(after, func(_ string, row []string) bool { return slices.Contains(leaves, m.leaf(row)) })
	}
	var duplicates []string
	fresh := map[string]bool{}
	for _, row := range rows {
		if row.flaw == 0 && !slices.Contains(leaves, m.leaf(row.fields)) {
			row.flaw = loaderr.NoPartition
		}
		if row.flaw != 0 {
			bad = append(bad, fmt.Sprint(row.line, " ", int(row.flaw)))
			continue
		}
		key := m.key(row.fields)
		switch {
		case after[key] == nil:
		case o.OnDuplicate == table.Fail:
			duplicates = append(duplicates, fmt.Sprint(row.line, " 1062"))
			continue
		case o.OnDuplicate == table.Ignore:
			counts.Skipped++
			continue
		case fresh[key]:
			counts.Replaced++
		default:
			counts.Displaced++
		}
		after[key], fresh[key] = row.fields, true
	}
	bad = append(bad, duplicates...)
	counts.Read, counts.Stored, counts.Rejected = int64(len(rows)), int64(len(fresh)), int64(len(bad))
	return after, counts, bad
}

func spellRows(t testkit.T, from *directload.Snapshot, types []value.Type, q directload.Query) (rows [][]string) {
	for batch, err := range from.Scan(context.Background(), "t", q) {
		testkit.Check(t, err)
		for row := range int(batch.NumRows()) {
			fields := make([]string, len(types))
			for i, typ := range types {
				if fields[i] = typ.Datum(batch.Column(i), row).String(); batch.Column(i).IsNull(row) {
					fields[i] = null
				}
			}
			rows = append(rows, fields)
		}
	}
	return rows
}

func (m *model) check(t *rapid.T, s *directload.Snapshot, rows map[string][]string) {
	var types []value.Type
	for _, typ := range m.types {
		types = append(types, typ.Type)
	}
	var want [][]string
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		want = append(want, rows[key])
	}
	same := func(got, want [][]string) bool { return slices.EqualFunc(got, want, slices.Equal) }
	count, err := s.Count("t")
	if got := spellRows(t, s, types, directload.Query{Allocator: testkit.Allocator(t)}); !same(got, want) || count != int64(len(want)) || err != nil {
		t.Fatalf("the table counts %d rows (%v) and has %d:\n%.500q\nwant %d:\n%.500q", count, err, len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
	}
	if m.keyed == 0 || len(want) == 0 {
		return
	}
	sought := want[rapid.IntRange(0, len(want)-1).Draw(t, "sought")]
	key := directload.Key(sought[:m.keyed]...)
	row, err := s.Get(context.Background(), "t", key)
	if err != nil || row == nil || types[1].Datum(row.Column(1), 0).String() != sought[1] {
		t.Fatalf("Get(%q) gave %v, %v", sought[:m.keyed], row, err)
	}
	from := slices.DeleteFunc(want, func(row []string) bool { return row[0] != sought[0] || m.key(row) < m.key(sought) })
	if got := spellRows(t, s, types, directload.Query{From: key, Through: key[:1]}); !same(got, from) {
		t.Fatalf("from %q on there are %d rows, want %d", sought[:m.keyed], len(got), len(from))
	}
}

func (m *model) drawOptions(t *rapid.T) (o *directload.LoadOptions, leaves []int) {
	o = &directload.LoadOptions{
		OnDuplicate: table.OnDuplicate(rapid.IntRange(0, 2).Draw(t, "mode")),
		MaxErrors:   rapid.SampledFrom([]int64{0, 2, 20, 9999}).Draw(t, "allowance"),
		Fold:        rapid.IntRange(0, 3).Draw(t, "fold") == 3,
		AllowEmpty:  true,
		Logged:      rapid.IntRange(0, 3).Draw(t, "logged") == 3,
		Workers:     rapid.IntRange(1, 4).Draw(t, "workers"),
		BatchRows:   rapid.SampledFrom([]int{0, 0, 7, 300}).Draw(t, "batch rows"),
	}
	if m.def.Partitioning.By.Method != "" {
		leaves = rapid.SliceOfDistinct(rapid.IntRange(0, 2), rapid.ID).Draw(t, "partitions")
	}
	for _, leaf := range leaves {
		o.Partitions = append(o.Partitions, fmt.Sprint("p", leaf))
	}
	scope := directload.OverwriteNamed
	if len(leaves) == 0 {
		leaves, scope = []int{0, 1, 2}, directload.OverwriteAll
	}
	if rapid.IntRange(0, 5).Draw(t, "overwrite") == 5 {
		o.Overwrite = scope
	}
	return o, leaves
}

func (m *model) step(t *rapid.T, db *directload.DB) {
	o, leaves := m.drawOptions(t)
	file, rows := m.drawFile(t, leaves)
	after, wantCounts, wantBad := m.load(rows, leaves, o)

	var bad []string
	o.Rejects = func(e *loaderr.Error) error { bad = append(bad, fmt.Sprint(e.Line, " ", int(e.Code))); return nil }
	db.WorkArea().Resize(rapid.SampledFrom([]int64{48 << 10, 400 << 10, 64 << 20}).Draw(t, "work area"))
	chunkSize := max(rapid.SampledFrom([]int{1, 13, 4000, 1 << 20}).Draw(t, "chunk size"), len(file)/300)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	cancelled := rapid.IntRange(0, 7).Draw(t, "cancel") == 7
	if cancelled {
		// Wherever this lands, the swap cannot come first.
		timer := time.AfterFunc(time.Duration(rapid.IntRange(0, 3000).Draw(t, "microseconds"))*time.Microsecond, cancel)
		defer timer.Stop()
		o.Check = func(ctx context.Context, _ *directload.Snapshot) error { <-ctx.Done(); return nil }
	}
	before := db.Snapshot()
	defer before.Close()
	stats, err := db.Load(ctx, "t", func(t *table.Table, values value.Options) *pipeline.Pipeline {
		format := text.Format{FieldTerminator: ",", LineTerminator: "\n", Enclosure: `"`, Escape: `\`}
		splits := sources.Read(sources.Reader("input", strings.NewReader(file)), &sources.ReadOptions{ChunkSize: chunkSize})
		return pipeline.Decode(splits, text.Decoder(format, t.Columns(), values))
	}, o)
	m.check(t, before, m.rows)

	var failure *loaderr.Error
	switch stats.SpilledBytes = 0; {
	case cancelled && errors.Is(err, context.Canceled):
	case int64(len(wantBad)) > o.MaxErrors:
		if !errors.As(err, &failure) || !slices.Equal(append(bad, fmt.Sprint(failure.Line, " ", int(failure.Code))), wantBad[:o.MaxErrors+1]) {
			t.Fatalf("got %q and %v, want %q", bad, err, wantBad[:o.MaxErrors+1])
		}
	case err != nil || cancelled || stats.Counts != wantCounts || !slices.Equal(bad, wantBad):
		t.Fatalf("got %v, %+v, %q\nwant %+v, %q", err, stats.Counts, bad, wantCounts, wantBad)
	default:
		m.rows = after
	}
}

func TestLoadsAgreeWithAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, options := drawModel(t), &directload.Options{FS: vfs.NewMem(), Workers: 4, MemoryLimit: 1 << 30, Allocator: testkit.Allocator(t)}
		db, err := directload.Open("db", options)
		testkit.Check(t, err)
		defer func() { testkit.Check(t, db.Close()) }()
		testkit.Check(t, db.CreateTable(m.def))
		for range rapid.IntRange(1, 5).Draw(t, "loads") {
			m.step(t, db)
			if left, err := options.FS.List("db/tmp"); len(left) > 0 || db.WorkArea().Usage().InUse > 0 {
				t.Fatalf("the load left %v (%v) and %+v", left, err, db.WorkArea().Usage())
			}
			if rapid.IntRange(0, 3).Draw(t, "reopen") == 3 {
				closeErr := db.Close()
				db, err = directload.Open("db", options)
				testkit.Check(t, cmp.Or(closeErr, err))
			}
			now := db.Snapshot()
			m.check(t, now, m.rows)
			now.Close()
		}
	})
}
