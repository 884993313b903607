package directload_test

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
)

func TestNoNameBecomesAPath(t *testing.T) {
	const mark = "marked"
	watch := errorfs.InjectorFunc(func(op errorfs.Op) error {
		if strings.Contains(op.Path, mark) {
			t.Errorf("a name is in the path %s", op.Path)
			return fs.ErrPermission
		}
		return nil
	})
	db, err := directload.Open("db", &directload.Options{FS: errorfs.Wrap(vfs.NewMem(), watch), MemoryLimit: directload.MinMemoryLimit, TempDir: "temp"})
	testkit.Check(t, err)
	defer func() { testkit.Check(t, db.Close()) }()
	for i, name := range []string{"../../" + mark, "/" + mark, `C:\` + mark, mark + "/.", "CON." + mark + "\n*"} {
		database := partitionswap.Database{Name: name}
		testkit.Check(t, db.Store().CreateDatabase(database))
		in, def := db.In(database), items
		def.Name, def.Partitioning, def.Indexes = name, table.ByRange("id", table.Rest(name)), []table.Index{{Name: name, Columns: []string{"name"}}}
		testkit.Check(t, in.CreateTable(def))
		rows := int64(10)
		if i == 0 {
			rows = 60_000
		}
		for _, o := range []directload.LoadOptions{
			{Label: name, Partitions: []string{name}},
			{Logged: true, OnDuplicate: table.Ignore, Fold: true},
			{Overwrite: directload.OverwriteAll, KeepPrevious: time.Hour},
		} {
			result, err := in.Load(t.Context(), name, directload.Structs(named(strings.Repeat(name, 10), 0, rows, 1)), &o)
			if testkit.Check(t, err); rows > 10 && result.SpilledBytes == 0 {
				t.Error("the large load did not spill")
			}
			rows = 10
		}
		_, err = in.Revert(t.Context(), name, name)
		testkit.Check(t, err)
	}
	_, err = db.Backup(t.Context(), filepath.Join("backups", "one"))
	testkit.Check(t, err)
}
