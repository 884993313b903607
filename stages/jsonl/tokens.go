package jsonl

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// No function here passes a newline, and each relies on one, with padding after it, to end data.

func skipSpace(data []byte, at int) int {
	for data[at] <= ' ' && (data[at] == ' ' || data[at] == '\t' || data[at] == '\r') {
		at++
	}
	return at
}

// valueEnd returns where the value at start ends, or -1 if it is not valid JSON.
// escaped is set for a string with a backslash.
func valueEnd(data []byte, start int) (end int, escaped bool) {
	word := "null"
	switch data[start] {
	case '"':
		return stringEnd(data, start)
	case '{', '[':
		return nestedEnd(data, start), false
	case 't':
		word = "true"
	case 'f':
		word = "false"
	case 'n':
	default:
		return numberEnd(data, start), false
	}
	if end = start + len(word); string(data[start:end]) != word {
		return -1, false
	}
	return end, false
}

func stringEnd(data []byte, start int) (end int, escaped bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for at := start + 1; ; {
		// The lowest bit of special marks the first quote, backslash or control character of eight bytes.
		w := binary.LittleEndian.Uint64(data[at:])
		special := (((w ^ '"'*ones) - ones) | ((w ^ '\\'*ones) - ones) | (w - ' '*ones)) &^ w & highs
		if special == 0 {
			at += 8
			continue
		}
		switch at += bits.TrailingZeros64(special) / 8; {
		case data[at] == '"':
			return at + 1, escaped
		case data[at] != '\\':
			return -1, false
		case strings.IndexByte(escapeLetters, data[at+1]) >= 0:
			at += 2
		case codeUnit(data[at:]) >= 0:
			at += unitLength
		default:
			return -1, false
		}
		escaped = true
	}
}

func numberEnd(data []byte, at int) int {
	if data[at] == '-' {
		at++
	}
	end := digitsEnd(data, at)
	if end < 0 || data[at] == '0' && end > at+1 {
		return -1
	}
	if data[end] == '.' {
		end = digitsEnd(data, end+1)
	}
	if end < 0 || data[end]|0x20 != 'e' {
		return end
	}
	if end++; data[end] == '+' || data[end] == '-' {
		end++
	}
	return digitsEnd(data, end)
}

// digitsEnd returns -1 if there is no digit.
func digitsEnd(data []byte, start int) int {
	at := start
	for data[at]-'0' <= 9 {
		at++
	}
	if at == start {
		return -1
	}
	return at
}

func nestedEnd(data []byte, start int) int {
	for at, depth := start, 0; at >= 0 && data[at] != '\n'; {
		switch data[at] {
		case '"':
			at, _ = stringEnd(data, at)
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if at++; depth == 0 {
			if json.Valid(data[start:at]) {
				return at
			}
			break
		}
	}
	return -1
}

const (
	escapeLetters, escapeMeanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	unitLength                    = len(`\u0000`)
)

// codeUnit returns the UTF-16 unit of the escape that text starts with, or -1.
func codeUnit(text []byte) rune {
	if len(text) >= unitLength && text[0] == '\\' && text[1] == 'u' {
		if unit, err := strconv.ParseUint(string(text[2:unitLength]), 16, 16); err == nil {
			return rune(unit)
		}
	}
	return -1
}

// appendUnescaped appends what the inside of a valid string stands for. It
// reports false for half a surrogate pair, which is no character.
func appendUnescaped(dst, text []byte) (_ []byte, ok bool) {
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 {
			return append(dst, text...), true
		}
		dst, text = append(dst, text[:at]...), text[at:]
		if i := strings.IndexByte(escapeLetters, text[1]); i >= 0 {
			dst, text = append(dst, escapeMeanings[i]), text[2:]
			continue
		}
		r := codeUnit(text)
		if text = text[unitLength:]; utf16.IsSurrogate(r) {
			if r = utf16.DecodeRune(r, codeUnit(text)); r == utf8.RuneError {
				return dst, false
			}
			text = text[unitLength:]
		}
		dst = utf8.AppendRune(dst, r)
	}
}
