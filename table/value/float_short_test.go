package value

import (
	"math"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"pgregory.net/rapid"
)

func TestShortDoublesReadAsStrconvReadsThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{0,9}\.{0,2}[0-9]{0,9}`).Draw(t, "text")
		want, wantErr := strconv.ParseFloat(text, 64)
		a, err := Float64.Array(Of(text))
		if (err == nil) != (wantErr == nil) || err == nil && math.Float64bits(a.(*array.Float64).Value(0)) != math.Float64bits(want) {
			t.Fatalf("got %v, %v; want %v, %v", a, err, want, wantErr)
		}
	})
}
