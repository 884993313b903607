package pipeline

import (
	"fmt"
	"slices"
	"sync"

	"github.com/directload/directload/internal/guard"
	"github.com/directload/directload/loaderr"
)

// Counts say what became of the rows of a run. After a clean run that ends in a
// table, Read = Stored + Replaced + Skipped + Rejected + Filtered.
type Counts struct {
	// Read counts the data rows of the input, without skipped lines.
	Read   int64
	Stored int64
	// Replaced rows gave way to a later row of the input with their key.
	Replaced int64
	// Skipped rows gave way to an earlier or a stored row.
	Skipped  int64
	Rejected int64
	// Filtered rows were dropped by a stage.
	Filtered int64
	// Displaced counts the rows that were in the table, and gave way to a Stored row.
	Displaced int64
	// SpilledBytes is what sorting wrote to temporary files.
	SpilledBytes int64
}

// Add adds the rows of d.
func (c *Counts) Add(d Counts) {
	c.Read += d.Read
	c.Stored += d.Stored
	c.Replaced += d.Replaced
	c.Skipped += d.Skipped
	c.Rejected += d.Rejected
	c.Filtered += d.Filtered
	c.Displaced += d.Displaced
	c.SpilledBytes += d.SpilledBytes
}

// accounted is the number of rows whose way has ended.
func (c *Counts) accounted() int64 {
	return c.Stored + c.Replaced + c.Skipped + c.Rejected + c.Filtered
}

type rejection struct {
	ordinal Ordinal
	err     *loaderr.Error
	fatal   bool
}

// An Input is a file, or something else with lines, that a run reads.
type Input struct {
	Name string
	// Size is the bytes that will be decoded, or -1. It serves to show progress.
	Size int64
	// Version changes whenever the content does, or is empty if nothing tells.
	Version string
}

// A ledger knows a run's inputs, and judges its bad rows.
type ledger struct {
	inputsMu   sync.Mutex
	inputs     []Input
	firstInput int
	inputBytes int64

	tallyMu   sync.Mutex
	tolerated int64
	failure   error
}

func (l *ledger) addInput(in Input) (int, error) {
	l.inputsMu.Lock()
	defer l.inputsMu.Unlock()
	if l.firstInput+len(l.inputs) >= MaxInputs {
		return 0, loaderr.New(loaderr.NotSupported, "A load may have at most %d inputs", MaxInputs)
	}
	if l.inputBytes += in.Size; in.Size < 0 || l.inputBytes < in.Size {
		l.inputBytes = -1
	}
	l.inputs = append(l.inputs, in)
	return l.firstInput + len(l.inputs) - 1, nil
}

func (l *ledger) totalBytes() int64 {
	l.inputsMu.Lock()
	defer l.inputsMu.Unlock()
	return max(l.inputBytes, 0)
}

func (l *ledger) place(row Ordinal) (file string, line int64) {
	l.inputsMu.Lock()
	defer l.inputsMu.Unlock()
	if input := row.Input() - l.firstInput; input >= 0 && input < len(l.inputs) {
		file = l.inputs[input].Name
	}
	return file, row.Line()
}

// tally judges rejections that have reached the end of the stream, and returns the one that fails the run.
func (l *ledger) tally(rejects []rejection, o *Options) (err error) {
	if len(rejects) == 0 {
		return nil
	}
	l.tallyMu.Lock()
	defer l.tallyMu.Unlock()
	// Rows after that one may arrive before the run has stopped.
	if l.failure != nil {
		return l.failure
	}
	defer func() { l.failure = err }()
	slices.SortStableFunc(rejects, byOrdinal)
	for _, r := range rejects {
		r.err.File, r.err.Line = l.place(r.ordinal)
		if r.fatal || l.tolerated >= o.MaxErrors {
			return r.err
		}
		l.tolerated++
		if o.Rejects != nil {
			if err := guard.Run(func() error { return o.Rejects(r.err) }); err != nil {
				return fmt.Errorf("handling a rejected row: %w", err)
			}
		}
	}
	return nil
}
