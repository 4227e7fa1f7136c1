package spark

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/spark/worker"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
)

const (
	// jobsAtOnce keeps the executors busy while the driver plans one job and commits another.
	jobsAtOnce = 4
	// mostBranches is how many partitions go in a job that has a copy of the SQL for each.
	mostBranches = 48
	// mostSplits bounds the jobs that are spent on finding the partitions on which SQL fails.
	mostSplits = 12
)

// Describe implements engine.Engine.
func (e *Engine) Describe(ctx context.Context, query *sqltree.Query, tables []engine.Table) (engine.Description, error) {
	if err := e.client.connect(ctx); err != nil {
		return engine.Description{}, err
	}
	var empty []engine.View
	for _, t := range tables {
		empty = append(empty, engine.View{Name: t.Name, Rows: dialect.Nothing(t.Columns)})
	}
	fields, err := e.client.session.Describe(ctx, dialect.With(empty, respell(query)))
	if err != nil {
		return engine.Description{}, err
	}
	columns, err := reportColumns(fields)
	return engine.Description{Columns: columns}, err
}

// Build implements engine.Engine. It takes builds of one query, and builds each in full.
func (e *Engine) Build(ctx context.Context, builds []engine.Build) {
	var groups []*build
	byQuery, all := map[*sqltree.Query]*build{}, inputs{}
	for _, one := range builds {
		query := one.Queries[0]
		if byQuery[query] == nil {
			byQuery[query] = &build{client: e.client, query: query, all: all}
			groups = append(groups, byQuery[query])
		}
		byQuery[query].partitions = append(byQuery[query].partitions, one)
	}
	for _, b := range groups {
		b.need()
	}
	dir, err := gather(ctx, e.client, all)
	if dir != "" {
		defer e.client.discard(dir)
	}
	_ = fs.InParallel(ctx, jobsAtOnce, len(groups), func(i int) error { // the caller sees that ctx has ended
		groups[i].run(ctx, err)
		return nil
	})
}

// A build is the partitions of one query. It knows them by their positions.
type build struct {
	*client
	query      *sqltree.Query
	partitions []engine.Build
	all        inputs
	cuts       []selection // one for each of a partition's tables

	columns []table.Column
	kinds   []string
	ordering
	splits   int
	fallback string
}

func tablesOf(partition engine.Build) []engine.Table {
	return slices.Concat(partition.Inputs, partition.Lookups)
}

// need asks for the rows of each table to be gathered.
func (b *build) need() {
	periods := make([][]engine.Table, len(tablesOf(b.partitions[0])))
	for _, partition := range b.partitions {
		for i, t := range tablesOf(partition) {
			periods[i] = append(periods[i], t)
		}
	}
	b.cuts = make([]selection, len(periods))
	for i, tables := range periods {
		if !tables[0].IsPeriod {
			b.cuts[i] = b.all.need(b.query, tables...)
		}
	}
}

func (b *build) check(partition engine.Build) (err error) {
	for i, t := range tablesOf(partition) {
		if !t.IsPeriod && err == nil {
			err = b.all.of(t).check(b.cuts[i].read, t)
		}
	}
	return err
}

// isPlain reports whether each row of its one input belongs to one partition, and the partitions differ in nothing else.
func (b *build) isPlain() bool {
	return !slices.ContainsFunc(b.partitions, func(p engine.Build) bool {
		own := worker.Span{p.Period.From.UnixMicro(), p.Period.To.UnixMicro()}
		return len(p.Inputs) > 1 || periodOf(p.Inputs[0]) != own || slices.ContainsFunc(p.Lookups, func(t engine.Table) bool { return t.IsPeriod })
	})
}

func (b *build) run(ctx context.Context, failure error) {
	if failure == nil {
		failure = b.describe(ctx)
	}
	var sound []int
	for i, partition := range b.partitions {
		if err := cmp.Or(failure, b.check(partition)); err != nil {
			partition.Done(engine.Output{}, err)
		} else {
			sound = append(sound, i)
		}
	}
	if len(sound) > 1 && !b.isHidden && b.isPlain() {
		// Spark cannot do this for all SQL, and says so.
		if err := b.compute(ctx, sound, b.together(sound)); !engine.IsSQLError(err) {
			b.fail(sound, err)
			return
		}
		b.fallback = "it could not be built in one pass with the dataset's other partitions"
	}
	for some := range slices.Chunk(sound, mostBranches) {
		b.computeApart(ctx, some)
	}
}

// computeApart keeps SQL that fails on one partition's rows from holding up the others.
func (b *build) computeApart(ctx context.Context, partitions []int) {
	err := b.compute(ctx, partitions, b.apart(partitions))
	if half := len(partitions) / 2; engine.IsSQLError(err) && half > 0 && b.splits < mostSplits {
		b.splits++
		b.computeApart(ctx, partitions[:half])
		b.computeApart(ctx, partitions[half:])
		return
	}
	b.fail(partitions, err)
}

func (b *build) fail(partitions []int, err error) {
	for i := 0; i < len(partitions) && err != nil; i++ {
		b.partitions[partitions[i]].Done(engine.Output{}, err)
	}
}

func (b *build) describe(ctx context.Context) error {
	fields, err := b.session.Describe(ctx, b.over(b.views(0)))
	if err == nil {
		b.columns, err = reportColumns(fields)
	}
	for i, column := range b.columns {
		if b.kinds = append(b.kinds, fields[i].Kind); column.Type == table.Text {
			b.kinds[i] = table.Text
		}
	}
	b.ordering = orderingOf(b.query, b.columns)
	return err
}

// views returns the tables of a partition.
func (b *build) views(partition int) (views []engine.View) {
	for i, t := range tablesOf(b.partitions[partition]) {
		if t.IsPeriod {
			views = append(views, engine.View{Name: t.Name, Rows: dialect.Period(t)})
		} else {
			views = append(views, b.all.of(t).between(b.cuts[i].seen, t))
		}
	}
	return views
}

func (b *build) over(views []engine.View) string { return dialect.With(views, respell(b.query)) }

// together returns one query for all partitions, which Spark turns into one pass over the rows.
func (b *build) together(partitions []int) string {
	var keys []string
	input, cut, views := b.all.of(b.partitions[0].Inputs[0]), b.cuts[0].seen, b.views(0)
	for _, i := range partitions {
		key, _ := input.keys(cut, periodOf(b.partitions[i].Inputs[0]))
		keys = append(keys, fmt.Sprintf("(%d, %dL)", i, key))
	}
	views[0] = input.where(cut, "= seqdav_key")
	rows := fmt.Sprintf("SELECT seqdav_partition, result.* FROM VALUES %s AS keys(seqdav_partition, seqdav_key), LATERAL (%s) AS result(%s)",
		strings.Join(keys, ", "), b.over(views), columns.FieldList(len(b.columns)))
	return sorted(rows, b.byFields)
}

// apart returns a query that has a copy of the SQL for each partition.
func (b *build) apart(partitions []int) string {
	rank, order := "", b.byFields
	if b.isHidden {
		rank, order = "monotonically_increasing_id() AS seqdav_rank, ", []string{"seqdav_rank"}
	}
	var branches []string
	for _, i := range partitions {
		branches = append(branches, fmt.Sprintf("SELECT %d AS seqdav_partition, %s* FROM (%s) AS result(%s)",
			i, rank, b.over(b.views(i)), columns.FieldList(len(b.columns))))
	}
	return sorted(strings.Join(branches, " UNION ALL "), order)
}

// sorted brings each partition's rows together. A large one is shared among tasks.
func sorted(rows string, order []string) string {
	if len(order) == 0 {
		return "SELECT /*+ REBALANCE(seqdav_partition) */ * FROM (" + rows + ") SORT BY seqdav_partition"
	}
	return "SELECT * FROM (" + rows + ") ORDER BY seqdav_partition, " + strings.Join(order, ", ")
}

// compute has the cluster write the parts of some partitions. It calls Done for them unless it fails.
func (b *build) compute(ctx context.Context, partitions []int, rows string) error {
	task := &worker.Pack{Codec: b.Codec, Kinds: b.kinds}
	for _, partition := range b.partitions {
		task.Periods = append(task.Periods, partition.Period.From.Format(time.DateTime))
	}
	line := "concat_ws(chr(9), spark_partition_id(), seqdav_partition"
	for i, column := range b.columns {
		text := "CAST(" + columns.FieldName(i) + " AS STRING)"
		if column.Type == table.Text {
			text = "concat('=', replace(replace(replace(replace(" + text + `, r'\', r'\\'), chr(9), r'\t'), chr(10), r'\n'), chr(13), r'\r'))`
		}
		line += ", coalesce(" + text + ", '')"
	}
	j, err := b.client.run(ctx, worker.Task{Pack: task}, "SELECT "+line+") FROM ("+rows+")")
	if err != nil {
		return err
	}
	parts := map[int][]catalog.StagedPart{}
	for _, r := range j.receipts {
		r.Part.Name = j.file(r)
		parts[r.Group] = append(parts[r.Group], *r.Part)
	}
	_ = fs.InParallel(ctx, callsAtOnce, len(partitions), func(i int) error { // as in Build
		b.partitions[partitions[i]].Done(engine.Output{Columns: b.columns, Parts: parts[partitions[i]], Method: engine.Method{Path: engine.Full, Fallback: b.fallback}}, nil)
		return nil
	})
	return nil
}
