package syntax

import (
	"cmp"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/directload/directload/loaderr"
)

// An Argument is the value of a question mark in a prepared statement. It
// reaches the parser as the tokens of a literal, and is never read as SQL.
type Argument struct {
	// prefix is a sign, or the word before a string, or else has no type.
	prefix, literal token
}

type token struct {
	kind  lexer.TokenType
	value string
}

// NullArgument returns NULL.
func NullArgument() Argument { return Argument{literal: token{keywordToken, "NULL"}} }

// StringArgument returns text in the character set of the statement.
func StringArgument(text string) Argument {
	return Argument{literal: token{stringToken, textMark + text}}
}

// BinaryArgument returns bytes.
func BinaryArgument(raw string) Argument { return DatedArgument("_BINARY", raw) }

// DatedArgument returns the DATE, TIME or TIMESTAMP that a text spells.
func DatedArgument(word, text string) Argument {
	return Argument{token{identToken, word}, token{stringToken, textMark + text}}
}

// NumberArgument returns the number that a text spells.
func NumberArgument(text string) (a Argument, _ error) {
	digits, negative := strings.CutPrefix(text, "-")
	if !strings.ContainsAny(digits, "0123456789") || numberLength(digits) != len(digits) {
		return a, loaderr.New(loaderr.BadArgument, "Incorrect argument of a prepared statement: %s is not a number", loaderr.Quote(text))
	}
	if a.literal = (token{numberToken, digits}); negative {
		a.prefix = token{symbolToken, "-"}
	}
	return a, nil
}

// argument returns the next token of the first of s.arguments, whose question mark is at the cursor.
func (s *scanner) argument() (lexer.TokenType, string, error) {
	next := s.arguments[0]
	if s.afterPrefix = !s.afterPrefix && next.prefix.kind != 0; s.afterPrefix {
		return next.prefix.kind, next.prefix.value, nil
	}
	s.at++
	s.arguments = s.arguments[1:]
	return next.literal.kind, next.literal.value, nil
}

// Placeholders counts the question marks of a statement. Parse reports any mistake that stops the count.
func Placeholders(text string, dialect Dialect) (count int) {
	s := scanner{Dialect: dialect, text: text}
	for token, err := s.Next(); err == nil && !token.EOF(); token, err = s.Next() {
		if token.Type == symbolToken && token.Value == "?" {
			count++
		}
	}
	return count
}

// Cut returns the first statement of a text, and the others, or nothing if only comments follow.
func Cut(text string, dialect Dialect) (first, rest string) {
	s := scanner{Dialect: dialect, text: text}
	if !strings.Contains(text, ";") {
		return text, ""
	}
	var end, next int
	for token, err := s.Next(); err != nil || !token.EOF(); token, err = s.Next() {
		switch semicolon := err == nil && token.Type == symbolToken && token.Value == ";"; {
		case end > 0 && !semicolon:
			return text[:end], text[next:]
		case err != nil:
			return text, ""
		case semicolon:
			end, next = cmp.Or(end, s.at), s.at
		}
	}
	if end > 0 {
		return text[:end], ""
	}
	return text, ""
}
