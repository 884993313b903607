package durability

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
)

// restore returns a disk on which a backup is the data directory, and the original is gone.
func restore(t testing.TB, mem *vfs.MemFS, backup string) *vfs.MemFS {
	restored := vfs.NewCrashableMem()
	copyFolder(t, mem, backup, restored, dir)
	return restored
}

func TestABackupCanGoOnWhereItsOriginalWas(t *testing.T) {
	p := smooth(t)
	for i, s := range history {
		mem, t := clone(p.disks[i]), trial{t, "before " + s.name}
		c := open(t, mem)
		_, err := c.Backup(t.Context(), "backups/today")
		testkit.Check(t, err)
		c.close(t)
		restored := restore(t, crash(mem, 0), "backups/today")
		wantNoLeftovers(t, restored)
		c = open(t, restored)
		c.wantState(t, p.states[i])
		if i > 0 && history[i-1].labelled {
			p.finish(t, c, i-1)
		}
		p.finish(t, c, i)
		c.close(t)
	}
}

func TestABackupIsOfOneMomentWhileLoadsRun(t *testing.T) {
	p, first := smooth(t), before("transaction")
	d := newDisk(clone(p.disks[first]))

	// The backup stalls as it begins, and all the rest of the history happens meanwhile.
	begun, resume := make(chan struct{}), make(chan struct{})
	var once sync.Once
	stalling := errorfs.Wrap(d, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if strings.HasPrefix(op.Path, "stalled") {
			once.Do(func() { close(begun); <-resume })
		}
		return nil
	}))
	c := open(t, stalling)
	defer c.close(t)
	var backups sync.WaitGroup
	backups.Go(func() {
		if _, err := c.Backup(t.Context(), "stalled"); err != nil {
			t.Error(err)
		}
	})
	<-begun

	// Others race with the steps, as does check. Each must hold a state from between its start and its end.
	var done atomic.Int64
	done.Store(int64(first))
	allowed := map[string][]string{"stalled": {p.states[first]}}
	backups.Go(func() {
		for from := 0; from < len(history) && len(allowed) < 30; {
			name := fmt.Sprint("racing", len(allowed))
			from = int(done.Load())
			_, err := c.Backup(t.Context(), name)
			allowed[name] = p.states[from:min(int(done.Load())+2, len(p.states))]
			if _, checkErr := c.Check(t.Context()); err != nil || checkErr != nil {
				t.Error(err, checkErr)
			}
		}
	})
	for _, s := range history[first:] {
		if err := s.run(c); err != nil {
			t.Error(err)
		}
		done.Add(1)
	}
	close(resume)
	backups.Wait()
	for name, states := range allowed {
		restored := open(t, restore(t, d.mem, name))
		restored.wantState(trial{t, name}, states...)
		restored.close(t)
	}
	wantNoLeftovers(t, d.mem)
}

func TestABackupIsWholeOrRefused(t *testing.T) {
	p, i := smooth(t), before("revert")
	d := newDisk(clone(p.disks[i]))
	c := open(t, d)
	defer c.close(t)
	backup := func() error {
		_, err := c.Backup(t.Context(), "backup")
		return err
	}
	all := outages(t, d, []int{0, 50, 100}, func() { testkit.Check(t, backup()) })
	for _, n := range sample(t, len(all), 20) {
		t, mem := trial{t, "power lost at " + all[n].name}, restore(t, all[n].mem, "backup")
		if restored, err := tryOpen(mem, dir); err != nil && !strings.Contains(err.Error(), "a backup that has not finished") {
			t.Fatal(err)
		} else if err == nil {
			if len(filesIn(all[n].mem, "backup")) > 0 {
				restored.wantState(t, p.states[i])
			}
			restored.close(t)
		}
	}
	for _, f := range faults[:2] {
		testkit.Check(t, d.RemoveAll("backup"))
		_, count := f.during(d, -1, func() { testkit.Check(t, backup()) })
		for _, n := range sample(t, count, 10) {
			testkit.Check(t, d.RemoveAll("backup"))
			var err error
			failed, _ := f.during(d, n, func() { err = backup() })
			t := trial{t, fmt.Sprintf("failing %q gave %v", failed[:min(len(failed), 3)], err)}
			if err == nil {
				restored := open(t, restore(t, d.mem, "backup"))
				restored.wantState(t, p.states[i])
				restored.close(t)
			} else if f.wantClear(t, err); len(filesIn(d, "backup")) > 0 {
				t.Fatal("it left ", filesIn(d, "backup"))
			}
		}
	}
	p.finish(t, c, i)
}

func TestABackupOverwritesNothing(t *testing.T) {
	mem := clone(smooth(t).disks[2])
	c := open(t, mem)
	defer c.close(t)
	write(t, mem, "documents/letter", []byte("dear"))
	_, err := c.Backup(t.Context(), "first")
	testkit.Check(t, err)
	for _, dest := range []string{"documents", "first", dir, dir + "/tmp/backup", ""} {
		was := digest(t, mem, dest)
		if _, err := c.Backup(t.Context(), dest); !errors.Is(err, loaderr.BadArgument) || dest != dir && dest != "" && digest(t, mem, dest) != was {
			t.Errorf("%q: got %v, and %v", dest, err, filesIn(mem, dest))
		}
	}
	testkit.Check(t, mem.MkdirAll("empty", 0o755))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = c.Backup(ctx, "empty")
	if names, listErr := mem.List("empty"); !errors.Is(err, context.Canceled) || listErr != nil || len(names) > 0 {
		t.Errorf("got %v, and the folder has %v, %v", err, names, listErr)
	}
}
