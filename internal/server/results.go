package server

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

const (
	headerSize = 4
	nullValue  = 0xfb
)

// packet starts one, with room for its header, in a buffer that lasts until it is sent.
func (c *conn) packet(start ...byte) []byte { return append(append(c.out[:0], 0, 0, 0, 0), start...) }

// send ends the connection if it fails.
func (c *conn) send(p []byte) error {
	if cap(p) <= bufferSize {
		c.out = p
	}
	if c.packets.WritePacket(p) != nil {
		c.end(errGone)
		return errGone
	}
	return nil
}

func appendCounted(dst, text []byte) []byte {
	return append(mysql.AppendLengthEncodedInteger(dst, uint64(len(text))), text...)
}

func (c *conn) status(status uint16) uint16 {
	state := c.session.State()
	if state.Autocommit {
		status |= mysql.SERVER_STATUS_AUTOCOMMIT
	}
	if state.InTransaction {
		status |= mysql.SERVER_STATUS_IN_TRANS
	}
	// Drivers that put values into the text of statements escape them by this.
	if dialect := c.session.Dialect(); dialect.NoBackslashEscapes || dialect.Oracle {
		status |= mysql.SERVER_STATUS_NO_BACKSLASH_ESCAPED
	}
	return status
}

func warnings(outcome sql.Outcome) uint16 { return uint16(min(outcome.Warnings, math.MaxUint16)) }

func (c *conn) sendOK(outcome sql.Outcome, status uint16) error {
	p := mysql.AppendLengthEncodedInteger(c.packet(mysql.OK_HEADER), uint64(outcome.Rows))
	p = mysql.AppendLengthEncodedInteger(p, outcome.InsertID)
	p = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(p, c.status(status)), warnings(outcome))
	if outcome.Info != "" {
		p = appendCounted(p, []byte(outcome.Info))
	}
	return c.send(p)
}

func (c *conn) sendEOF(outcome sql.Outcome, status uint16) error {
	return c.send(binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(c.packet(mysql.EOF_HEADER), warnings(outcome)), c.status(status)))
}

func errorHeader(buffer []byte, code loaderr.Code) []byte {
	return binary.LittleEndian.AppendUint16(append(buffer, 0, 0, 0, 0, mysql.ERR_HEADER), uint16(code))
}

func (c *conn) sendError(err error) error {
	code := loaderr.CodeOf(err)
	p := append(append(errorHeader(c.out[:0], code), '#'), code.SQLState()...)
	if c.session == nil {
		return c.send(append(p, err.Error()...))
	}
	return c.send(c.session.State().Results.AppendEncoded(p, []byte(err.Error())))
}

// sendColumns describes columns, or parameters.
func (c *conn) sendColumns(columns []table.Column) error {
	for _, column := range columns {
		if err := c.send(c.packet(c.field(column).Dump()...)); err != nil {
			return err
		}
	}
	return c.sendEOF(sql.Outcome{}, 0)
}

// textRows sends a result as that of a query.
type textRows struct {
	*conn
	columns  []table.Column
	spelling value.Options
	// text is the buffer of a value.
	text []byte
}

func (r *textRows) Start(columns []table.Column, spelling value.Options) error {
	r.columns, r.spelling = columns, spelling
	if err := r.send(mysql.AppendLengthEncodedInteger(r.packet(), uint64(len(columns)))); err != nil {
		return err
	}
	return r.sendColumns(columns)
}

// An encoder appends the value that a column has in a row.
type encoder func(dst []byte, row int) []byte

// counted returns the encoder of a column's values as text, each after its length.
func (r *textRows) counted(t value.Type, values arrow.Array) encoder {
	format := t.Formatter(values, r.spelling)
	if results := r.session.State().Results; results != nil && t.Class() == value.ClassText {
		inUTF8 := format
		format = func(dst []byte, row int) []byte {
			r.text = inUTF8(r.text[:0], row)
			return results.AppendEncoded(dst, r.text)
		}
	}
	return func(dst []byte, row int) []byte {
		at := len(dst)
		dst = format(append(dst, 0), row)
		length := len(dst) - at - 1
		if length >= nullValue {
			return slices.Replace(dst, at, at+1, mysql.PutLengthEncodedInt(uint64(length))...)
		}
		dst[at] = byte(length)
		return dst
	}
}

func (r *textRows) Write(batch arrow.RecordBatch) error {
	encoders := make([]encoder, len(r.columns))
	for i, column := range r.columns {
		values := batch.Column(i)
		counted := r.counted(column.Type, values)
		if encoders[i] = counted; values.NullN() > 0 {
			encoders[i] = func(dst []byte, row int) []byte {
				if values.IsNull(row) {
					return append(dst, nullValue)
				}
				return counted(dst, row)
			}
		}
	}
	for row := range int(batch.NumRows()) {
		p := r.packet()
		for _, encode := range encoders {
			p = encode(p, row)
		}
		if err := r.send(p); err != nil {
			return err
		}
	}
	return nil
}
