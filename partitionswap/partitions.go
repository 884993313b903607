package partitionswap

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

// AddPartitions adds empty RANGE or LIST partitions after a table's last.
func (s *Store) AddPartitions(ctx context.Context, name Name, partitions ...table.Partition) error {
	return s.repartition(ctx, name, func(t *table.Table, p *table.Partitioning) error {
		if err := needsBounds(p.By); err != nil {
			return err
		}
		if p.By.Method == table.List && slices.ContainsFunc(p.Partitions, func(p table.Partition) bool { return len(p.In) == 0 }) {
			return loaderr.New(loaderr.NotSupported, "Adding a partition to table %s is not supported, since its DEFAULT partition may hold the new values", loaderr.Quote(t.Name()))
		}
		p.Partitions = append(p.Partitions, partitions...)
		return nil
	})
}

// DropPartitions removes RANGE or LIST partitions or subpartitions, and their rows.
func (s *Store) DropPartitions(ctx context.Context, name Name, partitions ...string) error {
	return s.repartition(ctx, name, func(t *table.Table, p *table.Partitioning) error {
		if _, err := t.LeavesOf(partitions...); err != nil {
			return loaderr.New(loaderr.NoPartitionToDrop, "%v", err)
		}
		dropped := map[string]bool{}
		for _, name := range partitions {
			dropped[t.Mode().Fold(name)] = true
		}
		drop := func(list *[]table.Partition, scheme table.Scheme) error {
			before := len(*list)
			switch *list = slices.DeleteFunc(*list, func(p table.Partition) bool { return dropped[t.Mode().Fold(p.Name)] }); len(*list) {
			case before:
				return nil
			case 0:
				return loaderr.New(loaderr.LastPartition, "Cannot remove all partitions; drop their table or parent instead")
			}
			return needsBounds(scheme)
		}
		err := drop(&p.Partitions, p.By)
		for i := 0; i < len(p.Partitions) && err == nil; i++ {
			err = drop(&p.Partitions[i].Subpartitions, p.Sub)
		}
		return err
	})
}

func needsBounds(s table.Scheme) error {
	if s.Method != table.Range && s.Method != table.List {
		return loaderr.New(loaderr.OnlyRangeOrList, "Only RANGE and LIST partitions can be added or dropped, not %s ones", s.Method)
	}
	return nil
}

func notPartitioned(t *table.Table) error {
	return loaderr.New(loaderr.NotPartitioned, "Table %s is not partitioned", loaderr.Quote(t.Name()))
}

func (s *Store) repartition(ctx context.Context, name Name, change func(*table.Table, *table.Partitioning) error) error {
	return s.redefine(ctx, name, func(old *entry, def *table.Definition) error {
		if def.Partitioning.By.Method == "" {
			return notPartitioned(old.table)
		}
		return change(old.table, &def.Partitioning)
	})
}

// Exchange swaps the rows of a last-level partition with those of a table that
// has the same columns and key and no partitions. It refuses rows that do not belong.
func (s *Store) Exchange(ctx context.Context, name Name, partition string, with Name) error {
	snapshot := s.Snapshot()
	t, err := snapshot.Table(name)
	if snapshot.Close(); err == nil && t.Leaves()[0].Name == "" {
		return notPartitioned(t)
	}
	return s.locked(ctx, []target{{name: name, partitions: []string{partition}}, {name: with}}, func(tables []state) error {
		parted, plain := tables[0], tables[1]
		leaves, _ := parted.table.LeavesOf(partition) // Locking has checked the name.
		at := leaves[0]
		switch {
		case plain.table.Leaves()[0].Name != "":
			return loaderr.New(loaderr.ExchangePartitioned, "Table to exchange with partition is partitioned: %s", loaderr.Quote(with.Table))
		case t.Mode().Fold(parted.table.Leaves()[at].Name) != t.Mode().Fold(partition):
			return loaderr.New(loaderr.NotSupported, "Exchanging %s is not supported, since it has subpartitions: name one of those", loaderr.Quote(partition))
		case !definedAlike(parted.table, plain.table):
			return loaderr.New(loaderr.ExchangeMismatch, "Tables have different definitions: their columns and keys must be the same")
		}
		if err := s.checkBelonging(ctx, with, parted.table, at); err != nil {
			return err
		}
		incoming, inErr := parted.take(ctx, at, plain, 0)
		outgoing, outErr := plain.take(ctx, 0, parted, at)
		if err := cmp.Or(inErr, outErr); err != nil {
			return err
		}
		if err := cmp.Or(parted.with(incoming).only(leaves).admitRows(ctx, plain.table), plain.with(outgoing).admitRows(ctx, parted.table)); err != nil {
			return err
		}
		// One of the two may be the other's parent, so both change before either is checked.
		parted.tx.record(name, incoming)
		parted.tx.record(with, outgoing)
		for _, c := range []change{parted.replacement(ctx, incoming), plain.replacement(ctx, outgoing)} {
			if err := c.verify(ctx); err != nil {
				return err
			}
		}
		return parted.tx.commit(ctx, 0)
	})
}

func definedAlike(a, b *table.Table) bool {
	return a.Mode() == b.Mode() && slices.Equal(a.Key(), b.Key()) && slices.EqualFunc(a.Columns(), b.Columns(), func(x, y table.Column) bool {
		return a.Mode().Fold(x.Name) == b.Mode().Fold(y.Name) && x.Type.Equal(y.Type) && x.NotNull == y.NotNull
	})
}

// take returns leaf i as it would be with the rows of another table's leaf, and all its indexes. The
// rows are rewritten only if the two tables came by their columns through different additions and drops.
func (st state) take(ctx context.Context, i int, from state, at int) (map[int]leaf, error) {
	l := from.leaves[at].indexedAs(from.table, st.table, func(a, b int) bool { return a == b })
	if from.table.Definition().LastColumnID != st.table.Definition().LastColumnID ||
		!slices.EqualFunc(from.table.Columns(), st.table.Columns(), func(x, y table.Column) bool { return x.ID == y.ID && x.Added == y.Added && x.Initial == y.Initial }) {
		rewritten, err := st.tx.store.rewrite(ctx, from.entry, rowsPart, st.shape, map[int]stretch{at: {0, len(l.Runs)}})
		if err != nil {
			return nil, err
		}
		l, st.tx.created = l.withPart(rowsPart, rewritten[at]), append(st.tx.created, rewritten[at].Runs...)
	}
	return st.with(map[int]leaf{i: l}).indexAll(ctx, []int{i})
}

// checkBelonging checks that all rows of a table belong in one leaf of another.
func (s *Store) checkBelonging(ctx context.Context, name Name, t *table.Table, leaf int) error {
	snapshot := s.Snapshot()
	defer snapshot.Close()
	q, columns := Query{Allocator: column.Pool}, t.PartitionColumns()
	for _, c := range columns {
		q.Columns = append(q.Columns, t.Columns()[c].Name)
	}
	router, arrays := t.NewRouter(), make([]arrow.Array, len(t.Columns()))
	for batch, err := range snapshot.Scan(ctx, name, q) {
		if err != nil {
			return err
		}
		for i, c := range columns {
			arrays[c] = batch.Column(i)
		}
		leaves := router.Route(column.Pool, arrays, int(batch.NumRows()))
		if row := slices.IndexFunc(leaves, func(l int32) bool { return int(l) != leaf }); row >= 0 {
			stray := loaderr.New(loaderr.WrongPartition, "Found a row in %s that does not belong in partition %s", loaderr.Quote(name.Table), loaderr.Quote(t.Leaves()[leaf].Name))
			stray.Column, stray.Value = t.Describe(arrays, columns, row)
			return stray
		}
	}
	return nil
}
