package worker

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/ingest/reader"
	"github.com/seqdav/seqdav/aggregator/parse"
)

// A Scan does a Job. It gives the Result of each log, and makes segments, and for each log one or more
// files of its bad rows. Those end in RejectsEnding, since all files of a Task must end alike.
type Scan struct {
	Logs Input
	// Job has a Request for each of the Logs, without its File.
	Job reader.Job
}

// RejectsEnding is no part of a file's rows.
const RejectsEnding = parse.ParquetMagic

func (s *Scan) run(ctx context.Context, zone string, lines *bufio.Reader, p *printer) error {
	anchors, isTable := reader.NewAnchors(s.Job.Anchors), parse.IsTable(s.Logs.Format.Syntax)
	packer := &reader.Packer{Columns: s.Logs.Format.Columns, Keep: func(segment columns.Segment, content []byte) error {
		return p.print(Receipt{Dir: rand.Text(), Segment: &segment}, bytes.NewBuffer(content))
	}}
	err := eachFile(ctx, []Input{s.Logs}, zone, lines, p, func(at Receipt, f columns.File, stored prefix) (Receipt, error) {
		request, rejects := s.Job.Requests[at.File], &rejectsWriter{printer: p, receipt: at}
		out := reader.Output{Rows: packer.Add, Rejects: rejects}
		if request.File = f; isTable {
			if stored.cutsALine() { // in a log, such a line gives way when it grows
				return at, errReplaced
			}
			out.Rows = func(*parse.Row, uint64) (uint64, int64, error) { return 0, 0, nil }
		}
		result, err := reader.Read(ctx, request, stored, anchors, s.Job.Now, out)
		if packer.EndLog(); err == nil && rejects.text.Len() > 0 {
			err = rejects.flush()
		}
		return Receipt{Result: &result}, err
	})
	if err != nil {
		return err
	}
	return packer.Flush()
}

// A rejectsWriter takes whole lines.
type rejectsWriter struct {
	*printer
	receipt Receipt
	text    bytes.Buffer
}

func (w *rejectsWriter) Write(line []byte) (int, error) {
	if w.text.Write(line); w.text.Len() < fileSize {
		return len(line), nil
	}
	return len(line), w.flush()
}

func (w *rejectsWriter) flush() error {
	w.text.WriteString(RejectsEnding)
	w.receipt.Dir, w.receipt.Order = rand.Text(), w.receipt.Order+1
	return w.print(w.receipt, &w.text)
}
