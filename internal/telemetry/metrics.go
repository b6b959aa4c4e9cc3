// Package telemetry reports what a server does as metrics, traces and log lines. It is given names,
// ids and codes, and never an argument, a result or a message.
package telemetry

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/toolcrib/toolcrib/internal/tool"
)

const organisationLabel = "organisation"

// Metrics counts the work of one server.
type Metrics struct {
	registry                     *prometheus.Registry
	calls, cacheHits, cost, runs *prometheus.CounterVec
	tokens, matches              *prometheus.CounterVec
	duration                     *prometheus.HistogramVec
	// Shed counts the requests that were refused for overload.
	Shed prometheus.Counter
}

// NewMetrics takes functions that count what waits for people in each organisation.
func NewMetrics(pendingApprovals, unknownOutcomes func() (map[string]int, error)) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	pending := prometheus.NewDesc("toolcrib_approvals_pending",
		"Approvals that wait for a person; every replica reports the same.", []string{organisationLabel}, nil)
	unknown := prometheus.NewDesc("toolcrib_unknown_outcomes",
		"Writes that staff have yet to look up; every replica reports the same.", []string{organisationLabel}, nil)
	registry.MustRegister(pendingGauge{pending, pendingApprovals}, pendingGauge{unknown, unknownOutcomes})
	add := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, append([]string{organisationLabel}, labels...))
	}
	return &Metrics{
		registry:  registry,
		calls:     counter("toolcrib_calls_total", "Finished calls; code is ok or the error code.", "agent", "tool", "channel", "code"),
		cacheHits: counter("toolcrib_cache_hits_total", "Calls answered from the cache.", "tool"),
		cost:      counter("toolcrib_call_cost_total", "The configured cost of finished calls.", "agent"),
		runs:      counter("toolcrib_runs_total", "Finished turns; code is ok or the error code.", "agent", "code"),
		matches:   counter("toolcrib_rule_matches_total", "Finished calls that a rule matched.", "tool", "rule", "then", "enforced"),
		tokens:    counter("toolcrib_model_tokens_total", "Tokens of finished turns.", "model", "type"),
		duration: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "toolcrib_call_duration_seconds", Help: "The time of a call, without its pauses.",
			Buckets: []float64{.005, .025, .1, .25, .5, 1, 2.5, 10, 30, 120},
		}, []string{organisationLabel, "tool"}),
		Shed: add.NewCounter(prometheus.CounterOpts{Name: "toolcrib_requests_shed_total", Help: "Requests refused with 503 for overload."}),
	}
}

type pendingGauge struct {
	description *prometheus.Desc
	count       func() (map[string]int, error)
}

func (g pendingGauge) Describe(into chan<- *prometheus.Desc) { into <- g.description }

// Collect leaves the gauge out while the database is away, which is when the other metrics matter most.
func (g pendingGauge) Collect(into chan<- prometheus.Metric) {
	counts, _ := g.count()
	for organisation, count := range counts {
		into <- prometheus.MustNewConstMetric(g.description, prometheus.GaugeValue, float64(count), organisation)
	}
}

func codeOf(failure *tool.Error) string {
	if failure == nil {
		return "ok"
	}
	return string(failure.Code)
}

// nameOf keeps the names that a model makes up from becoming series.
func nameOf(call *tool.Call) string {
	if call.Error != nil && call.ToolVersion == 0 {
		return "(other)"
	}
	return call.Tool
}

// Call counts and logs a call once it has finished.
func (m *Metrics) Call(caller *tool.Caller, call *tool.Call) {
	if !call.Status.Finished() {
		return
	}
	organisation, name, code := caller.Organisation, nameOf(call), codeOf(call.Error)
	m.calls.WithLabelValues(organisation, call.Agent, name, string(call.Channel), code).Inc()
	m.duration.WithLabelValues(organisation, name).Observe(call.DurationMS / 1000)
	for _, match := range call.Rules {
		m.matches.WithLabelValues(organisation, name, match.Name, string(match.Then), strconv.FormatBool(match.Enforced)).Inc()
	}
	if call.Cached {
		m.cacheHits.WithLabelValues(organisation, name).Inc()
	}
	if call.Cost > 0 {
		m.cost.WithLabelValues(organisation, call.Agent).Add(float64(call.Cost) / float64(tool.One))
	}
	slog.LogAttrs(context.Background(), slog.LevelDebug, "a call finished",
		slog.String("call", call.ID), slog.String("organisation", organisation),
		slog.String("agent", call.Agent), slog.String("tool", name), slog.String("code", code), slog.Float64("duration_ms", call.DurationMS))
}

// Run counts and logs a turn that has finished.
func (m *Metrics) Run(organisation string, run *tool.Run) {
	m.runs.WithLabelValues(organisation, run.Agent, codeOf(run.Error)).Inc()
	for _, step := range run.Steps {
		// The counts come from a provider, and a counter panics on a negative one.
		m.tokens.WithLabelValues(organisation, step.Model, "input").Add(float64(max(step.InputTokens, 0)))
		m.tokens.WithLabelValues(organisation, step.Model, "output").Add(float64(max(step.OutputTokens, 0)))
	}
	slog.Debug("a run finished", "run", run.ID, "organisation", organisation,
		"agent", run.Agent, "code", codeOf(run.Error), "steps", len(run.Steps))
}

// Handler serves one organisation's series, or everything when the name is empty.
func (m *Metrics) Handler(organisation string) http.Handler {
	foreign := func(metric *dto.Metric) bool {
		return organisation != "" && !slices.ContainsFunc(metric.GetLabel(), func(label *dto.LabelPair) bool {
			return label.GetName() == organisationLabel && label.GetValue() == organisation
		})
	}
	return promhttp.HandlerFor(prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		families, err := m.registry.Gather()
		for _, family := range families {
			family.Metric = slices.DeleteFunc(family.Metric, foreign)
		}
		return slices.DeleteFunc(families, func(family *dto.MetricFamily) bool { return len(family.Metric) == 0 }), err
	}), promhttp.HandlerOpts{})
}
