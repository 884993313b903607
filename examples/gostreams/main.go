// Gostreams feeds a load from a go-streams source, with a go-streams flow between the stages.
package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reugn/go-streams"
	"github.com/reugn/go-streams/flow"

	"github.com/directload/directload/examples/demo"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

type click struct {
	ID   int
	Page string
}

// clicks stands for a feed of events, which may break off.
func clicks(breaks bool) sources.Stream {
	return func(ctx context.Context, fail func(error)) streams.Source {
		feed := flow.NewPassThrough()
		go func() {
			defer close(feed.In())
			for id := 0; id < 1000 && ctx.Err() == nil; id++ {
				feed.In() <- id
			}
			if breaks {
				// Closing alone would look like the end of the input.
				fail(errors.New("the feed broke off"))
			}
		}()
		return feed.Via(flow.NewMap(func(id int) click { return click{id, fmt.Sprint("/page/", id%7)} }, 1))
	}
}

func main() {
	db, done := demo.Open()
	defer done()
	ctx := context.Background()

	demo.Check(db.CreateTable(table.Definition{
		Name:    "clicks",
		Columns: []table.Column{{Name: "id", Type: value.Int64}, {Name: "page", Type: value.String}},
		Key:     []string{"id"},
	}))
	for _, breaks := range []bool{true, false} {
		_, loadErr := db.Load(ctx, "clicks", func(t *table.Table, _ value.Options) *pipeline.Pipeline {
			batchesPerSecond := flow.NewThrottler(100, time.Second, 1, flow.Backpressure)
			return pipeline.From(sources.StreamStructs[click](t, clicks(breaks))).ViaFlow(batchesPerSecond)
		}, nil)
		rows, err := db.Count("clicks")
		demo.Check(err)
		fmt.Printf("error: %v; rows: %d\n", loadErr, rows)
	}
}
