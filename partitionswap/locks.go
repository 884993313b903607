package partitionswap

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"sync"

	"github.com/directload/directload/loaderr"
)

// A lockSet is leaves of tables: for each table's id, a bit for each leaf.
// Changing a table's leaves takes all of them, so the bits keep their meaning.
type lockSet map[uint64]*big.Int

func (s lockSet) overlaps(t lockSet) bool {
	for id, leaves := range s {
		if other := t[id]; other != nil && new(big.Int).And(leaves, other).Sign() != 0 {
			return true
		}
	}
	return false
}

func (s lockSet) add(id uint64, leaves []int) {
	if s[id] == nil {
		s[id] = new(big.Int)
	}
	for _, leaf := range slices.Backward(leaves) {
		s[id].SetBit(s[id], leaf, 1)
	}
}

// A lockTable gives transactions their leaves, in the order that they asked.
type lockTable struct {
	mu      sync.Mutex
	held    map[*Tx]lockSet
	waiting []*lockRequest
	// changed is closed and dropped when a waiter may be able to go on.
	changed chan struct{}
}

type lockRequest struct {
	tx    *Tx
	wants lockSet
}

// acquire takes all of wants at once, waiting until ctx ends.
func (t *lockTable) acquire(ctx context.Context, tx *Tx, wants lockSet) error {
	request := &lockRequest{tx, wants}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waiting = append(t.waiting, request)
	defer func() {
		t.waiting = slices.DeleteFunc(t.waiting, func(r *lockRequest) bool { return r == request })
		t.signal()
	}()
	for len(t.blockers(request)) > 0 {
		if t.waitsFor(request, tx, map[*Tx]bool{}) {
			return loaderr.New(loaderr.Deadlock, "Deadlock found when trying to get lock; try restarting the transaction")
		}
		if t.changed == nil {
			t.changed = make(chan struct{})
		}
		changed := t.changed
		var err error
		t.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			err = fmt.Errorf("waiting for another load or transaction to release its partitions: %w", context.Cause(ctx))
		case <-tx.store.closing:
			err = ErrClosed
		}
		if t.mu.Lock(); err != nil {
			return err
		}
	}
	if t.held == nil {
		t.held = map[*Tx]lockSet{}
	}
	for id, leaves := range t.held[tx] {
		wants.add(id, nil)
		wants[id].Or(wants[id], leaves)
	}
	t.held[tx] = wants
	return nil
}

// blockers returns those who hold part of a request, or asked for it earlier.
// A transaction that holds locks goes first, since those who wait may be waiting for it.
func (t *lockTable) blockers(request *lockRequest) (blockers []*Tx) {
	for tx, held := range t.held {
		if tx != request.tx && held.overlaps(request.wants) {
			blockers = append(blockers, tx)
		}
	}
	for _, earlier := range t.waiting[:slices.Index(t.waiting, request)] {
		if t.held[request.tx] == nil && earlier.wants.overlaps(request.wants) {
			blockers = append(blockers, earlier.tx)
		}
	}
	return blockers
}

func (t *lockTable) waitsFor(request *lockRequest, target *Tx, seen map[*Tx]bool) bool {
	for _, blocker := range t.blockers(request) {
		if blocker == target {
			return true
		}
		if seen[blocker] {
			continue
		}
		seen[blocker] = true
		if i := slices.IndexFunc(t.waiting, func(r *lockRequest) bool { return r.tx == blocker }); i >= 0 && t.waitsFor(t.waiting[i], target, seen) {
			return true
		}
	}
	return false
}

func (t *lockTable) release(tx *Tx) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.held, tx)
	t.signal()
}

func (t *lockTable) signal() {
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}
