package main

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/directload/directload/stages/text"
)

// A dataset is a table and the text file that fills it.
type dataset struct {
	name string
	rows int
	// The rows are shuffled unless inOrder is set. With twice, there are half as many, each in two places.
	inOrder, twice bool
	// columns, key and partitioning make its CREATE TABLE; fields is its FIELDS clause, and format the same.
	columns, key string
	partitioning func(rows int) string
	fields       string
	format       text.Format
	// line appends row number i, drawing its values from r.
	line func(dst []byte, r *rand.Rand, i int) []byte
	// null is how the file spells NULL.
	null string
	// Unless a line is just the row's values between bars, respell makes it again from
	// those values, NULL being \N, and the others do so in the peers' SQL.
	respell                               func(values []string) string
	duckdbLine, clickhouseLine, mysqlLine string
	// unscaled keeps the number of rows from -scale.
	unscaled bool
}

// A field is a column of a dataset.
type field struct {
	name, sqlType string
	nullable      bool
}

func (d dataset) fieldList() (fields []field) {
	for definition := range strings.SplitSeq(strings.Join(strings.Fields(d.columns), " "), ", ") {
		words := strings.Fields(definition)
		fields = append(fields, field{words[0], words[1], len(words) == 2})
	}
	return fields
}

// lineitem has the columns and value ranges of TPC-H's largest table, in shuffled order. It is not dbgen's output.
var lineitem = dataset{
	name: "lineitem", rows: 6_000_000,
	columns: `l_orderkey BIGINT NOT NULL, l_partkey INT NOT NULL, l_suppkey INT NOT NULL, l_linenumber INT NOT NULL,
		l_quantity DECIMAL(15,2) NOT NULL, l_extendedprice DECIMAL(15,2) NOT NULL,
		l_discount DECIMAL(15,2) NOT NULL, l_tax DECIMAL(15,2) NOT NULL,
		l_returnflag CHAR(1) NOT NULL, l_linestatus CHAR(1) NOT NULL,
		l_shipdate DATE NOT NULL, l_commitdate DATE NOT NULL, l_receiptdate DATE NOT NULL,
		l_shipinstruct VARCHAR(25) NOT NULL, l_shipmode VARCHAR(10) NOT NULL, l_comment VARCHAR(44) NOT NULL`,
	key:          "l_orderkey, l_linenumber",
	partitioning: func(rows int) string { return orderRanges(rows, 8, "") },
	fields:       "FIELDS TERMINATED BY '|'",
	format:       text.Format{FieldTerminator: "|", LineTerminator: "\n", Escape: `\`},
	line: func(dst []byte, r *rand.Rand, i int) []byte {
		day := func(n int) string { return time.Date(1992, 1, 2+n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }
		quantity, ship, size := 1+r.IntN(50), r.IntN(2500), 10+r.IntN(34)
		cents := quantity * (90000 + r.IntN(120000))
		return fmt.Appendf(dst, "%d|%d|%d|%d|%d.00|%d.%02d|0.%02d|0.%02d|%s|%s|%s|%s|%s|%s|%s|%s\n",
			i/4*4+1, 1+r.IntN(200000), 1+r.IntN(10000), i%4+1, quantity, cents/100, cents%100,
			r.IntN(11), r.IntN(9), pick(r, "A", "N", "R"), pick(r, "F", "O"),
			day(ship), day(ship-60+r.IntN(120)), day(ship+1+r.IntN(30)),
			pick(r, "DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN"),
			pick(r, "AIR", "REG AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"),
			strings.TrimSpace(sentence(r, words, size)[:size]))
	},
}

// orderRanges splits lineitem's rows evenly; sub is a SUBPARTITION clause, or none.
func orderRanges(rows, count int, sub string) string {
	var parts []string
	for i := range count - 1 {
		parts = append(parts, fmt.Sprintf("PARTITION p%d VALUES LESS THAN (%d)", i, max(rows/count, 1)*(i+1)))
	}
	return fmt.Sprintf("PARTITION BY RANGE (l_orderkey) %s (%s, PARTITION p%d VALUES LESS THAN MAXVALUE)", sub, strings.Join(parts, ", "), count-1)
}

// events is an application's export: a text key, quoted fields, line breaks inside quotes, and NULLs.
var events = dataset{
	name: "events", rows: 3_000_000,
	columns:      `id VARCHAR(40) NOT NULL, tenant INT NOT NULL, happened DATETIME(6) NOT NULL, kind VARCHAR(16) NOT NULL, amount DOUBLE, note VARCHAR(255)`,
	key:          "id, tenant",
	partitioning: func(int) string { return "PARTITION BY HASH (tenant) PARTITIONS 8" },
	fields:       `FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"'`,
	format:       text.Format{FieldTerminator: ",", LineTerminator: "\n", Enclosure: `"`, Escape: `\`},
	null:         `\N`,
	line: func(dst []byte, r *rand.Rand, i int) []byte {
		at := time.Unix(1735689600+r.Int64N(365*86400), r.Int64N(1e6)*1e3).UTC()
		amount, note := `\N`, `\N`
		if r.IntN(5) > 0 {
			amount = fmt.Sprintf("%.4f", r.NormFloat64()*1000)
		}
		if r.IntN(10) > 0 {
			note = `"` + sentence(r, mixedWords, 20+r.IntN(140)) + pick(r, "end", "end", "end", `said ""yes""`, "two\nlines") + `"`
		}
		return fmt.Appendf(dst, "\"evt-%016x-%08x\",%d,\"%s\",\"%s\",%s,%s\n", r.Uint64(), i, r.IntN(64),
			at.Format("2006-01-02 15:04:05.000000"), pick(r, "view", "click", "purchase", "refund"), amount, note)
	},
	respell: func(v []string) string {
		amount, note := v[4], v[5]
		if whole, fraction, _ := strings.Cut(amount, "."); amount != `\N` {
			amount = whole + "." + fraction + "0000"[min(len(fraction), 4):]
		}
		if note != `\N` {
			note = `"` + strings.ReplaceAll(note, `"`, `""`) + `"`
		}
		return fmt.Sprintf(`"%s",%s,"%s","%s",%s,%s`, v[0], v[1], v[2], v[3], amount, note)
	},
	duckdbLine: `printf('"%s",%d,"%s","%s",%s,%s', id, tenant, strftime(happened, '%Y-%m-%d %H:%M:%S.%f'), kind,
		coalesce(printf('%.4f', amount), '\N'), coalesce('"' || replace(note, '"', '""') || '"', '\N'))`,
	clickhouseLine: `concat('"', id, '",', tenant, ',"', happened, '","', kind, '",',
		coalesce(toDecimalString(amount, 4), '\\N'), ',', coalesce('"' || replaceAll(note, '"', '""') || '"', '\\N'))`,
	mysqlLine: `CONCAT('"', id, '",', tenant, ',"', happened, '","', kind, '",',
		IFNULL(CAST(amount AS DECIMAL(20,4)), '\\N'), ',', IFNULL(CONCAT('"', REPLACE(note, '"', '""'), '"'), '\\N'))`,
}

var (
	words = strings.Fields(`carefully quickly slowly boldly final regular special pending express
		ironic even silent packages requests accounts deposits foxes ideas theodolites pinto beans
		instructions platelets sleep wake are cajole haggle nag use boost affix detect integrate
		about above across after against along among around the of to`)
	mixedWords = append(strings.Fields(`订单 支付 退款 物流 客户 Zürich café São_Paulo 東京 ok,`), words...)
)

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

// sentence joins words until it holds at least size bytes.
func sentence(r *rand.Rand, from []string, size int) string {
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(pick(r, from...))
		b.WriteByte(' ')
	}
	return b.String()
}

// scaled returns the dataset with the number of rows that -scale asks for, which is even.
func (s settings) scaled(d dataset) dataset {
	if !d.unscaled {
		d.rows = max(int(float64(d.rows)*s.scale)/2, 1) * 2
	}
	return d
}

// file returns the path of a dataset's text, which it writes unless an earlier run did.
func (s settings) file(d dataset) (string, error) {
	return cached(filepath.Join(s.inputs, fmt.Sprintf("%s-%d-%d.txt", d.name, d.rows, s.seed)), func(out *bufio.Writer) error {
		source := rand.NewPCG(0, 0)
		r := rand.New(source)
		order := rand.New(rand.NewPCG(s.seed, 0)).Perm(d.rows)
		if d.inOrder {
			slices.Sort(order)
		}
		for _, i := range order {
			if d.twice {
				i /= 2
			}
			source.Seed(s.seed, uint64(i)*0x9E3779B97F4A7C15)
			if _, err := out.Write(d.line(out.AvailableBuffer(), r, i)); err != nil {
				return err
			}
		}
		return nil
	})
}

func cached(path string, write func(*bufio.Writer) error) (string, error) {
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	file, err := os.Create(path + ".part")
	if err != nil {
		return "", err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	// The sync keeps the writing back of this file out of the timed runs.
	if err := cmp.Or(write(out), out.Flush(), file.Sync(), file.Close()); err != nil {
		return "", err
	}
	return path, os.Rename(path+".part", path)
}

// cachedDir returns a folder, which a command fills unless an earlier run did.
func cachedDir(path string, fill commandFor) (string, error) {
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := cmp.Or(os.RemoveAll(path+".part"), os.Mkdir(path+".part", 0o700), finish(fill(path+".part"))); err != nil {
		return "", err
	}
	return path, os.Rename(path+".part", path)
}
