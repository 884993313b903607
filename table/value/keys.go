package value

import "github.com/directload/directload/internal/column"

// Reset empties the keys, and keeps their memory for Add.
func (k *Keys) Reset() { k.Data, k.Offsets = k.Data[:0], append(k.Offsets[:0], 0) }

// Add appends a key, after Reset.
func (k *Keys) Add(key []byte) {
	k.Data = column.AppendTiny(k.Data, key)
	k.Offsets = append(k.Offsets, int32(len(k.Data)))
}
