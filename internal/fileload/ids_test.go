package fileload_test

import (
	"os"
	"testing"

	"github.com/directload/directload/internal/fileload"
	"github.com/directload/directload/internal/fileload/sniff"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func TestAFileMayLackTheColumnThatGeneratesIDs(t *testing.T) {
	d := open(t, table.Column{Name: "id", Type: value.Int64, AutoIncrement: true}, table.Column{Name: "name", Type: value.String}, table.Column{Name: "size", Type: value.Int32})
	for _, file := range []struct {
		name, content string
		noHeader      bool
	}{
		{"header.csv", "size,name\n1,a\n", false},
		{"bare.csv", "b,2\n", true},
		{"whole.csv", "0,z,0\n10,c,3\n,d,4\n", true},
		{"some.jsonl", `{"name":"e","size":5}` + "\n" + `{"id":20,"name":"f","size":6}` + "\n", false},
	} {
		_, err := d.load(t, fileload.Request{Layout: sniff.Hints{NoHeader: file.noHeader}}, map[string]string{file.name: file.content})
		testkit.Check(t, err)
	}
	rowtest.Equal(t, d.rows(t, "t"), nil, "1|a|1", "2|b|2", "0|z|0", "10|c|3", "11|d|4", "12|e|5", "20|f|6")
}

func TestRejectedRowsLoadAgainIntoAnIdentityColumn(t *testing.T) {
	d := open(t)
	testkit.Check(t, d.CreateTable(table.Definition{Name: "t", Key: []string{"name"}, Columns: []table.Column{
		{Name: "id", Type: value.Int64, Identity: &table.Identity{Always: true}}, {Name: "name", Type: value.String},
	}}))
	r := fileload.Request{Rejects: rejectsFile(t)}
	r.Load.MaxErrors = 1
	_, err := d.loadRows(t, r, "name\na\na\n")
	testkit.Check(t, err)
	report, err := os.ReadFile(r.Rejects)
	testkit.Check(t, err)
	r = fileload.Request{}
	r.Load.OnDuplicate = table.Replace
	rows, err := d.loadRows(t, r, string(report))
	rowtest.Equal(t, rows, err, "3|a")
}
