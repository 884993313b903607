package expr

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/directload/directload/table/value"
)

var (
	tokens = regexp.MustCompile(`[()]|'[^']*'|[^\s()]+`)
	casts  = map[string]value.Type{
		":signed": value.Int64, ":unsigned": value.Uint64, ":char": value.String, ":date": value.Date, ":binary": value.Bytes,
		":bin":     {Kind: value.KindLongText, Collation: value.Bin},
		":decimal": value.Decimal(5, 2), ":datetime": {Kind: value.KindDatetime}, ":time": {Kind: value.KindTime}, ":year": {Kind: value.KindYear},
	}
)

// read builds a tree from prefix notation, such as (+ n (:signed '2')). A dot in an operator stands for a space.
func read(text string) *Node {
	stack := []*Node{{}}
	list := tokens.FindAllString(text, -1)
	for i := 0; i < len(list); i++ {
		var n *Node
		switch token := list[i]; {
		case token == "(":
			i++
			call := Call(strings.ReplaceAll(list[i], ".", " "))
			if to, ok := casts[list[i]]; ok {
				call = &Node{Op: OpCast, Type: to}
			}
			stack = append(stack, call)
			continue
		case token == ")":
			n, stack = stack[len(stack)-1], stack[:len(stack)-1]
		case token == "NULL":
			n = Null()
		case token[0] == '\'':
			n = Text(token[1 : len(token)-1])
		default:
			if n, _ = Number(token); n == nil {
				n = Column(token)
			}
		}
		stack[len(stack)-1].Args = append(stack[len(stack)-1].Args, n)
	}
	return stack[0].Args[0]
}

// A sample is columns of three rows.
type sample struct {
	scope  Scope
	arrays []arrow.Array
}

func (s *sample) add(name string, typ value.Type, texts ...string) {
	data := make([]value.Datum, len(texts))
	for i, text := range texts {
		if text != "NULL" {
			data[i] = value.Of(text)
		}
	}
	a, err := typ.Array(data...)
	if err != nil {
		panic(err)
	}
	s.scope.Inputs, s.arrays = append(s.scope.Inputs, Input{name, typ}), append(s.arrays, a)
}

func newSample() *sample {
	s := &sample{scope: Scope{Now: time.Date(2024, 1, 31, 22, 0, 0, 5e8, time.UTC)}}
	s.scope.Options.Zone = time.FixedZone("", 8*3600)
	s.add("n", value.Int64, "-7", "NULL", "9223372036854775807")
	s.add("u", value.Uint64, "0", "18446744073709551615", "5")
	s.add("price", value.Decimal(15, 2), "19.99", "-0.05", "NULL")
	s.add("wide", value.Decimal(40, 10), "-123456789012345678901234567890.5", "1", "0")
	s.add("ci", value.Type{Kind: value.KindVarchar, Length: 9, Collation: value.GeneralCI}, "Éa ", "b", "NULL")
	s.add("bin", value.Type{Kind: value.KindVarchar, Length: 9, Collation: value.Bin}, "ea", "B", "")
	s.add("@v", value.String, "12", "", "x")
	s.add("day", value.Date, "2024-01-31", "1969-12-31", "NULL")
	s.add("stamp", value.Type{Kind: value.KindTimestamp}, "2023-12-31 20:00:00", "1970-01-01 00:00:01", "NULL")
	s.add("size", value.Type{Kind: value.KindEnum, Members: []string{"s", "m"}, Collation: value.GeneralCI}, "m", "s", "NULL")
	s.add("bits", value.Type{Kind: value.KindBit, Length: 8}, "8", "\x00", "NULL")
	return s
}

// results spells the value or the error number of each row.
func (s *sample) results(t rapid.TB, p *Program, rows int) string {
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer mem.AssertSize(t, 0)
	a, bad := p.Eval(mem, s.arrays, rows)
	defer a.Release()
	if !arrow.TypeEqual(a.DataType(), p.Type().Arrow()) || p.Type().Check() != nil {
		t.Errorf("the result is %s, but the type is %s", a.DataType(), p.Type())
	}
	texts := make([]string, rows)
	for i := range texts {
		if texts[i] = "NULL"; a.IsValid(i) {
			texts[i] = string(p.Type().Formatter(a, s.scope.Options)(nil, i))
		}
	}
	for _, b := range bad {
		texts[b.Row] = fmt.Sprintf("E%d", b.Err.Code) + strings.TrimPrefix(texts[b.Row], "NULL")
	}
	return strings.Join(texts, "|")
}

// check runs lines of the form "expression => results". With one result the expression reads no column.
func (s *sample) check(t *testing.T, cases string) {
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		text, want, _ := strings.Cut(strings.TrimRight(line, "\n"), " => ")
		p, err := Compile(read(text), s.scope)
		if err != nil {
			if !strings.HasPrefix(want, "refused: ") || !strings.Contains(err.Error(), want[len("refused: "):]) {
				t.Errorf("%s: got %v, want %s", text, err, want)
			}
		} else if got := s.results(t, p, 1+strings.Count(want, "|")); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
