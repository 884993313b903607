// Tracing shows where a load's time went: in its spans, and in its Stats.
package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/directload/directload"
	"github.com/directload/directload/examples/demo"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

type square struct{ N, Square int }

func main() {
	db, done := demo.Open()
	defer done()
	ctx := context.Background()

	demo.Check(db.CreateTable(table.Definition{
		Name:    "squares",
		Columns: []table.Column{{Name: "n", Type: value.Int64}, {Name: "square", Type: value.Int64}},
		Key:     []string{"n"},
	}))
	squares := func(yield func(square) bool) {
		for n := 0; n < 10_000 && yield(square{n, n * n}); {
			n++
		}
	}
	slow := stages.Map("look up", func(_ context.Context, rows arrow.RecordBatch) (arrow.RecordBatch, error) {
		time.Sleep(time.Second)
		return rows, nil
	})

	// A real program would give the provider an OTLP exporter.
	recorder := tracetest.NewSpanRecorder()
	ctx, job := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)).Tracer("example").Start(ctx, "nightly job")
	stats, err := db.Load(ctx, "squares", directload.Structs(squares).Via(slow), &directload.LoadOptions{Workers: 2})
	demo.Check(err)
	job.End()

	printTree(recorder.Ended(), trace.SpanID{}, "")
	fmt.Println("bottleneck:", stats.Bottleneck())
}

func printTree(spans []sdktrace.ReadOnlySpan, parent trace.SpanID, indent string) {
	slices.SortFunc(spans, func(a, b sdktrace.ReadOnlySpan) int { return cmp.Compare(a.Name(), b.Name()) })
	for _, span := range spans {
		if span.Parent().SpanID() != parent {
			continue
		}
		attributes, rows := attribute.NewSet(span.Attributes()...), ""
		if n, ok := attributes.Value("directload.rows.in"); ok {
			rows = fmt.Sprintf(" (%d rows in)", n.AsInt64())
		}
		fmt.Println(indent + span.Name() + rows)
		printTree(spans, span.SpanContext().SpanID(), indent+"- ")
	}
}
