//go:build unix

package caller

import (
	"io/fs"
	"syscall"
)

// InodeOf returns the Inode of a file.
func InodeOf(info fs.FileInfo) Inode {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return Inode(stat.Ino)
	}
	inode, _ := info.Sys().(Inode)
	return inode
}
