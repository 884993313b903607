// Firstload loads CSV text with one call, and reads it back as structs.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/directload/directload"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

type order struct {
	ID    int64
	Item  string
	Price float64
}

func main() {
	dir, err := os.MkdirTemp("", "firstload")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	db, err := directload.Open(dir, nil)
	check(err)
	defer func() { check(db.Close()) }()
	ctx := context.Background()

	check(db.CreateTable(table.Definition{
		Name: "orders",
		Columns: []table.Column{
			{Name: "id", Type: value.Int64},
			{Name: "item", Type: value.String, NotNull: true},
			{Name: "price", Type: value.Decimal(8, 2), NotNull: true},
		},
		Key: []string{"id"},
	}))

	// For files, use sources.Files("orders-*.csv.gz").
	csv := sources.Reader("orders.csv", strings.NewReader("id,item,price\n3,rope,4.50\n1,\"nails, 2 mm\",0.99\n2,twine,free\n"))
	stats, err := db.Load(ctx, "orders", directload.Text(csv, text.CSV(true)), &directload.LoadOptions{
		MaxErrors: 10,
		Rejects: func(bad *loaderr.Error) error {
			fmt.Printf("left out line %d: %s is %q\n", bad.Line, bad.Column, bad.Value)
			return nil
		},
	})
	check(err)
	fmt.Printf("read %d rows, stored %d\n", stats.Read, stats.Stored)

	for row, err := range directload.Rows[order](ctx, db, "orders", directload.Query{}) {
		check(err)
		fmt.Printf("%+v\n", row)
	}
	row, found, err := directload.Row[order](ctx, db, "orders", directload.Key(3))
	check(err)
	fmt.Println("order 3:", found, row.Item)
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
