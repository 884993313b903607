package sql

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// A textRule is what CHARACTER SET and COLLATE come to. Text is always held as
// UTF-8, so of a character set all that matters is whether it is binary.
type textRule string

const binaryRule textRule = "binary"

var mysqlCharsets = strings.Fields(`armscii8 ascii big5 binary cp1250 cp1251 cp1256 cp1257 cp850 cp852 cp866 cp932 dec8
	eucjpms euckr gb18030 gb18030_2022 gb2312 gbk geostd8 greek hebrew hkscs hp8 keybcs2 koi8r koi8u latin1 latin2 latin5
	latin7 macce macroman sjis swe7 tis620 ucs2 ujis utf16 utf16le utf32 utf8 utf8mb3 utf8mb4`)

// override returns the rule that a CHARACTER SET and a COLLATE make of r. Either may be absent.
func (r textRule) override(charset, collation syntax.Name) (textRule, error) {
	charsetName := strings.ToLower(string(charset))
	switch {
	case charset != "" && !slices.Contains(mysqlCharsets, charsetName):
		return "", loaderr.New(loaderr.UnknownCharset, "Unknown character set %s", loaderr.Quote(string(charset)))
	case charsetName == "binary", strings.EqualFold(string(collation), "binary"):
		return binaryRule, nil
	case collation != "":
		named, err := value.CollationNamed(string(collation))
		return textRule(named.String()), err
	case charset != "":
		return textRule(value.GeneralCI), nil
	}
	return r, nil
}

// withOptions is override for the options of a table or a database.
func (r textRule) withOptions(options []*syntax.TableOption) (textRule, error) {
	var charset, collation syntax.Name
	for _, option := range options {
		charset, collation = cmp.Or(option.Charset, charset), cmp.Or(option.Collation, collation)
	}
	return r.override(charset, collation)
}

var binaryKinds = map[value.Kind]value.Kind{
	value.KindChar: value.KindBinary, value.KindVarchar: value.KindVarbinary,
	value.KindTinyText: value.KindTinyBlob, value.KindText: value.KindBlob,
	value.KindMediumText: value.KindMediumBlob, value.KindLongText: value.KindLongBlob,
}

func hasCollation(t value.Type) bool { return t.Class() == value.ClassText && t.Kind != value.KindJSON }

// apply gives a type its collation. With no rule, as in Oracle mode, only CHAR ignores trailing spaces.
func (r textRule) apply(t value.Type) (_ value.Type, err error) {
	switch {
	case !hasCollation(t):
	case r == binaryRule:
		t.Kind = cmp.Or(binaryKinds[t.Kind], t.Kind)
	case r != "":
		t.Collation, err = value.CollationNamed(string(r))
	case t.Kind == value.KindPaddedChar:
		t.Collation = value.Bin
	}
	return t, err
}

// define returns all of a table's definition but its partitioning and the columns that a query adds.
func (x *execution) define(statement *syntax.CreateTable, d partitionswap.Database) (table.Definition, error) {
	def := table.Definition{Name: string(statement.Table.Name), Mode: x.mode}
	rule, err := x.textRuleOf(d).withOptions(statement.Options)
	if err != nil {
		return def, err
	}
	def.Collation = string(rule)
	for _, option := range statement.Options {
		if option.Comment != nil {
			def.Comment = string(*option.Comment)
		}
		if option.FirstID != nil {
			def.FirstID = uint64(*option.FirstID)
		}
	}
	var nullable []string
	for _, element := range statement.Elements {
		for _, constraint := range constraintsOf(element) {
			if err := x.addConstraint(&def, d, constraint); err != nil {
				return def, err
			}
		}
		if element.Column == nil {
			continue
		}
		column, err := x.column(element.Column, rule)
		if err != nil {
			return def, loaderr.New(loaderr.CodeOf(err), "Column %s: %w", loaderr.Quote(column.Name), err)
		}
		if def.Columns = append(def.Columns, column); element.Column.Nullable {
			nullable = append(nullable, x.mode.Fold(column.Name))
		}
	}
	for _, name := range def.Key {
		if slices.Contains(nullable, x.mode.Fold(name)) {
			return def, loaderr.New(loaderr.NullableKey, "Column %s is part of the primary key, so it cannot be declared NULL", loaderr.Quote(name))
		}
	}
	return def, nil
}

var currentTimeFunctions = []string{"CURRENT_TIMESTAMP", "NOW", "LOCALTIME", "LOCALTIMESTAMP", "SYSDATE", "SYSTIMESTAMP"}

func (x *execution) column(c *syntax.Column, rule textRule) (column table.Column, err error) {
	column = table.Column{Name: string(c.Name), NotNull: c.NotNull, Comment: string(c.Comment), AutoIncrement: c.AutoIncrement || c.Type.Serial}
	if c.Identity != nil {
		column.Identity = &table.Identity{Series: table.Series(c.Identity.Series), Always: c.Identity.Always}
	}
	collation := c.Collation
	if c.Binary {
		collation = cmp.Or(collation, syntax.Name(value.Bin))
	}
	if rule, err = rule.override(c.Charset, collation); err != nil {
		return column, err
	}
	if column.Type, err = rule.apply(c.Type.Type); err != nil {
		return column, err
	}
	if err := column.Type.Check(); err != nil || c.Default == nil {
		return column, err
	}
	if n := c.Default.Node; readsSequence(n) && n.Op == syntax.OpNextValue {
		found, err := x.findSequence(n)
		column.Sequence = table.SequenceName{Database: found.name.Database.Name, Name: n.Name}
		return column, err
	}
	if c.OnNull {
		return column, syntax.NotSupported("DEFAULT ON NULL, other than of a sequence,")
	}
	if column.DefaultNow = slices.Contains(currentTimeFunctions, c.Default.Node.Op); column.DefaultNow {
		return column, nil
	}
	if class := column.Type.Class(); (class == value.ClassDate || class == value.ClassDatetime) && strings.HasPrefix(c.Default.Node.Value.String(), "0000-00-00") {
		x.raised.add(levelWarning, loaderr.New(loaderr.BadDefault, "Column %s is left without a default, since there is no zero date", loaderr.Quote(column.Name)))
		return column, nil
	}
	column.Default, err = x.evaluateAs(column.Type, c.Default.Node, x.timelessScope())
	switch {
	case errors.Is(err, loaderr.NotSupported):
		return column, syntax.NotSupported("A default other than a constant, CURRENT_TIMESTAMP or a sequence's NEXTVAL")
	case err != nil:
		return column, loaderr.New(loaderr.BadDefault, "Invalid default: %v", err)
	case column.Default.IsNull() && column.NotNull:
		return column, loaderr.New(loaderr.BadDefault, "Invalid default: the column is NOT NULL")
	}
	return column, nil
}

// timelessScope is for values that a definition keeps, which must not depend on when it was made.
func (x *execution) timelessScope() expr.Scope {
	return expr.Scope{Oracle: x.oracle(), Options: x.settings.spelling}
}
