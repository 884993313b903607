package column

import "unsafe"

// ShortMove is how many bytes MoveShort touches.
const ShortMove = 48

// MoveShort copies ShortMove bytes with no call and no branch, which is how a
// value of at most that length is copied fastest. Both sides must have the room.
func MoveShort(to, from unsafe.Pointer) {
	t, f := (*[3][16]byte)(to), (*[3][16]byte)(from)
	t[0] = f[0]
	t[1] = f[1]
	t[2] = f[2]
}

// At points at byte i of data, which the caller has checked to exist.
func At(data []byte, i int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(unsafe.SliceData(data)), i)
}
