// Ownpebble bulk-loads a Pebble database that has its own keys and values.
package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/examples/demo"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks/pebbledb"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func encode(rows arrow.RecordBatch, put func(row int, key, value []byte)) error {
	codes, names := rows.Column(0).(*array.String), rows.Column(1).(*array.String)
	var key []byte
	for row := range codes.Len() {
		key = append(append(key[:0], "country/"...), codes.Value(row)...)
		put(row, key, []byte(names.Value(row)))
	}
	return nil
}

func main() {
	dir, remove := demo.Dir()
	defer remove()
	ctx := context.Background()
	options := &pebble.Options{}
	db, err := pebble.Open(filepath.Join(dir, "db"), options)
	demo.Check(err)
	defer func() { demo.Check(db.Close()) }()
	demo.Check(db.Set([]byte("country/su"), []byte("Soviet Union"), pebble.Sync))
	demo.Check(db.Set([]byte("setting/theme"), []byte("dark"), pebble.Sync))

	csv := sources.Reader("countries.csv", strings.NewReader("pe,Peru\nfi,Finland\nke,Kenya\n"))
	columns := []table.Column{{Name: "code", Type: value.String}, {Name: "name", Type: value.String}}
	_, err = pipeline.Decode(sources.Read(csv, nil), text.Decoder(text.CSV(false), columns, value.Options{})).
		To(pebbledb.Sink(db, pebbledb.Config{
			Options: options,
			Encode:  encode,
			Replace: &pebble.KeyRange{Start: []byte("country/"), End: []byte("country0")},
			TempDir: dir,
		})).
		Run(ctx, nil)
	demo.Check(err)

	pairs, err := db.NewIter(nil)
	demo.Check(err)
	for pairs.First(); pairs.Valid(); pairs.Next() {
		fmt.Printf("%s = %s\n", pairs.Key(), pairs.Value())
	}
	demo.Check(pairs.Close())
}
