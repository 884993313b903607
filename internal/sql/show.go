package sql

import (
	"maps"
	"slices"
	"strings"

	"github.com/directload/directload/internal/query"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// A listing is the answer to a SHOW, before its LIKE, WHERE and LIMIT.
type listing struct {
	columns []table.Column
	rows    []row
}

func (x *execution) show(statement *syntax.Show) error {
	l, err := x.list(statement)
	if err != nil {
		return err
	}
	source, err := x.virtual(l.columns, l.rows)
	if err != nil {
		return err
	}
	b := binder{execution: x}
	q := query.Select{Items: []query.Item{{}}, Where: b.optional(statement.Where)}
	if statement.Like != nil {
		q.Where = expr.Call(expr.OpLike, expr.Column(x.generatedName(l.columns[0].Name)), expr.Text(string(*statement.Like)))
	}
	if applyLimit(&q, statement.Limit); b.err != nil {
		return b.err
	}
	plan, err := x.prepare(q, source)
	if err != nil {
		return err
	}
	return x.send(plan)
}

func (x *execution) list(s *syntax.Show) (listing, error) {
	switch {
	case s.CreateTable != nil:
		return x.listCreateTable(*s.CreateTable)
	case s.CreateDatabase != nil:
		return x.listCreateDatabase(*s.CreateDatabase)
	case s.Databases:
		return x.listDatabases()
	case s.Tables:
		return x.listTables(s.Database, s.Full)
	case s.Indexes != nil:
		return x.listIndexes(*s.Indexes, s.Database)
	case s.Columns != nil:
		name := *s.Columns
		if s.Database != "" {
			name.Database = s.Database
		}
		return x.listColumns(name, s.Full)
	case s.Report != nil:
		return x.report(s)
	case s.Warnings, s.Errors:
		return x.listDiagnostics(s.Errors), nil
	}
	return x.listVariables(s.Parameters, s.Global), nil
}

func (x *execution) listCreateTable(name syntax.TableName) (listing, error) {
	found, t, err := x.findTable(name)
	if err != nil {
		return listing{}, err
	}
	snapshot := x.snapshot()
	defer snapshot.Close()
	nextID, err := snapshot.NextID(found)
	return creation("Table", t.Name(), x.speller(t).createTable(nextID)), err
}

func (x *execution) listCreateDatabase(name syntax.Name) (listing, error) {
	d, err := x.findDatabase(name)
	text := "CREATE DATABASE " + x.settings.dialect.Name(d.Name)
	if rule := x.textRuleOf(d); rule != "" {
		text += " DEFAULT COLLATE " + string(rule)
	}
	return creation("Database", d.Name, text), err
}

func creation(kind, name, statement string) listing {
	return listing{[]table.Column{textColumn(kind), textColumn("Create " + kind)}, []row{{datum(name), datum(statement)}}}
}

func (x *execution) listDatabases() (listing, error) {
	snapshot := x.snapshot()
	defer snapshot.Close()
	databases, err := snapshot.Databases(x.mode)
	l := listing{viewColumns("Database"), []row{{datum(informationSchema)}, {datum(oceanbaseSchema)}}}
	for _, d := range databases {
		l.rows = append(l.rows, row{datum(d.Name)})
	}
	return l, err
}

func (x *execution) listTables(database syntax.Name, full bool) (l listing, _ error) {
	d, err := x.databaseNamed(database)
	if err != nil {
		return l, err
	}
	if l.columns = []table.Column{textColumn("Tables_in_" + d.Name)}; full {
		l.columns = append(l.columns, textColumn("Table_type"))
	}
	for _, v := range views {
		if strings.EqualFold(v.database, d.Name) {
			l.rows = append(l.rows, row{datum(v.name), datum("SYSTEM VIEW")})
		}
	}
	if isSystemDatabase(d.Name) {
		return l, nil
	}
	snapshot := x.snapshot()
	defer snapshot.Close()
	tables, err := snapshot.Tables(d)
	for _, info := range tables {
		l.rows = append(l.rows, row{datum(info.Table.Name()), datum(baseTable)})
	}
	return l, err
}

// A description is what DESCRIBE and information_schema say of a column.
type description struct {
	name, typ, collation, nullable, key, byDefault, extra, comment value.Datum
}

func (s *Session) describe(columns []table.Column, keyMarks map[string]string) []description {
	descriptions, spell := make([]description, len(columns)), s.speller(nil)
	for i, c := range columns {
		d := description{name: datum(c.Name), typ: datum(spell.Type(c.Type)), nullable: datum("YES"), extra: datum(""), comment: datum(c.Comment)}
		d.key = datum(keyMarks[s.mode.Fold(c.Name)])
		if hasCollation(c.Type) {
			d.collation = datum(c.Type.Collation.String())
		}
		if c.NotNull {
			d.nullable = datum("NO")
		}
		switch {
		case c.AutoIncrement:
			d.extra = datum("auto_increment")
		case c.Identity != nil:
			d.extra = datum(identityKind(c.Identity))
		case c.Numbered():
			d.byDefault = datum(spell.nextValue(c.Sequence))
		case c.DefaultNow:
			d.byDefault = datum(spell.currentTime(c.Type))
		case c.Default.IsNull():
		case c.Type.Kind == value.KindBit, c.Type.Class() == value.ClassBytes:
			d.byDefault = datum(spell.literal(c.Type, c.Default))
		default:
			d.byDefault = datum(spell.text(c.Type, c.Default))
		}
		descriptions[i] = d
	}
	return descriptions
}

func (s *Session) describeNamed(name syntax.TableName) ([]description, error) {
	if v, err := s.findView(name); err != nil {
		return nil, err
	} else if v != nil {
		return s.describe(v.columns, nil), nil
	}
	_, t, err := s.findTable(name)
	if err != nil {
		return nil, err
	}
	return s.describe(t.Columns(), keyMarks(t)), nil
}

func (x *execution) listColumns(name syntax.TableName, full bool) (l listing, _ error) {
	descriptions, err := x.describeNamed(name)
	if l.columns = viewColumns("Field Type Null Key Default Extra"); full {
		l.columns = viewColumns("Field Type Collation Null Key Default Extra Privileges Comment")
	}
	for _, d := range descriptions {
		r := row{d.name, d.typ, d.nullable, d.key, d.byDefault, d.extra}
		if full {
			r = append(slices.Insert(r, 2, d.collation), datum("select,insert"), d.comment)
		}
		l.rows = append(l.rows, r)
	}
	return l, err
}

func (x *execution) listDiagnostics(onlyErrors bool) listing {
	l := listing{columns: viewColumns("Level Code# Message")}
	for _, d := range x.previous.kept {
		if d.level == levelError || !onlyErrors {
			l.rows = append(l.rows, row{datum(d.level), value.Of(int(d.code)), datum(d.message)})
		}
	}
	return l
}

func (x *execution) listVariables(parameters, global bool) listing {
	l := listing{columns: viewColumns("Variable_name Value")}
	if parameters {
		l.columns = viewColumns("name value")
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if (variables[name].reach == parameter) == parameters {
			l.rows = append(l.rows, row{datum(name), datum(x.variableText(name, global))})
		}
	}
	return l
}
