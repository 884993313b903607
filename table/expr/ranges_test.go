package expr

import (
	"fmt"
	"strings"
	"testing"
)

func TestRanges(t *testing.T) {
	scope := newSample().scope
	for _, c := range [][3]string{
		{"n", "(AND (> n 1) (< n 5) (= u 2))", "[2 4]"},
		{"n", "(OR (IN n 9 '3' NULL) (>= 4.4 N))", "[NULL 4] [9 9]"},
		{"n", "(AND (BETWEEN n 1 5) (> n 5))", ""},
		{"n", "(OR (= n 1) (= u 1))", "any"},
		{"n", "(= n 1e18)", "any"},
		{"u", "(> u -1)", "any"},
		{"price", "(> price 1)", "[1.01 NULL]"},
		{"day", "(< day '2024-01-01')", "[NULL 2023-12-31]"},
		{"day", "(< day '2024-01-01 10:00')", "[NULL 2024-01-01]"},
		{"stamp", "(> stamp '2024-01-01')", "[2023-12-31 16:00:01 NULL]"},
		{"(YEAR day)", "(= (YEAR DAY) 2024)", "[2024 2024]"},
		{"ci", "(AND (IN ci 'a' 'A' 'c') (< ci 'C'))", "[a a]"},
		{"ci", "(= ci 0)", "any"},
		{"size", "(> size 'm')", "any"},
	} {
		ranges, limited := scope.Ranges(read(c[1]), read(c[0]))
		var got []string
		for _, r := range ranges {
			got = append(got, fmt.Sprintf("[%s %s]", r.Low, r.High))
		}
		if !limited {
			got = []string{"any"}
		}
		if !strings.EqualFold(strings.Join(got, " "), c[2]) {
			t.Errorf("%s: got %v, want %s", c[1], got, c[2])
		}
	}
}
