package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// The operators that only a statement or a session can give a meaning.
const (
	// OpUserVariable and OpSystemVariable have a Name in lower case, without the at signs.
	OpUserVariable   = "@"
	OpSystemVariable = "@@"
	// OpQualified is the column Name of the table whose name is the Value.
	OpQualified = "."
	// OpNextValue and OpCurrentValue read the sequence Name of the database whose name is the Value, if that is not NULL.
	OpNextValue    = "NEXTVAL"
	OpCurrentValue = "CURRVAL"
	// OpRow is a list of values in parentheses.
	OpRow      = "ROW"
	OpDefault  = "DEFAULT"
	OpMaxValue = "MAXVALUE"
)

// An Expr is an expression.
type Expr struct {
	Node     *expr.Node
	from, to int
}

// Parse implements participle.Parseable.
func (e *Expr) Parse(tokens *lexer.PeekingLexer) error {
	p := newParser(tokens)
	e.from = p.Peek().Pos.Offset
	e.Node = p.expression()
	e.to = p.Peek().Pos.Offset
	return p.err
}

// An Operand is an expression that stops before NOT, COLLATE and comparisons, as a column's default must.
type Operand struct{ Node *expr.Node }

// Parse implements participle.Parseable.
func (o *Operand) Parse(tokens *lexer.PeekingLexer) error {
	p := newParser(tokens)
	o.Node = p.above(bindsCollate)
	return p.err
}

// How tightly operators bind, loosest first.
const (
	bindsOr = iota + 1
	bindsXor
	bindsAnd
	bindsNot
	bindsComparison
	bindsCollate
	bindsBitOr
	bindsBitAnd
	bindsShift
	bindsSum
	bindsProduct
	bindsBitXor
	bindsPrefix
)

var infix = map[string]int{
	"OR": bindsOr, "XOR": bindsXor, "AND": bindsAnd,
	"=": bindsComparison, "<=>": bindsComparison, "<>": bindsComparison, "<": bindsComparison, "<=": bindsComparison, ">": bindsComparison, ">=": bindsComparison,
	"|": bindsBitOr, "&": bindsBitAnd, "<<": bindsShift, ">>": bindsShift,
	"+": bindsSum, "-": bindsSum, "||": bindsSum,
	"*": bindsProduct, "/": bindsProduct, "DIV": bindsProduct, "%": bindsProduct, "^": bindsBitXor,
}

var (
	synonyms   = map[string]string{"&&": "AND", "!=": "<>", "MOD": "%", "RLIKE": "REGEXP"}
	predicates = wordSet("IS NOT IN BETWEEN LIKE REGEXP")
)

func (p *parser) operator() string {
	word := p.word()
	if usual, ok := synonyms[word]; ok {
		return usual
	}
	return word
}

func (p *parser) expression() *expr.Node { return p.above(0) }

// above reads an expression whose operators all bind more tightly than floor.
func (p *parser) above(floor int) *expr.Node {
	if p.nesting++; p.nesting > maxNesting {
		p.fail(tooDeep)
	}
	defer func() { p.nesting-- }()
	left := p.prefixed()
	for {
		switch op := p.operator(); {
		case infix[op] > floor:
			p.Next()
			left = p.binary(op, left)
		case predicates[op] && bindsComparison > floor:
			left = p.predicate(left)
		case op == "COLLATE" && bindsCollate > floor:
			p.Next()
			collation, err := value.CollationNamed(unmark(p.Next().Value))
			p.check(err)
			left = expr.Cast(left, value.Type{Kind: value.KindLongText, Collation: collation})
		default:
			return left
		}
		p.countOperators(1)
	}
}

func (p *parser) countOperators(n int) {
	if p.operators += n; p.operators > maxOperators {
		p.fail(fmt.Sprintf("an expression can have at most %d operators", maxOperators))
	}
}

func (p *parser) binary(op string, left *expr.Node) *expr.Node {
	if (op == "+" || op == "-") && p.accept("INTERVAL") {
		return p.shiftedDate(op == "-", left)
	}
	return expr.Call(op, left, p.above(infix[op]))
}

// shiftedDate reads the amount and unit that follow INTERVAL.
func (p *parser) shiftedDate(back bool, date *expr.Node) *expr.Node {
	op := "DATE_ADD"
	if back {
		op = "DATE_SUB"
	}
	return expr.Call(op, date, p.expression(), p.unit())
}

func (p *parser) unit() *expr.Node {
	return expr.Text(strings.ToUpper(p.take(identToken, "a unit such as DAY")))
}

func (p *parser) predicate(left *expr.Node) *expr.Node {
	if p.accept("IS") {
		return p.truthTest(left)
	}
	negated := p.accept("NOT")
	node := expr.Call(p.operator(), left)
	if !predicates[node.Op] || node.Op == "IS" || node.Op == "NOT" {
		p.fail("expected IN, BETWEEN, LIKE or REGEXP")
	}
	p.Next()
	if node.Op == "IN" {
		node.Args = append(node.Args, p.parenthesized()...)
		return negate(negated, node)
	}
	node.Args = append(node.Args, p.above(bindsComparison))
	if node.Op == "BETWEEN" {
		p.expect("AND")
	}
	if node.Op == "BETWEEN" || node.Op == "LIKE" && p.accept("ESCAPE") {
		node.Args = append(node.Args, p.above(bindsComparison))
	}
	return negate(negated, node)
}

func (p *parser) truthTest(left *expr.Node) *expr.Node {
	negated := p.accept("NOT")
	switch word := p.word(); word {
	case "NULL", "TRUE", "FALSE", "UNKNOWN":
		p.Next()
		return negate(negated, expr.Call("IS "+strings.Replace(word, "UNKNOWN", "NULL", 1), left))
	}
	p.fail("expected NULL, TRUE or FALSE")
	return left
}

func negate(negated bool, node *expr.Node) *expr.Node {
	if negated {
		return expr.Call("NOT", node)
	}
	return node
}

func (p *parser) prefixed() *expr.Node {
	switch {
	case p.accept("NOT"):
		return expr.Call("NOT", p.above(bindsNot))
	case p.accept("!"):
		return expr.Call("NOT", p.above(bindsPrefix))
	case p.accept("~"):
		return expr.Call("~", p.above(bindsPrefix))
	case p.accept("+"):
		return p.above(bindsPrefix)
	case p.accept("-"):
		if p.Peek().Type == numberToken {
			return p.number("-" + p.Next().Value)
		}
		return expr.Call(expr.OpNegate, p.above(bindsPrefix))
	case !p.oracle && p.accept("BINARY"):
		return expr.Cast(p.above(bindsPrefix), value.Bytes)
	case p.accept("INTERVAL"):
		node := p.shiftedDate(false, nil)
		p.expect("+")
		node.Args[0] = p.above(bindsSum)
		return node
	}
	return p.primary()
}

// parenthesized reads one or more expressions between parentheses.
func (p *parser) parenthesized() []*expr.Node {
	p.open()
	defer p.expect(")")
	return p.list()
}

// open consumes an opening parenthesis that starts no subquery.
func (p *parser) open() {
	if p.expect("("); p.sees("SELECT") || p.sees("WITH") {
		p.check(NotSupported("A subquery"))
	}
}

func (p *parser) list() []*expr.Node {
	nodes := []*expr.Node{p.expression()}
	for p.accept(",") {
		nodes = append(nodes, p.expression())
	}
	return nodes
}

func (p *parser) primary() *expr.Node {
	if p.err != nil {
		return expr.Null()
	}
	switch token := p.Peek(); token.Type {
	case numberToken:
		return p.number(p.Next().Value)
	case stringToken:
		return p.text()
	case bytesToken:
		return expr.Bytes([]byte(unmark(p.Next().Value)))
	case userVariableToken:
		return &expr.Node{Op: OpUserVariable, Name: unmark(p.Next().Value)}
	case systemVariableToken:
		return &expr.Node{Op: OpSystemVariable, Name: unmark(p.Next().Value)}
	}
	switch word := p.word(); {
	case word == "(":
		nodes := p.parenthesized()
		if len(nodes) > 1 {
			return expr.Call(OpRow, nodes...)
		}
		return nodes[0]
	case p.accept("NULL"):
		return expr.Null()
	case p.accept("TRUE"):
		return p.number("1")
	case p.accept("FALSE"):
		return p.number("0")
	case p.accept(OpDefault), p.accept(OpMaxValue):
		return expr.Call(word)
	case p.accept("CASE"):
		return p.caseBody()
	case p.second().Value == "(" && (p.Peek().Type == identToken && word != "" || reservedFunctions[word]):
		p.Next()
		return p.call(word)
	case p.Peek().Type == identToken:
		return p.named(word)
	}
	p.fail("expected an expression")
	return expr.Null()
}

func (p *parser) number(text string) *expr.Node {
	node, err := expr.Number(text)
	p.check(err)
	return node
}

// text reads a string. In MySQL mode, strings that follow each other are one.
func (p *parser) text() *expr.Node {
	text := p.strings()
	if text == "" && p.oracle {
		return expr.Null()
	}
	return stringLiteral(text)
}

// stringLiteral takes a string that is not UTF-8 for bytes, as old dumps mean it.
func stringLiteral(text string) *expr.Node {
	if !utf8.ValidString(text) {
		return binaryString(text)
	}
	return expr.Text(text)
}

// binaryString is a cast, because a literal of bytes such as X'01' can also stand for a number.
func binaryString(text string) *expr.Node { return expr.Cast(expr.Bytes([]byte(text)), value.Bytes) }

func (p *parser) strings() string {
	var joined strings.Builder
	for more := true; more; more = !p.oracle && p.Peek().Type == stringToken {
		joined.WriteString(unmark(p.Next().Value))
	}
	return joined.String()
}

var (
	bareFunctions       = wordSet("CURRENT_TIMESTAMP CURRENT_DATE CURRENT_TIME LOCALTIME LOCALTIMESTAMP UTC_TIMESTAMP UTC_DATE UTC_TIME CURRENT_USER")
	bareOracleFunctions = wordSet("SYSDATE SYSTIMESTAMP USER ROWNUM")
	textIntroducers     = wordSet("_UTF8MB4 _UTF8MB3 _UTF8 _ASCII")
	datedLiterals       = wordSet("DATE TIME TIMESTAMP")
)

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// named reads what starts with a name and is not a call.
func (p *parser) named(word string) *expr.Node {
	name := unmark(p.Next().Value)
	quoted := p.Peek().Type == stringToken || p.Peek().Type == bytesToken
	switch {
	case quoted && word == "_BINARY":
		return binaryString(p.strings())
	case quoted && textIntroducers[word], quoted && word == "_LATIN1" && isASCII(p.Peek().Value):
		return expr.Text(p.strings())
	case quoted && strings.HasPrefix(word, "_"):
		p.check(NotSupported("A string in the character set " + name[1:]))
	case quoted && datedLiterals[word]:
		return p.datedLiteral(word, p.strings())
	case bareFunctions[word], p.oracle && bareOracleFunctions[word]:
		return expr.Call(word)
	}
	node := expr.Column(name)
	for p.accept(".") {
		if op := p.phrase(OpNextValue, OpCurrentValue); op != "" {
			return &expr.Node{Op: op, Name: node.Name, Value: node.Value}
		}
		node = &expr.Node{Op: OpQualified, Value: value.Of(node.Name), Name: p.take(identToken, "the name of a column")}
	}
	return node
}

// datedLiteral makes DATE '...', TIME '...' or TIMESTAMP '...', which no setting affects.
func (p *parser) datedLiteral(word, text string) *expr.Node {
	_, fraction, _ := strings.Cut(text, ".")
	t := value.Type{Kind: value.KindDatetime, Scale: min(len(fraction), 6)}
	switch {
	case word == "TIME":
		t.Kind = value.KindTime
	case word == "DATE" && p.oracle:
		t = value.Type{Kind: value.KindOracleDate}
	case word == "DATE":
		t = value.Date
	case p.oracle:
		t = value.Type{Kind: value.KindOracleTimestamp, Scale: 6}
	}
	_, err := t.Array(value.Of(text))
	p.check(err)
	return expr.Literal(value.Of(text), t)
}

func (p *parser) caseBody() *expr.Node {
	var subject *expr.Node
	before := p.operators + p.Cursor()
	if !p.sees("WHEN") {
		subject = p.expression()
	}
	// The subject is repeated for each WHEN, and so counts toward the limit each time.
	subjectSize := p.operators + p.Cursor() - before
	node := expr.Call(expr.OpCase)
	for p.expect("WHEN"); p.err == nil; {
		condition := p.expression()
		if subject != nil {
			condition = expr.Call("=", subject, condition)
			p.countOperators(subjectSize)
		}
		p.expect("THEN")
		node.Args = append(node.Args, condition, p.expression())
		if !p.accept("WHEN") {
			break
		}
	}
	otherwise := expr.Null()
	if p.accept("ELSE") {
		otherwise = p.expression()
	}
	p.expect("END")
	node.Args = append(node.Args, otherwise)
	return node
}
