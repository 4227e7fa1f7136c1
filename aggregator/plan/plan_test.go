package plan_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/plan"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
)

func march(day int) time.Time { return time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC) }

func days(first, last int) table.Span { return table.Span{From: march(first), To: march(last + 1)} }

func rows(count int64) table.Checksum { return table.Checksum{Rows: count, Digest: uint64(7 * count)} }

func dataset(name, every string) *spec.Dataset {
	grain, _ := table.FindGrain(every)
	return &spec.Dataset{Name: name, Dir: spec.DatasetDir(name), Grain: grain, Zone: time.UTC, Restate: 7 * 24 * time.Hour}
}

// A world is a daily dataset that has been built for March 1 and 20, of 100 rows each.
type world struct {
	plan.Facts
	source   *plan.Source
	old, new *catalog.Partition
}

func newWorld() *world {
	ledger := catalog.LedgerVersion{ID: "l", Sequence: 5}
	w := &world{source: &plan.Source{Name: "ad", Ledger: ledger, Committed: 5}}
	w.Facts = plan.Facts{
		Dataset: dataset("daily", "day"), Sources: []*plan.Source{w.source}, Definitions: []string{"today's"}, Merging: engine.NeedsResult,
		Request: plan.Request{Span: table.AllTime}, Now: march(25),
	}
	for _, day := range []int{1, 20} {
		w.source.Slots = append(w.source.Slots, plan.Slot{Start: march(day), All: rows(100)})
		w.Stored = append(w.Stored, &catalog.Partition{Dir: fmt.Sprintf("reports/daily/2026/03/%02d", day), Current: &catalog.Revision{
			Number: 1, Every: "day", Timezone: "UTC", Definition: "today's", Input: rows(100), Output: rows(1), Ledgers: []catalog.LedgerVersion{ledger},
		}})
	}
	w.old, w.new = w.Stored[0], w.Stored[1]
	return w
}

func (w *world) lateRow()  { w.source.Slots[0].All = rows(101) }
func (w *world) loseRows() { w.source.Slots[0].Lost = rows(50) }
func (w *world) edit()     { w.Definitions = []string{"edited"} }
func (w *world) rebuild(acceptLoss bool) {
	w.Request = plan.Request{Span: days(1, 1), Rebuild: true, AcceptLoss: acceptLoss}
}

// asFormat1 has the old partition built from two logs, of which the ledger has some.
func (w *world) asFormat1(now ...catalog.Input) {
	w.old.Current.Ledgers, w.source.Slots[0].All = nil, catalog.Total(now)
	w.BuiltFrom = map[string][]catalog.Input{w.old.Dir: {log("a", 60), log("b", 40)}}
	w.source.Logs = func(table.Span) []catalog.Input { return now }
}

func log(name string, count int64) catalog.Input {
	return catalog.Input{Name: name, Checksum: rows(count), FirstRow: uint64(name[0]), Log: uint64(name[0])}
}

// describe gives each partition's state, how it is to be built, and ! if it fails the run.
func describe(p *plan.Plan) string {
	var all []string
	for _, partition := range p.Partitions {
		text := string(partition.Status.State)
		switch task := partition.Task; {
		case partition.FailsRun:
			text += "!"
		case task == nil:
		case task.MustMerge:
			text += ":must merge"
		case task.Merging != engine.Unmergeable:
			text += ":merge " + task.Definition
		default:
			text += ":build " + task.Definition
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}

func TestPlan(t *testing.T) {
	for _, c := range []struct {
		name           string
		change         func(*world)
		daily, monthly string // the second is how a month stands once the days have been built
	}{
		{"nothing", func(*world) {}, "fresh, fresh", "fresh"},
		{"a late row", (*world).lateRow, "stale:merge today's, fresh", "fresh"},
		{"many late rows", func(w *world) { w.source.Slots[0].All = rows(200) }, "stale:build today's, fresh", "fresh"},
		{"a retraction", func(w *world) { w.source.Slots = w.source.Slots[1:] }, "stale:build today's, fresh", "fresh"},
		{"a new day", func(w *world) { w.source.Slots = append(w.source.Slots, plan.Slot{Start: march(21), All: rows(1)}) }, "fresh, fresh, stale:build today's", "fresh"},
		{"a narrow run", func(w *world) { w.lateRow(); w.Request.Span = days(20, 20) }, "stale, fresh", "incomplete"},
		{"an edit", (*world).edit, "outdated, stale:build edited", "fresh"},
		{"an edit, before the newest day has begun", func(w *world) { w.edit(); w.Now = march(10) }, "stale:build edited, stale:build edited", "fresh"},
		{"the other engine's SQL", func(w *world) { w.Definitions = []string{"spark's", "today's"} }, "fresh, fresh", "fresh"},
		{"a late row after an edit", func(w *world) {
			w.edit()
			w.lateRow()
			w.Earlier = map[string]plan.Definition{"today's": {IsKept: true}}
		}, "stale:build today's, stale:build edited", "fresh"},
		{"the same, with the old SQL gone", func(w *world) {
			w.edit()
			w.lateRow()
			w.Earlier = map[string]plan.Definition{"today's": {}}
		}, "frozen!, stale:build edited", "incomplete"},
		{"a rebuild after an edit", func(w *world) { w.edit(); w.rebuild(false) }, "stale:build edited, stale", "incomplete"},
		{"lost rows", (*world).loseRows, "frozen, fresh", "fresh"},
		{"lost rows and a late one", func(w *world) { w.loseRows(); w.lateRow() }, "stale:must merge, fresh", "fresh"},
		{"the same for a distinct count", func(w *world) { w.loseRows(); w.lateRow(); w.Merging = engine.NeedsOldRows }, "frozen!, fresh", "incomplete"},
		{"the same for a table", func(w *world) { w.loseRows(); w.lateRow(); w.source.IsTable = true }, "frozen!, fresh", "incomplete"},
		{"lost rows and a rebuild", func(w *world) { w.loseRows(); w.rebuild(false) }, "frozen!, fresh", "fresh"},
		{"their loss is accepted", func(w *world) { w.loseRows(); w.rebuild(true) }, "stale:build today's, fresh", "fresh"},
		{"a new dataset, whose first rows are lost", func(w *world) { w.loseRows(); w.Stored = nil }, "stale:build today's", "incomplete"},
		{"a rollback", func(w *world) { w.lateRow(); w.old.Current.Held = true }, "held, fresh", "incomplete"},
		{"a failure stands", func(w *world) { w.lateRow(); w.old.Status.State, w.Request = catalog.Failed, plan.Request{} }, "failed, fresh", "incomplete"},
		{"a damaged part", func(w *world) { w.old.Damage = "cut" }, "stale:build today's, fresh", "fresh"},
		{"a quarantined log", func(w *world) { w.source.Gaps = []plan.Gap{{Spans: []table.Span{days(1, 1)}, Reason: "q"}} }, "incomplete, fresh", "incomplete"},
		{"one of unknown times", func(w *world) { w.source.Gaps = []plan.Gap{{Unknown: true, Reason: "q"}} }, "fresh, incomplete", "incomplete"},
		{"one of a day with no rows", func(w *world) { w.source.Gaps = []plan.Gap{{Spans: []table.Span{days(5, 5)}, Reason: "q"}} }, "fresh, incomplete", "incomplete"},
		{"a broken lookup", func(w *world) { w.lateRow(); w.Err, w.Definitions = errors.New("lookup"), nil }, "stale, incomplete", "incomplete"},
		{"a source that cannot be read", func(w *world) { w.Err, w.Sources[0] = errors.New("down"), nil }, "fresh, incomplete", "incomplete"},
		{"another ledger", func(w *world) { w.lateRow(); w.source.Ledger.ID = "other" }, "frozen!, fresh", "incomplete"},
		{"one that has vouched", func(w *world) { w.lateRow(); w.source.Ledger.ID, w.source.Vouched = "other", []uint64{700} }, "stale:merge today's, fresh", "fresh"},
		{"an older ledger", func(w *world) { w.lateRow(); w.source.Committed = 4 }, "frozen!, fresh", "incomplete"},
		{"format 1, and a log has grown", func(w *world) { w.asFormat1(log("a", 61), log("b", 40)) }, "stale:merge today's, fresh", "fresh"},
		{"format 1, and a log is gone", func(w *world) { w.asFormat1(log("a", 60)) }, "frozen, fresh", "fresh"},
		{"format 1, and another has come", func(w *world) { w.asFormat1(log("a", 60), log("c", 90)) }, "frozen!, fresh", "incomplete"},
	} {
		w := newWorld()
		c.change(w)
		daily := plan.Dataset(w.Facts)
		if got := describe(daily); got != c.daily || daily.NeedsBuiltFrom != nil || daily.NeedsEarlier != nil {
			t.Errorf("%s: the days are %s, want %s", c.name, got, c.daily)
		}
		for _, p := range daily.Partitions {
			if p.Status.State != catalog.Fresh && p.Status.Reason == "" && p.Status.State != catalog.Failed {
				t.Errorf("%s: %s is %s for no reason", c.name, p.Dir, p.Status.State)
			}
			if p.Task != nil {
				p.Current = &catalog.Revision{Output: rows(2)}
				p.Built()
			}
		}
		built := &catalog.Partition{Dir: "reports/monthly/2026/03", Current: &catalog.Revision{Every: "month", Timezone: "UTC", Definition: "m"}}
		month := plan.Dataset(plan.Facts{
			Dataset: dataset("monthly", "month"), Stored: []*catalog.Partition{built}, Upstream: []*plan.Plan{daily}, Definitions: []string{"m"},
			BuiltFrom: map[string][]catalog.Input{built.Dir: nil}, Request: plan.Request{Span: table.AllTime}, Now: march(25),
		}).Partitions[0]
		if month.Task != nil {
			month.Built()
		} else if month.Status.State == catalog.Stale {
			month.Status = month.Next
		}
		if string(month.Status.State) != c.monthly {
			t.Errorf("%s: the month is %+v, want %s", c.name, month.Status, c.monthly)
		}
	}
}
