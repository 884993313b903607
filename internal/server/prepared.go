package server

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A statement is one that a client has prepared.
type statement struct {
	text       string
	parameters int
	// types has two bytes for each parameter. Clients send them only when they change.
	types string
	// long holds the values that were sent ahead, and overflowed is set if one did not fit.
	long       map[int]*strings.Builder
	overflowed bool
}

// statements are those of one connection.
type statements struct {
	byID   map[uint64]*statement
	lastID uint32
	// textSize and longSize count the bytes of their texts, and of the values sent ahead.
	textSize, longSize int
}

const mostStatements = 16382

func (all *statements) find(f *fields) (*statement, error) {
	id := f.integer(4)
	if s := all.byID[id]; s != nil {
		return s, nil
	}
	return nil, loaderr.New(loaderr.UnknownStatement, "Unknown prepared statement handler (%d)", id)
}

func (all *statements) dropLongData(s *statement) {
	for _, long := range s.long {
		all.longSize -= long.Len()
	}
	s.long, s.overflowed = nil, false
}

func (all *statements) reset(f fields) error {
	s, err := all.find(&f)
	if err == nil {
		all.dropLongData(s)
	}
	return err
}

func (all *statements) close(f fields) {
	id := f.integer(4)
	if s := all.byID[id]; s != nil {
		all.dropLongData(s)
		all.textSize -= len(s.text)
		delete(all.byID, id)
	}
}

func (c *conn) prepare(text string) error {
	all := &c.statements
	if len(all.byID) == mostStatements || all.textSize+len(text) > syntax.MaxStatementSize {
		return loaderr.New(loaderr.TooManyStatements, "A connection can hold %d prepared statements, of %d MiB in all: close some", mostStatements, syntax.MaxStatementSize>>20)
	}
	parameters, columns, err := c.session.Prepare(c.ctx, text)
	if err != nil {
		return err
	}
	if all.byID == nil {
		all.byID = map[uint64]*statement{}
	}
	all.lastID++
	all.textSize += len(text)
	all.byID[uint64(all.lastID)] = &statement{text: text, parameters: parameters}
	p := binary.LittleEndian.AppendUint32(c.packet(mysql.OK_HEADER), all.lastID)
	p = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(p, uint16(len(columns))), uint16(parameters))
	err = c.send(append(p, 0, 0, 0))
	for _, described := range [][]table.Column{slices.Repeat([]table.Column{{Name: "?", Type: value.Type{Kind: value.KindVarchar}}}, parameters), columns} {
		if err == nil && len(described) > 0 {
			err = c.sendColumns(described)
		}
	}
	return err
}

// addLongData leaves any error to the execution, since it gets no answer.
func (c *conn) addLongData(f fields, cutOff bool) {
	s, err := c.statements.find(&f)
	if err != nil {
		return
	}
	parameter := int(f.integer(2))
	if s.overflowed = s.overflowed || cutOff || c.statements.longSize+len(f.rest) > c.config.MaxPacket; s.overflowed || parameter >= s.parameters {
		return
	}
	if s.long == nil {
		s.long = map[int]*strings.Builder{}
	}
	if s.long[parameter] == nil {
		s.long[parameter] = new(strings.Builder)
	}
	s.long[parameter].WriteString(f.rest)
	c.statements.longSize += len(f.rest)
}

// executePrepared opens no cursor, whatever the flags ask. Clients then read the rows as they come.
func (c *conn) executePrepared(f fields) error {
	s, err := c.statements.find(&f)
	if err != nil {
		return err
	}
	defer c.statements.dropLongData(s)
	if s.overflowed {
		return c.tooLarge()
	}
	f.take(1 + 4) // The flags, and a count that is always 1.
	args, err := s.arguments(&f)
	if err != nil {
		return err
	}
	return c.execute(s.text, &binaryRows{textRows{conn: c}}, 0, args...)
}

func (s *statement) arguments(f *fields) (_ []syntax.Argument, err error) {
	if s.parameters == 0 {
		return nil, nil
	}
	nulls := f.take(uint64(s.parameters+7) / 8)
	if f.integer(1) == 1 {
		s.types = strings.Clone(f.take(2 * uint64(s.parameters)))
	}
	if f.short || s.types == "" {
		return nil, errMalformed
	}
	args := make([]syntax.Argument, s.parameters)
	for i := 0; i < len(args) && err == nil; i++ {
		switch code, unsigned := s.types[2*i], s.types[2*i+1]&mysql.PARAM_UNSIGNED != 0; {
		case s.long[i] != nil:
			args[i] = stringArgument(code, s.long[i].String())
		case nulls[i/8]>>(i%8)&1 == 1, code == mysql.MYSQL_TYPE_NULL:
			args[i] = syntax.NullArgument()
		default:
			args[i], err = readArgument(f, code, unsigned)
		}
	}
	if f.short {
		return nil, errMalformed
	}
	return args, err
}

func readArgument(f *fields, code byte, unsigned bool) (syntax.Argument, error) {
	if size := uint64(integerSizes[code]); size > 0 && unsigned {
		return syntax.NumberArgument(strconv.FormatUint(f.integer(size), 10))
	} else if unused := 64 - 8*size; size > 0 {
		return syntax.NumberArgument(strconv.FormatInt(int64(f.integer(size)<<unused)>>unused, 10))
	}
	switch code {
	case mysql.MYSQL_TYPE_FLOAT:
		return syntax.NumberArgument(strconv.FormatFloat(float64(math.Float32frombits(uint32(f.integer(4)))), 'e', -1, 64))
	case mysql.MYSQL_TYPE_DOUBLE:
		return syntax.NumberArgument(strconv.FormatFloat(math.Float64frombits(f.integer(8)), 'e', -1, 64))
	case mysql.MYSQL_TYPE_DECIMAL, mysql.MYSQL_TYPE_NEWDECIMAL:
		return syntax.NumberArgument(f.counted())
	case mysql.MYSQL_TYPE_DATE, mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP:
		// The parts that are left off are zero.
		parts := fields{rest: f.counted()}
		date := fmt.Sprintf("%04d-%02d-%02d", parts.integer(2), parts.integer(1), parts.integer(1))
		if code == mysql.MYSQL_TYPE_DATE {
			return syntax.DatedArgument("DATE", date), nil
		}
		return syntax.DatedArgument("TIMESTAMP", date+" "+clock(0, &parts)), nil
	case mysql.MYSQL_TYPE_TIME:
		parts := fields{rest: f.counted()}
		sign := "-"[:min(parts.integer(1), 1)]
		return syntax.DatedArgument("TIME", sign+clock(parts.integer(4), &parts)), nil
	}
	return stringArgument(code, f.counted()), nil
}

func clock(days uint64, parts *fields) string {
	text := fmt.Sprintf("%02d:%02d:%02d", 24*days+parts.integer(1), parts.integer(1), parts.integer(1))
	if microseconds := parts.integer(4); microseconds > 0 {
		text += fmt.Sprintf(".%06d", microseconds)
	}
	return text
}

func stringArgument(code byte, text string) syntax.Argument {
	if mysql.MYSQL_TYPE_TINY_BLOB <= code && code <= mysql.MYSQL_TYPE_BLOB {
		return syntax.BinaryArgument(text)
	}
	return syntax.StringArgument(text)
}
