//go:build !unix

package caller

import "io/fs"

// InodeOf returns the Inode of a file.
func InodeOf(fs.FileInfo) Inode { return 0 }
