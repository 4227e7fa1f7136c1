// Package jobs runs refreshes one at a time, on request and on a schedule, and remembers how they went.
package jobs

import (
	"time"

	"github.com/seqdav/seqdav/aggregator"
)

// A State is how far a Job has come.
type State string

// The states.
const (
	Queued    State = "queued"
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Stopped   State = "stopped"
)

// A Request says what a Job is to do. The zero value refreshes all that is stale.
type Request struct {
	Datasets []string `json:"datasets,omitempty"`
	From     string   `json:"from,omitempty"`
	To       string   `json:"to,omitempty"`
	Rebuild  bool     `json:"rebuild,omitempty"`
}

// Options returns the Request as the aggregator takes it.
func (r Request) Options() aggregator.Options {
	return aggregator.Options{Datasets: r.Datasets, From: r.From, To: r.To, Rebuild: r.Rebuild}
}

// A Job is one run of the aggregator. Its JSON is that of the API and of the history.
type Job struct {
	ID        string `json:"id"`
	Scheduled bool   `json:"scheduled"`
	Request
	State             State     `json:"state"`
	Created           time.Time `json:"created"`
	Started           time.Time `json:"started,omitzero"`
	Ended             time.Time `json:"ended,omitzero"`
	Progress          Progress  `json:"progress"`
	RowsRead          int64     `json:"rows_read"`
	RowsRejected      int64     `json:"rows_rejected"`
	PartitionsWritten int       `json:"partitions_written"`
	Error             string    `json:"error,omitempty"`
}

// Progress says how much of its present step a Job has done.
type Progress struct {
	Step  string `json:"step"`
	Done  int    `json:"done"`
	Total int    `json:"total"`
}

func (j *Job) hasEnded() bool { return j.State != Queued && j.State != Running }

// wasIdle reports whether the schedule found nothing to do.
func (j *Job) wasIdle() bool { return j.Scheduled && j.State == Succeeded && j.PartitionsWritten == 0 }

func (j *Job) setCounts(counts aggregator.Counts) {
	j.RowsRead, j.RowsRejected, j.PartitionsWritten = counts.Rows, counts.BadRows, counts.Written
}
