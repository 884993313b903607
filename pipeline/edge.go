package pipeline

import (
	"slices"
	"sync"
)

// A message is what travels between two actors: a batch, a split or neither,
// and the rows that were rejected up to its end. Since rejections keep their
// place in the stream, they reach the ledger in input order.
type message struct {
	batch   *Batch
	split   *Split
	rejects []rejection
	size    int64
	// handled, if set, is closed once the receiver is done with the message.
	handled chan struct{}
	// from, if set, waits to hear that the message has arrived.
	from *edge
}

func (m message) markHandled() {
	if m.handled != nil {
		close(m.handled)
	}
}

// release reports false if someone else has released the batch already.
func (m message) release() bool {
	m.markHandled()
	if m.split != nil {
		m.split.Release()
	}
	return m.batch == nil || m.batch.release()
}

// A task is one call of a stage's function. Its messages leave after those of all earlier tasks.
type task struct {
	sequence int64
	pending  []message
	// passed is set once the task no longer needs its turn at Output.InOrder.
	passed, finished bool
}

// An edge holds an actor's output until the next actor takes it, and puts the
// output of concurrent tasks back in order. It is bounded in messages and in
// bytes; the room comes back when a message is taken.
type edge struct {
	mu      sync.Mutex
	changed sync.Cond
	tasks   []*task
	started int64

	count, maxCount int
	size, maxSize   int64
	ended, stopped  bool
	// underWay is set from pop until arrived, so that no message overtakes another.
	underWay bool
}

func newEdge(maxCount int, maxSize int64) *edge {
	e := &edge{maxCount: maxCount, maxSize: maxSize}
	e.changed.L = &e.mu
	return e
}

func (e *edge) update(change func()) {
	e.mu.Lock()
	change()
	e.tasks = slices.DeleteFunc(e.tasks, func(t *task) bool { return t.finished && len(t.pending) == 0 })
	e.mu.Unlock()
	e.changed.Broadcast()
}

// await runs then, under the lock, once ready is true. It reports false if the edge stopped first.
func (e *edge) await(ready func() bool, then func()) (ok bool) {
	e.update(func() {
		for !e.stopped && !ready() {
			e.changed.Wait()
		}
		if ok = !e.stopped; ok {
			then()
		}
	})
	return ok
}

func (e *edge) begin() *task {
	e.mu.Lock()
	defer e.mu.Unlock()
	t := &task{sequence: e.started}
	e.tasks, e.started = append(e.tasks, t), e.started+1
	return t
}

// push takes over m unless it returns false. The oldest task may always add one
// message, so that younger ones cannot fill the edge against it.
func (e *edge) push(t *task, m message) bool {
	return e.await(
		func() bool {
			return e.count < e.maxCount && e.size < e.maxSize || e.tasks[0] == t && len(t.pending) == 0
		},
		func() { t.pending, e.count, e.size = append(t.pending, m), e.count+1, e.size+m.size })
}

func (e *edge) hasNext() bool { return !e.underWay && len(e.tasks) > 0 && len(e.tasks[0].pending) > 0 }

func (e *edge) takeNext() (m message) {
	first := e.tasks[0]
	m, first.pending = first.pending[0], first.pending[1:]
	e.count, e.size = e.count-1, e.size-m.size
	return m
}

// pop returns the next message in order, or false when there will be none. No other leaves until it has arrived.
func (e *edge) pop() (m message, ok bool) {
	e.await(
		func() bool { return len(e.tasks) == 0 && e.ended || e.hasNext() },
		func() {
			if ok = len(e.tasks) > 0; ok {
				m, e.underWay = e.takeNext(), true
			}
		})
	return m, ok
}

func (e *edge) arrived() { e.update(func() { e.underWay = false }) }

// offer gives the next message, if it is there, to take, which runs under the lock and may refuse it.
func (e *edge) offer(take func(message) bool) {
	e.update(func() {
		if e.hasNext() && take(e.tasks[0].pending[0]) {
			e.takeNext()
		}
	})
}

// awaitTurn waits until all tasks before t have passed.
func (e *edge) awaitTurn(t *task) bool {
	return e.await(func() bool { return e.tasks[slices.IndexFunc(e.tasks, func(u *task) bool { return !u.passed })] == t }, func() {})
}

func (e *edge) pass(t *task) { e.update(func() { t.passed = true }) }

func (e *edge) finish(t *task) { e.update(func() { t.passed, t.finished = true, true }) }

// end says that no task will begin.
func (e *edge) end() { e.update(func() { e.ended = true }) }

// stop releases what the edge holds, and fails every wait.
func (e *edge) stop() {
	e.update(func() {
		e.stopped = true
		for _, t := range e.tasks {
			for _, m := range t.pending {
				m.release()
			}
			t.pending = nil
		}
	})
}
