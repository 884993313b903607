package sql_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/s3test"
	"github.com/directload/directload/table"
)

func TestStatementsReadAndWriteBuckets(t *testing.T) {
	record := testkit.Numbers(memory.DefaultAllocator, 7, 8)
	var ids bytes.Buffer
	testkit.Check(t, pqarrow.WriteTable(array.NewTableFromRecords(record.Schema(), []arrow.RecordBatch{record}), &ids, 1, nil, pqarrow.DefaultWriterProps()))
	b := s3test.New(t, map[string][]byte{"in/1.tbl": []byte("1|one\n"), "in/2.tbl": []byte("2|two\n"), "hive/v=x/a.parquet": ids.Bytes()})
	c := newClient(t, sql.Config{}, table.MySQL)
	got := c.rows(fmt.Sprintf(`CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9) NOT NULL);
		load data /*+ parallel(1) direct(false,0)*/ remote_oss infile '%s' into table t fields terminated by '|' enclosed by '' lines starting by '' terminated by '\n';
		LOAD DATA FROM FILES (LOCATION = '%s', FORMAT = (TYPE = 'PARQUET')) INTO TABLE t;
		SELECT id + 10, v FROM t INTO OUTFILE '%s';
		LOAD DATA INFILE '%[3]s' INTO TABLE t;
		SELECT * FROM t;`, strings.Replace(b.URL("in/*.tbl"), "s3:", "oss:", 1), b.URL("hive"), b.URL("out.tsv")))
	if want := "1\tone\n2\ttwo\n7\tx\n8\tx\n11\tone\n12\ttwo\n17\tx\n18\tx\n"; got != want {
		t.Errorf("got\n%s", got)
	}
	shown := c.transcript(fmt.Sprintf(`SELECT 1 INTO OUTFILE '%s'; SHOW WARNINGS; LOAD DATA REMOTE_OSS INFILE '%s' INTO TABLE t;
		SELECT * FROM oceanbase.__all_virtual_load_data_stat;`, b.URL("out.tsv"), b.URL("none")))
	for _, want := range []string{"ERROR 1086", "ERROR 1017", "in/*.tbl?host=", "hive?host="} {
		if !strings.Contains(shown, want) {
			t.Errorf("%s is not in\n%s", want, shown)
		}
	}
	if strings.Contains(shown, s3test.ID) || strings.Contains(shown, s3test.Secret) {
		t.Errorf("a key shows in\n%s", shown)
	}
}
