package sstfile

import (
	"cmp"
	"sync"
	"unsafe"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A write past the page cache needs its address, offset and size to be multiples of the disk's block.
const bufferSize, alignment = 1 << 20, 4 << 10

var buffers = sync.Pool{New: func() any {
	room := make([]byte, bufferSize+alignment)
	return (*[bufferSize]byte)(room[-uintptr(unsafe.Pointer(&room[0]))%alignment:])
}}

// A writable is Pebble's own with a larger buffer, and no sync for a file that is about to be removed.
type writable struct {
	file               vfs.File
	uncached, unwanted bool

	buffer *[bufferSize]byte
	filled int
}

func (w *writable) Write(p []byte) error {
	for len(p) > 0 {
		if w.buffer == nil {
			w.buffer = buffers.Get().(*[bufferSize]byte)
		}
		n := copy(w.buffer[w.filled:], p)
		if p, w.filled = p[n:], w.filled+n; w.filled == bufferSize {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writable) flush() error {
	buffer, filled := w.buffer, w.filled
	if w.buffer, w.filled = nil, 0; filled == 0 {
		return nil
	}
	defer buffers.Put(buffer)
	if w.uncached {
		skipCache(w.file, filled == bufferSize)
	}
	_, err := w.file.Write(buffer[:filled])
	return err
}

func (w *writable) Finish() error {
	err := w.flush()
	if err == nil && !w.unwanted {
		err = w.file.Sync()
	}
	return cmp.Or(err, w.file.Close())
}

func (w *writable) Abort() { _ = w.file.Close() }
