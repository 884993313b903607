package infer

import (
	"regexp"
	"slices"

	"github.com/directload/directload/internal/fileload/jsonline"
	"github.com/directload/directload/internal/fileload/spelling"
	"github.com/directload/directload/table/value"
)

// Plain is Column for values that will be read as SQL reads them, with no convention.
func Plain(values []string) value.Type {
	t := Column(values, spelling.Convention{Mark: '.'}).Type
	unreadable := func(v string) bool {
		_, err := t.Array(value.Of(v))
		return err != nil
	}
	if slices.ContainsFunc(values, unreadable) {
		return value.String
	}
	return t
}

// bareExponent would make a number look like a code, which in JSON it cannot be.
var bareExponent = regexp.MustCompile(`[eE](\d)`)

// JSON returns the type for values as JSON spells them. Strings stay text unless all are dates.
func JSON(values []string) value.Type {
	var texts, scalars []string
	for _, v := range values {
		if text, ok := jsonline.String([]byte(v)); ok {
			texts = append(texts, text)
		} else if v[0] == '{' || v[0] == '[' {
			return value.JSON
		} else if v != "null" {
			scalars = append(scalars, bareExponent.ReplaceAllString(v, "e+$1"))
		}
	}
	if texts == nil {
		return Column(scalars, spelling.Convention{Mark: '.'}).Type
	}
	if t := Plain(texts); scalars == nil && spelling.IsDate(t.Class()) {
		return t
	}
	return value.String
}
