//go:build cgo

package aggregator_test

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/fs/storetest"
)

func (r *rig) retract(name string) error {
	_, _, err := r.aggregator().Retract(r.t.Context(), name, nil)
	return err
}

func (r *rig) accept(name string) error {
	_, _, err := r.aggregator().Accept(r.t.Context(), name, nil)
	return err
}

func (r *rig) wantError(err error, cause string) {
	r.t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		r.t.Fatalf("got %v, want an error about %s", err, cause)
	}
}

func TestRetract(t *testing.T) {
	r := newRig(t, pipeline)
	bad := rows("02 05:10 1 10", "02 06:10 1 20", "02 06:11 1 x")
	r.put("logs/a.log", rows("02 05:10 1 1"))
	r.put("logs/old.log", bad)
	r.put("logs/copy.log", bad)
	r.run(3)
	r.rename("logs/old.log", "logs/bad.log")
	r.put("logs/bad.log.gz", storetest.Gzip(t, bad))
	check(t, r.retract("/logs/bad.log"))
	r.want("daily.txt", dailyHeader+"02 00:00 Acme 31|")
	storetest.WantNames(t, r.stored, "logs", "a.log", "copy.log")
	storetest.WantFile(t, r.stored, "reports/_retracted/000001/logs/bad.log", bad)

	// A retraction is used up: it does not excuse the loss of the same rows later.
	r.remove("logs/copy.log")
	r.run(0)
	r.want("daily.txt", dailyHeader+"02 00:00 Acme 31|")
	check(t, r.retract("logs/copy.log"))
	r.want("hourly.txt", "period customer_id cost|02 05:00 1 1|")
	r.wantError(r.retract("customers.tsv"), "not a log")
	r.wantError(r.retract("logs/none.log"), "not a log")
}

func TestRetractLosesNoOtherLog(t *testing.T) {
	r := newRig(t, pipeline)
	// Three logs have had one name, and all have since been deleted.
	for _, row := range []string{"01 05:10 1 1", "02 05:10 1 10", "02 05:20 1 100"} {
		r.put("logs/app.log", rows(row))
		r.run(2)
	}
	r.remove("logs")
	r.wantError(r.retract("logs/app.log"), "3 logs that are gone")
	r.put("logs/app.log", rows("02 05:20 1 100"))
	for range 2 {
		check(t, r.retract("logs/app.log"))
		r.want("daily.txt", dailyHeader+"01 00:00 Acme 1|02 00:00 Acme 10|")
	}
}

// A file that is quarantined has given no rows, so to retract it takes none.
func TestRetractOfAnEditKeepsTheOldRows(t *testing.T) {
	r := newRig(t, pipeline)
	r.put("logs/app.log", rows("02 05:10 1 1"))
	r.run(2)
	r.put("logs/app.log", rows("02 05:10 1 5"))
	for range 2 {
		check(t, r.retract("logs/app.log"))
		r.want("daily.txt", dailyHeader+"02 00:00 Acme 1|")
	}
	r.put("logs/app.log", "")
	check(t, r.accept("logs/app.log"))
	r.want("daily.txt", dailyHeader)
	r.wantError(r.accept("logs/app.log"), "not a file that waits")
}

func TestRetractRemovesTheRowsFromSegments(t *testing.T) {
	r := newRig(t, pipeline+"cores: 1")
	r.put("logs/a.log", rows("02 05:10 1 1"))
	r.put("logs/b.log", rows("02 05:10 1 10"))
	r.run(2)
	check(t, r.retract("logs/b.log"))
	db, err := sql.Open("duckdb", "")
	check(t, err)
	defer db.Close()
	var total int
	if err := db.QueryRow(fmt.Sprintf("select sum(c2) from '%s/reports/_sources/ad/segments/*.parquet'", r.dir)).Scan(&total); err != nil || total != 1 {
		t.Errorf("the segments have a cost of %d, %v", total, err)
	}
}

func TestRetractALaterLogOfTheSameName(t *testing.T) {
	r := newRig(t, pipeline)
	r.put("logs/a.log", rows("02 05:10 1 1"))
	for _, cost := range []string{"10", "100"} {
		r.put("logs/app.log", rows("02 05:20 1 "+cost))
		r.run(2)
		r.remove("logs/app.log")
		check(t, r.retract("logs/app.log"))
		r.want("daily.txt", dailyHeader+"02 00:00 Acme 1|")
	}
}

func TestRetractThatFailsAtAnyStepCanBeRepeated(t *testing.T) {
	for name, unseen := range map[string]string{
		"moved": "mv b.log bad.log", "joined": "put bad.log 21-60; rm b.log; rm c.log; put d.log 61-80", "by the name of a copy": "mv b.log bad.log.1; run; put bad.log 21-30",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for step, finished := int64(1), false; !finished; step++ {
				r := newRig(t, totals)
				r.play("put a.log 1-20; put b.log 21-40; put c.log 41-60; run; " + unseen)
				var operations atomic.Int64
				r.fault = func(op, _ string) error {
					if isWrite := op == "create" || op == "rename" || op == "remove"; isWrite && operations.Add(1) >= step {
						return errors.New("the store is down")
					}
					return nil
				}
				_ = r.retract("logs/bad.log")
				finished, r.fault = operations.Load() < step, nil
				check(t, r.retract("logs/bad.log"))
				r.want("total.txt", "period cost|01 00:00 40|")
			}
		})
	}
}

func TestRollbackHoldsUntilItIsReleased(t *testing.T) {
	const partition = "reports/hourly/2026/03/02/05.txt"
	r := newRig(t, pipeline)
	for _, cost := range []string{"1", "10", "100"} {
		r.put("logs/"+cost+".log", rows("02 05:10 1 "+cost))
		r.run(2)
	}
	before := storetest.Stat(t, r.tree, partition)
	for _, want := range []string{"11", "1"} {
		_, err := r.aggregator().Rollback(t.Context(), partition, 0)
		check(t, err)
		r.run(1)
		r.want("daily.txt", dailyHeader+"02 00:00 Acme "+want+"|")
	}
	if after := storetest.Stat(t, r.tree, partition); after.ModTime.Unix() <= before.ModTime.Unix() {
		t.Errorf("the date went from %v to %v", before.ModTime, after.ModTime)
	}
	r.put("logs/late.log", rows("02 05:10 1 1000"))
	if _, ok := r.run(0).Counted("logs/late.log"); ok {
		t.Error("a log could expire whose rows wait")
	}
	r.runWith(aggregator.Options{From: "2026-03-02 05:00", To: "2026-03-02 06:00", Rebuild: true, Datasets: []string{"hourly"}}, 0)
	r.wantStates("hourly", "held")
	r.wantError(r.retract("logs/10.log"), "until it is released")

	check(t, r.aggregator().Release(t.Context(), "hourly/2026/03/02/05"))
	r.run(2)
	r.want("daily.txt", dailyHeader+"02 00:00 Acme 1101|")
	r.wantError(r.aggregator().Release(t.Context(), partition), "not held")
	_, err := r.aggregator().Rollback(t.Context(), partition, 99)
	r.wantError(err, "those that are kept are [1 2 3 4 5 6 7]")
	_, err = r.aggregator().Rollback(t.Context(), "hourly/2026/03", 0)
	r.wantError(err, "not a partition")
}

func TestMissingOutputIsBuiltAgain(t *testing.T) {
	r := newRig(t, pipeline)
	r.put("logs/a.log", rows("02 05:10 1 1", "02 06:10 1 10", "02 07:10 1 100"))
	r.run(4)
	r.remove("reports/hourly/2026/03/02/05")
	r.remove("reports/hourly/2026/03/02/06/r000001/_SUCCESS")
	r.remove("reports/hourly/2026/03/02/07/r000001/part-00000.txt.seq")
	r.run(3)
	r.want("hourly.txt", "period customer_id cost|02 05:00 1 1|02 06:00 1 10|02 07:00 1 100|")
}

func TestBackfillGoesNewestFirst(t *testing.T) {
	r := newRig(t, pipeline+"cores: 1")
	r.put("logs/a.log", rows("01 05:10 1 1", "02 05:10 1 1", "03 05:10 1 1", "04 05:10 1 1"))
	var order []string
	r.fault = func(op, name string) error {
		if day, ok := strings.CutPrefix(name, "reports/hourly/2026/03/"); ok && op == "create" && strings.HasSuffix(name, "_SUCCESS") {
			order = append(order, day[:2])
		}
		return nil
	}
	if r.runWith(aggregator.Options{From: "2026-03-01", To: "2026-03-04"}, 6); strings.Join(order, " ") != "03 02 01" {
		t.Errorf("the days were built in the order %v", order)
	}
}
