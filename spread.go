package directload

import (
	"cmp"
	"errors"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks"
	"github.com/directload/directload/table"
)

// A Spread has other processes do a load's stages, as package distributed does. It returns a pipeline of the
// rows for the hidden table, Settled on their primary key by mode, with the inputs, counts and bad rows of the whole load.
type Spread func(hidden *partitionswap.Hidden, mode table.OnDuplicate) *pipeline.Pipeline

// A NotSpread is why a load must do its stages itself, which it does if its Spread fails with one before any bad row.
type NotSpread string

// Error is the bare reason, so that a Result with none prints none.
func (n NotSpread) Error() string { return string(n) }

// Database returns the database whose tables this view names.
func (db *DB) Database() partitionswap.Database { return db.database }

// spreadOrFill fills the hidden table from the load's Spread if it can, and otherwise from p. It says why it could not.
func (l *load) spreadOrFill(p *pipeline.Pipeline, known *fingerprint) (_ pipeline.Stats, why NotSpread, _ error) {
	if l.options.Spread != nil {
		stats, err := l.spread(known)
		if !errors.As(err, &why) {
			return stats, "", err
		}
		l.hidden.Reset()
		*known = fingerprint{}
		// The same bad rows will come first again.
		if told, tell := stats.Rejected, l.options.Rejects; tell != nil {
			l.options.Rejects = func(bad *loaderr.Error) error {
				if told--; told >= 0 {
					return nil
				}
				return tell(bad)
			}
		}
	}
	stats, err := l.fill(p)
	return stats, why, err
}

func (l *load) spread(known *fingerprint) (stats pipeline.Stats, _ error) {
	o, t := &l.options, l.hidden.Table()
	switch {
	case o.Logged:
		return stats, NotSpread("it takes the normal path")
	case o.Presorted || o.Watch != nil:
		return stats, NotSpread("one stage must see all its rows in order")
	case len(t.Numbered()) > 0:
		return stats, NotSpread("its table gives ids in the order of the input")
	}
	return l.writeWith(func() (pipeline.Stats, error) {
		mode := o.OnDuplicate
		if mayBeContested(t) {
			mode = cmp.Or(mode, table.Ignore)
		}
		p := o.Spread(l.hidden, mode)
		if o.Label != "" {
			p.Via(known.stage())
		}
		stats, err := l.runToEnd(p.To(sinks.SSTable(l.hidden)))
		if err == nil {
			err = l.seal(stats)
		}
		if errors.Is(err, partitionswap.ErrContested) {
			err = NotSpread("rows contend for its table's unique or foreign keys")
		}
		return stats, err
	})
}
