package syntax

import (
	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// LoadFiles is LOAD DATA FROM FILES.
type LoadFiles struct {
	Replace     bool          `parser:"( @'REPLACE'"`
	Ignore      bool          `parser:"| @'IGNORE' )?"`
	Location    Text          `parser:"'FROM' 'FILES' '(' 'LOCATION' '='? @String ','?"`
	Format      []*FileOption `parser:"'FORMAT' '='? '(' @@ (','? @@)* ')' ','?"`
	Pattern     Text          `parser:"('PATTERN' '='? @String)? ')'"`
	Table       TableName     `parser:"'INTO' 'TABLE' @@"`
	Partitions  Names         `parser:"(('PARTITION' | 'SUBPARTITION') '(' @Ident (',' @Ident)* ')')?"`
	Columns     Names         `parser:"('(' @Ident (',' @Ident)* ')')?"`
	RejectLimit Count         `parser:"('LOG' 'ERRORS' ('REJECT' 'LIMIT' ( @Number"`
	Unlimited   bool          `parser:"| @'UNLIMITED' ))?)?"`
}

// A FileOption is one item of FORMAT. Its name, and a value that is a bare word, are in upper case.
type FileOption struct {
	Name string
	// Values has one element, unless a list in parentheses was given.
	Values []string
}

// Parse implements participle.Parseable.
func (o *FileOption) Parse(tokens *lexer.PeekingLexer) error {
	p := newParser(tokens)
	if o.Name = p.word(); p.Peek().Type != identToken {
		return participle.NextMatch
	}
	p.Next()
	p.expect("=")
	list := p.accept("(")
	for more := true; more; more = list && p.accept(",") {
		switch p.Peek().Type {
		case identToken, keywordToken:
			o.Values = append(o.Values, p.word())
			p.Next()
		case numberToken:
			o.Values = append(o.Values, p.Next().Value)
		default:
			o.Values = append(o.Values, p.delimiter())
		}
	}
	if list {
		p.expect(")")
	}
	return p.err
}
