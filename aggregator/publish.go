package aggregator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
)

// A publisher makes revisions of what engines give. It is safe for concurrent use.
type publisher struct {
	w         *workspace
	tracker   *tracker
	step      func()
	workbooks sync.Mutex // their rows are held in memory, beside the engine's own
}

// finish publishes a task's output, and sets its partition's state.
func (p *publisher) finish(ctx context.Context, t *task, out engine.Output, err error) {
	defer p.step()
	method := engine.Method{Path: cmp.Or(out.Method.Path, engine.Full), Fallback: out.Method.Fallback}
	if err == nil {
		err = p.publish(ctx, t, out, &method)
	}
	switch {
	case err == nil:
		method.Fallback = cmp.Or(t.fallback, method.Fallback)
		p.tracker.addWritten(t.Dir, method)
		t.Built()
	case ctx.Err() != nil: // it is still stale
	case errors.Is(err, engine.ErrNotMerged):
		t.Freeze(err)
	default:
		t.Fail(err)
		// At once, since a joined view must not skip a failure. If that fails too, the run's end says so.
		_ = p.w.Catalog.SetStatus(ctx, t.Partition.Partition, t.Status)
	}
}

func (p *publisher) publish(ctx context.Context, t *task, out engine.Output, method *engine.Method) error {
	draft, err := p.w.Catalog.NewDraft(ctx, t.Partition.Partition)
	switch {
	case err != nil:
	case t.dataset.IsWorkbook():
		p.workbooks.Lock()
		defer p.workbooks.Unlock()
		err = writeWorkbooks(ctx, p.w.spec, t.dataset.Name, t.definition.Definition, out, draft)
	case out.Read != nil:
		err = draft.WriteRows(ctx, p.w.spec.Codec, func(add func(row []byte) error) (err error) {
			*method, err = out.Read(0, reportSink(&t.manifest.Revision, add))
			return err
		})
	case len(out.Columns) != len(t.definition.columns)-1:
		err = errors.New("the SQL gives other columns on its rows than on none")
	default:
		t.manifest.Columns = slices.Clone(t.definition.columns)
		for i, column := range out.Columns {
			t.manifest.Columns[i+1].Type, t.manifest.Columns[i+1].Places = column.Type, column.Places // old partitions of its input may widen it
		}
		err = draft.Adopt(ctx, out.Parts)
	}
	if err == nil && len(t.dataset.Checks) > 0 {
		err = runChecks(ctx, p.w, t, draft)
	}
	if err != nil {
		return err
	}
	return draft.Publish(ctx, t.manifest)
}

// reportSink puts the period before each row, and sets the revision's columns.
func reportSink(revision *catalog.Revision, add func(row []byte) error) engine.Sink {
	line := []byte(revision.Period + "\t")
	prefix := len(line)
	return engine.Sink{
		Columns: func(columns []table.Column) error {
			revision.Columns = append([]table.Column{spec.PeriodColumn}, columns...)
			return nil
		},
		Row: func(row []byte) error {
			line = append(line[:prefix], row...)
			return add(line)
		},
	}
}
