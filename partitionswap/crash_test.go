package partitionswap_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/sinks"
)

func TestACrashLeavesATableWhollyOldOrWhollyNew(t *testing.T) {
	const old, updated = "1=a 11=a", "1=b 2=b 11=a 12=b"
	for name, sink := range paths {
		disk := vfs.NewCrashableMem()
		var mu sync.Mutex
		var crashes []*vfs.MemFS
		s := create(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			mu.Lock()
			defer mu.Unlock()
			if crashes != nil && op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
				crashes = append(crashes, disk.CrashClone(vfs.CrashCloneCfg{}))
			}
			return nil
		})))
		testkit.Check(t, write(s, parted, sinks.SSTable, old))
		mu.Lock()
		crashes = []*vfs.MemFS{}
		mu.Unlock()
		testkit.Check(t, write(s, parted, sink, "1=b 2=b 12=b"))
		mu.Lock()
		during := crashes
		crashes = nil
		mu.Unlock()

		// Opening flushes the catalog to a file of its own, so a crash before the load sets the count of files.
		var filesBefore int
		for i, crashed := range append(during, disk.CrashClone(vfs.CrashCloneCfg{})) {
			recovered := reopen(t, crashed)
			got := now(recovered, parted)
			if got != updated && (got != old || i == len(during)) {
				t.Fatalf("%s, crash %d of %d: the table has %s", name, i, len(during), got)
			}
			testkit.Check(t, recovered.Close())
			if files := sstables(crashed); i == 0 {
				filesBefore = files
			} else if got == old && files > filesBefore {
				t.Errorf("%s, crash %d: %d files are left where there were %d", name, i, files, filesBefore)
			}
			recovered = reopen(t, crashed)
			testkit.Check(t, write(recovered, parted, sink, "1=b 2=b 12=b"))
			want(t, now(recovered, parted), updated)
		}
		if len(during) < 2 {
			t.Errorf("%s: only %d crashes", name, len(during))
		}
	}
}

func TestAFaultWhileWritingSSTablesLeavesNothing(t *testing.T) {
	for n := 0; ; n++ {
		disk, full := vfs.NewMem(), errors.New("no space")
		var mu sync.Mutex
		left := n
		s := create(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			mu.Lock()
			defer mu.Unlock()
			if strings.HasSuffix(op.Path, ".sst") && strings.Contains(op.Path, "tmp") && op.Kind != errorfs.OpRemove && op.Kind != errorfs.OpLink {
				if left--; left == -1 {
					return full
				}
			}
			return nil
		})))
		err := write(s, parted, sinks.SSTable, "1=a 11=a")
		if err == nil {
			if want(t, now(s, parted), "1=a 11=a"); n < 6 {
				t.Errorf("fault %d went unnoticed", n)
			}
			return
		}
		if !strings.Contains(err.Error(), "no space") || sstables(disk) > 0 || now(s, parted) != "" {
			t.Errorf("fault %d: %v; %d files and rows %q are left", n, err, sstables(disk), now(s, parted))
		}
		testkit.Check(t, write(s, parted, sinks.SSTable, "1=a"))
	}
}
