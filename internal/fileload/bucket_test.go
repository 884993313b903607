package fileload_test

import (
	"testing"

	"github.com/directload/directload/internal/fileload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/internal/testkit/s3test"
)

func TestURLsAreLoadedAndExportedTo(t *testing.T) {
	d, bucket := open(t), s3test.New(t, map[string][]byte{"t/_SUCCESS": nil, "t/part-0.csv": []byte(clean)})
	_, err := fileload.Load(t.Context(), d, fileload.Request{Files: []string{bucket.URL("t/")}})
	rowtest.Equal(t, d.rows(t, "t"), err, cleanRows...)
	for name, key := range map[string]string{"a": "a.parquet", "b": "b.csv.gz"} {
		_, err = fileload.Export(t.Context(), d.DB, fileload.ExportRequest{Table: "t", File: bucket.URL(key)})
		testkit.Check(t, err)
		_, err = fileload.Load(t.Context(), d, fileload.Request{Files: []string{bucket.URL(key)}})
		rowtest.Equal(t, d.rows(t, name), err, cleanRows...)
	}
}
