// Package api serves the JSON API and the metrics. The API is described in openapi.yaml.
package api

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"mime"
	"net/http"
	"strconv"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/jobs"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/server"
)

// Prefix begins the path of each operation.
const Prefix = "/" + fs.OwnDir + "/api/v1"

const largestRequest = 1 << 20

//go:embed openapi.yaml
var description []byte

type api struct {
	share      *server.Server
	aggregator *aggregator.Aggregator
	queue      *jobs.Queue
	querying   chan struct{} // holds the one query that is running
}

// An operation answers a request, unless it returns an error.
type operation func(a *api, w http.ResponseWriter, r *http.Request) error

var operations = []struct {
	method, path string
	serve        operation
}{
	{http.MethodGet, "/openapi.yaml", (*api).describe},
	{http.MethodGet, "/caller", (*api).getCaller},
	{http.MethodGet, "/files", (*api).getFile},
	{http.MethodGet, "/rejects", (*api).listRejects},
	{http.MethodGet, "/quarantine", (*api).listQuarantined},
	{http.MethodGet, "/datasets", (*api).listDatasets},
	{http.MethodGet, "/datasets/{name}", (*api).getDataset},
	{http.MethodGet, "/datasets/{name}/days", (*api).listDays},
	{http.MethodGet, "/datasets/{name}/revisions", (*api).listRevisions},
	{http.MethodGet, "/jobs", (*api).listJobs},
	{http.MethodPost, "/jobs", (*api).startJob},
	{http.MethodGet, "/jobs/{id}", (*api).getJob},
	{http.MethodPost, "/jobs/{id}/stop", (*api).stopJob},
	{http.MethodPost, "/query", (*api).query},
}

// New returns the handler for all that is under /-/. Each request must have its auth.Caller.
func New(share *server.Server, datasets *aggregator.Aggregator, queue *jobs.Queue) http.Handler {
	a, mux := &api{share, datasets, queue, make(chan struct{}, 1)}, http.NewServeMux()
	for _, op := range operations {
		mux.HandleFunc(op.method+" "+Prefix+op.path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			if err := op.serve(a, w, r); err != nil {
				writeError(w, r, err)
			}
		})
	}
	mux.HandleFunc("GET /"+fs.OwnDir+"/metrics", a.metrics)
	return mux
}

func (a *api) describe(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = w.Write(description)
	return nil
}

// A refusal is an error that knows its status.
type refusal struct {
	error
	status int
}

func writeError(w http.ResponseWriter, r *http.Request, err error) {
	status := statusOf(err)
	if status == http.StatusInternalServerError && r.Context().Err() == nil {
		slog.Error("request failed", "method", r.Method, "path", r.URL.Path, "error", err)
	}
	_ = writeJSON(w, status, map[string]string{"error": err.Error()})
}

func statusOf(err error) int {
	switch refused, isRefusal := errors.AsType[refusal](err); {
	case isRefusal:
		return refused.status
	case errors.Is(err, jobs.ErrUnknown), errors.Is(err, spec.ErrUnknownName):
		return http.StatusNotFound
	case errors.Is(err, fs.ErrPermission):
		return http.StatusForbidden
	case errors.Is(err, jobs.ErrFull):
		return http.StatusTooManyRequests
	case errors.As(err, new(*engine.SQLError)):
		return http.StatusBadRequest
	case errors.Is(err, fs.ErrUnavailable):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n'))
	return nil
}

// readJSON refuses an unknown key, since a job with a misspelt one would do something else.
func readJSON[T any](w http.ResponseWriter, r *http.Request) (value T, _ error) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return value, refusal{errors.New("send JSON, with Content-Type: application/json"), http.StatusUnsupportedMediaType}
	}
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, largestRequest))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&value)
	if errors.As(err, new(*http.MaxBytesError)) {
		return value, refusal{errors.New("a request may have at most 1 MiB"), http.StatusRequestEntityTooLarge}
	}
	if err != nil {
		return value, refusal{fmt.Errorf("the body is not as in %s/openapi.yaml: %w", Prefix, err), http.StatusBadRequest}
	}
	return value, nil
}

// window returns those of all that the request's offset and limit ask for.
func window[T any](r *http.Request, all []T) ([]T, error) {
	offset, offsetErr := strconv.ParseUint(cmp.Or(r.FormValue("offset"), "0"), 10, 31)
	limit, limitErr := strconv.ParseUint(cmp.Or(r.FormValue("limit"), "1000"), 10, 31)
	if offsetErr != nil || limitErr != nil || limit > 1000 {
		return nil, refusal{errors.New("offset and limit must be whole numbers, and limit at most 1000"), http.StatusBadRequest}
	}
	all = all[min(int(offset), len(all)):]
	return all[:min(int(limit), len(all))], nil
}
