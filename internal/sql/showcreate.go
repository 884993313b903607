package sql

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A speller writes definitions as SQL that its session reads back to the same table.
type speller struct {
	syntax.Dialect
	spelling value.Options
	usual    textRule
	table    *table.Table
	// database is the current one, which names need not repeat.
	database string
}

func (s *Session) speller(t *table.Table) speller {
	return speller{s.settings.dialect, s.settings.spelling, s.usualTextRule(), t, s.database}
}

// createTable takes the id that the AUTO_INCREMENT column gives next.
func (s speller) createTable(nextID uint64) string {
	def := s.table.Definition()
	var lines []string
	for _, c := range def.Columns {
		lines = append(lines, s.column(c))
	}
	if len(def.Key) > 0 {
		lines = append(lines, "PRIMARY KEY ("+s.names(def.Key)+")")
	}
	text := "CREATE TABLE " + s.Name(def.Name) + " (\n  " + strings.Join(append(lines, s.constraints(def)...), ",\n  ") + "\n)"
	if nextID > 1 {
		text += fmt.Sprint(" AUTO_INCREMENT=", nextID)
	}
	if !s.Oracle {
		text += " DEFAULT CHARSET=utf8mb4 COLLATE=" + value.GeneralCI.String()
	}
	if def.Comment != "" {
		text += " COMMENT=" + s.Text(def.Comment)
	}
	if def.Partitioning.By.Method != "" {
		text += "\n" + s.partitioning(def.Partitioning)
	}
	return text
}

func (s speller) names(names []string) string {
	return joined(names, ", ", s.Name)
}

func joined[T any](items []T, separator string, spell func(T) string) string {
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = spell(item)
	}
	return strings.Join(spelled, separator)
}

func (s speller) column(c table.Column) string {
	text := s.Name(c.Name) + " " + s.Type(c.Type)
	if plain, _ := s.usual.apply(value.Type{Kind: c.Type.Kind}); plain.Collation != c.Type.Collation {
		text += " COLLATE " + c.Type.Collation.String()
	}
	// Oracle mode wants the default before the constraint, and MySQL prints it after.
	clauses := []string{"", ""}
	if c.NotNull {
		clauses[0] = " NOT NULL"
	}
	switch {
	case c.AutoIncrement:
		clauses[1] = " AUTO_INCREMENT"
	case c.Identity != nil:
		clauses[1] = " " + identityClause(c.Identity)
	case c.Numbered():
		clauses[1] = " DEFAULT " + s.nextValue(c.Sequence)
	case c.DefaultNow:
		clauses[1] = " DEFAULT " + s.currentTime(c.Type)
	case !c.Default.IsNull():
		clauses[1] = " DEFAULT " + s.literal(c.Type, c.Default)
	}
	if s.Oracle {
		slices.Reverse(clauses)
	}
	if text += strings.Join(clauses, ""); c.Comment != "" {
		text += " COMMENT " + s.Text(c.Comment)
	}
	return text
}

func (s speller) currentTime(t value.Type) string {
	switch {
	case t.Kind == value.KindOracleDate:
		return "SYSDATE"
	case t.Scale > 0 && !s.Oracle:
		return fmt.Sprintf("CURRENT_TIMESTAMP(%d)", t.Scale)
	}
	return "CURRENT_TIMESTAMP"
}

// text returns a value as a query would show it, with dates in ISO form in both modes.
func (s speller) text(t value.Type, d value.Datum) string {
	array, err := t.Array(d)
	if err != nil || d.IsNull() {
		return d.String()
	}
	return string(t.Formatter(array, value.Options{Zone: s.spelling.Zone})(nil, 0))
}

func (s speller) literal(t value.Type, d value.Datum) string {
	switch text := s.text(t, d); {
	case d.IsNull(), isNumber(t) && (t.Kind != value.KindYear || text != "0000"):
		return text
	case t.Kind == value.KindBit:
		return fmt.Sprintf("b'%b'", new(big.Int).SetBytes([]byte(text)))
	case t.Class() == value.ClassBytes:
		return fmt.Sprintf("X'%X'", text)
	case s.Oracle && t.Class() == value.ClassDatetime:
		return "TIMESTAMP " + s.Text(text)
	default:
		return s.Text(text)
	}
}

func (s speller) partitioning(p table.Partitioning) string {
	first, second := levelsOf(s.table, p)
	text := "PARTITION BY " + s.method(first) + " (" + s.operands(first) + ")"
	if p.Sub.Method != "" {
		text += "\nSUBPARTITION BY " + s.method(second) + " (" + s.operands(second) + ")"
	}
	return text + " (\n" + joined(p.Partitions, ",\n", func(p table.Partition) string {
		text := "  PARTITION " + s.part(first, p)
		if len(p.Subpartitions) == 0 {
			return text
		}
		return text + " (\n" + joined(p.Subpartitions, ",\n", func(sub table.Partition) string {
			return "    SUBPARTITION " + s.part(second, sub)
		}) + "\n  )"
	}) + "\n)"
}

// method leaves out COLUMNS where the plain form means the same.
func (s speller) method(l level) string {
	if s.Oracle || l.Method.Hashes() || l.Expr != nil || len(l.types) == 1 && l.types[0].Class() == value.ClassInteger {
		return string(l.Method)
	}
	return string(l.Method) + " COLUMNS"
}

func (s speller) operands(l level) string {
	if l.Expr != nil {
		return s.Expr(l.Expr)
	}
	return s.names(l.Columns)
}

func (s speller) part(l level, p table.Partition) string {
	switch {
	case l.Method == table.Range:
		return s.Name(p.Name) + " VALUES LESS THAN (" + s.bound(l, p) + ")"
	case l.Method == table.List && s.Oracle:
		return s.Name(p.Name) + " VALUES (" + s.bound(l, p) + ")"
	case l.Method == table.List:
		return s.Name(p.Name) + " VALUES IN (" + s.bound(l, p) + ")"
	}
	return s.Name(p.Name)
}

// bound spells the values of a partition, without the parentheses around them.
func (s speller) bound(l level, p table.Partition) string {
	tuple := func(data []value.Datum) string {
		parts := slices.Repeat([]string{syntax.OpMaxValue}, len(l.types))
		for i, d := range data {
			parts[i] = s.literal(l.types[i].Widest(), d)
		}
		return strings.Join(parts, ",")
	}
	switch {
	case l.Method == table.Range:
		return tuple(p.Below)
	case l.Method != table.List:
		return ""
	case len(p.In) == 0:
		return syntax.OpDefault
	case len(l.types) == 1:
		return joined(p.In, ",", tuple)
	}
	return "(" + joined(p.In, "),(", tuple) + ")"
}
