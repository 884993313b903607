package expr

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"pgregory.net/rapid"

	"github.com/directload/directload/table/value"
)

var oddLiterals = strings.Fields(`NULL 0 1 -1 2 70 0.5 -9223372036854775808 18446744073709551615 1e308 -1e-300
	99999999999999999999999999999999999.999999999999999999999999999999 '' 'a' '%Y%m%d' 'YYYY' 'DAY' 'SECOND' 'YEAR' '9999-12-31' '1:2:3' '%a_'`)

func wideSample() *sample {
	s := newSample()
	s.add("f", value.Float32, "-3e38", "0.5", "NULL")
	s.add("number", value.Type{Kind: value.KindNumber}, "1e37", "-1e-38", "0")
	s.add("tiny", value.Decimal(65, 38), "-1e26", "1e-38", "0")
	s.add("raw", value.Bytes, "\xff\x80", "", "1")
	s.add("at", value.Datetime, "0000-01-01", "9999-12-31 23:59:59.999999", "NULL")
	s.add("span", value.Time, "-838:59:59", "0:0:0.5", "NULL")
	s.add("year", value.Type{Kind: value.KindYear}, "0000", "2155", "NULL")
	s.add("tags", value.Type{Kind: value.KindSet, Members: []string{"a", "b"}}, "a,b", "", "NULL")
	s.add("doc", value.JSON, "1", "{}", "NULL")
	return s
}

func drawNode(t *rapid.T, inputs []Input, depth int) *Node {
	switch kind := rapid.IntRange(0, 1+min(depth, 1)*6).Draw(t, "kind"); kind {
	case 0:
		return Column(rapid.SampledFrom(inputs).Draw(t, "column").Name)
	case 1:
		return read(rapid.SampledFrom(oddLiterals).Draw(t, "literal"))
	case 2:
		return Cast(drawNode(t, inputs, depth-1), rapid.SampledFrom(inputs).Draw(t, "type").Type)
	}
	names := slices.Sorted(maps.Keys(functions))
	// rapid favours small numbers, which would starve the later names.
	n := Call(names[rapid.Uint32().Draw(t, "function")*2654435761%uint32(len(names))])
	fn := functions[n.Op]
	for range rapid.IntRange(fn.least, min(fn.most, 4)).Draw(t, "arguments") {
		n.Args = append(n.Args, drawNode(t, inputs, depth-1))
	}
	return n
}

func TestAnyExpressionGivesValidValuesWhateverTheBatch(t *testing.T) {
	whole := wideSample()
	rapid.Check(t, func(rt *rapid.T) {
		whole.scope.Oracle = rapid.Bool().Draw(rt, "oracle")
		n := drawNode(rt, whole.scope.Inputs, 2)
		rt.Log(n)
		p, err := Compile(n, whole.scope)
		if rapid.Bool().Draw(rt, "for a column") {
			p, err = CompileFor(rapid.SampledFrom(whole.scope.Inputs).Draw(rt, "target").Type, n, whole.scope)
		}
		if err != nil {
			return
		}
		result, _ := p.Eval(garbageCollected, whole.arrays, 3)
		var alone []string
		for row := range 3 {
			if _, err := p.Type().Array(p.Type().Datum(result, row)); err != nil {
				rt.Fatalf("row %d is no value of its type: %v", row, err)
			}
			one := sample{scope: whole.scope}
			for _, a := range whole.arrays {
				one.arrays = append(one.arrays, array.NewSlice(a, int64(row), int64(row)+1))
			}
			alone = append(alone, one.results(rt, p, 1))
		}
		if together := whole.results(rt, p, 3); together != strings.Join(alone, "|") {
			rt.Fatalf("together the rows give %q, and alone %q", together, alone)
		}
	})
}
