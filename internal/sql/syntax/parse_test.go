package syntax

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/expr"
)

var mysql, oracle = Dialect{}, Dialect{Oracle: true}

// tree spells a node with every pair of parentheses.
func tree(n *expr.Node) string {
	switch {
	case n.Op == expr.OpColumn:
		return n.Name
	case n.Op == expr.OpLiteral:
		return fmt.Sprintf("%q", n.Value)
	case n.Name != "":
		return n.Op + n.Name
	}
	parts := []string{n.Op}
	for _, arg := range n.Args {
		parts = append(parts, tree(arg))
	}
	if n.Op == expr.OpCast {
		parts = append(parts, n.Type.String())
	}
	return "(" + strings.ReplaceAll(strings.Join(parts, " "), `"`, "") + ")"
}

func TestExpressions(t *testing.T) {
	for _, c := range []struct {
		dialect    Dialect
		text, want string
	}{
		{mysql, "a + b * c - d", "(- (+ a (* b c)) d)"},
		{mysql, "a OR b AND NOT c = d XOR e", "(OR a (XOR (AND b (NOT (= c d))) e))"},
		{mysql, "a || b && !c", "(OR a (AND b (NOT c)))"},
		{mysql, "a | b & c << d + e ^ f", "(| a (& b (<< c (+ d (^ e f)))))"},
		{mysql, "-a MOD -2 DIV 3--1", "(- (DIV (% (NEG a) -2) 3) -1)"},
		{mysql, "a NOT BETWEEN 1 AND 2 AND b IS NOT NULL", "(AND (NOT (BETWEEN a 1 2)) (NOT (IS NULL b)))"},
		{mysql, "a NOT IN (1, 2) != b RLIKE 'x'", "(REGEXP (<> (NOT (IN a 1 2)) b) x)"},
		{mysql, "a LIKE 'x' 'y' ESCAPE '!'", "(LIKE a xy !)"},
		{mysql, "CASE a WHEN 1 THEN 2 END", "(CASE (= a 1) 2 NULL)"},
		{mysql, "at + INTERVAL 1 day - INTERVAL x HOUR", "(DATE_SUB (DATE_ADD at 1 DAY) x HOUR)"},
		{mysql, "SUBDATE(d, 3)", "(DATE_SUB d 3 DAY)"},
		{mysql, "EXTRACT(year FROM d)", "(EXTRACT YEAR d)"},
		{mysql, "TRIM(LEADING 'x' FROM TRIM(a))", "(LTRIM (TRIM a) x)"},
		{mysql, "SUBSTRING(a FROM 2 FOR 3)", "(SUBSTRING a 2 3)"},
		{mysql, "CAST(@A AS UNSIGNED INTEGER)", "(CAST @a bigint unsigned)"},
		{mysql, "count(*) + COUNT(DISTINCT t.key)", "(+ (COUNT) (COUNT DISTINCT .key))"},
		{mysql, "LEFT(X'4142', 0x43) = b'01000100'", "(= (LEFT AB C) D)"},
		{mysql, `_binary 'a\0\'''\%'`, `(CAST a\x00''\\% longblob)`},
		{mysql, "`select``x` + 1e3x + .5", "(+ (+ select`x 1e3x) 0.5)"},
		{mysql, "1 /*!50100 + 2 */ /*!999999 + 3 */ /* + 4 */ # + 5", "(+ 1 2)"},
		{oracle, `name || "name" || 'a\' || ''`, `(|| (|| (|| NAME name) a\\) NULL)`},
		{oracle, "sysdate--1", "(SYSDATE)"},
		{Dialect{ANSIQuotes: true, PipesAsConcat: true}, `"a" || 'b'`, "(|| a b)"},
	} {
		parsed, err := Parse("SELECT "+c.text, c.dialect)
		if err != nil {
			t.Errorf("%s: %v", c.text, err)
		} else if got := tree(parsed.Select.Items[0].Expr.Node); got != c.want {
			t.Errorf("%s is %s, want %s", c.text, got, c.want)
		}
	}
}

// parseAll reads the rows of an INSERT too.
func parseAll(text string) error {
	parsed, err := Parse(text, mysql)
	if err != nil || parsed.Insert == nil || parsed.Insert.Values == nil {
		return err
	}
	for _, err = range parsed.Insert.Values.Rows() {
		if err != nil {
			break
		}
	}
	return err
}

func TestRefusalsNameTheFeature(t *testing.T) {
	for text, feature := range map[string]string{
		"SELECT * FROM a JOIN b ON a.x = b.x":                               "join",
		"SELECT * FROM a x LEFT OUTER JOIN b USING (k)":                     "join",
		"SELECT * FROM (SELECT 1) t":                                        "subquery",
		"SELECT * FROM a WHERE x IN (SELECT 1)":                             "subquery",
		"SELECT * FROM a WHERE NOT EXISTS (SELECT 1)":                       "subquery",
		"INSERT INTO a VALUES ((SELECT 1))":                                 "subquery",
		"SELECT 1 UNION SELECT 2":                                           "UNION",
		"SELECT SUM(x) OVER () FROM a":                                      "window",
		"WITH c AS (SELECT 1) SELECT * FROM c":                              "WITH",
		"update a set x = 1":                                                "UPDATE",
		"DELETE FROM a":                                                     "DELETE",
		"CREATE TRIGGER x BEFORE INSERT ON a FOR EACH ROW SET @x = 1":       "trigger",
		"/*!50003 CREATE*/ /*!50017 DEFINER=`r`@`h`*/ /*!50003 TRIGGER x*/": "trigger",
		"CREATE VIEW v AS SELECT 1":                                         "view",
		"CREATE TEMPORARY TABLE a (x INT)":                                  "temporary",
		"CREATE FULLTEXT INDEX i ON a (x)":                                  "full-text",
		"CREATE TABLE a (x INT, SPATIAL KEY k (x))":                         "spatial",
		"ALTER TABLE a ADD FULLTEXT (x)":                                    "full-text",
		"CREATE INDEX i ON a ((x + 1))":                                     "expression",
		"CREATE INDEX i ON a (UPPER(x))":                                    "expression",
		"CREATE TABLE a (x INT REFERENCES b (x) MATCH FULL)":                "MATCH",
		"CREATE TABLE a (x INT, UNIQUE (x) DEFERRABLE)":                     "DEFERRABLE",
		"ALTER SEQUENCE s RESTART":                                          "ALTER SEQUENCE",
		"EXPLAIN ANALYZE SELECT 1":                                          "EXPLAIN",
		"ALTER TABLE a DROP PRIMARY KEY":                                    "ALTER TABLE",
		"CREATE TABLE a (x INT GENERATED ALWAYS AS (1))":                    "generated",
		"CREATE TABLE a (x GEOMETRY)":                                       "GEOMETRY",
		"CREATE TABLE a (x INT) PARTITION BY LINEAR HASH (x)":               "LINEAR",
		"ALTER TABLE a MODIFY y INT":                                        "ALTER TABLE",
		"ALTER TABLE a RENAME COLUMN x TO y":                                "ALTER TABLE",
		"LOAD DATA INFILE 'x' INTO TABLE a LOG ERRORS":                      "LOG ERRORS",
		"LOAD DATA IGNORE FROM (SELECT c1 FROM FILES ()) INTO TABLE a":      "FROM (SELECT",
		"INSERT INTO a VALUES (1) ON DUPLICATE KEY UPDATE x = 1":            "ON DUPLICATE KEY",
	} {
		if err := parseAll(text); !errors.Is(err, loaderr.NotSupported) || !strings.Contains(err.Error(), feature) {
			t.Errorf("%s: got %v, want a refusal of %s", text, err, feature)
		}
	}
}

func TestMistakesHaveAPlace(t *testing.T) {
	for text, place := range map[string]string{
		"SELEC 1":                        "line 1, column 1 ",
		"SELECT 1,\n  é + , 2":           "line 2, column 7 ",
		"SELECT (1":                      "at its end: expected )",
		"SELECT 'a":                      "column 8 of the statement, near ''a': a quote is not closed",
		"SELECT 1 /* a":                  "a comment is not closed",
		"SELECT X'abc'":                  "hexadecimal",
		"SELECT 1; SELECT 2":             "near 'SELECT 2'",
		"SELECT 1 LIMIT 1.5":             "near '1.5'",
		"CREATE TABLE a (x INT,)":        "near ')'",
		"CREATE TABLE a (x INT) ENGIN=x": "near 'ENGIN=x'",
		"LOAD DATA INFILE 'f' INTO TABLE a FIELDS ','":   "near '',''",
		"LOAD DATA INFILE 'f' TABLE a":                   "near 'TABLE a': expected INTO",
		"USE 'a'":                                        "expected a name",
		"INSERT INTO a VALUES (1, 2),\n(3 4)":            "line 2, column 4 ",
		"INSERT INTO a VALUES (1,)":                      "expected an expression",
		"INSERT INTO a VALUES (1":                        "at its end",
		"INSERT INTO a VALUES (1) (2)":                   "near '(2)'",
		"SELECT " + strings.Repeat("(", 100_000):         "nested",
		"SELECT " + strings.Repeat("NOT ", 100_000):      "nested",
		"SELECT " + strings.Repeat("1 + ", 10_000) + "1": "operators",
	} {
		if err := parseAll(text); !errors.Is(err, loaderr.Syntax) || !strings.Contains(err.Error(), place) {
			t.Errorf("%.60s: got %v, want a syntax error with %q", text, err, place)
		}
	}
}

func TestHints(t *testing.T) {
	const load = "LOAD DATA /*+ %s */ INFILE 'f' INTO TABLE t"
	for text, want := range map[string]Hints{
		"APPEND, enable_parallel_dml PARALLEL(t 3)":      {Direct: true, Parallel: 3},
		"direct( false , 7, 'INC' ) query_timeout(2000)": {Direct: true, Presorted: true, MaxErrors: 7, Method: MethodInc, Timeout: 2 * time.Millisecond},
		"no_direct load_batch_size(100000) index(t i)":   {NoDirect: true, BatchSize: maxBatchSize},
	} {
		if parsed, err := Parse(fmt.Sprintf(load, text), mysql); err != nil || parsed.Hints != want {
			t.Errorf("%s: got %+v, %v", text, parsed, err)
		}
	}
	for _, text := range []string{"direct(true)", "direct(true,-1)", "direct(maybe,0)", "direct(true,0,'half')", "direct(true,0", "parallel(x)", "parallel"} {
		if _, err := Parse(fmt.Sprintf(load, text), mysql); !errors.Is(err, loaderr.BadArgument) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestRowsOfValues(t *testing.T) {
	parsed, err := Parse(`INSERT IGNORE INTO db.value (value) VALUE (-1.5, 'a''),(', NULL, f(1, (2)), DEFAULT, - x), ();`, mysql)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for row, err := range parsed.Insert.Values.Rows() {
		if err != nil {
			t.Fatal(err)
		}
		for _, cell := range row {
			node, _ := cell.Expr()
			got = append(got, tree(node))
		}
		got = append(got, "|")
	}
	if want := `"-1.5" "a'),(" "NULL" (F 1 2) (DEFAULT) (NEG x) | |`; strings.Join(got, " ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestStatementSizeIsLimited(t *testing.T) {
	if _, err := Parse("SELECT 1"+strings.Repeat(",1", maxTokens), mysql); !errors.Is(err, loaderr.StatementTooLarge) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkInsertOfOneMegabyte(b *testing.B) {
	const row = "(1234567,-98.76,'1996-03-13','DELIVER IN PERSON',NULL,'it\\'s a comment')"
	text := "INSERT INTO t VALUES " + strings.Repeat(row+",", 1<<20/len(row)) + row
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if err := parseAll(text); err != nil {
			b.Fatal(err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("SELECT CASE a WHEN 1 THEN TRIM(BOTH 'x' FROM b) END FROM t PARTITION (p) WHERE c IN (1) ORDER BY 1 LIMIT 1, 2")
	f.Add("CREATE TABLE t (a ENUM('x') DEFAULT 'x', PRIMARY KEY (a)) PARTITION BY KEY () PARTITIONS 2")
	f.Add("CREATE TABLE t (a INT GENERATED AS IDENTITY (START WITH 1) CONSTRAINT c CHECK (a) REFERENCES u ON DELETE SET NULL, UNIQUE KEY k (a(1) DESC) GLOBAL)")
	f.Add("ALTER TABLE t DROP KEY k, ADD (CONSTRAINT f FOREIGN KEY (a) REFERENCES u (b)), ALTER CHECK c NOT ENFORCED, RENAME KEY a TO b, AUTO_INCREMENT = 1")
	f.Add("CREATE UNIQUE INDEX i USING HASH ON t (a) STORING (b) LOCK = NONE PARTITION BY KEY ()")
	f.Add("INSERT INTO t VALUES (1, -x'00'), (INTERVAL 1 DAY + @a)")
	f.Add("LOAD DATA /*+ direct(true,0) */ INFILE 'f' INTO TABLE t FIELDS OPTIONALLY ENCLOSED BY '\"' (a, @b) SET c = @b")
	f.Fuzz(func(t *testing.T, text string) {
		if err := parseAll(text); err != nil && loaderr.CodeOf(err) == loaderr.Internal {
			t.Fatalf("an error with no number: %v", err)
		}
	})
}
