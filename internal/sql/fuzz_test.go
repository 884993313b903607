package sql_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

// touchesFiles finds the statements that a fuzzer must not run, since they can name any path or host.
var touchesFiles = regexp.MustCompile(`(?i)file|source|location|url|://`)

// FuzzScript takes statements through the parser, the compiler and the engine. Any refusal must be one that was meant.
func FuzzScript(f *testing.F) {
	paths, _ := filepath.Glob("testdata/scripts/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		testkit.Check(f, err)
		for i, line := range strings.Split(string(archive.Comment), "\n") {
			if i%10 == 0 && strings.HasSuffix(line, ";") && !strings.HasPrefix(line, "#") && !touchesFiles.MatchString(line) {
				f.Add(line, strings.Contains(path, "oracle"))
			}
		}
	}
	f.Add("SELECT s, SUM(n) / COUNT(DISTINCT d), MAX(SUBSTR(s, id, 2)) FROM t WHERE d > '2020-01-01' GROUP BY s ORDER BY 2 DESC LIMIT 2", false)
	f.Add("ALTER TABLE t ADD c INT DEFAULT 1; INSERT OVERWRITE t SELECT id + 1, s, n * 2, d, c FROM t; SHOW CREATE TABLE t", false)
	f.Fuzz(func(t *testing.T, script string, oracle bool) {
		if touchesFiles.MatchString(script) {
			t.Skip()
		}
		// Most inputs do not parse, and need no engine.
		first, _ := syntax.NewScript(strings.NewReader(script)).Next(syntax.Dialect{Oracle: oracle})
		if _, err := syntax.Parse(first.Text, syntax.Dialect{Oracle: oracle}); err != nil && loaderr.CodeOf(err) != loaderr.Internal {
			return
		}
		c := newClient(t, sql.Config{}, map[bool]table.Mode{true: table.Oracle}[oracle])
		c.rows(`CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(20), n DECIMAL(9,2), d DATE) PARTITION BY HASH (id) PARTITIONS 2;
			INSERT INTO t VALUES (1, 'é', -1.5, DATE '2024-02-29'), (2, NULL, NULL, NULL)`)
		if printed := c.transcript(script); strings.Contains("\n"+printed, fmt.Sprint("\nERROR ", int(loaderr.Internal), " (")) {
			t.Error(printed)
		}
	})
}
