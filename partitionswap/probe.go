package partitionswap

import (
	"bytes"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/table/value"
)

// Stored reports which of some keys, in rising order, a leaf already has; nil
// means none. It reads only the keys of the row groups that could hold them.
// Several goroutines may call it at once.
func (h *Hidden) Stored(leaf int, keys value.Keys) ([]bool, error) {
	h.mu.Lock()
	r := state{h.entry, h.tx}.reader(leaf, rowsPart)
	r.runs = h.beneathWrite(leaf).Runs
	ended := h.ended
	h.mu.Unlock()
	if ended {
		return nil, errHiddenEnded
	}
	return r.has(keys)
}

func (r *leafReader) has(keys value.Keys) ([]bool, error) {
	if len(r.runs) == 0 {
		return nil, nil
	}
	// Newer runs overrule older ones, so they go last.
	stored, encoder := make([]bool, keys.Len()), r.shape().NewKeyEncoder()
	for _, source := range r.runs {
		var err error
		if source.Logged {
			err = r.probeRows(source, keys, stored)
		} else {
			err = r.probeGroups(source, keys, stored, encoder)
		}
		if err != nil {
			return nil, err
		}
	}
	if !slices.Contains(stored, true) {
		return nil, nil
	}
	return stored, nil
}

func (r *leafReader) probeRows(source run, keys value.Keys, stored []bool) error {
	return r.use(func(db *pebble.DB) error {
		return r.iterate(db, rowgroup.LoggedRows, source, func(iter *pebble.Iterator) error {
			for i := 0; i < keys.Len() && iter.SeekGE(rowgroup.LoggedRows.Key(source.ID, keys.At(i))); {
				found := iter.Key()[rowgroup.PrefixSize:]
				for i = firstFrom(keys, i, found); i < keys.Len() && bytes.Equal(keys.At(i), found); i++ {
					stored[i] = !rowgroup.IsTombstone(iter.Value())
				}
			}
			return nil
		})
	})
}

func (r *leafReader) probeGroups(source run, keys value.Keys, stored []bool, encoder *value.KeyEncoder) error {
	for i := 0; i < keys.Len(); {
		c, err := r.read(source, chunkRequest{mem: column.Pool, low: keys.At(i), encoder: encoder})
		if err != nil || c.rows == 0 {
			return err
		}
		for row := 0; i < keys.Len(); i++ {
			if row = firstFrom(c.keys, row, keys.At(i)); row == c.rows {
				break
			}
			if bytes.Equal(c.keys.At(row), keys.At(i)) {
				stored[i] = c.dead == nil || !c.dead[row]
			}
		}
	}
	return nil
}
