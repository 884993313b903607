package partitionswap_test

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/sinks"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func TestASnapshotKeepsItsRowsUntilItCloses(t *testing.T) {
	for _, sink := range paths {
		s := create(t, vfs.NewMem())
		testkit.Check(t, write(s, parted, sink, "1=a 11=a"))
		first := s.Snapshot()
		testkit.Check(t, write(s, parted, sink, "1=b 2=b"))
		second := s.Snapshot()
		testkit.Check(t, s.Truncate(t.Context(), parted, "p0"))
		want(t, now(s, parted), "11=a")
		testkit.Check(t, s.DropTables(t.Context(), parted))
		want(t, contents(second, parted), "1=b 2=b 11=a")
		second.Close()
		want(t, contents(first, parted), "1=a 11=a")
		first.Close()
		want(t, contents(first, parted), "the snapshot is closed: read before closing it, or take another")
		want(t, now(s, parted), "Table 'test.parted' doesn't exist")
	}
}

func TestDroppedAndAbortedRowsGiveTheirSpaceBack(t *testing.T) {
	fs := vfs.NewMem()
	s := create(t, fs)
	testkit.Check(t, write(s, parted, sinks.SSTable, "1=a 11=a"))
	h, err := s.Begin(t.Context(), plain)
	testkit.Check(t, err)
	testkit.Check(t, fill(h, sinks.SSTable, "1=a"))
	before := sstables(fs)
	h.Abort()
	testkit.Check(t, errors.Join(s.DropTables(t.Context(), parted), s.Close()))
	if after := sstables(fs); before != 4 || after != 0 {
		t.Errorf("%d SSTables became %d", before, after)
	}
}

func TestTransactions(t *testing.T) {
	large := strings.Repeat("L", 3<<20)
	for _, commits := range []bool{false, true} {
		fs := vfs.NewMem()
		s := create(t, fs)
		testkit.Check(t, write(s, parted, sinks.MemTable, "1=a"))
		tx := s.BeginTx()
		for _, rows := range []string{"1=b 2=b", "2=" + large + " 12=c", "3=d 12=d"} {
			testkit.Check(t, write(tx, parted, sinks.MemTable, rows))
		}
		testkit.Check(t, write(tx, plain, sinks.SSTable, "7=e"))
		if err := write(tx, parted, sinks.MemTable, "4=f 99=f"); !errors.Is(err, loaderr.NoPartition) {
			t.Errorf("got %v", err)
		}
		want(t, now(tx, parted)+" "+now(tx, plain), "1=b 2=L 3=d 12=d 7=e")
		outcome := "1=a "
		if want(t, now(s, parted)+" "+now(s, plain), outcome); commits {
			outcome = "1=b 2=L 3=d 12=d 7=e"
			testkit.Check(t, tx.Commit())
		}
		tx.Rollback()
		want(t, now(s, parted)+" "+now(s, plain), outcome)
		testkit.Check(t, s.Close())
		s = reopen(t, fs)
		want(t, now(s, parted)+" "+now(s, plain), outcome)
	}
}

func TestInsertsShareARun(t *testing.T) {
	s := create(t, vfs.NewMem())
	for _, path := range []string{"logged", "logged", "direct", "logged", "logged", "logged"} {
		testkit.Check(t, write(s, plain, paths[path], "1="+path))
	}
	snapshot := s.Snapshot()
	defer snapshot.Close()
	if info, _ := snapshot.Info(plain); info.Leaves[0].Runs != 3 || contents(snapshot, plain) != "1=l" {
		t.Errorf("%+v holds %s", info.Leaves, contents(snapshot, plain))
	}
}

func TestLocks(t *testing.T) {
	s := create(t, vfs.NewMem())
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	a, b := s.BeginTx(), s.BeginTx()
	for tx, partition := range map[*partitionswap.Tx]string{a: "p0", b: "p1"} {
		_, err := tx.Begin(ended, parted, partition)
		testkit.Check(t, err)
	}
	if _, err := s.Begin(ended, parted); !errors.Is(err, context.Canceled) {
		t.Errorf("a writer of locked partitions got %v", err)
	}
	outcomes := make(chan error)
	for tx, partition := range map[*partitionswap.Tx]string{a: "p1", b: "p0"} {
		go func() {
			_, err := tx.Begin(t.Context(), parted, partition)
			tx.Rollback()
			outcomes <- err
		}()
	}
	if first, second := <-outcomes, <-outcomes; !errors.Is(errors.Join(first, second), loaderr.Deadlock) || first != nil && second != nil {
		t.Errorf("a cycle gave %v and %v", first, second)
	}
	testkit.Check(t, s.Truncate(t.Context(), parted))
}

func TestLoadsOfDifferentPartitionsBothLand(t *testing.T) {
	s := create(t, vfs.NewMem())
	var open []*partitionswap.Hidden
	for partition, rows := range map[string]string{"p0": "1=a", "p1": "11=b"} {
		h, err := s.Begin(t.Context(), parted, partition)
		testkit.Check(t, err)
		testkit.Check(t, fill(h, sinks.SSTable, rows))
		open = append(open, h)
	}
	testkit.Check(t, errors.Join(open[0].Swap(t.Context()), open[1].Swap(t.Context())))
	want(t, now(s, parted), "1=a 11=b")
}

func TestPartitionsAreAddedDroppedAndExchanged(t *testing.T) {
	fs, ctx := vfs.NewMem(), t.Context()
	s := create(t, fs)
	testkit.Check(t, s.AddPartitions(ctx, parted, table.Rest("p2")))
	testkit.Check(t, errors.Join(write(s, parted, sinks.SSTable, "1=a 11=a 21=a"), write(s, plain, sinks.MemTable, "12=b 20=b")))
	if err := s.Exchange(ctx, parted, "p1", plain); !errors.Is(err, loaderr.WrongPartition) || !strings.Contains(err.Error(), "value '20'") {
		t.Errorf("got %v", err)
	}
	testkit.Check(t, errors.Join(s.Truncate(ctx, plain), write(s, plain, sinks.MemTable, "12=b"), s.Exchange(ctx, parted, "P1", plain), s.DropPartitions(ctx, parted, "p0")))
	testkit.Check(t, s.Close())
	s = reopen(t, fs)
	want(t, now(s, parted)+" and "+now(s, plain), "12=b 21=a and 11=a")
	for code, err := range map[loaderr.Code]error{
		loaderr.LastPartition:       s.DropPartitions(ctx, parted, "p1", "p2"),
		loaderr.NoPartitionToDrop:   s.DropPartitions(ctx, parted, "p0"),
		loaderr.BoundsNotIncreasing: s.AddPartitions(ctx, parted, table.Below("p3", 40)),
		loaderr.NotPartitioned:      s.Exchange(ctx, plain, "p0", parted),
		loaderr.ExchangePartitioned: s.Exchange(ctx, parted, "p1", parted),
	} {
		if !errors.Is(err, code) {
			t.Errorf("got %v, want %v", err, code)
		}
	}
}

// No statement deletes a row yet, so this writes the format's tombstones itself.
func TestTombstonesHideOlderRows(t *testing.T) {
	s := create(t, vfs.NewMem())
	// The first run is too large to be folded with those after it.
	noise := make([]byte, 1<<19)
	_, _ = rand.Read(noise)
	testkit.Check(t, write(s, plain, sinks.SSTable, "1=a 2=a 3=a"+hex.EncodeToString(noise)+" 4=a"))
	for id := range 2 {
		h, err := s.Begin(t.Context(), plain)
		testkit.Check(t, err)
		w, err := h.Write()
		testkit.Check(t, err)
		key, _ := h.Table().EncodeKey([]value.Datum{value.Of(id + 1)})
		files := rowgroup.NewFiles(w.SSTableOptions(), w.TempFile)
		ids, _ := value.Int64.Array(value.Of(id + 1))
		flags, _ := value.Uint8.Array(value.Of(1))
		texts, _ := value.String.Array(value.Null)
		if shape := rowgroup.ShapeOf(h.Table()); id == 0 {
			testkit.Check(t, w.Log(0, key, rowgroup.AppendRow(nil, []rowgroup.Field{rowgroup.Tombstone, shape.Key[0]}, column.OfAll([]arrow.Array{flags, ids}), 0)))
		} else {
			testkit.Check(t, files.Add(w.Run(0), shape.NewEncoder().Encode([]arrow.Array{ids, texts, flags})[0]))
		}
		written, err := files.Finish()
		testkit.Check(t, errors.Join(err, w.Adopt(t.Context(), written, []partitionswap.Written{{Rows: 1, Replaces: 2}}), h.Swap(t.Context())))
	}
	want(t, now(s, plain), "3=a 4=a")
	testkit.Check(t, errors.Join(write(s, plain, sinks.SSTable, "5=b"), write(s, plain, sinks.SSTable, "1=b")))
	want(t, fmt.Sprint(now(s, plain), " in ", leafOf(s, plain).Runs), "1=b 3=a 4=a 5=b in 2")
	testkit.Check(t, s.Fold(t.Context(), plain))
	want(t, fmt.Sprint(now(s, plain), " in ", leafOf(s, plain).Runs), "1=b 3=a 4=a 5=b in 1")
}

func TestOnlyItsOwnDirectoryIsOpened(t *testing.T) {
	for file, refusal := range map[string]string{"notes.txt": "holds other files", "DIRECTLOAD-FORMAT-2": "upgrade directload"} {
		dir := t.TempDir()
		testkit.Check(t, os.WriteFile(filepath.Join(dir, file), nil, 0o600))
		_, err := partitionswap.Open(dir, partitionswap.Options{})
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), refusal) || len(left) != 1 {
			t.Errorf("%s: %v, leaving %v", file, err, left)
		}
	}
	dir := filepath.Join(t.TempDir(), "new")
	s, err := partitionswap.Open(dir, partitionswap.Options{})
	testkit.Check(t, err)
	_, err = partitionswap.Open(dir, partitionswap.Options{})
	if info, _ := os.Stat(dir); !errors.Is(err, partitionswap.ErrBusy) || !strings.Contains(err.Error(), fmt.Sprint("process ", os.Getpid())) || info.Mode().Perm() != 0o700 {
		t.Errorf("a second Open gave %v; the mode is %v", err, info.Mode())
	}
	testkit.Check(t, s.Close())
}
