//go:build unix

package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/directload/directload/internal/testkit/rowtest"
)

// sequences would clear a terminal, retitle it, overwrite a line and reverse it.
const sequences = "\x1b[2J\x1b]0;title\a\u009b31m\x7f\b\u202e"

func TestNoControlCharacterReachesTheTerminal(t *testing.T) {
	const mark = "[2J"
	folder := rowtest.Folder(t, map[string]string{
		"value.csv":         "id,kind\n" + sequences + "\x9b,a\n",
		"member.csv":        "id,kind\n1,z\n",
		"fields.csv":        "id,kind\n1,a\n1,a," + sequences + "\n",
		"header.csv":        "id," + sequences + "\n1,a\n",
		"twice.csv":         "id,n\n" + sequences + ",1\n" + sequences + ",2\n",
		"line.jsonl":        `{"id":` + sequences + "\n",
		"key.jsonl":         `{"id":1,"\u001b[2J\u0007\u009b":2}` + "\n",
		sequences + "n.csv": "id,kind\nx,a\n",
	})
	const loadData = "LOAD DATA /*+ direct(true,9) */ INFILE 'value.csv' INTO TABLE t FIELDS TERMINATED BY ',' IGNORE 1 LINES; SHOW WARNINGS"
	commands := [][]string{
		{"sql", "-t", "-e", "CREATE TABLE t (id INT, kind ENUM('a', '" + sequences + "')); SHOW CREATE TABLE t"},
		{"sql", "-e", loadData},
		{"sql", "-e", "INSERT INTO t VALUES (1, 'z')"},
		{"sql", "-e", "SELECT 1 1 " + sequences},
		{"sql", "-e", "LOAD DATA /*+ direct(true,9) */ INFILE 'member.csv' INTO TABLE t FIELDS TERMINATED BY ',' IGNORE 1 LINES; SHOW WARNINGS"},
		{"load", "twice.csv", "--key", "id", "--delimiter", ","},
		{"load", "header.csv"},
		{"load", sequences + "missing.csv", "--table", "t"},
		{"export", "--table", "t", sequences + "/out.csv"},
	}
	for _, file := range []string{"value.csv", "member.csv", "fields.csv", "header.csv", "line.jsonl", "key.jsonl", sequences + "n.csv"} {
		commands = append(commands, []string{"load", file, "--table", "t"}, []string{"load", file, "--table", "t", "--json"}, []string{"load", file, "--table", "t", "--max-errors", "9"})
	}
	for _, args := range commands {
		command := exec.CommandContext(t.Context(), "directload", args...)
		command.Dir = folder
		printed, _ := command.CombinedOutput()
		if text := string(printed); !strings.Contains(text, mark) || strings.ContainsAny(text, "\x1b\a\u009b\x7f\b\u202e") || strings.ToValidUTF8(text, "") != text {
			t.Errorf("%q printed %q", args, text)
		}
	}
}
