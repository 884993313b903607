package differential

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// A charset has letters whose last byte, in it, is a backslash or another delimiter.
type charset struct {
	name, letters string
	encoding      encoding.Encoding
}

var charsets = []charset{
	{"utf8mb4", "é É e ß 支 😀", encoding.Nop},
	{"utf8mb4", "é É e ß 支 😀", encoding.Nop},
	{"latin1", "é É e € ÿ", charmap.Windows1252},
	{"gbk", "支 乗 亅 é", simplifiedchinese.GBK},
	{"gb18030", "支 乗 亅 😀", simplifiedchinese.GB18030},
	{"big5", "功 許 會", traditionalchinese.Big5},
	{"cp932", "表 ソ ポ", japanese.ShiftJIS},
}

// A format is the FIELDS and LINES of a file.
type format struct{ field, line, prefix, enclosure, escape string }

func (d dice) format() format {
	f := format{d.of("\t", ",", "|", "||", "#;"), d.of("\n", "\n", "\r\n", "^^\n"), d.of("", "", "", ">>"), d.of("", `"`, `"`, "'"), d.of(`\`, `\`, "!", "")}
	if f.escape == "" {
		f.enclosure = `"`
	}
	return f
}

func quote(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", "''", "\n", `\n`, "\r", `\r`, "\x00", `\0`).Replace(text) + "'"
}

func (f format) String() string {
	return fmt.Sprintf("FIELDS TERMINATED BY %s ENCLOSED BY %s ESCAPED BY %s LINES STARTING BY %s TERMINATED BY %s",
		quote(f.field), quote(f.enclosure), quote(f.escape), quote(f.prefix), quote(f.line))
}

// spell writes a field in one of the ways that the format allows.
func (f format) spell(d dice, field string) string {
	if field == null {
		if f.escape == "" || f.enclosure != "" && d.oneIn(2) {
			return "NULL"
		}
		return f.escape + "N"
	}
	enclosure := ""
	if f.escape == "" || field == "NULL" || d.oneIn(2) {
		enclosure = f.enclosure
	}
	var text strings.Builder
	for _, r := range field {
		char := string(r)
		letter, hasLetter := map[rune]string{0: "0", '\n': "n", '\t': "t"}[r]
		switch {
		case char == enclosure && (f.escape == "" || d.oneIn(2)):
			char += char
		case hasLetter && f.escape != "" && d.oneIn(2):
			char = f.escape + letter
		case char == f.escape, char == f.enclosure, enclosure == "" && strings.Contains(f.field+f.line, char):
			char = f.escape + char
		}
		text.WriteString(char)
	}
	return enclosure + text.String() + enclosure
}

// A target is a generated table. Its first column is an INT that may partition it.
type target struct {
	columns    []column
	definition string
	// placed names the partitions that both servers fill alike.
	placed []string
	// complete is false if some rows have no partition.
	complete bool
}

func (d dice) target(letters []string) target {
	t := target{complete: true}
	t.columns = []column{
		{name: "id", typ: "INT", keyable: true, number: true, notNull: true, good: func() string { return fmt.Sprint(d.between(-300, 3000)) }},
		{name: "day", typ: "DATE", keyable: true, notNull: true, good: func() string { return d.date(2020, 2026) }},
	}
	key := []string{"id", "day"}
	for i := range d.between(1, 6) {
		c := d.column(letters)
		c.name, c.notNull = fmt.Sprint("c", i), d.oneIn(4)
		if c.keyable && d.oneIn(3) {
			c.notNull, key = true, append(key, c.name)
		}
		t.columns = append(t.columns, c)
	}
	var parts []string
	for _, c := range t.columns {
		if parts = append(parts, c.name+" "+c.typ); c.notNull {
			parts[len(parts)-1] += " NOT NULL"
		} else if c.number && d.oneIn(2) {
			parts[len(parts)-1] += " DEFAULT 7"
		}
	}
	if d.Shuffle(len(key), func(i, j int) { key[i], key[j] = key[j], key[i] }); !d.oneIn(5) {
		parts = append(parts, "PRIMARY KEY ("+strings.Join(key, ", ")+")")
	}
	t.definition = "CREATE TABLE t (" + strings.Join(parts, ", ") + ") " + d.partitioning(&t)
	return t
}

func (d dice) partitioning(t *target) string {
	ranges := func(first, second, last string) string {
		return fmt.Sprintf("(PARTITION p0 VALUES LESS THAN (%s), PARTITION p1 VALUES LESS THAN (%s), PARTITION p2 VALUES LESS THAN (%s))", first, second, last)
	}
	t.placed = []string{"p0", "p1", "p2"}
	switch d.IntN(9) {
	case 0:
		return "PARTITION BY HASH (" + d.of("id", "id DIV 7", "MONTH(day)", "id * 3 - TO_DAYS(day)") + ") PARTITIONS 3"
	case 1:
		t.complete = false
		return "PARTITION BY RANGE (id) " + ranges("0", "1000", "2990")
	case 2:
		return "PARTITION BY RANGE (YEAR(day)) " + ranges("2022", "2024", "MAXVALUE")
	case 3:
		return "PARTITION BY RANGE COLUMNS (day, id) " + ranges("'2023-01-31', 1000", "'2024-02-29', MAXVALUE", "MAXVALUE, MAXVALUE")
	case 4:
		return "PARTITION BY LIST (id % 3) (PARTITION p0 VALUES IN (0, NULL), PARTITION p1 VALUES IN (1, -2), PARTITION p2 VALUES IN (2, -1))"
	case 5:
		t.placed = append(t.placed, "s0", "s3")
		return `PARTITION BY RANGE (TO_DAYS(day)) SUBPARTITION BY HASH (id) (
			PARTITION p0 VALUES LESS THAN (TO_DAYS('2022-01-01')) (SUBPARTITION s0, SUBPARTITION s1),
			PARTITION p1 VALUES LESS THAN (739000) (SUBPARTITION s2, SUBPARTITION s3),
			PARTITION p2 VALUES LESS THAN MAXVALUE (SUBPARTITION s4, SUBPARTITION s5))`
	case 6:
		t.placed = nil
		return "PARTITION BY KEY (id) PARTITIONS 3"
	}
	t.placed = nil
	return ""
}

// columnList returns the columns that a file has, and the clauses that say so.
func (d dice) columnList(columns []column) (given []column, clauses string) {
	if d.oneIn(2) {
		return columns, ""
	}
	var names, assignments []string
	for _, i := range d.Perm(len(columns)) {
		c := columns[i]
		name, assigned := c.name, ""
		switch {
		case !c.notNull && d.oneIn(6):
			continue
		case !d.oneIn(3):
		case c.name == "id":
			assigned = d.of("@%s + 1", "CAST(@%s AS SIGNED) DIV 2", "ABS(@%s)")
		case c.name == "day":
			assigned = d.of("DATE_ADD(@%s, INTERVAL 1 MONTH)", "STR_TO_DATE(REPLACE(@%s, '/', '-'), '%%Y-%%m-%%d')")
		case c.text:
			assigned = d.of("NULLIF(@%s, 'b')", "TRIM(@%s)", "IFNULL(@%s, 'none')", "LEFT(CONCAT(@%s, 'z'), 3)", "REVERSE(@%s)")
		case c.number:
			assigned = "@%s"
		}
		if assigned != "" {
			// MySQL can keep the character set that a variable had in an earlier load.
			name += "_" + d.digits(9, 9)
			name, assignments = "@"+name, append(assignments, c.name+" = "+fmt.Sprintf(assigned, name))
		}
		given, names = append(given, c), append(names, name)
		if d.oneIn(10) {
			given, names = append(given, d.integer()), append(names, "@unused")
		}
	}
	if clauses = "(" + strings.Join(names, ", ") + ")"; len(assignments) > 0 {
		clauses += " SET " + strings.Join(assignments, ", ")
	}
	return given, clauses
}

// file makes rows, some of which repeat most of an earlier one if that is allowed. A flawed file has one bad row.
func (d dice) file(columns []column, f format, repeats, flawed bool) string {
	var rows [][]string
	for range d.between(1, 25) {
		row := make([]string, len(columns))
		for i, c := range columns {
			if row[i] = c.good(); !c.notNull && d.oneIn(6) {
				row[i] = null
			}
		}
		if len(rows) > 0 && repeats && d.oneIn(4) {
			for i, field := range pick(d, rows) {
				if columns[i].text && columns[i].notNull && d.oneIn(2) {
					row[i] = strings.ReplaceAll(field, "a", "A")
				} else if columns[i].notNull {
					row[i] = field
				}
			}
		}
		rows = append(rows, row)
	}
	if r, i := d.IntN(len(rows)), d.IntN(len(columns)); flawed && len(columns[i].bad) > 0 {
		rows[r][i] = pick(d, columns[i].bad)
	} else if flawed && d.oneIn(2) {
		rows[r] = append(rows[r], "1", "2")
	} else if flawed && columns[i].notNull {
		rows[r][i] = null
	}
	var text strings.Builder
	for _, row := range rows {
		for i := range row {
			row[i] = f.spell(d, row[i])
		}
		text.WriteString(f.prefix + strings.Join(row, f.field) + f.line)
	}
	return text.String()
}

func (p *pair) testLoads(t *testing.T) {
	var tried, loaded int
	eachSeed(t, func(t *testing.T, d dice) {
		set := pick(d, charsets)
		target := d.target(strings.Fields(set.letters))
		p.both(t, "DROP TABLE IF EXISTS t")
		p.both(t, "SET time_zone = "+d.of("'+00:00'", "'+08:00'"))
		p.both(t, target.definition)
		t.Log(target.definition)
		for range 2 {
			if tried++; p.load(t, d, target, set) {
				loaded++
			}
			p.compareTables(t, target)
		}
	})
	if t.Logf("%d of %d files loaded", loaded, tried); tried >= 100 && 5*loaded < 4*tried {
		t.Error("fewer than four in five files loaded")
	}
}

// load gives both servers a file, and reports whether they took it.
func (p *pair) load(t *testing.T, d dice, target target, set charset) bool {
	f, mode := d.format(), d.of("", "", "REPLACE", "IGNORE")
	// In MySQL IGNORE also forgives bad values and rows that have no partition.
	if mode == "IGNORE" && !target.complete {
		mode = "REPLACE"
	}
	given, columnList := d.columnList(target.columns)
	text, skip := d.file(given, f, mode != "" || d.oneIn(10), mode != "IGNORE" && d.oneIn(8)), ""
	if d.oneIn(4) {
		text, skip = f.prefix+"heading"+f.line+text, "IGNORE 1 LINES"
	}
	encoded, err := set.encoding.NewEncoder().String(text)
	must(t, err)
	path := filepath.Join(p.files, "rows.txt")
	must(t, os.WriteFile(path, []byte(encoded), 0o644))
	hint := d.of("", "/*+ direct(true, 0) */", "/*+ no_direct */", "/*+ append parallel(2) load_batch_size(3) */")
	statement := fmt.Sprintf("INFILE %s %s INTO TABLE t CHARACTER SET %s %s %s %s", quote(path), mode, set.name, f, skip, columnList)
	t.Logf("LOAD DATA %s %s\n%q", hint, statement, text)
	_, ourErr := p.ours(t.Context(), "LOAD DATA "+hint+" "+statement)
	_, theirErr := p.theirs(t.Context(), "LOAD DATA "+statement)
	if (ourErr == nil) != (theirErr == nil) {
		t.Fatalf("only one refused the file\ndirectload: %v\nMySQL: %v", ourErr, theirErr)
	}
	// After refusing a NULL, MySQL can refuse the next file too, until it reopens the table.
	_, err = p.theirs(t.Context(), "FLUSH TABLES t")
	must(t, err)
	return ourErr == nil
}

func (p *pair) compareTables(t *testing.T, target target) {
	var items []string
	for _, c := range target.columns {
		items = append(items, fmt.Sprintf(cmp.Or(c.show, "%s"), c.name))
	}
	froms := []string{"t"}
	for _, name := range target.placed {
		froms = append(froms, "t PARTITION ("+name+")")
	}
	for _, from := range froms {
		ours, theirs := p.both(t, "SELECT "+strings.Join(items, ", ")+" FROM "+from)
		slices.SortFunc(ours, slices.Compare)
		slices.SortFunc(theirs, slices.Compare)
		if difference := differ(ours, theirs); difference != "" {
			t.Fatalf("%s: %s", from, difference)
		}
	}
}
