package charset

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/directload/directload/loaderr"
)

// collationIDs are MySQL's numbers for the collations of each character set
// that a client can speak, as far as one byte holds them. The default is first.
var collationIDs = map[string][]uint16{
	"utf8mb4": {45, 46, 224, 225, 226, 227, 228, 229, 230, 231, 232, 233, 234, 235, 236, 237, 238, 239, 240, 241, 242, 243, 244, 245, 246, 247, 255},
	"utf8":    {33, 76, 83, 192, 193, 194, 195, 196, 197, 198, 199, 200, 201, 202, 203, 204, 205, 206, 207, 208, 209, 210, 211, 212, 213, 214, 215, 223},
	"ascii":   {11, 65}, "binary": {63},
	"latin1": {8, 5, 15, 31, 47, 48, 49, 94}, "latin2": {9, 2, 21, 27, 77}, "latin5": {30, 78}, "latin7": {41, 20, 42, 79},
	"cp1250": {26, 34, 44, 66, 99}, "cp1251": {51, 14, 23, 50, 52}, "cp1256": {57, 67}, "cp1257": {59, 29, 58},
	"cp850": {4, 80}, "cp852": {40, 81}, "cp866": {36, 68}, "koi8r": {7, 74}, "koi8u": {22, 75},
	"greek": {25, 70}, "hebrew": {16, 71}, "tis620": {18, 89}, "macroman": {39, 53},
	"gbk": {28, 87}, "gb2312": {24, 86}, "gb18030": {248, 249, 250}, "big5": {1, 84},
	"sjis": {13, 88}, "cp932": {95, 96}, "ujis": {12, 91}, "eucjpms": {97, 98}, "euckr": {19, 85},
}

// OfCollation names the character set of the collation with which a client logs in.
func OfCollation(id uint16) (name string, known bool) {
	for name, ids := range collationIDs {
		if slices.Contains(ids, id) {
			return name, true
		}
	}
	// Those past one byte are all of utf8mb4, and 0 asks for the default.
	return "utf8mb4", id == 0 || id > 255
}

// A Client is the character set of a client's statements, or of its results. Nil stands for UTF-8.
type Client struct{ Charset }

// ForClient returns the character set with a MySQL name. NULL asks for no conversion.
func ForClient(name string) (*Client, error) {
	switch name = strings.ToLower(name); {
	case name == "null", name == "utf8mb3":
		return nil, nil
	case collationIDs[name] == nil:
		return nil, loaderr.New(loaderr.UnknownCharset, "statements and results cannot be in that character set: use utf8mb4")
	}
	c, err := Named(name)
	if err != nil || c.Encoding == nil {
		return nil, err
	}
	return &Client{c}, nil
}

// CollationID returns the number of the default collation.
func (c *Client) CollationID() uint16 { return collationIDs[c.Name][0] }

// IsLead reports whether a byte takes the next with it, though that may look like ASCII.
func (c *Client) IsLead(b byte) bool { return c != nil && c.Leads != nil && c.Leads[b] }

// isControl is true of the codes that stand for themselves where a set of single bytes has no character, as in MySQL's latin1.
func isControl(r rune) bool { return 0x80 <= r && r < 0xa0 }

// Decode returns text as UTF-8, or as it is if it is not valid.
func (c *Client) Decode(text string) string {
	if c == nil || !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	single, ok := c.Encoding.(*charmap.Charmap)
	if !ok {
		if decoded, valid := c.NewDecoder().Append(nil, []byte(text)); valid {
			return string(decoded)
		}
		return text
	}
	var decoded []byte
	for _, b := range []byte(text) {
		r := single.DecodeByte(b)
		if r == utf8.RuneError && isControl(rune(b)) {
			r = rune(b)
		} else if r == utf8.RuneError {
			return text
		}
		decoded = utf8.AppendRune(decoded, r)
	}
	return string(decoded)
}

// AppendEncoded appends UTF-8 text in the character set, with a question mark for each character that it lacks.
func (c *Client) AppendEncoded(dst, text []byte) []byte {
	if c == nil {
		return append(dst, text...)
	}
	single, _ := c.Encoding.(*charmap.Charmap)
	for encoder := c.Encoding.NewEncoder(); len(text) > 0; {
		dst = slices.Grow(dst, 2*len(text))
		written, read, err := encoder.Transform(dst[len(dst):cap(dst)], text, true)
		if dst, text = dst[:len(dst)+written], text[read:]; err == nil {
			break
		}
		r, size := utf8.DecodeRune(text)
		if single == nil || !isControl(r) || single.DecodeByte(byte(r)) != utf8.RuneError {
			r = '?'
		}
		dst, text = append(dst, byte(r)), text[size:]
	}
	return dst
}
