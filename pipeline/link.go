package pipeline

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/reugn/go-streams"
)

// A link is an actor's go-streams side. Two actors exchange messages; anything
// else gets and gives batches.
type link struct {
	graph *Graph
	// in is nil for a source.
	in         chan any
	fedByActor atomic.Bool
	// target is where the output goes, once connected is closed.
	target      chan<- any
	targetActor bool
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

// Out gives *Batch values, which the receiver releases.
func (a *actor) Out() <-chan any {
	a.connect(a.out, false)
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
	if isActor = isActor && next.graph == a.graph; isActor {
		next.fedByActor.Store(true)
	}
	a.connect(inlet.In(), isActor)
}

func (a *actor) connect(target chan<- any, isActor bool) {
	a.connectOnce.Do(func() {
		a.target, a.targetActor = target, isActor
		close(a.connected)
	})
	if target == a.target {
		return
	}
	if a.target != nil {
		a.fail(errors.New("its output is wired twice: use Tee, or go-streams' FanOut and a Retain for each further branch"))
	}
	// The run has stopped, and what was wired too late must still come to an end.
	a.graph.closeOnce(target)
}

// pump passes the edge's messages on. Where they leave the actors, it hands their rejections to the ledger.
func (a *actor) pump() {
	select {
	case <-a.connected:
	case <-a.graph.ctx.Done():
		a.connect(nil, false)
	}
	if a.target != nil {
		defer a.graph.closeOnce(a.target)
	}
	for {
		m, ok := a.edge.pop()
		if !ok {
			return
		}
		if !a.targetActor {
			if err := a.graph.ledger.tally(m.rejects, &a.graph.options); err != nil {
				a.graph.Fail(err)
			}
		}
		if !a.send(m) {
			m.release()
		}
	}
}

func (a *actor) send(m message) bool {
	var element any = m
	if !a.targetActor {
		if m.batch == nil || a.target == nil {
			return false
		}
		if m.batch.marks.Ordinals == nil {
			// Numbered now, the rows keep their order through a flow that does not.
			m.batch = a.graph.number(m.batch, &a.nextOut)
		}
		element = m.batch
		m.markHandled()
		m.handled = nil
		a.graph.outside.Add(int64(m.batch.Len()))
	}
	select {
	case a.target <- element:
	case <-a.graph.ctx.Done():
		m.release()
	}
	return true
}

// receive returns the next input, or false at its end or once the run has stopped.
func (a *actor) receive() (message, bool) {
	select {
	case element, open := <-a.in:
		if !open {
			return message{}, false
		}
		m, err := a.graph.messageOf(element)
		if err != nil {
			a.fail(err)
		} else if m.batch != nil && m.batch.marks.Ordinals == nil {
			m.batch = a.graph.number(m.batch, &a.nextIn)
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
			m, _ := a.graph.messageOf(element)
			m.release()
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
