package telemetry

import (
	"context"
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/toolcrib/toolcrib/internal/tool"
)

const parentHeader = "traceparent"

var (
	// tracer records nothing until the program sets a provider, but still passes a caller's context on.
	tracer = otel.Tracer("github.com/toolcrib/toolcrib")
	w3c    propagation.TraceContext
)

// Span is a stretch of work in a trace.
type Span = trace.Span

// Extract has a request join its caller's trace.
func Extract(r *http.Request) *http.Request {
	if r.Header["Traceparent"] == nil {
		return r
	}
	return r.WithContext(w3c.Extract(r.Context(), propagation.HeaderCarrier(r.Header)))
}

// Inject returns the request with the trace context that an upstream can join.
func Inject(r *http.Request) *http.Request {
	if !trace.SpanContextFromContext(r.Context()).IsValid() {
		return r
	}
	r = r.Clone(r.Context())
	w3c.Inject(r.Context(), propagation.HeaderCarrier(r.Header))
	return r
}

// Parent names the span in ctx, in a form that can be stored while work pauses. It is empty outside a trace.
func Parent(ctx context.Context) string {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return ""
	}
	carrier := propagation.MapCarrier{}
	w3c.Inject(ctx, carrier)
	return carrier[parentHeader]
}

// Under returns ctx with a stored parent as its span.
func Under(ctx context.Context, parent string) context.Context {
	if parent == "" {
		return ctx
	}
	return w3c.Extract(ctx, propagation.MapCarrier{parentHeader: parent})
}

// Recording is set by the program once it has a provider, and spares all others the cost of empty spans.
var Recording bool

func start(ctx context.Context, operation, subject string, options ...trace.SpanStartOption) (context.Context, Span) {
	return tracer.Start(ctx, operation+" "+subject,
		append(options, trace.WithAttributes(attribute.String("gen_ai.operation.name", operation)))...)
}

func fail(span Span, code string) {
	span.SetAttributes(attribute.String("error.type", code))
	span.SetStatus(codes.Error, "")
}

// StartCall begins a span for a call's work up to its next pause or its end.
func StartCall(parent string, call *tool.Call, began time.Time) (Span, string) {
	ctx, span := start(Under(context.Background(), parent), "execute_tool", nameOf(call), trace.WithTimestamp(began))
	return span, Parent(ctx)
}

// EndCall ends that span, with the given stages as its events.
func EndCall(span Span, caller *tool.Caller, call *tool.Call, stages []tool.Stage, began time.Time) {
	span.SetAttributes(attribute.String("gen_ai.tool.name", nameOf(call)), attribute.String("gen_ai.tool.call.id", call.ID),
		attribute.String("gen_ai.tool.type", "extension"), attribute.String("gen_ai.agent.name", call.Agent),
		attribute.String("toolcrib.organisation", caller.Organisation), attribute.String("toolcrib.channel", string(call.Channel)),
		attribute.String("toolcrib.status", string(call.Status)), attribute.Int("toolcrib.attempts",
			call.Attempts), attribute.Bool("toolcrib.cached", call.Cached))
	for _, stage := range stages {
		began = began.Add(time.Duration(stage.DurationMS * float64(time.Millisecond)))
		span.AddEvent(stage.Name, trace.WithTimestamp(began))
	}
	if call.Error != nil {
		fail(span, string(call.Error.Code))
	}
	span.End()
}

// StartRun begins a span for a turn's work up to its next pause or its end. Call end when the run stands there.
func StartRun(ctx context.Context, parent string, run *tool.Run) (_ context.Context, end func()) {
	ctx, span := start(Under(ctx, parent), "invoke_agent", run.Agent, trace.WithAttributes(attribute.String("gen_ai.agent.name", run.Agent),
		attribute.String("gen_ai.conversation.id", run.ConversationID), attribute.String("toolcrib.run", run.ID)))
	return ctx, func() {
		if run.Error != nil {
			fail(span, string(run.Error.Code))
		}
		span.End()
	}
}

// StartChat begins a span for one request to a model.
func StartChat(ctx context.Context, providerType, model string) (_ context.Context, end func(inputTokens, outputTokens int, err error)) {
	ctx, span := start(ctx, "chat", model, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
		attribute.String("gen_ai.provider.name",
			strings.Replace(providerType, "gemini", "gcp.gemini", 1)), attribute.String("gen_ai.request.model", model)))
	return ctx, func(inputTokens, outputTokens int, err error) {
		if err != nil {
			fail(span, string(tool.ProviderError))
		} else {
			span.SetAttributes(attribute.Int("gen_ai.usage.input_tokens", inputTokens), attribute.Int("gen_ai.usage.output_tokens", outputTokens))
		}
		span.End()
	}
}
