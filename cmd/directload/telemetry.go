package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
)

// flushTimeout is how long the command waits at its end for a collector that does not answer.
const flushTimeout = 3 * time.Second

// startTelemetry exports traces and metrics where the OTEL_* variables ask for
// it. The function that it returns sends what is left.
func startTelemetry(ctx context.Context) (stop func(), _ error) {
	traces, tracesErr := exportProtocol("TRACES")
	metrics, metricsErr := exportProtocol("METRICS")
	if err := errors.Join(tracesErr, metricsErr); err != nil || traces == "" && metrics == "" {
		return func() {}, err
	}
	complain := func(err error) { fmt.Fprintln(os.Stderr, "directload: telemetry:", err) }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(complain))
	service, err := resource.New(ctx, resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", "directload"), attribute.String("service.version", version())),
		resource.WithFromEnv())
	if err != nil {
		complain(err)
	}
	tracing, tracesErr := tracerProvider(ctx, traces, service)
	metering, metricsErr := meterProvider(ctx, metrics, service)
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		if err := errors.Join(tracing.Shutdown(ctx), metering.Shutdown(ctx)); err != nil {
			complain(err)
		}
	}, errors.Join(tracesErr, metricsErr)
}

// exportProtocol returns how a signal is to be exported, or nothing if it is
// not. Unlike the SDK's default, that takes an endpoint or a choice of exporter.
func exportProtocol(signal string) (string, error) {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	exporter, protocol := os.Getenv("OTEL_"+signal+"_EXPORTER"), cmp.Or(setting("PROTOCOL"), "http/protobuf")
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter == "" && setting("ENDPOINT") == "":
		return "", nil
	case exporter != "" && exporter != "otlp":
		return "", fmt.Errorf("OTEL_%s_EXPORTER is %q: use otlp or none", signal, exporter)
	case protocol != "grpc" && protocol != "http/protobuf":
		return "", fmt.Errorf("the OTLP protocol is %q: use http/protobuf or grpc", protocol)
	}
	return protocol, nil
}

func tracerProvider(ctx context.Context, protocol string, service *resource.Resource) (_ *trace.TracerProvider, err error) {
	var exporter trace.SpanExporter
	if protocol == "grpc" {
		exporter, err = otlptracegrpc.New(ctx)
	} else if protocol != "" {
		exporter, err = otlptracehttp.New(ctx)
	}
	if protocol == "" || err != nil {
		return trace.NewTracerProvider(), err
	}
	provider := trace.NewTracerProvider(trace.WithResource(service), trace.WithBatcher(exporter))
	otel.SetTracerProvider(provider)
	return provider, nil
}

func meterProvider(ctx context.Context, protocol string, service *resource.Resource) (_ *metric.MeterProvider, err error) {
	var exporter metric.Exporter
	if protocol == "grpc" {
		exporter, err = otlpmetricgrpc.New(ctx)
	} else if protocol != "" {
		exporter, err = otlpmetrichttp.New(ctx)
	}
	if protocol == "" || err != nil {
		return metric.NewMeterProvider(), err
	}
	provider := metric.NewMeterProvider(metric.WithResource(service), metric.WithReader(metric.NewPeriodicReader(exporter)))
	otel.SetMeterProvider(provider)
	return provider, nil
}
