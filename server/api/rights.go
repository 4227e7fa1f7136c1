package api

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/seqdav/seqdav/aggregator/jobs"
	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/view"
)

var errForbidden = refusal{errors.New("you have no permission for this"), http.StatusForbidden}

// may reports whether the caller has a right to all of a dataset, by its folder or by its joined view.
func (a *api) may(ctx context.Context, right auth.Rights, dataset string) bool {
	caller, dir := auth.CallerOf(ctx), a.aggregator.Dir(dataset)
	return caller.May(right, dir) || caller.May(right, dir+view.JobSuffix)
}

func (a *api) mayKnow(ctx context.Context, dataset string) bool {
	return a.may(ctx, auth.Read, dataset) || a.may(ctx, auth.Jobs, dataset)
}

// mayRun takes the right to run a dataset for the right to run what it is built from.
func (a *api) mayRun(ctx context.Context, request jobs.Request) bool {
	if len(request.Datasets) == 0 {
		return auth.CallerOf(ctx).May(auth.Jobs, catalog.Dir)
	}
	return !slices.ContainsFunc(request.Datasets, func(name string) bool { return !a.may(ctx, auth.Jobs, name) })
}
