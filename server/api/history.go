package api

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs/catalog"
)

// A day sums up the partitions that begin on it, so that years of them make a small answer.
type day struct {
	Day    string                `json:"day"`
	Rows   int64                 `json:"rows"`
	States map[catalog.State]int `json:"states"`
}

func (a *api) listDays(w http.ResponseWriter, r *http.Request) error {
	status, err := a.findDataset(r)
	if err != nil {
		return err
	}
	days := []day{}
	for _, p := range status.Partitions {
		if date := p.Period.Format(time.DateOnly); len(days) == 0 || days[len(days)-1].Day != date {
			days = append(days, day{Day: date, States: map[catalog.State]int{}})
		}
		last := &days[len(days)-1]
		if last.States[p.State()]++; p.Current != nil {
			last.Rows += p.Current.Output.Rows
		}
	}
	return writeJSON(w, http.StatusOK, map[string][]day{"days": days})
}

type revision struct {
	Revision  int       `json:"revision"`
	Published time.Time `json:"published"`
	RowsRead  int64     `json:"rows_read"`
	Rows      int64     `json:"rows"`
	CopyOf    int       `json:"copy_of,omitempty"`
	Path      string    `json:"path,omitempty"`
}

func (a *api) listRevisions(w http.ResponseWriter, r *http.Request) error {
	status, err := a.findDataset(r)
	if err != nil {
		return err
	}
	period, err := time.Parse(time.DateTime, r.FormValue("period"))
	at := slices.IndexFunc(status.Partitions, func(p aggregator.PartitionStatus) bool { return p.Period.Equal(period) })
	if err != nil || at < 0 {
		return refusal{fmt.Errorf("%s has no partition with the period %q", status.Name, r.FormValue("period")), http.StatusNotFound}
	}
	p := status.Partitions[at].Partition
	kept, err := a.aggregator.Catalog().Revisions(r.Context(), p)
	if err != nil {
		return err
	}
	revisions := []revision{}
	for _, k := range slices.Backward(kept) {
		described := revision{Revision: k.Number, Published: k.Published, RowsRead: k.Input.Rows, Rows: k.Output.Rows, CopyOf: k.CopyOf}
		if dir := p.RevisionDir(k.Number); auth.CallerOf(r.Context()).May(auth.Read, dir) {
			described.Path = dir
		}
		revisions = append(revisions, described)
	}
	return writeJSON(w, http.StatusOK, map[string][]revision{"revisions": revisions})
}
