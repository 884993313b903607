// Package charset finds character sets by name and converts their text to UTF-8.
package charset

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"

	"github.com/directload/directload/loaderr"
)

// A Charset is an encoding in which ASCII stands for itself.
type Charset struct {
	Name string
	// Encoding is nil for UTF-8 and for binary, which need no conversion.
	Encoding encoding.Encoding
	Binary   bool
	// Leads marks the bytes that take the next byte with them, in sets where
	// that byte can look like ASCII. It is nil for the others.
	Leads *[256]bool
}

// mysqlNames are MySQL's names that x/text lacks or gives another meaning.
var mysqlNames = map[string]encoding.Encoding{
	"latin1": charmap.Windows1252, "latin7": charmap.ISO8859_13, "koi8r": charmap.KOI8R, "koi8u": charmap.KOI8U,
	"macroman": charmap.Macintosh, "tis620": charmap.Windows874, "euckr": korean.EUCKR,
	"cp932": japanese.ShiftJIS, "ujis": japanese.EUCJP, "eucjpms": japanese.EUCJP,
	"gb18030_2022": simplifiedchinese.GB18030, "hkscs": traditionalchinese.Big5,
}

// Named returns the character set with a MySQL or IANA name. The empty name is UTF-8.
func Named(name string) (Charset, error) {
	c := Charset{Name: strings.ToLower(name)}
	switch c.Name {
	case "", "utf8", "utf8mb3", "utf8mb4", "utf-8", "ascii":
		return c, nil
	case "binary":
		c.Binary = true
		return c, nil
	}
	for _, family := range []string{"utf16", "utf-16", "utf32", "utf-32", "ucs", "unicode", "iso-2022", "hz"} {
		if strings.HasPrefix(c.Name, family) {
			return c, loaderr.New(loaderr.NotSupported, "Character set %s is not supported, since ASCII does not stand for itself in it: convert the file to UTF-8", loaderr.Quote(name))
		}
	}
	if c.Encoding = mysqlNames[c.Name]; c.Encoding == nil {
		c.Encoding, _ = ianaindex.IANA.Encoding(c.Name)
	}
	if c.Encoding == nil {
		c.Encoding, _ = htmlindex.Get(c.Name)
	}
	if c.Encoding == nil || !keepsASCII(c.Encoding) {
		return c, loaderr.New(loaderr.UnknownCharset, "Unknown character set %s", loaderr.Quote(name))
	}
	switch c.Encoding {
	case simplifiedchinese.GBK, simplifiedchinese.GB18030, traditionalchinese.Big5, korean.EUCKR:
		c.Leads = leads(func(b int) bool { return b >= 0x81 && b <= 0xfe })
	case japanese.ShiftJIS:
		c.Leads = leads(func(b int) bool { return b >= 0x81 && b <= 0x9f || b >= 0xe0 && b <= 0xfc })
	}
	return c, nil
}

func keepsASCII(e encoding.Encoding) bool {
	const sample = "Az09,\\~{\x1b(B\n"
	decoded, err := e.NewDecoder().String(sample)
	return err == nil && decoded == sample
}

func leads(isLead func(b int) bool) *[256]bool {
	var table [256]bool
	for b := range table {
		table[b] = isLead(b)
	}
	return &table
}

// A Decoder converts text of a Charset that has an Encoding. It serves one goroutine.
type Decoder struct {
	encoding encoding.Encoding
	decoder  *encoding.Decoder
}

// NewDecoder returns a Decoder for c.
func (c Charset) NewDecoder() *Decoder { return &Decoder{c.Encoding, c.Encoding.NewDecoder()} }

// Append appends text as UTF-8, and reports whether all of it was valid.
func (d *Decoder) Append(dst, text []byte) (_ []byte, valid bool) {
	dst = slices.Grow(dst, 3*len(text)+4)
	n, _, err := d.decoder.Transform(dst[len(dst):cap(dst)], text, true)
	decoded := dst[len(dst) : len(dst)+n]
	if bytes.Contains(decoded, []byte("\uFFFD")) {
		// That is how x/text marks a fault, unless the text spells that very character.
		again, err := d.encoding.NewEncoder().Bytes(decoded)
		return dst[:len(dst)+n], err == nil && bytes.Equal(again, text)
	}
	return dst[:len(dst)+n], err == nil
}
