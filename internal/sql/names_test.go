package sql_test

import (
	"strings"
	"testing"

	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/table"
)

// awkwardNames are those that mean something else when they are quoted badly, or not at all.
var awkwardNames = []string{
	"select", "PRIMARY KEY", "MAXVALUE", "default", "null", "123", "1e3", "0x1F", " a", "a ", " ", "a.b", "`", "``", `"`, "'", `\`, `a\`, `\'`,
	"?", "@a", "*", "--", "-- a", "#", "/*", "*/", "/*! a */", "/*+ a */", ";", `\G`, "delimiter ", "a\nb", "a\r", "\x1b\x1a", "`); DROP TABLE t; --",
	"İ", "ß", "😀", "\u202e", "\ufeff", strings.Repeat("长", table.MaxNameLength),
}

func TestShowCreateTableKeepsAnyName(t *testing.T) {
	for mode, create := range map[table.Mode]string{
		table.MySQL: `CREATE TABLE § (§ INT COMMENT ¶, kind ENUM('first', ¶) DEFAULT ¶, note VARCHAR(200) DEFAULT ¶, PRIMARY KEY (§),
			KEY § (note) COMMENT ¶, CONSTRAINT § CHECK (note <> ¶)) COMMENT ¶
			PARTITION BY RANGE (§ + LENGTH(¶)) SUBPARTITION BY KEY (§) (PARTITION § VALUES LESS THAN (1) (SUBPARTITION sub))`,
		table.Oracle: `CREATE TABLE § (§ VARCHAR2(400) DEFAULT ¶, n INT, PRIMARY KEY (§, n))
			PARTITION BY LIST (§) SUBPARTITION BY HASH (n) (PARTITION top VALUES (¶) (SUBPARTITION §))`,
	} {
		for _, sqlMode := range []string{"", "NO_BACKSLASH_ESCAPES,ANSI_QUOTES"} {
			c := newClient(t, sql.Config{}, mode)
			c.rows("SET sql_mode = '" + sqlMode + "'")
			for _, name := range awkwardNames {
				dialect := c.session.Dialect()
				quoted := dialect.Name(name)
				c.rows(strings.NewReplacer("§", quoted, "¶", dialect.Text(strings.TrimSpace(name)+"!")).Replace(create))
				_, shown, _ := strings.Cut(c.rows("SHOW CREATE TABLE "+quoted), "\t")
				before := c.session.StoredDefinition(name)
				c.rows("DROP TABLE " + quoted + ";" + unescapeRow.Replace(shown))
				if after := c.session.StoredDefinition(name); before == "" || after != before {
					t.Errorf("%q\nmade %s\nfrom %s", shown, after, before)
				}
			}
		}
	}
}
