package pipeline

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/reugn/go-streams"

	"github.com/directload/directload/internal/guard"
)

// A link is an actor's go-streams side. Two actors exchange messages; anything
// else gets and gives batches.
type link struct {
	graph *Graph
	// in is nil for a source.
	in         chan any
	fedByActor atomic.Bool
	// target is where the output goes, once connected is closed.
	// next is its actor, if it has one.
	target      chan<- any
	next        atomic.Pointer[actor]
	connected   chan struct{}
	connectOnce sync.Once
	out         chan any
	done        chan struct{}
	// The next ordinals for rows that arrive, or leave the actors, without one.
	nextIn, nextOut Ordinal
}

var (
	_ streams.Flow = (*actor)(nil)
	_ streams.Sink = (*actor)(nil)
)

// In is where the actor receives: *Batch or arrow.RecordBatch values, which it releases.
func (a *actor) In() chan<- any { return a.in }

// Out gives *Batch values, which need no release.
func (a *actor) Out() <-chan any {
	a.connect(a.out, nil)
	return a.out
}

// Via sends the output to flow.
func (a *actor) Via(flow streams.Flow) streams.Flow {
	a.connectTo(flow)
	return flow
}

// To sends the output to sink, and waits for it to complete.
func (a *actor) To(sink streams.Sink) {
	a.connectTo(sink)
	<-a.done
	sink.AwaitCompletion()
}

// AwaitCompletion waits for the actor to stop. Only Graph.Wait tells whether it succeeded.
func (a *actor) AwaitCompletion() { <-a.done }

func (a *actor) connectTo(inlet streams.Inlet) {
	next, isActor := inlet.(*actor)
	if isActor && next.graph == a.graph {
		next.fedByActor.Store(true)
	} else {
		next = nil
	}
	a.connect(inlet.In(), next)
}

func (a *actor) connect(target chan<- any, next *actor) {
	a.connectOnce.Do(func() {
		if a.graph.feeds(a, target) {
			a.target = target
			a.next.Store(next)
		}
		close(a.connected)
	})
	if target == a.target {
		return
	}
	if a.target != nil {
		a.fail(errors.New("its output is wired twice: use Tee, or go-streams' FanOut"))
	}
	// The run has stopped, and what was wired too late must still come to an end.
	if a.graph.feeds(a, target) {
		a.graph.closeOnce(target)
	}
}

var errInletClosed = errors.New("a go-streams flow or sink has ended already: each serves one run, so make a new one")

// pump passes the edge's messages on. Where they leave the actors, it hands their rejections to the ledger.
func (a *actor) pump() {
	select {
	case <-a.connected:
	case <-a.graph.ctx.Done():
		a.connect(nil, nil)
	}
	err := errors.New("the goroutine that called Rejects exited")
	defer func() {
		if err != nil {
			a.fail(err)
		}
		a.graph.closeOnce(a.target)
	}()
	for m, ok := a.edge.pop(); ok; m, ok = a.edge.pop() {
		if a.next.Load() != nil {
			if m.from = a.edge; !a.send(m) {
				m.release()
			}
			continue
		}
		if err := guard.Run(func() error { return a.leave(m) }); err != nil {
			a.fail(err)
		}
		a.edge.arrived()
	}
	err = nil
}

// leave takes over a message that goes to no actor of the graph.
func (a *actor) leave(m message) (err error) {
	defer func() {
		if !m.release() {
			err = errReleased
		}
	}()
	if err := a.graph.ledger.tally(m.rejects, &a.graph.options); err != nil {
		a.graph.Fail(err)
	}
	if m.batch == nil || a.target == nil {
		return nil
	}
	if m.batch.marks.Ordinals == nil {
		// Numbered now, the rows keep their order through a flow that does not.
		m.batch = a.graph.number(m.batch, &a.nextOut)
	}
	a.graph.outside.Add(int64(m.batch.Len()))
	copied := m.batch.forGoStreams()
	if guard.Run(func() error { a.send(copied); return nil }) != nil {
		return errInletClosed
	}
	return nil
}

// send reports false if the run stopped first.
func (a *actor) send(element any) bool {
	select {
	case a.target <- element:
		return true
	case <-a.graph.ctx.Done():
		return false
	}
}

// receive returns the next input, or false at its end or once the run has stopped.
func (a *actor) receive() (message, bool) {
	select {
	case element, open := <-a.in:
		if !open {
			return message{}, false
		}
		var m message
		err := guard.Run(func() (err error) {
			if m, err = a.graph.messageOf(element); m.batch != nil && m.batch.marks.Ordinals == nil {
				m.batch = a.graph.number(m.batch, &a.nextIn)
			}
			return err
		})
		if err != nil {
			a.fail(err)
		}
		return m, true
	case <-a.ctx.Done():
		a.abandonInput()
		return message{}, false
	}
}

// abandonInput drains the input, since a go-streams flow knows nothing of
// cancellation and would block for ever. Only an actor is sure to end it soon.
func (a *actor) abandonInput() {
	drain := func() {
		for element := range a.in {
			switch element := element.(type) {
			case message:
				element.release()
			case interface{ Release() }:
				_ = guard.Run(func() error { element.Release(); return nil }) // The run has its error.
			}
		}
	}
	if a.fedByActor.Load() {
		drain()
	} else {
		go drain()
	}
}

func (g *Graph) messageOf(element any) (message, error) {
	switch element := element.(type) {
	case message:
		return element, nil
	case *Batch:
		if element == nil {
			break
		}
		if !element.collected && element.references.Load() <= 0 {
			return message{}, errReleased
		}
		if element.marks.Ordinals != nil {
			g.outside.Add(-int64(element.Len()))
		}
		return message{batch: element, size: element.size()}, nil
	case arrow.RecordBatch:
		defer element.Release()
		return g.messageOf(NewBatch(element, Marks{}))
	}
	return message{}, fmt.Errorf("it got a %T: send it a *pipeline.Batch or an arrow.RecordBatch", element)
}
