package sql_test

import (
	"bytes"
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/directload/directload/internal/shell"
	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/table"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata/scripts")

// A client is a session on an engine of its own, whose store is in memory.
type client struct {
	t       *testing.T
	config  sql.Config
	engine  *sql.Engine
	session *sql.Session
}

func newClient(t *testing.T, config sql.Config, mode table.Mode) *client {
	t.Helper()
	config.Dir, config.Options.FS = filepath.Join(t.TempDir(), "data"), cmp.Or(config.Options.FS, vfs.FS(vfs.NewMem()))
	c := &client{t: t, config: config}
	c.start(mode)
	t.Cleanup(c.stop)
	return c
}

func (c *client) start(mode table.Mode) {
	c.t.Helper()
	var err error
	if c.engine, err = sql.Open(c.config); err != nil {
		c.t.Fatal(err)
	}
	c.session = c.newSession(mode)
}

func (c *client) newSession(mode table.Mode) *sql.Session {
	c.t.Helper()
	session, err := c.engine.NewSession(mode)
	if err != nil {
		c.t.Fatal(err)
	}
	return session
}

func (c *client) stop() {
	c.session.Close()
	if err := c.engine.Close(); err != nil {
		c.t.Error(err)
	}
}

// rows runs a script that must succeed, and returns the rows that it prints.
func (c *client) rows(script string) string {
	c.t.Helper()
	return c.rowsOr(c.t, script)
}

func (c *client) rowsOr(t rapid.TB, script string) string {
	t.Helper()
	var out, messages bytes.Buffer
	s := shell.Shell{Session: c.session, Out: &out, Err: &messages, NoHeader: true}
	if s.RunScript(c.t.Context(), strings.NewReader(script)) != 0 {
		t.Fatalf("%s\n%s", script, &messages)
	}
	return out.String()
}

var noise = regexp.MustCompile(` \(\d+\.\d+ sec\)| at line \d+(:)|(?m)^Query OK, 0 rows affected \(\d+\.\d+ sec\)\n`)

// transcript runs a script and returns all that it prints, but for times and plain successes.
func (c *client) transcript(script string) string {
	var out bytes.Buffer
	s := shell.Shell{Session: c.session, Out: &out, Err: &out, Force: true}
	s.RunScript(c.t.Context(), strings.NewReader(script))
	return noise.ReplaceAllString(out.String(), "$1")
}

// TestScripts runs each archive of testdata/scripts among its files. After a
// statement, lines that start with #> are what it prints. "#! restart" opens
// the directory again, in Oracle mode if the word oracle follows.
func TestScripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/scripts/*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			path, _ := filepath.Abs(path)
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			t.Chdir(t.TempDir())
			if err := txtar.Write(archive, "."); err != nil {
				t.Fatal(err)
			}
			got := replay(newClient(t, sql.Config{}, table.MySQL), string(archive.Comment))
			if *update {
				archive.Comment = []byte(got)
				err = os.WriteFile(path, txtar.Format(archive), 0o644)
			}
			if difference := diff.Diff("want", archive.Comment, "got", []byte(got)); difference != nil || err != nil {
				t.Errorf("%s%v", difference, err)
			}
		})
	}
}

// replay returns a script with what its statements print now.
func replay(c *client, script string) string {
	var replayed, pending strings.Builder
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, "#>") {
			continue
		}
		replayed.WriteString(line)
		if mode, ok := strings.CutPrefix(line, "#! restart"); ok {
			c.stop()
			c.start(map[string]table.Mode{"\n": table.MySQL, " oracle\n": table.Oracle}[mode])
		}
		if pending.WriteString(line); strings.HasSuffix(line, ";\n") || strings.HasSuffix(line, "\\G\n") {
			for printed := range strings.Lines(c.transcript(pending.String())) {
				replayed.WriteString("#> " + printed)
			}
			pending.Reset()
		}
	}
	return replayed.String()
}
