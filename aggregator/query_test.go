//go:build cgo

package aggregator_test

import (
	"bufio"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/query"
)

func (r *rig) query(sql string) (string, error) {
	var text strings.Builder
	out := bufio.NewWriter(&text)
	err := r.aggregator().Query(r.t.Context(), query.Request{SQL: sql, Warn: func(error) { text.WriteString("warning|") }}, engine.TextSink(out))
	check(r.t, out.Flush())
	return strings.NewReplacer("\t", " ", "\n", "|").Replace(text.String()), err
}

func (r *rig) wantQuery(sql, want string) {
	r.t.Helper()
	if got, err := r.query(sql); err != nil || got != want {
		r.t.Fatalf("%s: got %q, %v; want %q", sql, got, err, want)
	}
}

func TestQueryReadsOnlyWhatItsTimeNeeds(t *testing.T) {
	r := newRig(t, pipeline)
	r.edit("time: ts", "time: ts, keep: 0s") // so that the logs show what is read
	r.put("logs/1.log", rows("01 05:10 1 1"))
	r.put("logs/2.log", rows("02 00:00 1 10", "02 23:59 2 100"))
	r.put("logs/3.log", rows("03 00:00 2 1000"))
	r.run(7)
	for _, c := range []struct{ sql, want, read string }{
		{"select sum(cost) n from ad", "1111", "1 2 3"},
		{"select sum(cost) n from AD where ts::date = '2026-03-02';", "110", "2"},
		{"select sum(cost) n from ad where ts between '2026-03-02 23:59' and '2026-03-03'", "1100", "2 3"},
		{"select sum(cost) n from ad where ts > timestamp '2026-03-04' - interval 36 hours and cost > 0 -- note", "1100", "2 3"},
		{"select sum(cost) n from ad where ts < '2026-03-02' or ts >= '2026-03-03'", "1001", "1 2 3"},
		{"select sum(cost) n from ad where ts < '2026-03-02' or cost = 1000", "1001", "1 2 3"},
		{"select sum(cost) n from ad where not (ts >= '2026-03-02' and ts < '2026-03-03')", "1001", "1 2 3"},
		{"select sum(cost) + (select sum(cost) from ad where ts >= '2026-03-03') n from ad where ts < '2026-03-02'", "1001", "1 3"},
		{"select sum(n) n from (select ts, sum(cost) over (order by ts) n from ad) where ts >= '2026-03-03'", "1111", "1 2 3"},
		{"select sum(cost) n from hourly join customers using (customer_id) where name = 'Bolt' and period <= '2026-03-02 23:00'", "100", "01/05 02/00 02/23"},
		{"select sum(cost) n from daily where period = '2026-03-03'", "1000", "03"},
		{"select count(*) n from ad where ts > now()::timestamp + interval 100 years", "0", ""},
		{"select count(*) n from range(3) where 'ad' < 'daily'", "3", ""},
	} {
		check(t, os.RemoveAll(filepath.Join(r.cache, "rows")))
		var mu sync.Mutex
		var read []string
		r.fault = func(op, name string) error {
			mu.Lock()
			defer mu.Unlock()
			if log, ok := strings.CutPrefix(name, "logs/"); ok && op == "open" {
				read = append(read, log[:1])
			} else if _, period, _ := strings.Cut(name, "/2026/03/"); op == "open" && strings.HasSuffix(name, ".seq") {
				read = append(read, path.Dir(path.Dir(period)))
			}
			return nil
		}
		got, err := r.query(c.sql)
		if slices.Sort(read); err != nil || got != "n|"+c.want+"|" || strings.Join(slices.Compact(read), " ") != c.read {
			t.Errorf("%s: got %q, %v from %q; want %s from %s", c.sql, got, err, read, c.want, c.read)
		}
	}
	r.put("logs/junk.log", "junk\n")
	if got, err := r.query("select count(*) n from ad"); err != nil || got != "warning|n|4|" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestQueryReachesNothingButItsTables(t *testing.T) {
	r := newRig(t, pipeline)
	r.put("logs/a.log", rows("02 05:10 1 1"))
	r.put("secret.csv", "sesame\n")
	r.run(2)
	outside := t.TempDir()
	for _, sql := range []string{
		"select * from read_text('SHARE/secret.csv')", "from 'SHARE/secret.csv'", "select * from ad, glob('SHARE/*')",
		"describe from 'SHARE/secret.csv'", "summarize 'SHARE/secret.csv'", "from query('from ''SHARE/secret.csv''')",
		"from query_table('SHARE/secret.csv')", "select (from system.main.READ_CSV('SHARE/secret.csv'))",
		"select current_setting('allowed_paths') from ad", "from duckdb_settings()", "from pg_settings", "from enable_logging(storage_path = 'OUTSIDE')",
		"copy ad to 'OUTSIDE/a.csv'", "select 1; copy ad to 'OUTSIDE/a.csv'", "select 1; select 2",
		"select 1); copy ad to 'OUTSIDE/a.csv'; select * from (select 1", "explain analyze copy ad to 'OUTSIDE/a.csv'",
		"attach 'OUTSIDE/a.db'", "export database 'OUTSIDE'", "set enable_external_access = true", "create table t as from ad", "delete from ad",
		"with d as (delete from ad returning *) from d", "", "selec 1", "select nome from ad", "from nothing",
	} {
		got, err := r.query(strings.NewReplacer("SHARE", r.dir, "OUTSIDE", outside).Replace(sql))
		if !errors.As(err, new(*engine.SQLError)) || got != "" || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: got %q, %v", sql, got, err)
		}
	}
	if written, err := os.ReadDir(outside); err != nil || len(written) > 0 {
		t.Errorf("got %v, %v", written, err)
	}
}
