// Package monitor tells an operator how the server does: it counts and logs
// requests, times the stores, and answers the readiness check.
//
// Its metrics are in Prometheus's default registry, which anyone who has signed in
// may read. So no label holds a name from the share or the config.
package monitor

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seqdav/seqdav/fs"
)

// secondBuckets reach from a file in memory to a long download.
var secondBuckets = []float64{.0001, .001, .005, .025, .1, .25, 1, 5, 30, 300}

var (
	requests = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "seqdav_requests_total", Help: "Requests that have ended.",
	}, []string{"method", "status"})
	requestSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "seqdav_request_duration_seconds", Help: "The time from a request's header to the end of its reply.", Buckets: secondBuckets,
	}, []string{"method"})
	inFlight      = promauto.NewGauge(prometheus.GaugeOpts{Name: "seqdav_requests_in_flight", Help: "Requests that are being answered."})
	receivedBytes = promauto.NewCounter(prometheus.CounterOpts{Name: "seqdav_received_bytes_total", Help: "Bytes in the bodies of requests."})
	sentBytes     = promauto.NewCounter(prometheus.CounterOpts{Name: "seqdav_sent_bytes_total", Help: "Bytes in the bodies of replies."})
)

// methods are those that may be a label, since a client can make up any number of others.
var methods = []string{
	"GET", "HEAD", "PROPFIND", "PUT", "PATCH", "OPTIONS", "POST", "DELETE", "MKCOL", "COPY", "MOVE", "PROPPATCH", "LOCK", "UNLOCK",
}

// A Monitor stands in front of the server's handler.
type Monitor struct {
	next      http.Handler
	readiness *readiness
	accessLog io.Writer
}

// New returns a Monitor that is ready while reach succeeds. The access log may be nil.
func New(next http.Handler, reach func(context.Context) error, accessLog io.Writer) *Monitor {
	return &Monitor{next, &readiness{reach: reach}, accessLog}
}

func (m *Monitor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e, r := newExchange(w, r)
	inFlight.Inc()
	defer count(e, r.Method, time.Now())
	if m.accessLog == nil {
		m.serve(e, e, r)
	} else {
		m.serveAndLog(e, r)
	}
}

// serve writes to w, which leads to e.
func (m *Monitor) serve(e *exchange, w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/"+fs.OwnDir+"/ready" && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
		m.readiness.ServeHTTP(w, r)
	} else {
		m.next.ServeHTTP(w, r)
	}
	e.isWhole = true
}

func count(e *exchange, method string, began time.Time) {
	if !slices.Contains(methods, method) {
		method = "other"
	}
	status := "aborted"
	if e.isWhole {
		status = strconv.Itoa(e.status)
	}
	requests.WithLabelValues(method, status).Inc()
	requestSeconds.WithLabelValues(method).Observe(time.Since(began).Seconds())
	receivedBytes.Add(float64(e.received))
	sentBytes.Add(float64(e.sent))
	inFlight.Dec()
}
