package rejects

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/directload/directload/table/value"
)

// guard goes before a cell that a spreadsheet would evaluate, or that starts with the guard.
const guard = "'"

// cells cuts a value wherever a spreadsheet might. One that expects semicolons
// or tabs between fields does not see the quotes of a file that has commas.
func cells(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			end := strings.IndexAny(text, ";\t\r\n") + 1
			if end == 0 {
				end = len(text)
			}
			if !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
	}
}

func needsGuard(cell string) bool {
	isPassedOver := func(r rune) bool { return r == '"' || unicode.IsSpace(r) || !unicode.IsGraphic(r) }
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(cell, isPassedOver))
	return strings.HasPrefix(cell, guard) || strings.ContainsRune("=+-@＝＋－＠", first)
}

var negativeNumber = regexp.MustCompile(`^-\d+(\.\d+)?$`)

// appendGuarded appends the inside of a quoted field.
func appendGuarded(dst []byte, text string) []byte {
	for cell := range cells(text) {
		if needsGuard(cell) && !negativeNumber.MatchString(text) {
			dst = append(dst, guard...)
		}
		dst = append(dst, strings.ReplaceAll(cell, `"`, `""`)...)
	}
	return dst
}

// UnguardName is Unguard for a name in a report's header.
func UnguardName(name string) string {
	var bare strings.Builder
	for cell := range cells(name) {
		if rest, ok := strings.CutPrefix(cell, guard); ok && needsGuard(rest) {
			cell = rest
		}
		bare.WriteString(cell)
	}
	return bare.String()
}

// Unguard takes the guards off a report's values, in place.
func Unguard(texts value.Texts) {
	for i, s := range texts.Spans {
		if s.Start < s.End {
			text := texts.Data[s.Start:s.End]
			texts.Spans[i].End = s.Start + uint32(copy(text, UnguardName(string(text))))
		}
	}
}
