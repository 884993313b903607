package differential

import (
	"cmp"
	"context"
	stdsql "database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	_ "github.com/go-sql-driver/mysql"

	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

var (
	firstSeed = flag.Uint64("first", 0, "the first seed")
	seedCount = flag.Uint64("seeds", 300, "how many seeds each test tries")
)

// A result is rows of text, in which NULL is spelled as null is.
type result [][]string

const null = "<null>"

// A pair is the two servers, which read files from the same folder.
type pair struct {
	files   string
	mysql   *stdsql.Conn
	session *sql.Session
}

func TestAgainstMySQL(t *testing.T) {
	if _, err := exec.LookPath("mysqld"); err != nil {
		t.Skip("mysqld is not on the PATH; install it with: micromamba install -c conda-forge mysql-server")
	}
	p := &pair{files: t.TempDir()}
	p.startMySQL(t)
	engine, err := sql.Open(sql.Config{Dir: filepath.Join(t.TempDir(), "data")})
	must(t, err)
	t.Cleanup(func() { must(t, engine.Close()) })
	p.session, err = engine.NewSession(table.MySQL)
	must(t, err)
	t.Cleanup(p.session.Close)
	t.Run("Loads", p.testLoads)
	t.Run("Queries", p.testQueries)
	t.Run("Keys", p.testKeys)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startMySQL starts a server that listens only on a socket of its own.
func (p *pair) startMySQL(t *testing.T) {
	dir := t.TempDir()
	socket, log := filepath.Join(dir, "socket"), filepath.Join(dir, "log")
	args := []string{
		"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--log-error=" + log, "--socket=" + socket,
		"--skip-networking", "--mysqlx=OFF", "--skip-log-bin", "--performance-schema=OFF", "--secure-file-priv=" + p.files,
		"--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=OFF", "--innodb-flush-method=nosync",
		"--character-set-server=utf8mb4", "--collation-server=utf8mb4_general_ci", "--default-time-zone=+00:00",
		"--sql-mode=STRICT_ALL_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	check := func(err error) {
		if err != nil {
			text, _ := os.ReadFile(log)
			t.Fatalf("mysqld: %v\n%s", err, text)
		}
	}
	check(exec.Command("mysqld", append(args, "--initialize-insecure")...).Run())
	server := exec.CommandContext(t.Context(), "mysqld", args...)
	check(server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // The end of the test kills it.
	db, err := stdsql.Open("mysql", "root@unix("+socket+")/?collation=utf8mb4_general_ci")
	check(err)
	t.Cleanup(func() { _ = db.Close() })
	for deadline := time.Now().Add(2 * time.Minute); p.mysql == nil; time.Sleep(50 * time.Millisecond) {
		if p.mysql, err = db.Conn(t.Context()); time.Now().After(deadline) {
			check(err)
		}
	}
	for _, statement := range []string{"CREATE DATABASE test", "USE test", "SET NAMES utf8mb4 COLLATE utf8mb4_general_ci"} {
		_, err = p.theirs(t.Context(), statement)
		check(err)
	}
}

func (p *pair) theirs(ctx context.Context, statement string) (all result, _ error) {
	rows, err := p.mysql.QueryContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	columns, _ := rows.ColumnTypes()
	values, targets := make([]stdsql.NullString, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := make([]string, len(columns))
		for i, v := range values {
			if row[i] = v.String; !v.Valid {
				row[i] = null
			} else if columns[i].DatabaseTypeName() == "DOUBLE" {
				row[i] = plainDouble(v.String)
			}
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// plainDouble spells a DOUBLE with no exponent, since the driver does not pass on MySQL's spelling.
func plainDouble(text string) string {
	x, _ := strconv.ParseFloat(text, 64)
	return strconv.FormatFloat(cmp.Or(x, 0), 'f', -1, 64)
}

func (p *pair) ours(ctx context.Context, statement string) (result, error) {
	var r receiver
	_, err := p.session.Execute(ctx, statement, &r)
	return r.rows, err
}

// both runs a statement that neither server may refuse.
func (p *pair) both(t *testing.T, statement string) (ours, theirs result) {
	t.Helper()
	ours, ourErr := p.ours(t.Context(), statement)
	theirs, theirErr := p.theirs(t.Context(), statement)
	if ourErr != nil || theirErr != nil {
		t.Fatalf("%s\ndirectload: %v\nMySQL: %v", statement, ourErr, theirErr)
	}
	return ours, theirs
}

type receiver struct {
	columns  []table.Column
	spelling value.Options
	rows     result
}

func (r *receiver) Start(columns []table.Column, spelling value.Options) error {
	r.columns, r.spelling = columns, spelling
	return nil
}

func (r *receiver) Write(batch arrow.RecordBatch) error {
	for i := range int(batch.NumRows()) {
		row := make([]string, len(r.columns))
		for c, a := range batch.Columns() {
			if row[c] = null; a.IsValid(i) {
				row[c] = string(r.columns[c].Type.Formatter(a, r.spelling)(nil, i))
			}
			if a.IsValid(i) && r.columns[c].Type.Kind == value.KindDouble {
				row[c] = plainDouble(row[c])
			}
		}
		r.rows = append(r.rows, row)
	}
	return nil
}

// dice make the choices of one seed.
type dice struct{ *rand.Rand }

func eachSeed(t *testing.T, try func(t *testing.T, d dice)) {
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { try(t, dice{rand.New(rand.NewPCG(seed, 0))}) })
	}
}

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) between(least, most int) int { return least + d.IntN(most-least+1) }

func (d dice) of(choices ...string) string { return pick(d, choices) }

func pick[T any](d dice, choices []T) T { return choices[d.IntN(len(choices))] }
