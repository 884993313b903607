package durability

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
)

var operations = map[errorfs.OpKind]string{
	errorfs.OpCreate: "create", errorfs.OpLink: "link", errorfs.OpRemove: "remove", errorfs.OpRemoveAll: "remove", errorfs.OpRename: "rename",
	errorfs.OpReuseForWrite: "reuse", errorfs.OpMkdirAll: "mkdir", errorfs.OpLock: "lock", errorfs.OpFileClose: "close", errorfs.OpFilePreallocate: "allocate",
	errorfs.OpFileWrite: "write", errorfs.OpFileWriteAt: "write", errorfs.OpFileSync: "sync", errorfs.OpFileSyncData: "sync", errorfs.OpFileSyncTo: "sync",
	errorfs.OpOpen: "open", errorfs.OpOpenDir: "open", errorfs.OpList: "list", errorfs.OpStat: "stat", errorfs.OpFileStat: "stat", errorfs.OpGetDiskUsage: "statfs",
	errorfs.OpFileRead: "read", errorfs.OpFileReadAt: "read",
}

func describe(op errorfs.Op) string { return operations[op.Kind] + " " + op.Path }

// A fault is a way for a disk to fail, from some operation on.
type fault struct {
	name  string
	errno syscall.Errno
	// lasts tells whether later operations fail too, and hits which ones can fail.
	lasts bool
	hits  func(errorfs.Op) bool
}

func anything(errorfs.Op) bool { return true }

func needsSpace(op errorfs.Op) bool {
	return slices.Contains([]string{"create", "link", "mkdir", "allocate", "write", "sync"}, operations[op.Kind])
}

var faults = []fault{{"once", syscall.EIO, false, anything}, {"full", syscall.ENOSPC, true, needsSpace}, {"dead", syscall.EIO, true, anything}}

// during runs f with a fault at the nth operation that it can hit, and returns those that failed, and how many it could hit.
func (f fault) during(d *disk, n int, run func()) (failed []string, count int) {
	d.watch(func(op errorfs.Op) error {
		if !f.hits(op) {
			return nil
		}
		if count++; count-1 == n || count-1 > n && n >= 0 && f.lasts {
			failed = append(failed, describe(op))
			return &fs.PathError{Op: operations[op.Kind], Path: op.Path, Err: f.errno}
		}
		return nil
	})
	run()
	d.rest()
	d.watch(nil)
	return failed, count
}

// wantClear checks that an error gives the cause, or else says that another's failure has cut the work short.
func (f fault) wantClear(t testing.TB, err error) {
	t.Helper()
	switch code := loaderr.CodeOf(err); {
	case code == loaderr.WriteFailed && strings.Contains(err.Error(), "try again"):
	case code == loaderr.Corrupt, !strings.Contains(err.Error(), f.errno.Error()), f.errno == syscall.ENOSPC && code != loaderr.OutcomeUnknown && !errors.Is(err, loaderr.DiskFull):
		t.Fatalf("the error is %d: %v", code, err)
	}
}

func TestEveryFileOperationFailsInTurn(t *testing.T) {
	p, outcomes := smooth(t), map[string]int{}
	for i, s := range history {
		for _, f := range faults {
			t.Run(s.name+"/"+f.name, func(t *testing.T) {
				d := newDisk(clone(p.disks[i]))
				c := open(t, d)
				_, count := f.during(d, -1, func() { testkit.Check(t, s.run(c)) })
				c.close(t)
				for _, n := range sample(t, count, 2) {
					outcomes[p.survive(t, i, f, n)]++
				}
			})
		}
	}
	t.Log(outcomes)
}

// survive runs a step with a fault, and returns its kind of outcome.
func (p *past) survive(parent testing.TB, i int, f fault, n int) (outcome string) {
	d, before, after := newDisk(clone(p.disks[i])), p.states[i], p.states[i+1]
	c := open(parent, d)
	var err, readErr error
	var meanwhile string
	failed, _ := f.during(d, n, func() {
		if err = history[i].run(c); f.name == "full" {
			d.rest()
			meanwhile, readErr = c.state()
		}
	})
	t := trial{parent, fmt.Sprintf("failing %q gave %v", failed[:min(len(failed), 3)], err)}
	allowed, outcome := []string{after}, "done"
	if err != nil {
		f.wantClear(t, err)
		allowed, outcome = []string{before}, "refused"
	}
	if errors.Is(err, loaderr.OutcomeUnknown) {
		if !slices.ContainsFunc(failed, func(op string) bool { return strings.HasSuffix(op, ".log") || strings.Contains(op, "MANIFEST") }) {
			t.Fatal("neither the log nor the MANIFEST failed")
		}
		allowed, outcome = []string{before, after}, "unknown"
	}
	if f.name == "full" && (readErr != nil || !slices.Contains(allowed, meanwhile)) {
		t.Fatalf("while the disk is full the tables are\n%s%v", meanwhile, readErr)
	}
	for _, percent := range []int{0, 100} {
		crashed := open(t, crash(d.mem, percent))
		crashed.wantState(trial{parent, t.name + ", and then a crash"}, allowed...)
		crashed.close(t)
	}

	// The same process goes on. What could not be removed waits for the next opening.
	testkit.Check(t, c.Store().SetSetting("alive", "yes"))
	c.wantState(t, allowed...)
	if err != nil && !slices.ContainsFunc(failed, func(op string) bool { return strings.HasPrefix(op, "remove") }) && f.name != "dead" {
		wantNoLeftovers(t, d.mem)
	}
	p.finish(t, c, i)
	mem := crash(d.mem, 0)
	c.close(t)
	c = open(t, mem)
	defer c.close(t)
	c.wantState(t, after)
	wantNoLeftovers(t, mem)
	return outcome
}

func TestOpeningAndClosingSurviveEveryFault(t *testing.T) {
	p, tried := smooth(t), 0
	for _, f := range faults {
		for _, i := range []int{-1, 6} {
			t.Run(fmt.Sprint(f.name, i), func(t *testing.T) {
				attempt := func(n int) (count int) {
					d := newDisk(vfs.NewCrashableMem())
					if i >= 0 {
						d = newDisk(clone(p.disks[i]))
					}
					var err error
					var state string
					failed, count := f.during(d, n, func() {
						var c *client
						if c, err = tryOpen(d, dir); err == nil {
							state, err = c.state()
							err = errors.Join(err, c.engine.Close())
						}
					})
					t := trial{t, fmt.Sprintf("failing %q gave %v", failed[:min(len(failed), 3)], err)}
					if err == nil && state != p.states[max(i, 0)] || err != nil && f.name == "full" && i >= 0 {
						t.Fatalf("the tables are\n%s", state)
					} else if err != nil {
						f.wantClear(t, err)
					}
					p.recover(t, crash(d.mem, 0), max(i, 0))
					p.recover(t, d.mem, max(i, 0))
					return count
				}
				for _, n := range sample(t, attempt(-1), 5) {
					attempt(n)
					tried++
				}
			})
		}
	}
	t.Logf("%d faults", tried)
}
