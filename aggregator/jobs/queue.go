package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/fs"
)

// mostQueued is how many jobs may wait.
const mostQueued = 100

// Errors that a Queue's callers tell apart.
var (
	ErrUnknown = errors.New("there is no such job")
	ErrFull    = fmt.Errorf("%d jobs are waiting already: try again later", mostQueued)

	errStopped     = errors.New("it was stopped")
	errInterrupted = errors.New("the server stopped before it ended")
)

// A Runner does a job's work.
type Runner func(context.Context, aggregator.Options) (aggregator.Result, error)

// A Queue is safe for concurrent use.
type Queue struct {
	run    Runner
	opened time.Time
	wake   chan struct{}

	mu      sync.Mutex
	history *history
	ended   map[State]int // since it was opened
	running struct {
		stop context.CancelCauseFunc
		done chan struct{}
	}
}

// Open returns a Queue that keeps its history in folder.
func Open(ctx context.Context, folder fs.Store, run Runner) (*Queue, error) {
	history, err := loadHistory(ctx, folder)
	if err != nil {
		return nil, fmt.Errorf("cannot read the history of jobs: %w", err)
	}
	q := &Queue{run: run, opened: time.Now(), wake: make(chan struct{}, 1), history: history, ended: map[State]int{Succeeded: 0, Failed: 0, Stopped: 0}}
	for _, job := range slices.Clone(history.jobs) {
		if !job.hasEnded() {
			q.end(job, errInterrupted)
		}
	}
	return q, nil
}

// Start queues a job. It is on disk by the time that Start returns.
func (q *Queue) Start(request Request) (Job, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.queued()) >= mostQueued {
		return Job{}, ErrFull
	}
	job := newJob(request)
	if err := q.history.save(job); err != nil {
		return Job{}, err
	}
	q.history.jobs = append(q.history.jobs, job)
	q.nudge()
	return *job, nil
}

func newJob(request Request) *Job {
	now := time.Now().UTC()
	return &Job{ID: now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:8]), Request: request, State: Queued, Created: now}
}

func (q *Queue) queued() []*Job {
	return slices.DeleteFunc(slices.Clone(q.history.jobs), func(job *Job) bool { return job.State != Queued })
}

// List returns the jobs, newest first.
func (q *Queue) List() []Job {
	q.mu.Lock()
	defer q.mu.Unlock()
	jobs := make([]Job, 0, len(q.history.jobs))
	for _, job := range slices.Backward(q.history.jobs) {
		jobs = append(jobs, *job)
	}
	return jobs
}

// Get returns a job as it is now.
func (q *Queue) Get(id string) (Job, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if job := q.history.find(id); job != nil {
		return *job, nil
	}
	return Job{}, ErrUnknown
}

// Ended counts the jobs that have ended in each state since the Queue was opened.
func (q *Queue) Ended() map[State]int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return maps.Clone(q.ended)
}

// Stop ends a job, unless it has ended, and waits for that. What it has published stays.
func (q *Queue) Stop(ctx context.Context, id string) (Job, error) {
	q.mu.Lock()
	job, running := q.history.find(id), q.running
	isRunning := job != nil && job.State == Running
	if job != nil && job.State == Queued {
		q.end(job, errStopped)
	}
	q.mu.Unlock()
	if isRunning {
		running.stop(errStopped)
		select {
		case <-running.done:
		case <-ctx.Done():
		}
	}
	return q.Get(id)
}
