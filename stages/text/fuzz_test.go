package text_test

import (
	"strings"
	"testing"

	"github.com/directload/directload/stages/text"
)

// formatOf spells a format, and a number of fields, in the digits of a number.
func formatOf(digits uint16) (_ text.Format, fields int) {
	next := func(base int) int {
		digit := int(digits) % base
		digits /= uint16(base)
		return digit
	}
	from := func(options ...string) string { return options[next(len(options))] }
	return text.Format{
		FieldTerminator: from(",", "::", "~^~"), LineTerminator: from("\n", "\r\n", "<e>", ",\n", ","), LinePrefix: from("", "x>"),
		Enclosure: from(`"`, ""), Escape: from("", `\`, `"`), Null: from("", "NULL"), SkipLines: next(3),
	}, 1 + next(4)
}

func FuzzRowsAreThoseOfAReference(f *testing.F) {
	for i, data := range []string{
		"a,b\n1,\"x\"\"y\"\n\\N,NULL\n\n2,\"two\nlines\"\n",
		"\uFEFFa,b,\r\n\"\",\\,\r\n3\r\n4,5,6\r\n",
		"x>a::b<e>skipped x>\"c<e>\"::d<e>x>\"open",
		strings.Repeat("1234567,\"some, words\",\\N\n", 12),
	} {
		for digits := range uint16(12) {
			f.Add(data, digits*367+uint16(i)*1080, uint8(digits*digits))
		}
	}
	const twoEscapedFields = 1140
	f.Add("a\\,b,\"c\\\"\"\nd\\\ne,f\\\\\n", uint16(twoEscapedFields), uint8(1))
	f.Fuzz(func(t *testing.T, data string, digits uint16, chunk uint8) {
		format, fields := formatOf(digits)
		checkAgainstReference(t, format, fields, data[:min(len(data), 2000)], 2, 1+int(chunk))
	})
}
