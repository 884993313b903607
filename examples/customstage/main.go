// Customstage composes a load by hand, with stages of its own and a second sink.
package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload/examples/demo"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// lowerEmails changes a column. Each row stays in its place, so errors still name its line.
func lowerEmails(_ context.Context, rows arrow.RecordBatch) (arrow.RecordBatch, error) {
	emails, builder := rows.Column(1).(*array.String), array.NewStringBuilder(pipeline.Pool)
	defer builder.Release()
	for row := range emails.Len() {
		builder.Append(strings.ToLower(emails.Value(row)))
	}
	lowered := builder.NewArray()
	defer lowered.Release()
	return rows.SetColumn(1, lowered)
}

func email(rows arrow.RecordBatch, row int) string { return rows.Column(1).(*array.String).Value(row) }

// requireAt is a stage written in full. The rows that it rejects count against MaxErrors.
func requireAt(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	good, err := in.Filter(out.Allocator(), func(row int) bool {
		ok := strings.Contains(email(in.Record(), row), "@")
		if !ok {
			out.Reject(in.Ordinal(row), loaderr.New(loaderr.BadValue, "An email address needs an @"))
		}
		return ok
	})
	if err != nil {
		return err
	}
	defer good.Release()
	return out.Emit(good)
}

func main() {
	db, done := demo.Open()
	defer done()
	ctx := context.Background()

	demo.Check(db.CreateTable(table.Definition{
		Name:    "users",
		Columns: []table.Column{{Name: "id", Type: value.Int64}, {Name: "email", Type: value.String}},
		Key:     []string{"email"},
	}))
	hidden, err := db.Begin(ctx, "users")
	demo.Check(err)
	defer hidden.Abort()

	users := hidden.Table()
	csv := sources.Reader("users.csv", strings.NewReader("1,Zoe@example.org\n2,bot@test.invalid\n3,nobody\n4,al@example.org\n5,ZOE@example.org\n"))
	var kept []string
	list := pipeline.SinkFunc("list", func(_ context.Context, in *pipeline.Batch) error {
		for row := range in.Len() {
			kept = append(kept, strings.Clone(email(in.Record(), row))) // The batch is only borrowed.
		}
		return nil
	})
	options := db.PipelineOptions()
	options.MaxErrors, options.Rejects = 1, func(bad *loaderr.Error) error { fmt.Println(bad); return nil }

	stats, err := pipeline.Decode(sources.Read(csv, nil), text.Decoder(text.CSV(false), users.Columns(), value.Options{})).
		Via(stages.Map("lower", lowerEmails)).
		Via(stages.Filter("no bots", func(rows arrow.RecordBatch, row int) bool { return !strings.HasSuffix(email(rows, row), ".invalid") })).
		Via(pipeline.Stage{Name: "require @", Workers: pipeline.AllWorkers, Process: requireAt}).
		Via(stages.Validate(users, value.Options{}), stages.Route(users)).
		Via(stages.Sort(users, db.WorkArea()), stages.Settle(hidden, table.Replace)).
		Tee(list).
		To(sinks.SSTable(hidden)).
		Run(ctx, options)
	demo.Check(err)
	demo.Check(hidden.Swap(ctx))
	fmt.Println(kept)
	fmt.Printf("read %d = stored %d + replaced %d + rejected %d + filtered %d\n", stats.Read, stats.Stored, stats.Replaced, stats.Rejected, stats.Filtered)
}
