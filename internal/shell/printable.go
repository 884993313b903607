package shell

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Printable escapes all that a terminal would act on, but for the newline. JSON stays valid.
func Printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		switch {
		case r == '\n' || !unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			safe.WriteRune(r)
		case r < ' ':
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		default:
			fmt.Fprintf(&safe, `\u%04x`, r)
		}
	}
	return safe.String()
}
