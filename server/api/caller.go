package api

import (
	"net/http"
	"slices"

	"github.com/seqdav/seqdav/aggregator/jobs"
	"github.com/seqdav/seqdav/aggregator/query"
	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/server"
)

// getCaller lets a client offer only what will be allowed.
func (a *api) getCaller(w http.ResponseWriter, r *http.Request) error {
	ctx, caller := r.Context(), auth.CallerOf(r.Context())
	known := slices.DeleteFunc(append([]string{}, a.aggregator.Spec().Names...), func(name string) bool { return !a.mayKnow(ctx, name) })
	return writeJSON(w, http.StatusOK, struct {
		Name      string   `json:"name"`
		Datasets  []string `json:"datasets"`
		MayRun    []string `json:"may_run"`
		MayRunAll bool     `json:"may_run_all"`
		Tables    []string `json:"tables"`
	}{
		Name:      caller.Name,
		Datasets:  known,
		MayRun:    slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !a.may(ctx, auth.Jobs, name) }),
		MayRunAll: a.mayRun(ctx, jobs.Request{}),
		Tables:    query.Tables(a.aggregator.Spec(), func(name string) bool { return server.MayReadFile(caller, name) }),
	})
}
