package value

import (
	"bytes"
	_ "embed"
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
		return appendPaddedKey(dst, text, &binKeyBytes, nil)
	case GeneralCI:
		return appendPaddedKey(dst, text, &foldedKeyBytes, generalWeights())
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

// These map a byte to its key byte, or to 0 where it needs more thought.
var binKeyBytes, foldedKeyBytes = func() (bin, folded [256]byte) {
	for c := byte(' '); c < utf8.RuneSelf; c++ {
		bin[c], folded[c] = c+2, bytes.ToUpper([]byte{c})[0]+2
	}
	return bin, folded
}()

func appendPaddedKey(dst, text []byte, keyBytes *[256]byte, weights *[1 << 16]uint16) []byte {
	for len(text) > 0 && text[len(text)-1] == ' ' {
		text = text[:len(text)-1]
	}
	start := len(dst)
	for {
		dst = slices.Grow(dst, len(text)+1)
		out, n := dst[len(dst):len(dst)+len(text)], 0
		for ; n < len(text) && keyBytes[text[n]] != 0; n++ {
			out[n] = keyBytes[text[n]]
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
