package monitor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/storetest"
)

var check = storetest.Check

func wantMetrics(t *testing.T, lines ...string) {
	t.Helper()
	page := httptest.NewRecorder()
	promhttp.HandlerFor(prometheus.DefaultGatherer, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
	for _, line := range lines {
		if !strings.Contains(page.Body.String(), "\n"+line+"\n") {
			t.Errorf("there is no metric %s", line)
		}
	}
}

// exchangeOnce sends one request over loopback, and returns the error of reading its reply.
func exchangeOnce(t *testing.T, accessLog io.Writer, method, target, body string, handle http.HandlerFunc) error {
	requests.Reset()
	server := httptest.NewServer(New(handle, nil, accessLog))
	defer server.Close()
	req, err := http.NewRequest(method, server.URL+target, strings.NewReader(body))
	check(t, err)
	reply, err := server.Client().Do(req)
	check(t, err)
	defer reply.Body.Close()
	_, err = io.ReadAll(reply.Body)
	return err
}

func onlyEntry(t *testing.T, log *bytes.Buffer) (e entry) {
	t.Helper()
	if err := json.Unmarshal(log.Bytes(), &e); err != nil || strings.Count(log.String(), "\n") != 1 {
		t.Fatalf("got %s, %v", log, err)
	}
	return e
}

func TestAnAbortedReplyStaysBroken(t *testing.T) {
	var log bytes.Buffer
	for _, accessLog := range []io.Writer{nil, &log} {
		err := exchangeOnce(t, accessLog, http.MethodGet, "/a", "", func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, "half")
			control := http.NewResponseController(w)
			if err := errors.Join(control.SetReadDeadline(time.Time{}), control.EnableFullDuplex(), control.Flush()); err != nil {
				t.Error(err)
			}
			panic(http.ErrAbortHandler)
		})
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("the client got %v", err)
		}
		wantMetrics(t, `seqdav_requests_total{method="GET",status="aborted"} 1`, "seqdav_requests_in_flight 0")
	}
	if e := onlyEntry(t, &log); !e.Aborted || e.Sent != 4 {
		t.Errorf("got %+v", e)
	}
}

func TestAClientCannotForgeALineOrALabel(t *testing.T) {
	var log bytes.Buffer
	check(t, exchangeOnce(t, &log, "MADEUP", "/a%0A%22b?token=secret", "12345", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusTeapot)
	}))
	e := onlyEntry(t, &log)
	if e.Path != "/a\n\"b" || e.Received != 5 || e.Status != http.StatusTeapot || e.Aborted || !e.Address.IsLoopback() || strings.Contains(log.String(), "secret") {
		t.Errorf("got %s", &log)
	}
	wantMetrics(t, `seqdav_requests_total{method="other",status="418"} 1`)
}

// A socket notes what it is asked to read from.
type socket struct {
	*httptest.ResponseRecorder
	source io.Reader
}

func (s *socket) ReadFrom(r io.Reader) (int64, error) {
	s.source = r
	return io.Copy(io.Discard, r)
}

func TestAStoredFileStillGoesStraightToTheSocket(t *testing.T) {
	const size = 1 << 20
	s := TimeStore("local", storetest.Local(t, t.TempDir()))
	storetest.Put(t, s, "a", strings.Repeat("x", size))
	f, err := s.Open(t.Context(), "a")
	check(t, err)
	defer f.Close()
	var log bytes.Buffer
	out := &socket{ResponseRecorder: httptest.NewRecorder()}
	send := func(w http.ResponseWriter, r *http.Request) { check(t, fs.WriteAll(r.Context(), w, f)) }
	New(http.HandlerFunc(send), nil, &log).ServeHTTP(out, httptest.NewRequest(http.MethodGet, "/a", nil))
	if limited, ok := out.source.(*io.LimitedReader); !ok {
		t.Errorf("the socket got %T", out.source)
	} else if _, isFile := limited.R.(*os.File); !isFile {
		t.Errorf("the socket got a part of %T", limited.R)
	}
	if e := onlyEntry(t, &log); e.Sent != size {
		t.Errorf("got %+v", e)
	}
}

func TestReadiness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var probes atomic.Int64
		answers := make(chan error, 1)
		m := New(nil, func(context.Context) error { probes.Add(1); return <-answers }, nil)
		want := func(status int, probesSoFar int64) {
			t.Helper()
			var crowd sync.WaitGroup
			for range 50 {
				crowd.Go(func() {
					reply := httptest.NewRecorder()
					if m.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/-/ready", nil)); reply.Code != status || strings.Contains(reply.Body.String(), "namenode") {
						t.Errorf("got %d %s, want %d", reply.Code, reply.Body, status)
					}
				})
			}
			if crowd.Wait(); probes.Load() != probesSoFar {
				t.Errorf("the store was asked %d times, want %d", probes.Load(), probesSoFar)
			}
			time.Sleep(answerLife)
		}
		answers <- nil
		want(http.StatusOK, 1)
		answers <- errors.New("namenode:8020 refuses")
		want(http.StatusServiceUnavailable, 2)
		// A store that hangs is not asked again.
		want(http.StatusServiceUnavailable, 3)
		want(http.StatusServiceUnavailable, 3)
		answers <- nil
		time.Sleep(answerLife)
		answers <- nil
		want(http.StatusOK, 4)
	})
}

func TestTimedStoreConforms(t *testing.T) {
	storetest.Run(t, func(t *testing.T) fs.Store { return TimeStore("s3", storetest.Local(t, t.TempDir())) })
}

func TestOnlyAStoresFaultsAreFailures(t *testing.T) {
	storeSeconds.Reset()
	storeFailures.Reset()
	s := TimeStore("hdfs", storetest.Hooked{Store: storetest.Local(t, t.TempDir()), Before: func(_, name string) error {
		return map[string]error{"down": fs.ErrUnavailable}[name]
	}})
	storetest.Put(t, s, "a", "text")
	for _, name := range []string{"a", "absent", "down"} {
		_, _ = fs.ReadFile(t.Context(), s, name)
	}
	wantMetrics(t, `seqdav_store_failures_total{store="hdfs"} 1`,
		`seqdav_store_duration_seconds_count{operation="open",store="hdfs"} 3`,
		`seqdav_store_duration_seconds_count{operation="read",store="hdfs"} 1`,
		`seqdav_store_duration_seconds_count{operation="commit",store="hdfs"} 1`)
}
