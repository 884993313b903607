package directload_test

import (
	"fmt"
	"strings"
	"testing"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
)

func TestSpansNestAndMetricsCount(t *testing.T) {
	metrics, spans := sdkmetric.NewManualReader(), tracetest.NewSpanRecorder()
	otel.SetMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(metrics)))
	db := open(t, nil)
	db.WorkArea().Resize(256 << 10)
	ctx, caller := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)).Tracer("test").Start(t.Context(), "caller")
	stats, err := db.Load(ctx, "items", directload.Structs(named("a", 0, 20_000, 1)), nil)
	testkit.Check(t, err)
	_, err = db.Load(ctx, "items", csv("secret,a\n"), nil)
	wantError(t, err, "secret")
	caller.End()

	names, parents := map[string]string{}, map[string]string{}
	for _, span := range spans.Ended() {
		names[span.SpanContext().SpanID().String()] = span.Name()
	}
	for _, span := range spans.Ended() {
		parents[span.Name()] = names[span.Parent().SpanID().String()]
		if strings.Contains(fmt.Sprint(span.Attributes(), span.Status(), span.Events()), "secret") {
			t.Errorf("a value reached span %s", span.Name())
		}
		attributes := attribute.NewSet(span.Attributes()...)
		if rows, _ := attributes.Value("directload.rows.out"); span.Name() == "structs" && rows.AsInt64() != 20_000 {
			t.Errorf("the source's span has %v", span.Attributes())
		}
	}
	for child, parent := range map[string]string{
		"load": "caller", "read": "load", "decode": "load", "validate": "load", "route": "load", "sort": "load", "settle": "load", "sstable": "load",
		"spill": "sort", "swap": "load",
	} {
		if parents[child] != parent {
			t.Errorf("span %s is under %q, want %s", child, parents[child], parent)
		}
	}

	var collected metricdata.ResourceMetrics
	testkit.Check(t, metrics.Collect(t.Context(), &collected))
	sums := map[string]int64{}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		for _, point := range m.Data.(metricdata.Sum[int64]).DataPoints {
			stage, _ := point.Attributes.Value("directload.stage")
			sums[m.Name+" "+stage.AsString()] = point.Value
		}
	}
	inUse, reported := sums["directload.work_area.in_use "]
	if sums["directload.stage.rows sstable"] != 20_000 || sums["directload.stage.bytes decode"] != 9 || sums["directload.spill.bytes "] != stats.SpilledBytes || stats.SpilledBytes == 0 || inUse != 0 || !reported {
		t.Errorf("metrics %v, stats %+v", sums, stats.Counts)
	}
}
