package table

import "github.com/directload/directload/loaderr"

// Place names a leaf for a message. For NoLeaf it names just the table.
func (t *Table) Place(leaf int) string {
	place := "table " + loaderr.Quote(t.Name())
	if leaf >= 0 && leaf < len(t.leaves) && t.leaves[leaf].Name != "" {
		place += " (partition " + loaderr.Quote(t.leaves[leaf].Name) + ")"
	}
	return place
}
