package sql

import (
	"context"
	"crypto/rand"
	"log/slog"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/directload/directload/loaderr"
)

// A statementSpan is the root of a statement's trace. It holds neither the
// statement's text nor its error message, since both can hold values.
type statementSpan struct{ trace.Span }

// startStatement starts a trace, which has an id even if no provider records it.
func startStatement(ctx context.Context) (context.Context, statementSpan) {
	ctx, span := otel.Tracer("github.com/directload/directload/internal/sql").Start(ctx, "statement", trace.WithNewRoot())
	if !span.SpanContext().IsValid() {
		var ids trace.SpanContextConfig
		_, _ = rand.Read(ids.TraceID[:]) // It never fails.
		_, _ = rand.Read(ids.SpanID[:])
		ctx = trace.ContextWithSpanContext(ctx, trace.NewSpanContext(ids))
		span = trace.SpanFromContext(ctx)
	}
	return ctx, statementSpan{span}
}

// end returns the id of the trace.
func (s statementSpan) end(kind string, err error) string {
	s.SetName(kind)
	if err != nil {
		code := loaderr.CodeOf(err)
		s.SetAttributes(attribute.Int("db.response.status_code", int(code)))
		s.SetStatus(codes.Error, code.Error())
	}
	s.End()
	return s.SpanContext().TraceID().String()
}

// A tracedHandler adds the id of the current trace to each line of the log.
type tracedHandler struct{ slog.Handler }

func (h tracedHandler) Handle(ctx context.Context, record slog.Record) error {
	if span := trace.SpanContextFromContext(ctx); span.HasTraceID() {
		record = record.Clone()
		record.AddAttrs(slog.String("trace_id", span.TraceID().String()))
	}
	return h.Handler.Handle(ctx, record)
}

func (h tracedHandler) WithAttrs(attributes []slog.Attr) slog.Handler {
	return tracedHandler{h.Handler.WithAttrs(attributes)}
}

func (h tracedHandler) WithGroup(name string) slog.Handler {
	return tracedHandler{h.Handler.WithGroup(name)}
}
