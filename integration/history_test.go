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
	"sync"
	"testing"
	"time"
)

const historyConfig = `
root: %s
timezone: Europe/Berlin
sources: {ad: {files: logs/**/*.log, time: ts, columns: {ts: timestamp, customer: int, client: text, cost: int}}}
datasets:
  hourly: {from: ad, every: hour, sql: &sql "select customer, count(distinct client) as clients, sum(cost) as cost from ad group by all"}
  daily: {from: ad, every: day, sql: *sql}
  spend: {from: hourly, every: day, sql: select sum(cost) as cost from hourly}
  weekly: {from: spend, every: week, sql: select sum(cost) as cost from spend}
`

// A history does things to a real share, and holds its reports to a recount of the model's logs.
type history struct {
	*testing.T
	random       *rand.Rand
	server       *process
	root, config string
	zone         *time.Location
	logs         []*modelLog
	names        int
	stray        string // a copy in another folder, which is quarantined
	settled      bool   // a whole run has seen the logs as they are
	served       map[string]map[string][]string
	lastRun      time.Duration
	seen         map[string]int
}

// periods are by dataset, and give the folder of the partition that a time is in.
var periods = map[string]func(time.Time) string{
	"hourly": func(t time.Time) string { return t.Format("2006/01/02/15") },
	"daily":  func(t time.Time) string { return t.Format("2006/01/02") },
	"weekly": func(t time.Time) string { return t.AddDate(0, 0, -int(t.Weekday()+6)%7).Format("2006/01/02") },
}

// recount returns a dataset's rows, less the period, by partition.
func (h *history) recount(dataset string) map[string][]string {
	type group struct {
		period   string
		customer int
	}
	clients, costs := map[group]map[int]bool{}, map[group]int{}
	for _, log := range h.logs {
		for _, e := range log.counted() {
			g := group{periods[dataset](e.at.In(h.zone)), e.customer}
			if dataset == "weekly" {
				g.customer = 0
			}
			if clients[g] == nil {
				clients[g] = map[int]bool{}
			}
			clients[g][e.client], costs[g] = true, costs[g]+e.cost
		}
	}
	rows := map[string][]string{}
	for g, cost := range costs {
		row := fmt.Sprintf("%d\t%d\t%d", g.customer, len(clients[g]), cost)
		if dataset == "weekly" {
			row = fmt.Sprint(cost)
		}
		rows[g.period] = append(rows[g.period], row)
		slices.Sort(rows[g.period])
	}
	return rows
}

func (h *history) lines(name string) (lines [][]string) {
	status, text, err := h.server.try(http.MethodGet, "reports/"+name, "")
	if err != nil || status != http.StatusOK && status != http.StatusNotFound {
		h.Fatalf("%s: %d %s %v", name, status, text, err)
	}
	for _, line := range slices.Collect(strings.Lines(string(text)))[1:] {
		lines = append(lines, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return lines
}

// report returns what recount does. A sum of no rows is none.
func (h *history) report(dataset string) map[string][]string {
	rows := map[string][]string{}
	for _, fields := range h.lines(dataset + ".txt") {
		start, err := time.Parse(time.DateTime, fields[0])
		if check(h, err); fields[1] != "" {
			period := periods[dataset](start)
			rows[period] = append(rows[period], strings.Join(fields[1:], "\t"))
			slices.Sort(rows[period])
		}
	}
	return rows
}

// known changes once a run has made known anything that it has found.
func (h *history) known() string {
	ledger, _ := os.ReadFile(filepath.Join(h.root, "reports/_sources/ad/ledger"))
	return fmt.Sprint(string(ledger), h.lines("hourly/_partitions.tsv"), h.lines("weekly/_partitions.tsv"))
}

// checkReports is told if the run came to its end and, if not, whether it had made known what it had found.
func (h *history) checkReports(ended, madeKnown bool) {
	for dataset := range periods {
		want, got, states := h.recount(dataset), h.report(dataset), map[string]string{}
		for _, fields := range h.lines(dataset + "/_partitions.tsv") {
			states[strings.TrimSuffix(strings.TrimPrefix(fields[0], "reports/"+dataset+"/"), ".txt")] = fields[4]
		}
		for _, period := range slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(states))) {
			switch state, isRight := states[period], slices.Equal(got[period], want[period]); {
			case isRight && (!ended || state == "fresh" || h.stray != "" && state == "incomplete"):
			case isRight || ended || !slices.Equal(got[period], h.served[dataset][period]):
				h.Fatalf("%s of %s is %s with\n%q, but had\n%q and the logs have\n%q", period, dataset, state, got[period], h.served[dataset][period], want[period])
			case madeKnown && (state == "fresh" || state == ""):
				h.Fatalf("%s of %s is %q with\n%q, but the logs have\n%q", period, dataset, state, got[period], want[period])
			case madeKnown:
				h.seen["cut short"]++
			}
		}
		h.served[dataset] = got
	}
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
	before, began := h.known(), time.Now()
	for _, cmd := range cmds {
		check(h, cmd.Start())
		if kill {
			defer time.AfterFunc(time.Duration(h.random.Int64N(1+int64(h.lastRun))), func() { _ = cmd.Process.Kill() }).Stop()
		}
	}
	var failure error
	for _, cmd := range slices.Backward(cmds) {
		failure = cmd.Wait()
	}
	if h.settled = cmds[0].ProcessState.Exited(); !h.settled {
		h.seen["kill"]++
	} else if !kill {
		h.lastRun = time.Since(began) / time.Duration(len(cmds))
	}
	if h.settled && (failure != nil) != (h.stray != "") || failure != nil && h.settled && !strings.Contains(said.String(), h.stray+" is quarantined") {
		h.Fatalf("it ended with %v: %s", failure, &said)
	}
	if h.settled || args[0] == "run" { // another command is repeated before anything else happens
		h.checkReports(h.settled, h.known() != before)
	}
}

// TestRandomHistories takes the number of seeds from SEQDAV_HISTORIES.
func TestRandomHistories(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	check(t, err)
	seeds, seen := 8, map[string]int{}
	var mu sync.Mutex
	_, _ = fmt.Sscan(os.Getenv("SEQDAV_HISTORIES"), &seeds)
	t.Run("seed", func(t *testing.T) {
		for seed := range seeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				h := &history{T: t, random: rand.New(rand.NewPCG(uint64(seed), 5)), root: t.TempDir(), zone: zone, seen: map[string]int{}, served: map[string]map[string][]string{}}
				h.play()
				mu.Lock()
				defer mu.Unlock()
				for kind, count := range h.seen {
					seen[kind] += count
				}
			})
		}
	})
	t.Log(seen)
	for _, kind := range append(slices.Collect(maps.Keys(actions)), "kill", "two runs", "lost state") {
		if seen[kind] == 0 {
			t.Errorf("no history had a case of %q", kind)
		}
	}
}

func (h *history) play() {
	check(h, os.MkdirAll(filepath.Join(h.root, "logs/elsewhere"), 0o700))
	h.config, h.server = configFile(h, historyConfig, h.root), serve(h, h.root)
	h.upload(h.newName())
	for range 20 {
		h.command(h.lastRun > 0 && h.random.IntN(3) == 0, "run")
		if h.stray != "" {
			h.send(http.MethodDelete, h.stray, "")
			h.stray = ""
		}
		for steps := 1 + h.random.IntN(4); steps > 0 && h.stray == ""; steps-- {
			h.step()
		}
		if h.random.IntN(10) == 0 {
			check(h, os.RemoveAll(filepath.Join(filepath.Dir(h.config), "state")))
			h.seen["lost state"]++
		}
	}
	h.command(false, "run")
}
