package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/directload/directload/table/expr"
)

// Name quotes an identifier so that the dialect reads it back unchanged.
func (d Dialect) Name(name string) string {
	if d.Oracle {
		return enclose(name, `"`)
	}
	return enclose(name, "`")
}

// Text writes a string literal that the dialect reads back unchanged.
func (d Dialect) Text(text string) string {
	switch {
	case !utf8.ValidString(text):
		return fmt.Sprintf("X'%X'", text)
	case d.escapesWithin('\''):
		text = backslashes.Replace(text)
	}
	return enclose(text, "'")
}

// Expr writes an expression that the dialect reads back unchanged.
func (d Dialect) Expr(n *expr.Node) string {
	return n.In(expr.Notation{Oracle: d.Oracle, NoBackslashEscapes: d.NoBackslashEscapes})
}

var backslashes = strings.NewReplacer(`\`, `\\`, "\x00", `\0`, "\n", `\n`, "\r", `\r`, "\x1a", `\Z`)

func enclose(text, quote string) string {
	return quote + strings.ReplaceAll(text, quote, quote+quote) + quote
}
