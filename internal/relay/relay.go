// Package relay lets consecutive batches work on the same columns at once.
//
// A column's reader or writer must see its batches in order, but different
// columns have nothing to do with each other. So each batch goes through the
// columns one behind the batch before it.
package relay

import "context"

// A Relay hands out legs in order. The zero value has handed out none.
type Relay struct{ last chan struct{} }

// A Leg is the share of one batch.
type Leg struct{ before, own chan struct{} }

// Next returns the next leg. All legs of a relay have the same number of steps.
func (r *Relay) Next(steps int) Leg {
	leg := Leg{r.last, make(chan struct{}, steps)}
	r.last = leg.own
	return leg
}

// Run takes each step once the leg before has taken it. After an error the
// later legs wait until their context ends.
func (l Leg) Run(ctx context.Context, step func(i int) error) error {
	for i := range cap(l.own) {
		if l.before != nil {
			select {
			case <-l.before:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		if err := step(i); err != nil {
			return err
		}
		l.own <- struct{}{}
	}
	return nil
}
