package syntax

import (
	"errors"
	"strconv"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/directload/directload/loaderr"
)

// CreateSequence is CREATE SEQUENCE.
type CreateSequence struct {
	IfNotExists bool      `parser:"'SEQUENCE' @('IF' 'NOT' 'EXISTS')?"`
	Name        TableName `parser:"@@"`
	Series      Series    `parser:"@@"`
}

// DropSequence is DROP SEQUENCE.
type DropSequence struct {
	IfExists bool      `parser:"'SEQUENCE' @('IF' 'EXISTS')?"`
	Name     TableName `parser:"@@"`
}

// An Identity is GENERATED ... AS IDENTITY.
type Identity struct {
	Always bool   `parser:"'GENERATED' (@'ALWAYS' | 'BY' 'DEFAULT' ('ON' 'NULL')?)? 'AS' 'IDENTITY'"`
	Series Series `parser:"@@"`
}

// A Series is the options of a sequence or an identity. What is not given is zero. CACHE and ORDER are read and dropped.
type Series struct {
	Increment       int64
	Min, Max, Start *int64
	Cycle           bool
}

// Parse implements participle.Parseable.
func (s *Series) Parse(tokens *lexer.PeekingLexer) error {
	p := newParser(tokens)
	enclosed := p.accept("(")
	if p.series(s); enclosed {
		p.expect(")")
	}
	return p.err
}

func (p *parser) series(s *Series) {
	for p.err == nil {
		switch {
		case p.accept("START"):
			p.accept("WITH")
			s.Start = p.seriesValue(false)
		case p.accept("INCREMENT"):
			p.accept("BY")
			if s.Increment = *p.seriesValue(false); s.Increment == 0 {
				p.check(loaderr.New(loaderr.BadSequence, "INCREMENT BY must not be zero"))
			}
		case p.accept("MINVALUE"):
			s.Min = p.seriesValue(true)
		case p.accept("MAXVALUE"):
			s.Max = p.seriesValue(true)
		case p.accept("CACHE"):
			p.seriesValue(true)
		case p.accept("CYCLE"):
			s.Cycle = true
		case p.phrase("NOMINVALUE", "NOMAXVALUE", "NOCACHE", "NOCYCLE", "ORDER", "NOORDER", "NOKEEP", "NOSCALE", "GLOBAL", "NO MINVALUE", "NO MAXVALUE", "NO CYCLE") == "":
			return
		}
	}
}

// seriesValue reads a whole number. Oracle writes 28 nines for no bound, so a bound may be wider than 64 bits.
func (p *parser) seriesValue(isBound bool) *int64 {
	p.accept("=")
	sign := p.phrase("-", "+")
	n, err := strconv.ParseInt(sign+p.Peek().Value, 10, 64)
	if err != nil && (!isBound || !errors.Is(err, strconv.ErrRange)) {
		p.fail("expected a whole number of at most 64 bits")
	}
	p.take(numberToken, "a whole number")
	return &n
}
