package differential

import (
	"bytes"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/directload/directload/internal/testkit/servertest"
)

var realClients = flag.Bool("clients", false, "run MySQL's and MariaDB's programs, which must be on the PATH, against a server")

func needClients(t *testing.T) {
	if !*realClients {
		t.Skip("-clients runs it")
	}
}

// maskingPolicies is what mysqldump 9.7 says, before it goes on, of a server with no performance_schema.
var maskingPolicies = regexp.MustCompile(`.*when trying to dump masking policies`)

// runProgram runs a client, with no settings of this machine, and returns its standard output.
func runProgram(t *testing.T, password, input, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, append([]string{"--no-defaults", "--default-character-set=utf8mb4"}, args...)...)
	var messages bytes.Buffer
	command.Env, command.Stdin, command.Stderr = append(os.Environ(), "MYSQL_PWD="+password), strings.NewReader(input), &messages
	out, err := command.Output()
	if err != nil || strings.Contains(strings.ToLower(maskingPolicies.ReplaceAllString(messages.String(), "")), "error") {
		t.Fatalf("%s %q: %v\n%s", program, args, err, &messages)
	}
	return string(out)
}

func runAgainst(s *servertest.Server, input, program string, args ...string) string {
	s.Helper()
	host, port, _ := net.SplitHostPort(s.Address)
	return runProgram(s.T, servertest.Password, input, program, append([]string{"--host", host, "--port", port, "--user", "root"}, args...)...)
}

// besideResults is what a verbose client prints that the transcripts leave out.
var besideResults = regexp.MustCompile(`(?ms)^-{14}\n.*?\n-{14}\n| \([\d.]+ sec\)|^(Query OK, 0 rows affected|\d+ rows? in set|Bye)[^\n]*`)

func TestTranscriptsThroughRealClients(t *testing.T) {
	needClients(t)
	transcripts := servertest.Transcripts(t, "../sql/testdata/scripts/oceanbase-transcripts.txtar")
	for _, program := range []string{"mysql", "mariadb"} {
		for _, local := range []bool{false, true} {
			t.Run(fmt.Sprint(program, " local=", local), func(t *testing.T) {
				s := servertest.Start(t)
				t.Chdir(s.Files)
				for _, transcript := range transcripts {
					if local {
						transcript.Script = strings.ReplaceAll(transcript.Script, "\ninfile", "\nlocal infile")
					}
					printed := runAgainst(s, transcript.Script, program, "--user", transcript.User, "--comments", "--local-infile", "-vv")
					got := strings.FieldsFunc(besideResults.ReplaceAllString(printed, ""), func(r rune) bool { return r == '\n' })
					if !slices.Equal(got, transcript.Printed) {
						t.Errorf("%s got\n%s\nwant\n%s", transcript.User, strings.Join(got, "\n"), strings.Join(transcript.Printed, "\n"))
					}
				}
			})
		}
	}
}

// shop has partitions, foreign keys, BLOBs and MySQL's default collation.
const shop = `CREATE DATABASE shop COLLATE utf8mb4_0900_ai_ci; USE shop;
CREATE TABLE customers (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(40) NOT NULL UNIQUE, photo BLOB, flags BIT(9), tags SET('a','b'), notes JSON,
	referrer INT, joined TIMESTAMP(3) NULL DEFAULT CURRENT_TIMESTAMP(3), FOREIGN KEY (referrer) REFERENCES customers (id));
CREATE TABLE addresses (customer INT NOT NULL, kind ENUM('home','work') NOT NULL, street TEXT, legacy VARCHAR(9), PRIMARY KEY (customer, kind),
	CONSTRAINT lives FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE);
CREATE TABLE sales (id BIGINT UNSIGNED NOT NULL, day DATE NOT NULL, amount DECIMAL(12,2) CHECK (amount >= 0), weight DOUBLE, receipt MEDIUMBLOB, PRIMARY KEY (id, day), KEY (amount))
	PARTITION BY RANGE (YEAR(day)) SUBPARTITION BY HASH (id) SUBPARTITIONS 3
	(PARTITION old VALUES LESS THAN (2023), PARTITION y2023 VALUES LESS THAN (2024), PARTITION later VALUES LESS THAN MAXVALUE);
CREATE TABLE cities (name VARCHAR(20) NOT NULL, people INT) PARTITION BY LIST COLUMNS (name)
	(PARTITION west VALUES IN ('Zürich', 'sao paulo'), PARTITION east VALUES IN ('東京', 'zurich '));
SET foreign_key_checks = 0;
INSERT INTO customers VALUES (1, 'Zoë', UNHEX('000A0D095C1A22275C4EFFFE'), 266, 'a,b', '{"k": "é\\n"}', 3, '2024-03-31 01:30:00.125'),
	(2, 'tab\there 😀', '', 0, '', NULL, NULL, NULL), (3, '\\N', NULL, NULL, NULL, '[]', 1, '1999-12-31 23:59:59');
INSERT INTO addresses VALUES (1, 'home', 'two\nlines\r', 'NULL'), (1, 'work', '', NULL), (3, 'home', 'back\\', ' x ');
INSERT INTO sales WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900)
	SELECT i * 7, '2022-06-01' + INTERVAL i DAY, NULLIF(i % 50, 0) / 4, i / 7e0, REPEAT(UNHEX(SHA2(i, 256)), i % 40) FROM n;
INSERT INTO cities VALUES ('ZURICH', 1), ('São Paulo', 2), ('東京', 3), ('zurich ', 4);`

// shopQueries must print the same on both servers.
func shopQueries() (script string) {
	script = `SET time_zone = '+00:00';
		SELECT id, name, HEX(photo), flags + 0, tags, notes, referrer, joined FROM customers ORDER BY name;
		SELECT * FROM addresses ORDER BY customer, kind;
		SELECT id FROM customers WHERE name = 'ZOE';
		SELECT table_name, partition_name, subpartition_name FROM information_schema.partitions WHERE table_schema = DATABASE() ORDER BY 1, 2, 3;
		SELECT table_name, constraint_name, referenced_table_name FROM information_schema.referential_constraints WHERE constraint_schema = DATABASE() ORDER BY 1;
		SELECT 'west', name, people FROM cities PARTITION (west) ORDER BY people; SELECT 'east', name, people FROM cities PARTITION (east) ORDER BY people;`
	for _, partition := range []string{"old", "y2023", "later"} {
		for i := range 3 {
			script += fmt.Sprintf("SELECT '%[1]ssp%[2]d', id, day, amount, weight, HEX(receipt) FROM sales PARTITION (%[1]ssp%[2]d) ORDER BY id;", partition, i)
		}
	}
	return script
}

func TestDumpsOfMySQLAreRestored(t *testing.T) {
	needClients(t)
	p := &pair{files: t.TempDir()}
	p.startMySQL(t)
	socket, err := p.theirs(t.Context(), "SELECT @@socket")
	must(t, err)
	theirs := func(input, program string, args ...string) string {
		return runProgram(t, "", input, program, append([]string{"--socket", socket[0][0], "--user", "root"}, args...)...)
	}
	theirs(shop, "mysql")
	want := theirs(shopQueries(), "mysql", "-N", "shop")
	if lines := strings.Count(want, "\n"); lines < 900 {
		t.Fatalf("MySQL printed only %d lines", lines)
	}
	s := servertest.Start(t)
	restored := func(database string, restore func()) {
		runAgainst(s, "CREATE DATABASE "+database, "mysql")
		restore()
		got := runAgainst(s, shopQueries(), "mysql", "-N", database)
		if got != want {
			t.Errorf("%s: %.2000s", database, diff.Diff("MySQL", []byte(want), "directload", []byte(got)))
		}
	}

	// In any other character set, MySQL cuts a BLOB off at its first byte that is not text.
	theirs("", "mysqldump", "--default-character-set=binary", "--set-gtid-purged=OFF", "--tab", p.files, "shop")
	definitions, files := "SET foreign_key_checks = 0;\n", []string{"--local", "tabs"}
	for _, table := range []string{"cities", "customers", "addresses", "sales"} {
		definition, err := os.ReadFile(filepath.Join(p.files, table+".sql"))
		must(t, err)
		definitions, files = definitions+string(definition), append(files, filepath.Join(p.files, table+".txt"))
	}
	restored("tabs", func() {
		runAgainst(s, definitions, "mysql", "tabs")
		runAgainst(s, "", "mysqlimport", files...)
	})
	files[1] = "locked"
	restored("locked", func() {
		runAgainst(s, definitions, "mariadb", "locked")
		runAgainst(s, "", "mariadb-import", append([]string{"--lock-tables"}, files...)...)
	})
	restored("whole", func() { runAgainst(s, theirs("", "mysqldump", "--set-gtid-purged=OFF", "shop"), "mysql", "whole") })

	// The server can be dumped in turn.
	restored("again", func() {
		runAgainst(s, runAgainst(s, "", "mysqldump", "--no-tablespaces", "--single-transaction", "tabs"), "mysql", "again")
	})
	restored("maria", func() {
		runAgainst(s, runAgainst(s, "", "mariadb-dump", "--no-tablespaces", "tabs"), "mariadb", "maria")
	})
}
