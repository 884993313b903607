// Package jsonline takes apart single lines of JSON Lines, for samples and reports.
package jsonline

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// A Member is a key of an object, and its value as written.
type Member struct {
	Key   string
	Value json.RawMessage
}

// Members returns those of an object in order, and reports whether the line is one.
func Members(line []byte) (members []Member, ok bool) {
	if line = bytes.TrimSpace(line); !json.Valid(line) || line[0] != '{' {
		return nil, false
	}
	// The line is valid, so decoding cannot fail.
	decoder := json.NewDecoder(bytes.NewReader(line))
	for _, _ = decoder.Token(); decoder.More(); {
		key, _ := decoder.Token()
		m := Member{Key: fmt.Sprint(key)}
		_ = decoder.Decode(&m.Value)
		members = append(members, m)
	}
	return members, true
}

// First returns the first member of an object, of which only the start need be
// there. The value stands in for the real one: [] if that is nested, and else null.
func First(start []byte) (m Member, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(start))
	if brace, _ := decoder.Token(); brace != json.Delim('{') {
		return m, false
	}
	token, _ := decoder.Token()
	m.Key, ok = token.(string)
	m.Value = json.RawMessage("null")
	if token, _ = decoder.Token(); token == json.Delim('{') || token == json.Delim('[') {
		m.Value = json.RawMessage("[]")
	}
	return m, ok
}

// String returns the text of a value that is a JSON string.
func String(value []byte) (text string, ok bool) {
	ok = bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil
	return text, ok
}
