package api

import (
	"net/http"
	"slices"

	"github.com/seqdav/seqdav/aggregator/jobs"
)

func (a *api) listJobs(w http.ResponseWriter, r *http.Request) error {
	visible := slices.DeleteFunc(a.queue.List(), func(job jobs.Job) bool { return !a.mayRun(r.Context(), job.Request) })
	wanted, err := window(r, visible)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, map[string][]jobs.Job{"jobs": wanted})
}

func (a *api) startJob(w http.ResponseWriter, r *http.Request) error {
	request, err := readJSON[jobs.Request](w, r)
	if err != nil {
		return err
	}
	if !a.mayRun(r.Context(), request) {
		return errForbidden
	}
	if err := a.aggregator.CheckOptions(request.Options()); err != nil {
		return refusal{err, http.StatusBadRequest}
	}
	job, err := a.queue.Start(request)
	if err != nil {
		return err
	}
	w.Header().Set("Location", Prefix+"/jobs/"+job.ID)
	return writeJSON(w, http.StatusAccepted, job)
}

func (a *api) findJob(r *http.Request) (jobs.Job, error) {
	job, err := a.queue.Get(r.PathValue("id"))
	if err == nil && !a.mayRun(r.Context(), job.Request) {
		err = errForbidden
	}
	return job, err
}

func (a *api) getJob(w http.ResponseWriter, r *http.Request) error {
	job, err := a.findJob(r)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, job)
}

func (a *api) stopJob(w http.ResponseWriter, r *http.Request) error {
	job, err := a.findJob(r)
	if err == nil {
		job, err = a.queue.Stop(r.Context(), job.ID)
	}
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, job)
}
