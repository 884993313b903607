package forward

import (
	"errors"
	"net"
	"syscall"
)

// userAt returns the user of the process at the other end.
func userAt(server *net.UnixConn, _ string) (user int, err error) {
	raw, err := server.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(fd uintptr) {
		var peer *syscall.Ucred
		if peer, err = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
			user = int(peer.Uid)
		}
	})
	return user, errors.Join(controlErr, err)
}
