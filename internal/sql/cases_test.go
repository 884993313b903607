package sql_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/directload/directload/internal/shell"
	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/table"
)

var errorNumber = regexp.MustCompile(`(?m)^ERROR \d+`)

// TestCases runs each folder of testdata/cases, which stands for a kind of
// fault that loaders have. Its expected.txt holds the rows that case.sql
// prints and then the numbers of its errors, however the files are cut.
func TestCases(t *testing.T) {
	folders, _ := filepath.Glob("testdata/cases/*")
	if len(folders) == 0 {
		t.Fatal("no cases")
	}
	for _, folder := range folders {
		for _, chunkSize := range []int{0, 1, 2, 3, 7, 64} {
			t.Run(fmt.Sprint(filepath.Base(folder), "/", chunkSize), func(t *testing.T) {
				runCase(t, folder, sql.Config{ChunkSize: chunkSize})
			})
		}
	}
}

func runCase(t *testing.T, folder string, config sql.Config) {
	scratch := t.TempDir()
	if err := os.CopyFS(scratch, os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	t.Chdir(scratch)
	var got, messages bytes.Buffer
	s := shell.Shell{Session: newClient(t, config, table.MySQL).session, Out: &got, Err: &messages, NoHeader: true, Force: true}
	s.RunScript(t.Context(), bytes.NewReader(readFile(t, "case.sql")))
	for _, number := range errorNumber.FindAllString(messages.String(), -1) {
		got.WriteString(number + "\n")
	}
	if difference := diff.Diff("want", readFile(t, "expected.txt"), "got", got.Bytes()); difference != nil {
		t.Errorf("%s\n%s", difference, &messages)
	}
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
