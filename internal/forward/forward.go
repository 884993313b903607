// Package forward runs a command in the server that owns its data directory.
//
// The command's own process connects to the server's socket, and from then on
// only answers: the server asks it for its arguments, reads and writes its
// streams and files, and borrows its AWS settings. So the command sees what it
// would have seen by itself, even /dev/fd/63 or a folder that the server cannot.
package forward

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/directload/directload/loaderr"
)

// Listen makes a socket that only this user can open. Its folder must be
// private too, and no other process may be listening there.
func Listen(socket string) (listener net.Listener, _ error) {
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	err := shortened(socket, func(name string) error {
		unix, err := net.ListenUnix("unix", &net.UnixAddr{Name: name})
		if err == nil {
			unix.SetUnlinkOnClose(false)
			listener = removing{unix, socket}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(socket, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

type removing struct {
	net.Listener
	socket string
}

func (r removing) Close() error { return errors.Join(os.Remove(r.socket), r.Listener.Close()) }

// Dial connects to the server at a socket. It returns nil if there is none.
func Dial(socket string) (server net.Conn, _ error) {
	_, err := os.Lstat(socket)
	if err == nil {
		err = shortened(socket, func(name string) (err error) {
			server, err = net.Dial("unix", name)
			return err
		})
	}
	if err != nil {
		return nil, nil //nolint:nilerr // A socket can outlive its server, and opening the directory reports any other fault.
	}
	// Whoever listens there gets to use this user's files.
	if user, err := userAt(server.(*net.UnixConn), socket); err != nil || user != os.Geteuid() {
		return nil, errors.Join(cmp.Or[error](err, loaderr.New(loaderr.AccessDenied, "The server at %s belongs to user %d: run the command as that user", loaderr.Quote(socket), user)), server.Close())
	}
	return server, nil
}

// shortened gives use a name for the socket that fits in an address, by way of a link if need be.
func shortened(socket string, use func(name string) error) error {
	const longestAddress = 100
	socket, err := filepath.Abs(socket)
	if err != nil || len(socket) <= longestAddress {
		return errors.Join(err, use(socket))
	}
	private, err := os.MkdirTemp("", "directload-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(private) //nolint:errcheck // It holds only a link.
	link := filepath.Join(private, "d")
	if err := os.Symlink(filepath.Dir(socket), link); err != nil {
		return err
	}
	return use(filepath.Join(link, filepath.Base(socket)))
}
