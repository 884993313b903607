package syntax

import (
	"iter"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// Values is the rows of INSERT ... VALUES. They are parsed as they are read,
// so that a long statement takes little more memory than its text.
type Values struct {
	start  scanner
	parsed *Parsed
}

// A Cell is one value of a row. A plain number, string or NULL, which is what
// dumps are made of, has no Node.
type Cell struct {
	Plain    value.Datum
	IsNumber bool
	// Written is a string in the client's character set, if that differs from Plain. A binary column takes these bytes.
	Written string
	Node    *expr.Node
}

// Expr returns the cell as an expression.
func (c Cell) Expr() (*expr.Node, error) {
	switch {
	case c.Node != nil:
		return c.Node, nil
	case c.Plain.IsNull():
		return expr.Null(), nil
	case c.IsNumber:
		return expr.Number(c.Plain.String())
	}
	return stringLiteral(c.Plain.String()), nil
}

// Parse implements participle.Parseable.
func (*Values) Parse(tokens *lexer.PeekingLexer) error {
	if tokens.Peek().Type != rowsToken {
		return participle.NextMatch
	}
	tokens.Next()
	return nil
}

// Rows yields each row, which lasts until the next, or else the mistake that ends them.
func (v *Values) Rows() iter.Seq2[[]Cell, error] {
	return func(yield func([]Cell, error) bool) {
		r := rowReader{scanner: v.start}
		for more := true; more; {
			var err error
			if more, err = r.readRow(); err != nil {
				yield(nil, v.parsed.explain(err))
				return
			}
			more = yield(r.row, nil) && more
		}
	}
}

type rowReader struct {
	scanner
	row []Cell
}

// readRow reads a row and what follows it, and reports whether another comes.
func (r *rowReader) readRow() (more bool, _ error) {
	token, err := r.Next()
	if err == nil && is(&token, "ROW") {
		token, err = r.Next()
	}
	if err != nil {
		return false, err
	}
	if token.Value != "(" {
		return false, mistakeAt(token.Pos.Offset, "expected a row in parentheses")
	}
	r.row = r.row[:0]
	for token.Value != ")" {
		if len(r.row) == table.MaxColumns {
			return false, loaderr.New(loaderr.TooManyColumns, "Too many values in a row: the limit is %d columns", table.MaxColumns)
		}
		if token, err = r.readCell(); err != nil {
			return false, err
		}
	}
	if token, err = r.Next(); err != nil || token.Value == "," {
		return true, err
	}
	if token.Value == ";" {
		token, err = r.Next()
	}
	if err == nil && !token.EOF() {
		err = mistakeAt(token.Pos.Offset, "expected a comma or the end of the statement")
	}
	return false, err
}

// readCell reads a value and returns the comma or parenthesis that ends it.
func (r *rowReader) readCell() (lexer.Token, error) {
	start := r.scanner
	token, err := r.Next()
	if err != nil || token.Value == ")" && len(r.row) == 0 {
		return token, err
	}
	if token.Value == "-" {
		if token, _ = r.Next(); token.Type == numberToken {
			token.Value = "-" + token.Value
		} else {
			token = lexer.Token{}
		}
	} else if is(&token, "_BINARY") {
		if token, _ = r.Next(); token.Type != stringToken {
			token = lexer.Token{}
		}
	}
	if token.Type == numberToken || token.Type == stringToken || token.Value == "NULL" {
		if end, err := r.Next(); err == nil && (end.Value == "," || end.Value == ")") {
			cell := Cell{IsNumber: token.Type == numberToken}
			if token.Type != keywordToken && (!r.Oracle || token.Value != textMark) {
				cell.Plain = value.Of(unmark(token.Value))
			}
			if token.Type == stringToken {
				cell.Written = r.written
			}
			r.row = append(r.row, cell)
			return end, nil
		}
	}
	r.scanner = start
	return r.readExpression()
}

func (r *rowReader) readExpression() (lexer.Token, error) {
	source := cellLexer{scanner: &r.scanner}
	tokens, err := lexer.Upgrade(&source)
	if err != nil {
		return source.end, err
	}
	p := newParser(tokens)
	r.row = append(r.row, Cell{Node: p.expression()})
	if !p.Peek().EOF() || source.end.EOF() {
		p.fail("expected a comma or a closing parenthesis")
	}
	return source.end, p.err
}

// A cellLexer ends where a value of a row does.
type cellLexer struct {
	scanner      *scanner
	depth, count int
	end          lexer.Token
}

func (l *cellLexer) Next() (lexer.Token, error) {
	token, err := l.scanner.Next()
	switch l.count++; {
	case l.count > maxTokens:
		return token, errTooLarge()
	case token.EOF(), l.depth == 0 && (token.Value == "," || token.Value == ")"):
		l.end = token
		return lexer.EOFToken(token.Pos), err
	case token.Value == "(":
		if l.depth++; l.depth > maxNesting {
			return token, mistakeAt(token.Pos.Offset, tooDeep)
		}
	case token.Value == ")":
		l.depth--
	}
	return token, err
}
