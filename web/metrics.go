package web

import (
	"cmp"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

type metrics struct {
	handler  http.Handler
	requests *prometheus.HistogramVec
	reports  prometheus.Counter
	crashes  *prometheus.CounterVec
	dropped  *prometheus.CounterVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	m := &metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "dejapanic_http_request_duration_seconds", Help: "Time to answer a request.",
		}, []string{"route", "status"}),
		reports: with.NewCounter(prometheus.CounterOpts{Name: "dejapanic_reports_total", Help: "Reports stored."}),
		crashes: with.NewCounterVec(prometheus.CounterOpts{Name: "dejapanic_crashes_total", Help: "Crashes stored, or counted in a storm."}, []string{"verdict"}),
		dropped: with.NewCounterVec(prometheus.CounterOpts{
			Name: "dejapanic_dropped_items_total", Help: "Items from Sentry's SDKs and OTLP's exporters that were accepted and held no Go crash.",
		}, []string{"protocol", "type"}),
	}
	// A rate over a series that starts at 1 misses the first crash.
	for _, verdict := range []triage.Verdict{
		triage.VerdictNew, triage.VerdictKnown, triage.VerdictFixed, triage.VerdictRegression, triage.VerdictRecurred, triage.VerdictIncomplete,
	} {
		m.crashes.WithLabelValues(string(verdict))
	}
	return m
}

func (m *metrics) countReport(r *store.Report) {
	m.reports.Inc()
	m.countCrashes(r)
}

func (m *metrics) countCrashes(r *store.Report) {
	for _, c := range r.Crashes {
		m.crashes.WithLabelValues(string(c.Verdict)).Inc()
	}
}

func (m *metrics) countDropped(protocol, kind string, count int) {
	m.dropped.WithLabelValues(protocol, kind).Add(float64(count))
}

// observe times and logs a request by its route: a path can hold a report's id or a sign-in code.
func (m *metrics) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, recorded := time.Now(), middleware.NewWrapResponseWriter(w, r.ProtoMajor)
		next.ServeHTTP(recorded, r)
		route, status := chi.RouteContext(r.Context()).RoutePattern(), cmp.Or(recorded.Status(), http.StatusOK)
		m.requests.WithLabelValues(route, strconv.Itoa(status)).Observe(time.Since(start).Seconds())
		if slog.Default().Enabled(r.Context(), slog.LevelDebug) {
			slog.Debug("request", "method", r.Method, "route", route, "status", status,
				"duration", time.Since(start), "client", middleware.GetClientIP(r.Context()))
		}
	})
}
