package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"

	"github.com/toolcrib/toolcrib/internal/telemetry"
)

func startLog(in input) error {
	var level slog.Level
	if level.UnmarshalText([]byte(in.text("log-level"))) != nil {
		return fmt.Errorf("--log-level is debug, info, warn or error, not %q", in.text("log-level"))
	}
	options := &slog.HandlerOptions{Level: level}
	switch format := in.text("log-format"); format {
	case "text":
		slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, options)))
	case "json":
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, options)))
	default:
		return fmt.Errorf("--log-format is text or json, not %q", format)
	}
	return nil
}

// startTracing exports spans if the standard OpenTelemetry variables name a collector. flush sends the last ones.
func startTracing(ctx context.Context) (flush func(), err error) {
	if otlpSetting("ENDPOINT") == "" {
		return func() {}, nil
	}
	client, err := newCollector()
	if err != nil {
		return nil, err
	}
	exporter, err := otlptrace.New(ctx, client)
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "toolcrib"),
		attribute.String("service.version", version())), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	provider := trace.NewTracerProvider(trace.WithBatcher(exporter), trace.WithResource(service))
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { slog.Warn("spans could not be exported", "error", err) }))
	otel.SetTracerProvider(provider)
	telemetry.Recording = true
	return func() {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = provider.Shutdown(last)
	}, nil
}
