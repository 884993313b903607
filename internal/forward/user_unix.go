//go:build unix && !linux

package forward

import (
	"net"
	"os"
	"syscall"
)

// userAt returns the user who made the socket.
func userAt(_ *net.UnixConn, socket string) (int, error) {
	info, err := os.Lstat(socket)
	if err != nil {
		return 0, err
	}
	return int(info.Sys().(*syscall.Stat_t).Uid), nil
}
