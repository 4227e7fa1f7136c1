package spark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/aggregator/spark/worker"
	"github.com/seqdav/seqdav/fs/reports"
)

const (
	// jobsAtOnce keeps the executors busy while the driver plans one job and commits another.
	jobsAtOnce = 4
	// mostBranches is how many partitions go in a job that has a copy of the SQL for each.
	mostBranches = 48
	// mostSplits bounds the jobs that are spent on finding the partitions on which SQL fails.
	mostSplits = 12
)

func (c *cluster) Build(ctx context.Context, orders []aggregator.Order) {
	all, builds := tables{}, make([]*build, len(orders))
	for i, order := range orders {
		builds[i] = &build{cluster: c, Order: order, tables: all, cut: all.need(order.SQL, order.Inputs...)}
		for _, lookup := range order.Lookups {
			all.need(order.SQL, lookup)
		}
	}
	dir, err := c.gather(ctx, all)
	if dir != "" {
		defer c.discard(dir)
	}
	_ = aggregator.InParallel(ctx, jobsAtOnce, len(builds), func(i int) error { // the caller sees that ctx has ended
		builds[i].run(ctx, err)
		return nil
	})
}

// A build carries out an Order. It knows partitions by their positions in Inputs.
type build struct {
	*cluster
	aggregator.Order
	tables tables
	cut    int

	columns []reports.Column
	kinds   []string
	ordering
	splits int
}

func (b *build) input() *table { return b.tables[b.Inputs[0].Name] }

func (b *build) run(ctx context.Context, failure error) {
	for i := 0; i < len(b.Lookups) && failure == nil; i++ {
		failure = b.tables[b.Lookups[i].Name].check(0, b.Lookups[i])
	}
	if failure == nil {
		failure = b.describe(ctx)
	}
	var sound []int
	for i, input := range b.Inputs {
		if err := cmp.Or(failure, b.input().check(b.cut, input)); err != nil {
			b.Done(i, aggregator.Output{}, err)
		} else {
			sound = append(sound, i)
		}
	}
	if len(sound) > 1 && !b.isHidden {
		// Spark cannot do this for all SQL, and says so.
		if err := b.compute(ctx, sound, b.together(sound)); !isSQLFault(err) {
			b.fail(sound, err)
			return
		}
	}
	for some := range slices.Chunk(sound, mostBranches) {
		b.computeApart(ctx, some)
	}
}

func isSQLFault(err error) bool { return errors.As(err, new(*aggregator.SQLError)) }

// computeApart keeps SQL that fails on one partition's rows from holding up the others.
func (b *build) computeApart(ctx context.Context, partitions []int) {
	err := b.compute(ctx, partitions, b.apart(partitions))
	if half := len(partitions) / 2; isSQLFault(err) && half > 0 && b.splits < mostSplits {
		b.splits++
		b.computeApart(ctx, partitions[:half])
		b.computeApart(ctx, partitions[half:])
		return
	}
	b.fail(partitions, err)
}

func (b *build) fail(partitions []int, err error) {
	for i := 0; i < len(partitions) && err != nil; i++ {
		b.Done(partitions[i], aggregator.Output{}, err)
	}
}

func (b *build) describe(ctx context.Context) error {
	fields, err := b.session.Describe(ctx, b.over(b.SQL, "0"))
	if err == nil {
		b.columns, err = reportColumns(fields)
	}
	for _, field := range fields {
		b.kinds = append(b.kinds, field.Kind)
	}
	b.ordering = orderingOf(aggregator.TrimSQL(b.SQL), b.columns)
	return err
}

// over returns SQL with its tables, where the input has just the rows of one key.
func (b *build) over(sql, key string) string {
	definitions := []definition{b.input().where(b.cut, key)}
	for _, lookup := range b.Lookups {
		definitions = append(definitions, b.tables[lookup.Name].where(0, "0"))
	}
	return wrap(sql, definitions...)
}

// together returns one query for all partitions, which Spark turns into one pass over the rows.
func (b *build) together(partitions []int) string {
	var keys []string
	for _, i := range partitions {
		keys = append(keys, fmt.Sprintf("(%d, %dL)", i, b.input().key(b.cut, b.Inputs[i])))
	}
	rows := fmt.Sprintf("SELECT seqdav_partition, result.* FROM VALUES %s AS keys(seqdav_partition, seqdav_key), LATERAL (%s) AS result(%s)",
		strings.Join(keys, ", "), b.over(b.sql, "seqdav_key"), columns.FieldList(len(b.columns)))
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
			i, rank, b.over(b.sql, fmt.Sprint(b.input().key(b.cut, b.Inputs[i]))), columns.FieldList(len(b.columns))))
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
	for _, input := range b.Inputs {
		task.Periods = append(task.Periods, input.Period.From.Format(time.DateTime))
	}
	line := "concat_ws(chr(9), spark_partition_id(), seqdav_partition"
	for i, column := range b.columns {
		text := "CAST(" + columns.FieldName(i) + " AS STRING)"
		if column.Type == parse.Text {
			text = "regexp_replace(" + text + `, r'\r\n|[\t\n\r]', ' ')`
		}
		line += ", coalesce(" + text + ", '')"
	}
	j, err := b.cluster.run(ctx, worker.Task{Pack: task}, "SELECT "+line+") FROM ("+rows+")")
	if err != nil {
		return err
	}
	parts := map[int][]reports.StagedPart{}
	for _, r := range j.receipts {
		r.Part.Name = j.file(r)
		parts[r.Group] = append(parts[r.Group], *r.Part)
	}
	_ = aggregator.InParallel(ctx, callsAtOnce, len(partitions), func(i int) error { // as in Build
		b.Done(partitions[i], aggregator.Output{Columns: b.columns, Parts: parts[partitions[i]]}, nil)
		return nil
	})
	return nil
}
