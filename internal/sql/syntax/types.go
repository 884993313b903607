package syntax

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/directload/directload/table/value"
)

// A Type is the type of a column, not yet checked, and with no collation.
type Type struct {
	value.Type
	// Serial stands for NOT NULL AUTO_INCREMENT UNIQUE.
	Serial bool
}

// Parse implements participle.Parseable.
func (t *Type) Parse(tokens *lexer.PeekingLexer) error {
	p := newParser(tokens)
	if t.Serial = !p.oracle && p.accept("SERIAL"); t.Serial {
		t.Type = value.Uint64
	} else {
		t.Type = p.columnType()
	}
	return p.err
}

// longSpellings are types of several words. A phrase comes before those that it starts with.
var longSpellings = [][2]string{
	{"DOUBLE PRECISION", "DOUBLE"}, {"CHARACTER VARYING", "VARCHAR"}, {"CHAR VARYING", "VARCHAR"},
	{"NATIONAL VARCHAR", "VARCHAR"}, {"NATIONAL CHAR", "CHAR"},
	{"LONG VARBINARY", "MEDIUMBLOB"}, {"LONG VARCHAR", "MEDIUMTEXT"}, {"LONG", "MEDIUMTEXT"},
}

func (p *parser) typeName() string {
	for _, spelling := range longSpellings {
		if p.accept(strings.Fields(spelling[0])...) {
			return spelling[1]
		}
	}
	name := p.word()
	if name == "" || name != "SET" && p.Peek().Type != identToken {
		p.fail("expected a type")
	}
	p.Next()
	return name
}

func (p *parser) columnType() value.Type {
	name := p.typeName()
	var args []int
	var members []string
	var inChars bool
	if name == "ENUM" || name == "SET" {
		for p.expect("("); len(members) == 0 || p.accept(","); {
			members = append(members, strings.TrimRight(p.take(stringToken, "a member in quotes"), " "))
		}
		p.expect(")")
	} else if p.accept("(") {
		args, inChars = p.typeArguments()
	}
	if p.oracle {
		name, args = p.oracleType(name, args, inChars)
	}
	t, err := value.Named(name, args...)
	p.check(err)
	t.Members = members
	for numeric := t.Class() <= value.ClassFloat; numeric; {
		unsigned := p.accept("UNSIGNED") || p.accept("ZEROFILL")
		t.Unsigned = t.Unsigned || unsigned && t.Kind != value.KindYear && t.Kind != value.KindBit
		numeric = unsigned || p.accept("SIGNED")
	}
	return t
}

const oracleDigits = 38

func (p *parser) typeArguments() (args []int, inChars bool) {
	defer p.expect(")")
	if p.oracle && p.accept("*") {
		if p.sees(")") {
			return nil, false
		}
		args = append(args, oracleDigits)
	} else {
		args = append(args, p.integer())
	}
	if p.accept(",") {
		if p.sees("-") {
			p.check(NotSupported("A negative scale"))
		}
		return append(args, p.integer()), false
	}
	return args, p.oracle && !p.accept("BYTE") && p.accept("CHAR")
}

// oracleType gives the kind that a name means in Oracle mode.
func (p *parser) oracleType(name string, args []int, inChars bool) (string, []int) {
	kind := value.Kind(name)
	switch name {
	case "INT", "INTEGER", "SMALLINT", "DECIMAL", "DEC", "NUMERIC":
		if kind = value.KindNumber; len(args) == 0 {
			args = []int{oracleDigits}
		}
	case "FLOAT", "REAL":
		kind, args = value.KindNumber, nil
	case "VARCHAR", "VARCHAR2":
		if kind = value.KindVarchar2; inChars {
			kind = value.KindVarchar
		}
	case "CHAR", "CHARACTER", "NCHAR":
		if kind = value.KindPaddedChar; inChars || name == "NCHAR" {
			p.check(NotSupported("A CHAR that counts characters (use VARCHAR2(n CHAR))"))
		}
	case "NCLOB":
		kind = value.KindLongText
	case "BLOB":
		kind = value.KindLongBlob
	case "DATE":
		kind = value.KindOracleDate
	case "TIMESTAMP":
		if kind = value.KindOracleTimestamp; p.accept("WITH", "LOCAL", "TIME", "ZONE") {
			kind, args = value.KindTimestamp, append(args, 6)
		} else if p.sees("WITH", "TIME", "ZONE") {
			p.check(NotSupported("TIMESTAMP WITH TIME ZONE"))
		}
	}
	return string(kind), args
}

// Type spells a type so that the dialect reads it back, without its collation.
func (d Dialect) Type(t value.Type) string {
	if len(t.Members) > 0 {
		members := slices.Clone(t.Members)
		for i, member := range members {
			members[i] = d.Text(member)
		}
		return strings.ToLower(string(t.Kind)) + "(" + strings.Join(members, ",") + ")"
	}
	if !d.Oracle {
		return t.String()
	}
	switch t.Kind {
	case value.KindVarchar:
		return fmt.Sprintf("VARCHAR2(%d CHAR)", t.Length)
	case value.KindVarbinary:
		return fmt.Sprintf("RAW(%d)", t.Length)
	case value.KindLongText:
		return "CLOB"
	case value.KindLongBlob:
		return "BLOB"
	case value.KindFloat, value.KindDouble:
		return "BINARY_" + strings.ToUpper(t.String())
	case value.KindOracleTimestamp:
		return fmt.Sprintf("TIMESTAMP(%d)", t.Scale)
	case value.KindTimestamp:
		return fmt.Sprintf("TIMESTAMP(%d) WITH LOCAL TIME ZONE", t.Scale)
	}
	return strings.ToUpper(t.String())
}
