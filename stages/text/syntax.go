package text

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/directload/directload/internal/charset"
	"github.com/directload/directload/internal/dialect"
)

// A syntax is a Format, made ready for scanning rows of a number of fields.
type syntax struct {
	fields                       int
	field, newline, prefix, null []byte
	// quote and escape are bytes, or none.
	quote, escape int
	charset       charset.Charset
	// marked are the bytes at which anything but data can start.
	marked [4]byte

	skipSpaces bool
	// counted is set if only the number of fields tells where a row ends.
	counted bool
	// mayCRLF is set if a file's first row decides whether rows end in \r\n; with mixedEnds, any may.
	mayCRLF, mixedEnds bool
	// quick is set if quickRows can read the format. It leaves a field to the
	// general code if its first four bytes, under nullMask, are nullStart.
	quick               bool
	nullMask, nullStart uint32
}

const none = -1

func newSyntax(f Format, fields int) (*syntax, error) {
	f, err := dialect.Normalise(f)
	if err != nil {
		return nil, err
	}
	s := &syntax{
		fields: fields, quote: none, escape: none, nullStart: 1,
		field: []byte(f.FieldTerminator), newline: []byte(f.LineTerminator), prefix: []byte(f.LinePrefix), null: []byte(f.Null),
		counted: f.FieldTerminator == f.LineTerminator, mixedEnds: f.MixedLineEnds, skipSpaces: f.SkipSpaces,
	}
	if s.charset, err = charset.Named(f.Charset); err != nil {
		return nil, err
	}
	s.marked = [4]byte{s.field[0], s.newline[0], s.newline[0], s.newline[0]}
	if f.Enclosure != "" {
		s.quote, s.marked[2] = int(f.Enclosure[0]), f.Enclosure[0]
	}
	if f.Escape != "" && f.Escape != f.Enclosure {
		s.escape, s.marked[3] = int(f.Escape[0]), f.Escape[0]
	}
	if len(s.null) > 0 {
		var start, mask [4]byte
		copy(mask[:copy(start[:], s.null)], "\xff\xff\xff\xff")
		s.nullStart, s.nullMask = binary.LittleEndian.Uint32(start[:]), binary.LittleEndian.Uint32(mask[:])
	}
	s.mayCRLF = f.LineTerminator == "\n" && !s.charset.Binary && !slices.Contains(s.marked[:], '\r')
	s.quick = !s.skipSpaces && len(s.field) == 1 && len(s.prefix) == 0 && s.field[0] != s.newline[0] && !slices.Contains(s.marked[:], 'N') &&
		s.quote != int(s.newline[0]) && s.escape != int(s.newline[0]) &&
		(len(s.newline) == 1 || len(s.newline) == 2 && !slices.Contains(s.marked[:], s.newline[1]))
	return s, nil
}

// unescape rewrites a field in place as the bytes that it stands for, and returns how many they are.
func (s *syntax) unescape(field []byte, quoted bool) (n int) {
	// nextEscape and nextQuote are where each may next be, so that the bytes before both move as one.
	nextEscape, nextQuote := -1, -1
	if !quoted {
		nextQuote = len(field)
	}
	for i := 0; i < len(field); i, n = i+1, n+1 {
		if s.charset.Leads == nil {
			nextEscape, nextQuote = find(field, i, s.escape, nextEscape), find(field, i, s.quote, nextQuote)
			plain := copy(field[n:], field[i:min(nextEscape, nextQuote)])
			if i, n = i+plain, n+plain; i == len(field) {
				break
			}
		}
		c, more := field[i], i+1 < len(field)
		if int(c) == s.escape && more {
			i++
			c = escapedBytes[field[i]]
		} else if int(c) == s.quote && quoted && more && field[i+1] == c {
			i++
		}
		if field[n] = c; s.charset.Leads != nil && s.charset.Leads[c] && i+1 < len(field) {
			i, n = i+1, n+1
			field[n] = field[i]
		}
	}
	return n
}

// find returns the index of a byte from an index on, or the length if it is not there. known is the last answer.
func find(field []byte, from, wanted, known int) int {
	if known >= from {
		return known
	}
	if wanted != none {
		if i := bytes.IndexByte(field[from:], byte(wanted)); i >= 0 {
			return from + i
		}
	}
	return len(field)
}

// escapedBytes gives what each byte stands for after the escape.
var escapedBytes = func() (meanings [256]byte) {
	for c := range meanings {
		meanings[c] = byte(c)
	}
	for i, c := range []byte("0bnrtZ") {
		meanings[c] = "\x00\b\n\r\t\x1a"[i]
	}
	return meanings
}()
