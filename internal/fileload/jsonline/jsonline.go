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

// String returns the text of a value that is a JSON string.
func String(value []byte) (text string, ok bool) {
	ok = bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil
	return text, ok
}
