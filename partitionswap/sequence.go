package partitionswap

import (
	"cmp"
	"maps"
	"slices"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

// A Sequence is a series of values that any table or statement may draw from.
type Sequence struct {
	// ID is never that of a table or of another sequence.
	ID       uint64       `json:"id"`
	Database Database     `json:"database"`
	Name     string       `json:"name"`
	Series   table.Series `json:"series"`
}

func (c *catalog) sequence(name Name) (*Sequence, error) {
	for _, s := range c.sequences {
		if s.Database.Table(s.Name).folded() == name.folded() {
			return s, nil
		}
	}
	return nil, loaderr.New(loaderr.UnknownSequence, "Sequence %s doesn't exist", loaderr.Quote(name.String()))
}

func (c *catalog) dropSequences(drop func(*Sequence) bool) {
	c.sequences = slices.DeleteFunc(slices.Clone(c.sequences), drop)
}

// writeDroppedSequences removes the counters of the sequences that next lacks.
func (c *catalog) writeDroppedSequences(w *recordWriter, next *catalog) {
	dropped := map[uint64]bool{}
	for _, s := range c.sequences {
		dropped[s.ID] = true
	}
	for _, s := range next.sequences {
		delete(dropped, s.ID)
	}
	for id := range maps.Keys(dropped) {
		w.deleteCounters(id)
	}
}

// CreateSequence adds a sequence. If there is one of that name, the error is loaderr.TableExists.
func (s *Store) CreateSequence(name Name, series table.Series) error {
	series, err := series.Complete()
	if err := cmp.Or(table.CheckName(name.Table), err); err != nil {
		return err
	}
	return s.commit(func(c *catalog) error {
		if _, missing := c.sequence(name); missing == nil {
			return loaderr.New(loaderr.TableExists, "Sequence %s already exists", loaderr.Quote(name.Table))
		}
		d, err := c.database(name.Database)
		c.lastTable++
		c.sequences = append(slices.Clip(c.sequences), &Sequence{c.lastTable, d, name.Table, series})
		return err
	})
}

// DropSequence removes a sequence. Columns that default to it can give no id until another has its name.
func (s *Store) DropSequence(name Name) error {
	return s.commit(func(c *catalog) error {
		dropped, err := c.sequence(name)
		c.dropSequences(func(s *Sequence) bool { return s == dropped })
		return err
	})
}

// Sequence returns the values of a sequence.
func (s *Store) Sequence(name Name) (*IDs, error) {
	sequence, err := s.readers.catalog().sequence(name)
	if err != nil {
		return nil, err
	}
	c, err := s.counter(counterID{owner: sequence.ID}, 0, sequence.Series.Len())
	return &IDs{counter: c, series: &sequence.Series, name: "sequence " + loaderr.Quote(sequence.Name)}, err
}

// Sequences returns those of one mode, oldest first. The caller must not change them.
func (s *Snapshot) Sequences(mode table.Mode) ([]*Sequence, error) {
	c, err := s.catalog()
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(c.sequences), func(s *Sequence) bool { return s.Database.Mode != mode }), nil
}
