package text_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func byHeader(t testkit.T, format text.Format, source sources.Source, chunkSize int) ([]string, error) {
	into := rowtest.Table(t, table.Column{Name: "id", Type: value.Int64}, table.Column{Name: "item", Type: value.String})
	splits := sources.Read(source, &sources.ReadOptions{ChunkSize: chunkSize})
	return rowtest.Rows(t, pipeline.Decode(splits, text.Decoder(format, into.Columns(), value.Options{})), into, pipeline.Options{Workers: 3})
}

func utf16(order unicode.Endianness, content string) string {
	wide, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(content)
	return wide
}

func TestEachFileIsMatchedByItsOwnHeader(t *testing.T) {
	// Each file is longer than its head, so that splits are scanned on a guess of the layout.
	const rows = text.HeadSize / 200
	filler := strings.Repeat("é𝄞,\n", 30)
	files, want := map[string]string{}, []string{}
	for i, file := range []struct {
		header, row string
		encode      func(string) string
	}{
		{"id,item\n", "%d,\"%s\"\n", strings.Clone},
		{"\uFEFF ITEM ,Id,\r\n", "\"%[2]s\",%[1]d,\r\n", strings.Clone},
		{"item,id\n", "\"%[2]s\",%[1]d\n", func(s string) string { return utf16(unicode.LittleEndian, s) }},
		{"id,item\n", "%d,\"%s\"\n", func(s string) string { return utf16(unicode.BigEndian, s) }},
		{"id,item\n", "%d,\"%s\"\n", strings.Clone},
	} {
		lines := []string{file.header}
		for id := i * rows; id < (i+1)*rows; id++ {
			lines, want = append(lines, fmt.Sprintf(file.row, id, filler)), append(want, fmt.Sprint(id, "|", filler))
		}
		files[fmt.Sprint(i, "a")], files[fmt.Sprint(i, "b")], files[fmt.Sprint(i, "c")] = file.encode(strings.Join(lines, "")), "", "item,id"
	}
	folder := rowtest.Folder(t, files)
	for _, chunkSize := range []int{777, 4098, text.HeadSize, 0} {
		got, err := byHeader(t, text.CSV(true), sources.Files(folder), chunkSize)
		rowtest.Equal(t, got, err, want...)
	}
}

func TestAHeaderMustNameTheColumns(t *testing.T) {
	for content, want := range map[string]struct {
		code loaderr.Code
		text string
	}{
		"id,item,size\n":     {loaderr.UnknownColumn, "'size'"},
		"id\n1\n":            {loaderr.NoDefault, "'item'"},
		"id,item,ID\n":       {loaderr.ColumnRepeated, "'ID'"},
		"id,\"item\n":        {loaderr.TooFewFields, "no whole header"},
		"id,it\xe9m\n":       {loaderr.BadCharacter, `it\xe9m`},
		"id,,item\n1,x,nail": {loaderr.TooManyFields, "line 2"},
		utf16(unicode.LittleEndian, "id,item\n1,a\n2,") + "\x00\xd8x\x00": {loaderr.BadCharacter, "line 3"},
	} {
		_, err := byHeader(t, text.CSV(true), sources.Reader("data", strings.NewReader(content)), 0)
		rowtest.Fails(t, err, want.code, want.text, "'data'")
	}
}

func TestLooseFormatsGiveTheSameRowsForAnySplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		format := text.CSV(false)
		format.EmptyIsNull, format.SkipEmptyRows, format.MixedLineEnds, format.SkipSpaces = true, true, true, rapid.Bool().Draw(t, "spaces")
		meanings := map[string]string{"": " NULL", `""`: ` ""`, "a": ` "a"`, `","`: ` ","`, `""""`: ` "\""`}
		var data string
		var want []string
		for line, fields := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]string{"", `""`, "a", `","`, `""""`}), 2, 2), 0, 30).Draw(t, "rows") {
			data += strings.Join(fields, map[bool]string{false: ",", true: ",  "}[format.SkipSpaces]) + rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")
			if fields[0]+fields[1] != "" {
				want = append(want, fmt.Sprint(line+1)+meanings[fields[0]]+meanings[fields[1]])
			}
		}
		data += rapid.SampledFrom([]string{"", "  \n", ",,,\n", ","}).Draw(t, "tail")
		if good, bad := scanned(t, format, 2, data, rapid.IntRange(1, 200).Draw(t, "chunk"), 3); !slices.Equal(good, want) || bad != nil {
			t.Fatalf("%q gave %q and %q, want %q", data, good, bad, want)
		}
	})
}
