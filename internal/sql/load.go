package sql

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/redact"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
)

// A target is where the rows of a statement go, and what becomes of duplicates.
type target struct {
	name            partitionswap.Name
	table           *table.Table
	partitions      []string
	replace, ignore bool
	overwrite       bool
	// standsAlone keeps the load out of any transaction, whatever autocommit says.
	standsAlone bool
}

func (x *execution) findTarget(written syntax.TableName, partitions []string, replace, ignore bool) (into target, err error) {
	into = target{partitions: partitions, replace: replace, ignore: ignore}
	if into.name, into.table, err = x.findTable(written); err != nil {
		return into, err
	}
	_, err = into.table.LeavesOf(partitions...)
	return into, err
}

// loadOptions returns the options that every kind of write shares, for the normal path.
func (x *execution) loadOptions(into target) (*directload.LoadOptions, error) {
	hints := x.parsed.Hints
	options := &directload.LoadOptions{
		Partitions: into.partitions, Values: x.settings.spelling, Logged: true, Workers: hints.Parallel, BatchRows: hints.BatchSize,
		KeepZeroID: x.settings.keepZeroID,
		Rejects: func(bad *loaderr.Error) error {
			x.raised.add(levelWarning, bad)
			return nil
		},
	}
	switch {
	case x.oracle() && (into.replace || into.ignore):
		return nil, syntax.NotSupported("In Oracle mode, REPLACE or IGNORE")
	case into.replace && into.ignore:
		return nil, loaderr.New(loaderr.Syntax, "Syntax error: REPLACE and IGNORE cannot go together")
	case into.replace:
		options.OnDuplicate = table.Replace
	case into.ignore:
		options.OnDuplicate = table.Ignore
	}
	if into.overwrite {
		return options, x.overwriting(into, options)
	}
	return options, nil
}

// overwriting makes options those of INSERT OVERWRITE, which is always direct and never falls back.
func (x *execution) overwriting(into target, options *directload.LoadOptions) error {
	switch hints := x.parsed.Hints; {
	case hints.Direct, hints.NoDirect:
		return syntax.NotSupported("INSERT OVERWRITE with the hint append, direct or no_direct")
	case into.replace, into.ignore:
		return syntax.NotSupported("OVERWRITE with REPLACE or IGNORE")
	case x.inTransaction():
		return syntax.NotSupported("INSERT OVERWRITE inside a transaction, or with autocommit off,")
	case into.namesHashed():
		return syntax.NotSupported("INSERT OVERWRITE of named HASH or KEY partitions")
	}
	if options.Logged, options.AllowEmpty, options.Overwrite = false, true, directload.OverwriteNamed; len(into.partitions) == 0 {
		options.Overwrite = directload.OverwriteAll
	}
	return nil
}

// askedForDirect tells whether a hint chooses the direct path.
func (x *execution) askedForDirect() bool { return x.parsed.Hints.Direct && !x.parsed.Hints.NoDirect }

// bulkOptions is loadOptions for LOAD DATA and for queries, which may take the direct path.
func (x *execution) bulkOptions(into target) (*directload.LoadOptions, error) {
	options, err := x.loadOptions(into)
	if err != nil || into.overwrite {
		return options, err
	}
	hints, mode := x.parsed.Hints, x.engine.global(varLoadMode)
	wanted := x.askedForDirect() || !hints.NoDirect && mode != loadModeDisabled
	options.Logged = !wanted || x.inTransaction() && !into.standsAlone
	if options.Logged && x.askedForDirect() {
		if err := x.fallBack("A direct load inside a transaction", "direct load not support in transaction"); err != nil {
			return nil, err
		}
	}
	options.Fold = hints.Method == syntax.MethodFull && !options.Logged
	switch named := into.replace || into.ignore; {
	case hints.Method == syntax.MethodInc && into.replace:
		return nil, syntax.NotSupported("REPLACE with the method 'inc' (use 'inc_replace')")
	case hints.Method == syntax.MethodIncReplace && named:
		return nil, syntax.NotSupported("REPLACE or IGNORE with the method 'inc_replace'")
	case hints.Method == syntax.MethodIncReplace, mode == loadModeIncReplace && !hints.Direct && !hints.NoDirect && !named:
		options.OnDuplicate = table.Replace
	}
	return options, nil
}

// fallBack logs, in OceanBase's words, that a load cannot go as it was asked to. It is an error if no other way is allowed.
func (x *execution) fallBack(feature, logged string) error {
	const internalCode = -4007
	x.engine.log.WarnContext(x.ctx, logged, slog.Int("errcode", internalCode))
	if x.engine.global(varAllowFallback) == off {
		return loaderr.New(loaderr.NotSupported, "%s is not supported while direct_load_allow_fallback is off", feature)
	}
	return nil
}

// write runs a load of any kind.
func (x *execution) write(into target, input directload.Input, options *directload.LoadOptions) (pipeline.Stats, error) {
	db, err := x.engine.writer()
	if err != nil {
		return pipeline.Stats{}, err
	}
	if !into.standsAlone {
		options.Tx = x.joinTransaction(db.Store())
	}
	result, err := db.In(into.name.Database).Load(x.ctx, into.name.Table, input, options)
	if err == nil {
		x.noteIDs(into, result)
	}
	stats := result.Stats
	x.outcome.Rows = stats.Stored + stats.Replaced + deleted(stats)
	return stats, err
}

// deleted counts the rows that REPLACE put others in the place of.
func deleted(stats pipeline.Stats) int64 { return stats.Replaced + stats.Displaced }

// bulkLoad is write for LOAD DATA and for queries. As in OceanBase, a
// partition that a hash chooses does not restrict the load that names it.
func (x *execution) bulkLoad(into target, input directload.Input, options *directload.LoadOptions) (pipeline.Stats, error) {
	var strays atomic.Int64
	if into.namesHashed() {
		if err := x.fallBack("A load into named HASH or KEY partitions", "partition level direct load not support hash/key partitions"); err != nil {
			return pipeline.Stats{}, err
		}
		options.Watch, options.Partitions = countingStrays(into, &strays), nil
	}
	input, done := x.engine.InTurn(x.ctx, input)
	defer done()
	stats, err := x.write(into, input, options)
	if n := strays.Load(); n > 0 && err == nil {
		x.raised.add(levelWarning, loaderr.New(loaderr.NotSupported,
			"Naming a HASH or KEY partition does not restrict a load: %d of the rows belong to other partitions, and went there", n))
	}
	x.outcome.Load = &stats
	return stats, err
}

// namesHashed is false where a RANGE or LIST partition is named, whatever its subpartitions are.
func (t target) namesHashed() bool {
	if len(t.partitions) == 0 || !t.table.HashesLast() {
		return false
	}
	fold := t.table.Mode().Fold
	return t.table.Definition().Partitioning.By.Method.Hashes() || slices.ContainsFunc(t.partitions, func(name string) bool {
		leaves, _ := t.table.LeavesOf(name) // findTarget has checked the name.
		return fold(t.table.Leaves()[leaves[0]].Name) == fold(name)
	})
}

// countingStrays returns the stage that counts the rows which belong outside the named partitions.
func countingStrays(into target, strays *atomic.Int64) *pipeline.Stage {
	leaves, _ := into.table.LeavesOf(into.partitions...) // findTarget has checked the names.
	named := make([]bool, table.MaxOracleLeaves)
	for _, leaf := range leaves {
		named[leaf] = true
	}
	return &pipeline.Stage{Name: "count strays", Process: func(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
		var outside int64
		for _, leaf := range in.Marks().Partitions.Uint16Values() {
			if !named[leaf] {
				outside++
			}
		}
		strays.Add(outside)
		return out.Emit(in)
	}}
}

// The labels that a statement gives its load, for the monitoring views.
const (
	labelOperation = "operation"
	labelSession   = "session"
	labelTableID   = "table_id"
	labelFiles     = "files"
	labelColumns   = "columns"
	labelFields    = "fields"
)

func (x *execution) labels(into target, operation, files string, columns, fields int) map[string]string {
	snapshot := x.snapshot()
	defer snapshot.Close()
	info, _ := snapshot.Info(into.name) // If the table is gone, the load says so.
	return map[string]string{
		labelOperation: operation, labelFiles: redact.Secrets(files), labelSession: fmt.Sprint(x.id), labelTableID: fmt.Sprint(info.ID),
		labelColumns: fmt.Sprint(columns), labelFields: fmt.Sprint(fields),
	}
}
