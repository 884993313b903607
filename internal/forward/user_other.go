//go:build !unix

package forward

import (
	"net"
	"os"
)

// userAt leaves it to the directory's access list, where users have no numbers.
func userAt(*net.UnixConn, string) (int, error) { return os.Geteuid(), nil }
