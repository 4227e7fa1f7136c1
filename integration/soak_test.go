package integration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const soakConfig = `
root: %s
refresh: %s
log: {file: true}
rules: [{path: "**", create_parents: true}, {path: logs/**, pack_after: %s}]
sources: {ad: {files: logs/**/*.log, time: ts, columns: {ts: timestamp, customer: int, cost: int, serial: int}}}
datasets:
  hourly: {from: ad, every: hour, sql: "select customer, count(*) as events, sum(cost) as cost, sum(serial) as serials from ad group by all"}
  daily: {from: hourly, every: day, sql: "select customer, sum(events) as events, sum(cost) as cost, sum(serials) as serials from hourly group by all"}
`

// A soakPlan is the size of a soak.
type soakPlan struct {
	program                  string
	tenants                  int
	pace, refresh, packAfter time.Duration
}

// A soak keeps a real server under mixed load while a test does it harm, and then checks all that it holds.
type soak struct {
	*testing.T
	soakPlan
	random                    *rand.Rand
	root, state, temp, config string
	server                    atomic.Pointer[process]
	isDown                    atomic.Bool
	idle                      map[string]float64 // the runtime's counts before any load

	all     []*tenant
	working sync.WaitGroup
	dismiss context.CancelFunc
	// excused says which refusals the harm explains.
	excused func(method string, status int) bool

	turns, events, refused, unanswered atomic.Int64
}

func newSoak(t *testing.T, plan soakPlan) *soak {
	s := &soak{T: t, soakPlan: plan, random: rand.New(rand.NewPCG(1, 9)), root: t.TempDir(), temp: t.TempDir()}
	s.config = configFile(t, soakConfig, s.root, plan.refresh, plan.packAfter)
	s.state = filepath.Join(filepath.Dir(s.config), "state")
	s.excused = func(string, int) bool { return false }
	return s
}

func (s *soak) launch() {
	cmd := exec.Command(s.program, "serve", "--no-auth", "--config", s.config)
	cmd.Env = append(os.Environ(), "TMPDIR="+s.temp, "GORACE=log_path="+filepath.Join(s.temp, "race"))
	s.server.Store(launch(s, "Serving", cmd))
	s.isDown.Store(false)
}

// kill fails the test if the server had ended by itself.
func (s *soak) kill() {
	server := s.server.Load()
	s.isDown.Store(true)
	if server.kill(); server.cmd.ProcessState.Exited() {
		s.Fatalf("the server ended by itself: %s", server.cmd.ProcessState)
	}
}

// begin starts the server and the load. Each tenant takes so many turns, or goes on until finish.
func (s *soak) begin(turns int) {
	s.launch()
	s.awaitRefreshes(1)
	s.idle = map[string]float64{}
	for _, name := range []string{"go_goroutines", "process_open_fds"} {
		s.idle[name] = s.metric(name)
		for range 10 { // the least is from between two refreshes
			time.Sleep(10 * time.Millisecond)
			s.idle[name] = min(s.idle[name], s.metric(name))
		}
	}
	ctx, dismiss := context.WithCancel(s.Context())
	s.dismiss = dismiss
	s.Cleanup(func() {
		if s.Failed() {
			s.Logf("the server's complaints end:\n%s", s.complaints())
		}
		s.isDown.Store(true)
		s.server.Load().kill()
		s.working.Wait()
	})
	for id := range s.tenants {
		c := newTenant(s, id)
		s.all = append(s.all, c)
		s.working.Go(func() { c.work(ctx, turns) })
	}
}

// metric returns 0 for one that this system lacks.
func (s *soak) metric(name string) float64 {
	_, rest, _ := strings.Cut(string(s.server.Load().get(s, "-/metrics")), "\n"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(text, 64)
	return value
}

func (s *soak) jobs(state string) float64 {
	return s.metric(`seqdav_jobs_total{state="` + state + `"}`)
}

// awaitRefreshes waits for so many to succeed. The second is sure to have begun after the call.
func (s *soak) awaitRefreshes(n float64) {
	goal := s.jobs("succeeded") + n
	eventually(s, "the reports are refreshed", func() bool { return s.Failed() || s.jobs("succeeded") >= goal })
}

// awaitTurns waits until the tenants have had so many more each, on average.
func (s *soak) awaitTurns(each int) {
	goal := s.turns.Load() + int64(each*s.tenants)
	eventually(s, "the load goes on", func() bool { return s.Failed() || s.turns.Load() >= goal })
}

// complaints returns the last warnings and errors in the server's log.
func (s *soak) complaints() string {
	log, _ := os.ReadFile(filepath.Join(s.state, "log", "seqdav.log"))
	lines := regexp.MustCompile(`level=(WARN|ERROR).{0,400}`).FindAllString(string(log), -1)
	return strings.Join(lines[max(len(lines)-10, 0):], "\n")
}

// finish ends the load, and holds the server to all that it has acknowledged.
func (s *soak) finish() {
	s.dismiss()
	if s.working.Wait(); s.Failed() {
		s.FailNow()
	}
	recount := map[string]totals{"hourly": {}, "daily": {}}
	for _, c := range s.all {
		check(s, c.verifyAll())
		for _, log := range c.logs {
			recount["hourly"].addLog(log.value, "2006-01-02 15:00:00")
			recount["daily"].addLog(log.value, "2006-01-02 00:00:00")
		}
		c.http.CloseIdleConnections()
	}
	s.awaitRefreshes(2)
	for dataset, want := range recount {
		got, err := parseTotals(string(s.server.Load().get(s, "reports/"+dataset+".txt")))
		if check(s, err); !maps.Equal(got, want) {
			s.Errorf("%s is\n%v, but the recount is\n%v", dataset, got, want)
		}
	}
	s.settles(s.leaks)
	s.settles(func() error { return errors.Join(s.litter()...) })
	s.Logf("%d turns, %d events acknowledged, %d requests refused and %d unanswered; at rest %v",
		s.turns.Load(), s.events.Load(), s.refused.Load(), s.unanswered.Load(), s.idle)
	check(s, s.server.Load().stop())
	audit, err := os.ReadFile(filepath.Join(s.state, "audit", "audit.log"))
	if check(s, err); regexp.MustCompile(`[^\n]\{"time"`).Match(audit) {
		s.Error("an entry in the audit log does not begin a line")
	}
}

// settles is eventually, for a check that can say what is wrong.
func (s *soak) settles(wrong func() error) {
	s.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for err := wrong(); err != nil; err = wrong() {
		if time.Sleep(30 * time.Millisecond); time.Now().After(deadline) {
			s.Fatal(err)
		}
	}
}

func (s *soak) leaks() error {
	client.CloseIdleConnections()
	for name, before := range s.idle {
		if now := s.metric(name); now > before {
			return fmt.Errorf("%s was %v, and is %v", name, before, now)
		}
	}
	return nil
}

var (
	keptInState = regexp.MustCompile(`^/(webdav\.db|marks\.json|(audit|log)/\w+\.log.*|jobs/[\w-]+\.json|cache/.*(summaries|described|\.parquet|\.parsed|\.lock)|cache/(index|text|columns/partitions)/.*)$`)
	revision    = regexp.MustCompile(`/r\d{6}$`)
)

// litter lists what unfinished work has left, and any report of the race detector.
func (s *soak) litter() (found []error) {
	for _, dir := range []string{s.root, s.state, s.temp} {
		_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			switch name := filepath.ToSlash(strings.TrimPrefix(path, dir)); {
			case err != nil: // it has just gone
			case strings.Contains(name, ".seqdav-tmp-"), dir == s.state && !info.IsDir() && !keptInState.MatchString(name):
				found = append(found, fmt.Errorf("%s is left", path))
			case dir == s.temp && name != "":
				text, _ := os.ReadFile(path)
				found = append(found, fmt.Errorf("%s is left: %.5000s", path, text))
			case !info.IsDir() && info.Mode()&fs.ModeSticky != 0:
				found = append(found, fmt.Errorf("%s is in the middle of an append", path))
			case revision.MatchString(name):
				if _, err := os.Stat(filepath.Join(path, "_SUCCESS")); err != nil {
					found = append(found, err)
				}
			}
			return nil
		})
	}
	return found
}

// totals are the events, cost and sum of serials, by period and customer.
type totals map[string][3]int

func (t totals) addLog(text, periodLayout string) {
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		at, _ := time.Parse(time.RFC3339, fields[0])
		cost, _ := strconv.Atoi(fields[2])
		serial, _ := strconv.Atoi(fields[3])
		key := at.Format(periodLayout) + " " + fields[1]
		t[key] = [3]int{t[key][0] + 1, t[key][1] + cost, t[key][2] + serial}
	}
}

// parseTotals refuses a report that has counted part of a batch, or has a row twice.
func parseTotals(report string) (totals, error) {
	t := totals{}
	rows, hasHeader := strings.CutPrefix(report, "period\tcustomer\tevents\tcost\tserials\n")
	if !hasHeader && report != "" {
		return nil, fmt.Errorf("a report begins %.100q", report)
	}
	for line := range strings.Lines(rows) {
		var day, clock, customer string
		var events, cost, serials int
		_, err := fmt.Sscanln(line, &day, &clock, &customer, &events, &cost, &serials)
		key := day + " " + clock + " " + customer
		if _, twice := t[key]; err != nil || twice || !strings.HasSuffix(line, "\n") || events*batchCost != cost*batchEvents || events%batchEvents != 0 {
			return nil, fmt.Errorf("a report has the row %q: %w", line, cmp.Or(err, errors.New("it is repeated or not whole")))
		}
		t[key] = [3]int{events, cost, serials}
	}
	return t, nil
}
