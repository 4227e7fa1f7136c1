package integration

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const historyConfig = `
root: %s
timezone: Europe/Berlin
sources: {ad: {files: logs/*.log, time: ts, columns: {ts: timestamp, customer: int, client: text, cost: int}}}
datasets:
  hourly: {from: ad, every: hour, sql: &sql "select customer, count(distinct client) as clients, sum(cost) as cost from ad group by all"}
  daily: {from: ad, every: day, sql: *sql}
  spend: {from: hourly, every: day, sql: select sum(cost) as cost from hourly}
  weekly: {from: spend, every: week, sql: select sum(cost) as cost from spend}
`

type event struct {
	at                     time.Time
	customer, client, cost int
}

type modelLog struct {
	name                     string
	events                   []event
	renamed, gone, retracted bool
}

func logText(events []event) (text string) {
	for _, e := range events {
		text += fmt.Sprintf("%s\t%d\tc%d\t%d\n", e.at.Format(time.RFC3339), e.customer, e.client, e.cost)
	}
	return text
}

// A snapshot is the events that each log gives one partition.
type snapshot map[*modelLog][]event

func (s snapshot) recount(period string) (rows []string) {
	clients, costs := map[int]map[int]bool{}, map[int]int{}
	for _, e := range slices.Concat(slices.Collect(maps.Values(s))...) {
		if clients[e.customer] == nil {
			clients[e.customer] = map[int]bool{}
		}
		clients[e.customer][e.client], costs[e.customer] = true, costs[e.customer]+e.cost
	}
	for customer, cost := range costs {
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d\t%d", period, customer, len(clients[customer]), cost))
	}
	return slices.Sorted(slices.Values(rows))
}

// A history does things to a real share, and knows what its reports must then say.
type history struct {
	*testing.T
	random       *rand.Rand
	server       *process
	root, config string
	zone         *time.Location
	logs         []*modelLog
	served       map[string]map[string]snapshot // by dataset and period
	lastRun      time.Duration
	seen         map[string]int
}

var periodLayouts = map[string]string{"hourly": "2006-01-02 15:00:00", "daily": "2006-01-02 00:00:00"}

// newEvents come in any order, around the hour that repeats and the start of the next week.
func (h *history) newEvents() (events []event) {
	start := time.Date(2026, 10, 25, []int{0, 0, 21}[h.random.IntN(3)], 0, 0, 0, time.UTC)
	for range 1 + h.random.IntN(12) {
		events = append(events, event{start.Add(time.Duration(h.random.IntN(3*3600)) * time.Second), h.random.IntN(2), h.random.IntN(20), 1 + h.random.IntN(1e9)})
	}
	return events
}

func (h *history) send(method, name, body string, headers ...string) {
	if status, reply, err := h.server.try(method, name, body, headers...); err != nil || status >= 300 {
		h.Fatalf("%s %s: %d %s %v", method, name, status, reply, err)
	}
}

func (h *history) upload() {
	log := &modelLog{name: fmt.Sprintf("logs/%x.log", h.random.Uint64()), events: h.newEvents()}
	if len(h.logs) > 0 && h.random.IntN(8) == 0 && !h.logs[0].gone && !h.logs[0].retracted {
		// The same rows in another log count again. With none of its own beside them, they could be rows that have moved.
		for _, e := range h.logs[0].events {
			log.events = append(log.events, e, event{e.at, e.customer, e.client, 1 + h.random.IntN(1e9)})
		}
	}
	h.logs = append(h.logs, log)
	h.send(http.MethodPut, log.name, logText(log.events))
}

func (h *history) step() {
	log := h.logs[h.random.IntN(len(h.logs))]
	action := []string{"upload", "upload", "upload", "upload again", "append", "append", "rename", "pack", "delete", "retract"}[h.random.IntN(10)]
	switch {
	case action == "upload" || log.retracted:
		h.upload()
		action, log = "upload", h.logs[len(h.logs)-1]
	case log.gone && action == "retract" && !log.renamed && h.isServed(log):
		action, log.retracted = "retract what is gone", true
		h.command(false, "retract", log.name)
	case log.gone:
		action, log.gone = "restore", false
		h.send(http.MethodPut, log.name, logText(log.events))
	case action == "upload again":
		h.send(http.MethodPut, log.name, logText(log.events))
	case action == "append":
		more := h.newEvents()
		log.events = append(log.events, more...)
		h.send(http.MethodPatch, log.name, logText(more), "X-Update-Range", "append")
	case action == "rename":
		for _, suffix := range []string{".seq", ""} {
			if h.isStored(log.name + suffix) {
				h.send("MOVE", log.name+suffix, "", "Destination", h.server.url+"/"+log.name+".1.log"+suffix)
			}
		}
		log.name, log.renamed = log.name+".1.log", true
	case action == "pack" && h.isStored(log.name):
		output(h, seqdav(h, "pack", filepath.Join(h.root, log.name)))
	case action == "delete":
		for _, name := range []string{log.name + ".seq", log.name} {
			if log.gone = true; h.isStored(name) {
				h.send(http.MethodDelete, name, "")
			}
		}
	case action == "retract":
		if h.random.IntN(2) == 0 {
			h.command(true, "retract", log.name)
		}
		log.retracted = true
		h.command(false, "retract", log.name)
	}
	h.seen[action]++
	h.Log(action, log.name)
}

func (h *history) isStored(name string) bool {
	_, err := os.Stat(filepath.Join(h.root, name))
	return err == nil
}

func (h *history) isServed(log *modelLog) bool {
	for _, partitions := range h.served {
		for _, s := range partitions {
			if len(s[log]) > 0 {
				return true
			}
		}
	}
	return false
}

// command runs seqdav, or kills it on the way, and then holds the reports to the model.
func (h *history) command(kill bool, args ...string) {
	h.Log(args, "kill:", kill)
	cmds := []*exec.Cmd{seqdav(h, append(args, "--config", h.config)...)}
	if args[0] == "run" && h.random.IntN(4) == 0 {
		cmds, h.seen["two runs"] = append(cmds, seqdav(h, "run", "--config", h.config)), h.seen["two runs"]+1
	}
	var said strings.Builder
	cmds[0].Stderr = &said
	began := time.Now()
	for _, cmd := range cmds {
		check(h, cmd.Start())
		if kill {
			defer time.AfterFunc(h.lastRun/2+time.Duration(h.random.Int64N(1+int64(h.lastRun))), func() { _ = cmd.Process.Kill() }).Stop()
		}
	}
	var failure error
	for _, cmd := range slices.Backward(cmds) {
		failure = cmd.Wait()
	}
	if !kill {
		h.lastRun = time.Since(began) / time.Duration(len(cmds))
	} else if !cmds[0].ProcessState.Exited() {
		h.seen["kill"]++
	}
	if kill && args[0] == "retract" {
		return // the command is repeated before anything else happens
	}
	if waiting := h.checkReports(kill); !kill && (waiting != (failure != nil) || waiting && !strings.Contains(said.String(), "frozen")) {
		h.Fatalf("rows wait: %t, but it ended with %v: %s", waiting, failure, &said)
	}
}

func (h *history) report(dataset string) map[string][]string {
	status, text, err := h.server.try(http.MethodGet, "reports/"+dataset+".txt", "")
	if err != nil || status != http.StatusOK && status != http.StatusNotFound {
		h.Fatalf("%s: %d %s %v", dataset, status, text, err)
	}
	byPeriod := map[string][]string{}
	for _, row := range slices.Sorted(strings.Lines(string(text))) {
		if period, _, _ := strings.Cut(row, "\t"); status == http.StatusOK && period != "period" {
			byPeriod[period] = append(byPeriod[period], strings.TrimSuffix(row, "\n"))
		}
	}
	return byPeriod
}

// checkReports reports whether a change waits for a frozen partition. After a kill, a partition may be as it was.
func (h *history) checkReports(killed bool) (waiting bool) {
	for dataset, layout := range periodLayouts {
		now, got := map[string]snapshot{}, h.report(dataset)
		for _, log := range h.logs {
			for _, e := range log.events {
				period := e.at.In(h.zone).Format(layout)
				if now[period] == nil {
					now[period] = snapshot{}
				}
				if !log.gone && !log.retracted {
					now[period][log] = append(now[period][log], e)
				}
			}
		}
		for period, fresh := range now {
			before, frozen, changed := h.served[dataset][period], false, false
			for log := range before {
				frozen, changed = frozen || log.gone && !log.retracted, changed || log.retracted
			}
			for log, events := range fresh {
				changed = changed || len(events) != len(before[log])
			}
			switch {
			case !frozen && slices.Equal(got[period], fresh.recount(period)):
				h.served[dataset][period] = fresh
			case (frozen || killed) && slices.Equal(got[period], before.recount(period)):
				waiting = waiting || frozen && changed
				h.seen[map[bool]string{true: "frozen", false: "cut short"}[frozen]]++
			default:
				h.Fatalf("%s of %s (frozen: %t) is\n%q, but was\n%q and the logs have\n%q", period, dataset, frozen, got[period], before.recount(period), fresh.recount(period))
			}
			delete(got, period)
		}
		if len(got) > 0 {
			h.Fatalf("%s has rows from nowhere: %v", dataset, got)
		}
	}
	if !killed {
		h.checkWeeks()
	}
	return waiting
}

// checkWeeks holds the end of a chain to the hours that are served.
func (h *history) checkWeeks() {
	costs, got := map[string]int{}, h.report("weekly")
	for period, s := range h.served["hourly"] {
		for _, e := range slices.Concat(slices.Collect(maps.Values(s))...) {
			costs[map[bool]string{true: "2026-10-19 00:00:00", false: "2026-10-26 00:00:00"}[period < "2026-10-26"]] += e.cost
		}
	}
	for week, rows := range got {
		if want := week + "\t" + strings.TrimPrefix(fmt.Sprint(costs[week]), "0"); !slices.Equal(rows, []string{want}) {
			h.Fatalf("the week is %q, want %q", rows, want)
		}
		delete(costs, week)
	}
	if len(costs) > 0 {
		h.Fatalf("weeks are missing: %v", costs)
	}
}

// TestRandomHistories takes the number of seeds from SEQDAV_HISTORIES.
func TestRandomHistories(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	check(t, err)
	seeds, seen := 3, map[string]int{}
	_, _ = fmt.Sscan(os.Getenv("SEQDAV_HISTORIES"), &seeds)
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			h := &history{T: t, random: rand.New(rand.NewPCG(uint64(seed), 5)), root: t.TempDir(), zone: zone, seen: seen}
			h.served = map[string]map[string]snapshot{"hourly": {}, "daily": {}}
			h.config, h.server = configFile(t, historyConfig, h.root), serve(t, h.root)
			h.send("MKCOL", "logs", "")
			h.upload()
			for range 40 {
				h.command(h.lastRun > 0 && h.random.IntN(3) == 0, "run")
				for range 1 + h.random.IntN(3) {
					h.step()
				}
				if h.random.IntN(10) == 0 {
					check(t, os.RemoveAll(filepath.Join(filepath.Dir(h.config), "state")))
				}
			}
			h.command(false, "run")
		})
	}
	t.Log(seen)
	for _, kind := range []string{"upload again", "append", "rename", "pack", "delete", "restore", "retract", "frozen", "kill", "two runs"} {
		if seen[kind] == 0 {
			t.Errorf("no history had a case of %q", kind)
		}
	}
}
