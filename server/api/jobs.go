package api

import (
	"net/http"

	"github.com/seqdav/seqdav/aggregator/jobs"
)

func (a *api) listJobs(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, map[string][]jobs.Job{"jobs": a.queue.List()})
}

func (a *api) startJob(w http.ResponseWriter, r *http.Request) error {
	request, err := readJSON[jobs.Request](w, r)
	if err != nil {
		return err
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

func (a *api) getJob(w http.ResponseWriter, r *http.Request) error {
	job, err := a.queue.Get(r.PathValue("id"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, job)
}

func (a *api) stopJob(w http.ResponseWriter, r *http.Request) error {
	job, err := a.queue.Stop(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, job)
}
