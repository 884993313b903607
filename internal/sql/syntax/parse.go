// Package syntax reads OceanBase's load dialect, in MySQL mode and Oracle mode.
//
// A [Script] cuts a stream into statements, and [Parse] turns one into a tree.
// Statements are a participle grammar that never backtracks, so a mistake is
// reported where it is. Expressions, types and the rows of VALUES are
// productions written by hand, for precedence and for speed.
package syntax

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/directload/directload/internal/charset"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

// The limits of a statement.
const (
	// MaxStatementSize is the most bytes of a statement.
	MaxStatementSize = 64 << 20
	// maxTokens is the most tokens of a statement, or of one value in the rows of an INSERT.
	maxTokens = 1 << 20
	// maxNesting is the most parentheses, calls and prefixes around an operand.
	maxNesting = 200
	// maxOperators is the most operators of an expression, which bounds the height of its tree.
	maxOperators = 5000
	// maxItems is the most columns, partitions or other items of a list in the
	// grammar, which takes more than a kilobyte for each until it has read them all.
	maxItems = table.MaxOracleLeaves
)

var tooDeep = fmt.Sprintf("an expression can be nested at most %d deep", maxNesting)

// A Dialect is the settings that change how text is read.
type Dialect struct {
	Oracle bool
	// These three are the sql_mode flags of the same names.
	NoBackslashEscapes, ANSIQuotes, PipesAsConcat bool
	// Charset is that of the text.
	Charset *charset.Client
}

const oracleModeName = "oracle"

func (d Dialect) modeName() string {
	if d.Oracle {
		return oracleModeName
	}
	return "mysql"
}

func (d Dialect) quotesNames() bool { return d.Oracle || d.ANSIQuotes }

func (d Dialect) escapesWithin(quote byte) bool {
	return !d.Oracle && !d.NoBackslashEscapes && (quote == '\'' || quote == '"' && !d.ANSIQuotes)
}

// A Parsed is a statement with its hints and its text.
type Parsed struct {
	// Statement has no field set if the text held only comments.
	Statement
	Hints   Hints
	text    string
	dialect Dialect
}

// Parse reads one statement, which may end in a semicolon. A feature that
// directload lacks is loaderr.NotSupported, and any other mistake loaderr.Syntax.
func Parse(text string, dialect Dialect, arguments ...Argument) (*Parsed, error) {
	if len(text) > MaxStatementSize {
		return nil, errTooLarge()
	}
	p := &Parsed{text: text, dialect: dialect}
	source := &statementLexer{scanner: scanner{Dialect: dialect, text: text, arguments: arguments}}
	if len(text) > maxTokens && source.hasTooManyTokens() {
		return nil, errTooLarge()
	}
	tokens, err := lexer.Upgrade(source)
	if err != nil {
		return nil, p.explain(err)
	}
	if tokens.Peek().EOF() {
		return p, nil
	}
	statement, err := grammar().ParseFromLexer(tokens, participle.AllowTrailing(true))
	if err == nil {
		err = expectEnd(tokens)
	}
	if err != nil {
		return nil, p.explain(err)
	}
	p.Statement = *statement
	if p.Insert != nil && p.Insert.Values != nil {
		p.Insert.Values.start, p.Insert.Values.parsed = source.scanner, p
	}
	p.Hints, err = parseHints(source.hints)
	return p, err
}

func expectEnd(tokens *lexer.PeekingLexer) error {
	if tokens.Peek().Value == ";" {
		tokens.Next()
	}
	if !tokens.Peek().EOF() {
		return mistakeAt(tokens.Peek().Pos.Offset, "expected the end of the statement")
	}
	return nil
}

var grammar = sync.OnceValue(func() *participle.Parser[Statement] {
	participle.MaxIterations = maxItems
	return participle.MustBuild[Statement](participle.Lexer(lexicon{}), participle.CaseInsensitive("Ident"), participle.UseLookahead(0))
})

// lexicon names the types of token for the grammar.
type lexicon struct{}

func (lexicon) Symbols() map[string]lexer.TokenType { return tokenTypes }

func (lexicon) Lex(_ string, r io.Reader) (lexer.Lexer, error) {
	text, err := io.ReadAll(r)
	return &statementLexer{scanner: scanner{text: string(text)}}, err
}

// A statementLexer stops at the rows of an INSERT, which are read as they are loaded.
type statementLexer struct {
	scanner
	count                              int
	inserts, afterTable, atRows, ended bool
}

func (l *statementLexer) Next() (lexer.Token, error) {
	if l.atRows {
		token := lexer.Token{Type: rowsToken, Pos: lexer.Position{Offset: l.at}}
		if l.ended {
			token.Type = lexer.EOF
		}
		l.ended = true
		return token, nil
	}
	l.count++
	token, err := l.scanner.Next()
	switch {
	case l.count == 1:
		l.inserts = is(&token, "INSERT") || is(&token, "REPLACE")
	case token.Value == "SELECT" || token.Value == "SET":
		l.inserts = false
	case l.inserts:
		// VALUE is not reserved, so it may also name the table or a column.
		l.atRows = token.Value == "VALUES" || l.afterTable && is(&token, "VALUE") && l.opensRow()
	}
	l.afterTable = l.count > 1 && token.Type == identToken || token.Value == ")"
	return token, err
}

// hasTooManyTokens looks ahead, and keeps no token.
func (l *statementLexer) hasTooManyTokens() bool {
	for ahead := *l; ahead.count <= maxTokens; {
		if token, err := ahead.Next(); err != nil || token.EOF() {
			return false
		}
	}
	return true
}

func (l *statementLexer) opensRow() bool {
	ahead := l.scanner
	next, _ := ahead.Next()
	return next.Value == "("
}

// is reports whether a token is the keyword or symbol given in upper case.
func is(token *lexer.Token, word string) bool {
	return token.Value == word || token.Type == identToken && strings.EqualFold(token.Value, word)
}

func errTooLarge() error {
	return loaderr.New(loaderr.StatementTooLarge, "The statement is too large: the limits are %d MiB and, outside VALUES, %d words and symbols; use LOAD DATA, or several statements",
		MaxStatementSize>>20, maxTokens)
}

// A mistake is a syntax error whose line and column are not worked out yet.
type mistake struct {
	offset  int
	problem string
}

func (m *mistake) Error() string { return m.problem }

func mistakeAt(offset int, problem string) error { return &mistake{offset, problem} }

// explain gives an error of the lexer or the grammar its number and its place.
func (p *Parsed) explain(err error) error {
	var ours *mistake
	var theirs participle.Error
	switch {
	case errors.As(err, &ours):
	case errors.As(err, &theirs) && strings.HasPrefix(theirs.Message(), "too many iterations"):
		return loaderr.New(loaderr.StatementTooLarge, "A list in the statement has more than %d items: a table or a result has at most %d columns, and a table %d partitions, or %d in Oracle mode",
			maxItems, table.MaxColumns, table.MaxLeaves, table.MaxOracleLeaves)
	case errors.As(err, &theirs):
		ours = &mistake{theirs.Position().Offset, expectation(theirs.Message())}
	default:
		return err
	}
	if feature := p.missingFeature(ours.offset); feature != "" {
		return NotSupported(feature)
	}
	before, after := p.text[:ours.offset], p.text[ours.offset:]
	if before == "" && theirs != nil {
		ours.problem = "expected a statement, such as SELECT or LOAD DATA"
	}
	place := "at its end"
	if after != "" {
		near, _, _ := strings.Cut(after, "\n")
		place = "near " + loaderr.Quote(fmt.Sprintf("%.40s", near))
	}
	line, column := 1+strings.Count(before, "\n"), 1+utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	return loaderr.New(loaderr.Syntax, "Syntax error at line %d, column %d of the statement, %s: %s", line, column, place,
		ours.problem)
}

// expectedToken finds the one token that participle wanted next, where there was only one.
var expectedToken = regexp.MustCompile(`\(expected (?:"([^"]+)"|<(\w+)>)(?: [^|]|\)$)`)

func expectation(message string) string {
	found := expectedToken.FindStringSubmatch(message)
	if found == nil {
		return "this does not belong here, or something is missing before it"
	}
	kinds := map[string]string{"ident": "a name", "string": "a string in quotes", "number": "a number"}
	return "expected " + cmp.Or(found[1], kinds[found[2]], found[2])
}

// Source returns an expression of the statement as it was written.
func (p *Parsed) Source(e Expr) string {
	s := scanner{Dialect: p.dialect, text: p.text[e.from:e.to]}
	for end := 0; ; end = s.at {
		if token, err := s.Next(); err != nil || token.EOF() {
			return s.Charset.Decode(s.text[:end])
		}
	}
}
