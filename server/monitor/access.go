package monitor

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/netip"
	"time"

	"github.com/gorilla/handlers"

	"github.com/seqdav/seqdav/auth"
)

// An entry is a line of the access log. It has no query and no referrer, where a secret could stand.
type entry struct {
	Time     time.Time  `json:"time"`
	User     string     `json:"user"`
	Address  netip.Addr `json:"address"`
	Method   string     `json:"method"`
	Path     string     `json:"path"`
	Status   int        `json:"status"`
	Aborted  bool       `json:"aborted,omitempty"`
	Received int64      `json:"received"`
	Sent     int64      `json:"sent"`
	Seconds  float64    `json:"seconds"`
	Agent    string     `json:"agent"`
}

// serveAndLog holds an abort back until it is logged, since the library logs only what returns.
func (m *Monitor) serveAndLog(e *exchange, r *http.Request) {
	serve := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if failure := recover(); failure != nil && failure != http.ErrAbortHandler { //nolint:errorlint // as net/http compares it
				panic(failure)
			}
		}()
		m.serve(e, w, r)
	})
	if handlers.CustomLoggingHandler(m.accessLog, serve, e.log).ServeHTTP(e, r); !e.isWhole {
		panic(http.ErrAbortHandler)
	}
}

// log does not take the library's size, which misses what goes straight from a file to the socket.
func (e *exchange) log(out io.Writer, p handlers.LogFormatterParams) {
	shorten := func(text string, most int) string { return text[:min(len(text), most)] }
	_ = json.NewEncoder(out).Encode(entry{ // the log reports its own failures
		Time: p.TimeStamp, User: e.visitor.Name, Address: cmp.Or(e.visitor.Address, auth.PeerOf(p.Request)),
		Method: shorten(p.Request.Method, 20), Path: shorten(p.URL.Path, 2000), Status: p.StatusCode, Aborted: !e.isWhole,
		Received: e.received, Sent: e.sent, Seconds: float64(time.Since(p.TimeStamp).Microseconds()) / 1e6,
		Agent: shorten(p.Request.UserAgent(), 200),
	})
}
