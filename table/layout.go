package table

import (
	"slices"

	"github.com/directload/directload/loaderr"
)

// A Leaf is a last-level partition. A table that is not partitioned has one, with no name.
type Leaf struct {
	Name string
	// Parent names the first-level partition of a subpartition.
	Parent string
}

// A layout is a table's Partitioning, compiled.
type layout struct {
	leaves []Leaf
	// spans gives the leaves under each folded name, from the first up to the second.
	spans map[string][2]int
	// levels has no element, one or two. choosers[0] is the first level's, and
	// choosers[1+p] is for the subpartitions of partition p, which start at firstLeaf[p].
	levels    []level
	choosers  []chooser
	firstLeaf []int
}

func (t *Table) compilePartitions() error {
	p := t.def.Partitioning
	if p.By.Method == "" && p.Sub.Method == "" && len(p.Partitions) == 0 {
		t.leaves = []Leaf{{}}
		return nil
	}
	if err := t.nameLeaves(); err != nil {
		return err
	}
	if err := t.addLevel(p.By, Partition{Subpartitions: p.Partitions}); err != nil || p.Sub.Method == "" {
		return err
	}
	return t.addLevel(p.Sub, p.Partitions...)
}

func (t *Table) addLevel(scheme Scheme, parents ...Partition) error {
	l, err := t.compileLevel(scheme)
	if err != nil {
		return err
	}
	t.levels = append(t.levels, l)
	for _, parent := range parents {
		c, err := l.chooser(parent.Subpartitions)
		if err != nil {
			return err
		}
		t.choosers = append(t.choosers, c)
	}
	return nil
}

func (t *Table) nameLeaves() error {
	t.spans = map[string][2]int{}
	name := func(name string, first int) error {
		if _, taken := t.spans[t.def.Mode.Fold(name)]; taken {
			return loaderr.New(loaderr.PartitionRepeated, "Duplicate partition name %s", loaderr.Quote(name))
		}
		t.spans[t.def.Mode.Fold(name)] = [2]int{first, len(t.leaves)}
		return CheckName(name)
	}
	for _, p := range t.def.Partitioning.Partitions {
		if (len(p.Subpartitions) > 0) != (t.def.Partitioning.Sub.Method != "") {
			return loaderr.New(loaderr.BadPartitioning, "Partition %s must have subpartitions if, and only if, the table has a method for them", loaderr.Quote(p.Name))
		}
		first := len(t.leaves)
		t.firstLeaf = append(t.firstLeaf, first)
		for _, sub := range p.Subpartitions {
			t.leaves = append(t.leaves, Leaf{sub.Name, p.Name})
			if err := name(sub.Name, len(t.leaves)-1); err != nil {
				return err
			}
		}
		if len(p.Subpartitions) == 0 {
			t.leaves = append(t.leaves, Leaf{Name: p.Name})
		}
		if err := name(p.Name, first); err != nil {
			return err
		}
	}
	most := MaxLeaves
	if t.def.Mode == Oracle {
		most = MaxOracleLeaves
	}
	if len(t.leaves) > most {
		return loaderr.New(loaderr.TooManyPartitions, "Too many partitions: the limit is %d, subpartitions included", most)
	}
	return nil
}

// Leaves returns the last-level partitions, which the caller must not change.
// Elsewhere a leaf is an index into this list.
func (t *Table) Leaves() []Leaf { return t.leaves }

// LeavesOf returns, in order, the leaves under the named partitions or
// subpartitions. With no name it returns all.
func (t *Table) LeavesOf(partitions ...string) ([]int, error) {
	var spans [][2]int
	if len(partitions) == 0 {
		spans = append(spans, [2]int{0, len(t.leaves)})
	}
	for _, name := range partitions {
		span, ok := t.spans[t.def.Mode.Fold(name)]
		if !ok {
			return nil, loaderr.New(loaderr.UnknownPartition, "Unknown partition %s in table %s", loaderr.Quote(name), loaderr.Quote(t.def.Name))
		}
		spans = append(spans, span)
	}
	var leaves []int
	for _, span := range spans {
		for leaf := span[0]; leaf < span[1]; leaf++ {
			leaves = append(leaves, leaf)
		}
	}
	slices.Sort(leaves)
	return slices.Compact(leaves), nil
}

// HashesLast reports whether a hash chooses the leaf, so that whoever names a
// leaf can hardly know which rows it holds.
func (t *Table) HashesLast() bool {
	return len(t.levels) > 0 && t.levels[len(t.levels)-1].method.Hashes()
}

// PartitionColumns returns the indexes of the columns that decide a row's leaf.
func (t *Table) PartitionColumns() (columns []int) {
	for _, l := range t.levels {
		for _, c := range l.columns {
			if !slices.Contains(columns, c) {
				columns = append(columns, c)
			}
		}
	}
	return columns
}
