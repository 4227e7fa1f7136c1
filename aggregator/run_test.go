//go:build cgo

package aggregator_test

import (
	"errors"
	"fmt"
	iofs "io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/storetest"
)

const dailyHeader = "period name cost|"

func TestRowsDecideWhatIsBuilt(t *testing.T) {
	r := newRig(t, pipeline)
	r.put("logs/a.log", rows("02 05:10 1 7", "02 06:00 2 1", "02 05:59 1 3"))
	r.put("logs/deep/b.log", rows("03 00:00 3 5"))
	r.run(5)
	r.want("hourly.txt", "period customer_id cost|02 05:00 1 10|02 06:00 2 1|03 00:00 3 5|")
	r.want("daily.txt", dailyHeader+"02 00:00 Acme 10|02 00:00 Bolt 1|03 00:00  5|")
	if opened := r.logsOpened.Swap(0); opened != 4 { // for its first row, and for all
		t.Errorf("two logs were opened %d times", opened)
	}
	if r.run(0); r.logsOpened.Load() > 0 {
		t.Error("a run with nothing stale read a log")
	}

	r.put("logs/late.log", rows("02 05:30 2 100"))
	if stale := r.runWith(aggregator.Options{DryRun: true}, 0).Datasets; len(stale[0].NotFresh) != 1 || len(stale[1].NotFresh) != 1 ||
		!strings.Contains(stale[0].NotFresh[0].Reason, "logs/late.log") {
		t.Errorf("the dry run found %+v", stale)
	}
	r.runWith(aggregator.Options{Datasets: []string{"hourly"}}, 1)
	r.run(1)
	r.want("daily/2026/03/02.txt", dailyHeader+"02 00:00 Acme 10|02 00:00 Bolt 101|")
	storetest.Stat(t, r.stored, "reports/hourly/2026/03/02/05/r000002/part-00000.txt.seq")
}

func TestEveryRowCountsOnce(t *testing.T) {
	r := newRig(t, pipeline)
	log := rows("02 05:10 1 1", "02 05:10 1 1")
	r.put("logs/a.log", log)
	r.run(2)
	r.put("logs/a.log", log)
	r.run(0)
	r.put("logs/a.log.seq", storetest.Seq(t, log))
	r.put("logs/a.log.gz", storetest.Gzip(t, log))
	r.run(0)
	r.remove("logs/a.log")
	r.put("logs/_temporary/0/a.log", log)
	r.put("logs/.a.log", log)
	check(t, os.Symlink("a.log.seq", filepath.Join(r.dir, "logs/current.log")))
	r.run(0)
	r.remove("logs/current.log")
	r.remove("logs/a.log.seq")
	r.rename("logs/a.log.gz", "logs/b.log.gz")
	check(t, os.RemoveAll(r.cache))
	r.run(0)

	// The log grows and is rotated, and a shorter one takes its first name.
	r.remove("logs/b.log.gz")
	r.put("logs/c.log", log+rows("02 05:01 1 10"))
	r.put("logs/a.log", rows("02 05:20 1 100"))
	r.run(2)
	r.want("daily.txt", dailyHeader+"02 00:00 Acme 112|")
	r.put("logs/copy.log", rows("02 05:20 1 100"))
	r.run(2)
	r.want("daily.txt", dailyHeader+"02 00:00 Acme 212|")
}

func TestRulesSayHowALogIsRead(t *testing.T) {
	r := newRig(t, pipeline+`rules: [{path: logs/**, stored_separator: "\x01", header: [a, b, c], crlf: true}]`)
	r.put("logs/a.log.seq", storetest.Seq(t, "2026-03-02 05:00:00\x011\x017\n"))
	r.run(2)
	r.want("daily.txt", dailyHeader+"02 00:00 Acme 7|")
}

func TestLogThatMovesDuringTheListingCountsOnce(t *testing.T) {
	r := newRig(t, pipeline)
	r.put("logs/1/a.log", rows("02 05:10 1 1"))
	r.put("logs/2/b.log", rows("02 05:10 1 10"))
	r.run(2)
	var once sync.Once
	r.fault = func(op, name string) error {
		if op == "list" && name == "logs/2" {
			once.Do(func() { r.rename("logs/1/a.log", "logs/2/a.log") })
		}
		return nil
	}
	r.run(0)
}

func TestReportNeverShrinksByAccident(t *testing.T) {
	r := newRig(t, pipeline)
	r.edit("time: ts", "time: ts, keep: 0s")
	r.edit("sum(cost) as cost from ad", "sum(cost) + 0 as cost from ad") // which cannot be merged
	r.put("logs/a.log", rows("02 05:10 1 1", "02 05:11 1 2"))
	r.put("logs/b.log", rows("02 05:10 1 10", "02 06:10 1 20"))
	r.run(3)
	storetest.WantNames(t, r.stored, "reports/_sources/ad/segments")
	r.remove("logs/a.log")
	r.run(0)
	r.wantStates("hourly", "frozen", "fresh")
	r.wantStates("daily", "fresh")

	r.put("logs/c.log", rows("02 05:12 1 100", "02 05:13 1 100", "02 05:14 1 100", "02 06:10 1 1000"))
	r.runFails("reports/hourly/2026/03/02/05 is frozen", "logs/a.log", "--from 2026-03-02T05:00 --to 2026-03-02T06:00 --rebuild --accept-loss")
	r.want("daily.txt", dailyHeader+"02 00:00 Acme 1033|")
	r.wantStates("daily", "incomplete")
	r.put("logs/a.log", rows("02 05:10 1 1"))
	r.runFails("frozen")
	r.put("logs/a.log", rows("02 05:10 1 1", "02 05:11 1 2"))
	r.run(2)
	r.want("daily.txt", dailyHeader+"02 00:00 Acme 1333|")

	r.remove("logs")
	r.run(0)
	r.runWith(aggregator.Options{From: "2026-03-02 06:00", To: "2026-03-02 07:00", Rebuild: true, AcceptLoss: true}, 2)
	r.want("daily.txt", dailyHeader+"02 00:00 Acme 313|")
	r.wantStates("hourly", "frozen", "fresh")
	r.put("logs/d.log", rows("02 06:30 1 5"))
	r.run(2)
	r.put("logs/b.log", rows("02 05:10 1 10", "02 06:10 1 20"))
	r.put("logs/c.log", rows("02 05:12 1 100", "02 05:13 1 100", "02 05:14 1 100", "02 06:10 1 1000"))
	r.run(2)
	r.want("daily.txt", dailyHeader+"02 00:00 Acme 1338|")
}

func TestLateRowIsMergedWhenTheOthersAreLost(t *testing.T) {
	r := newRig(t, pipeline)
	r.edit("time: ts", "time: ts, keep: 0s")
	r.put("logs/a.log", rows("02 05:10 1 1", "02 05:11 2 2"))
	r.run(2)
	for _, late := range []string{"b", "c"} {
		r.remove("logs")
		r.put("logs/"+late+".log", rows("02 05:20 1 10", "02 05:21 3 "+fmt.Sprint(late[0])))
		if result := r.run(2); result.Paths[engine.Merged] != 1 {
			t.Errorf("got %+v", result)
		}
	}
	r.want("hourly.txt", "period customer_id cost|02 05:00 1 21|02 05:00 2 2|02 05:00 3 197|")
	r.wantStates("daily", "fresh")

	// A new dataset is never built short.
	r.config += "  counts: {from: ad, every: hour, sql: select count(*) as n from ad}\n  days: {from: counts, every: day, sql: select sum(n) as n from counts}"
	r.runFails("reports/counts/2026/03/02/05 could not be built", "is gone")
	r.put("logs/d.log", rows("02 06:00 1 1"))
	r.run(4)
	r.want("counts.txt", "period n|02 06:00 1|")
	r.wantStates("counts", "fresh")
	r.wantStates("days", "incomplete")
}

func TestLostLedgerShrinksNothing(t *testing.T) {
	r := newRig(t, pipeline)
	r.put("logs/a.log", rows("02 05:10 1 1"))
	r.run(2)
	older, err := fs.ReadFile(t.Context(), r.stored, "reports/_sources/ad/ledger")
	check(t, err)
	r.put("logs/b.log", rows("02 05:20 1 10", "02 06:20 1 100"))
	r.put("logs/c.log", rows("02 07:20 1 1000"))
	r.run(4)
	r.remove("logs/b.log")
	r.put("logs/d.log", rows("02 05:30 1 2", "02 05:31 1 2"))
	for _, ledger := range []string{string(older), ""} {
		if r.put("reports/_sources/ad/ledger", ledger); ledger == "" {
			r.runFails("is damaged", "delete its folder")
			r.remove("reports/_sources/ad")
		}
		for i := range 3 { // the ledger soon has a later number than the revisions
			r.put("logs/c.log", rows("02 07:20 1 1000")+strings.Repeat("\n", i))
			r.runFails("reports/hourly/2026/03/02/05 is frozen", "has been lost or replaced")
		}
		r.want("daily.txt", dailyHeader+"02 00:00 Acme 1111|")
	}
	r.put("logs/e.log", rows("02 07:30 1 10000"))
	r.runFails("frozen")
	r.want("hourly/2026/03/02/07.txt", "period customer_id cost|02 07:00 1 11000|")
}

func TestMissingSegmentIsReadAgain(t *testing.T) {
	r := newRig(t, pipeline)
	r.put("logs/a.log", rows("02 05:10 1 1"))
	r.run(2)
	r.remove("reports/_sources/ad/segments")
	check(t, os.RemoveAll(r.cache))
	r.put("logs/b.log", rows("02 05:20 1 10"))
	r.run(2)
	r.want("daily.txt", dailyHeader+"02 00:00 Acme 11|")
}

func TestLateRowChangesOnlyItself(t *testing.T) {
	r := newRig(t, pipeline+"workbooks: {book: {from: daily, every: day, sheets: [{name: Old, sql: select cost from daily}]}}")
	r.put("logs/a.log", rows("01 05:10 1 1", "20 05:10 1 2"))
	r.run(6)
	r.put("customers.tsv", "customer_id\tname\n1\tApex\n")
	r.edit("sum(cost) as cost from ad", "sum(100 * cost) as cost from ad")
	r.edit("name: Old", "name: New")
	r.run(3)
	check(t, os.RemoveAll(r.cache))
	r.put("logs/late.log", rows("01 05:20 1 10"))
	r.run(3)
	r.want("daily.txt", dailyHeader+"01 00:00 Acme 11|20 00:00 Apex 200|")
	r.wantStates("daily", "outdated", "fresh")
	r.wantSheet("book/2026/03/01/book.xlsx", "Old", "[[cost] [11]]")

	r.remove("reports/_definitions")
	r.put("logs/later.log", rows("01 05:30 1 5"))
	r.runFails("are not kept", "--rebuild")
	r.want("daily.txt", dailyHeader+"01 00:00 Acme 11|20 00:00 Apex 200|")
	r.wantStates("daily", "incomplete", "fresh")
}

func TestEditDoesNotRestateOldInvoices(t *testing.T) {
	r := newRig(t, pipeline)
	r.put("logs/a.log", rows("01 05:10 1 1", "02 05:10 1 2", "09 05:10 1 3"))
	r.run(6)
	r.put("customers.tsv", "\ufeffcustomer_id\tname\r\n2\tBolt\r\n1\tAcme\r\n")
	r.run(0)
	r.put("customers.tsv", "customer_id\tname\n1\tApex\n")
	r.run(2)
	r.wantStates("daily", "outdated", "fresh", "fresh")
	r.edit("sum(cost) as cost from ad", "count(*) as n, sum(cost) as cost from ad")
	r.edit("select name,", "select name, sum(n) as n,")
	r.run(4)
	r.want("daily.txt", "period name cost n|01 00:00 Acme 1 |02 00:00 Apex 2 1|09 00:00 Apex 3 1|")
	r.runWith(aggregator.Options{From: "2026-03-01", To: "2026-03-02", Rebuild: true}, 2)
	r.wantStates("daily", "fresh", "fresh", "fresh")

	r.config += "timezone: Asia/Tokyo"
	r.runFails("time zone UTC")
}

func TestLookups(t *testing.T) {
	r := newRig(t, pipeline)
	r.put("logs/a.log", rows("02 05:10 1 3"))
	for content, cause := range map[string]string{
		"": "empty", "customer_id\tname\n": "empty", "customer_id\tname\n1\ta\n01\tb\n": "same key",
		"id\tname\n1\ta\n": "no column customer_id", "customer_id\tname\n1.5\ta\n": "line 2",
	} {
		r.put("customers.tsv", content)
		r.runFails("customers", cause)
	}
	r.want("hourly.txt", "period customer_id cost|02 05:00 1 3|")
	r.wantStates("hourly", "fresh")
	r.remove("customers.tsv")
	r.put("customers.tsv.gz", storetest.Gzip(t, "customer_id\tname\trate\n1\t007\t0.1\n2\t8\t2\n"))
	r.edit("select name, sum(cost)", "select name, sum(cost * rate)")
	r.run(1)
	r.want("daily.txt", dailyHeader+"02 00:00 007 0.3|")

	// A column keeps its type, and one that goes is bad input too.
	for i, content := range []string{"\trate\n1\ta\tn/a\n", "\n1\ta\n"} {
		r.put("customers.tsv", "customer_id\tname"+content)
		r.put(fmt.Sprintf("logs/%d.log", i), rows(fmt.Sprintf("02 05:2%d 1 10", i)))
		r.runFails("daily was not refreshed", "rate")
		r.wantStates("daily", "stale")
	}
	r.want("hourly.txt", "period customer_id cost|02 05:00 1 23|")
}

func TestLookupInACommentIsNoInput(t *testing.T) {
	r := newRig(t, pipeline)
	r.edit("order by all\"}", "order by all -- not from customers\"}")
	r.put("logs/a.log", rows("02 05:10 1 3"))
	r.run(2)
	r.put("customers.tsv", "customer_id\tname\n1\tApex\n")
	r.run(1)
}

func TestBadRowsAreSetAside(t *testing.T) {
	r := newRig(t, pipeline)
	r.put("logs/a.log", rows("02 05:10 1 1", "02 05:10 1 1.5", "02 05:10 1 2"))
	if result := r.run(2); result.BadRows != 1 || result.Rows != 2 {
		t.Errorf("got %+v", result)
	}
	r.want("_rejects/ad/logs/a.log.tsv", `file line reason|/logs/a.log 2 column cost: "1.5" is not a whole number of 64 bits|`)

	r.put("logs/a.log", rows("02 05:10 1 1", "02 05:10 1 15", "02 05:10 1 2"))
	r.put("logs/bad.log", rows("02 05:10 x 1", "02 05:10 1"))
	r.put("logs/cut.log.gz", storetest.Gzip(t, rows("02 05:10 1 100"))[:30])
	r.runFails("logs/a.log is quarantined", "logs/bad.log is quarantined", "logs/cut.log.gz is quarantined")
	r.want("daily.txt", dailyHeader+"02 00:00 Acme 3|")
	r.wantError(r.accept("logs/bad.log"), "cannot take the place")
	r.wantError(r.accept("logs/a.log"), "logs/bad.log is quarantined")
	r.want("daily.txt", dailyHeader+"02 00:00 Acme 18|")
	storetest.WantNames(t, r.stored, "reports/_rejects/ad/logs", "bad.log.tsv")
	r.remove("logs/bad.log")
	r.remove("logs/cut.log.gz")
	r.run(0)
	r.wantStates("daily", "fresh")
	storetest.WantNames(t, r.stored, "reports/_rejects/ad/logs")
}

func TestBadRowsAreListedOnceAsALogGrows(t *testing.T) {
	r := newRig(t, pipeline)
	log := rows("02 05:10 1 1", "02 05:11 1 x", "02 05:12 1 1", "02 05:13 1 1", "02 05:14 1 y")
	for _, end := range []int{len(log)/2 + 5, len(log) - 5, len(log)} {
		r.put("logs/a.log", log[:end])
		_, err := r.try(aggregator.Options{})
		check(t, err)
	}
	const first = `file line reason|/logs/a.log 2 column cost: "x" is not a whole number of 64 bits|/logs/a.log 5 column cost: "y" is not a whole number of 64 bits|`
	r.want("_rejects/ad/logs/a.log.tsv", first)
	r.put("logs/a.log", rows("02 06:10 1 z", "02 06:11 1 1"))
	r.run(2)
	r.want("_rejects/ad/logs/a.log-1.tsv", first)
	r.want("_rejects/ad/logs/a.log.tsv", `file line reason|/logs/a.log 1 column cost: "z" is not a whole number of 64 bits|`)
}

func TestFailedBuildIsNotSkipped(t *testing.T) {
	r := newRig(t, pipeline)
	r.edit("sum(cost) as cost from ad", "sum(if(cost = 13, error('unlucky'), cost)) as cost from ad")
	r.put("logs/a.log", rows("02 05:10 1 1", "02 06:10 1 13", "03 05:10 1 2"))
	r.runFails("reports/hourly/2026/03/02/06", "unlucky")
	r.want("daily/2026/03/03.txt", dailyHeader+"03 00:00 Acme 2|")
	for _, name := range []string{"hourly.txt", "daily.txt", "daily/2026/03/02.txt"} {
		if text, err := r.read(name); err == nil {
			t.Errorf("%s was served as %q", name, text)
		}
	}
	r.edit("cost = 13", "false")
	r.run(4)
	r.want("daily.txt", dailyHeader+"02 00:00 Acme 14|03 00:00 Acme 2|")
}

func TestPeriodsFollowTheClockOfTheZone(t *testing.T) {
	r := newRig(t, `
timezone: Europe/Berlin
sources: {ad: {files: "logs/*", time: ts, columns: {ts: timestamp}}}
datasets:
  quarter: {from: ad, every: 15m, sql: select count(*) as n from ad}
  weekly: {from: quarter, every: week, sql: "select sum(n) as n from quarter; "}
`)
	// The first two are an hour apart, and the clocks went back between them.
	r.put("logs/a", "2026-10-25T00:20:00Z\n2026-10-25T01:20:00Z\n2026-10-25 02:29:59\n2026-10-25T23:00:00Z\n")
	r.run(4)
	r.want("quarter/2026/10/25/02/15.txt", "period n|2026-10-25 02:15 3|")
	r.want("weekly/2026/10/19.txt", "period n|2026-10-19 00:00 3|")
	r.want("weekly/2026/10/26.txt", "period n|2026-10-26 00:00 1|")
}

func TestEveryTypeSurvivesALaterStage(t *testing.T) {
	r := newRig(t, `
codec: zstd
sources: {ad: {files: "logs/*", format: csv, time: ts, columns: {ts: timestamp, s: text, i: int, f: float, d: decimal, b: bool}}}
datasets:
  first: {from: ad, every: hour, sql: "select *, ts::date as day, 1 / 0 as inf, null as nothing from ad order by ts"}
  second: {from: first, every: day, sql: "select * exclude (period), s is null as gone from first order by ts"}
`)
	r.put("logs/a", "2026-03-02 05:00:01.5,\"a\tb\r\nc\",-9223372036854775808,0.1,-12345678901234567890.000000001,true\n2026-03-02 05:00:02,,,,,\n")
	r.run(2)
	storetest.WantFile(t, r.tree, "reports/second.txt", "period\tts\ts\ti\tf\td\tb\tday\tinf\tnothing\tgone\n"+
		"2026-03-02 00:00:00\t2026-03-02 05:00:01.5\ta b c\t-9223372036854775808\t0.1\t-12345678901234567890.000000001\ttrue\t2026-03-02\t+Inf\t\tfalse\n"+
		"2026-03-02 00:00:00\t2026-03-02 05:00:02\t\t\t\t\t\t2026-03-02\t+Inf\t\ttrue\n")
}

func TestMistakesAreReportedBeforeAnyWork(t *testing.T) {
	for _, c := range []struct{ old, replacement, cause string }{
		{"select name", "select nome", "datasets.daily.sql"},
		{"select name", "select period, name", "column period"},
		{"select name", "select [name]", "cast it"},
		{"from: ad", "from: daily", "cycle"},
		{"from: ad", "from: ads", "datasets.hourly.from"},
		{"every: day", "every: 15m", "shorter"},
		{"cost: int", "cost: money", "sources.ad.columns"},
		{"time: ts", "time: cost", "sources.ad.time"},
		{"logs/**", "../logs/**", "sources.ad.files"},
		{"  daily:", "  ../daily:", "a name is"},
		{"  daily:", "  AD:", "has this name"},
		{"sources:", "timezone: Mars/Olympus\nsources:", "timezone"},
		{"sources:", "codec: bzip2\nsources:", "codec"},
		{"sources:", "restate: soon\nsources:", "line 2"},
		{"time: ts", "time: ts, encoding: ansi", "sources.ad.encoding"},
		{"time: ts", "time: ts, optional: [coast]", "sources.ad.optional"},
		{"sources:", "memory: plenty\nsources:", "memory"},
	} {
		r := newRig(t, pipeline)
		r.put("logs/a.log", rows("02 05:10 1 1"))
		r.edit(c.old, c.replacement)
		r.runFails(c.cause)
		if _, err := r.read("hourly.txt"); err == nil || r.logsOpened.Load() > 0 {
			t.Errorf("%s: work was done", c.replacement)
		}
	}
}

func TestDamagedCacheIsRebuilt(t *testing.T) {
	r := newRig(t, pipeline)
	r.put("logs/a.log", rows("02 05:10 1 1"))
	r.run(2)
	for _, pattern := range []string{"rows/*.parquet", "summaries", "described", "partitions/*"} {
		files, err := iofs.Glob(os.DirFS(r.cache), pattern)
		if err != nil || len(files) == 0 {
			t.Fatalf("the cache has no %s: %v", pattern, err)
		}
		for _, file := range files {
			check(t, os.Truncate(filepath.Join(r.cache, file), 20))
		}
		r.runWith(aggregator.Options{From: "2026-03-02", To: "2026-03-03", Rebuild: true}, 2)
		r.want("daily.txt", dailyHeader+"02 00:00 Acme 1|")
	}
}

func TestTwoRunsAtOnceBuildOnce(t *testing.T) {
	r := newRig(t, pipeline)
	r.put("logs/a.log", rows("02 05:10 1 1", "02 06:10 1 2"))
	var runs sync.WaitGroup
	var written atomic.Int64
	for range 2 {
		runs.Go(func() {
			result, err := r.try(aggregator.Options{})
			if written.Add(int64(result.Written)); err != nil {
				t.Error(err)
			}
		})
	}
	if runs.Wait(); written.Load() != 3 {
		t.Errorf("%d revisions were written", written.Load())
	}
}

// The store goes down for good at each operation in turn, which is what a kill looks like to it.
func TestFailureAtAnyStepLeavesReportsWhole(t *testing.T) {
	t.Run("for good", func(t *testing.T) { failEachStep(t, true) })
	t.Run("once", func(t *testing.T) { failEachStep(t, false) })
}

func failEachStep(t *testing.T, staysDown bool) {
	const before, after = dailyHeader + "02 00:00 Acme 1|", dailyHeader + "02 00:00 Acme 111|"
	for step, finished := int64(1), false; !finished; step++ {
		r := newRig(t, pipeline)
		r.put("logs/a.log", rows("02 05:10 1 1"))
		r.run(2)
		r.remove("logs/a.log")
		r.put("logs/a.log.1", rows("02 05:10 1 1", "02 05:10 1 10", "02 05:10 1 x"))
		r.put("logs/a.log", rows("02 06:10 1 100"))
		ledger := storetest.Stat(t, r.stored, "reports/_sources/ad/ledger").Version
		var operations atomic.Int64
		r.fault = func(string, string) error {
			if n := operations.Add(1); n == step || n > step && staysDown {
				return errors.New("the store is down")
			}
			return nil
		}
		_, err := r.try(aggregator.Options{})
		if finished = operations.Load() < step; finished && err != nil || !finished && staysDown && err == nil {
			t.Fatalf("step %d: the run ended with %v", step, err)
		}
		if err == nil {
			r.want("daily.txt", after)
		}
		if got, err := r.read("daily.txt"); err != nil || got != before && got != after {
			t.Fatalf("step %d: got %q, %v", step, got, err)
		}
		// Once the ledger has the rows, nothing is fresh without them.
		if got, _ := r.read("daily.txt"); got != after && storetest.Stat(t, r.stored, "reports/_sources/ad/ledger").Version != ledger && slices.Contains(r.states("daily"), "fresh") {
			t.Fatalf("step %d: %q is called fresh", step, got)
		}
		r.fault = nil
		_, err = r.try(aggregator.Options{})
		check(t, err)
		r.want("daily.txt", after)
		r.wantStates("hourly", "fresh", "fresh")
		if result := r.run(0); result.Rows != 3 || result.BadRows != 1 {
			t.Fatalf("step %d: got %+v", step, result.Counts)
		}
	}
}
