package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/server"
)

var (
	jobsEnded      = prometheus.NewDesc("seqdav_jobs_total", "Jobs that have ended.", []string{"state"}, nil)
	statusKnown    = prometheus.NewDesc("seqdav_datasets_up", "1 if the store could say how the datasets stand.", nil, nil)
	partitionCount = prometheus.NewDesc("seqdav_dataset_partitions", "Partitions in each state.", []string{"dataset", "state"}, nil)
	completeAt     = prometheus.NewDesc("seqdav_dataset_complete_timestamp_seconds", "The start of the last job that left no row waiting.", []string{"dataset"}, nil)
	publishedAt    = prometheus.NewDesc("seqdav_dataset_published_timestamp_seconds", "When a partition was last published.", []string{"dataset"}, nil)
	deadlineMissed = prometheus.NewDesc("seqdav_dataset_deadline_missed", "1 if the dataset misses its deadline.", []string{"dataset"}, nil)
	sourceRows     = prometheus.NewDesc("seqdav_source_rows", "Good rows that the source's logs have given.", []string{"source"}, nil)
	sourceBadRows  = prometheus.NewDesc("seqdav_source_bad_rows", "Rows of the source's logs that are rejected.", []string{"source"}, nil)
)

// metrics has those of the datasets that the caller may know of, and of the sources that the caller may read.
func (a *api) metrics(w http.ResponseWriter, r *http.Request) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{a, r.Context()})
	promhttp.HandlerFor(prometheus.Gatherers{prometheus.DefaultGatherer, registry}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

// A collector works the metrics out when they are asked for.
type collector struct {
	*api
	request context.Context
}

// Describe leaves them unchecked, since they come and go.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	oneIf := map[bool]float64{true: 1}
	for state, count := range c.queue.Ended() {
		out <- prometheus.MustNewConstMetric(jobsEnded, prometheus.CounterValue, float64(count), string(state))
	}
	datasets, err := c.datasets(c.request)
	for _, source := range c.aggregator.Spec().Sources {
		if !server.MayReadFile(auth.CallerOf(c.request), source.Pattern) {
			continue
		}
		status, sourceErr := c.aggregator.SourceStatus(c.request, source)
		if err = cmp.Or(err, sourceErr); sourceErr == nil {
			gauge(sourceRows, float64(status.Rows), source.Name)
			gauge(sourceBadRows, float64(status.BadRows), source.Name)
		}
	}
	gauge(statusKnown, oneIf[err == nil])
	for _, d := range datasets {
		for state, count := range d.States {
			gauge(partitionCount, float64(count), d.Name, string(state))
		}
		if !d.CompleteAt.IsZero() {
			gauge(completeAt, float64(d.CompleteAt.Unix()), d.Name)
		}
		if !d.Published.IsZero() {
			gauge(publishedAt, float64(d.Published.Unix()), d.Name)
		}
		if d.Deadline != nil {
			gauge(deadlineMissed, oneIf[d.Deadline.Missed], d.Name)
		}
	}
}
