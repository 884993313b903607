package jsontext

import "bytes"

// MaxDepth is the most arrays and objects around a value, as in MySQL.
const MaxDepth = 100

// TooDeep reports whether text, which need not be valid, nests deeper than MaxDepth.
func TooDeep(text []byte) bool {
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) <= MaxDepth {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth <= MaxDepth; i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return depth > MaxDepth
}

// LineEndAdvice says what to do about a line whose objects are parted by carriage returns, or returns nothing.
func LineEndAdvice(line []byte) string {
	if !bytes.Contains(line, []byte("}\r{")) {
		return ""
	}
	return "these lines end in CR alone, so save the file with LF or CRLF"
}
