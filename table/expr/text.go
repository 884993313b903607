package expr

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

func init() {
	define("CONCAT", 1, unlimited, func(c *compiler, args []term) term { return c.concat(args, c.Oracle) })
	define("||", 2, unlimited, func(c *compiler, args []term) term { return c.concat(args, true) })
	define("CONCAT_WS", 2, unlimited, func(c *compiler, args []term) term { return c.join(each(args, c.asText)) })
	define("UPPER,UCASE", 1, 1, func(c *compiler, args []term) term { return c.changeCase(args[0], unicode.ToUpper) })
	define("LOWER,LCASE", 1, 1, func(c *compiler, args []term) term { return c.changeCase(args[0], unicode.ToLower) })
	define("REPLACE", 2, 3, (*compiler).replace)
	define("LPAD", 2, 3, func(c *compiler, args []term) term { return c.pad(args, true) })
	define("RPAD", 2, 3, func(c *compiler, args []term) term { return c.pad(args, false) })
	define("REPEAT", 2, 2, func(c *compiler, args []term) term { return c.repeat(args[0], args[1]) })
	define("SPACE", 1, 1, func(c *compiler, args []term) term { return c.repeat(c.text(" "), args[0]) })
	define("REVERSE", 1, 1, func(c *compiler, args []term) term {
		text := c.asText(args[0])
		chars := charsOf(text.typ)
		return c.texts(c.textType(text), []term{text}, func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error) {
			start := len(dst)
			for rest := in[0].text(i); len(rest) > 0; {
				size := chars.skip(rest, 1)
				dst, rest = append(dst, rest[:size]...), rest[size:]
				slices.Reverse(dst[len(dst)-size:])
			}
			slices.Reverse(dst[start:])
			return dst, nil
		})
	})
	define("LENGTH", 1, 1, func(c *compiler, args []term) term { return c.length(args[0], c.Oracle) })
	define("OCTET_LENGTH,LENGTHB", 1, 1, func(c *compiler, args []term) term { return c.length(args[0], false) })
	define("CHAR_LENGTH,CHARACTER_LENGTH", 1, 1, func(c *compiler, args []term) term { return c.length(args[0], true) })
	define("ASCII", 1, 1, func(c *compiler, args []term) term {
		return c.ints(value.Int64, each(args, c.asText), func(in []vector, i int) (int64, *loaderr.Error) {
			if text := in[0].text(i); len(text) > 0 {
				return int64(text[0]), nil
			}
			return 0, nil
		})
	})
}

// maxBatchText keeps the text of a vector within reach of Arrow's offsets.
const maxBatchText = 1 << 30

func tooLong() *loaderr.Error {
	return loaderr.New(loaderr.TooLong, "The result is too long: the limit is %d MiB for a value and %d MiB for a batch of rows", value.MaxRowSize>>20, maxBatchText>>20)
}

// put makes what was appended to out.Data the text of row i.
func (f *frame) put(out *vector, i int, grown []byte) {
	if len(grown)-len(out.Data) > value.MaxRowSize || len(grown) > maxBatchText {
		f.fail(out, i, tooLong())
		return
	}
	out.Spans[i], out.Data = value.Span{Start: uint32(len(out.Data)), End: uint32(len(grown))}, grown
}

// write fills the rows of out that are not null with the text that row appends.
func (f *frame) write(out *vector, row func(dst []byte, i int) ([]byte, *loaderr.Error)) {
	data := f.bytes.next()
	out.Texts = value.Texts{Data: (*data)[:0], Spans: f.spans.take(f.size)}
	for i := range out.rows {
		if grown, err := row(out.Data, i); err != nil {
			f.fail(out, i, err)
		} else {
			f.put(out, i, grown)
		}
	}
	out.Data = append(out.Data, make([]byte, column.Slack)...)
	*data = out.Data
}

// texts is strict for a function that appends text for each row.
func (c *compiler) texts(typ value.Type, args []term, row func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error)) term {
	return c.strict(typ, args, func(f *frame, in []vector, out *vector) {
		f.write(out, func(dst []byte, i int) ([]byte, *loaderr.Error) { return row(dst, in, i) })
	})
}

func (c *compiler) text(s string) term { return c.literal(value.Of(s), value.String) }

// emptyAsNull applies Oracle mode's rule to text.
func (c *compiler) emptyAsNull(text term) term {
	return c.strict(text.typ, []term{text}, func(_ *frame, in []vector, out *vector) {
		out.Texts = in[0].Texts
		for i := range out.rows {
			out.nulls[i] = out.Spans[i].Start == out.Spans[i].End
		}
	})
}

// chars counts in characters of UTF-8 if it is true, and otherwise in bytes.
type chars bool

func charsOf(t value.Type) chars { return chars(!isBytes(t)) }

func (utf chars) count(text []byte) int64 {
	if utf {
		return int64(utf8.RuneCount(text))
	}
	return int64(len(text))
}

// skip returns the size of the first n characters, or of all if there are fewer.
func (utf chars) skip(text []byte, n int64) (size int) {
	if !utf {
		return int(min(max(n, 0), int64(len(text))))
	}
	for ; n > 0 && size < len(text); n-- {
		for size++; size < len(text) && !utf8.RuneStart(text[size]); {
			size++
		}
	}
	return size
}

func (c *compiler) length(t term, inChars bool) term {
	t = c.asText(t)
	unit := chars(inChars) && charsOf(t.typ)
	return c.ints(value.Int64, []term{t}, func(in []vector, i int) (int64, *loaderr.Error) { return unit.count(in[0].text(i)), nil })
}

func (c *compiler) concat(args []term, skipNulls bool) term {
	if args = each(args, c.asText); skipNulls {
		return c.join(append([]term{c.text("")}, args...))
	}
	return c.texts(c.textType(args...), args, func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error) {
		for part := range in {
			if dst = append(dst, in[part].text(i)...); len(dst) > maxBatchText {
				break
			}
		}
		return dst, nil
	})
}

// join puts args[0] between those of the other texts that are not NULL.
func (c *compiler) join(args []term) term {
	return c.derive(c.textType(args...), args, func(f *frame) vector {
		in := make([]vector, len(args))
		for i, arg := range args {
			in[i] = arg.eval(f)
		}
		out := vector{nulls: f.union(f.skipped, in[0].nulls)}
		f.write(&out, func(dst []byte, i int) ([]byte, *loaderr.Error) {
			var separator []byte
			for part := 1; part < len(in) && len(dst) <= maxBatchText; part++ {
				if !in[part].nulls[i] {
					dst, separator = append(append(dst, separator...), in[part].text(i)...), in[0].text(i)
				}
			}
			return dst, nil
		})
		return out
	})
}

func (c *compiler) changeCase(t term, change func(rune) rune) term {
	if t = c.asText(t); isBytes(t.typ) {
		return t.as(value.Bytes)
	}
	var ascii [256]byte
	for r := range rune(utf8.RuneSelf) {
		ascii[r] = byte(change(r))
	}
	return c.texts(c.textType(t), []term{t}, func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error) {
		text, start := in[0].text(i), len(dst)
		dst = slices.Grow(dst, len(text))[:start+len(text)]
		var seen byte
		for at, out := 0, dst[start:][:len(text)]; at < len(text); at++ {
			out[at], seen = ascii[text[at]], seen|text[at]
		}
		if seen < utf8.RuneSelf {
			return dst, nil
		}
		for dst = dst[:start]; len(text) > 0; {
			r, size := utf8.DecodeRune(text)
			if size == 1 && r == utf8.RuneError {
				dst = append(dst, text[0])
			} else {
				dst = utf8.AppendRune(dst, change(r))
			}
			text = text[size:]
		}
		return dst, nil
	})
}

func (c *compiler) replace(args []term) term {
	if args = each(args, c.asText); len(args) == 2 {
		args = append(args, c.text(""))
	} else if c.Oracle {
		args[1], args[2] = c.coalesce(args[1], c.text("")), c.coalesce(args[2], c.text(""))
	}
	return c.texts(c.textType(args[0]), args, func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error) {
		text, old, start := in[0].text(i), in[1].text(i), len(dst)
		for len(old) > 0 && len(dst)-start <= value.MaxRowSize {
			at := bytes.Index(text, old)
			if at < 0 {
				break
			}
			dst, text = append(append(dst, text[:at]...), in[2].text(i)...), text[at+len(old):]
		}
		return append(dst, text...), nil
	})
}

func appendRepeated(dst, text []byte, times int64) ([]byte, *loaderr.Error) {
	if len(text) == 0 || times <= 0 {
		return dst, nil
	}
	if times > int64(min(value.MaxRowSize, maxBatchText-len(dst))/len(text)) {
		return nil, tooLong()
	}
	for dst = slices.Grow(dst, int(times)*len(text)); times > 0; times-- {
		dst = append(dst, text...)
	}
	return dst, nil
}

func (c *compiler) repeat(text, times term) term {
	text = c.asText(text)
	return c.texts(c.textType(text), []term{text, c.asCount(times)}, func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error) {
		return appendRepeated(dst, in[0].text(i), in[1].ints[i])
	})
}

// pad brings text to a length, by cutting its end or by repeating a filler on one side.
func (c *compiler) pad(args []term, left bool) term {
	text, filler := c.asText(args[0]), c.text(" ")
	if len(args) > 2 {
		filler = c.asText(args[2])
	}
	typ := c.textType(text)
	unit := charsOf(typ)
	return c.texts(typ, []term{text, c.asCount(args[1]), filler}, func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error) {
		text, length, filler := in[0].text(i), in[1].ints[i], in[2].text(i)
		missing, each := length-unit.count(text), unit.count(filler)
		switch {
		case length < 0:
			return nil, noValue
		case missing <= 0 || each == 0:
			return append(dst, text[:unit.skip(text, length)]...), nil
		case !left:
			dst, text = append(dst, text...), nil
		}
		dst, err := appendRepeated(dst, filler, missing/each)
		return append(append(dst, filler[:unit.skip(filler, missing%each)]...), text...), err
	})
}
