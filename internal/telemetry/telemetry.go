// Package telemetry starts the library's spans and makes its instruments. It
// uses only OpenTelemetry's API: the program chooses whether and where they go.
package telemetry

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/directload/directload/loaderr"
)

const scope = "github.com/directload/directload"

// Start opens a span under the one in ctx, from that span's provider if it
// records and otherwise from the global one.
func Start(ctx context.Context, name string, attributes ...attribute.KeyValue) (context.Context, trace.Span) {
	provider := otel.GetTracerProvider()
	if parent := trace.SpanFromContext(ctx); parent.IsRecording() {
		provider = parent.TracerProvider()
	}
	return provider.Tracer(scope).Start(ctx, name, trace.WithAttributes(attributes...))
}

// End closes a span. Of an error it records only the number, since messages quote users' values.
func End(span trace.Span, err error) {
	if err != nil {
		span.SetStatus(codes.Error, loaderr.CodeOf(err).Error())
	}
	span.End()
}

// Counter returns a sum that only grows, from the global provider.
func Counter(name, unit, description string) metric.Int64Counter {
	// On an error the instrument still works, and the names here are constants.
	c, _ := otel.Meter(scope).Int64Counter(name, metric.WithUnit(unit), metric.WithDescription(description))
	return c
}

// Level returns a sum that rises and falls, from the global provider.
func Level(name, unit, description string) metric.Int64UpDownCounter {
	c, _ := otel.Meter(scope).Int64UpDownCounter(name, metric.WithUnit(unit), metric.WithDescription(description))
	return c
}
