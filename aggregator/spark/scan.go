package spark

import (
	"context"
	"io"
	"os"
	"slices"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/aggregator/spark/worker"
	"github.com/seqdav/seqdav/fs"
)

// logsAtOnce bounds the summaries that Spark's driver holds.
const logsAtOnce = 10_000

func (c *cluster) Scan(ctx context.Context, logs []columns.File) (map[string]error, error) {
	var unknown []columns.File
	for _, log := range logs {
		if _, err := c.locate(log); err != nil {
			return nil, err
		}
		if _, known := c.parsed.Known(log); !known {
			unknown = append(unknown, log)
		}
	}
	faults := map[string]error{}
	for some := range slices.Chunk(unknown, logsAtOnce) {
		if err := c.scan(ctx, c.openable(ctx, some, faults), faults); err != nil {
			return nil, err
		}
	}
	return faults, nil
}

// openable returns the logs that Spark has to read. It would not see that one is still being written, or is empty.
func (c *cluster) openable(ctx context.Context, logs []columns.File, faults map[string]error) (left []columns.File) {
	failures := make([]error, len(logs))
	_ = aggregator.InParallel(ctx, callsAtOnce, len(logs), func(i int) error { // the scan sees that ctx has ended
		f, err := c.Store.Open(fs.Incidental(ctx), logs[i].Name)
		if failures[i] = err; err == nil {
			_ = f.Close() // nothing was read
		}
		return nil
	})
	for i, log := range logs {
		switch {
		case failures[i] != nil:
			faults[log.Name] = failures[i]
		case log.Size == 0:
			_, faults[log.Name] = c.parsed.Put(log, func(io.Writer) (*columns.Summary, error) { return &columns.Summary{Version: log.Version}, nil })
		default:
			left = append(left, log)
		}
	}
	return left
}

func (c *cluster) scan(ctx context.Context, logs []columns.File, faults map[string]error) error {
	if len(logs) == 0 {
		return nil
	}
	input := worker.Input{Format: *logs[0].Format}
	for _, log := range logs {
		located, _ := c.locate(log) // as before
		input.Files = append(input.Files, located)
	}
	j, err := c.read(ctx, worker.Task{Scan: &worker.Scan{Logs: input}}, input)
	if err != nil {
		return c.blameChange(ctx, logs, err)
	}
	defer c.discard(j.dir)
	rejects := map[int][]string{}
	for _, r := range j.receipts {
		if r.Dir != "" {
			rejects[r.File] = append(rejects[r.File], j.file(r))
		}
	}
	for _, r := range j.receipts {
		switch log := logs[r.File]; {
		case r.Dir != "":
		case r.Fault != "":
			faults[log.Name] = c.blameChange(ctx, logs[r.File:r.File+1], &parse.FileError{Reason: r.Fault})
		default:
			_, faults[log.Name] = c.parsed.Put(log, func(w io.Writer) (*columns.Summary, error) { return r.Summary, c.join(ctx, w, rejects[r.File]) })
		}
	}
	return nil
}

// blameChange returns fs.ErrChanged in place of a failure, if a log has been moved or replaced since it was listed.
func (c *cluster) blameChange(ctx context.Context, logs []columns.File, failure error) error {
	for _, log := range logs {
		if now, err := c.Store.Stat(ctx, log.Name); fs.Absent(err) || err == nil && now.Version != log.Version && len(logs) == 1 {
			return &os.PathError{Op: "read", Path: log.Name, Err: fs.ErrChanged}
		} else if err != nil {
			break
		}
	}
	return failure
}

func (c *cluster) join(ctx context.Context, w io.Writer, names []string) error {
	for _, name := range names {
		text, err := fs.ReadFile(fs.Incidental(ctx), c.Store, name)
		if err == nil {
			_, err = w.Write(text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
