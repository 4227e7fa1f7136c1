//go:build cgo

package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"go.yaml.in/yaml/v3"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/duckdb"
	"github.com/seqdav/seqdav/aggregator/jobs"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/reports"
	"github.com/seqdav/seqdav/fs/storetest"
	"github.com/seqdav/seqdav/fs/view"
	"github.com/seqdav/seqdav/server"
)

var check = storetest.Check

const pipeline = `
sources: {ad: {files: "logs/*", time: ts, columns: {ts: timestamp, cost: int}}}
lookups: {rates: {file: rates.tsv, key: id}}
datasets:
  hourly: {from: ad, every: hour, deadline: 1h, sql: "select sum(cost) as cost from ad, range((select if(max(cost) = 99, 1e14, 1)::bigint from ad))"}
  daily: {from: hourly, every: day, sql: select sum(cost) as cost from hourly}
  other: {from: ad, every: day, sql: select count(*) as n from ad}
`

const shareRules = `[{path: "ruled/*", separator: ";", header: [a, b], hide_stored: true}]`

// A rig is a server whose every answer is held to openapi.yaml.
type rig struct {
	*testing.T
	stored, history fs.Store
	router          routers.Router
	handler         http.Handler
	stop            func()
	caller          *auth.Caller
}

func loadDescription(t *testing.T) *openapi3.T {
	doc, err := openapi3.NewLoader().LoadFromData(description)
	check(t, err)
	check(t, doc.Validate(t.Context()))
	return doc
}

func newRig(t *testing.T) *rig {
	router, err := legacy.NewRouter(loadDescription(t))
	check(t, err)
	r := &rig{T: t, stored: storetest.Local(t, t.TempDir()), history: storetest.Local(t, t.TempDir()), router: router, caller: auth.Anyone}
	r.start()
	return r
}

// start returns when the first scheduled job has ended.
func (r *rig) start() {
	config := spec.DefaultConfig()
	check(r, yaml.Unmarshal([]byte(pipeline), &config))
	a, err := aggregator.New(config, r.stored, r.TempDir(), aggregator.Engines{Embedded: duckdb.Options{SpillDir: r.TempDir()}})
	check(r, err)
	queue, err := jobs.Open(r.Context(), r.history, a.Run)
	check(r, err)
	ctx, cancel := context.WithCancel(r.Context())
	began := time.Now()
	var working sync.WaitGroup
	working.Go(func() { queue.Work(ctx, time.Hour) })
	views := view.New(r.stored, storetest.Rules(r, shareRules), "")
	share := server.New(server.Options{Tree: reports.New(views, a.Catalog()), Stored: r.stored, Rules: views.Rules})
	r.handler, r.stop = New(share, a, queue), func() { cancel(); working.Wait(); views.Close() }
	r.Cleanup(r.stop)
	for ; ; time.Sleep(5 * time.Millisecond) {
		if all := queue.List(); len(all) > 0 && all[0].Scheduled && all[0].Ended.After(began) {
			return
		}
	}
}

func (r *rig) do(status int, method, path, body string, headers ...string) string {
	r.Helper()
	req, reply := httptest.NewRequestWithContext(auth.WithCaller(r.Context(), r.caller), method, path, strings.NewReader(body)), httptest.NewRecorder()
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	if r.handler.ServeHTTP(reply, req); reply.Code != status {
		r.Fatalf("%s %s %s: %d %s", method, path, body, reply.Code, reply.Body)
	}
	if !strings.HasPrefix(path, Prefix) {
		return reply.Body.String()
	}
	route, params, err := r.router.FindRoute(req)
	check(r, err)
	req.Body = io.NopCloser(strings.NewReader(body))
	request := &openapi3filter.RequestValidationInput{Request: req, Route: route, PathParams: params, Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}}
	if status < 300 {
		check(r, openapi3filter.ValidateRequest(r.Context(), request))
	}
	check(r, openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request, Status: status, Header: reply.Header(), Body: io.NopCloser(bytes.NewReader(reply.Body.Bytes())),
	}))
	return reply.Body.String()
}

func (r *rig) job(status int, method, path, body string) (job jobs.Job) {
	r.Helper()
	check(r, json.Unmarshal([]byte(r.do(status, method, Prefix+path, body)), &job))
	return job
}

func (r *rig) await(id string, holds func(jobs.Job) bool) jobs.Job {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if job := r.job(http.StatusOK, http.MethodGet, "/jobs/"+id, ""); holds(job) {
			return job
		} else if time.Now().After(deadline) {
			r.Fatalf("the job stays %+v", job)
		}
	}
}

func hasEnded(job jobs.Job) bool { return !job.Ended.IsZero() }

func (r *rig) run(body string) jobs.Job {
	return r.await(r.job(http.StatusAccepted, http.MethodPost, "/jobs", body).ID, hasEnded)
}

func (r *rig) wantIn(path string, wants ...string) {
	r.Helper()
	got := r.do(http.StatusOK, http.MethodGet, path, "")
	for _, want := range wants {
		if !strings.Contains(got, want) {
			r.Errorf("no %s in %.3000s", want, got)
		}
	}
}

func TestDescriptionHasJustTheOperations(t *testing.T) {
	var described, served []string
	for path, item := range loadDescription(t).Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	for _, op := range operations {
		served = append(served, op.method+" "+op.path)
	}
	if slices.Sort(described); !slices.Equal(described, slices.Sorted(slices.Values(served))) {
		t.Errorf("it describes %q, but these are served: %q", described, served)
	}
	newRig(t).wantIn(Prefix+"/openapi.yaml", "openapi: 3")
}

func TestJobs(t *testing.T) {
	r := newRig(t)
	storetest.Put(t, r.stored, "logs/a", "2026-03-02 05:00:00\t1\n2026-03-02 06:00:00\t2\n2026-03-02 06:00:00\tx\n")
	job := r.run(`{"datasets": ["daily"]}`)
	if job.State != jobs.Succeeded || job.RowsRead != 2 || job.RowsRejected != 1 || job.PartitionsWritten != 3 || job.Progress.Done != 1 {
		t.Errorf("got %+v", job)
	}
	r.wantIn(Prefix+"/datasets/hourly", `"fresh":2`, `"path":"reports/hourly/2026/03/02/06"`)
	r.wantIn(Prefix+"/datasets/daily", `"state":"fresh","reason":"its logs have bad rows`)
	r.wantIn("/-/metrics", `seqdav_source_rows{source="ad"} 2`, `seqdav_source_bad_rows{source="ad"} 1`)
	r.wantIn(Prefix+"/datasets/other", `"fresh":0`, `"stale":1`, "it is new")
	storetest.Put(t, r.stored, "logs/junk", "junk\n")
	failed := r.run(`{"from": "2026-03-02", "to": "2026-03-03", "rebuild": true}`)
	if failed.State != jobs.Failed || failed.PartitionsWritten != 4 || !strings.Contains(failed.Error, "logs/junk") {
		t.Errorf("got %+v", failed)
	}
	r.wantIn(Prefix+"/quarantine", `"total":1`, `"path":"logs/junk"`, "seqdav retract logs/junk")
	r.wantIn(Prefix+"/datasets/daily", `"state":"incomplete"`, "seqdav retract logs/junk")
	r.wantIn("/-/metrics", `seqdav_dataset_partitions{dataset="daily",state="incomplete"} 1`)
	r.stop()
	r.start()
	r.wantIn(Prefix+"/jobs", job.ID, failed.ID)
	if again := r.await(job.ID, hasEnded); fmt.Sprint(again) != fmt.Sprint(job) {
		t.Errorf("it was %+v, and is %+v", job, again)
	}

	r.do(http.StatusBadRequest, http.MethodPost, Prefix+"/jobs", `{"datasets": ["dayly"]}`)
	r.do(http.StatusBadRequest, http.MethodPost, Prefix+"/jobs", `{"dataset": "daily"}`)
	r.do(http.StatusBadRequest, http.MethodPost, Prefix+"/jobs", `{"rebuild": true}`)
	r.do(http.StatusUnsupportedMediaType, http.MethodPost, Prefix+"/jobs", `{}`, "Content-Type", "text/plain")
	r.do(http.StatusRequestEntityTooLarge, http.MethodPost, Prefix+"/jobs", strings.Repeat(" ", 2<<20))
	r.do(http.StatusNotFound, http.MethodGet, Prefix+"/jobs/none", "")
	r.do(http.StatusNotFound, http.MethodPost, Prefix+"/jobs/none/stop", "")
	r.do(http.StatusNotFound, http.MethodGet, Prefix+"/datasets/none", "")
}

func TestStop(t *testing.T) {
	r := newRig(t)
	storetest.Put(t, r.stored, "logs/endless", "2026-03-02 05:00:00\t99\n")
	isBuilding := func(job jobs.Job) bool { return strings.HasPrefix(job.Progress.Step, "building") }
	running := r.await(r.job(http.StatusAccepted, http.MethodPost, "/jobs", `{"datasets": ["hourly"]}`).ID, isBuilding)
	queued, next := r.job(http.StatusAccepted, http.MethodPost, "/jobs", `{}`), r.job(http.StatusAccepted, http.MethodPost, "/jobs", `{}`)
	for _, id := range []string{queued.ID, running.ID, running.ID} {
		if job := r.job(http.StatusOK, http.MethodPost, "/jobs/"+id+"/stop", ""); job.State != jobs.Stopped {
			t.Errorf("got %+v", job)
		}
	}
	r.await(next.ID, isBuilding)
	r.wantIn("/-/metrics", `seqdav_jobs_total{state="stopped"} 2`)
	r.wantIn(Prefix+"/datasets/daily", `"fresh":0`, `"stale":1`)
	r.stop()
	check(t, errors.Join(r.stored.Remove(t.Context(), "logs"), r.stored.Remove(t.Context(), "reports")))
	r.start()
	if job := r.await(next.ID, hasEnded); job.State != jobs.Failed || !strings.Contains(job.Error, "server stopped") {
		t.Errorf("got %+v", job)
	}
	r.wantIn(Prefix+"/datasets/hourly", `"partitions":[]`)
}

func TestDeadline(t *testing.T) {
	r := newRig(t)
	upload := func(age time.Duration) {
		storetest.Put(t, r.stored, "logs/"+age.String(), time.Now().Add(-age).Format(time.RFC3339)+"\t1\n")
		r.run(`{}`)
	}
	upload(3 * time.Hour)
	r.wantIn(Prefix+"/datasets", `"missed":true,"reason":"there are no rows`)
	r.wantIn("/-/metrics", `seqdav_dataset_deadline_missed{dataset="hourly"} 1`, `seqdav_dataset_partitions{dataset="hourly",state="fresh"} 1`)
	upload(time.Hour)
	r.wantIn(Prefix+"/datasets", `"missed":false`)
	r.wantIn("/-/metrics", `seqdav_dataset_deadline_missed{dataset="hourly"} 0`)

	r.stop()
	queue, err := jobs.Open(t.Context(), r.history, nil)
	check(t, err)
	later := time.Now().Add(61 * time.Minute)
	if f := queue.Freshness(aggregator.Status{Dataset: &spec.Dataset{Name: "hourly", Deadline: time.Hour}, NextEnds: later}, later); f.CompleteAt.IsZero() || !strings.Contains(f.Missed, "no job") {
		t.Errorf("got %+v", f)
	}
}

func TestQuery(t *testing.T) {
	r := newRig(t)
	openapi3filter.RegisterBodyDecoder(textType, openapi3filter.PlainBodyDecoder)
	storetest.Put(t, r.stored, "logs/a", "2026-03-02 05:00:00\t9007199254740993\n2026-03-02 05:00:00\t\n")
	const sql = `{"sql": "select cost, '\"<' as t from ad order by cost"}`
	want := `{"columns":[{"name":"cost","type":"int"},{"name":"t","type":"text"}],"warnings":[],"rows":[` + "\n" +
		`["9007199254740993","\"\u003c"],` + "\n" + `[null,"\"\u003c"]` + "\n]}\n"
	if got := r.do(http.StatusOK, http.MethodPost, Prefix+"/query", sql); got != want {
		t.Errorf("got %s", got)
	}
	if got := r.do(http.StatusOK, http.MethodPost, Prefix+"/query", sql, "Accept", textType); got != "cost\tt\n9007199254740993\t\"<\n\t\"<\n" {
		t.Errorf("got %q", got)
	}
	if got := r.do(http.StatusOK, http.MethodPost, Prefix+"/query", `{"sql": "select '', null, chr(9), 0.0000000001::decimal(18, 10)"}`); !strings.Contains(got, `["",null,"\t","0.0000000001"]`) {
		t.Errorf("got %s", got)
	}
	r.do(http.StatusBadRequest, http.MethodPost, Prefix+"/query", `{"sql": "from glob('*')"}`)
	r.do(http.StatusBadRequest, http.MethodPost, Prefix+"/query", `{"sql": "select error('no') from ad"}`)
}

func signedIn(t *testing.T, allow ...string) *auth.Caller {
	users, request := auth.OpenUsers(t.TempDir()), httptest.NewRequest(http.MethodGet, "https://host/", nil)
	check(t, users.Update(func(r *auth.Roster) error {
		r.Users["u"] = &auth.User{Allow: allow}
		token, err := r.Users["u"].AddToken("u", "t", false)
		request.Header.Set("Authorization", "Bearer "+token)
		return err
	}))
	gate, err := auth.NewGate(auth.Config{}, users)
	check(t, err)
	caller, err := gate.SignIn(request)
	check(t, err)
	return caller
}

func TestPermissions(t *testing.T) {
	r := newRig(t)
	storetest.Put(t, r.stored, "logs/a", "2026-03-02 05:00:00\t1\n")
	storetest.Put(t, r.stored, "rates.tsv", "id\n1\n")
	all, daily := r.run(`{}`).ID, r.run(`{"datasets": ["daily"]}`).ID
	roles := []string{"read", "read=reports/daily.txt", "read=reports/daily/2026", "read=logs/?", "read=logs/*", "write", "jobs=reports/daily", "jobs"}
	for _, c := range []struct{ request, body, allowed string }{
		{"GET /datasets/daily", "", "xx....xx"},
		{"GET /datasets/hourly", "", "x......x"},
		{"GET /datasets/daily/days", "", "xx....xx"},
		{"GET /datasets/daily/revisions?period=2026-03-02+00:00:00", "", "xx....xx"},
		{"GET /datasets/hourly/revisions?period=2026-03-02+05:00:00", "", "x......x"},
		{"GET /caller", "", "xxxxxxxx"},
		{"GET /rejects", "", "xxxxxxxx"},
		{"GET /files", "", "xxxxxxxx"},
		{"GET /files?path=logs", "", "x..xxx.."},
		{"GET /files?path=LOGS/A", "", "x..xxx.."},
		{"GET /files?path=rates.tsv", "", "x....x.."},
		{"GET /files?path=reports/daily.txt", "", "xx......"},
		{"GET /files?path=reports/daily/2026/03.txt", "", "x.x....."},
		{"GET /jobs/" + all, "", ".......x"},
		{"GET /jobs/" + daily, "", "......xx"},
		{"POST /jobs/" + all + "/stop", "", ".......x"},
		{"POST /jobs", `{}`, ".......x"},
		{"POST /jobs", `{"datasets": ["daily"]}`, "......xx"},
		{"POST /jobs", `{"datasets": ["daily", "other"]}`, ".......x"},
		{"POST /query", `{"sql": "from daily"}`, "xx......"},
		{"POST /query", `{"sql": "select cost as hourly from daily"}`, "xx......"},
		{"POST /query", `{"sql": "from daily where exists (from \"HOURLY\")"}`, "x......."},
		{"POST /query", `{"sql": "from rates"}`, "x......."},
		{"POST /query", `{"sql": "from ad"}`, "x..xx..."},
	} {
		for i, role := range roles {
			method, path, _ := strings.Cut(c.request, " ")
			status := map[bool]int{true: http.StatusAccepted, false: http.StatusOK}[c.request == "POST /jobs"]
			if r.caller = signedIn(t, role); c.allowed[i] == '.' {
				status = http.StatusForbidden
			}
			r.do(status, method, Prefix+path, c.body)
		}
	}
	storetest.Put(t, r.stored, "logs/longer", "2026-03-02 05:00:00\t1\n")
	r.caller = signedIn(t, "read=logs/?", "read=reports/daily")
	r.do(http.StatusForbidden, http.MethodPost, Prefix+"/query", `{"sql": "from ad"}`)
	for _, path := range []string{Prefix + "/datasets", Prefix + "/jobs", Prefix + "/caller", Prefix + "/files?path=reports", "/-/metrics"} {
		if got := r.do(http.StatusOK, http.MethodGet, path, ""); strings.Contains(got, `other"`) || strings.Contains(got, all) {
			t.Errorf("%s tells of more: %.500s", path, got)
		}
	}
}
