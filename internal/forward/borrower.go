package forward

import (
	"context"
	"io/fs"
	"net"
	"net/rpc"

	"github.com/directload/directload/internal/caller"
	"github.com/directload/directload/internal/console"
	"github.com/directload/directload/loaderr"
)

// A Command runs with the given arguments, and returns its exit status.
type Command func(ctx context.Context, args []string, terminal console.Console) (status int)

var errCallerGone = loaderr.New(loaderr.Interrupted, "The command's own process has gone away")

// Host runs the command of a process that has connected. Its context has that
// process for its caller, and ends when the process is interrupted or goes away.
func Host(ctx context.Context, process net.Conn, run Command) {
	b := borrower{rpc.NewClient(process)}
	start, err := b.call(Request{Op: opStart})
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(caller.With(ctx, caller.Caller{Files: b, AWS: b.aws}))
	defer cancel()
	interrupts := make(chan struct{}, 1)
	go func() {
		defer cancel()
		for {
			if signal, err := b.call(Request{Op: opAwaitSignal}); err != nil || signal.Yes {
				return
			}
			select {
			case interrupts <- struct{}{}:
			default:
			}
		}
	}()
	status := run(ctx, start.Lines, console.Console{
		In: file{b, stdin}, Out: file{b, stdout}, Err: file{b, stderr}, Terminals: start.Terminals, Keyboard: b, Interrupts: interrupts,
	})
	_, _ = b.call(Request{Op: opExit, Number: status}) // A process that is gone needs no status.
}

// A borrower is the files and the keyboard of the process at the other end.
type borrower struct{ client *rpc.Client }

func (b borrower) call(q Request) (r Reply, err error) {
	err = b.callInto(q, &r)
	return r, err
}

func (b borrower) callInto(q Request, r *Reply) error {
	if b.client.Call("caller.Call", q, r) != nil {
		return errCallerGone
	}
	return r.Failure.err()
}

func (b borrower) do(q Request) error { return b.callInto(q, new(Reply)) }

func (b borrower) info(q Request) (fs.FileInfo, error) {
	r, err := b.call(q)
	return r.Info, err
}

func (b borrower) text(q Request) (string, error) {
	r, err := b.call(q)
	return r.Text, err
}

func (b borrower) lines(q Request) ([]string, error) {
	r, err := b.call(q)
	return r.Lines, err
}

func (b borrower) aws(context.Context) (caller.AWS, error) {
	r, err := b.call(Request{Op: opAWS})
	return r.AWS, err
}

func (b borrower) ReadLine(prompt string) (string, error) {
	return b.text(Request{Op: opReadLine, Name: prompt})
}
func (b borrower) Remember(lines []string) { _ = b.do(Request{Op: opRemember, Lines: lines}) }

func (b borrower) Stat(name string) (fs.FileInfo, error) {
	return b.info(Request{Op: opStat, Name: name})
}
func (b borrower) Lstat(name string) (fs.FileInfo, error) {
	return b.info(Request{Op: opLstat, Name: name})
}
func (b borrower) Names(folder string) ([]string, error) {
	return b.lines(Request{Op: opNames, Name: folder})
}
func (b borrower) Glob(pattern string) ([]string, error) {
	return b.lines(Request{Op: opGlob, Name: pattern})
}
func (b borrower) Abs(name string) (string, error) { return b.text(Request{Op: opAbs, Name: name}) }
func (b borrower) Link(from, to string) error {
	return b.do(Request{Op: opLink, Name: from, Other: to})
}
func (b borrower) Rename(from, to string) error {
	return b.do(Request{Op: opRename, Name: from, Other: to})
}
func (b borrower) Remove(name string) error { return b.do(Request{Op: opRemove, Name: name}) }

func (b borrower) SameFile(first, second string) bool {
	r, _ := b.call(Request{Op: opSameFile, Name: first, Other: second})
	return r.Yes
}

func (b borrower) OpenFile(name string, flag int, perm fs.FileMode) (caller.File, error) {
	r, err := b.call(Request{Op: opOpen, Name: name, Number: flag, Mode: perm})
	if err != nil {
		return nil, err
	}
	return file{b, r.Number}, nil
}

type file struct {
	owner  borrower
	handle int
}

// largestPart bounds the bytes of a message, which both ends hold twice.
const largestPart = 1 << 20

func (f file) read(op op, p []byte, offset int64) (int, error) {
	// The decoder fills a slice that has room, so the copy is usually onto itself.
	r := Reply{Data: p[:0:len(p)]}
	err := f.owner.callInto(Request{Op: op, Handle: f.handle, Number: min(len(p), largestPart), Offset: offset}, &r)
	return copy(p, r.Data), err
}

func (f file) Read(p []byte) (int, error) { return f.read(opRead, p, 0) }

func (f file) ReadAt(p []byte, offset int64) (done int, err error) {
	for n := 0; done < len(p) && err == nil; done += n {
		n, err = f.read(opReadAt, p[done:], offset+int64(done))
	}
	return done, err
}

func (f file) Write(p []byte) (done int, err error) {
	for r := (Reply{}); done < len(p) && err == nil; done += r.Number {
		r, err = f.owner.call(Request{Op: opWrite, Handle: f.handle, Data: p[done:min(done+largestPart, len(p))]})
	}
	return done, err
}

func (f file) Stat() (fs.FileInfo, error) {
	return f.owner.info(Request{Op: opStatOpen, Handle: f.handle})
}
func (f file) Sync() error  { return f.owner.do(Request{Op: opSync, Handle: f.handle}) }
func (f file) Close() error { return f.owner.do(Request{Op: opClose, Handle: f.handle}) }
