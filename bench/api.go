package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"go.opentelemetry.io/otel"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/directload/directload"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func init() { addSuite("api", "lineitem through the Go API", lineitem, api) }

func api(e entry) (contenders []*contender, _ error) {
	if _, err := e.arrowFile(); err != nil {
		return nil, err
	}
	for _, c := range [][2]string{
		{"text, one call", "text"}, {"text, composed by hand", "composed"}, {"text, traced", "traced"}, {"text, from an io.Reader", "reader"},
		{"Arrow batches", "arrow"}, {"structs", "structs"},
	} {
		contenders = append(contenders, &contender{name: c[0], prepare: e.script(e.plainCreate("t")), load: e.child(c[1]), dump: e.child("dump")})
	}
	return contenders, nil
}

func (c child) load(ctx context.Context, input directload.Input) error {
	return c.withDB(func(db *directload.DB) error {
		_, err := db.Load(ctx, "t", input, nil)
		return err
	})
}

func (c child) text() directload.Input { return directload.Text(sources.Files(c.input), c.data.format) }

func (c child) loadText(ctx context.Context) error { return c.load(ctx, c.text()) }

func (c child) loadReader(ctx context.Context) error {
	file, err := os.Open(c.input)
	if err != nil {
		return err
	}
	return cmp.Or(c.load(ctx, directload.Text(sources.Reader("input", file), c.data.format)), file.Close())
}

func (c child) decode(columns []table.Column) *pipeline.Pipeline {
	return pipeline.Decode(sources.Read(sources.Files(c.input), nil), text.Decoder(c.data.format, columns, value.Options{}))
}

func (c child) loadComposed(ctx context.Context) error {
	return c.withDB(func(db *directload.DB) error {
		hidden, err := db.Begin(ctx, "t")
		if err != nil {
			return err
		}
		defer hidden.Abort()
		t := hidden.Table()
		_, err = c.decode(t.Columns()).
			Via(stages.Validate(t, value.Options{}), stages.Route(t), stages.Sort(t, db.WorkArea()), stages.Settle(hidden, table.Fail)).
			To(sinks.SSTable(hidden)).Run(ctx, nil)
		return cmp.Or(err, hidden.Swap(ctx))
	})
}

// loadTraced records every span and metric with OpenTelemetry's SDK.
func (c child) loadTraced(ctx context.Context) error {
	spans := tracetest.NewInMemoryExporter()
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSyncer(spans)))
	otel.SetMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewManualReader())))
	if err := c.loadText(ctx); err != nil || len(spans.GetSpans()) > 0 {
		return err
	}
	return errors.New("no span was recorded")
}

// A line is a row of lineitem as a Go program would hold it.
type line struct {
	LOrderkey                                  int64
	LPartkey, LSuppkey, LLinenumber            int32
	LQuantity, LExtendedprice, LDiscount, LTax float64
	LReturnflag, LLinestatus                   string
	LShipdate, LCommitdate, LReceiptdate       time.Time
	LShipinstruct, LShipmode, LComment         string
}

func lineitemColumns() (columns []table.Column) {
	add := func(t value.Type, names ...string) {
		for _, name := range names {
			columns = append(columns, table.Column{Name: "l_" + name, Type: t})
		}
	}
	add(value.Int64, "orderkey")
	add(value.Int32, "partkey", "suppkey", "linenumber")
	add(value.Decimal(15, 2), "quantity", "extendedprice", "discount", "tax")
	add(value.String, "returnflag", "linestatus")
	add(value.Date, "shipdate", "commitdate", "receiptdate")
	add(value.String, "shipinstruct", "shipmode", "comment")
	return columns
}

// arrowFile writes the input's rows, in their order, as an Arrow IPC stream with no hint of their SQL types.
func (e entry) arrowFile() (string, error) {
	return cached(e.input+".arrows", func(out *bufio.Writer) error {
		var fields []arrow.Field
		for _, c := range lineitemColumns() {
			fields = append(fields, arrow.Field{Name: c.Name, Type: c.Type.Arrow()})
		}
		schema := arrow.NewSchema(fields, nil)
		stream := ipc.NewWriter(out, ipc.WithSchema(schema))
		_, err := child{data: e.data, input: e.input}.decode(lineitemColumns()).To(pipeline.SinkFunc("arrow", func(_ context.Context, in *pipeline.Batch) error {
			plain := array.NewRecordBatch(schema, in.Record().Columns(), int64(in.Len()))
			defer plain.Release()
			return stream.Write(plain)
		})).Run(context.Background(), nil)
		return cmp.Or(err, stream.Close())
	})
}

// withBatches reads the IPC stream, and that time counts, as the reading of text does.
func (c child) withBatches(use func(*ipc.Reader) error) error {
	file, err := os.Open(c.input + ".arrows")
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	batches, err := ipc.NewReader(file, ipc.WithAllocator(pipeline.Pool))
	if err != nil {
		return err
	}
	defer batches.Release()
	return cmp.Or(use(batches), batches.Err())
}

func (c child) loadArrow(ctx context.Context) error {
	return c.withBatches(func(batches *ipc.Reader) error { return c.load(ctx, directload.Records(batches)) })
}

// loadStructs makes its structs from the IPC stream, and that time counts too.
func (c child) loadStructs(ctx context.Context) error {
	return c.withBatches(func(batches *ipc.Reader) error {
		return c.load(ctx, directload.Structs(func(yield func(line) bool) {
			for batches.Next() {
				columns := batches.RecordBatch().Columns()
				for row := range columns[0].Len() {
					small := func(i int) int32 { return columns[i].(*array.Int32).Value(row) }
					money := func(i int) float64 { return float64(columns[i].(*array.Decimal64).Value(row)) / 100 }
					word := func(i int) string { return columns[i].(*array.String).Value(row) }
					day := func(i int) time.Time { return time.Unix(int64(columns[i].(*array.Date32).Value(row))*86400, 0).UTC() }
					if !yield(line{
						columns[0].(*array.Int64).Value(row), small(1), small(2), small(3), money(4), money(5), money(6), money(7),
						word(8), word(9), day(10), day(11), day(12), word(13), word(14), word(15),
					}) {
						return
					}
				}
			}
		}))
	})
}
