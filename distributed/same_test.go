package distributed_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/directload/directload"
	"github.com/directload/directload/distributed"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

var (
	items = table.Definition{
		Name:    "items",
		Columns: []table.Column{{Name: "id", Type: value.Int64}, {Name: "name", Type: value.String}},
		Key:     []string{"id"},
	}
	csv = distributed.Text{Format: text.CSV(true)}
)

// itemsCSV has the ids below a number, shuffled.
func itemsCSV(rows int, name string) string {
	var b strings.Builder
	b.WriteString("id,name\n")
	for _, id := range rand.New(rand.NewPCG(1, 2)).Perm(rows) {
		fmt.Fprintf(&b, "%d,%s%d\n", id, name, id)
	}
	return b.String()
}

// names has values that look like rows and their ends, so that guesses go wrong.
var names = []string{"", "plain", "two\nlines", "\n", "x\n1,looks like a row\n2,and another\n", "\n7,\"", "say \"\"", "\r\n", "é,"}

func drawFile(t *rapid.T, r *rand.Rand, asJSON bool) (suffix, content string) {
	rows, ids := rapid.SampledFrom([]int{0, 3, 60, 60, 400, 5000}).Draw(t, "rows"), rapid.SampledFrom([]int{4, 300, 1 << 40}).Draw(t, "ids")
	badEvery, end := rapid.SampledFrom([]int{math.MaxInt, math.MaxInt, 200, 20}).Draw(t, "bad"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")
	var b strings.Builder
	if !asJSON {
		b.WriteString("id,name" + end)
	}
	for range rows {
		id, name := fmt.Sprint(r.IntN(ids)), names[r.IntN(len(names))]
		if r.IntN(badEvery) == 0 {
			id = []string{`"x"`, "1,2", "-1"}[r.IntN(3)]
		}
		if quoted, _ := json.Marshal(name); asJSON {
			fmt.Fprintf(&b, `{"id":%s,"name":%s}%s`, id, quoted, end)
		} else {
			fmt.Fprintf(&b, `%s,"%s"%s`, id, strings.ReplaceAll(name, `"`, `""`), end)
		}
	}
	switch content = b.String(); rapid.IntRange(0, 9).Draw(t, "form") {
	case 1:
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write([]byte(content))
		_ = w.Close()
		return ".gz", packed.String()
	case 2:
		if !asJSON {
			content, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
		}
	case 3:
		content = "\uFEFF" + strings.TrimSuffix(content, end)
	case 4:
		content += `9,"never closed`
	}
	return "", content
}

func TestAnyLoadEndsAsALocalOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		def, random := items, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		options := directload.LoadOptions{}
		switch rapid.IntRange(0, 3).Draw(t, "partitioning") {
		case 1:
			def.Partitioning = table.ByHash(3, "id")
		case 2:
			def.Partitioning = table.ByRange("id", table.Below("none", 0), table.Below("low", 100), table.Rest("high"))
			options.Partitions = []string{"low", "high"}
		}
		if rapid.IntRange(0, 4).Draw(t, "keyless") == 4 {
			def.Key = nil
		}
		r := newRig(t, def)
		for range 2 {
			asJSON := rapid.IntRange(0, 3).Draw(t, "json") == 3
			var files []string
			var size int64
			for i := range rapid.IntRange(1, 3).Draw(t, "files") {
				suffix, content := drawFile(t, random, asJSON)
				files, size = append(files, r.write(fmt.Sprint("in", i, suffix), content)), size+int64(len(content))
			}
			if rapid.IntRange(0, 5).Draw(t, "twice") == 5 {
				files = append(files, files[0])
			}
			options.OnDuplicate = rapid.SampledFrom([]table.OnDuplicate{table.Fail, table.Replace, table.Ignore}).Draw(t, "mode")
			options.MaxErrors = rapid.SampledFrom([]int64{math.MaxInt64, 9000, 5, 0}).Draw(t, "allowance")
			r.Cluster = r.WithFanIn(rapid.SampledFrom([]int{0, 3}).Draw(t, "fan-in"))
			r.SplitSize = 1 + size/rapid.Int64Range(1, 6).Draw(t, "splits")
			_, _ = r.load("items", files, map[bool]distributed.Format{false: csv, true: distributed.JSONLines{}}[asJSON], options)
		}
	})
}

func TestEveryGuessMayBeWrong(t *testing.T) {
	r := newRig(t, items)
	// Read from within the quotes, this is a file of good rows too.
	content := "id,name\n1,a\n2,\"" + strings.Repeat("8,inside\n", 30000) + "\"\n3,b\n1,again\n"
	r.SplitSize = 40 << 10
	result, err := r.load("items", []string{r.write("in", content)}, csv, directload.LoadOptions{MaxErrors: 1})
	testkit.Check(t, err)
	if result.Stored != 3 || result.Rejected != 1 || r.tries["sort"] <= 7 {
		t.Errorf("got %+v in %d tasks", result.Counts, r.tries["sort"])
	}
}

func TestLineBreaksInQuotesSeldomCostATask(t *testing.T) {
	r := newRig(t, items)
	content := strings.NewReplacer(",q", ",\"two\nlines ", "\n", "\"\n").Replace(itemsCSV(20000, "q")[len("id,name\n"):])
	r.SplitSize = int64(len(content)/20 + 1)
	_, err := r.load("items", []string{r.write("in", content)}, distributed.Text{Format: text.CSV(false)}, directload.LoadOptions{})
	if err != nil || r.tries["sort"] != 20 {
		t.Errorf("20 splits took %d tasks: %v", r.tries["sort"], err)
	}
}

func TestOnePartitionIsSpreadOverRanges(t *testing.T) {
	r := newRig(t, items)
	r.SplitSize = 200 << 10
	result, err := r.load("items", []string{r.write("in", itemsCSV(100_000, "n"))}, csv, directload.LoadOptions{})
	if err != nil || result.Stored != 100_000 || r.tries["merge"] < 8 {
		t.Errorf("got %+v from %d ranges: %v", result.Counts, r.tries["merge"], err)
	}
}

func TestJSONLinesMustNameEachColumnSomewhereInTheFile(t *testing.T) {
	var unnamed strings.Builder
	for id := range 100 {
		fmt.Fprintf(&unnamed, "{\"id\":%d}\n", id)
	}
	r := newRig(t, items)
	r.SplitSize = 300
	_, err := r.load("items", []string{r.write("in", unnamed.String())}, distributed.JSONLines{}, directload.LoadOptions{})
	rowtest.Fails(t, err, loaderr.NoDefault, "line 100")
	_, err = r.load("items", []string{r.write("in", `{"id":-1,"name":"x"}`+"\n"+unnamed.String())}, distributed.JSONLines{}, directload.LoadOptions{})
	testkit.Check(t, err)
}

func writeParquet(t *testing.T, path string, rows int, id func(row int) int64) {
	file, err := os.Create(path)
	testkit.Check(t, err)
	ids := make([]int64, rows)
	for row := range ids {
		ids[row] = id(row)
	}
	record := testkit.Numbers(memory.DefaultAllocator, ids...)
	const groupRows = 70
	testkit.Check(t, pqarrow.WriteTable(array.NewTableFromRecords(record.Schema(), []arrow.RecordBatch{record}), file, groupRows, nil, pqarrow.DefaultWriterProps()))
}

func TestParquetIsCutBetweenRowGroups(t *testing.T) {
	r := newRig(t, items)
	path := filepath.Join(r.dir, "in.parquet")
	writeParquet(t, path, 1000, func(row int) int64 { return int64(row % 990) })
	r.SplitSize = 1000
	result, err := r.load("items", []string{path}, distributed.Parquet{Rules: match.Rules{AllowMissing: true}}, directload.LoadOptions{MaxErrors: 10})
	if err != nil || result.Stored != 990 || r.tries["sort"] < 5 {
		t.Errorf("got %+v from %d splits: %v", result.Counts, r.tries["sort"], err)
	}
}

func TestAllWorkersShareOneTimeAndZone(t *testing.T) {
	def := items
	def.Columns = append(def.Columns[:2:2], table.Column{Name: "seen", Type: value.Type{Kind: value.KindTimestamp, Scale: 6}, DefaultNow: true})
	r := newRig(t, def)
	r.SplitSize = 100
	shanghai, err := time.LoadLocation("Asia/Shanghai")
	testkit.Check(t, err)
	for _, zone := range []*time.Location{shanghai, time.FixedZone("CET", -7200)} {
		_, err := r.load("items", []string{r.write("in", "id,name,seen\n1,a,2024-07-01 12:00:00\n")}, csv, directload.LoadOptions{OnDuplicate: table.Replace, Values: value.Options{Zone: zone}})
		testkit.Check(t, err)
	}
	lines := strings.Repeat("{\"id\":1}\n", 30)
	for _, format := range []distributed.Format{distributed.Text{Format: text.CSV(true), Columns: []string{"id", "name"}}, distributed.JSONLines{Rules: match.Rules{AllowMissing: true}}} {
		content := itemsCSV(50, "n")
		if _, ok := format.(distributed.JSONLines); ok {
			content = lines + strings.Repeat("{\"id\":2}\n", 30)
		}
		_, err = r.Load(t.Context(), r.spread, "items", []string{r.write("in", content)}, format, &directload.LoadOptions{Overwrite: directload.OverwriteAll, OnDuplicate: table.Ignore})
		testkit.Check(t, err)
		times := map[string]bool{}
		for _, row := range rowsOf(t, r.spread, "items") {
			times[strings.SplitN(row, `" "`, 3)[2]] = true
		}
		if len(times) != 1 {
			t.Errorf("%T gave the times %v", format, times)
		}
	}
}

func TestEveryActivityCanRunTwice(t *testing.T) {
	r := newRig(t, items)
	r.Cluster = r.WithFanIn(3)
	r.meddle = func(_ context.Context, _ string, try func() (any, error)) (any, error) {
		var rival sync.WaitGroup
		rival.Go(func() { _, _ = try() })
		_, _ = try()
		rival.Wait()
		return try()
	}
	r.SplitSize = 50 << 10
	path := r.write("in", itemsCSV(20000, "n")+"5,again\nbad,row\n")
	result, err := r.load("items", []string{path}, csv, directload.LoadOptions{MaxErrors: 2})
	if err != nil || result.Stored != 20000 || result.Rejected != 2 {
		t.Errorf("got %+v: %v", result.Counts, err)
	}
}
