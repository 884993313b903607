package table

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// A level is a Scheme, compiled.
type level struct {
	method  Method
	mode    Mode
	columns []int
	program *expr.Program // nil if the columns are used as they are
	types   []value.Type  // of the program's result, or of the columns
}

// takesRemainder is true of MySQL mode's HASH.
func (l *level) takesRemainder() bool { return l.method == Hash && l.mode == MySQL }

func (t *Table) compileLevel(s Scheme) (l level, err error) {
	l = level{method: s.Method, mode: t.def.Mode}
	names := s.Columns
	if s.Expr != nil {
		names = s.Expr.Columns()
		for i, name := range names {
			names[i] = t.def.Mode.Fold(name)
		}
		slices.Sort(names)
		names = slices.Compact(names)
	} else if s.Method == Key && len(names) == 0 {
		names = t.def.Key
	}
	if !slices.Contains([]Method{Range, List, Hash, Key}, s.Method) || len(names) == 0 {
		return l, loaderr.New(loaderr.BadPartitioning, "Partitioning needs a method (RANGE, LIST, HASH or KEY) and at least one column")
	}
	if l.columns, err = t.keyable(names); err != nil {
		return l, err
	}
	for _, c := range l.columns {
		if len(t.key) > 0 && !slices.Contains(t.key, c) {
			return l, loaderr.New(loaderr.KeyLacksPartition, "The primary key must include partitioning column %s", loaderr.Quote(t.def.Columns[c].Name))
		}
	}
	l.types = t.Types(l.columns)
	if s.Expr != nil {
		scope := expr.Scope{Oracle: t.def.Mode == Oracle}
		for _, c := range t.def.Columns {
			scope.Inputs = append(scope.Inputs, expr.Input{Name: c.Name, Type: c.Type})
		}
		if l.program, err = expr.Compile(s.Expr, scope); err != nil {
			return l, err
		}
		l.types = []value.Type{l.program.Type()}
	}
	if (s.Expr != nil || l.takesRemainder()) && (len(l.types) != 1 || l.types[0].Class() != value.ClassInteger) {
		return l, loaderr.New(loaderr.BadPartitionType, "%s needs one integer, not %s; other types take KEY, RANGE COLUMNS or LIST COLUMNS", s.Method, l.types[0])
	}
	return l, nil
}

func (l *level) newEncoder(types []value.Type) *value.KeyEncoder {
	if l.mode == Oracle {
		return value.NewKeyEncoder(types, value.NullsLast)
	}
	return value.NewKeyEncoder(types, value.NullsFirst)
}

// A chooser picks one of a list of partitions.
type chooser struct {
	count int
	// bounds are the encoded Range bounds, and heads their first 8 bytes.
	bounds [][]byte
	heads  []uint64
	// listed maps an encoded List value to its partition; rest is the DEFAULT partition or -1.
	listed map[string]int
	rest   int
}

func (l *level) chooser(partitions []Partition) (chooser, error) {
	c := chooser{count: len(partitions), rest: -1}
	if c.count == 0 {
		return c, loaderr.New(loaderr.BadPartitioning, "Partitioning needs at least one partition")
	}
	for i, p := range partitions {
		var err error
		switch {
		case len(p.Below) > 0 && l.method != Range, len(p.In) > 0 && l.method != List:
			err = loaderr.New(loaderr.BadPartitioning, "its kind of bound does not go with %s", l.method)
		case l.method == Range:
			err = c.addRange(l, p)
		case l.method == List:
			err = c.addList(l, p, i)
		}
		if err != nil {
			return c, loaderr.New(loaderr.CodeOf(err), "Partition %s: %w", loaderr.Quote(p.Name), err)
		}
	}
	return c, nil
}

func (c *chooser) addRange(l *level, p Partition) error {
	if len(p.Below) > len(l.types) || slices.Contains(p.Below, value.Null) {
		return loaderr.New(loaderr.BadPartitioning, "the bound needs one value for each column, and no NULL")
	}
	bound, err := l.encode(p.Below)
	if err != nil {
		return err
	}
	if len(p.Below) < len(l.types) {
		bound = append(bound, 0xff)
	}
	if len(c.bounds) > 0 && bytes.Compare(bound, c.bounds[len(c.bounds)-1]) <= 0 {
		return loaderr.New(loaderr.BoundsNotIncreasing, "each bound must be above the one before")
	}
	c.bounds, c.heads = append(c.bounds, bound), append(c.heads, head(bound))
	return nil
}

func (c *chooser) addList(l *level, p Partition, index int) error {
	if len(p.In) == 0 {
		if c.rest >= 0 {
			return loaderr.New(loaderr.ListValueRepeated, "there is a DEFAULT partition already")
		}
		c.rest = index
	}
	if c.listed == nil {
		c.listed = map[string]int{}
	}
	for _, tuple := range p.In {
		if len(tuple) != len(l.types) {
			return loaderr.New(loaderr.BadPartitioning, "each entry of the list needs one value for each column")
		}
		key, err := l.encode(tuple)
		if err != nil {
			return err
		}
		if _, taken := c.listed[string(key)]; taken {
			return loaderr.New(loaderr.ListValueRepeated, "%s is listed twice", loaderr.Quote(tuple[0].String()))
		}
		c.listed[string(key)] = index
	}
	return nil
}

func (l *level) encode(tuple []value.Datum) ([]byte, error) {
	return encodeTuple(l.types, tuple, l.newEncoder)
}

// encodeTuple returns the key of the first values of a row. They may lie
// outside the range of their types.
func encodeTuple(types []value.Type, tuple []value.Datum, newEncoder func([]value.Type) *value.KeyEncoder) ([]byte, error) {
	if len(tuple) == 0 {
		return nil, nil
	}
	wide, arrays := make([]value.Type, len(tuple)), make([]arrow.Array, len(tuple))
	for i, d := range tuple {
		var err error
		if wide[i] = types[i].Widest(); types[i].Rounds(d) {
			return nil, loaderr.New(loaderr.BadArgument, "%s has more digits after the point than %s holds", loaderr.Quote(d.String()), types[i])
		}
		if arrays[i], err = wide[i].Array(d); err != nil {
			// The column's own type refuses it too, and under the name that its user knows.
			_, narrowErr := types[i].Array(d)
			return nil, cmp.Or(narrowErr, err)
		}
	}
	return newEncoder(wide).Encode(arrays).At(0), nil
}

// head returns the first 8 bytes of a key as a number, padded with zeros.
func head(key []byte) uint64 {
	if cap(key) < 8 {
		key = append(make([]byte, 0, 8), key...)
	}
	return binary.BigEndian.Uint64(key[:8]) &^ (^uint64(0) >> (8 * min(len(key), 8)))
}

// byKey returns the partition of an encoded Range or List value, or -1.
func (c *chooser) byKey(key []byte) int {
	if c.listed != nil {
		if p, ok := c.listed[string(key)]; ok {
			return p
		}
		return c.rest
	}
	h, p := head(key), 0
	for n := len(c.heads); n > 0; n /= 2 {
		p += step(c.heads[p+(n-1)/2], h, n)
	}
	return c.amongBounds(p, h, key)
}

// step is how far a search among n heads moves on. Shuffled rows would make a branch here a guess.
func step(middle, head uint64, n int) int {
	_, below := bits.Sub64(middle, head, 0)
	return (n + 1) / 2 & -int(below)
}

// amongBounds returns the partition of a key whose head is above those of p bounds, or -1.
func (c *chooser) amongBounds(p int, head uint64, key []byte) int {
	if p < c.count && c.heads[p] == head {
		after, equal := slices.BinarySearchFunc(c.bounds[p:], key, bytes.Compare)
		if p += after; equal {
			p++
		}
	}
	if p == c.count {
		return -1
	}
	return p
}

// byRanges is byKey for many Range values, whose searches overlap in the processor. partitions starts as zeros.
func (c *chooser) byRanges(partitions []int32, keys value.Keys, heads []uint64) {
	heads, start := heads[:len(partitions)], keys.Offsets[0]
	for i, end := range keys.Offsets[1:][:len(heads)] {
		heads[i], start = head(keys.Data[start:end]), end
	}
	for n := len(c.heads); n > 0; n /= 2 {
		middles := c.heads[(n-1)/2:]
		for i, h := range heads {
			partitions[i] += int32(step(middles[partitions[i]], h, n))
		}
	}
	for i, p := range partitions {
		if int(p) >= len(c.heads) || c.heads[p] == heads[i] {
			partitions[i] = int32(c.amongBounds(int(p), heads[i], keys.At(i)))
		}
	}
}

// byHash returns the partition of a hash, or of the integer of MySQL mode's HASH.
func (c *chooser) byHash(h uint64, mode Mode) int {
	v, n := uint64(max(int64(h), -int64(h))), uint64(c.count)
	if v = min(v, 1<<63-1); mode == MySQL {
		return int(v % n)
	}
	power := uint64(1) << (bits.Len64(n) - 1)
	if i := v % (2 * power); i < n {
		return int(i)
	}
	return int(v % power)
}
