package fileload_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/directload/directload/internal/fileload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
)

// FuzzAFileIsRefusedOrSurvivesAnExport covers what is guessed about a file: its layout, its types and its spellings.
func FuzzAFileIsRefusedOrSurvivesAnExport(f *testing.F) {
	f.Add("id,price,day,note\n1,\"1,234.5\",13/02/2024,\"a \"\"b\"\"\"\n2,(5),Jan 31st 2024,\n", false)
	f.Add("Title\r\n\r\nsep=;\r\nn;at;ok\r\n1.234,5;2024-01-31T13:05:30.25Z;yes\r\n1e3;31.01.2024 1:05 PM;no\r\n", false)
	f.Add("\xff\xfea\x00\t\x00b\x00\n\x001\x00\t\x001\x00:\x000\x005\x00\n\x00", false)
	f.Add("_file,_line,_error,_unread,a\nf,1,e,,'=1\n", false)
	f.Add(`{"a":1,"b":"2024-01-31","c":[1,{"d":null}]}`+"\n"+`{"a":1.5e30,"e":true}`, true)
	f.Fuzz(func(t *testing.T, content string, isJSON bool) {
		d, request := open(t), fileload.Request{Table: "t", Files: []string{fileload.Standard}, Format: fileload.CSV, Stdin: strings.NewReader(content)}
		if isJSON {
			request.Format = fileload.JSONLines
		}
		report, err := fileload.Load(t.Context(), d, request)
		if err != nil {
			if d.checkHasNoTable(t); loaderr.CodeOf(err) == loaderr.Internal || strings.ContainsAny(err.Error(), "\x1b\r\a") {
				t.Errorf("%q", err)
			}
			return
		}
		var exported bytes.Buffer
		_, err = fileload.Export(t.Context(), d.DB, fileload.ExportRequest{Table: "t", File: fileload.Standard, Stdout: &exported, Format: request.Format})
		testkit.Check(t, err)
		again := report.Table.Definition()
		again.Name = "again"
		testkit.Check(t, d.CreateTable(again))
		request.Table, request.Stdin, request.Load.AllowEmpty = again.Name, &exported, true
		_, err = fileload.Load(t.Context(), d, request)
		rowtest.Equal(t, d.rows(t, again.Name), err, d.rows(t, "t")...)
	})
}
