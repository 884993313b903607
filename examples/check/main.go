// Check reads a load before it is published, and refuses one whose books do not balance.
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

type entry struct {
	ID    int64
	Cents int64
}

func balanced(ctx context.Context, after *directload.Snapshot) error {
	var sum int64
	for row, err := range directload.Rows[entry](ctx, after, "ledger", directload.Query{}) {
		if err != nil {
			return err
		}
		sum += row.Cents
	}
	if sum != 0 {
		return fmt.Errorf("the ledger would be off by %d cents", sum)
	}
	return nil
}

func main() {
	db, done := demo.Open()
	defer done()
	ctx := context.Background()

	demo.Check(db.CreateTable(table.Definition{
		Name:    "ledger",
		Columns: []table.Column{{Name: "id", Type: value.Int64}, {Name: "cents", Type: value.Int64}},
		Key:     []string{"id"},
	}))
	for _, entries := range [][]entry{{{1, 500}, {2, -500}}, {{3, 120}, {4, -100}}} {
		_, loadErr := db.Load(ctx, "ledger", directload.Structs(slices.Values(entries)), &directload.LoadOptions{Check: balanced})
		rows, err := db.Count("ledger")
		demo.Check(err)
		fmt.Printf("error: %v; rows: %d\n", loadErr, rows)
	}
}
