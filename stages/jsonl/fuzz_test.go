package jsonl_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/directload/directload/internal/testkit"
)

func FuzzLinesAreObjectsOrRejected(f *testing.F) {
	f.Add(`{"id":1,"name":"a\"\\\/\n\u00e9\ud83d\ude00","doc":{"b":[1,"}"],"a":null},"raw":"\/w=="}`+"\r\n{}\n", uint8(7))
	f.Add(` { " NAME " : 12.50e-3 , "i\u0064" : true , "other" : [{}] } `+"\n[1]\n{\"id\":\n\n{\"doc\":\tnull}", uint8(200))
	f.Fuzz(func(t *testing.T, text string, chunk uint8) {
		text = text[:min(len(text), 900)]
		rows, rejected, err := decode(t, "in", text, lenient, 1000)
		testkit.Check(t, err)
		cutRows, cutRejected, err := decode(t, "in", text, lenient, 1+int(chunk))
		if err != nil || !slices.Equal(rows, cutRows) || !slices.Equal(rejected, cutRejected) {
			t.Fatalf("whole: %q %q; in chunks: %q %q, %v", rows, rejected, cutRows, cutRejected, err)
		}
		lines := 0
		for i, line := range strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n") {
			if line = strings.Trim(line, " \t\r"); line == "" {
				continue
			}
			lines++
			isObject := line[0] == '{' && json.Valid([]byte(line))
			refused := slices.ContainsFunc(rejected, func(r string) bool { return strings.HasPrefix(r, fmt.Sprint(i+1, ":")) })
			// Half a surrogate pair, bytes that are not UTF-8 and deep nesting pass the standard library.
			plain := !strings.Contains(strings.ToLower(line), `\ud`) && strings.ToValidUTF8(line, "") == line && strings.Count(line, "[")+strings.Count(line, "{") < 100
			if !isObject && !refused || isObject && plain && slices.Contains(rejected, fmt.Sprint(i+1, ":3140")) {
				t.Fatalf("line %d, %q, is an object: %v; the rejected are %q", i+1, line, isObject, rejected)
			}
		}
		if len(rows)+len(rejected) != lines {
			t.Fatalf("%d lines gave %q and %q", lines, rows, rejected)
		}
	})
}
