package value

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/directload/directload/loaderr"
)

// A Collation says how text compares.
type Collation string

// The collations. Those that pad compare as if the shorter text went on with spaces.
const (
	// Exact compares bytes, trailing spaces included.
	Exact Collation = ""
	// Bin compares code points, and pads.
	Bin Collation = "utf8mb4_bin"
	// GeneralCI ignores case and most accents, and pads.
	GeneralCI Collation = "utf8mb4_general_ci"
	// UnicodeCI follows the Unicode algorithm, ignoring case, accents and trailing spaces.
	UnicodeCI Collation = "utf8mb4_unicode_ci"
	// UnicodeAICI is UnicodeCI with trailing spaces kept.
	UnicodeAICI Collation = "utf8mb4_0900_ai_ci"
	// UnicodeASCI also tells accents apart.
	UnicodeASCI Collation = "utf8mb4_0900_as_ci"
	// UnicodeASCS tells accents and case apart.
	UnicodeASCS Collation = "utf8mb4_0900_as_cs"
)

// CollationNamed returns the collation with a MySQL name. Text is always held
// as UTF-8, so another character set's collation maps to its like in utf8mb4.
func CollationNamed(name string) (Collation, error) {
	_, rule, _ := strings.Cut(strings.ToLower(name), "_")
	switch {
	case strings.EqualFold(name, "binary"), rule == "0900_bin":
		return Exact, nil
	case slices.Contains([]string{"swedish_ci", "chinese_ci", "japanese_ci", "korean_ci", "general_mysql500_ci"}, rule):
		return GeneralCI, nil
	case rule == "general_cs":
		return Bin, nil
	case rule == "unicode_520_ci":
		return UnicodeCI, nil
	}
	if c := Collation("utf8mb4_" + rule); c.check() == nil {
		return c, nil
	}
	return "", Collation(name).unknown()
}

// String returns the collation's name in MySQL.
func (c Collation) String() string {
	if c == Exact {
		return "utf8mb4_0900_bin"
	}
	return string(c)
}

func (c Collation) check() error {
	if c == Exact || c == Bin || c == GeneralCI || collators[c] != nil {
		return nil
	}
	return c.unknown()
}

func (c Collation) unknown() error {
	return loaderr.New(loaderr.UnknownCollation, "Unknown collation %s", loaderr.Quote(string(c)))
}

func (c Collation) padsSpaces() bool { return c == Bin || c == GeneralCI || c == UnicodeCI }

// AppendKey appends bytes that compare as text does under the collation. No
// key is a prefix of another.
func (c Collation) AppendKey(dst, text []byte) []byte {
	switch c {
	case Exact:
		return appendExactKey(dst, text)
	case Bin:
		return appendPaddedKey(dst, text, 0, nil)
	case GeneralCI:
		return appendPaddedKey(dst, text, 0x80*eachByte, generalWeights())
	case UnicodeCI:
		text = bytes.TrimRight(text, " ")
	}
	u := collators[c].Get().(*unicodeCollator)
	defer collators[c].Put(u)
	u.buffer.Reset()
	return appendExactKey(dst, u.collator.Key(&u.buffer, text))
}

// appendExactKey writes 0 as 0 255, and ends with 0 1.
func appendExactKey(dst, text []byte) []byte {
	for {
		zero := bytes.IndexByte(text, 0)
		if zero < 0 {
			return append(append(dst, text...), 0, 1)
		}
		dst, text = append(append(dst, text[:zero]...), 0, 0xff), text[zero+1:]
	}
}

// In a padded key the end stands for endless spaces. A space therefore sorts
// below the end if a control character follows it, and above otherwise, and
// all greater bytes move up by two to make the room.
const (
	spaceBeforeControl = ' '
	paddedEnd          = ' ' + 1
	spaceBeforeOther   = ' ' + 2
)

// plainKeyBytes returns the key bytes of a word of text, as far as it is ASCII with no control character.
// foldable has the top bit of each byte if case is ignored.
func plainKeyBytes(text, foldable uint64) (key uint64, plain int) {
	lower := (text + (0x80-'a')*eachByte) &^ (text + (0x7f-'z')*eachByte) & foldable
	return text - lower>>2 + 2*eachByte, bits.TrailingZeros64((text|(text-' '*eachByte))&(0x80*eachByte)) / 8
}

func appendPaddedKey(dst, text []byte, foldable uint64, weights *[1 << 16]uint16) []byte {
	for len(text) > 0 && text[len(text)-1] == ' ' {
		text = text[:len(text)-1]
	}
	start := len(dst)
	for {
		dst = slices.Grow(dst, len(text)+8)
		out, n := dst[len(dst):cap(dst)], 0
		for plain := 8; plain == 8 && n < len(text); n += plain {
			var key uint64
			key, plain = plainKeyBytes(wordOf(text, n), foldable)
			binary.LittleEndian.PutUint64(out[n:], key)
		}
		if dst, text = dst[:len(dst)+n], text[n:]; len(text) == 0 {
			return append(dst, paddedEnd)
		}
		size := 1
		switch {
		case text[0] < ' ':
			for i := len(dst) - 1; i >= start && dst[i] == spaceBeforeOther; i-- {
				dst[i] = spaceBeforeControl
			}
			dst = append(dst, text[0])
		case weights == nil:
			dst = append(dst, min(text[0], 0xfd)+2)
		default:
			var r rune
			r, size = utf8.DecodeRune(text)
			from := len(dst)
			dst = utf8.AppendRune(dst, rune(generalWeight(weights, r)))
			for i := from; i < len(dst); i++ {
				dst[i] += 2
			}
		}
		text = text[size:]
	}
}

// wordOf returns 8 bytes of text from an index on, padded with zeros.
func wordOf(text []byte, at int) (w uint64) {
	if len(text) >= 8 {
		from := min(at, len(text)-8)
		return binary.LittleEndian.Uint64(text[from:]) >> (8 * uint(at-from) & 63)
	}
	for i, c := range text[at:] {
		w |= uint64(c) << (8 * uint(i) & 63)
	}
	return w
}

//go:embed general_ci.tsv
var generalCITable string

var generalWeights = sync.OnceValue(func() *[1 << 16]uint16 {
	weights := new([1 << 16]uint16)
	for i := range weights {
		weights[i] = uint16(i)
	}
	for line := range strings.Lines(generalCITable) {
		if point, weight, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok {
			p, _ := strconv.ParseUint(point, 16, 16)
			w, _ := strconv.ParseUint(weight, 16, 16)
			weights[p] = uint16(w)
		}
	}
	return weights
})

func generalWeight(weights *[1 << 16]uint16, r rune) uint16 {
	if r > 0xffff {
		return 0xfffd
	}
	return weights[r]
}

// A unicodeCollator serves one goroutine at a time.
type unicodeCollator struct {
	collator *collate.Collator
	buffer   collate.Buffer
}

var collators = map[Collation]*sync.Pool{
	UnicodeCI:   collatorPool("und-u-ks-level1"),
	UnicodeAICI: collatorPool("und-u-ks-level1"),
	UnicodeASCI: collatorPool("und-u-ks-level2"),
	UnicodeASCS: collatorPool("und-u-ks-level3"),
}

func collatorPool(tag string) *sync.Pool {
	return &sync.Pool{New: func() any { return &unicodeCollator{collator: collate.New(language.MustParse(tag))} }}
}
