package value

import (
	"bytes"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
)

// Search returns the first row whose key is not below bound. The rows must be in key
// order and have no null. It encodes just the few that it looks at, and spoils what Encode returned.
func (e *KeyEncoder) Search(columns []arrow.Array, bound []byte) int {
	views := column.OfAll(columns)
	reaches := func(row int) bool {
		if e.verbatim {
			return bytes.Compare(views[0].Bytes(row), bound) >= 0
		}
		e.keys.Data = e.keys.Data[:0]
		for i := range views {
			e.keys.Data = e.parts[i].codec.key(e.keys.Data, views[i].Bytes(row))
		}
		return bytes.Compare(e.keys.Data, bound) >= 0
	}
	return sort.Search(views[0].Len, reaches)
}
