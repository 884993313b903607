package expr

import (
	"fmt"
	"testing"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/table/value"
)

func BenchmarkEval(b *testing.B) {
	const rows = 4096
	var s sample
	add := func(name string, typ value.Type, text func(i int) string) {
		texts := make([]string, rows)
		for i := range texts {
			texts[i] = text(i * 7919 % rows)
		}
		s.add(name, typ, texts...)
	}
	price := func(i int) string { return fmt.Sprintf("%d.%02d", 31*i, i%100) }
	add("price", value.Decimal(15, 2), price)
	add("@price", value.String, price)
	add("@note", value.String, func(i int) string { return " pinto requests special deposits "[:10+i%23] })
	add("@day", value.String, func(i int) string { return fmt.Sprintf("%02d/%02d/%d", 1+i%28, 1+i%12, 1990+i%9) })
	add("day", value.Date, func(i int) string { return fmt.Sprintf("%d-%d-%d", 1990+i%9, 1+i%12, 1+i%28) })
	for _, c := range []struct {
		text string
		to   value.Type
	}{
		{"(CONCAT 'x-' (UPPER (TRIM @note)))", value.Varchar(44)},
		{"(NULLIF @price '')", value.Decimal(15, 2)},
		{"(STR_TO_DATE @day '%d/%m/%Y')", value.Date},
		{"(* price (- 1 0.07))", value.Decimal(15, 2)},
		{"(/ price 3)", value.Decimal(15, 2)},
		{"(* @price 1.1)", value.Decimal(15, 2)},
		{"(* @price 100)", value.Int64},
		{"(YEAR day)", value.Int64},
		{"(TO_DAYS day)", value.Int64},
		{"(AND (> price 50000) (< day '1995-01-01'))", value.Int64},
	} {
		p, err := CompileFor(c.to, read(c.text), s.scope)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(c.text, func(b *testing.B) {
			for b.Loop() {
				a, bad := p.Eval(column.Pool, s.arrays, rows)
				if a.Release(); len(bad) > 0 {
					b.Fatal(bad[0].Err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}
