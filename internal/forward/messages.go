package forward

import (
	"errors"
	"io"
	"io/fs"
	"syscall"
	"time"

	"github.com/directload/directload/internal/caller"
	"github.com/directload/directload/internal/console"
)

// An op is what a request asks for. New ones go last, since the two ends can be of different versions.
type op int

const (
	opStart op = iota
	opAwaitSignal
	opExit
	opReadLine
	opRemember
	opAWS
	opStat
	opLstat
	opNames
	opGlob
	opSameFile
	opAbs
	opLink
	opRename
	opRemove
	opOpen
	opRead
	opReadAt
	opWrite
	opStatOpen
	opSync
	opClose
)

// A Request holds the arguments of any call. Each call uses the fields that it needs.
type Request struct {
	Op          op
	Name, Other string
	Lines       []string
	// Handle stands for an open file or a stream.
	Handle int
	// Number is the flags of an open, the size of a read, or an exit status.
	Number int
	Offset int64
	Mode   fs.FileMode
	Data   []byte
}

// A Reply holds the results of any call.
type Reply struct {
	Text      string
	Lines     []string
	Number    int
	Yes       bool
	Data      []byte
	Info      Info
	Terminals console.Terminals
	AWS       caller.AWS
	Failure   *Failure
}

// The handles of the standard streams. Files come after them.
const (
	stdin = iota
	stdout
	stderr
)

// An Info is an fs.FileInfo that can be sent.
type Info struct {
	Base     string
	Bytes    int64
	Bits     fs.FileMode
	Modified time.Time
	Inode    caller.Inode
}

//revive:disable:exported The methods are those of fs.FileInfo.

func (i Info) Name() string       { return i.Base }
func (i Info) Size() int64        { return i.Bytes }
func (i Info) Mode() fs.FileMode  { return i.Bits }
func (i Info) ModTime() time.Time { return i.Modified }
func (i Info) IsDir() bool        { return i.Bits.IsDir() }
func (i Info) Sys() any           { return i.Inode }

//revive:enable:exported

// A Failure is an error that can be sent, and is still recognised when it arrives.
type Failure struct {
	Message  string
	Errno    syscall.Errno
	Op, Path string
}

var sentinels = []error{io.EOF, console.ErrAborted}

func failureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	f := &Failure{Message: err.Error()}
	if errors.As(err, &f.Errno) {
		if withPath, ok := errors.AsType[*fs.PathError](err); ok {
			f.Op, f.Path = withPath.Op, withPath.Path
		}
	}
	return f
}

func (f *Failure) err() error {
	switch {
	case f == nil:
		return nil
	case f.Op != "":
		return &fs.PathError{Op: f.Op, Path: f.Path, Err: f.Errno}
	case f.Errno != 0:
		return f.Errno
	}
	for _, sentinel := range sentinels {
		if f.Message == sentinel.Error() {
			return sentinel
		}
	}
	return errors.New(f.Message)
}
