package sstfile

import (
	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sys/unix"
)

// skipCache says whether the file's next writes go past the page cache.
func skipCache(file vfs.File, skip bool) {
	if fd := file.Fd(); fd != vfs.InvalidFd {
		// A file system that cannot do it refuses, and goes on as before.
		_, _ = unix.FcntlInt(fd, unix.F_SETFL, map[bool]int{true: unix.O_DIRECT}[skip])
	}
}
