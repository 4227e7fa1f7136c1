package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/fs/catalog"
)

type dataset struct {
	Name       string                `json:"name"`
	Path       string                `json:"path"`
	Workbook   bool                  `json:"workbook"`
	From       []string              `json:"from"`
	Every      string                `json:"every"`
	States     map[catalog.State]int `json:"states"`
	Newest     string                `json:"newest_period,omitempty"`
	Published  time.Time             `json:"published,omitzero"`
	CompleteAt time.Time             `json:"complete_at,omitzero"`
	Deadline   *deadline             `json:"deadline,omitempty"`
	Partitions []partition           `json:"partitions,omitzero"`
}

type deadline struct {
	Seconds float64 `json:"seconds"`
	Missed  bool    `json:"missed"`
	Reason  string  `json:"reason,omitempty"`
}

type partition struct {
	Period    string        `json:"period"`
	Path      string        `json:"path"`
	State     catalog.State `json:"state"`
	Reason    string        `json:"reason,omitempty"`
	Revision  int           `json:"revision,omitempty"`
	Published time.Time     `json:"published,omitzero"`
	Rows      int64         `json:"rows"`
}

// summarize leaves out the partitions.
func (a *api) summarize(status aggregator.Status) dataset {
	freshness := a.queue.Freshness(status, time.Now())
	d := dataset{
		Name: status.Name, Path: status.Dir, Workbook: status.IsWorkbook(), From: status.From, Every: status.Grain.Name,
		States: map[catalog.State]int{}, CompleteAt: freshness.CompleteAt,
	}
	for _, state := range catalog.States {
		d.States[state] = 0
	}
	for _, p := range status.Partitions {
		if d.States[p.State()]++; p.Current != nil && p.Current.Published.After(d.Published) {
			d.Published = p.Current.Published
		}
	}
	if !status.Newest.IsZero() {
		d.Newest = status.Newest.Format(time.DateTime)
	}
	if status.Deadline > 0 {
		d.Deadline = &deadline{status.Deadline.Seconds(), freshness.Missed != "", freshness.Missed}
	}
	return d
}

func (a *api) datasets(ctx context.Context) ([]dataset, error) {
	all := []dataset{}
	for _, name := range a.aggregator.Spec().Names {
		if !a.mayKnow(ctx, name) {
			continue
		}
		status, err := a.aggregator.Status(ctx, name)
		if err != nil {
			return nil, err
		}
		all = append(all, a.summarize(status))
	}
	return all, nil
}

func (a *api) listDatasets(w http.ResponseWriter, r *http.Request) error {
	all, err := a.datasets(r.Context())
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, map[string][]dataset{"datasets": all})
}

func (a *api) findDataset(r *http.Request) (aggregator.Status, error) {
	if !a.mayKnow(r.Context(), r.PathValue("name")) {
		return aggregator.Status{}, errForbidden
	}
	return a.aggregator.Status(r.Context(), r.PathValue("name"))
}

func (a *api) getDataset(w http.ResponseWriter, r *http.Request) error {
	status, err := a.findDataset(r)
	if err != nil {
		return err
	}
	day := r.FormValue("day")
	if _, err := time.Parse(time.DateOnly, day); err != nil && day != "" {
		return refusal{fmt.Errorf("%q is not a day like 2026-03-02", day), http.StatusBadRequest}
	}
	d := a.summarize(status)
	d.Partitions = []partition{}
	for _, p := range status.Partitions {
		if day == "" || p.Period.Format(time.DateOnly) == day {
			d.Partitions = append(d.Partitions, describePartition(p))
		}
	}
	return writeJSON(w, http.StatusOK, d)
}

func describePartition(p aggregator.PartitionStatus) partition {
	described := partition{Period: p.Period.Format(time.DateTime), Path: p.Dir, State: p.State(), Reason: p.Reason(), Revision: p.Number()}
	if p.Current != nil {
		described.Published, described.Rows = p.Current.Published, p.Current.Output.Rows
	}
	return described
}
