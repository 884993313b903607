//go:build unix

package main

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/directload/directload/internal/testkit"
)

func TestBackupAndCheckRunWhileAServerLoads(t *testing.T) {
	s := newSite(t, nil)
	s.serve()
	s.expect(s.query("CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (2)"), 0, "OK")
	load := s.command("load", "--table", "t", "--overwrite", "-")
	input, err := load.StdinPipe()
	testkit.Check(t, errors.Join(err, load.Start()))
	_, err = io.WriteString(input, "id\n"+strings.Repeat("1234567\n", 1<<20))
	testkit.Check(t, err)
	s.await("SELECT COUNT(*) FROM __all_virtual_load_data_stat WHERE store_status = 'loading'", "1\n")

	// The server's own folder is another, and the name is relative to the command's.
	s.expect(s.command("backup", "copy"), 0, "^Backed up 2 rows in 1 table to 'copy'\n$")
	s.expect(s.command("check"), 0, "^Checked 2 rows")
	testkit.Check(t, errors.Join(input.Close(), load.Wait()))
	s.expect(s.command("check"), 0, "^Checked 1,048,576 rows")
	s.dir = filepath.Join(s.folder, "copy")
	s.expect(s.query("SELECT id FROM t"), 0, "^1\n2\n$")
}
