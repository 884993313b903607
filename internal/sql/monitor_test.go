package sql_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/table"
)

// A watcher holds a load up whenever it allocates or syncs, and notes what another session sees then.
type watcher struct {
	memory.Allocator

	mu      sync.Mutex
	session *client
	seen    []string
}

func (w *watcher) look() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.session != nil {
		w.seen = append(w.seen, strings.Join(strings.Fields(w.session.rows(`
			SELECT store_status FROM __all_virtual_load_data_stat;
			SELECT SUBSTRING_INDEX(message, ' ', -1) FROM v$session_longops;
			SELECT COUNT(*) FROM t`)), " "))
	}
}

func (w *watcher) watchWith(session *client) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.session = session
}

func (w *watcher) Allocate(size int) []byte {
	w.look()
	return w.Allocator.Allocate(size)
}

func (w *watcher) onFile(op errorfs.Op) error {
	if op.Kind == errorfs.OpFileSyncData && strings.HasSuffix(op.Path, ".log") {
		w.look()
	}
	return nil
}

func TestViewsFollowALoadThroughItsStates(t *testing.T) {
	writeInput(t, "3\n2\n1\n")
	w := &watcher{Allocator: memory.NewGoAllocator()}
	files := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(w.onFile))
	c := newClient(t, sql.Config{Options: directload.Options{Allocator: w, FS: files}}, table.MySQL)
	c.rows("CREATE TABLE t (id INT PRIMARY KEY); BEGIN; INSERT INTO t VALUES (9)")

	done := inBackground(t.Context(), c.newSession(table.MySQL), "LOAD DATA INFILE 'input' INTO TABLE t")
	c.await("SELECT store_status FROM __all_virtual_load_data_stat", "none\n")
	w.watchWith(&client{t: t, session: c.newSession(table.MySQL)})
	w.look()
	c.rows("ROLLBACK")
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	w.look()
	w.watchWith(nil)

	// A state may change between the two views, so only the looks in which they agree count.
	seen := slices.Compact(slices.DeleteFunc(w.seen, func(look string) bool { return strings.Fields(look)[0] != strings.Fields(look)[1] }))
	if want := []string{"none none 0", "loading loading 0", "merging merging 0", "merged merged 0", "commit commit 3"}; !slices.Equal(seen, want) {
		t.Errorf("another session saw %q, want %q", seen, want)
	}
	c.expect("SELECT total_bytes, parsed_bytes, parsed_rows, store_processed_rows FROM __all_virtual_load_data_stat", "6\t6\t3\t3\n")
}
