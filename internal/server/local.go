package server

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/sources"
)

// An upload is the file of LOAD DATA LOCAL: a source whose bytes go from the
// wire to the load. They come as packets, and an empty one ends them.
type upload struct {
	*conn
	name             string
	requested, ended bool
	// header holds the bytes so far of a packet's header, and left counts those of its body that are to come.
	header []byte
	left   int
	// continued is set after a packet of the greatest length, which even an empty one only continues.
	continued bool
}

func (c *conn) localFile(name string) (sources.Source, error) {
	if !c.can(mysql.CLIENT_LOCAL_FILES) {
		return nil, loaderr.New(loaderr.LocalDisabled, "Loading local data is disabled in the client: give it --local-infile, or its driver's option of that kind")
	}
	c.upload = &upload{conn: c, name: name, header: make([]byte, 0, 4)}
	return c.upload, nil
}

func (u *upload) List(context.Context) ([]sources.Object, error) {
	return []sources.Object{{Name: u.name, Size: sources.UnknownSize}}, nil
}

// Open asks the client for the file. By now the load has its locks.
func (u *upload) Open(ctx context.Context, _ sources.Object, _, _ int64) (io.ReadCloser, error) {
	u.requested, u.wire.waiting, u.wire.readPatience = true, ctx, u.config.LockIdleTimeout
	request := u.session.Dialect().Charset.AppendEncoded(u.packet(mysql.LocalInFile_HEADER), []byte(u.name))
	if u.send(request) != nil || u.packets.Flush() != nil {
		return nil, errGone
	}
	return io.NopCloser(u), nil
}

// Read can go on where it has failed.
func (u *upload) Read(p []byte) (n int, err error) {
	for u.left == 0 && !u.ended && err == nil {
		err = u.readHeader()
	}
	if u.ended {
		return 0, io.EOF
	}
	if err == nil {
		n, err = u.wire.Read(p[:min(len(p), u.left)])
		u.left -= n
	}
	if errors.Is(err, errSilent) {
		err = u.silence()
	}
	return n, err
}

func (u *upload) readHeader() error {
	n, err := u.wire.Read(u.header[len(u.header):cap(u.header)])
	if u.header = u.header[:len(u.header)+n]; len(u.header) < cap(u.header) {
		return err
	}
	if u.header[3] != u.packets.Sequence {
		u.end(errMalformed)
		return errMalformed
	}
	u.packets.Sequence++
	u.left, u.header = int(mysql.FixedLengthInt(u.header[:3])), u.header[:0]
	u.ended, u.continued = u.left == 0 && !u.continued, u.left == mysql.MaxPayloadLen
	return nil
}

// drainTime is how long a client may go on sending the file of a load that was killed.
const drainTime = 5 * time.Second

// finishUpload drops what is left of a file that failed to load, since a client listens only after it has sent all.
func (c *conn) finishUpload(failure error) {
	u := c.upload
	if c.upload = nil; u == nil || !u.requested {
		return
	}
	defer func() { c.wire.waiting = c.ctx }()
	c.wire.waiting = c.ctx
	switch loaderr.CodeOf(failure) {
	case loaderr.SilentTooLong:
		c.expel()
		defer c.end(failure)
	case loaderr.Interrupted:
		var cancel context.CancelFunc
		c.wire.waiting, cancel = context.WithTimeout(c.ctx, drainTime)
		defer cancel()
	}
	c.setPatience()
	if _, err := io.Copy(io.Discard, u); err != nil {
		c.end(failure)
	}
}
