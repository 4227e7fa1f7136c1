//go:build cgo

package aggregator_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/engine"
)

func TestColumnThatNoRowHasHoldsUpItsUsers(t *testing.T) {
	r := newRig(t, `
sources: {ad: {files: logs/**, format: jsonl, time: ts, columns: {ts: timestamp, cost: {type: int, from: price}}}}
datasets:
  events: {from: ad, every: day, sql: select count(*) as n from ad}
  costs: {from: ad, every: day, sql: select sum(cost) as cost from ad}`)
	r.put("logs/a", `{"ts":"2026-03-02 05:00","price":3}`+"\n")
	r.put("logs/b", `{"ts":"2026-03-02 06:00"}`+"\n")
	r.run(2)
	r.edit("from: price", "from: prise")
	r.put("logs/c", `{"ts":"2026-03-02 07:00","price":4}`+"\n")
	r.runFails(`no row of any log of ad has the field prise; the nearest that it has is "price"`, "costs was not refreshed")
	r.want("costs.txt", "period cost|02 00:00 3|")
	r.want("events.txt", "period n|02 00:00 3|")
	r.wantStates("costs", "stale")
	r.wantStates("events", "fresh")

	r.edit("from: prise}", "from: price}")
	r.run(2)
	r.remove("logs/a")
	r.remove("logs/c")
	r.edit("from: price}", "from: price}, later: text")
	r.run(2)
	r.want("costs.txt", "period cost|02 00:00 7|")
}

func TestDatasetIsNoFinerThanItsTimes(t *testing.T) {
	r := newRig(t, pipeline)
	r.put("logs/a.log", "2026-03-02\t1\t1\n")
	r.runFails("the column ts of ad has only dates")
	r.put("logs/a.log", "2026-03-02\t1\t1\n"+rows("02 05:10 1 2"))
	r.run(3)
	r.edit("ts: timestamp", "ts: date")
	r.runFails("datasets.hourly.every: the source's time, ts, is a date")
}

func TestRefreshInsideAStackTrace(t *testing.T) {
	r := newRig(t, `
sources: {app: {files: logs/**, format: regex, pattern: '^(?P<ts>2026[^|]*)\|(?P<message>.*)', multiline: true, time: ts, columns: {ts: timestamp, message: text}}}
datasets: {all: {from: app, every: day, sql: select message from app order by ts}}`)
	const log = "2026-03-02 05:00|one\r\n2026-03-02 05:01|failed\r\n at A\r\n\r\n at B\r\n2026-03-02 05:02|three\r\n"
	for end := len("2026-03-02 05:00|"); end <= len(log); end++ {
		r.put("logs/app.log", log[:end])
		_, err := r.try(aggregator.Options{})
		check(t, err)
	}
	r.put("logs/app.log.1", log)
	r.put("logs/app.log", "2026-03-02 05:03|four\n")
	r.run(1)
	r.want("all.txt", "period message|02 00:00 one|02 00:00 failed  at A   at B|02 00:00 three|02 00:00 four|")
}

func TestTooManyBadRowsFailTheRun(t *testing.T) {
	r := newRig(t, totals)
	bad := strings.Repeat("2026-03-02 05:00:00,c,n/a\n", 100)
	r.put("logs/a.log", logText("1-600")+bad)
	r.run(1)
	if got, _ := r.read("total/_partitions.tsv"); !strings.Contains(got, " fresh its logs have bad rows") {
		t.Errorf("got %s", got)
	}
	r.put("logs/a.log", logText("1-600")+bad+bad)
	r.put("logs/b.log", logText("601-601")+"x\ny\n")
	r.runFails("200 of the 800 rows of logs/a.log are bad", "2 of the 3 rows of logs/b.log")
	r.want("total.txt", "period cost|01 00:00 601|")
	r.wantStates("total", "incomplete")
	r.edit("time: ts", "time: ts, max_rejects: 70%")
	r.run(0)
	r.wantStates("total", "fresh")

	check(t, r.retract("logs/a.log"))
	r.put("logs/b.log", logText("601-603"))
	r.run(1)
	if got, _ := r.read("total/_partitions.tsv"); !strings.HasSuffix(got, " fresh |") {
		t.Errorf("got %s", got)
	}
}

const retried = `
sources: {ad: {files: logs/**, time: ts, columns: {ts: timestamp, id: text, cost: int}, unique: {key: id, within: 20m}}}
datasets:
  hourly: {from: ad, every: hour, sql: "select coalesce(sum(cost), 0) as cost from ad"}
  events: {from: ad, every: hour, sql: select count(*) as n from ad}`

func TestEventCountsOnceInAnyOrder(t *testing.T) {
	type event struct {
		minute, cost int
		id           string
	}
	for seed := range uint64(4) {
		r, random := newRig(t, retried), rand.New(rand.NewPCG(seed, 1))
		var events []event
		for log := range 8 {
			var text string
			for range 1 + random.IntN(5) {
				e := event{5 * random.IntN(48), 1 + random.IntN(1000), []string{"a", "b", "c", ""}[random.IntN(4)]}
				events, text = append(events, e), text+rows(fmt.Sprintf("02 %02d:%02d ID %d", e.minute/60, e.minute%60, e.cost))
				text = strings.Replace(text, "ID", e.id, 1)
			}
			r.put(fmt.Sprint("logs/", log), text)
			result, err := r.try(aggregator.Options{})
			check(t, err)
			r.wantPaths(result, map[engine.Path]int{engine.Repartitioned: result.Written}, 0)
			if random.IntN(2) == 0 {
				r.remove(fmt.Sprint("logs/", log))
			}

			sums, want := map[int]int{}, "period cost|"
			for _, e := range events {
				if sums[e.minute/60] += 0; e.id == "" || !slices.ContainsFunc(events, func(o event) bool {
					return o.id == e.id && o.minute >= e.minute-20 && (o.minute < e.minute || o.minute == e.minute && o.cost < e.cost)
				}) {
					sums[e.minute/60] += e.cost
				}
			}
			for hour := range 4 {
				if sum, hasRows := sums[hour]; hasRows {
					want += fmt.Sprintf("02 %02d:00 %d|", hour, sum)
				}
			}
			r.want("hourly.txt", want)
			r.wantQuery("select coalesce(sum(cost), 0) as cost from ad where ts >= '2026-03-02 02:00' and ts < '2026-03-02 03:00'", fmt.Sprintf("cost|%d|", sums[2]))
		}
	}
}

func TestRepeatsInALargePartition(t *testing.T) {
	r := newRig(t, strings.Split(retried, "\n  events:")[0])
	var log strings.Builder
	for i := range 260_000 {
		fmt.Fprintf(&log, "2026-03-02 05:%02d:00\te%d\t1\n2026-03-02 06:05:00\te%[2]d\t2\n", 44+i%2, i)
	}
	r.put("logs/a", log.String())
	r.wantPaths(r.run(2), map[engine.Path]int{engine.Full: 1, engine.Repartitioned: 1}, 0)
	r.want("hourly.txt", "period cost|02 05:00 260000|02 06:00 260000|")
}

func TestRetryAcrossAChangeOfClocks(t *testing.T) {
	r := newRig(t, "timezone: Europe/Oslo"+retried)
	var log string
	for i, change := range []time.Time{time.Date(2026, 3, 29, 1, 0, 0, 0, time.UTC), time.Date(2026, 10, 25, 1, 0, 0, 0, time.UTC)} {
		for id, apart := range []time.Duration{time.Minute, 15 * time.Minute} {
			log += fmt.Sprintf("%s\t%d%d\t1\n%s\t%[2]d%[3]d\t1\n", change.Add(-apart).Format(time.RFC3339), i, id, change.Add(apart).Format(time.RFC3339))
		}
	}
	r.put("logs/a", log)
	r.run(6)
	r.wantQuery("select sum(cost) as cost from hourly", "cost|6|")
	r.wantQuery("select sum(cost) as cost from ad", "cost|6|")
}

func TestUniqueIsAnEditLikeAnyOther(t *testing.T) {
	r := newRig(t, strings.Replace(retried, ", unique: {key: id, within: 20m}", "", 1))
	r.put("logs/a", rows("02 05:55 a 1", "02 06:05 a 1", "20 05:55 b 1", "20 06:05 b 1"))
	r.run(8)
	r.config = retried
	r.run(4)
	r.put("logs/late", rows("02 06:06 a 1"))
	r.run(2)
	r.want("hourly.txt", "period cost|02 05:00 1|02 06:00 2|20 05:00 1|20 06:00 0|")
	r.wantStates("hourly", "outdated", "outdated", "fresh", "fresh")

	r.put("logs/first", rows("20 05:40 b 5"))
	r.run(4)
	check(t, r.retract("logs/first"))
	r.want("hourly/2026/03/20.txt", "period cost|20 05:00 1|20 06:00 0|")
}

func TestMistakesInASource(t *testing.T) {
	for keys, cause := range map[string]string{
		"columns: {ts: {type: timestamp, form: t}}":                                       "line 1: write the column ts",
		"columns: {ts: timestamp}, format: regex":                                         "pattern: it needs a named group",
		"columns: {ts: timestamp}, multiline: true":                                       "are for format: regex",
		"columns: {ts: timestamp}, format: regex, pattern: '(?P<ts>.*)', multiline: true": "its column must be text",
		"columns: {ts: timestamp}, timezone: Mars":                                        "sources.ad.timezone",
		"columns: {ts: timestamp}, unique: {key: [id], within: 1h}":                       "sources.ad.unique",
		"columns: {ts: timestamp, id: int}, unique: {key: [id]}":                          "sources.ad.unique",
		"columns: {ts: timestamp}, max_rejects: 0.01":                                     "sources.ad.max_rejects",
	} {
		newRig(t, "sources: {ad: {files: logs/**, time: ts, "+keys+"}}").runFails(cause)
	}
}
