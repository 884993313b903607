package partitionswap

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"sync"

	"github.com/directload/directload/loaderr"
)

// A lockSet is locks by the id of their table.
type lockSet map[uint64]*tableLock

type tableLock struct {
	// leaves has a bit for each leaf that is held exclusively. Changing a table's
	// leaves takes all of them, so the bits keep their meaning.
	leaves big.Int
	// shared keeps others from writing any leaf.
	shared bool
}

func (s lockSet) overlaps(t lockSet) bool {
	for id, a := range s {
		if b := t[id]; b != nil && (a.shared && b.leaves.Sign() != 0 || b.shared && a.leaves.Sign() != 0 || new(big.Int).And(&a.leaves, &b.leaves).Sign() != 0) {
			return true
		}
	}
	return false
}

func (s lockSet) of(id uint64) *tableLock {
	if s[id] == nil {
		s[id] = &tableLock{}
	}
	return s[id]
}

func (s lockSet) add(id uint64, leaves []int) {
	bits := &s.of(id).leaves
	for _, leaf := range slices.Backward(leaves) {
		bits.SetBit(bits, leaf, 1)
	}
}

func (s lockSet) share(id uint64) { s.of(id).shared = true }

// A lockTable gives transactions their leaves, in the order that they asked.
type lockTable struct {
	mu      sync.Mutex
	held    map[*Tx]lockSet
	waiting []*lockRequest
	// changed is closed and dropped when a waiter may be able to go on.
	changed chan struct{}
}

type lockRequest struct {
	tx *Tx
	// party is tx, or the Hold that it works under. The locks of one party do not conflict.
	party *Tx
	wants lockSet
}

func (r *lockRequest) isOf(tx *Tx) bool { return tx == r.tx || tx == r.party }

// acquire takes all of wants at once, waiting until ctx ends.
func (t *lockTable) acquire(ctx context.Context, tx *Tx, wants lockSet) error {
	request := &lockRequest{tx, partyOf(ctx, tx), wants}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waiting = append(t.waiting, request)
	defer func() {
		t.waiting = slices.DeleteFunc(t.waiting, func(r *lockRequest) bool { return r == request })
		t.signal()
	}()
	for len(t.blockers(request)) > 0 {
		if t.waitsFor(request, request, map[*Tx]bool{}) {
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
	for id, held := range t.held[tx] {
		l := wants.of(id)
		l.leaves.Or(&l.leaves, &held.leaves)
		l.shared = l.shared || held.shared
	}
	t.held[tx] = wants
	return nil
}

// blockers returns those who hold part of a request, or asked for it earlier.
// A transaction that holds locks goes first, since those who wait may be waiting for it.
func (t *lockTable) blockers(request *lockRequest) (blockers []*Tx) {
	for tx, held := range t.held {
		if !request.isOf(tx) && held.overlaps(request.wants) {
			blockers = append(blockers, tx)
		}
	}
	for _, earlier := range t.waiting[:slices.Index(t.waiting, request)] {
		if t.held[request.tx] == nil && t.held[request.party] == nil && earlier.wants.overlaps(request.wants) {
			blockers = append(blockers, earlier.tx)
		}
	}
	return blockers
}

func (t *lockTable) waitsFor(request, target *lockRequest, seen map[*Tx]bool) bool {
	for _, blocker := range t.blockers(request) {
		if target.isOf(blocker) {
			return true
		}
		if seen[blocker] {
			continue
		}
		seen[blocker] = true
		if i := slices.IndexFunc(t.waiting, func(r *lockRequest) bool { return r.isOf(blocker) }); i >= 0 && t.waitsFor(t.waiting[i], target, seen) {
			return true
		}
	}
	return false
}

func (t *lockTable) holdsAny(tx *Tx, id uint64) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.held[tx][id] != nil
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
