package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/fs"
)

const (
	historyFormat = 1
	historyLength = 1000
	freshnessFile = "freshness.json"
)

// A record is a file of the history: ID.json for each job, and the freshnessFile.
type record struct {
	Format     int                  `json:"format"`
	Job        *Job                 `json:"job,omitempty"`
	CompleteAt map[string]time.Time `json:"complete_at,omitempty"`
}

type history struct {
	folder     fs.Store
	jobs       []*Job               // oldest first
	completeAt map[string]time.Time // when each dataset last had all of its rows
}

func loadHistory(ctx context.Context, folder fs.Store) (*history, error) {
	h := &history{folder: folder, completeAt: map[string]time.Time{}}
	files, err := folder.List(ctx, ".")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		var r record
		data, err := fs.ReadFile(ctx, folder, file.Name)
		if err == nil {
			err = json.Unmarshal(data, &r)
		}
		switch {
		case r.Format > historyFormat:
			return nil, fmt.Errorf("%s has format %d, which needs a newer seqdav", file.Name, r.Format)
		case err != nil:
			slog.Warn("a file in the history of jobs is left out", "file", file.Name, "error", err)
		case r.Job != nil:
			h.jobs = append(h.jobs, r.Job)
		case r.CompleteAt != nil:
			h.completeAt = r.CompleteAt
		}
	}
	slices.SortFunc(h.jobs, func(a, b *Job) int { return a.Created.Compare(b.Created) })
	return h, nil
}

func (h *history) find(id string) *Job {
	if at := slices.IndexFunc(h.jobs, func(job *Job) bool { return job.ID == id }); at >= 0 {
		return h.jobs[at]
	}
	return nil
}

func (h *history) write(name string, r record) error {
	r.Format = historyFormat
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return fs.WriteFile(context.Background(), h.folder, name, data) // also as the server stops
}

func (h *history) save(job *Job) error { return h.write(job.ID+".json", record{Job: job}) }

// trySave does not let a full state folder hold up the reports.
func (h *history) trySave(job *Job) { warnIf(h.save(job)) }

func warnIf(err error) {
	if err != nil {
		slog.Warn("cannot write the history of jobs", "error", err)
	}
}

func (h *history) noteComplete(result aggregator.Result, at time.Time) {
	for _, d := range result.Datasets {
		if d.Complete {
			h.completeAt[d.Name] = at
		}
	}
	warnIf(h.write(freshnessFile, record{CompleteAt: h.completeAt}))
}

// forgetBefore drops the oldest jobs, and the earlier scheduled ones that had nothing to do.
func (h *history) forgetBefore(latest *Job) {
	excess := len(h.jobs) - historyLength
	h.jobs = slices.DeleteFunc(h.jobs, func(job *Job) bool {
		if job == latest || !job.hasEnded() || excess <= 0 && (!job.wasIdle() || !latest.Scheduled) {
			return false
		}
		excess--
		warnIf(h.folder.Remove(context.Background(), job.ID+".json"))
		return true
	})
}
