package syntax

import (
	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/directload/directload/table/expr"
)

// A ConstraintKind says which fields of a Constraint are set.
type ConstraintKind int

// The kinds. The zero value is a name that nothing follows, as before a column's NOT NULL.
const (
	PrimaryKey ConstraintKind = iota + 1
	UniqueKey
	PlainIndex
	ForeignKey
	Check
)

// A Constraint is a key, an index, a foreign key or a check.
type Constraint struct {
	Kind ConstraintKind
	Name string
	// Columns is empty where the constraint is written on its column.
	Columns []string
	// Prefixed and Descending are set if any of Columns is.
	Prefixed, Descending bool
	Global, Local        bool
	Comment              string

	Parent             TableName
	ParentColumns      []string
	OnDelete, OnUpdate string

	Condition   *expr.Node
	NotEnforced bool
}

// Parse implements participle.Parseable.
func (c *Constraint) Parse(tokens *lexer.PeekingLexer) error {
	p := newParser(tokens)
	named := p.constraintName(c)
	switch {
	case p.accept("PRIMARY"):
		p.expect("KEY")
		p.index(c, PrimaryKey)
	case p.accept("UNIQUE"):
		_ = p.accept("KEY") || p.accept("INDEX")
		p.index(c, UniqueKey)
	case p.accept("FOREIGN"):
		p.expect("KEY")
		p.optionalName() // MySQL names an index by it, and not the constraint.
		c.Columns = p.names()
		p.expect("REFERENCES")
		p.references(c)
	case p.accept("CHECK"):
		p.condition(c)
	case named:
		p.fail("expected PRIMARY KEY, UNIQUE, FOREIGN KEY or CHECK")
	case p.accept("INDEX"), !p.oracle && p.accept("KEY"):
		p.index(c, PlainIndex)
	default:
		return participle.NextMatch
	}
	p.constraintState(c)
	return p.err
}

// A ColumnConstraint is a Constraint among the attributes of a column.
type ColumnConstraint struct{ Constraint }

// Parse implements participle.Parseable.
func (cc *ColumnConstraint) Parse(tokens *lexer.PeekingLexer) error {
	p, c := newParser(tokens), &cc.Constraint
	switch named := p.constraintName(c); {
	case p.accept("PRIMARY", "KEY"), p.accept("KEY"):
		c.Kind = PrimaryKey
	case p.accept("UNIQUE"):
		c.Kind = UniqueKey
		p.accept("KEY")
	case p.accept("REFERENCES"):
		p.references(c)
	case p.accept("CHECK"):
		p.condition(c)
	case !named:
		return participle.NextMatch
	}
	p.constraintState(c)
	return p.err
}

// CreateIndex is CREATE INDEX.
type CreateIndex struct {
	IfNotExists bool
	Table       TableName
	Index       Constraint
}

// Parse implements participle.Parseable.
func (s *CreateIndex) Parse(tokens *lexer.PeekingLexer) error {
	p := newParser(tokens)
	switch {
	case p.accept("UNIQUE", "INDEX"):
		s.Index.Kind = UniqueKey
	case p.accept("INDEX"), p.accept("BITMAP", "INDEX"):
		s.Index.Kind = PlainIndex
	default:
		return participle.NextMatch
	}
	s.IfNotExists = p.accept("IF", "NOT", "EXISTS")
	s.Index.Name = string(p.tableName().Name)
	p.indexType()
	p.expect("ON")
	s.Table = p.tableName()
	p.indexColumns(&s.Index)
	for p.accept("ALGORITHM") || p.accept("LOCK") {
		p.accept("=")
		p.Next()
	}
	return p.err
}

// DropIndex is DROP INDEX. Oracle mode names no table.
type DropIndex struct {
	IfExists bool       `parser:"'INDEX' @('IF' 'EXISTS')?"`
	Index    TableName  `parser:"@@"`
	Table    *TableName `parser:"('ON' @@)? (('ALGORITHM' | 'LOCK') '='? (Ident | 'DEFAULT') | 'ONLINE')*"`
}

func (p *parser) name() string { return p.take(identToken, "a name") }

func (p *parser) optionalName() string {
	if p.Peek().Type != identToken {
		return ""
	}
	return p.name()
}

func (p *parser) names() (names []string) {
	for p.expect("("); len(names) == 0 || p.accept(","); {
		names = append(names, p.name())
	}
	p.expect(")")
	return names
}

func (p *parser) tableName() TableName {
	first := Name(p.name())
	if p.accept(".") {
		return TableName{first, Name(p.name())}
	}
	return TableName{Name: first}
}

func (p *parser) constraintName(c *Constraint) (found bool) {
	if found = p.accept("CONSTRAINT"); found {
		c.Name = p.optionalName()
	}
	return found
}

func (p *parser) index(c *Constraint, kind ConstraintKind) {
	if name := p.optionalName(); name != "" {
		c.Name = name
	}
	c.Kind = kind
	p.indexType()
	p.indexColumns(c)
}

func (p *parser) indexType() bool { return p.accept("USING", "BTREE") || p.accept("USING", "HASH") }

// indexColumns reads the columns of an index and its options.
func (p *parser) indexColumns(c *Constraint) {
	for p.expect("("); len(c.Columns) == 0 || p.accept(","); {
		if p.sees("(") {
			p.check(NotSupported("An index on an expression"))
		}
		if c.Columns = append(c.Columns, p.name()); p.accept("(") {
			if p.Peek().Type != numberToken {
				p.check(NotSupported("An index on an expression"))
			}
			p.integer()
			p.expect(")")
			c.Prefixed = true
		}
		if !p.accept("ASC") && p.accept("DESC") {
			c.Descending = true
		}
	}
	p.expect(")")
	p.indexOptions(c)
}

func (p *parser) indexOptions(c *Constraint) {
	for p.err == nil {
		switch {
		case p.accept("GLOBAL"):
			c.Global = true
		case p.accept("LOCAL"):
			c.Local = true
		case p.accept("COMMENT"):
			c.Comment = p.take(stringToken, "a string in quotes")
		case p.accept("STORING"):
			p.names()
		case p.indexType(), p.accept("VISIBLE"), p.accept("INVISIBLE"), p.accept("ONLINE"), p.accept("COMPUTE", "STATISTICS"), p.storageOption():
		default:
			return
		}
	}
}

// constraintState reads what Oracle mode says after a constraint, where it leaves that in force.
func (p *parser) constraintState(c *Constraint) {
	for p.err == nil {
		switch {
		case p.accept("USING", "INDEX"):
			p.indexOptions(c)
		case p.sees("DISABLE"), p.sees("NOVALIDATE"), p.sees("DEFERRABLE"):
			p.check(NotSupported("A constraint that is " + p.word()))
		case p.accept("ENABLE"), p.accept("VALIDATE"), p.accept("RELY"), p.accept("NORELY"), p.accept("NOT", "DEFERRABLE"), p.accept("INITIALLY", "IMMEDIATE"):
		default:
			return
		}
	}
}

func (p *parser) references(c *Constraint) {
	if c.Kind, c.Parent = ForeignKey, p.tableName(); p.sees("(") {
		c.ParentColumns = p.names()
	}
	if p.accept("MATCH") && !p.accept("SIMPLE") {
		p.check(NotSupported("MATCH other than SIMPLE"))
	}
	for p.err == nil {
		switch {
		case p.accept("ON", "DELETE"):
			c.OnDelete = p.action()
		case p.accept("ON", "UPDATE"):
			c.OnUpdate = p.action()
		default:
			return
		}
	}
}

func (p *parser) action() string {
	action := p.phrase("RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT", "NO ACTION")
	if action == "" {
		p.fail("expected RESTRICT, CASCADE, SET NULL or NO ACTION")
	}
	return action
}

func (p *parser) condition(c *Constraint) {
	p.open()
	c.Kind, c.Condition = Check, p.expression()
	p.expect(")")
	c.NotEnforced = !p.accept("ENFORCED") && p.accept("NOT", "ENFORCED")
}
