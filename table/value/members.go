package value

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/loaderr"
)

// The kinds with listed members. Arrow holds their text; they order by the members' places.
var (
	KindEnum = define("ENUM", kind{
		class: ClassText,
		check: func(t Type) error { return checkMembers(t, 65535) },
		codec: func(t Type) codec { return enum{newMembers(t)} },
	})
	KindSet = define("SET", kind{
		class: ClassText,
		check: func(t Type) error { return checkMembers(t, 64) },
		codec: func(t Type) codec { return set{newMembers(t)} },
	})
)

var notMember = &fault{loaderr.Truncated, "Unknown member", "correct it or add it to the type"}

func checkMembers(t Type, most int) error {
	if len(newMembers(t).places) < len(t.Members) {
		return loaderr.New(loaderr.BadArgument, "%s lists a member twice", t.Kind)
	}
	if t.Kind == "SET" && strings.Contains(strings.Join(t.Members, ""), ",") {
		return loaderr.New(loaderr.BadArgument, "A member of a SET cannot hold a comma")
	}
	return within(t, "number of members", len(t.Members), 1, most)
}

type members struct {
	names     []string
	collation Collation
	places    map[string]int // by collation key
}

func newMembers(t Type) members {
	m := members{t.Members, t.Collation, make(map[string]int, len(t.Members))}
	for i, name := range t.Members {
		m.places[string(m.lookupKey(nil, []byte(name)))] = i
	}
	return m
}

func (m members) lookupKey(dst, name []byte) []byte {
	return m.collation.AppendKey(dst, bytes.TrimRight(name, " "))
}

func (m members) place(name []byte) (int, bool) {
	var room [64]byte
	i, ok := m.places[string(m.lookupKey(room[:0], name))]
	return i, ok
}

func (members) arrowType() arrow.DataType { return arrow.BinaryTypes.String }

func (members) format(dst, raw []byte, _ *Options) []byte { return append(dst, raw...) }

// A numbered codec gives each value the number that SQL knows it by.
type numbered interface {
	number(text []byte) (n uint64, ok bool)
}

type enum struct{ members }

func (c enum) number(text []byte) (uint64, bool) {
	if i, ok := c.place(text); ok {
		return uint64(i + 1), true
	}
	n, err := strconv.ParseUint(string(text), 10, 16)
	return n, err == nil && n >= 1 && n <= uint64(len(c.names))
}

func (c enum) parse(dst, text []byte, _ *Options) ([]byte, *fault) {
	n, ok := c.number(text)
	if !ok {
		return nil, notMember
	}
	return append(dst, c.names[n-1]...), nil
}

func (c enum) holds(raw []byte) bool { return parsesToItself(c, raw) }

func (c enum) key(dst, raw []byte) []byte { return appendNumberKey(dst, c, raw) }

type set struct{ members }

func (c set) number(text []byte) (mask uint64, ok bool) {
	if len(text) == 0 {
		return 0, true
	}
	for name := range bytes.SplitSeq(text, []byte(",")) {
		i, ok := c.place(name)
		if !ok {
			mask, err := strconv.ParseUint(string(text), 10, len(c.names))
			return mask, err == nil
		}
		mask |= 1 << i
	}
	return mask, true
}

func (c set) parse(dst, text []byte, _ *Options) ([]byte, *fault) {
	mask, ok := c.number(text)
	if !ok {
		return nil, notMember
	}
	separator := ""
	for i, name := range c.names {
		if mask>>i&1 == 1 {
			dst, separator = append(append(dst, separator...), name...), ","
		}
	}
	return dst, nil
}

func (c set) holds(raw []byte) bool { return parsesToItself(c, raw) }

func (c set) key(dst, raw []byte) []byte { return appendNumberKey(dst, c, raw) }

func appendNumberKey(dst []byte, c numbered, raw []byte) []byte {
	n, _ := c.number(raw)
	return appendIntKey(dst, int64(n), true)
}

func parsesToItself(c codec, raw []byte) bool {
	normal, fault := c.parse(nil, raw, &Options{})
	return fault == nil && bytes.Equal(normal, raw)
}
