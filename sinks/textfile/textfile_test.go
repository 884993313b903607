package textfile_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks/outfile"
	"github.com/directload/directload/sinks/textfile"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

var (
	columns = []table.Column{
		{Name: "note", Type: value.String},
		{Name: "price", Type: value.Decimal(6, 2)},
		{Name: "day", Type: value.Date},
		{Name: "raw", Type: value.Bytes},
	}
	oneRow = [][]value.Datum{{value.Of("a\t\"b\"\x00\\"), value.Of(-1.5), value.Of("2024-01-31"), value.Null}}
)

// batchesOf emits each row as a batch, and then ends with last.
func batchesOf(rows [][]value.Datum, last func() error) pipeline.Source {
	return pipeline.Source{Name: "rows", Produce: func(_ context.Context, out *pipeline.Output) error {
		for _, row := range rows {
			fields, arrays := make([]arrow.Field, len(row)), make([]arrow.Array, len(row))
			for i, c := range columns {
				fields[i] = c.Field()
				arrays[i], _ = c.Type.Array(row[i])
			}
			if err := out.EmitRecord(array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, 1)); err != nil {
				return err
			}
		}
		return last()
	}}
}

func write(t rapid.TB, path string, format text.Format, options textfile.Options, source pipeline.Source) error {
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer mem.AssertSize(t, 0)
	_, err := pipeline.From(source).To(textfile.New(outfile.Local(path), format, options)).Run(context.Background(), &pipeline.Options{Workers: 3, Allocator: mem})
	return err
}

func succeed() error { return nil }

func TestSpelling(t *testing.T) {
	quoted := text.Format{FieldTerminator: ",", LineTerminator: "\r\n", LinePrefix: ">", Enclosure: `"`, Escape: `\`}
	for _, c := range []struct {
		format   text.Format
		optional bool
		want     string
	}{
		{text.TSV(), false, "a\\\t\"b\"\\0\\\\\t-1.50\t2024-01-31\t\\N\n"},
		{quoted, false, ">\"a\t\\\"b\\\"\\0\\\\\",\"-1.50\",\"2024-01-31\",\\N\r\n"},
		{text.CSV(false), true, "\"a\t\"\"b\"\"\x00\\\",-1.50,\"2024-01-31\",NULL\n"},
	} {
		path := filepath.Join(t.TempDir(), "out")
		err := write(t, path, c.format, textfile.Options{OptionallyEnclosed: c.optional}, batchesOf(oneRow, succeed))
		if got, _ := os.ReadFile(path); err != nil || string(got) != c.want {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
}

func TestFailureLeavesTheFolderAsItWas(t *testing.T) {
	broken := errors.New("broken")
	for name, c := range map[string]struct {
		format        text.Format
		before, while bool
		last, want    error
	}{
		"the file exists":           {format: text.TSV(), before: true, want: loaderr.FileExists},
		"the file appears meantime": {format: text.TSV(), while: true, want: loaderr.FileExists},
		"the query fails":           {format: text.TSV(), last: broken, want: broken},
		"a tab cannot be protected": {format: text.Format{FieldTerminator: "\t", LineTerminator: "\n"}, want: loaderr.BadDelimiter},
		"a character is missing":    {format: text.Format{FieldTerminator: ",", Escape: `\`, Charset: "latin1"}, want: loaderr.BadCharacter},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "out")
			occupy := func(wanted bool) error {
				if !wanted {
					return c.last
				}
				return os.WriteFile(path, []byte("theirs"), 0o600)
			}
			_ = occupy(c.before)
			rows := [][]value.Datum{{value.Of("支\t"), value.Null, value.Null, value.Null}}
			if err := write(t, path, c.format, textfile.Options{}, batchesOf(rows, func() error { return occupy(c.while) })); !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
			left, _ := os.ReadDir(dir)
			content, _ := os.ReadFile(path)
			if theirs := c.before || c.while; theirs && (len(left) != 1 || string(content) != "theirs") || !theirs && len(left) > 0 {
				t.Errorf("the folder holds %v, with %q", left, content)
			}
		})
	}
}

func TestFilesLoadBack(t *testing.T) {
	dir, files := t.TempDir(), 0
	rapid.Check(t, func(t *rapid.T) {
		of := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }
		format := text.Format{
			FieldTerminator: of("fields", "\t", ",", "||", "-", "0"), LineTerminator: of("lines", "\n", "\r\n", "|\n", ""), LinePrefix: of("prefix", "", ">>"),
			Enclosure: of("enclosure", "", `"`), Escape: of("escape", `\`, `\`, "", `"`), Charset: of("charset", "", "binary", "gbk", "cp932"),
		}
		if format.Enclosure != "" {
			format.Null = "NULL"
		}
		pieces := []string{"a", "N", "NULL", "0", "\t", ",", "|", "\n", "\r", `\`, `"`, "\x00", ">>", " ", "乗", "表"}
		if format.Charset == "" {
			pieces = append(pieces, "\uFEFF")
		}
		escapes := format.Escape != "" && format.Escape != format.Enclosure
		datum := func(text string) value.Datum {
			if (escapes || format.Null != "") && rapid.IntRange(0, 4).Draw(t, "null") == 4 {
				return value.Null
			}
			return value.Of(text)
		}
		join := func(pieces ...string) string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 4).Draw(t, "text"), "")
		}
		rows := make([][]value.Datum, rapid.IntRange(0, 6).Draw(t, "rows"))
		for i := range rows {
			rows[i] = []value.Datum{datum(join(pieces...)), datum(of("price", "-1.50", "0.00")), datum("2024-01-31"), datum(join("\xff", "\x81\\", "\r", "\n", `\`, "N"))}
		}
		files++
		path := filepath.Join(dir, fmt.Sprint(files))
		err := write(t, path, format, textfile.Options{OptionallyEnclosed: rapid.Bool().Draw(t, "optional")}, batchesOf(rows, succeed))
		if protected := format.Enclosure != "" || escapes && format.FieldTerminator != "0"; !protected && errors.Is(err, loaderr.BadDelimiter) {
			return
		}
		var loaded [][]value.Datum
		collect := pipeline.SinkFunc("collect", func(_ context.Context, in *pipeline.Batch) error {
			for row := range in.Len() {
				loaded = append(loaded, nil)
				for i, c := range columns {
					loaded[len(loaded)-1] = append(loaded[len(loaded)-1], c.Type.Datum(in.Record().Column(i), row))
				}
			}
			return nil
		})
		if err == nil {
			_, err = pipeline.Decode(sources.Read(sources.Files(path), nil), text.Decoder(format, columns, value.Options{})).To(collect).Run(context.Background(), nil)
		}
		if content, _ := os.ReadFile(path); err != nil || !slices.EqualFunc(loaded, rows, slices.Equal) {
			t.Fatalf("%q was written as %q and loaded as %q, %v", rows, content, loaded, err)
		}
	})
}
