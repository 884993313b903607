package table_test

import (
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/directload/directload/table"
)

func TestASeriesStepsAsExactArithmeticDoes(t *testing.T) {
	number := rapid.OneOf(rapid.Int64Range(-9, 9), rapid.Int64(), rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64}))
	rapid.Check(t, func(t *rapid.T) {
		least := number.Filter(func(n int64) bool { return n < math.MaxInt64 }).Draw(t, "min")
		most := rapid.Int64Min(least+1).Draw(t, "max")
		start := rapid.Int64Range(least, most).Draw(t, "start")
		s, err := table.Series{Increment: number.Draw(t, "increment"), Min: &least, Max: &most, Start: &start, Cycle: rapid.Bool().Draw(t, "cycle")}.Complete()
		if err != nil {
			t.Fatal(err)
		}
		want := big.NewInt(start)
		for n := range uint64(30) {
			ended := !want.IsInt64() || want.Int64() < least || want.Int64() > most
			if (n == s.Len()) != (ended && !s.Cycle) {
				t.Fatalf("Len is %d, and step %d reaches %v", s.Len(), n, want)
			}
			switch {
			case ended && !s.Cycle:
				return
			case ended && s.Increment > 0:
				want.SetInt64(least)
			case ended:
				want.SetInt64(most)
			}
			if got := s.At(n); got != want.Int64() {
				t.Fatalf("step %d is %d, want %v", n, got, want)
			}
			want.Add(want, big.NewInt(s.Increment))
		}
	})
}
