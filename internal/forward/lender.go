package forward

import (
	"context"
	"io"
	"io/fs"
	"net"
	"net/rpc"
	"os"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/directload/directload/internal/caller"
	"github.com/directload/directload/internal/console"
	"github.com/directload/directload/loaderr"
)

// ErrLost means that the server ended before the command did.
var ErrLost = loaderr.New(loaderr.ServerLost, "Lost the connection to the server that owns the directory: a load that was running is there in full or not at all")

// Run has a server run a command, and returns its exit status. When ctx ends the server interrupts it.
func Run(ctx context.Context, server net.Conn, args []string, terminal console.Console) (status int, _ error) {
	l := &lender{ctx: ctx, args: args, Console: terminal, files: map[int]lentFile{}, last: stderr, exited: make(chan int, 1)}
	defer l.dropFiles()
	service := rpc.NewServer()
	if err := service.RegisterName("caller", endpoint{l}); err != nil {
		return 0, err
	}
	// ServeConn would wait for the calls that wait for the user, so the end is seen beneath it.
	watched := &watchedConn{Conn: server, ended: make(chan struct{})}
	go service.ServeConn(watched)
	<-watched.ended
	select {
	case status := <-l.exited:
		return status, nil
	default:
		return 0, ErrLost
	}
}

type watchedConn struct {
	net.Conn
	ending sync.Once
	ended  chan struct{}
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		c.ending.Do(func() { close(c.ended) })
	}
	return n, err
}

// A lender is the command's own process, as the server uses it.
type lender struct {
	console.Console
	caller.Own
	ctx    context.Context
	args   []string
	exited chan int

	mu    sync.Mutex
	files map[int]lentFile
	last  int
}

type lentFile struct {
	*os.File
	// draft marks a file that was made for the command, and is whole only once it is closed.
	draft bool
}

// An endpoint shows net/rpc nothing but Call.
type endpoint struct{ lender *lender }

// Call carries out a request.
func (e endpoint) Call(q Request, r *Reply) error {
	r.Failure = failureOf(e.lender.do(q, r))
	return nil
}

func (l *lender) do(q Request, r *Reply) (err error) {
	switch q.Op {
	case opStart:
		r.Lines, r.Terminals = l.args, l.Terminals
	case opAwaitSignal:
		select {
		case <-l.Interrupts:
		case <-l.ctx.Done():
			r.Yes = true
		}
	case opExit:
		l.exited <- q.Number
	case opReadLine:
		r.Text, err = l.Keyboard.ReadLine(q.Name)
	case opRemember:
		l.Keyboard.Remember(q.Lines)
	case opAWS:
		r.AWS, err = ownAWS(l.ctx)
	case opStat:
		r.Info, err = infoOf(l.Stat(q.Name))
	case opLstat:
		r.Info, err = infoOf(l.Lstat(q.Name))
	case opNames:
		r.Lines, err = l.Names(q.Name)
	case opGlob:
		r.Lines, err = l.Glob(q.Name)
	case opSameFile:
		r.Yes = l.SameFile(q.Name, q.Other)
	case opAbs:
		r.Text, err = l.Abs(q.Name)
	case opLink:
		err = l.Link(q.Name, q.Other)
	case opRename:
		err = l.Rename(q.Name, q.Other)
	case opRemove:
		err = l.Remove(q.Name)
	case opOpen:
		r.Number, err = l.open(q)
	default:
		err = l.useFile(q, r)
	}
	return err
}

func (l *lender) open(q Request) (handle int, _ error) {
	file, err := os.OpenFile(q.Name, q.Number, q.Mode)
	if err != nil {
		return 0, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last++
	l.files[l.last] = lentFile{file, q.Number&os.O_EXCL != 0}
	return l.last, nil
}

func (l *lender) useFile(q Request, r *Reply) (err error) {
	l.mu.Lock()
	file := l.files[q.Handle].File // If it is nil, its methods fail.
	if q.Op == opClose {
		delete(l.files, q.Handle)
	}
	l.mu.Unlock()
	var from io.Reader = file
	var to io.Writer = file
	switch q.Handle {
	case stdin:
		from = l.In
	case stdout:
		to = l.Out
	case stderr:
		to = l.Err
	}
	switch q.Op {
	case opRead, opReadAt:
		if r.Data = make([]byte, q.Number); q.Op == opRead {
			r.Number, err = from.Read(r.Data)
		} else {
			r.Number, err = file.ReadAt(r.Data, q.Offset)
		}
		r.Data = r.Data[:r.Number]
	case opWrite:
		r.Number, err = to.Write(q.Data)
	case opStatOpen:
		r.Info, err = infoOf(file.Stat())
	case opSync:
		err = file.Sync()
	case opClose:
		err = file.Close()
	default:
		err = loaderr.New(loaderr.NotSupported, "The server is of another version of directload: restart it, or use its version")
	}
	return err
}

// dropFiles cleans up after a server that could not.
func (l *lender) dropFiles() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, file := range l.files {
		if _ = file.Close(); file.draft {
			_ = os.Remove(file.Name())
		}
	}
}

func infoOf(info fs.FileInfo, err error) (Info, error) {
	if err != nil {
		return Info{}, err
	}
	return Info{info.Name(), info.Size(), info.Mode(), info.ModTime(), caller.InodeOf(info)}, nil
}

func ownAWS(ctx context.Context) (caller.AWS, error) {
	settings, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return caller.AWS{}, err
	}
	keys, err := settings.Credentials.Retrieve(ctx)
	own := caller.AWS{
		Region: settings.Region, Endpoint: aws.ToString(s3.NewFromConfig(settings).Options().BaseEndpoint),
		ID: keys.AccessKeyID, Secret: keys.SecretAccessKey, Token: keys.SessionToken,
	}
	if keys.CanExpire {
		own.Expires = keys.Expires
	}
	return own, err
}
