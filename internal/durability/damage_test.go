package durability

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
)

// before returns the number of a step of the history.
func before(name string) int {
	return slices.IndexFunc(history, func(s step) bool { return s.name == name })
}

func flip(t testing.TB, fs vfs.FS, name string, bit int) {
	file, err := fs.OpenReadWrite(name, vfs.WriteCategoryUnspecified)
	testkit.Check(t, err)
	b := make([]byte, 1)
	_, err = file.ReadAt(b, int64(bit/8))
	testkit.Check(t, err)
	b[0] ^= 1 << (bit % 8)
	_, err = file.WriteAt(b, int64(bit/8))
	testkit.Check(t, errors.Join(err, file.Close()))
}

// loaded lists the files that loads have written, which are of version 4.
func loaded(t testing.TB, fs vfs.FS) []string {
	return slices.DeleteFunc(filesIn(fs, dir), func(name string) bool {
		content := read(t, fs, name)
		return !strings.HasSuffix(name, ".sst") || content[len(content)-12] != 4
	})
}

func wantDamage(t testing.TB, err error, naming ...string) {
	t.Helper()
	if !errors.Is(err, loaderr.Corrupt) || !slices.ContainsFunc(naming, func(name string) bool { return strings.Contains(err.Error(), name) }) {
		t.Fatalf("got error %d: %v; want damage of %q", loaderr.CodeOf(err), err, naming)
	}
}

// settled returns a disk whose catalog and logged rows are partly in SSTables and partly in the log.
func settled(t testing.TB) (mem *vfs.MemFS, state string) {
	mem = clone(smooth(t).disks[before("transaction")])
	c := open(t, mem)
	defer c.close(t)
	for _, s := range history[before("transaction"):before("revert")] {
		testkit.Check(t, s.run(c))
	}
	return mem, c.wantState(t)
}

func TestAFlippedBitIsNeverAWrongRow(t *testing.T) {
	// The footer of an SSTable has padding, and not all of them have a checksum.
	const footer = 64
	sound, state := settled(t)
	outcomes := map[string]int{}
	for _, name := range filesIn(sound, dir) {
		t.Run(path.Base(name), func(t *testing.T) {
			size := len(read(t, sound, name))
			var bits []int
			for _, at := range sample(t, size, 8) {
				bits = append(bits, 8*at+rand.New(rand.NewPCG(seed, uint64(at))).IntN(8))
			}
			for _, bit := range sample(t, 8*min(size, footer), 4) {
				bits = append(bits, 8*size-1-bit)
			}
			for _, bit := range bits {
				mem, t := clone(sound), trial{t, fmt.Sprintf("bit %d of %d", bit, 8*size)}
				flip(t, mem, name, bit)
				outcome := openDamaged(t, mem, state)
				if outcomes[outcome]++; outcome == "harmless" && strings.HasSuffix(name, ".sst") && bit < 8*(size-footer) {
					t.Fatal("check finds nothing")
				}
			}
		})
	}
	t.Log(outcomes)
}

// openDamaged requires the right rows or an error that names the place, and says who noticed the damage.
func openDamaged(t testing.TB, mem *vfs.MemFS, want string) string {
	c, err := tryOpen(mem, dir)
	if err != nil {
		wantDamage(t, err, "The catalog is damaged")
		return "opening"
	}
	defer c.close(t)
	got, readErr := c.state()
	_, checkErr := c.Check(t.Context())
	switch {
	case readErr != nil:
		wantDamage(t, readErr, "'test.t' (partition 'p")
		wantDamage(t, checkErr, "'test.t' (partition 'p", "catalog")
		return "reading"
	case got != want:
		t.Fatalf("the tables are\n%swant\n%s", got, want)
	case checkErr != nil:
		wantDamage(t, checkErr, "'test.t' (partition 'p", "catalog")
		return "check"
	}
	return "harmless"
}

func TestAMissingOrShortFileIsNeverAWrongRow(t *testing.T) {
	sound, state := settled(t)
	for _, name := range append(filesIn(sound, dir+"/store"), dir+"/store") {
		mem := clone(sound)
		testkit.Check(t, mem.RemoveAll(name))
		if openDamaged(trial{t, "without " + name}, mem, state) == "harmless" && strings.HasSuffix(name, ".sst") {
			t.Errorf("check does not miss %s", name)
		}
		if mem = clone(sound); name != dir+"/store" {
			content := read(t, mem, name)
			write(t, mem, name, content[:len(content)/2])
			openDamaged(trial{t, "with half of " + name}, mem, state)
		}
	}
}

func TestADamagedLogIsRefusedUntouchedUntilTheSealIsRemoved(t *testing.T) {
	mem, _ := settled(t)
	logs := slices.DeleteFunc(filesIn(mem, dir), func(name string) bool { return !strings.HasSuffix(name, ".log") })
	flip(t, mem, logs[len(logs)-1], 8*40)
	was := digest(t, mem, dir)
	_, err := tryOpen(mem, dir)
	if wantDamage(t, err, path.Base(logs[len(logs)-1])); digest(t, mem, dir) != was {
		t.Error("the directory was changed")
	}
	testkit.Check(t, mem.Remove(dir+"/SEAL"))
	c := open(t, mem)
	defer c.close(t)
	c.wantState(t, smooth(t).states[before("transaction")])
}

func TestDamageStaysInItsPartitionAndAnOverwriteMendsIt(t *testing.T) {
	mem := vfs.NewCrashableMem()
	c := open(t, mem)
	testkit.Check(t, history[0].run(c))
	c.must(t, "INSERT /*+ append */ INTO t SELECT 1, 1, 'first';\nINSERT /*+ append */ INTO t SELECT 1001, 1, 'second'")
	files := loaded(t, mem)
	c.must(t, "SELECT * FROM t") // The cache must not hide from check what happens to the disk.
	flip(t, mem, files[0], 8*20)
	_, err := c.Check(t.Context())
	wantDamage(t, err, "'test.t' (partition 'p0')")
	c.close(t)

	c = open(t, mem)
	defer c.close(t)
	_, err = c.query("SELECT * FROM t")
	wantDamage(t, err, "'test.t' (partition 'p0')")
	_, err = c.query("INSERT INTO t VALUES (1, 1, 'again')")
	wantDamage(t, err, "'test.t' (partition 'p0')")
	_, err = c.Backup(t.Context(), "backup")
	if wantDamage(t, err, "'test.t' (partition 'p0')"); len(filesIn(mem, "backup")) > 0 {
		t.Error("the failed backup is left")
	}
	c.must(t, "INSERT OVERWRITE t PARTITION (p0) VALUES (2, 2, 'mended')")
	if got := c.must(t, "SELECT note FROM t"); got != "mended\nsecond\n" {
		t.Errorf("got %q", got)
	}
	wantNoLeftovers(t, mem)
	c.wantState(t)
}

func TestAFlippedBitInASpillRunFailsTheLoad(t *testing.T) {
	p, i := smooth(t), before("load that spills")
	d := newDisk(clone(p.disks[i]))
	c := open(t, d)
	defer c.close(t)
	const trials = 2000
	named := false // Damage to the index of a run leaves the partition unknown.
	for _, n := range sample(t, trials, 20) {
		flipped := false
		d.watch(func(op errorfs.Op) error {
			if !flipped && op.Kind == errorfs.OpFileReadAt && strings.HasSuffix(op.Path, ".spill") {
				flipped = true
				flip(t, d.mem, op.Path, rand.New(rand.NewPCG(seed, uint64(n))).IntN(8*len(read(t, d.mem, op.Path))))
			}
			return nil
		})
		err := history[i].run(c)
		wantDamage(trial{t, fmt.Sprint("flip ", n)}, err, "rows for table 't'")
		named = named || strings.Contains(err.Error(), "(partition 'p")
	}
	if !named {
		t.Error("no error named a partition")
	}
	d.watch(nil)
	c.wantState(t, p.states[i])
	wantNoLeftovers(t, d.mem)
	p.finish(t, c, i)
}

// Freeing a partition cuts the file that it shares, and Pebble takes a failed read for the end of that file.
func TestFreeingAPartitionNeverLosesItsNeighbours(t *testing.T) {
	mem := clone(smooth(t).disks[1])
	c := open(t, mem)
	_, err := c.Load(t.Context(), "t", rows("row", 0, 3000, 1), nil)
	testkit.Check(t, err)
	c.close(t)
	const truncate, neighbours = "ALTER TABLE t TRUNCATE PARTITION p1", "SELECT COUNT(note) FROM t WHERE note <> ''"
	files := loaded(t, mem)
	wantNeighbours := func(t testing.TB, mem *vfs.MemFS) {
		c := open(t, mem)
		defer c.close(t)
		if c.wantState(t); c.must(t, neighbours) != "2000\n" {
			t.Fatal("rows are lost")
		}
	}

	// Each read fails in turn. The blocks are too large to stay in the cache.
	f := fault{errno: syscall.EIO, hits: func(op errorfs.Op) bool { return op.Kind == errorfs.OpFileReadAt }}
	for n, most := -1, 0; n < most; n++ {
		d := newDisk(clone(mem))
		db, err := directload.Open(dir, &directload.Options{FS: d, CacheSize: 1})
		testkit.Check(t, err)
		_, count := f.during(d, n, func() {
			testkit.Check(t, errors.Join(db.Store().Truncate(t.Context(), db.Database().Table("t"), "p1"), db.Close()))
		})
		most = max(most, count)
		wantNeighbours(trial{t, fmt.Sprint("failing read ", n)}, d.mem)
	}

	// A block is damaged while the partition is freed, and sound again afterwards.
	for _, name := range files {
		for sixth := 1; sixth < 6; sixth += 2 {
			damaged, bit := clone(mem), 8*len(read(t, mem, name))*sixth/6
			flip(t, damaged, name, bit)
			c := open(t, damaged)
			c.must(t, truncate)
			c.close(t)
			if _, err := damaged.Stat(name); err == nil {
				flip(t, damaged, name, bit)
			}
			wantNeighbours(trial{t, fmt.Sprint(name, " damaged at bit ", bit)}, damaged)
		}
	}
}

func TestADamagedFileGoesWithTheLastPartitionInIt(t *testing.T) {
	mem := clone(smooth(t).disks[1])
	c := open(t, mem)
	c.must(t, "INSERT OVERWRITE t VALUES (1, 1, 'first'), (2001, 1, 'last')")
	c.close(t)
	flip(t, mem, loaded(t, mem)[0], 8*20)
	for _, partition := range []string{"p0", "p2"} {
		c = open(t, mem)
		_, err := c.Check(t.Context())
		wantDamage(t, err, "(partition '"+partition+"')")
		c.must(t, "ALTER TABLE t TRUNCATE PARTITION "+partition)
		c.close(t)
	}
	c = open(t, mem)
	defer c.close(t)
	wantNoLeftovers(t, mem)
	c.wantState(t)
}
