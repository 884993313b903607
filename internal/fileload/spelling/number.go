package spelling

import (
	"bytes"
	"strconv"

	"github.com/directload/directload/internal/ascii"
	"github.com/directload/directload/loaderr"
)

// A Number is one that has been read.
type Number struct {
	// Plain is -digits.digits, with any exponent.
	Plain []byte
	// Whole and Scale count the digits written before and after the mark.
	Whole, Scale int
	// Places is how many places after the point the value needs.
	Places   int
	Exponent bool
	// Padded is set for a leading zero or plus, which a number does not keep.
	Padded bool
	// Odd is set for a form that codes and phone numbers have too, such as 555 123 456, (12) or 12E4.
	Odd bool
}

// groupMarks can part thousands, as can the mark that is not the decimal one. The first two are Odd.
var groupMarks = []string{" ", ".", ",", "'", "’", "\u00a0", "\u202f", "\u2009"}

// readNumber reads a number whose decimal mark is known.
func readNumber(dst, text []byte, mark byte) (n Number, ok bool) {
	text, negative := n.cutSign(Trim(text))
	if negative {
		dst = append(dst, '-')
	}
	start := len(dst)
	if dst, text, ok = n.cutWhole(dst, text, mark); !ok {
		return n, false
	}
	n.Whole = len(dst) - start
	n.Padded = n.Padded || n.Whole > 1 && dst[start] == '0'
	zeros := len(dst) - len(bytes.TrimRight(dst, "0"))
	if len(text) > 0 && text[0] == mark {
		var fraction []byte
		fraction, text = ascii.CutDigits(text[1:])
		dst, n.Scale = append(append(dst, '.'), fraction...), len(fraction)
		n.Places, n.Odd = len(bytes.TrimRight(fraction, "0")), n.Scale == 0
	}
	if n.Exponent = len(text) > 1 && text[0]|0x20 == 'e'; n.Exponent {
		unsigned := bytes.TrimPrefix(bytes.TrimPrefix(text[1:], []byte("+")), []byte("-"))
		digits, rest := ascii.CutDigits(unsigned)
		if len(digits) == 0 || len(rest) > 0 {
			return n, false
		}
		exponent := atoi(digits)
		if text[1] == '-' {
			exponent = -exponent
		}
		if n.Places == 0 && zeros < n.Whole {
			n.Places = -zeros
		} else if n.Places == 0 {
			exponent = 0
		}
		n.Places, n.Odd = max(n.Places-exponent, 0), n.Scale == 0 && len(unsigned) == len(text)-1
		dst, text = append(dst, text...), nil
	}
	n.Plain = dst
	return n, len(text) == 0 && n.Whole+n.Scale > 0
}

func (n *Number) cutSign(text []byte) (rest []byte, negative bool) {
	last := len(text) - 1
	switch {
	case last < 1:
	case text[0] == '-':
		return text[1:], true
	case text[0] == '+':
		n.Padded = true
		return text[1:], false
	case text[0] == '(' && text[last] == ')':
		n.Odd = true
		return text[1:last], true
	case text[last] == '-':
		n.Odd = true
		return text[:last], true
	}
	return bytes.CutPrefix(text, []byte("−"))
}

// cutWhole appends the digits before the mark. They may be in groups of three, or as in India of two before the last three.
func (n *Number) cutWhole(dst, text []byte, mark byte) (_, rest []byte, ok bool) {
	first, rest := ascii.CutDigits(text)
	if dst = append(dst, first...); len(rest) == 0 || rest[0] == mark {
		return dst, rest, true
	}
	for i, group := range groupMarks {
		if !bytes.HasPrefix(rest, []byte(group)) {
			continue
		}
		ok, n.Odd = len(first) > 0 && len(first) <= 3 && first[0] != '0', n.Odd || i < 2
		for size := 0; ok && bytes.HasPrefix(rest, []byte(group)); {
			var digits []byte
			digits, rest = ascii.CutDigits(rest[len(group):])
			indian := len(digits) == 2 && size != 3 && group == "," && len(first) <= 2 && bytes.HasPrefix(rest, []byte(group))
			dst, size, ok = append(dst, digits...), len(digits), len(digits) == 3 || indian
		}
		return dst, rest, ok
	}
	return dst, rest, true
}

// Number reads a number, which it spells in dst.
func (c Convention) Number(dst, text []byte) (Number, *loaderr.Error) {
	if c.Mark != 0 {
		n, ok := readNumber(dst, text, c.Mark)
		if c.Mark == ',' && (c.MarkStated || c.commaSeen) && bytes.IndexByte(text, '.') >= 0 {
			n.Odd = false
		}
		if ok {
			return n, nil
		}
		if _, other := readNumber(dst, text, '.'+','-c.Mark); other {
			return n, loaderr.New(loaderr.BadValue, "Incorrect number: the decimal mark of this column is '%c'; correct the value, or give --decimal", c.Mark)
		}
		return n, notNumber()
	}
	n, point := readNumber(dst, text, '.')
	if point && bytes.IndexByte(text, ',') < 0 && (c.UsuallyPoint || n.Scale == 0) {
		return n, nil
	}
	withComma, comma := readNumber(nil, text, ',')
	switch {
	// A decimal comma throws doubt on the points that were taken as usual.
	case comma && (point || c.UsuallyPoint):
		return n, unsettled(loaderr.BadValue, "Cannot tell whether the column's decimal mark is a point or a comma: give --decimal . or --decimal ,")
	case comma:
		return withComma, nil
	case point:
		return n, nil
	}
	return n, notNumber()
}

func notNumber() *loaderr.Error {
	return loaderr.New(loaderr.BadValue, "Incorrect number: expected only digits, with no unit or word; if this value stands for none, give it to --null")
}

// FitsDouble reports whether a DOUBLE gives back every digit of the number.
func (n Number) FitsDouble() bool {
	const alwaysKept = 15
	if !n.Exponent && n.Whole+n.Scale <= alwaysKept {
		return true
	}
	v, err := strconv.ParseFloat(string(n.Plain), 64)
	var room, again [40]byte
	digits := significant(room[:0], n.Plain)
	if err != nil || len(digits) == 0 {
		return err == nil
	}
	return bytes.Equal(digits, significant(nil, strconv.AppendFloat(again[:0], v, 'e', len(digits)-1, 64))) ||
		bytes.Equal(digits, significant(nil, strconv.AppendFloat(again[:0], v, 'e', -1, 64)))
}

func significant(dst, plain []byte) []byte {
	for _, c := range plain {
		if c|0x20 == 'e' {
			break
		} else if ascii.IsDigit(c) {
			dst = append(dst, c)
		}
	}
	return bytes.Trim(dst, "0")
}
