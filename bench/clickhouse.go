package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

func clickhouse(statements ...string) commandFor {
	return func(dir string) *exec.Cmd {
		return exec.Command("chdb", append([]string{filepath.Join(dir, "clickhouse")}, statements...)...)
	}
}

var clickhouseTypes = map[string]string{
	"BIGINT": "Int64", "INT": "Int32", "DOUBLE": "Float64", "DATE": "Date", "DATETIME": "DateTime64(6, 'UTC')", "CHAR": "String", "VARCHAR": "String",
}

func (d dataset) clickhouseColumns() string {
	var columns []string
	for _, c := range d.fieldList() {
		family, _, _ := strings.Cut(c.sqlType, "(")
		t := cmp.Or(clickhouseTypes[family], c.sqlType)
		if c.nullable {
			t = "Nullable(" + t + ")"
		}
		columns = append(columns, c.name+" "+t)
	}
	return strings.Join(columns, ", ")
}

// clickhouseLoads turns off all that only costs time here: statistics, the hashing
// of inserts, and merges in the background, which OPTIMIZE would do again.
func (e entry) clickhouseLoads(limited bool) []*contender {
	columns, format := e.data.clickhouseColumns(), "CSV"
	if isParquet(e.input) {
		format = "Parquet"
	}
	create := func(engine string) string {
		return fmt.Sprintf(`CREATE TABLE t (%s) ENGINE = %s ORDER BY (%s) SETTINGS fsync_after_insert = 1, fsync_part_directory = 1,
			min_rows_to_fsync_after_merge = 1, auto_statistics_types = '', max_bytes_to_merge_at_max_space_in_pool = 1`, columns, engine, e.data.key)
	}
	set := fmt.Sprintf("SET max_threads = %d, max_insert_threads = %[1]d, deduplicate_insert = 'disable', optimize_on_insert = 0, format_csv_delimiter = '%s'",
		runtime.GOMAXPROCS(0), e.data.format.FieldTerminator)
	// The offset index that the input's writer makes leaves out the pages' headers. A full read has no use for it.
	set += ", input_format_parquet_use_offset_index = 0"
	var outOfMemory string
	if limited {
		set += fmt.Sprintf(", max_memory_usage = %d, min_insert_block_size_bytes = %d, max_insert_block_size = 65536, min_chunk_bytes_for_parallel_parsing = %d",
			memoryLimit, memoryLimit/32, memoryLimit/256)
		outOfMemory = "MEMORY_LIMIT_EXCEEDED"
	}
	insert := fmt.Sprintf("INSERT INTO t SELECT * FROM file(%s, %s, %s)", sqlString(e.input), format, sqlString(columns))
	dump := clickhouse(`SET format_custom_escaping_rule = 'Raw', format_custom_field_delimiter = '|', format_tsv_null_representation = '', output_format_decimal_trailing_zeros = 1`,
		fmt.Sprintf("INSERT INTO FUNCTION file(1, CustomSeparated) SELECT %s FROM t", cmp.Or(e.data.clickhouseLine, "*")))
	peer := func(name string, k kind, statements ...string) *contender {
		return (&contender{name: name, kind: k, load: clickhouse(statements...), dump: dump, mayFailWith: outOfMemory}).needs("chdb")
	}
	return []*contender{
		peer("ClickHouse, insert alone", lessWork, set, create("MergeTree"), insert),
		peer("ClickHouse, OPTIMIZE FINAL", sameEnd, set, create("ReplacingMergeTree"), insert, "OPTIMIZE TABLE t FINAL"),
	}
}
