package fileload_test

import (
	"strings"
	"testing"

	"github.com/directload/directload/internal/fileload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func TestTheFirstLineOfJSONMayBeLongerThanTheSample(t *testing.T) {
	long := strings.Repeat("x", 2*text.HeadSize)
	for line, want := range map[string]string{
		`{"id":1,"body":"` + long + `","day":"2024-01-31"}`: "id bigint, body longtext, day date",
		`{"doc":["` + long + `"]}`:                          "doc json",
	} {
		d := open(t)
		_, err := d.load(t, fileload.Request{}, map[string]string{"in.jsonl": line + "\n"})
		testkit.Check(t, err)
		if got := d.types(t); got != want || len(d.rows(t, "t")) != 1 {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestJSONLinesThatEndInCRAreToldSo(t *testing.T) {
	for _, d := range []directory{open(t), open(t, table.Column{Name: "a", Type: value.Int64})} {
		_, err := d.load(t, fileload.Request{}, map[string]string{"in.jsonl": "{\"a\":1}\r{\"a\":2}\r"})
		rowtest.Fails(t, err, loaderr.BadJSON, "CR alone", "line 1")
	}
}
