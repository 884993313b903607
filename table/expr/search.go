package expr

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

func init() {
	define(OpLike, 2, 3, (*compiler).like)
	define("LOCATE,POSITION", 2, 3, func(c *compiler, args []term) term { return c.locate(args[1], args[0], args[2:]) })
	define("INSTR", 2, 3, func(c *compiler, args []term) term { return c.locate(args[0], args[1], args[2:]) })
	define(OpRegexp+",REGEXP_LIKE", 2, 2, func(c *compiler, args []term) term {
		args = each(args, c.asText)
		pattern := c.regexp(args)
		return truth(c.ints(value.Int64, args, func(in []vector, i int) (int64, *loaderr.Error) {
			return bit(pattern.Match(in[0].text(i))), nil
		}))
	})
	define("REGEXP_REPLACE", 3, 3, (*compiler).regexpReplace)
	define("FIND_IN_SET", 2, 2, (*compiler).findInSet)
	define("REGEXP_SUBSTR", 2, 2, func(c *compiler, args []term) term {
		args = each(args, c.asText)
		pattern := c.regexp(args)
		return c.texts(c.textType(args...), args, func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error) {
			if at := pattern.FindIndex(in[0].text(i)); at != nil {
				return append(dst, in[0].text(i)[at[0]:at[1]]...), nil
			}
			return nil, noValue
		})
	})
}

// groupReferences find where a replacement names a group: as $1, or in Oracle mode as \1.
var groupReferences = map[bool]*regexp.Regexp{false: regexp.MustCompile(`\\(?s:.)|\$\d?`), true: regexp.MustCompile(`\\[\d\\]|\$`)}

func (c *compiler) regexpReplace(args []term) term {
	args = each(args, c.asText)
	pattern, replacement := c.regexp(args), ""
	if !args[2].isNull() {
		replacement = c.constantText(args[2], "A replacement")
	}
	template := []byte(groupReferences[c.Oracle].ReplaceAllStringFunc(replacement, func(found string) string {
		if last := found[len(found)-1]; last == '$' {
			return "$$"
		} else if last-'0' <= 9 && (found[0] == '$' || c.Oracle) {
			return "${" + found[1:] + "}"
		}
		return found[1:]
	}))
	if c.Oracle {
		args = args[:2] // NULL replaces by nothing.
	}
	return c.texts(c.textType(args[0]), args, func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error) {
		text, done := in[0].text(i), 0
		for _, match := range pattern.FindAllSubmatchIndex(text, -1) {
			if dst, done = pattern.Expand(append(dst, text[done:match[0]]...), template, text, match), match[1]; len(dst) > maxBatchText {
				return nil, tooLong()
			}
		}
		return append(dst, text[done:]...), nil
	})
}

func (c *compiler) findInSet(args []term) term {
	args = each(args, c.asText)
	typ := c.textType(args...)
	return c.strict(value.Int64, args, func(f *frame, in []vector, out *vector) {
		m := newMatcher(typ)
		out.ints = eachRow(f, &f.ints, in, out, func(in []vector, i int) (place int64, _ *loaderr.Error) {
			sought, list := in[0].text(i), in[1].text(i)
			for entry := range bytes.SplitSeq(list, []byte(",")) {
				if place++; len(list) > 0 && m.hasPrefix(entry, sought) && m.hasPrefix(sought, entry) {
					return place, nil
				}
			}
			return 0, nil
		})
	})
}

// regexp compiles args[1], to ignore case if the collation does.
func (c *compiler) regexp(args []term) *regexp.Regexp {
	if args[1].isNull() {
		return nil
	}
	text := c.constantText(args[1], "A regular expression")
	if _, err := regexp.Compile(text); err != nil {
		c.refuse(loaderr.New(loaderr.BadArgument, "Incorrect regular expression %s: %v", loaderr.Quote(text), err))
		return nil
	}
	if ignoresCase(c.textType(args...).Collation) {
		text = "(?i)" + text
	}
	return regexp.MustCompile(text)
}

func ignoresCase(c value.Collation) bool { return strings.HasSuffix(string(c), "_ci") }

// A matcher compares text by a collation, one character at a time. It serves one goroutine.
type matcher struct {
	unit      chars
	collation value.Collation
	folds     bool
	a, b      []byte
}

func newMatcher(t value.Type) *matcher {
	return &matcher{unit: charsOf(t), collation: t.Collation, folds: ignoresCase(t.Collation)}
}

// first compares the first characters of two texts, which are not empty, and returns their sizes.
func (m *matcher) first(a, b []byte) (sizeA, sizeB int, same bool) {
	if x, y := a[0], b[0]; x|y < utf8.RuneSelf {
		return 1, 1, x == y || m.folds && x^y == 0x20 && (x|0x20)-'a' < 26
	}
	sizeA, sizeB = m.unit.skip(a, 1), m.unit.skip(b, 1)
	if same = bytes.Equal(a[:sizeA], b[:sizeB]); same || !m.folds {
		return sizeA, sizeB, same
	}
	m.a, m.b = m.collation.AppendKey(m.a[:0], a[:sizeA]), m.collation.AppendKey(m.b[:0], b[:sizeB])
	return sizeA, sizeB, bytes.Equal(m.a, m.b)
}

func (m *matcher) hasPrefix(text, prefix []byte) bool {
	for len(prefix) > 0 && len(text) > 0 {
		sizeText, sizePrefix, same := m.first(text, prefix)
		if !same {
			return false
		}
		text, prefix = text[sizeText:], prefix[sizePrefix:]
	}
	return len(prefix) == 0
}

// like goes back only to the latest %, so its time is at most the product of the two lengths.
func (m *matcher) like(text, pattern, escape []byte) bool {
	at, next, retryAt, retryNext := 0, 0, 0, -1
	for at < len(text) {
		if next < len(pattern) {
			rest := pattern[next:]
			escaped := len(escape) > 0 && rest[0] == escape[0] && len(rest) > len(escape) && bytes.HasPrefix(rest, escape)
			switch {
			case escaped:
				rest = rest[len(escape):]
			case rest[0] == '%':
				if next++; next == len(pattern) {
					return true
				}
				retryAt, retryNext = at, next
				continue
			case rest[0] == '_':
				at, next = at+m.unit.skip(text[at:], 1), next+1
				continue
			}
			if sizeText, sizePattern, same := m.first(text[at:], rest); same {
				at, next = at+sizeText, len(pattern)-len(rest)+sizePattern
				continue
			}
		}
		if retryNext < 0 {
			return false
		}
		retryAt += m.unit.skip(text[retryAt:], 1)
		// Only a letter like it, or one beyond ASCII, can match a letter of ASCII.
		if letter := pattern[retryNext] | 0x20; letter-'a' < 26 && !bytes.HasPrefix(escape, pattern[retryNext:][:1]) {
			for retryAt < len(text) && text[retryAt]|0x20 != letter && text[retryAt] < utf8.RuneSelf {
				retryAt++
			}
		}
		at, next = retryAt, retryNext
	}
	return len(bytes.TrimLeft(pattern[next:], "%")) == 0
}

func (c *compiler) like(args []term) term {
	var escape []byte
	if len(args) > 2 {
		if escape = []byte(c.constantText(args[2], "An ESCAPE")); utf8.RuneCount(escape) > 1 {
			return c.refuse(loaderr.New(loaderr.BadArgument, "The ESCAPE of LIKE must be one character, not %s", loaderr.Quote(string(escape))))
		}
	} else if !c.Oracle {
		escape = []byte(`\`)
	}
	args = each(args[:2], c.asText)
	typ := c.textType(args...)
	return truth(c.strict(value.Int64, args, func(f *frame, in []vector, out *vector) {
		m := newMatcher(typ)
		out.ints = f.ints.take(f.size)
		for i := range out.rows {
			out.ints[i] = bit(m.like(in[0].text(i), in[1].text(i), escape))
		}
	}))
}

// locate is the position, from 1, of the first match at or after an optional start, or 0.
func (c *compiler) locate(text, sought term, start []term) term {
	args := append(each([]term{text, sought}, c.asText), append(each(start, c.asCount), integer(1))[0])
	typ := c.textType(args[0])
	if args[0].claim < args[1].claim {
		typ = c.textType(args[:2]...)
	}
	return c.strict(value.Int64, args, func(f *frame, in []vector, out *vector) {
		m := newMatcher(typ)
		out.ints = eachRow(f, &f.ints, in, out, func(in []vector, i int) (int64, *loaderr.Error) {
			text, position := in[0].text(i), in[2].ints[i]
			if position < 1 || position > 1 && position > m.unit.count(text)+1 {
				return 0, nil
			}
			for text = text[m.unit.skip(text, position-1):]; !m.hasPrefix(text, in[1].text(i)); position++ {
				if len(text) == 0 {
					return 0, nil
				}
				text = text[m.unit.skip(text, 1):]
			}
			return position, nil
		})
	})
}
