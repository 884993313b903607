package server_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/servertest"
	"github.com/directload/directload/loaderr"
)

func TestTranscriptsWithARegisteredReader(t *testing.T) {
	s := servertest.Start(t)
	for _, transcript := range servertest.Transcripts(t, "../sql/testdata/scripts/oceanbase-transcripts.txtar") {
		c := connectAs(s, transcript.User+":"+servertest.Password, "")
		var got []string
		for statement := range strings.SplitSeq(transcript.Script, ";\n") {
			if statement = strings.TrimSpace(statement); strings.HasPrefix(statement, "select") || strings.HasPrefix(statement, "show") {
				rows, err := c.conn.QueryContext(t.Context(), statement)
				testkit.Check(t, err)
				names, _ := rows.Columns()
				lines, err := linesOf(rows)
				testkit.Check(t, err)
				got = append(append(got, strings.Join(names, "\t")), lines...)
				continue
			}
			if before, after, loads := strings.Cut(statement, "infile 'tmp_table.csv'"); loads {
				exported, err := os.Open(filepath.Join(s.Files, "tmp_table.csv"))
				testkit.Check(t, err)
				statement = before + "local infile '" + localFile(t, "", exported) + "'" + after
			}
			result, err := c.conn.ExecContext(t.Context(), statement)
			testkit.Check(t, err)
			if n, _ := result.RowsAffected(); n > 0 {
				got = append(got, fmt.Sprintf("Query OK, %d rows affected", n))
			}
		}
		// The driver passes on neither the Records line nor the count of warnings.
		var want []string
		for _, line := range transcript.Printed {
			if !strings.HasPrefix(line, "Records:") {
				want = append(want, strings.TrimSuffix(line, ", 1 warning"))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s got\n%s\nwant\n%s", transcript.User, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

func TestEachTypeComesBackAlikeByBothProtocols(t *testing.T) {
	c := connect(servertest.Start(t), "time_zone='%2B08:00'")
	for i, column := range []struct {
		declared, reported string
		values             []string
	}{
		{"TINYINT", "TINYINT", []string{"-128", "127"}},
		{"SMALLINT UNSIGNED", "UNSIGNED SMALLINT", []string{"0", "65535"}},
		{"MEDIUMINT", "MEDIUMINT", []string{"-8388608"}},
		{"INT", "INT", []string{"-2147483648"}},
		{"BIGINT", "BIGINT", []string{"-9223372036854775808"}},
		{"BIGINT UNSIGNED", "UNSIGNED BIGINT", []string{"18446744073709551615"}},
		{"YEAR", "YEAR", []string{"2155"}},
		{"DECIMAL(65,30)", "DECIMAL", []string{"-12345678901234567890123456789012345.000000000000000000000000000001"}},
		{"FLOAT", "FLOAT", []string{"-1.5", "0.1"}},
		{"DOUBLE", "DOUBLE", []string{"0.30000000000000004"}},
		{"DATE", "DATE", []string{"0001-01-01", "9999-12-31"}},
		{"DATETIME", "DATETIME", []string{"2024-02-29 00:00:00", "2024-02-29 23:59:59"}},
		{"DATETIME(6)", "DATETIME", []string{"2024-02-29 01:02:03.000001", "2024-02-29 01:02:03.000000"}},
		{"TIMESTAMP(3)", "TIMESTAMP", []string{"2024-01-01 03:00:00.120"}},
		{"TIME", "TIME", []string{"-838:59:59", "00:00:00", "24:00:01"}},
		{"TIME(2)", "TIME", []string{"-00:00:00.50"}},
		{"CHAR(3)", "CHAR", []string{"", "中é"}},
		{"VARCHAR(300)", "VARCHAR", []string{strings.Repeat("x", 250), strings.Repeat("x", 251), `'; -- \ ? "`}},
		{"MEDIUMTEXT", "TEXT", []string{strings.Repeat("é", 1<<16)}},
		{"VARBINARY(9)", "VARBINARY", []string{"\x00\xff\xfb"}},
		{"LONGBLOB", "BLOB", []string{strings.Repeat("\xff", 1<<24-10), strings.Repeat("\x00", 1<<24)}},
		{"BIT(9)", "BIT", []string{"\x01\x02"}},
		{"ENUM('a','b')", "ENUM", []string{"b"}},
		{"SET('a','b')", "SET", []string{"a,b"}},
		{"JSON", "JSON", []string{`{"a": [1, "é"]}`}},
	} {
		name := fmt.Sprint("t", i)
		c.run("CREATE TABLE "+name+" (v "+column.declared+")", "INSERT INTO "+name+" VALUES (NULL)")
		for _, v := range column.values {
			testkit.Check(t, c.try("INSERT INTO "+name+" VALUES (?)", v))
		}
		want := "NULL\n" + strings.Join(column.values, "\n")
		c.expect("SELECT v FROM "+name, want)
		c.expect("SELECT v FROM "+name+" LIMIT ?", want, 9)
		rows, err := c.conn.QueryContext(t.Context(), "SELECT v FROM "+name+" LIMIT 0")
		testkit.Check(t, err)
		types, err := rows.ColumnTypes()
		if testkit.Check(t, errors.Join(err, rows.Close())); types[0].DatabaseTypeName() != column.reported {
			t.Errorf("%s is reported as %s", column.declared, types[0].DatabaseTypeName())
		}
	}
}

func TestParametersStayValues(t *testing.T) {
	s := servertest.Start(t)
	c := connect(s)
	c.run("CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(30), n DECIMAL(4,2))")
	testkit.Check(t, c.try("INSERT INTO t VALUES (?, ?, ?), (? + 1, CONCAT(?, '?'), -?) /* ? */", -1, "'), (9, '", 1.25, 3.0, 0.5, -2))
	testkit.Check(t, c.try("INSERT INTO t VALUES (?, ?, ?)", 7.0, 1.5, nil))
	c.expect("SELECT * FROM t", "-1\t'), (9, '\t1.25\n4\t0.5?\t2.00\n7\t1.5\tNULL")
	c.expect("SELECT COUNT(*) FROM t WHERE v = ?", "0", "' OR ''='")
	c.expect("SELECT 1-?, ?, ?, ?, ?, ?, ?, ? FROM t LIMIT ?, ?", "2\tNULL\t1\t18446744073709551615\t-9223372036854775808\tSELECT\tNULL\tNULL", -1, nil, true, uint64(math.MaxUint64), math.MinInt64, "SELECT", nil, nil, 2, 5)
	refused(t, c.try("SELECT ?", math.NaN()), loaderr.BadArgument, "is not a number")
	refused(t, c.try("SELECT missing FROM t WHERE id = ?", 1), loaderr.UnknownColumn, "missing")
	refused(t, c.try("SELECT * FROM ?", "t"), loaderr.Syntax, "")

	// With a small limit the driver sends values ahead, in parts.
	long := strings.Repeat("'\\\xff", 5000)
	connect(s, "maxAllowedPacket=1024").expect("SELECT ?, ?", long+"\tshort", long, "short")

	// A driver that writes values into the text must learn how to quote them.
	const awkward = `\', 'x`
	connectAs(s, "SYS@oracle:"+servertest.Password, "?interpolateParams=true").expect("SELECT ? FROM dual", awkward, awkward)
	connect(s, "interpolateParams=true", "sql_mode='NO_BACKSLASH_ESCAPES'").expect("SELECT ?", awkward, awkward)
}

func TestWhatDriversAskOfASession(t *testing.T) {
	c := connect(servertest.Start(t))
	c.run("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT) AUTO_INCREMENT = 300", "SET character_set_results = NULL", "SET sql_select_limit = 1")
	result, err := c.conn.ExecContext(t.Context(), "INSERT INTO t (v) VALUES (1), (2)")
	testkit.Check(t, err)
	if id, err := result.LastInsertId(); id != 300 {
		t.Errorf("the insert id is %d (%v)", id, err)
	}
	c.expect("SELECT v FROM t", "1")
	c.expect("SELECT v FROM t LIMIT 5", "1\n2")
	c.run("SET sql_select_limit = DEFAULT")
	c.expect("SELECT v FROM t", "1\n2")
	c.expect("select @@version_comment limit 1", "directload")
	c.expect("SELECT @@session.auto_increment_increment, @@tx_isolation, @@session.tx_read_only, @@max_allowed_packet, @@max_connections", "1\tREAD-COMMITTED\t0\t67108864\t20")
	c.expect("SHOW STATUS LIKE 'threads%'", "Threads_connected\t1")
	c.expect("SHOW TRIGGERS", "")
	refused(t, c.try("select $$"), loaderr.Syntax, "")
}

func TestSeveralStatementsInOneQuery(t *testing.T) {
	c := connect(servertest.Start(t), "multiStatements=true")
	rows, err := c.conn.QueryContext(t.Context(), "CREATE TABLE t (v TEXT); INSERT INTO t VALUES (';'); "+loadLocal(t, "t", strings.NewReader("x\n"))+"; SELECT * FROM t;; SELECT 2; -- end")
	testkit.Check(t, err)
	var got []string
	for more := true; more; more = rows.NextResultSet() {
		lines, err := linesOf(rows)
		testkit.Check(t, err)
		got = append(got, lines...)
	}
	if want := []string{";", "x", "2"}; !slices.Equal(got, want) || rows.Err() != nil {
		t.Errorf("got %q and %v, want %q", got, rows.Err(), want)
	}
	refused(t, c.try("INSERT INTO t VALUES ('y'); SELECT * FROM none; INSERT INTO t VALUES ('z')"), loaderr.UnknownTable, "none")
	c.expect("SELECT MAX(v) FROM t", "y")
}

func TestClientsSpeakTheirOwnCharacterSets(t *testing.T) {
	s := servertest.Start(t)
	utf8 := connect(s)
	utf8.run("CREATE TABLE t (id INT, `縗` TEXT, b BLOB)")
	// The second byte of this character is a backslash.
	gbk := connect(s, "charset=gbk")
	gbk.run("INSERT INTO t (id, \xbf\\, b) VALUES (1, '\xbf\\', '\xbf\\'), (2, CONCAT('\xd6\xd0', _utf8mb4'é'), _binary'\xd6\xd0')")
	testkit.Check(t, gbk.try("INSERT INTO t (id, `\xbf\\`, b) VALUES (3, ?, ?)", "\xbf\\", "\xbf\\"))
	latin1 := connect(s, "collation=latin1_swedish_ci")
	latin1.run("INSERT INTO t VALUES (4, '\xe9\x80\x81', '\xe9')")
	utf8.expect("SELECT * FROM t", "1\t縗\t\xbf\\\n2\t中é\t\xd6\xd0\n3\t縗\t\xbf\\\n4\té€\u0081\t\xe9")
	gbk.expect("SELECT * FROM t WHERE \xbf\\ = ? AND id < 3", "1\t\xbf\\\t\xbf\\", "\xbf\\")
	latin1.expect("SELECT * FROM t WHERE id IN (2, 4)", "2\t?\xe9\t\xd6\xd0\n4\t\xe9\x80\x81\t\xe9")
	refused(t, gbk.try("SELECT * FROM \xd6\xd0"), loaderr.UnknownTable, "\xd6\xd0")
	refused(t, utf8.try("SET NAMES utf16"), loaderr.UnknownCharset, "utf16")
}

func TestLocalFilesOfAllShapes(t *testing.T) {
	s := servertest.Start(t)
	c := connect(s)
	c.run("CREATE TABLE t (id INT PRIMARY KEY)", loadLocal(t, "t", strings.NewReader("")))
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := io.WriteString(packer, numbers(0, 1000))
	testkit.Check(t, errors.Join(err, packer.Close()))
	c.run("LOAD DATA LOCAL INFILE '" + localFile(t, ".gz", &packed) + "' INTO TABLE t")

	// The driver closes a connection whose file has failed.
	refused(t, connect(s).try(loadLocal(t, "t", strings.NewReader("1000\nbad\n"+strings.Repeat("1\n", 8<<20)))), loaderr.BadValue, "line 2")
	refused(t, connect(s).try(loadLocal(t, "t", strings.NewReader("5\n"))), loaderr.DuplicateKey, "Duplicate entry '5'")
	refused(t, c.try(loadLocal(t, "none", strings.NewReader("5\n"))), loaderr.UnknownTable, "none")
	c.run("BEGIN", loadLocal(t, "t", strings.NewReader("-1\n")), "ROLLBACK", "SET GLOBAL local_infile = OFF")
	refused(t, c.try(loadLocal(t, "t", strings.NewReader("-1\n"))), loaderr.LocalDisabled, "local_infile")
	c.expect("SELECT COUNT(*), MIN(id) FROM t", "1000\t0")
}

func TestAnErrorAmongRowsReachesTheClient(t *testing.T) {
	c := connect(servertest.Start(t))
	c.run("CREATE TABLE t (id BIGINT PRIMARY KEY)", loadLocal(t, "t", strings.NewReader(numbers(0, 50000)+"9223372036854775807\n")))
	rows, err := c.conn.QueryContext(t.Context(), "SELECT id + 1 FROM t")
	testkit.Check(t, err)
	lines, err := linesOf(rows)
	if refused(t, err, loaderr.ValueOutOfRange, ""); len(lines) == 0 {
		t.Error("no row came before the error")
	}
	c.expect("SELECT 1", "1")
}

func TestTransactionTraits(t *testing.T) {
	s := servertest.Start(t)
	c, other := connect(s), connect(s)
	c.run("CREATE TABLE t (id INT)")
	tx, err := c.conn.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	testkit.Check(t, err)
	c.expect("SELECT COUNT(*) FROM t", "0")
	other.run("INSERT INTO t VALUES (1)", "INSERT INTO t SELECT 2")
	c.expect("SELECT COUNT(*) FROM t", "0")
	refused(t, c.try("INSERT INTO t VALUES (3)"), loaderr.ReadOnlyTx, "")
	refused(t, c.try("DROP TABLE t"), loaderr.ReadOnlyTx, "")
	refused(t, c.try("SET TRANSACTION READ WRITE"), loaderr.TxInProgress, "")
	testkit.Check(t, tx.Commit())

	c.run("BEGIN", "SAVEPOINT a", "ROLLBACK TO a", "INSERT INTO t VALUES (3)")
	refused(t, c.try("ROLLBACK TO SAVEPOINT a"), loaderr.NotSupported, "ROLLBACK TO")
	c.run("RELEASE SAVEPOINT a")
	refused(t, c.try("ROLLBACK TO a"), loaderr.UnknownSavepoint, "'a'")

	c.run("COMMIT", "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION WITH CONSISTENT SNAPSHOT")
	other.run("TRUNCATE TABLE t")
	c.expect("SELECT SUM(id) FROM t", "6")
	refused(t, c.try("INSERT INTO t VALUES (4)"), loaderr.NotSupported, "REPEATABLE READ")
	c.run("COMMIT", "INSERT INTO t VALUES (4)")
	c.expect("SELECT SUM(id) FROM t", "4")
}

func TestLockTablesKeepsOtherWritersWaiting(t *testing.T) {
	s := servertest.Start(t)
	owner, other, reader := connect(s), connect(s), connect(s)
	id := other.id()
	owner.run("CREATE TABLE t (id INT) PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (10), PARTITION p1 VALUES LESS THAN (20))", "CREATE TABLE u (id INT)", "LOCK TABLES t WRITE")
	wait := other.start("INSERT INTO t PARTITION (p1) SELECT 10")
	reader.awaitWaiting(id)
	owner.run("TRUNCATE TABLE t", "INSERT INTO t VALUES (1)", loadLocal(t, "t", strings.NewReader("2\n")), "OPTIMIZE TABLE t", "COMMIT")
	reader.expect("SELECT SUM(id) FROM t", "3")
	owner.run("UNLOCK TABLES")
	testkit.Check(t, wait())

	owner.run("LOCK TABLES t READ")
	reader.run("LOCK TABLES t READ LOCAL", "UNLOCK TABLES")
	other.run("BEGIN", "INSERT INTO u VALUES (1)")
	wait = other.start("INSERT INTO t SELECT 4")
	reader.awaitWaiting(id)
	refused(t, owner.try("INSERT INTO u VALUES (2)"), loaderr.Deadlock, "")
	owner.run("BEGIN")
	testkit.Check(t, wait())
	other.expect("SELECT SUM(id) FROM t", "17")
}
