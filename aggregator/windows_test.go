//go:build cgo

package aggregator_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/fs/storetest"
)

const twoSources = `
sources:
  a: {files: logs/a/**, time: ts, columns: {ts: timestamp, n: int}}
  b: {files: logs/b/**, time: ts, columns: {ts: timestamp, n: int}}
datasets:
`

// A sighting is a row of a or b on a day of March.
type sighting struct {
	source string
	day, n int
}

// windowed are daily datasets, with the first and the last day of each source that a day sees.
var windowed = []struct {
	name, from, tables string
	sees               func(day int) map[string][2]int
}{
	{"both", "[a, b]", "(from a union all from b)", func(d int) map[string][2]int { return map[string][2]int{"a": {d, d}, "b": {d, d}} }},
	{"daily", "a", "a", func(d int) map[string][2]int { return map[string][2]int{"a": {d, d}} }},
	{"around", "{a: {lookback: 2d}, b: {lookahead: 1d}}", "(from a union all from b)", func(d int) map[string][2]int { return map[string][2]int{"a": {d - 2, d}, "b": {d, d + 1}} }},
	{"weekly", "{daily: {since: week}}", "daily", func(d int) map[string][2]int { return map[string][2]int{"a": {d - (d+5)%7, d}} }},
	{"mixed", "{daily: {since: all}, b: {lookback: 1d}}", "(select n from daily union all select n from b)", func(d int) map[string][2]int { return map[string][2]int{"a": {0, d}, "b": {d - 1, d}} }},
}

// recount returns a dataset's report. Each n is another power of two, so a sum says which rows it has.
func recount(all []sighting, sees func(day int) map[string][2]int) string {
	first, last := 99, 0
	for _, s := range all {
		if _, isInput := sees(0)[s.source]; isInput {
			first, last = min(first, s.day), max(last, s.day)
		}
	}
	report := "period n|"
	for day := first; day <= last; day++ {
		sum := 0
		for _, s := range all {
			if days, isInput := sees(day)[s.source]; isInput && days[0] <= s.day && s.day <= days[1] {
				sum += s.n
			}
		}
		if sum > 0 {
			report += fmt.Sprintf("%02d 00:00 %d|", day, sum)
		}
	}
	return report
}

func TestLateRowRebuildsJustThePartitionsThatSeeIt(t *testing.T) {
	config := twoSources
	for _, d := range windowed {
		config += fmt.Sprintf("  %s: {from: %s, every: day, sql: 'select sum(n) as n from %s'}\n", d.name, d.from, d.tables)
	}
	for seed := range uint64(3) {
		r, random, before := newRig(t, config), rand.New(rand.NewPCG(seed, 2)), map[string]string{}
		var all []sighting
		for step := range 10 {
			s := sighting{[]string{"a", "b"}[min(step, random.IntN(2))], 1 + random.IntN(14), 1 << step}
			log := fmt.Sprint("logs/", s.source, "/", step)
			all = append(all, s)
			r.put(log, rows(fmt.Sprintf("%02d %02d:30 %d", s.day, random.IntN(24), s.n)))
			result, err := r.try(aggregator.Options{})
			check(t, err)
			changed := 0
			for _, d := range windowed {
				want := recount(all, d.sees)
				r.want(d.name+".txt", want)
				for line := range strings.SplitSeq(strings.TrimPrefix(want, "period n|"), "|") {
					if !strings.Contains(before[d.name], "|"+line+"|") && line != "" {
						changed++
					}
				}
				if before[d.name] = want; slices.ContainsFunc(r.states(d.name), func(state string) bool { return state != "fresh" }) {
					t.Fatalf("%s is %v", d.name, r.states(d.name))
				}
			}
			if result.Written != changed {
				t.Fatalf("seed %d, step %d: %d partitions were written, and %d changed", seed, step, result.Written, changed)
			}
			if random.IntN(2) == 0 {
				r.remove(log)
				check(t, os.RemoveAll(r.cache))
			}
		}
	}
}

const rolling = twoSources + `
  daily: {from: a, every: day, sql: select sum(n) as n from a}
  three: {from: {a: {lookback: 2d}}, every: day, sql: select sum(n) as n from a}
  ever: {from: {daily: {since: all}}, every: day, sql: select sum(n) as n from daily}`

func TestQuarantineReachesThePartitionsThatSeeIt(t *testing.T) {
	r := newRig(t, rolling)
	r.put("logs/a/1", rows("01 05:00 1", "06 05:00 4"))
	r.put("logs/a/2", rows("02 05:00 2"))
	r.run(14)
	r.put("logs/a/2", rows("02 05:00 3"))
	r.runFails("logs/a/2 is quarantined")
	r.wantStates("three", "fresh", "incomplete", "incomplete", "incomplete", "fresh")
	r.wantStates("ever", "fresh", "incomplete", "incomplete", "incomplete", "incomplete", "incomplete")
	check(t, r.accept("logs/a/2"))
	r.want("three.txt", "period n|01 00:00 1|02 00:00 4|03 00:00 4|04 00:00 3|06 00:00 4|")
	check(t, r.retract("logs/a/2"))
	r.want("three.txt", "period n|01 00:00 1|02 00:00 1|03 00:00 1|04 00:00 |06 00:00 4|")
}

func TestWindowKeepsItsRowsAndIsNeverBuiltShort(t *testing.T) {
	r := newRig(t, strings.Replace(rolling, "time: ts", "time: ts, keep: 0s", 1))
	r.put("logs/a/1", rows("01 05:00 1"))
	r.run(3)
	r.remove("logs/a/1")
	r.run(0)
	r.put("logs/a/2", rows("03 05:00 2"))
	r.put("logs/a/3", rows("09 05:00 4"))
	r.run(15)
	r.want("three/2026/03/03.txt", "period n|03 00:00 3|")
	r.remove("logs/a/2")
	r.run(0)
	r.put("logs/a/late", rows("04 05:00 8"))
	r.runFails("reports/three/2026/03/04 is frozen")
	r.want("three/2026/03/04.txt", "period n|04 00:00 2|")
	r.want("ever/2026/03/09.txt", "period n|09 00:00 15|")
}

func TestExpiredLogKeepsOnlyTheRowsThatTheNewestWindowNeeds(t *testing.T) {
	r := newRig(t, "rules: [{path: logs/**, expire_after: 1d}]"+rolling)
	for _, day := range []string{"01", "08", "09"} {
		r.put("logs/a/"+day, rows(day+" 05:00 "+day))
	}
	r.run(17)
	r.remove("logs/a")
	r.run(0)
	r.wantQuery("select n from a order by n", "n|8|9|")
}

func TestWorkbookSeesAWindow(t *testing.T) {
	r := newRig(t, rolling+`
workbooks: {book: {from: {daily: {lookback: 1d}}, every: day, sheets: [{name: S, sql: "select if(sum(n) = 3 or period_start() < '2026-03-02', 1, error('short')) as ok from daily"}]}}`)
	r.put("logs/a/1", rows("01 05:00 1", "02 05:00 2"))
	r.run(8)
}

func TestOldPartitionKeepsItsWindow(t *testing.T) {
	r := newRig(t, twoSources+"  w: {from: {a: {lookback: 1d}}, every: day, restate: 1d, sql: select sum(n) as n from a}")
	r.put("logs/a/1", rows("01 05:00 1", "02 05:00 2", "03 05:00 4", "04 05:00 8", "05 05:00 16"))
	r.run(5)
	r.edit("lookback: 1d", "lookback: 2d")
	r.run(2)
	r.put("logs/a/late", rows("01 06:00 32"))
	r.run(2)
	r.want("w.txt", "period n|01 00:00 33|02 00:00 35|03 00:00 6|04 00:00 14|05 00:00 28|")
	r.wantStates("w", "outdated", "outdated", "outdated", "fresh", "fresh")
}

func TestRowThatMovesToAnotherSourceIsAChange(t *testing.T) {
	r := newRig(t, twoSources+"  w: {from: [a, b], every: year, sql: 'select (select count(*) from a) as n, period_start()::date as since, period_end()::date as until'}")
	r.put("logs/a/1", rows("01 05:00 1"))
	r.run(1)
	r.put("logs/b/1", rows("01 05:00 1"))
	check(t, r.retract("logs/a/1"))
	r.want("w/2026.txt", "period n since until|2026-01-01 00:00 0 2026-01-01 2027-01-01|")
}

func TestInputsInAnotherOrderHaveTheSameRows(t *testing.T) {
	r := newRig(t, twoSources+"  w: {from: [a, b], every: day, close_after: 1d, sql: select sum(n) as n from a}")
	r.put("logs/a/1", rows("01 05:00 1"))
	r.put("logs/b/1", rows("01 05:00 2"))
	r.run(1)
	r.edit("[a, b]", "[b, a]")
	r.run(0)
	r.wantStates("w", "outdated")
}

func TestReportThatIsGoneShrinksNothing(t *testing.T) {
	r := newRig(t, strings.Replace(twoSources, "time: ts", "time: ts, keep: 0s", 1)+`
  daily: {from: a, every: day, sql: select sum(n) as n from a}
  mixed: {from: [daily, b], every: month, sql: select sum(n) as n from daily}`)
	r.put("logs/a/1", rows("01 05:00 1"))
	r.put("logs/a/2", rows("02 05:00 2"))
	r.run(3)
	r.remove("logs/a/1")
	r.run(0)
	r.remove("reports/daily/2026/03/01")
	r.put("logs/b/1", rows("02 05:00 1"))
	r.runFails("reports/daily/2026/03/01 gave it 1 rows, and is gone")
	r.want("mixed.txt", "period n|01 00:00 3|")
}

func TestClosedPeriodChangesOnlyOnRequest(t *testing.T) {
	r := newRig(t, twoSources+`
  bills: {from: a, every: day, close_after: 35d, sql: select sum(n) as n from a}
  total: {from: bills, every: year, sql: select sum(n) as n from bills}`)
	today := time.Now().UTC().Format(time.DateOnly)
	r.put("logs/a/1", "2020-03-02 05:00\t1\n"+today+" 00:00\t1\n")
	r.run(4)
	r.put("logs/a/2", "2020-03-02 06:00\t2\n"+today+" 00:01\t2\n")
	if result := r.run(2); !result.Datasets[0].Complete {
		t.Error("it would miss its deadline")
	}
	r.wantStates("bills", "frozen", "fresh")
	r.wantStates("total", "incomplete", "fresh")
	r.want("total/2020.txt", "period n|2020-01-01 00:00 1|")
	r.runWith(aggregator.Options{Datasets: []string{"bills"}, From: "2020-03-02", To: "2020-03-03", Rebuild: true}, 1)
	r.run(1)
	r.want("total/2020.txt", "period n|2020-01-01 00:00 3|")
}

func TestCheckStopsARevision(t *testing.T) {
	r := newRig(t, twoSources+"  w: {from: a, every: day, sql: select sum(n) as n from a, checks: {positive: 'from w where n < 0 or period <> period_start();'}}")
	r.put("logs/a/1", rows("01 05:00 1"))
	r.run(1)
	r.put("logs/a/2", rows("01 06:00 -5", "02 05:00 1"))
	r.runFails("the check positive failed", "-4")
	r.want("w.txt", "period n|01 00:00 1|02 00:00 1|")
	r.wantStates("w", "failed", "fresh")
	r.runFails("the check positive failed")
	storetest.WantNames(t, r.stored, "reports/w/2026/03/01", "_STATUS", "r000001")
	check(t, r.retract("logs/a/2"))
	r.wantStates("w", "fresh", "fresh")
}

func TestLookupWithAKeyOfTwoColumns(t *testing.T) {
	r := newRig(t, twoSources+`  w: {from: a, every: month, sql: select sum(price) as v from a asof join prices p on a.n = p.n and a.ts >= p.since}
lookups: {prices: {file: prices.csv, key: [n, since], columns: {since: date}}}`)
	r.put("prices.csv", "n,since,price\n1,2026-01-01,2\n1,2026-03-03,5\n")
	r.put("logs/a/1", rows("02 05:00 1", "03 05:00 1"))
	r.run(1)
	r.want("w.txt", "period v|01 00:00 7|")
	r.put("prices.csv", "n,since,price\n1,2026-01-01,2\n1,2026-01-01,5\n")
	r.runFails("lines 2 and 3 have the same key n, since")
}

func TestMistakesInInputs(t *testing.T) {
	for keys, cause := range map[string]string{
		"from: [a, a], every: day, sql: from a":                                         "is repeated",
		"from: {a: 7d}, every: day, sql: from a":                                        "write the window of a",
		"from: {a: {back: 7d}}, every: day, sql: from a":                                "unknown key back",
		"from: {a: {lookback: 10m}}, every: day, sql: from a":                           "of one 15m",
		"from: {daily: {lookback: 36h}}, every: day, sql: select 1":                     "of one day",
		"from: {daily: {since: month}}, every: week, sql: select 1":                     "a week does not lie within one month",
		"from: {daily: {since: ever}}, every: day, sql: select 1":                       "since is week",
		"from: [a, w], every: day, sql: from a":                                         "a cycle: w -> w",
		"from: a, every: day, sql: select count(*) from b":                              "To read b, add it to from",
		"from: daily, every: day, sql: select sum(n) over (order by period) from daily": "{daily: {since: month}}",
		"from: a, every: day, sql: select n from a, checks: {x: select m from w}":       "datasets.w.checks.x",
	} {
		newRig(t, rolling+"\n  w: {"+keys+"}").runFails(cause)
	}
}
