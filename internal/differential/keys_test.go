package differential

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/directload/directload/loaderr"
)

// A keyed is a generated table with two unique keys, which references the table parent and perhaps itself.
// Its columns are id, a, b, c, up, boss and n.
type keyed struct {
	ours, theirs string
	// values is how many each unique column has to choose from.
	values int
	self   bool
}

const parents = 8

func (d dice) keyed() keyed {
	k := keyed{values: pick(d, []int{6, 20, 200}), self: d.oneIn(4)}
	elements := []string{
		"id INT NOT NULL", "a VARCHAR(9) " + d.of("", "COLLATE utf8mb4_bin"), "b INT", "c DATE", "up INT", "boss INT", "n INT",
		d.of("PRIMARY KEY (id)", "PRIMARY KEY (id)", "UNIQUE (id)"), "UNIQUE KEY by_a (a) GLOBAL", "UNIQUE KEY by_b_c (b, c) GLOBAL", "KEY (n, a)",
		"FOREIGN KEY (up) REFERENCES parent (" + d.of("id", "code") + ")", "CHECK (n <> 13)",
	}
	if k.self {
		elements = append(elements, "FOREIGN KEY (boss) REFERENCES t (id)")
	}
	// MySQL has neither global indexes nor foreign keys on a partitioned table, so its table is whole.
	k.ours = "CREATE TABLE t (" + strings.Join(elements, ", ") + ")"
	k.theirs = strings.ReplaceAll(k.ours, " GLOBAL", "")
	k.ours += d.of("", " PARTITION BY HASH (id) PARTITIONS 3", " PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (4), PARTITION p1 VALUES LESS THAN MAXVALUE)")
	return k
}

// keyedRows makes rows whose keys are drawn from few values, or else all new. A boss is among the ids that are stored.
func (d dice) keyedRows(k keyed, fresh *int, bosses result, flawed bool) (rows [][]string) {
	key := func() int { return d.IntN(k.values) }
	if fresh != nil {
		key = func() int { *fresh++; return *fresh }
	}
	orNull := func(text string) string { return d.of(text, text, text, text, `\N`) }
	for range d.between(1, 30) {
		boss := `\N`
		if len(bosses) > 0 && d.oneIn(2) {
			boss = pick(d, bosses)[0]
		}
		rows = append(rows, []string{
			fmt.Sprint(key()), orNull(fmt.Sprint(d.of("k", "K"), key(), d.of("", " "))), orNull(fmt.Sprint(key())), orNull(d.of("2024-01-01", "2024-01-02")),
			orNull(fmt.Sprint(d.IntN(parents))), boss, orNull(fmt.Sprint(d.IntN(9))),
		})
	}
	if row := pick(d, rows); flawed && d.oneIn(3) {
		row[6] = "13"
	} else if flawed {
		row[d.between(4, 5)] = "-1"
	}
	return rows
}

func (p *pair) testKeys(t *testing.T) {
	p.both(t, "CREATE TABLE parent (id INT PRIMARY KEY, code INT UNIQUE)")
	for id := range parents {
		p.both(t, fmt.Sprintf("INSERT INTO parent VALUES (%d, %d)", id, parents-1-id))
	}
	outcomes := map[string]int{}
	eachSeed(t, func(t *testing.T, d dice) {
		k, fresh := d.keyed(), 1000
		t.Log(k.ours)
		p.both(t, "DROP TABLE IF EXISTS t")
		_, ourErr := p.ours(t.Context(), k.ours)
		_, theirErr := p.theirs(t.Context(), k.theirs)
		must(t, errors.Join(ourErr, theirErr))
		for range 4 {
			outcomes[p.loadKeyed(t, d, k, &fresh)]++
			p.compareKeyed(t, d, k)
		}
	})
	t.Log(outcomes)
	for _, mode := range []string{"", "IGNORE", "REPLACE"} {
		for _, state := range []string{"empty", "populated"} {
			if *seedCount >= 100 && outcomes[outcome(mode, state, 0)] == 0 {
				t.Errorf("no load in mode %q went into a table that was %s", mode, state)
			}
		}
	}
}

func outcome(mode, state string, code loaderr.Code) string {
	return fmt.Sprintf("%s/%s/%d", mode, state, int(code))
}

// loadKeyed gives both servers the same rows, and says how that went.
func (p *pair) loadKeyed(t *testing.T, d dice, k keyed, fresh *int) string {
	mode, state := d.of("", "IGNORE", "REPLACE"), "populated"
	// MySQL refuses to replace a row that is referenced, even by one with the same key.
	if k.self && mode == "REPLACE" {
		mode = "IGNORE"
	}
	stored, _ := p.both(t, "SELECT id FROM t ORDER BY id")
	if len(stored) == 0 {
		state = "empty"
	}
	if mode != "" || d.oneIn(3) {
		fresh = nil
	}
	// In MySQL IGNORE also forgives orphans and broken checks.
	flawed := mode != "IGNORE" && d.oneIn(5)
	ours, theirs := p.keyedStatements(t, d, mode, d.keyedRows(k, fresh, stored, flawed))
	t.Log(ours)
	result, ourErr := p.session.Execute(t.Context(), ours, nil)
	theirResult, theirErr := p.mysql.ExecContext(t.Context(), theirs)
	var ourCode, theirCode loaderr.Code
	if ourErr != nil {
		ourCode = loaderr.CodeOf(ourErr)
	}
	if refusal, ok := errors.AsType[*mysql.MySQLError](theirErr); ok {
		theirCode = loaderr.Code(refusal.Number)
	}
	// Where rows have both a flaw and a duplicate, the two may report either.
	either := flawed && mode == "" && fresh == nil && (ourCode == loaderr.DuplicateKey || theirCode == loaderr.DuplicateKey)
	if ourCode != theirCode && !either || (ourErr == nil) != (theirErr == nil) {
		t.Fatalf("directload: %v\nMySQL: %v", ourErr, theirErr)
	}
	// MySQL counts a row that replaces its like once.
	if theirErr == nil && mode != "REPLACE" {
		if affected, _ := theirResult.RowsAffected(); affected != result.Rows {
			t.Fatalf("directload affected %d rows, and MySQL %d", result.Rows, affected)
		}
	}
	return outcome(mode, state, ourCode)
}

// keyedStatements spells a load for each server, as LOAD DATA or as VALUES.
func (p *pair) keyedStatements(t *testing.T, d dice, mode string, rows [][]string) (ours, theirs string) {
	var file strings.Builder
	var values []string
	for _, row := range rows {
		file.WriteString(strings.Join(row, "\t") + "\n")
		values = append(values, strings.ReplaceAll("('"+strings.Join(row, "', '")+"')", `'\N'`, "NULL"))
	}
	if d.oneIn(4) {
		statement := map[string]string{"": "INSERT", "IGNORE": "INSERT IGNORE", "REPLACE": "REPLACE"}[mode] + " INTO t VALUES " + strings.Join(values, ", ")
		return statement, statement
	}
	path := filepath.Join(p.files, "keyed.txt")
	must(t, os.WriteFile(path, []byte(file.String()), 0o644))
	t.Logf("%q", file.String())
	rest := "INFILE " + quote(path) + " " + mode + " INTO TABLE t"
	return "LOAD DATA " + d.of("", "/*+ direct(true, 0, 'full') */ ", "/*+ no_direct */ ", "/*+ append parallel(2) load_batch_size(3) */ ") + rest, "LOAD DATA " + rest
}

// compareKeyed reads the whole table, and then through each index.
func (p *pair) compareKeyed(t *testing.T, d dice, k keyed) {
	key := func() int { return d.IntN(k.values) }
	for _, condition := range []string{
		"TRUE", fmt.Sprintf("a IN ('k%d', 'K%d ')", key(), key()), fmt.Sprintf("a < 'k%d'", key()), fmt.Sprintf("b = %d", key()),
		fmt.Sprintf("b IN (%d, %d) AND c > '2024-01-01'", key(), key()), fmt.Sprintf("n = %d AND a <= 'k%d'", d.IntN(9), key()), fmt.Sprintf("n > %d OR n < 2", d.IntN(9)),
	} {
		ours, theirs := p.both(t, "SELECT * FROM t WHERE "+condition)
		slices.SortFunc(ours, slices.Compare)
		slices.SortFunc(theirs, slices.Compare)
		if difference := differ(ours, theirs); difference != "" {
			t.Fatalf("WHERE %s: %s", condition, difference)
		}
	}
}
