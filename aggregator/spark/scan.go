package spark

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/ingest"
	"github.com/seqdav/seqdav/aggregator/ingest/reader"
	"github.com/seqdav/seqdav/aggregator/spark/worker"
	"github.com/seqdav/seqdav/fs"
)

// logsAtOnce bounds the results that Spark's driver holds.
const logsAtOnce = 10_000

// Read implements ingest.Reader. The segments are gone after Close, unless they have been moved.
func (e *Engine) Read(ctx context.Context, job reader.Job, step func()) (ingest.Batch, error) {
	s := scan{e.client, e.cache, job, ingest.Batch{Results: make([]reader.Result, len(job.Requests))}}
	for _, request := range job.Requests {
		if _, err := s.locate(request.File); err != nil {
			return ingest.Batch{}, err
		}
	}
	for some := range slices.Chunk(s.openable(ctx), logsAtOnce) {
		if err := s.read(ctx, some); err != nil {
			return ingest.Batch{}, err
		}
	}
	for range job.Requests {
		step()
	}
	return s.batch, ctx.Err()
}

// A scan knows logs by their positions among the Requests.
type scan struct {
	*client
	cache *columns.Cache
	job   reader.Job
	batch ingest.Batch
}

// openable returns the logs that Spark has to read. It would not see that one is still being written, or is empty.
func (s *scan) openable(ctx context.Context) (left []int) {
	_ = fs.InParallel(ctx, callsAtOnce, len(s.job.Requests), func(i int) error { // the caller sees that ctx has ended
		log, result := s.job.Requests[i], &s.batch.Results[i]
		f, err := s.Store.Open(fs.Incidental(ctx), log.Name)
		if *result = (reader.Result{Version: log.Version, Size: log.Size, Err: err}); err == nil {
			_ = f.Close() // nothing was read
		} else if columns.IsUnreadable(err) {
			result.Fault, result.Err = err.Error(), nil
		}
		return nil
	})
	for i, result := range s.batch.Results {
		if result.Err == nil && result.Fault == "" && result.Size > 0 {
			left = append(left, i)
		}
	}
	return left
}

func (s *scan) read(ctx context.Context, logs []int) error {
	task := &worker.Scan{Logs: worker.Input{Format: *s.job.Requests[0].Format}, Job: reader.Job{Anchors: s.job.Anchors, Now: s.job.Now}}
	for _, i := range logs {
		request := s.job.Requests[i]
		located, _ := s.locate(request.File) // as before
		request.File = columns.File{}
		task.Logs.Files, task.Job.Requests = append(task.Logs.Files, located), append(task.Job.Requests, request)
	}
	j, err := readFiles(ctx, s.client, worker.Task{Scan: task}, task.Logs)
	if err != nil {
		moved := s.findMoved(ctx, logs, false)
		for i := 0; moved != nil && i < len(logs); i++ {
			s.batch.Results[logs[i]].Err, err = moved, nil
		}
		return err
	}
	rejects := map[int][]string{}
	for _, r := range j.receipts {
		if r.Segment != nil {
			s.batch.Staged = append(s.batch.Staged, ingest.Staged{Segment: *r.Segment, StoredAs: j.file(r)})
		} else if r.Dir != "" {
			rejects[r.File] = append(rejects[r.File], j.file(r))
		}
	}
	for _, r := range j.receipts {
		if r.Dir != "" {
			continue
		}
		result := &s.batch.Results[logs[r.File]]
		if result.Fault = r.Fault; r.Result != nil {
			*result = *r.Result
		}
		if result.Fault != "" {
			result.Err = s.findMoved(ctx, logs[r.File:r.File+1], true)
		}
		if result.Rejects, err = s.fetchRejects(ctx, rejects[r.File]); err != nil {
			return err
		}
	}
	return nil
}

// findMoved returns fs.ErrChanged if a log has gone since it was listed or, if that counts, has changed.
func (s *scan) findMoved(ctx context.Context, logs []int, orChanged bool) error {
	for _, i := range logs {
		log := s.job.Requests[i]
		if now, err := s.Store.Stat(ctx, log.Name); fs.Absent(err) || err == nil && orChanged && now.Version != log.Version {
			return &os.PathError{Op: "read", Path: log.Name, Err: fs.ErrChanged}
		} else if err != nil {
			break
		}
	}
	return nil
}

func (s *scan) fetchRejects(ctx context.Context, names []string) (path string, err error) {
	file := &ingest.RejectsFile{Cache: s.cache}
	for i := 0; i < len(names) && err == nil; i++ {
		var text []byte
		if text, err = fs.ReadFile(fs.Incidental(ctx), s.Store, names[i]); err == nil {
			_, err = file.Write(bytes.TrimSuffix(text, []byte(worker.RejectsEnding)))
		}
	}
	path, closeErr := file.Close()
	return path, errors.Join(err, closeErr)
}
