package worker

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/parse"
)

// A Scan gives the Summary of each log, and makes the table of its bad rows in one or more files.
type Scan struct{ Logs Input }

func (s *Scan) run(ctx context.Context, zone string, lines *bufio.Reader, p *printer) error {
	return eachFile(ctx, []Input{s.Logs}, zone, lines, p, func(at Receipt, f columns.File, stored prefix) (Receipt, error) {
		if stored.cutsALine() {
			return at, errReplaced
		}
		rejects := &rejectsWriter{printer: p, receipt: at}
		summary, err := columns.Summarize(ctx, f, stored, rejects, func(*parse.Row) error { return nil })
		if err == nil && rejects.text.Len() > 0 {
			err = rejects.flush()
		}
		return Receipt{Summary: summary}, err
	})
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
	w.receipt.Dir, w.receipt.Order = rand.Text(), w.receipt.Order+1
	return w.print(w.receipt, &w.text)
}
