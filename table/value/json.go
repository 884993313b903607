package value

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/jsontext"
	"github.com/directload/directload/loaderr"
)

// KindJSON is a JSON document, held as text in MySQL's normal form.
var KindJSON = define("JSON", kind{class: ClassText, codec: func(Type) codec { return document{} }})

// JSON is the type of KindJSON.
var JSON = Type{Kind: KindJSON}

var (
	notJSON     = &fault{loaderr.BadJSON, "Invalid JSON text", "expected one whole JSON value in UTF-8"}
	jsonTooDeep = &fault{loaderr.BadJSON, "Invalid JSON text", fmt.Sprintf("it nests more than %d deep", jsontext.MaxDepth)}
)

type document struct{}

func (document) arrowType() arrow.DataType { return arrow.BinaryTypes.String }

func (document) format(dst, raw []byte, _ *Options) []byte { return append(dst, raw...) }

func (document) key(dst, raw []byte) []byte { return appendExactKey(dst, raw) }

func (c document) holds(raw []byte) bool { return parsesToItself(c, raw) }

func (document) parse(dst, text []byte, _ *Options) ([]byte, *fault) {
	if jsontext.TooDeep(text) {
		return nil, jsonTooDeep
	}
	if !json.Valid(text) || !utf8.Valid(text) {
		return nil, notJSON
	}
	n := normaliser{rest: text}
	return n.value(dst), nil
}

// A normaliser rewrites JSON that is known to be valid: one space after each
// comma and colon, and keys ordered by length and then by bytes, the last of
// equal keys winning.
type normaliser struct{ rest []byte }

// next skips to the next token and returns its first byte.
func (n *normaliser) next() byte {
	n.rest = bytes.TrimLeft(n.rest, " \t\r\n,:")
	return n.rest[0]
}

func (n *normaliser) take(size int) (token []byte) {
	token, n.rest = n.rest[:size], n.rest[size:]
	return token
}

func (n *normaliser) value(dst []byte) []byte {
	switch first := n.next(); first {
	case '"':
		return jsontext.AppendString(dst, n.text())
	case '[', '{':
		dst = append(dst, n.take(1)...)
		if first == '{' {
			dst = n.members(dst)
		}
		for separator := ""; n.next() != ']' && n.next() != '}'; separator = ", " {
			dst = n.value(append(dst, separator...))
		}
		return append(dst, n.take(1)...)
	}
	end := bytes.IndexAny(n.rest, " \t\r\n,]}")
	if end < 0 {
		end = len(n.rest)
	}
	return appendJSONScalar(dst, n.take(end))
}

func (n *normaliser) members(dst []byte) []byte {
	type member struct {
		key   string
		value []byte
	}
	var all []member
	for n.next() != '}' {
		key := n.text()
		all = append(all, member{key, n.value(nil)})
	}
	slices.Reverse(all)
	slices.SortStableFunc(all, func(a, b member) int { return cmp.Or(len(a.key)-len(b.key), strings.Compare(a.key, b.key)) })
	for i, m := range slices.CompactFunc(all, func(a, b member) bool { return a.key == b.key }) {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(append(jsontext.AppendString(dst, m.key), ": "...), m.value...)
	}
	return dst
}

func (n *normaliser) text() (text string) {
	end, escaped := 1, false
	for ; n.rest[end] != '"'; end++ {
		if n.rest[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	token := n.take(end + 1)
	if !escaped {
		return string(token[1:end])
	}
	_ = json.Unmarshal(token, &text) // The document is valid.
	return text
}

// appendJSONScalar respells a fraction as MySQL does, unless a double would lose some of it.
func appendJSONScalar(dst, token []byte) []byte {
	var n numeral
	if n.scan(token) != nil || !bytes.ContainsAny(token, ".eE") ||
		len(bytes.Trim(slices.Concat(n.whole, n.fraction), "0")) > 15 || max(n.exponent, -n.exponent)+len(token) > 300 {
		return append(dst, token...)
	}
	v, _ := strconv.ParseFloat(string(token), 64)
	start := len(dst)
	if dst = appendFloat(dst, v, 64); !bytes.ContainsAny(dst[start:], ".e") {
		dst = append(dst, ".0"...)
	}
	return dst
}
