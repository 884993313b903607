package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/xitongsys/parquet-go/writer"

	"github.com/directload/directload/table/value"
)

// shortLineitem keeps the many suites of formats to a few minutes together.
var shortLineitem = func() dataset {
	d := lineitem
	d.rows /= 3
	return d
}()

func init() {
	addSuite("gzip", "CSV in one gzip file", shortLineitem, formatRace(entry.gzipFile, duckdbCSV))
	addSuite("zstd", "CSV in one zstd file", shortLineitem, formatRace(entry.zstdFile, duckdbCSV))
	addSuite("jsonl", "JSON Lines", shortLineitem, formatRace(entry.jsonFile, duckdbJSON))
	addSuite("files", "CSV in 1,000 small files", shortLineitem, formatRace(entry.smallFiles, duckdbCSV))
	addSuite("export-jsonl", "export to JSON Lines", shortLineitem, exports(".jsonl", "json"))
	addSuite("inference", "directload load into a new table against LOAD DATA", lineitem, inference)
}

// formatRace races `directload load` and DuckDB over one rewriting of the
// input. Each fills a table with declared types, sorted by the key.
func formatRace(rewrite func(entry) (string, error), reader string) func(entry) ([]*contender, error) {
	return func(e entry) ([]*contender, error) {
		path, err := rewrite(e)
		contenders := []*contender{{name: "directload", prepare: e.script(e.plainCreate("t")), load: e.loadFile(path), dump: e.child("dump")}}
		for _, d := range duckdbs {
			contenders = append(contenders, d.contender(e.data, lessWork, e.data.duckdbFill(lessWork, fmt.Sprintf(reader, sqlString(path), e.data.duckdbTypes()))))
		}
		return contenders, err
	}
}

// The readers of DuckDB, given a path and the types of the columns.
const (
	duckdbCSV  = "read_csv(%s, delim = '|', quote = '\"', escape = '\"', header = true, auto_detect = false, columns = %s)"
	duckdbJSON = "read_json(%s, format = 'newline_delimited', columns = %s)"
)

func (e entry) loadFile(path string, flags ...string) func(dir string) *exec.Cmd {
	return func(dir string) *exec.Cmd {
		return exec.Command(e.command, append([]string{"load", "--dir", dir, "--table", "t", path}, flags...)...)
	}
}

// inference compares like with like: the table that load makes has no partitions.
func inference(e entry) ([]*contender, error) {
	path, err := e.csvFile()
	e.input = path
	return []*contender{
		e.sql("LOAD DATA, declared types", e.create("t", e.data.key, "")+e.loadData("t", "", "IGNORE 1 LINES")),
		{name: "load, inferred types", load: e.loadFile(path, "--key", strings.ReplaceAll(e.data.key, " ", "")), dump: e.child("dump")},
	}, err
}

func (e entry) eachLine(use func(line string) error) error {
	return eachLineOfFile(e.input, func(line []byte) error { return use(string(line)) })
}

func lineitemHeader() string {
	var names []string
	for _, c := range lineitemColumns() {
		names = append(names, c.Name)
	}
	return strings.Join(names, "|") + "\n"
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// packed writes the input under a header.
func (e entry) packed(suffix string, pack func(io.Writer) (io.WriteCloser, error)) (string, error) {
	return cached(e.input+suffix, func(out *bufio.Writer) error {
		packer, err := pack(out)
		if err != nil {
			return err
		}
		file, err := os.Open(e.input)
		if err != nil {
			return err
		}
		_, err = io.Copy(packer, io.MultiReader(strings.NewReader(lineitemHeader()), file))
		return cmp.Or(err, packer.Close(), file.Close())
	})
}

func (e entry) csvFile() (string, error) {
	return e.packed(".csv", func(out io.Writer) (io.WriteCloser, error) { return unclosed{out}, nil })
}

func (e entry) gzipFile() (string, error) {
	return e.packed(".csv.gz", packers[".gz"])
}

func (e entry) zstdFile() (string, error) {
	return e.packed(".csv.zst", packers[".zst"])
}

// packers compress at the levels that the gzip and zstd commands use by default.
var packers = map[string]func(io.Writer) (io.WriteCloser, error){
	".gz":  func(out io.Writer) (io.WriteCloser, error) { return gzip.NewWriterLevel(out, 6) },
	".zst": func(out io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(out) },
}

func sixteenFiles(suffix string) func(entry) (string, error) {
	return func(e entry) (string, error) { return e.packedParts(suffix) }
}

// packedParts cuts the input into 16 compressed files with no header, and returns their pattern.
func (e entry) packedParts(suffix string) (string, error) {
	const files = 16
	input := sync.OnceValues(func() ([]byte, error) { return os.ReadFile(e.input) })
	for i := range files {
		if _, err := cached(fmt.Sprintf("%s.part%02d.csv%s", e.input, i, suffix), func(out *bufio.Writer) error {
			lines, readErr := input()
			packer, err := packers[suffix](out)
			if err := cmp.Or(readErr, err); err != nil {
				return err
			}
			cut := func(i int) int { return bytes.LastIndexByte(lines[:len(lines)*i/files], '\n') + 1 }
			_, err = packer.Write(lines[cut(i):cut(i+1)])
			return cmp.Or(err, packer.Close())
		}); err != nil {
			return "", err
		}
	}
	return e.input + ".part*.csv" + suffix, nil
}

func (e entry) smallFiles() (string, error) { return e.cutIntoFiles(1000) }

// cutIntoFiles gives each part of the input a header, and returns their pattern.
func (e entry) cutIntoFiles(files int) (string, error) {
	folder, part, row := fmt.Sprint(e.input, ".parts", files), []byte(lineitemHeader()), 0
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	return filepath.Join(folder, "*.csv"), e.eachLine(func(line string) (err error) {
		part, row = append(append(part, line...), '\n'), row+1
		if row*files/e.data.rows != (row-1)*files/e.data.rows {
			err = os.WriteFile(filepath.Join(folder, fmt.Sprintf("%09d.csv", row)), part, 0o600)
			part = append(part[:0], lineitemHeader()...)
		}
		return err
	})
}

func (e entry) jsonFile() (string, error) {
	columns := lineitemColumns()
	return cached(e.input+".jsonl", func(out *bufio.Writer) error {
		return e.eachLine(func(line string) error {
			object, separator := out.AvailableBuffer(), byte('{')
			for i, field := range strings.Split(line, "|") {
				object, separator = append(strconv.AppendQuote(append(object, separator), columns[i].Name), ':'), ','
				if class := columns[i].Type.Class(); class == value.ClassText || class == value.ClassDate {
					field = `"` + field + `"`
				}
				object = append(object, field...)
			}
			_, err := out.Write(append(object, '}', '\n'))
			return err
		})
	})
}

type parquetLine struct {
	Orderkey      int64  `parquet:"name=l_orderkey, type=INT64"`
	Partkey       int32  `parquet:"name=l_partkey, type=INT32"`
	Suppkey       int32  `parquet:"name=l_suppkey, type=INT32"`
	Linenumber    int32  `parquet:"name=l_linenumber, type=INT32"`
	Quantity      int64  `parquet:"name=l_quantity, type=INT64, convertedtype=DECIMAL, scale=2, precision=15"`
	Extendedprice int64  `parquet:"name=l_extendedprice, type=INT64, convertedtype=DECIMAL, scale=2, precision=15"`
	Discount      int64  `parquet:"name=l_discount, type=INT64, convertedtype=DECIMAL, scale=2, precision=15"`
	Tax           int64  `parquet:"name=l_tax, type=INT64, convertedtype=DECIMAL, scale=2, precision=15"`
	Returnflag    string `parquet:"name=l_returnflag, type=BYTE_ARRAY, convertedtype=UTF8, encoding=PLAIN_DICTIONARY"`
	Linestatus    string `parquet:"name=l_linestatus, type=BYTE_ARRAY, convertedtype=UTF8, encoding=PLAIN_DICTIONARY"`
	Shipdate      int32  `parquet:"name=l_shipdate, type=INT32, convertedtype=DATE"`
	Commitdate    int32  `parquet:"name=l_commitdate, type=INT32, convertedtype=DATE"`
	Receiptdate   int32  `parquet:"name=l_receiptdate, type=INT32, convertedtype=DATE"`
	Shipinstruct  string `parquet:"name=l_shipinstruct, type=BYTE_ARRAY, convertedtype=UTF8, encoding=PLAIN_DICTIONARY"`
	Shipmode      string `parquet:"name=l_shipmode, type=BYTE_ARRAY, convertedtype=UTF8, encoding=PLAIN_DICTIONARY"`
	Comment       string `parquet:"name=l_comment, type=BYTE_ARRAY, convertedtype=UTF8"`
}

func (e entry) parquetFile() (string, error) { return e.parquetIn(".parquet", 125_000) }

// parquetIn writes with a library that neither contender reads with.
func (e entry) parquetIn(suffix string, rowGroupRows int) (string, error) {
	return cached(e.input+suffix, func(out *bufio.Writer) error {
		file, err := writer.NewParquetWriterFromWriter(out, new(parquetLine), 2)
		if err != nil {
			return err
		}
		rows := 0
		file.RowGroupSize = 1 << 40
		// A field that failed to parse would show in the check of the rows.
		units := func(field string) int64 {
			n, _ := strconv.ParseInt(strings.Replace(field, ".", "", 1), 10, 64)
			return n
		}
		days := func(field string) int32 {
			day, _ := time.Parse(time.DateOnly, field)
			return int32(day.Unix() / 86400)
		}
		err = e.eachLine(func(line string) error {
			f := strings.Split(line, "|")
			err := file.Write(parquetLine{
				units(f[0]), int32(units(f[1])), int32(units(f[2])), int32(units(f[3])), units(f[4]), units(f[5]), units(f[6]), units(f[7]),
				f[8], f[9], days(f[10]), days(f[11]), days(f[12]), f[13], f[14], f[15],
			})
			if rows++; err != nil || rows%rowGroupRows != 0 {
				return err
			}
			return file.Flush(true)
		})
		return cmp.Or(err, file.WriteStop())
	})
}
