package value

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	fastutf8 "github.com/segmentio/asm/utf8"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
	"github.com/directload/directload/loaderr"
)

// MaxRowSize is the most bytes of one row, and so of one value.
const MaxRowSize = 64 << 20

// The kinds of text. KindChar drops trailing spaces; KindPaddedChar, Oracle
// mode's CHAR, adds them, but not to empty text, which that mode takes for NULL.
// KindVarchar2 counts bytes where KindVarchar counts characters.
var (
	KindChar       = defineSized("CHAR", chars{inChars: true, trim: true}, 1, 256, "CHARACTER", "NCHAR")
	KindVarchar    = defineSized("VARCHAR", chars{inChars: true}, noLength, 262144, "NVARCHAR", "NVARCHAR2")
	KindVarchar2   = defineSized("VARCHAR2", chars{}, noLength, 32767)
	KindPaddedChar = defineSized("PADDED CHAR", chars{pad: true}, 1, 2000)
	KindTinyText   = defineLarge("TINYTEXT", chars{limit: 1<<8 - 1})
	KindText       = defineLarge("TEXT", chars{limit: 1<<16 - 1})
	KindMediumText = defineLarge("MEDIUMTEXT", chars{limit: 1<<24 - 1})
	KindLongText   = defineLarge("LONGTEXT", chars{limit: MaxRowSize}, "CLOB")
)

// The kinds of bytes. KindBinary pads with zero bytes.
var (
	KindBinary     = defineSized("BINARY", chars{binary: true, pad: true}, 1, 256)
	KindVarbinary  = defineSized("VARBINARY", chars{binary: true}, noLength, 1048576, "RAW")
	KindTinyBlob   = defineLarge("TINYBLOB", chars{binary: true, limit: 1<<8 - 1})
	KindBlob       = defineLarge("BLOB", chars{binary: true, limit: 1<<16 - 1})
	KindMediumBlob = defineLarge("MEDIUMBLOB", chars{binary: true, limit: 1<<24 - 1})
	KindLongBlob   = defineLarge("LONGBLOB", chars{binary: true, limit: MaxRowSize})
)

// String is UTF-8 text and Bytes is any bytes, both as long as a row may be.
// They compare byte for byte, trailing spaces included.
var (
	String = Type{Kind: KindLongText}
	Bytes  = Type{Kind: KindLongBlob}
)

// Varchar is a String of at most length characters.
func Varchar(length int) Type { return Type{Kind: KindVarchar, Length: length} }

// noLength is the usual length of a kind that has none.
const noLength = -1

func defineSized(name Kind, c chars, usual, most int, aliases ...string) Kind {
	return define(name, kind{
		class:   c.class(),
		aliases: aliases,
		declare: func(t *Type, args []int) { t.Length = argOr(args, 0, usual) },
		args:    lengthArg,
		check: func(t Type) error {
			if t.Length == noLength {
				return loaderr.New(loaderr.Syntax, "%s needs a length, as in %[1]s(100)", t.Kind)
			}
			return within(t, "length", t.Length, 0, most)
		},
		codec: func(t Type) codec { return c.with(t.Length, t.Collation) },
	})
}

func defineLarge(name Kind, c chars, aliases ...string) Kind {
	return define(name, kind{
		class:   c.class(),
		aliases: aliases,
		// TEXT(n) and BLOB(n) grow to a kind that holds n characters or bytes.
		declare: func(t *Type, args []int) {
			size := argOr(args, 0, 0)
			if !c.binary {
				size *= utf8.UTFMax
			}
			if size > c.limit && (name == "TEXT" || name == "BLOB") {
				if t.Kind = "MEDIUM" + name; size >= 1<<24 {
					t.Kind = "LONG" + name
				}
			}
		},
		codec: func(t Type) codec { return c.with(c.limit, t.Collation) },
	})
}

var (
	tooLong = &fault{loaderr.TooLong, "Data too long", "shorten it or use a longer type"}
	notUTF8 = &fault{loaderr.BadCharacter, "Invalid UTF-8", "name the input's character set, or use a binary type"}
)

// chars is the codec of text and of bytes.
type chars struct {
	limit                      int
	binary, inChars, trim, pad bool
	collation                  Collation
}

func (c chars) with(limit int, collation Collation) chars {
	if c.limit = limit; !c.binary {
		c.collation = collation
	}
	return c
}

func (c chars) class() Class {
	if c.binary {
		return ClassBytes
	}
	return ClassText
}

func (c chars) arrowType() arrow.DataType {
	if c.binary {
		return arrow.BinaryTypes.Binary
	}
	return arrow.BinaryTypes.String
}

func (c chars) length(text []byte) int {
	if c.inChars && len(text) > c.limit {
		return utf8.RuneCount(text)
	}
	return len(text)
}

func (c chars) parse(dst, text []byte, _ *Options) ([]byte, *fault) {
	if !c.binary && !utf8.Valid(text) {
		return nil, notUTF8
	}
	if c.trim {
		text = bytes.TrimRight(text, " ")
	}
	if excess := c.length(text) - c.limit; excess > 0 {
		// Spaces past the limit may go only where they have no meaning.
		if !c.collation.padsSpaces() || len(text)-len(bytes.TrimRight(text, " ")) < excess {
			return nil, tooLong
		}
		text = text[:len(text)-excess]
	}
	dst = append(dst, text...)
	if c.pads(text) {
		padding := byte(' ')
		if c.binary {
			padding = 0
		}
		for range c.limit - len(text) {
			dst = append(dst, padding)
		}
	}
	return dst, nil
}

func (c chars) pads(text []byte) bool { return c.pad && (c.binary || len(text) > 0) }

func (c chars) holds(raw []byte) bool { return c.fits(raw) && (c.binary || utf8.Valid(raw)) }

// fits is holds, less the check of the encoding.
func (c chars) fits(raw []byte) bool {
	return c.length(raw) <= c.limit && (!c.pads(raw) || len(raw) == c.limit) && (!c.trim || len(raw) == 0 || raw[len(raw)-1] != ' ')
}

// holdsAll is holds for a whole column, nulls included. No value has more than longest bytes.
func (c chars) holdsAll(v *column.View, longest int) bool {
	all := v.Data[v.Offsets[0]:v.Offsets[v.Len]]
	encoding := fastutf8.Validation(fastutf8.ASCII)
	if !c.binary {
		if encoding = fastutf8.Validate(all); !encoding.IsUTF8() {
			return false
		}
	}
	// Valid as a whole, each value is valid if it starts at a character.
	if !encoding.IsASCII() && slices.ContainsFunc(v.Offsets, func(at int32) bool { return at < v.Offsets[v.Len] && !utf8.RuneStart(v.Data[at]) }) {
		return false
	}
	if longest <= c.limit && !c.pad && (!c.trim || bytes.IndexByte(all, ' ') < 0) {
		return true
	}
	start := v.Offsets[0]
	for i, end := range v.Offsets[1:] {
		if (c.pad || int(end-start) > c.limit || c.trim && end > start && v.Data[end-1] == ' ') && !c.fits(v.Data[start:end]) && !v.Null(i) {
			return false
		}
		start = end
	}
	return true
}

// parseAll copies the fields as they are and checks the column as a whole.
// Only if that fails does it convert them one by one.
func (c chars) parseAll(p *parsing) {
	present := p.left
	size, longest := simd.MeasureSpans(p.out.Offsets[1:], p.filled, present, p.Data, p.spans())
	p.out.Reserve(size)
	simd.GatherSpans(p.out.Data, p.Data, p.spans(), p.filled)
	if c.holdsAll(&column.View{Len: len(p.Spans), Data: p.out.Data, Offsets: p.out.Offsets}, longest) {
		p.out.KeepOnly(present)
	} else {
		p.each()
	}
}

func (chars) format(dst, raw []byte, _ *Options) []byte { return append(dst, raw...) }

func (c chars) key(dst, raw []byte) []byte { return c.collation.AppendKey(dst, raw) }
