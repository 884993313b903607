package durability

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/directload/directload/internal/testkit"
)

// A disk is memory that can lose power, and whose every operation a test can see and fail.
type disk struct {
	vfs.FS
	mem *vfs.MemFS

	mu   sync.Mutex
	hook func(errorfs.Op) error
	ops  int
}

func newDisk(mem *vfs.MemFS) *disk {
	d := &disk{mem: mem}
	d.FS = errorfs.Wrap(mem, errorfs.InjectorFunc(d.operate))
	return d
}

func (d *disk) operate(op errorfs.Op) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ops++; d.hook == nil {
		return nil
	}
	return d.hook(op)
}

// watch sets what is called before each operation, one at a time.
func (d *disk) watch(hook func(errorfs.Op) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hook = hook
}

// rest gives the background a chance to finish. It widens what a test covers; no verdict depends on it.
func (d *disk) rest() {
	for before := -1; ; time.Sleep(time.Millisecond) {
		d.mu.Lock()
		ops := d.ops
		d.mu.Unlock()
		if ops == before {
			return
		}
		before = ops
	}
}

// Create adds the failures of Close, which errorfs leaves out.
func (d *disk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := d.FS.Create(name, category)
	if err != nil {
		return nil, err
	}
	return closingFile{file, func() error { return d.operate(errorfs.Op{Kind: errorfs.OpFileClose, Path: name}) }}, nil
}

type closingFile struct {
	vfs.File
	closed func() error
}

func (f closingFile) Close() error {
	_ = f.File.Close()
	return f.closed()
}

var crashes atomic.Uint64

// crash returns what a loss of power leaves: all that was synced, and a share of the rest. With 100 it is a killed process.
func crash(mem *vfs.MemFS, percent int) *vfs.MemFS {
	before := filesIn(mem, "")
	crashed := mem.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: percent, RNG: rand.New(rand.NewPCG(seed, crashes.Add(1)))})
	// CrashClone brings back every file whose removal was not synced.
	if percent == 100 {
		present := append(before, filesIn(mem, "")...)
		for _, name := range filesIn(crashed, "") {
			if !slices.Contains(present, name) {
				_ = crashed.Remove(name)
			}
		}
	}
	return crashed
}

func clone(mem *vfs.MemFS) *vfs.MemFS { return crash(mem, 100) }

// filesIn lists the files beneath a folder.
func filesIn(fs vfs.FS, folder string) (paths []string) {
	names, _ := fs.List(folder)
	slices.Sort(names)
	for _, name := range names {
		if info, err := fs.Stat(path.Join(folder, name)); err == nil && info.IsDir() {
			paths = append(paths, filesIn(fs, path.Join(folder, name))...)
		} else if err == nil {
			paths = append(paths, path.Join(folder, name))
		}
	}
	return paths
}

func read(t testing.TB, fs vfs.FS, name string) []byte {
	t.Helper()
	file, err := fs.Open(name)
	testkit.Check(t, err)
	content, err := io.ReadAll(file)
	testkit.Check(t, err)
	testkit.Check(t, file.Close())
	return content
}

func write(t testing.TB, fs vfs.FS, name string, content []byte) {
	t.Helper()
	testkit.Check(t, fs.MkdirAll(path.Dir(name), 0o755))
	file, err := fs.Create(name, vfs.WriteCategoryUnspecified)
	testkit.Check(t, err)
	_, err = file.Write(content)
	testkit.Check(t, err)
	testkit.Check(t, file.Close())
}

// digest tells apart any two states of the files beneath a folder, but for who holds it.
func digest(t testing.TB, fs vfs.FS, folder string) [sha256.Size]byte {
	sum := sha256.New()
	for _, name := range filesIn(fs, folder) {
		if path.Base(name) != "HOLDER" {
			content := read(t, fs, name)
			_, _ = fmt.Fprintln(sum, name, len(content))
			sum.Write(content)
		}
	}
	return [sha256.Size]byte(sum.Sum(nil))
}

var runInCatalog = regexp.MustCompile(`\{"id":(\d+),"(logged|rows)"`)

// leftovers names the files and runs that no table needs. It reads a copy of the disk, as docs/format.md describes it.
func leftovers(mem *vfs.MemFS) (left []string) {
	mem = clone(mem)
	db, err := pebble.Open(dir+"/store", &pebble.Options{FS: mem, ReadOnly: true, Logger: silent{}, EventListener: &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}}})
	if err != nil {
		return []string{err.Error()}
	}
	defer func() { _ = db.Close() }()
	levels, _ := db.SSTables()
	left = slices.DeleteFunc(filesIn(mem, dir), func(name string) bool {
		return !strings.HasPrefix(name, dir+"/tmp/") && !strings.HasSuffix(name, ".sst") ||
			slices.ContainsFunc(slices.Concat(levels...), func(t pebble.SSTableInfo) bool { return name == dir+"/store/"+t.BackingSSTNum.String()+".sst" })
	})
	iter, _ := db.NewIter(&pebble.IterOptions{LowerBound: []byte{1}})
	defer func() { _ = iter.Close() }()
	named := map[string]bool{}
	for iter.First(); iter.Valid(); iter.Next() {
		if iter.Key()[0] == 1 {
			for _, match := range runInCatalog.FindAllSubmatch(iter.Value(), -1) {
				named[string(match[1])] = true
			}
		} else if id := strconv.FormatUint(binary.BigEndian.Uint64(iter.Key()[1:]), 10); !named[id] {
			named[id], left = true, append(left, "run "+id)
		}
	}
	if iter.Error() != nil {
		return append(left, iter.Error().Error())
	}
	return left
}

type silent struct{}

func (silent) Infof(string, ...any)              {}
func (silent) Errorf(string, ...any)             {}
func (silent) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// wantNoLeftovers waits for the background, which frees files.
func wantNoLeftovers(t testing.TB, mem *vfs.MemFS) {
	t.Helper()
	left := leftovers(mem)
	for pause := time.Millisecond; len(left) > 0 && pause < 3*time.Second; pause *= 2 {
		time.Sleep(pause)
		left = leftovers(mem)
	}
	if len(left) > 0 {
		t.Fatalf("left over: %v", left)
	}
}
