// Package ascii finds digits in bytes.
package ascii

// IsDigit reports whether c is one of 0 to 9.
func IsDigit(c byte) bool { return c-'0' <= 9 }

// CutDigits splits text after the digits that it starts with.
func CutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && IsDigit(text[n]) {
		n++
	}
	return text[:n], text[n:]
}
