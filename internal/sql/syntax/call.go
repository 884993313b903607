package syntax

import (
	"strings"

	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

var (
	reservedFunctions = wordSet("LEFT RIGHT MOD INSERT")
	aggregates        = wordSet("COUNT SUM MIN MAX AVG")
)

// call reads the parentheses that follow the name of a function.
func (p *parser) call(name string) *expr.Node {
	p.open()
	defer p.expect(")")
	switch name {
	case "CAST":
		operand := p.expression()
		p.expect("AS")
		return expr.Cast(operand, p.castType())
	case "CONVERT":
		return p.convert()
	case "EXTRACT":
		unit := p.unit()
		p.expect("FROM")
		return expr.Call(name, unit, p.expression())
	case "TIMESTAMPDIFF", "TIMESTAMPADD":
		unit := p.unit()
		p.expect(",")
		return expr.Call(name, append([]*expr.Node{unit}, p.list()...)...)
	case "DATE_ADD", "DATE_SUB", "ADDDATE", "SUBDATE":
		return p.dateArithmetic(name)
	case "GROUP_CONCAT", "LISTAGG":
		p.check(NotSupported("Function " + name)) // Its own syntax would be the error otherwise.
	case "TRIM":
		return p.trim()
	case "POSITION":
		part := p.above(bindsComparison)
		p.expect("IN")
		return expr.Call("LOCATE", part, p.expression())
	}
	if aggregates[name] {
		return p.aggregate(name)
	}
	if p.sees(")") {
		return expr.Call(name)
	}
	args := p.list()
	if (name == "SUBSTRING" || name == "SUBSTR") && len(args) == 1 && p.accept("FROM") {
		if args = append(args, p.expression()); p.accept("FOR") {
			args = append(args, p.expression())
		}
	}
	return expr.Call(name, args...)
}

func (p *parser) aggregate(name string) *expr.Node {
	if name == "COUNT" && p.accept("*") {
		return expr.Call(name)
	}
	if !p.accept("ALL") && p.accept("DISTINCT") && name != "MIN" && name != "MAX" {
		name += " DISTINCT"
	}
	return expr.Call(name, p.list()...)
}

func (p *parser) convert() *expr.Node {
	operand := p.expression()
	if !p.accept("USING") {
		p.expect(",")
		return expr.Cast(operand, p.castType())
	}
	return expr.Cast(operand, p.inCharset(value.String))
}

func (p *parser) dateArithmetic(name string) *expr.Node {
	date, back := p.expression(), strings.Contains(name, "SUB")
	p.expect(",")
	if p.accept("INTERVAL") {
		return p.shiftedDate(back, date)
	}
	if strings.HasPrefix(name, "DATE_") {
		p.fail("expected INTERVAL")
	}
	return expr.Call("DATE_"+name[:3], date, p.expression(), expr.Text("DAY"))
}

func (p *parser) trim() *expr.Node {
	op, sided := map[string]string{"BOTH": "TRIM", "LEADING": "LTRIM", "TRAILING": "RTRIM"}[p.word()]
	if !sided {
		op = "TRIM"
	} else if p.Next(); p.accept("FROM") {
		return expr.Call(op, p.expression())
	}
	first := p.expression()
	if !sided && !p.sees("FROM") {
		return expr.Call(op, first)
	}
	p.expect("FROM")
	return expr.Call(op, p.expression(), first)
}

func (p *parser) castType() value.Type {
	if p.oracle {
		return p.checked(p.columnType())
	}
	switch word := p.word(); {
	case word == "SIGNED" || word == "UNSIGNED":
		if p.Next(); !p.accept("INTEGER") {
			p.accept("INT")
		}
		return value.Type{Kind: value.KindBigInt, Unsigned: word == "UNSIGNED"}
	case word == "BINARY" && p.second().Value != "(":
		p.Next()
		return value.Bytes
	case word == "CHAR" || word == "NCHAR":
		p.Next()
		t := value.String
		if p.accept("(") {
			t.Kind, t.Length = value.KindVarchar, p.integer()
			p.expect(")")
		}
		if p.accept("CHARACTER", "SET") || p.accept("CHARSET") {
			t = p.inCharset(t)
		}
		return p.checked(t)
	}
	return p.checked(p.columnType())
}

func (p *parser) checked(t value.Type) value.Type {
	if p.err == nil {
		p.check(t.Check())
	}
	return t
}

// inCharset reads the character set of a conversion to the text type t.
func (p *parser) inCharset(t value.Type) value.Type {
	charset := unmark(p.Next().Value)
	switch upper := strings.ToUpper(charset); {
	case upper == "BINARY":
		return value.Bytes
	case !textIntroducers["_"+upper]:
		p.check(NotSupported("Conversion to a character set other than utf8mb4 or binary"))
	}
	return t
}
