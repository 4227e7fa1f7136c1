package jobs

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator"
)

// Work runs the jobs until ctx ends. It adds one that refreshes everything, now and at each interval.
func (q *Queue) Work(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for q.schedule(); ctx.Err() == nil; {
		q.runNext(ctx)
		select {
		case <-ticker.C:
			q.schedule()
		case <-q.wake:
		case <-ctx.Done():
		}
	}
}

// nudge makes Work look for another job.
func (q *Queue) nudge() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *Queue) schedule() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !slices.ContainsFunc(q.queued(), func(job *Job) bool { return job.Scheduled }) {
		job := newJob(Request{})
		job.Scheduled, q.history.jobs = true, append(q.history.jobs, job)
	}
}

func (q *Queue) runNext(serving context.Context) {
	ctx, stop := context.WithCancelCause(serving)
	defer stop(nil)
	q.mu.Lock()
	defer q.mu.Unlock()
	queued := q.queued()
	if len(queued) == 0 {
		return
	}
	defer q.nudge()
	job := queued[0]
	job.State, job.Started = Running, time.Now().UTC()
	q.running.stop, q.running.done = stop, make(chan struct{})
	defer close(q.running.done)
	q.history.trySave(job)

	opts := job.Options()
	opts.Progress = func(p aggregator.Progress) {
		q.mu.Lock()
		defer q.mu.Unlock()
		job.Progress = Progress{p.Step, p.Done, p.Total}
		job.setCounts(p.Counts)
	}
	q.mu.Unlock()
	result, err := q.run(ctx, opts)
	q.mu.Lock()

	if err != nil && serving.Err() != nil {
		err = errInterrupted
	} else if err != nil && ctx.Err() != nil {
		err = errStopped
	}
	job.setCounts(result.Counts)
	q.history.noteComplete(result, job.Started)
	q.end(job, err)
}

// end needs q.mu.
func (q *Queue) end(job *Job, err error) {
	switch job.Ended = time.Now().UTC(); {
	case err == nil:
		job.State = Succeeded
	case errors.Is(err, errStopped):
		job.State = Stopped
	default:
		job.State, job.Error = Failed, err.Error()
	}
	q.ended[job.State]++
	q.history.trySave(job)
	q.history.forgetBefore(job)
}
