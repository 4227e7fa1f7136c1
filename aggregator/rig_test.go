//go:build cgo

package aggregator_test

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/duckdb"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/reports"
	"github.com/seqdav/seqdav/fs/storetest"
	"github.com/seqdav/seqdav/fs/view"
)

var check = storetest.Check

const pipeline = `
sources:
  ad: {files: logs/**/*.log, time: ts, columns: {ts: timestamp, customer_id: int, cost: int}}
lookups:
  customers: {file: customers.tsv, key: customer_id}
datasets:
  hourly: {from: ad, every: hour, sql: "select customer_id, sum(cost) as cost from ad group by all order by all"}
  daily:
    from: hourly
    every: day
    sql: select name, sum(cost) as cost from hourly left join customers using (customer_id) group by all order by all
`

// A rig is a share with an aggregator, which is made anew for each run.
type rig struct {
	t                     *testing.T
	config                string
	dir, cache            string
	stored                fs.Store
	tree                  fs.Store
	fault                 func(op, name string) error
	logsOpened, bytesRead atomic.Int64
}

func newRig(t *testing.T, config string) *rig {
	// The cache's path must be safe in SQL, and not be taken for a pattern or a Hive partition.
	r := &rig{t: t, config: config, dir: t.TempDir(), cache: filepath.Join(t.TempDir(), "it's [a]", "cost=1")}
	r.stored = storetest.Local(t, r.dir)
	views := view.New(r.stored, nil, "")
	t.Cleanup(views.Close)
	r.tree = reports.New(views, nil)
	r.put("customers.tsv", "customer_id\tname\n1\tAcme\n2\tBolt\n")
	return r
}

func (r *rig) put(name, content string) { storetest.Put(r.t, r.stored, name, content) }
func (r *rig) remove(name string)       { check(r.t, r.stored.Remove(r.t.Context(), name)) }
func (r *rig) rename(from, to string)   { check(r.t, r.stored.Rename(r.t.Context(), from, to)) }

func (r *rig) edit(old, replacement string) {
	if !strings.Contains(r.config, old) {
		r.t.Fatalf("the config has no %q", old)
	}
	r.config = strings.Replace(r.config, old, replacement, 1)
}

// rows turns "02 05:10 1 7", a day in March 2026, a time, a customer and a cost, into a line of a log.
func rows(rows ...string) string {
	var text strings.Builder
	for _, row := range rows {
		f := strings.Fields(row)
		fmt.Fprintf(&text, "2026-03-%s %s:00\t%s\n", f[0], f[1], strings.Join(f[2:], "\t"))
	}
	return text.String()
}

func (r *rig) aggregator() *aggregator.Aggregator {
	a, err := r.open()
	check(r.t, err)
	return a
}

func (r *rig) open() (*aggregator.Aggregator, error) {
	config := spec.DefaultConfig()
	if err := yaml.Unmarshal([]byte(r.config), &config); err != nil {
		return nil, err
	}
	hooked := storetest.Hooked{Store: r.stored, Before: func(op, name string) error {
		if op == "open" && strings.HasPrefix(name, "logs/") {
			r.logsOpened.Add(1)
		}
		if r.fault != nil {
			return r.fault(op, name)
		}
		return nil
	}}
	return aggregator.New(config, meteredStore{hooked, &r.bytesRead}, r.cache, aggregator.Engines{Embedded: duckdb.Options{SpillDir: r.cache + "-spill"}})
}

func (r *rig) try(opts aggregator.Options) (aggregator.Result, error) {
	a, err := r.open()
	if err != nil {
		return aggregator.Result{}, err
	}
	return a.Run(r.t.Context(), opts)
}

// run must succeed, and write this many revisions.
func (r *rig) run(written int) aggregator.Result {
	r.t.Helper()
	return r.runWith(aggregator.Options{}, written)
}

func (r *rig) runWith(opts aggregator.Options, written int) aggregator.Result {
	r.t.Helper()
	result, err := r.try(opts)
	if err != nil || result.Written != written {
		r.t.Fatalf("%d revisions were written, want %d: %v\n%+v", result.Written, written, err, result)
	}
	return result
}

func (r *rig) runFails(causes ...string) {
	r.t.Helper()
	_, err := r.try(aggregator.Options{})
	for _, cause := range causes {
		if err == nil || !strings.Contains(err.Error(), cause) {
			r.t.Fatalf("got %v, want an error about %s", err, cause)
		}
	}
}

func (r *rig) read(name string) (string, error) {
	text, err := fs.ReadFile(r.t.Context(), r.tree, "reports/"+name)
	return strings.NewReplacer("2026-03-", "", ":00\t", " ", "\t", " ", "\n", "|").Replace(string(text)), err
}

// want compares a report, written as in rows, with | after each line.
func (r *rig) want(name, want string) {
	r.t.Helper()
	if got, err := r.read(name); err != nil || got != want {
		r.t.Fatalf("%s: got %q, %v; want %q", name, got, err, want)
	}
}

func (r *rig) states(dataset string) (got []string) {
	table, err := fs.ReadFile(r.t.Context(), r.tree, "reports/"+dataset+"/_partitions.tsv")
	check(r.t, err)
	for _, line := range strings.Split(strings.TrimSuffix(string(table), "\n"), "\n")[1:] {
		got = append(got, strings.Split(line, "\t")[4])
	}
	return got
}

func (r *rig) wantStates(dataset string, want ...string) {
	r.t.Helper()
	if got := r.states(dataset); fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Fatalf("the partitions of %s are %v, want %v", dataset, got, want)
	}
}

func (r *rig) wantPaths(result aggregator.Result, want map[engine.Path]int, fallbacks int) {
	r.t.Helper()
	if !maps.Equal(result.Paths, want) || len(result.Fallbacks) != fallbacks {
		r.t.Errorf("the paths were %v, want %v. The fallbacks were %q", result.Paths, want, result.Fallbacks)
	}
}

// A meteredStore counts the bytes of logs that are read.
type meteredStore struct {
	fs.Store
	read *atomic.Int64
}

func (s meteredStore) Open(ctx context.Context, name string) (fs.File, error) {
	f, err := s.Store.Open(ctx, name)
	if err == nil && strings.HasPrefix(name, "logs/") {
		f = meteredFile{f, s.read}
	}
	return f, err
}

type meteredFile struct {
	fs.File
	read *atomic.Int64
}

func (f meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	f.read.Add(int64(len(p)))
	return f.File.ReadAt(p, offset)
}
