// Parquetgo is a source of rows written on another library, xitongsys/parquet-go.
package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/xitongsys/parquet-go-source/local"
	"github.com/xitongsys/parquet-go/reader"
	"github.com/xitongsys/parquet-go/writer"

	"github.com/directload/directload"
	"github.com/directload/directload/examples/demo"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

type city struct {
	Name   string `parquet:"name=name, type=BYTE_ARRAY, convertedtype=UTF8"`
	People *int64 `parquet:"name=people, type=INT64"`
}

// rowsOf yields the rows of a Parquet file. An error that it yields fails the load.
func rowsOf[T any](path string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		if err := read(path, yield); err != nil {
			yield(none, err)
		}
	}
}

func read[T any](path string, yield func(T, error) bool) error {
	file, err := local.NewLocalFileReader(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	parquet, err := reader.NewParquetReader(file, new(T), 1)
	if err != nil {
		return err
	}
	defer parquet.ReadStop()
	for left := int(parquet.GetNumRows()); left > 0; {
		rows := make([]T, min(left, 4096))
		if err := parquet.Read(&rows); err != nil || len(rows) == 0 {
			return cmp.Or(err, fmt.Errorf("%s lacks %d of the rows that its footer counts", path, left))
		}
		for _, row := range rows {
			if !yield(row, nil) {
				return nil
			}
		}
		left -= len(rows)
	}
	return nil
}

func main() {
	dir, remove := demo.Dir()
	defer remove()
	db, done := demo.Open()
	defer done()
	ctx := context.Background()

	var content bytes.Buffer
	parquet, err := writer.NewParquetWriterFromWriter(&content, new(city), 1)
	demo.Check(err)
	for _, c := range []city{{"Quito", new(int64(2_800_000))}, {"Atlantis", nil}, {"Oslo", new(int64(700_000))}} {
		demo.Check(parquet.Write(c))
	}
	demo.Check(parquet.WriteStop())
	path := filepath.Join(dir, "cities.parquet")
	demo.Check(os.WriteFile(path, content.Bytes(), 0o600))

	demo.Check(db.CreateTable(table.Definition{
		Name:    "cities",
		Columns: []table.Column{{Name: "name", Type: value.String}, {Name: "people", Type: value.Int64}},
		Key:     []string{"name"},
	}))
	_, err = db.Load(ctx, "cities", directload.StructsOrError(rowsOf[city](path)), nil)
	demo.Check(err)
	for batch, err := range db.Scan(ctx, "cities", directload.Query{}) {
		demo.Check(err)
		fmt.Println(batch.Column(0), batch.Column(1))
	}
}
