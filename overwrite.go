package directload

import (
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
)

// An Overwrite says whose rows a load replaces. The zero value replaces none. On
// a table with no partitions, all three replace the table.
type Overwrite uint8

const (
	// OverwriteNamed replaces the load's Partitions, those that receive no row too.
	OverwriteNamed Overwrite = iota + 1
	// OverwriteLoaded replaces the partitions that receive rows.
	OverwriteLoaded
	// OverwriteAll replaces the whole table.
	OverwriteAll
)

func (l *load) clear() error {
	o, t := &l.options, l.hidden.Table()
	switch {
	case o.Overwrite == 0:
		return nil
	case o.Overwrite == OverwriteLoaded:
		return l.hidden.ClearWritten()
	case o.Overwrite == OverwriteNamed && (len(o.Partitions) > 0 || t.Leaves()[0].Name == ""), o.Overwrite == OverwriteAll && len(o.Partitions) == 0:
		return l.hidden.Clear()
	}
	return loaderr.New(loaderr.BadArgument, "Say which partitions of %s to overwrite: name them, or choose those that receive rows, or all with none named", loaderr.Quote(t.Name()))
}

// checkSize refuses a load that would leave too little.
func (l *load) checkSize(stats pipeline.Stats) error {
	o := &l.options
	before, after := l.hidden.Rows()
	switch {
	case stats.Stored < o.MinRows:
		return loaderr.New(loaderr.TooFewRows, "The load has %d rows, fewer than the %d required, so nothing was changed", stats.Stored, o.MinRows)
	case o.Overwrite != 0 && stats.Stored == 0 && before > 0 && !o.AllowEmpty:
		return loaderr.New(loaderr.TooFewRows, "The input has no good row, so the %d rows that it would overwrite were kept: allow an empty overwrite to remove them", before)
	case o.MaxShrink != nil && float64(before-after) > *o.MaxShrink*float64(before)+1e-6:
		return loaderr.New(loaderr.TooFewRows, "The load would shrink %d rows to %d, by more than the %.4g%% allowed, so nothing was changed", before, after, 100**o.MaxShrink)
	}
	return nil
}
