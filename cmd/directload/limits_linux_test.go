package main

import (
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// repeated reads as its text, a number of times.
type repeated struct {
	text       string
	size, read int
}

func times(n int, text string) *repeated {
	return &repeated{text: strings.Repeat(text, 1+4096/len(text)), size: n * len(text)}
}

func (r *repeated) Read(p []byte) (int, error) {
	if r.read == r.size {
		return 0, io.EOF
	}
	n := copy(p[:min(len(p), r.size-r.read)], r.text[r.read%len(r.text):])
	r.read += n
	return n, nil
}

func numbered(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

// Each input is far past a limit. An endless one also shows that the refusal does not wait for its end.
func TestLimitsAreRefusedByNameWithinTheMemoryLimit(t *testing.T) {
	const endless, mostRead = 1 << 28, 100 << 20
	const csv, jsonl, script = "load --table t -", "load --table t --format jsonl -", "sql"
	const table = "CREATE TABLE t (a INT) PARTITION BY "
	for name, c := range map[string]struct {
		command, start string
		middle         *repeated
		end, want      string
	}{
		"unclosed quote":      {csv, "a,b\n1,x\n2,\"open\n", times(endless, "1,some text\n"), "", "64 MiB is not supported: look for a quote"},
		"quoted line ends":    {csv, "a,b\n1,x\n2,\"", times(endless, "x,\n"), "", "64 MiB"},
		"no line ends":        {csv, "a,b\n1,x\n", times(endless, "1,x,"), "", "64 MiB"},
		"no line end in JSON": {jsonl, "{\"a\":1}\n", times(endless, `{"a":1}`), "", "64 MiB"},
		"CR in JSON":          {jsonl, "", times(endless, "{\"a\":1}\r"), "", "CR alone"},
		"header":              {csv, "", times(endless, "name,"), "", "256 KiB"},
		"columns in CSV":      {csv, numbered(30000, "c%d") + "\n", times(1, "1\n"), "", "Too many columns: the limit is 4096"},
		"columns in JSON":     {jsonl, "{" + numbered(9000, `"c%d":1`), times(1, "}"), "", "Too many columns: the limit is 4096"},
		"nested JSON":         {jsonl, "{\"a\":[1]}\n{\"a\":", times(4<<20, "["), "}", "at most 100 deep"},
		"nested large JSON":   {jsonl, "{\"a\":[1]}\n{\"a\":" + strings.Repeat(`{"a":`, 9000) + `"`, times(4<<20, "x"), `"` + strings.Repeat("}", 9001), "more than 100 deep"},
		"statement":           {script, "SELECT '", times(70<<20, "x"), "'", "too large: the limits are 64 MiB"},
		"tokens":              {script, "SELECT 1", times(2<<20, "+1"), "", "1048576 words and symbols"},
		"hints":               {script, "SELECT /*+ ", times(1<<20, "a("), " */ 1", "the limit is 64 KiB"},
		"columns of a table":  {script, "CREATE TABLE t (a INT", times(300000, ",a INT"), ")", "at most 4096 columns"},
		"columns of a result": {script, "SELECT 1", times(60000, ",1"), "", "Too many columns in the result: the limit is 4096"},
		"columns of a row":    {script, "CREATE TABLE t (a INT); INSERT INTO t VALUES (1", times(8<<20, ",1"), ")", "the limit is 4096 columns"},
		"partitions":          {script, table + "HASH (a) PARTITIONS 2", times(9, "0"), "", "Too many partitions: the limit is 8192"},
		"subpartitions":       {script, table + "HASH (a) PARTITIONS 8000 SUBPARTITION BY HASH (a) SUBPARTITIONS 8", times(3, "0"), "", "Too many partitions: the limit is 8192"},
		"parentheses":         {script, "SELECT ", times(100000, "("), "1", "nested at most 200 deep"},
		"prefixes":            {script, "SELECT ", times(100000, "NOT "), "1", "nested at most 200 deep"},
		"parentheses in rows": {script, "CREATE TABLE t (a INT); INSERT INTO t VALUES ", times(8<<20, "("), "", "nested at most 200 deep"},
		"operators":           {script, "SELECT 1", times(100000, "+1"), "", "5000 operators"},
	} {
		t.Run(name, func(t *testing.T) {
			limit := int64(256 << 20)
			if name == "columns of a table" || name == "columns of a result" {
				limit *= 2 // The grammar holds all that it has read of a list.
			}
			command := exec.CommandContext(t.Context(), "directload", append(strings.Fields(c.command), "--dir", t.TempDir(), "--memory-limit", fmt.Sprint(limit))...)
			command.Stdin = io.MultiReader(strings.NewReader(c.start), c.middle, strings.NewReader(c.end))
			printed, _ := command.CombinedOutput()
			if command.ProcessState.ExitCode() != 1 || !strings.Contains(string(printed), c.want) {
				t.Errorf("want %q in: %.600s", c.want, printed)
			}
			if peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10; peak > limit || c.middle.read > mostRead {
				t.Errorf("it took %d MiB of memory, and read %d MiB", peak>>20, c.middle.read>>20)
			}
		})
	}
}
