package jsonl_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/jsonl"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	lenient = match.Rules{DropUnknown: true, AllowMissing: true}
	columns = []table.Column{
		{Name: "id", Type: value.Int64},
		{Name: "name", Type: value.String, Default: value.Of("none")},
		{Name: "doc", Type: value.JSON},
		{Name: "raw", Type: value.Bytes},
	}
)

// decode returns the rows, and the line and code of each that was rejected.
func decode(t testkit.T, name, text string, rules match.Rules, chunk int) (rows, rejected []string, err error) {
	t.Helper()
	into := rowtest.Table(t, columns...)
	read := sources.Read(sources.Reader(name, strings.NewReader(text)), &sources.ReadOptions{ChunkSize: chunk})
	rows, err = rowtest.Rows(t, pipeline.Decode(read, jsonl.Decoder(into, rules, value.Options{})), into, pipeline.Options{
		Workers: 3, BatchRows: chunk % 4, MaxErrors: 1000,
		Rejects: func(e *loaderr.Error) error {
			if line := strings.Split(text, "\n")[e.Line-1]; e.File != name || len(e.Row) != 1 || !strings.Contains(line, e.Row[0].Text) {
				t.Errorf("%v carries %v, and the line is %q", e, e.Row, line)
			}
			rejected = append(rejected, fmt.Sprint(e.Line, ":", int(e.Code)))
			return nil
		},
	})
	return rows, rejected, err
}

func TestLinesAtEveryChunkSize(t *testing.T) {
	const text = "\uFEFF" + `{"id":1,"name":"a\"\\\/\n\u00e9\ud83d\ude00","doc":{"b":[1,"}"],"a":null},"raw":"\/w=="}` + "\r\n" +
		" \t\r\n" +
		` { " NAME " : 12.50 , "i\u0064" : "2" , "doc" : "text" } ` + "\n" +
		`{"id":true,"name":false,"doc":null,"raw":""}` + "\n" +
		`{"name":null,"id":"","other":[{}]}` + "\n" +
		`{}` + "\n" +
		`{"id":3,"name":"cut` + "\n" +
		`{"id":"x"}` + "\n" +
		`{"id":4,"ID":5}` + "\n" +
		`{"name":"\ud83d"}` + "\n" +
		`{"raw":"not base64"}` + "\n" +
		"{\"name\":\"\xff\"}\n" +
		`{"id":6} {"id":7}` + "\n" +
		`[{"id":8}]` + "\n" +
		`{"id":1e2,"name":[1, 2]}`
	for chunk := 1; chunk <= len(text)+1; chunk++ {
		rows, rejected, err := decode(t, "in.jsonl", text, lenient, chunk)
		rowtest.Equal(t, rows, err, "1|a\"\\/\né😀|"+`{"a": null, "b": [1, "}"]}`+"|\xff", `2|12.50|"text"|NULL`, "1|false|NULL|",
			"NULL|NULL|NULL|NULL", "NULL|none|NULL|NULL", "100|[1, 2]|NULL|NULL")
		rowtest.Equal(t, rejected, nil, "7:3140", "8:1366", "9:1110", "10:1300", "11:1366", "12:1300", "13:3140", "14:3140")
	}
}

func TestUnknownAndMissingKeys(t *testing.T) {
	const whole = `{"id":1,"name":"a","doc":1,"raw":null}` + "\n"
	for _, chunk := range []int{1, 7, 1000} {
		_, _, err := decode(t, "in.jsonl", whole+`{"title":"b"}`, match.Rules{AllowMissing: true}, chunk)
		rowtest.Fails(t, err, loaderr.UnknownColumn, "'title'", "file 'in.jsonl', line 2")
		_, _, err = decode(t, "in.jsonl", `{"id":1}`+"\n"+`{"name":"b"}`+"\n", match.Rules{DropUnknown: true}, chunk)
		rowtest.Fails(t, err, loaderr.NoDefault, "'doc', 'raw'", "in.jsonl")
		rows, _, err := decode(t, "in.jsonl", whole+`{"id":2}`+"\n", match.Rules{}, chunk)
		rowtest.Equal(t, rows, err, "1|a|1|NULL", "2|none|NULL|NULL")
		rows, _, err = decode(t, "in.jsonl", "\n", match.Rules{}, chunk)
		rowtest.Equal(t, rows, err)
	}
}

func TestFoldersFillWhatALineLacks(t *testing.T) {
	rows, _, err := decode(t, "name=a%2Fb/raw=__HIVE_DEFAULT_PARTITION__/id=unused/in.jsonl", `{"id":1,"doc":1}`+"\n"+`{"id":2,"name":"own"}`, match.Rules{}, 100)
	rowtest.Equal(t, rows, err, "1|a/b|1|NULL", "2|own|NULL|NULL")
}

func TestALineLongerThanARowFailsTheRun(t *testing.T) {
	_, _, err := decode(t, "in.jsonl", "{}\n"+strings.Repeat(" ", value.MaxRowSize+8<<20), lenient, 4<<20)
	rowtest.Fails(t, err, loaderr.NotSupported, "64 MiB", "line 2")
}

// Lines are damaged at random, and must be refused as JSON just when encoding/json refuses them.
func TestAgreesWithTheStandardLibrary(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"", "{", "}", "[", "]", ",", ":", `"`, `\`, `\u00`, "\x01", " ", "\t", "-", "0", ".", "e", "+", "nul", "é"})
	values := rapid.SampledFrom([]string{`0`, `-10.5e+3`, `true`, `false`, `null`, `""`, `"a long text, \"quoted\" \u00e9 ✓"`, `[1,[]]`, `{"k":"]"}`})
	line := rapid.Custom(func(t *rapid.T) string {
		text := fmt.Sprintf(`{"other":%s,"name":%s}`, values.Draw(t, "other"), values.Draw(t, "name"))
		at := rapid.IntRange(1, len(text)-1).Draw(t, "at")
		return strings.ToValidUTF8(text[:at]+pieces.Draw(t, "piece")+text[at+rapid.IntRange(0, 1).Draw(t, "cut"):], "")
	})
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(line, 100, 100).Draw(t, "lines")
		rows, rejected, err := decode(t, "in", strings.Join(lines, "\n"), lenient, rapid.IntRange(1, 3000).Draw(t, "chunk"))
		testkit.Check(t, err)
		for i, line := range lines {
			var members map[string]json.RawMessage
			invalid := json.Unmarshal([]byte(line), &members) != nil
			if refused := slices.Contains(rejected, fmt.Sprint(i+1, ":3140")); refused != invalid {
				t.Fatalf("%s is refused: %v", line, refused)
			}
			if invalid {
				continue
			}
			var name string
			if raw := members["name"]; len(raw) > 0 && raw[0] == '"' && json.Unmarshal(raw, &name) == nil && rows[0] != "NULL|"+name+"|NULL|NULL" {
				t.Fatalf("%s gives %s", line, rows[0])
			}
			rows = rows[1:]
		}
	})
}
