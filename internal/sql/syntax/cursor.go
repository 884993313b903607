package syntax

import (
	"strconv"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// A parser is the cursor of the hand-written productions. After the first
// failure it accepts nothing, so they need not check for errors at each step.
type parser struct {
	*lexer.PeekingLexer
	oracle             bool
	nesting, operators int
	err                error
}

func newParser(tokens *lexer.PeekingLexer) *parser {
	return &parser{PeekingLexer: tokens, oracle: tokens.Peek().Pos.Filename == oracleModeName}
}

// word returns the next token in upper case, if it is a keyword, an unquoted name or a symbol.
func (p *parser) word() string {
	switch token := p.Peek(); {
	case p.err != nil:
	case token.Type == keywordToken, token.Type == symbolToken:
		return token.Value
	case token.Type == identToken && !strings.HasPrefix(token.Value, nameMark):
		return strings.ToUpper(token.Value)
	}
	return ""
}

// accept consumes the given words if all of them come next.
func (p *parser) accept(words ...string) bool {
	start := p.MakeCheckpoint()
	for _, word := range words {
		if p.err != nil || !is(p.Next(), word) {
			p.LoadCheckpoint(start)
			return false
		}
	}
	return true
}

// phrase consumes and returns the first of some phrases that comes next, if any does.
func (p *parser) phrase(phrases ...string) string {
	for _, phrase := range phrases {
		if p.accept(strings.Fields(phrase)...) {
			return phrase
		}
	}
	return ""
}

// sees reports whether the given words come next.
func (p *parser) sees(words ...string) bool {
	defer p.LoadCheckpoint(p.MakeCheckpoint())
	return p.accept(words...)
}

// second returns the token after the next.
func (p *parser) second() *lexer.Token {
	defer p.LoadCheckpoint(p.MakeCheckpoint())
	p.Next()
	return p.Next()
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.fail("expected " + word)
	}
}

// take consumes a token of the given type and returns its text.
func (p *parser) take(kind lexer.TokenType, what string) string {
	if p.err != nil || p.Peek().Type != kind {
		p.fail("expected " + what)
		return ""
	}
	return unmark(p.Next().Value)
}

func (p *parser) integer() int {
	n, err := strconv.ParseInt(p.Peek().Value, 10, 32)
	if err != nil {
		p.fail("expected a whole number")
	}
	p.take(numberToken, "a whole number")
	return int(n)
}

func (p *parser) fail(problem string) { p.check(mistakeAt(p.Peek().Pos.Offset, problem)) }

func (p *parser) check(err error) {
	if p.err == nil {
		p.err = err
	}
}
