package aggregator

import (
	"cmp"
	"context"
	"fmt"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
)

// describeChecks tries a dataset's on no rows. They run on the embedded engine, whichever builds the dataset.
func describeChecks(ctx context.Context, w *workspace, d *spec.Dataset, columns []table.Column) error {
	for _, check := range d.Checks {
		embedded, err := w.engine(spec.Address{})
		if err == nil {
			_, err = embedded.Describe(ctx, check.Query, []engine.Table{{Name: d.Name, Columns: columns}, engine.PeriodTable(spec.PeriodTable, table.Span{})})
		}
		if err != nil {
			return fmt.Errorf("datasets.%s.checks.%s: %w", d.Name, check.Name, err)
		}
	}
	return nil
}

// runChecks fails if any gives a row. It takes a task whose checks have been described.
func runChecks(ctx context.Context, w *workspace, t *task, draft *catalog.Draft) (failure error) {
	rows := engine.Table{Name: t.dataset.Name, Columns: t.manifest.Columns, Time: spec.PeriodColumn.Name}
	if err := rows.AddRevision(ctx, draft.Unpublished(t.manifest.Columns), w.Catalog.StatPart); err != nil {
		return err
	}
	build := engine.Build{Period: t.Period, Inputs: []engine.Table{rows}, Lookups: []engine.Table{engine.PeriodTable(spec.PeriodTable, t.Period)}}
	for _, check := range t.dataset.Checks {
		build.Queries = append(build.Queries, sqltree.Analyse("SELECT * FROM (\n"+check.SQL+"\n) LIMIT 1"))
	}
	build.Done = func(out engine.Output, err error) {
		for i := 0; i < len(build.Queries) && err == nil; i++ {
			_, err = out.Read(i, engine.Sink{
				Columns: func([]table.Column) error { return nil },
				Row:     func(row []byte) error { return fmt.Errorf("it gave rows, such as %.200q", table.Flatten(row)) },
			})
			if err != nil {
				err = fmt.Errorf("the check %s failed: %w", t.dataset.Checks[i].Name, err)
			}
		}
		failure = err
	}
	w.embedded.Build(ctx, []engine.Build{build})
	return cmp.Or(ctx.Err(), failure)
}
