// Package directload bulk-loads files, Arrow batches and Go structs into
// partitioned, keyed tables on Pebble, as OceanBase's direct load does. Rows
// skip the log and the MemTable: they are checked, sorted, written as SSTables
// of a hidden table, and published by one swap. Readers never wait, and see all
// of a load or none.
//
//	db, err := directload.Open("data", nil)
//	defer db.Close()
//	err = db.CreateTable(table.Definition{
//		Name:    "orders",
//		Columns: []table.Column{{Name: "id", Type: value.Int64}, {Name: "item", Type: value.String}},
//		Key:     []string{"id"},
//	})
//	stats, err := db.Load(ctx, "orders", directload.Text(sources.Files("orders.csv"), text.CSV(true)), nil)
//	for order, err := range directload.Rows[Order](ctx, db, "orders", directload.Query{}) { ... }
//
// [DB.Load] takes an [Input], and a [Writer] takes rows that are pushed. [DB.Scan],
// [DB.Get], [Rows] and [Row] read, alone or from one [Snapshot]. Errors are
// described in package loaderr.
//
// Load only wires public parts, and [DB.Begin] starts the same load for wiring by hand:
//
//	hidden, err := db.Begin(ctx, "orders")
//	defer hidden.Abort()
//	t := hidden.Table()
//	stats, err := pipeline.Decode(sources.Read(files, nil), text.Decoder(format, t.Columns(), value.Options{})).
//		Via(stages.Validate(t, value.Options{}), stages.Route(t)).
//		Via(stages.Sort(t, db.WorkArea()), stages.Settle(hidden, table.Fail)).
//		To(sinks.SSTable(hidden)).
//		Run(ctx, db.PipelineOptions())
//	err = hidden.Swap(ctx)
package directload
