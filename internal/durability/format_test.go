package durability

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rogpeppe/go-internal/diff"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/shell"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
)

var makeSample = flag.Bool("make-sample", false, "make the sample of the current format from its make.sql, and fill in its read.sql")

func sampleFolder(version int) string {
	return filepath.Join(source, "testdata", fmt.Sprint("format", version))
}

// Only an error's number is part of the format.
var wording = regexp.MustCompile(`(?m)^(ERROR \d+) .*$|^(Query OK|Records:).*\n`)

// replay returns a script with what each statement prints, in lines that start with #>. Lines that start with
// #! do what SQL cannot: "oracle", "mysql", "reopen", "revert TABLE", and "keep TABLE LABEL ROW...", which is a kept overwrite.
func replay(t *testing.T, fs vfs.FS, script []byte) []byte {
	c := open(t, fs)
	defer func() { c.close(t) }()
	var replayed, pending, printed bytes.Buffer
	for line := range strings.Lines(string(script)) {
		words := strings.Fields(line)
		switch {
		case strings.HasPrefix(line, "#>"):
			continue
		case line == "#! reopen\n":
			c.close(t)
			c = open(t, fs)
		case strings.HasPrefix(line, "#!"):
			testkit.Check(trial{t, line}, c.direct(words[1], words[2:], &printed))
		default:
			if pending.WriteString(line); strings.HasSuffix(line, ";\n") {
				(&shell.Shell{Session: c.session, Out: &printed, Err: &printed, NoHeader: true}).RunScript(t.Context(), &pending)
			}
		}
		replayed.WriteString(line)
		for line := range strings.Lines(wording.ReplaceAllString(printed.String(), "$1")) {
			replayed.WriteString("#> " + line)
		}
		printed.Reset()
	}
	c.wantState(t)
	return replayed.Bytes()
}

func (c *client) direct(verb string, args []string, out *bytes.Buffer) (err error) {
	switch ctx := context.Background(); verb {
	case "revert":
		_, err = c.Revert(ctx, args[0])
	case "keep":
		const century = 100 * 365 * 24 * time.Hour
		input := directload.Text(sources.Reader("rows.csv", strings.NewReader(strings.Join(args[2:], "\n"))), text.CSV(false))
		var result directload.Result
		result, err = c.Load(ctx, args[0], input, &directload.LoadOptions{Overwrite: directload.OverwriteLoaded, Label: args[1], KeepPrevious: century})
		if result.AlreadyLoaded != nil {
			fmt.Fprintln(out, "already loaded:", result.AlreadyLoaded.Rows)
		}
	default:
		c.session.Close()
		c.session, err = c.engine.NewSession(map[string]table.Mode{"oracle": table.Oracle}[verb])
	}
	return err
}

func copyFolder(t testing.TB, from vfs.FS, folder string, to vfs.FS, dest string) {
	for _, name := range filesIn(from, folder) {
		if base := path.Base(name); base != "LOCK" && base != "HOLDER" {
			write(t, to, dest+strings.TrimPrefix(name, folder), read(t, from, name))
		}
	}
}

func TestEverySampleReadsAsItDid(t *testing.T) {
	if folder := sampleFolder(partitionswap.FormatVersion); *makeSample {
		mem, script := vfs.NewMem(), read(t, vfs.Default, folder+"/make.sql")
		if printed := replay(t, mem, script); !bytes.Equal(printed, script) {
			t.Fatalf("%s", diff.Diff("make.sql", script, "printed", printed))
		}
		testkit.Check(t, os.RemoveAll(folder+"/data"))
		copyFolder(t, mem, dir, vfs.Default, folder+"/data")
		write(t, vfs.Default, folder+"/read.sql", replay(t, mem, read(t, vfs.Default, folder+"/read.sql")))
	}
	for version := 1; version <= partitionswap.FormatVersion; version++ {
		mem, want := vfs.NewMem(), read(t, vfs.Default, sampleFolder(version)+"/read.sql")
		copyFolder(t, vfs.Default, sampleFolder(version)+"/data", mem, dir)
		if difference := diff.Diff("read.sql", want, "now", replay(t, mem, want)); difference != nil {
			t.Errorf("format %d:\n%.4000s", version, difference)
		}
	}
}

func TestOtherDirectoriesAreRefusedUntouched(t *testing.T) {
	newer := fmt.Sprint("DIRECTLOAD-FORMAT-", partitionswap.FormatVersion+1)
	for name, c := range map[string]struct {
		make    func(dir string)
		refusal string
	}{
		"newer": {func(dir string) {
			copyFolder(t, vfs.Default, sampleFolder(1)+"/data", vfs.Default, dir)
			testkit.Check(t, os.Rename(dir+"/DIRECTLOAD-FORMAT-1", dir+"/"+newer))
			write(t, vfs.Default, dir+"/tmp/in use", nil)
		}, "upgrade directload"},
		"half upgraded": {func(dir string) {
			copyFolder(t, vfs.Default, sampleFolder(1)+"/data", vfs.Default, dir)
			write(t, vfs.Default, dir+"/"+newer, nil)
		}, "upgrade directload"},
		"folders named as ours": {func(dir string) { write(t, vfs.Default, dir+"/tmp/thesis", []byte("draft")) }, "holds other files"},
		"Pebble's": {func(dir string) {
			db, err := pebble.Open(dir, &pebble.Options{Logger: silent{}})
			testkit.Check(t, err)
			testkit.Check(t, db.Close())
		}, "holds other files"},
	} {
		dir := t.TempDir()
		c.make(dir)
		list := func() string {
			names, err := os.ReadDir(dir)
			return fmt.Sprint(names, err, digest(t, vfs.Default, dir))
		}
		was := list()
		if _, err := tryOpen(vfs.Default, dir); err == nil || !strings.Contains(err.Error(), c.refusal) || list() != was {
			t.Errorf("%s: got %v, and the files %v", name, err, filesIn(vfs.Default, dir))
		}
	}
}
