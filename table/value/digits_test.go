package value

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestDigitsAreThoseOfFmt(t *testing.T) {
	check := func(n uint64, least int) bool {
		return string(appendDigits([]byte("x"), n, least)) == fmt.Sprintf("x%0*d", least, n)
	}
	for n := range uint64(10000) {
		if !check(n*10001, 1) {
			t.Fatalf("%d is misspelled", n*10001)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		if !check(rapid.Uint64().Draw(t, "n"), rapid.IntRange(1, 30).Draw(t, "least")) {
			t.Fatal("it is misspelled")
		}
	})
}

func TestEveryDateIsThatOfPackageTime(t *testing.T) {
	var got, want []byte
	for days := int64(-719600); days < 2933000; days++ {
		got, want = appendDate(got[:0], days), time.Unix(days*86400, 0).UTC().AppendFormat(want[:0], time.DateOnly)
		if string(got) != string(want) {
			t.Fatalf("day %d is %s, want %s", days, got, want)
		}
	}
}
