package durability

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/directload/directload/internal/testkit"
)

// An outage is what a disk held after a loss of power.
type outage struct {
	mem  *vfs.MemFS
	name string
	// percent is the share that was kept of what had not been synced.
	percent int
}

// outages loses power before each write and sync of f, and after it, and returns the states that differ.
func outages(t testing.TB, d *disk, percents []int, f func()) (all []outage) {
	seen := map[[sha256.Size]byte]bool{}
	lose := func(when string) {
		for _, percent := range percents {
			mem := crash(d.mem, percent)
			if sum := digest(t, mem, ""); !seen[sum] {
				seen[sum], all = true, append(all, outage{mem, fmt.Sprintf("%s, keeping %d%%", when, percent), percent})
			}
		}
	}
	d.watch(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			lose(describe(op))
		}
		return nil
	})
	f()
	d.rest()
	d.watch(nil)
	lose("the end")
	return all
}

func TestLossOfPowerAtEveryWrite(t *testing.T) {
	p, d := smooth(t), newDisk(vfs.NewCrashableMem())
	var c *client
	var first, second int
	for i, s := range history {
		var acknowledged *vfs.MemFS
		all := outages(t, d, []int{0, 50, 100}, func() {
			if c == nil { // The first step makes the directory, too.
				c = open(t, d)
			}
			testkit.Check(t, s.run(c))
			acknowledged = crash(d.mem, 0)
		})
		t.Run(s.name, func(t *testing.T) {
			after := open(t, acknowledged)
			after.wantState(trial{t, "once acknowledged"}, p.states[i+1])
			after.close(t)
			for n, picked := range sample(t, len(all), 3) {
				o := all[picked]
				if first++; o.percent == 0 && sweepsAll || n == 0 && i%4 == 0 {
					second += p.recoverTwice(trial{t, "power lost at " + o.name}, clone(o.mem), i)
				}
				p.recover(trial{t, "power lost at " + o.name}, o.mem, i)
			}
		})
	}
	c.close(t)
	t.Logf("recovered from %d states of the disk, and from %d more during recovery", first, second)
}

func (p *past) recover(t trial, mem *vfs.MemFS, step int) {
	c := open(t, mem)
	defer c.close(t)
	wantNoLeftovers(t, mem)
	p.finish(t, c, step)
}

// recoverTwice loses power again at each write of the recovery.
func (p *past) recoverTwice(t trial, mem *vfs.MemFS, step int) int {
	d := newDisk(mem)
	all := outages(t, d, []int{0, 50}, func() { open(t, d).close(t) })
	picked := sample(t, len(all), 3)
	for _, i := range picked {
		p.recover(trial{t.TB, t.name + ", and again at " + all[i].name}, all[i].mem, step)
	}
	return len(picked)
}
