// Reload replaces one partition of a table while it is being read.
package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/directload/directload"
	"github.com/directload/directload/examples/demo"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

type stock struct {
	Region, Item string
	Count        int
}

func main() {
	db, done := demo.Open()
	defer done()
	ctx := context.Background()

	demo.Check(db.CreateTable(table.Definition{
		Name: "stock",
		Columns: []table.Column{
			{Name: "region", Type: value.String}, {Name: "item", Type: value.String}, {Name: "count", Type: value.Int32},
		},
		Key:          []string{"region", "item"},
		Partitioning: table.ByList("region", table.In("north", "no", "se"), table.Rest("south")),
	}))
	show := func(when string, from directload.Reader) {
		fmt.Print(when, ":")
		for row, err := range directload.Rows[stock](ctx, from, "stock", directload.Query{}) {
			demo.Check(err)
			fmt.Print(" ", row)
		}
		fmt.Println()
	}
	_, err := db.Load(ctx, "stock", directload.Structs(slices.Values([]stock{{"no", "ski", 5}, {"se", "sled", 2}, {"it", "sail", 9}})), nil)
	demo.Check(err)
	earlier := db.Snapshot()
	defer earlier.Close()

	// A writer is a load that takes its rows as they come. This one locks only the north.
	w, err := directload.NewWriter[stock](ctx, db, "stock", &directload.LoadOptions{Partitions: []string{"north"}, Overwrite: directload.OverwriteNamed})
	demo.Check(err)
	defer w.Abort()
	demo.Check(w.Write(stock{"no", "ski", 40}))
	show("during the load", db)
	_, err = w.Commit()
	demo.Check(err)

	show("after the swap", db)
	show("in the earlier snapshot", earlier)
}
