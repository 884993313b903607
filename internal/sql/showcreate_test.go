package sql_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/table"
)

// A columnKind is a type with two literals of it, in ascending order.
type columnKind struct{ name, low, high string }

var columnKinds = map[table.Mode][]columnKind{
	table.MySQL: {
		{"tinyint", "-128", "127"}, {"bigint unsigned", "0", "18446744073709551615"}, {"year", "1999", "2000"},
		{"decimal(30,5)", "-1.5", "1e20"}, {"double", "-1e-300", "0.1"}, {"float", "0.1", "3e38"}, {"bit(9)", "0", "b'100100111'"},
		{"char(3)", "''", "'z'"}, {"varchar(9) collate utf8mb4_bin", "'\"'", "'it''s'"}, {"text collate utf8mb4_0900_bin", "'1'", "'é'"},
		{"binary(2)", "x'0027'", "x'ff'"}, {"varchar(4) charset binary", "''", "x'5c'"},
		{"date", "'1000-01-01'", "20240229"}, {"datetime(3)", "'2024-01-01'", "'2024-01-01 00:00:00.0015'"},
		{"timestamp(6)", "'1999-12-31 23:00:00'", "'2024-06-01 01:02:03.000004'"}, {"time(1)", "'-1:00:00.5'", "'100:00:00'"},
		{"enum('2','it''s','1')", "'2'", "'1'"}, {"set('a','b')", "''", "'b,a'"},
	},
	table.Oracle: {
		{"number", "-0.5", "1e30"}, {"number(7,2)", "1", "1.5"}, {"int", "1", "2"}, {"binary_double", "0.1", "0.2"},
		{"varchar2(9)", `'\'`, "'it''s'"}, {"varchar2(2 char)", "'a'", "'中文'"}, {"char(3)", "'a'", "'b'"}, {"clob", "'a'", "'b'"},
		{"raw(2)", "x'00'", "x'ff'"}, {"date", "date '1920-01-01'", "timestamp '2024-01-01 10:11:12'"},
		{"timestamp(0)", "date '2020-01-01'", "date '2080-01-01'"},
		{"timestamp with local time zone", "timestamp '2020-01-01 00:00:00'", "timestamp '2020-01-01 00:00:00.000001'"},
	},
}

// A tableWriter draws a CREATE TABLE whose names and comments are hard to quote.
type tableWriter struct {
	*rapid.T
	syntax.Dialect
	count int
}

var awkwardText = rapid.StringOfN(rapid.RuneFrom([]rune("aZ9 `'\"\\;,.@#-/*()%\n\t\x1a中")), 0, 6, -1)

func (w *tableWriter) name() string {
	w.count++
	return w.Name(awkwardText.Draw(w.T, "name") + fmt.Sprint("_", w.count))
}

func (w *tableWriter) either(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(w.T, "choice")
}

// level returns a method on a column, and the bounds of two partitions.
func (w *tableWriter) level(column string, kind columnKind) (method string, bounds [2]string) {
	columns, in, key := " COLUMNS", " IN", "KEY"
	if w.Oracle {
		columns, in, key = "", "", "HASH"
	}
	switch choice := w.either("range", "list", "key", "expression"); {
	case choice == "range":
		return "RANGE" + columns + " (" + column + ")", [2]string{"VALUES LESS THAN (" + kind.low + ")", "VALUES LESS THAN (" + w.either(kind.high, "MAXVALUE") + ")"}
	case choice == "list":
		return "LIST" + columns + " (" + column + ")", [2]string{"VALUES" + in + " (" + kind.low + ", NULL)", "VALUES" + in + " (" + w.either(kind.high, "DEFAULT") + ")"}
	case choice == "expression" && !w.Oracle:
		return "RANGE (-LENGTH(" + column + ") MOD 3 + 1)", [2]string{"VALUES LESS THAN (-1)", "VALUES LESS THAN MAXVALUE"}
	}
	return key + " (" + column + ")", bounds
}

// constraints draws an id column, indexes and constraints for a table with at least two columns.
func (w *tableWriter) constraints(table string, columns []string, kinds []columnKind) (elements []string) {
	comment := w.Text(awkwardText.Draw(w.T, "comment"))
	key := w.name()
	for _, element := range []string{
		w.name() + " int" + w.either(" GENERATED ALWAYS AS IDENTITY", " GENERATED AS IDENTITY (INCREMENT BY -3 MINVALUE -9 MAXVALUE 9 START WITH 0 CYCLE)", " DEFAULT s.NEXTVAL"),
		"INDEX " + w.name() + " (" + columns[1] + ", " + columns[0] + ") COMMENT " + comment + w.either("", " GLOBAL", " LOCAL"),
		"CHECK (" + columns[0] + " <> " + kinds[0].high + " OR " + columns[1] + " IS NOT NULL)" + w.either("", " NOT ENFORCED"),
		"CONSTRAINT " + w.name() + " CHECK (NOT LENGTH(" + comment + ") BETWEEN -1 AND LENGTH(" + columns[1] + ") - -1)",
		key + " int, UNIQUE (" + key + ") GLOBAL, FOREIGN KEY (" + key + ") REFERENCES " + table + " (" + key + ")" + w.either("", " ON DELETE SET NULL"),
	} {
		if rapid.Bool().Draw(w.T, "has it") {
			elements = append(elements, element)
		}
	}
	return elements
}

func (w *tableWriter) createTable(name string, kinds []columnKind) string {
	kinds = rapid.SliceOfN(rapid.SampledFrom(kinds), 2, 4).Draw(w.T, "columns")
	var names, elements []string
	for i, kind := range kinds {
		names = append(names, w.name())
		elements = append(elements, fmt.Sprint(names[i], " ", kind.name, w.either("", " DEFAULT "+kind.low, " DEFAULT "+kind.high),
			w.either("", " NOT NULL"), w.either("", " COMMENT "+w.Text(awkwardText.Draw(w.T, "comment")))))
	}
	elements = append(elements, w.constraints(name, names, kinds)...)
	text := "CREATE TABLE " + name + " (" + strings.Join(elements, ", ") + w.either("", ", PRIMARY KEY ("+names[1]+", "+names[0]+")") + ")"
	levels := rapid.IntRange(0, 2).Draw(w.T, "levels")
	if levels == 0 {
		return text + " COMMENT " + w.Text(awkwardText.Draw(w.T, "comment"))
	}
	method, bounds := w.level(names[0], kinds[0])
	if text += " PARTITION BY " + method; levels == 2 {
		method, bounds := w.level(names[1], kinds[1])
		text += fmt.Sprintf(" SUBPARTITION BY %s SUBPARTITION TEMPLATE (SUBPARTITION %s %s, SUBPARTITION %s %s)", method, w.name(), bounds[0], w.name(), bounds[1])
	}
	return text + fmt.Sprintf(" (PARTITION %s %s, PARTITION %s %s)", w.name(), bounds[0], w.name(), bounds[1])
}

var unescapeRow = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t")

func TestShowCreateTableRoundTrips(t *testing.T) {
	for mode, kinds := range columnKinds {
		c := newClient(t, sql.Config{}, mode)
		c.rows("CREATE SEQUENCE s")
		rapid.Check(t, func(t *rapid.T) {
			run := func(script string) string { return c.rowsOr(t, script) }
			run(rapid.SampledFrom([]string{"SET sql_mode = '', time_zone = '+05:30'", "SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'"}).Draw(t, "settings"))
			w := tableWriter{T: t, Dialect: c.session.Dialect()}
			name := w.name()
			run("DROP TABLE IF EXISTS " + name + ";" + w.createTable(name, kinds))
			bare, shown, _ := strings.Cut(run("SHOW CREATE TABLE "+name), "\t")
			before := c.session.StoredDefinition(unescapeRow.Replace(bare))
			run("DROP TABLE " + name + ";" + unescapeRow.Replace(shown))
			if after := c.session.StoredDefinition(unescapeRow.Replace(bare)); before == "" || after != before {
				t.Fatalf("%s\nmade %s\nfrom %s", unescapeRow.Replace(shown), after, before)
			}
		})
	}
}
