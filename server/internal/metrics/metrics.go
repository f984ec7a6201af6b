// Package metrics exposes Berth to Prometheus. Counters and timings are gathered as the loop
// commits. Gauges are worked out at each scrape, so that nothing that has gone leaves a series behind.
package metrics

import (
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/internal/loop"
)

// Metrics gathers one instance's metrics.
type Metrics struct {
	loop     *loop.Loop
	registry *prometheus.Registry

	passTime, commitTime                      prometheus.Histogram
	commands, submitted, started, preemptions prometheus.Counter
	ended, refused, unstored, notices         *prometheus.CounterVec
}

// New starts observing the loop.
func New(l *loop.Loop) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	timing := func(name, help string) prometheus.Histogram {
		return factory.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.0001, 2, 18)})
	}
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	counters := func(name, help, label string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	m := &Metrics{
		loop: l, registry: registry,
		passTime:    timing("berth_pass_duration_seconds", "Time taken by scheduling passes."),
		commitTime:  timing("berth_commit_duration_seconds", "Time taken by database commits."),
		commands:    counter("berth_commands_total", "Commands taken by the loop."),
		submitted:   counter("berth_jobs_submitted_total", "Jobs accepted."),
		started:     counter("berth_jobs_started_total", "Times that a job went from deferred to running."),
		preemptions: counter("berth_preemptions_total", "Times that a job was told to give up processes to another."),
		ended:       counters("berth_jobs_ended_total", "Jobs ended, by final state.", "state"),
		refused:     counters("berth_api_refusals_total", "API requests refused, by HTTP status.", "status"),
		unstored:    counters("berth_output_unstored_bytes_total", "Output left on machines for want of room: in a user's budget, or in the database.", "why"),
		notices:     counters("berth_notices_total", "Runs of the notify command, sent or failed; and notices that expired unsent.", "result"),
	}
	for _, result := range []string{"sent", "failed", "expired"} {
		m.notices.WithLabelValues(result)
	}
	m.unstored.WithLabelValues("budget")
	m.unstored.WithLabelValues("database")
	for _, state := range []nodepool.State{nodepool.Succeeded, nodepool.Failed, nodepool.Cancelled} {
		m.ended.WithLabelValues(string(state))
	}
	l.Observe(m.observe)
	return m
}

func (m *Metrics) observe(commit *loop.Commit) {
	m.passTime.Observe(commit.PassTime.Seconds())
	if commit.CommitTime > 0 {
		m.commitTime.Observe(commit.CommitTime.Seconds())
	}
	m.commands.Add(float64(commit.Commands))
	for _, change := range commit.Changes.Jobs {
		if change.Before == nil {
			m.submitted.Inc()
		}
	}
	for i := range commit.Changes.Events {
		switch event := &commit.Changes.Events[i]; event.Kind {
		case nodepool.EventStarted:
			m.started.Inc()
		case nodepool.EventPreempted:
			m.preemptions.Inc()
		case nodepool.EventEnded:
			m.ended.WithLabelValues(string(event.State)).Inc()
		}
	}
}

// Refused counts a request that the API has refused.
func (m *Metrics) Refused(status int) { m.refused.WithLabelValues(strconv.Itoa(status)).Inc() }

// Unstored counts output that the database has not taken.
func (m *Metrics) Unstored(why string, bytes int) {
	m.unstored.WithLabelValues(why).Add(float64(bytes))
}

// Noticed counts what came of notices.
func (m *Metrics) Noticed(result string, notices int) {
	m.notices.WithLabelValues(result).Add(float64(notices))
}

// Serve answers a scrape.
func (m *Metrics) Serve(w http.ResponseWriter, r *http.Request, state State) {
	gauges := prometheus.NewRegistry()
	gauges.MustRegister(scrape{state, m.loop.Queued()})
	promhttp.HandlerFor(prometheus.Gatherers{m.registry, gauges}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}
