package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/directload/directload/table/value"
)

// String spells n in MySQL mode for a message, with LOAD DATA's variables as they are written.
func (n *Node) String() string { return n.In(Notation{variables: true}) }

// SQL spells n so that it parses back in either mode. Every name is a column's, even one that starts with @.
func (n *Node) SQL(oracle bool) string { return n.In(Notation{Oracle: oracle}) }

// A Notation is the settings under which text will be parsed.
type Notation struct {
	Oracle, NoBackslashEscapes bool
	variables                  bool
}

// In is SQL for a reader with the given settings.
func (n *Node) In(notation Notation) string {
	oracle, variables := notation.Oracle, notation.variables
	args, operands := make([]string, len(n.Args)), make([]string, len(n.Args))
	for i, arg := range n.Args {
		if args[i] = arg.In(notation); arg.isOperator() {
			operands[i] = "(" + args[i] + ")"
		} else {
			operands[i] = args[i]
		}
	}
	switch count := len(args); {
	case n.Op == OpColumn && oracle:
		return enclose(n.Name, `"`)
	case n.Op == OpColumn && (!variables || !strings.HasPrefix(n.Name, "@")):
		return enclose(n.Name, "`")
	case n.Op == OpColumn:
		return n.Name
	case n.Op == OpLiteral:
		return n.literalSQL(notation)
	case n.Op == OpCount && count == 0:
		return "COUNT(*)"
	case n.Op == OpCountDistinct:
		return "COUNT(DISTINCT " + strings.Join(args, ", ") + ")"
	case n.Op == OpCase:
		return caseSQL(args)
	case n.Op == OpCast && count == 1 && n.Type.Kind == value.KindLongText && n.Type.Collation != value.Exact:
		return "(" + operands[0] + " COLLATE " + n.Type.Collation.String() + ")"
	case n.Op == OpCast && count == 1:
		return "CAST(" + args[0] + " AS " + castTarget(n.Type, oracle) + ")"
	case (n.Op == "DATE_ADD" || n.Op == "DATE_SUB") && count == 3:
		return fmt.Sprintf("%s(%s, INTERVAL %s %s)", n.Op, args[0], operands[1], n.Args[2].Value)
	case n.Op == "EXTRACT" && count == 2:
		return fmt.Sprintf("EXTRACT(%s FROM %s)", n.Args[0].Value, args[1])
	case trimSides[n.Op] != "" && count == 2 && (!oracle || n.Op == "TRIM"):
		return fmt.Sprintf("TRIM(%s %s FROM %s)", trimSides[n.Op], operands[1], args[0])
	case n.isOperator() && count > 0:
		return operatorSQL(n.Op, operands)
	}
	return n.Op + "(" + strings.Join(args, ", ") + ")"
}

var (
	trimSides = map[string]string{"TRIM": "BOTH", "LTRIM": "LEADING", "RTRIM": "TRAILING"}
	operators = []string{
		"+", "-", "*", "/", "DIV", "%", "=", "<=>", "<>", "<", "<=", ">", ">=", "AND", "OR", "XOR", "NOT",
		"&", "|", "^", "~", "<<", ">>", "||", OpNegate, OpIsNull, OpIsTrue, OpIsFalse, OpIn, OpBetween, OpLike, OpRegexp,
	}
)

func (n *Node) isOperator() bool { return slices.Contains(operators, n.Op) }

func enclose(text, quote string) string {
	return quote + strings.ReplaceAll(text, quote, quote+quote) + quote
}

func operatorSQL(op string, operands []string) string {
	switch {
	case op == OpNegate:
		return "-(" + operands[0] + ")"
	case op == "NOT" || op == "~":
		return op + " " + operands[0]
	case op == OpIn:
		return operands[0] + " IN (" + strings.Join(operands[1:], ", ") + ")"
	case op == OpBetween:
		return operands[0] + " BETWEEN " + strings.Join(operands[1:], " AND ")
	case op == OpLike:
		return operands[0] + " LIKE " + strings.Join(operands[1:], " ESCAPE ")
	case len(operands) == 1:
		return operands[0] + " " + op
	}
	return strings.Join(operands, " "+op+" ")
}

func caseSQL(args []string) string {
	sql := "CASE"
	for ; len(args) >= 2; args = args[2:] {
		sql += " WHEN " + args[0] + " THEN " + args[1]
	}
	if len(args) == 1 {
		sql += " ELSE " + args[0]
	}
	return sql + " END"
}

func (n *Node) literalSQL(notation Notation) string {
	text := n.Value.String()
	switch class := n.Type.Class(); {
	case n.Value.IsNull(), class == value.ClassDecimal, class == value.ClassInteger && n.Type.Kind != value.KindBit:
		return text
	case class == value.ClassFloat && strings.Contains(text, "e"):
		return text
	case class == value.ClassFloat:
		return text + "e0"
	case class == value.ClassBytes, class == value.ClassInteger:
		return fmt.Sprintf("X'%x'", text)
	case class == value.ClassDate, n.Type.Kind == value.KindOracleDate && !strings.Contains(text, ":"):
		return "DATE " + enclose(text, "'")
	case n.Type.Kind == value.KindDatetime, n.Type.Kind == value.KindOracleTimestamp:
		return "TIMESTAMP " + enclose(text, "'")
	case class != value.ClassText:
		return "CAST(" + enclose(text, "'") + " AS " + castTarget(n.Type, notation.Oracle) + ")"
	case notation.Oracle, notation.NoBackslashEscapes:
		return enclose(text, "'")
	}
	return enclose(literalEscapes.Replace(text), "'")
}

var literalEscapes = strings.NewReplacer(`\`, `\\`, "\x00", `\0`, "\n", `\n`, "\r", `\r`)

func castTarget(t value.Type, oracle bool) string {
	length := ""
	if t.Length > 0 {
		length = fmt.Sprintf("(%d)", t.Length)
	}
	switch class := t.Class(); {
	case oracle, t.Kind == value.KindYear, t.Kind == value.KindJSON:
	case class == value.ClassInteger && t.Unsigned:
		return "UNSIGNED"
	case class == value.ClassInteger:
		return "SIGNED"
	case class == value.ClassText:
		return "CHAR" + length
	case class == value.ClassBytes:
		return "BINARY" + length
	}
	return strings.ToUpper(t.String())
}
