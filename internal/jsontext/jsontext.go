// Package jsontext spells values as JSON.
package jsontext

import (
	"encoding/base64"
	"strings"
)

// NullDocument is a JSON column's value null, as against SQL's NULL. To other
// programs the tab means nothing.
const NullDocument = "\tnull"

// AppendString appends text as a JSON string, escaped as MySQL does it.
func AppendString[T string | []byte](dst []byte, text T) []byte {
	const digits = "0123456789abcdef"
	dst = append(dst, '"')
	plain := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, plain = append(dst, text[plain:i]...), i+1
		if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		}
	}
	return append(append(dst, text[plain:]...), '"')
}

// AppendBytes appends bytes as a JSON string in base64.
func AppendBytes(dst, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), data), '"')
}
