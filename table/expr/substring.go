package expr

import (
	"bytes"

	"github.com/directload/directload/table/value"
)

func init() {
	define("TRIM", 1, 2, func(c *compiler, args []term) term { return c.trim(args, true, true) })
	define("LTRIM", 1, 2, func(c *compiler, args []term) term { return c.trim(args, true, false) })
	define("RTRIM", 1, 2, func(c *compiler, args []term) term { return c.trim(args, false, true) })
	define("LEFT", 2, 2, func(c *compiler, args []term) term {
		return c.part(args[0], each(args[1:], c.asCount), func(text []byte, unit chars, in []vector, i int) (int, int) {
			return 0, unit.skip(text, in[0].ints[i])
		})
	})
	define("RIGHT", 2, 2, func(c *compiler, args []term) term {
		return c.part(args[0], each(args[1:], c.asCount), func(text []byte, unit chars, in []vector, i int) (int, int) {
			return unit.skip(text, unit.count(text)-in[0].ints[i]), len(text)
		})
	})
	define("SUBSTRING,SUBSTR,MID", 2, 3, func(c *compiler, args []term) term {
		return c.part(args[0], each(args[1:], c.asCount), c.substring)
	})
	define("SUBSTRING_INDEX", 3, 3, func(c *compiler, args []term) term {
		return c.part(args[0], []term{c.asText(args[1]), c.asCount(args[2])}, substringIndex)
	})
}

// part is strict for a function that picks a stretch of each text, which it does not copy.
func (c *compiler) part(text term, more []term, pick func(text []byte, unit chars, more []vector, i int) (from, to int)) term {
	text = c.asText(text)
	unit := charsOf(text.typ)
	t := c.strict(c.textType(text), append([]term{text}, more...), func(f *frame, in []vector, out *vector) {
		out.Texts = value.Texts{Data: in[0].Data, Spans: f.spans.take(f.size)}
		for i := range out.rows {
			from, to := pick(in[0].text(i), unit, in[1:], i)
			start := in[0].Spans[i].Start
			out.Spans[i] = value.Span{Start: start + uint32(from), End: start + uint32(to)}
		}
	})
	t.claim = text.claim
	return t
}

func (c *compiler) trim(args []term, leading, trailing bool) term {
	return c.part(args[0], each(args[1:], c.asText), func(text []byte, _ chars, in []vector, i int) (from, to int) {
		if to = len(text); len(in) == 0 {
			for leading && from < to && text[from] == ' ' {
				from++
			}
			for trailing && from < to && text[to-1] == ' ' {
				to--
			}
			return from, to
		}
		what := in[0].text(i)
		if c.Oracle { // Each character of what is removed on its own.
			if leading {
				from = to - len(bytes.TrimLeft(text, string(what)))
			}
			if trailing {
				to = from + len(bytes.TrimRight(text[from:], string(what)))
			}
			return from, to
		}
		for leading && len(what) > 0 && bytes.HasPrefix(text[from:], what) {
			from += len(what)
		}
		for trailing && len(what) > 0 && bytes.HasSuffix(text[from:to], what) {
			to -= len(what)
		}
		return from, to
	})
}

// substring counts from 1, or back from the end.
func (c *compiler) substring(text []byte, unit chars, in []vector, i int) (from, to int) {
	position := in[0].ints[i]
	if position < 0 {
		position += unit.count(text) + 1
	} else if position == 0 && c.Oracle {
		position = 1
	}
	if position <= 0 {
		return 0, 0
	}
	if from = unit.skip(text, position-1); len(in) == 1 {
		return from, len(text)
	}
	return from, from + unit.skip(text[from:], in[1].ints[i])
}

// substringIndex picks what lies before the nth delimiter or, for a negative n, after the nth from the end.
func substringIndex(text []byte, _ chars, in []vector, i int) (from, to int) {
	delimiter, n := in[0].text(i), in[1].ints[i]
	if len(delimiter) == 0 || n == 0 {
		return 0, 0
	}
	if n < 0 {
		for from = len(text); n < 0; n++ {
			if from = bytes.LastIndex(text[:from], delimiter); from < 0 {
				return 0, len(text)
			}
		}
		return from + len(delimiter), len(text)
	}
	for ; n > 0; n-- {
		at := bytes.Index(text[to:], delimiter)
		if at < 0 {
			return 0, len(text)
		}
		to += at + len(delimiter)
	}
	return 0, to - len(delimiter)
}
