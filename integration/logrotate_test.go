//go:build linux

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
	"sync/atomic"
	"testing"
	"time"
)

// rotationStyles are logrotate's directives, by the folder of the log that gets them.
var rotationStyles = map[string]string{
	"create":        "create",
	"compress":      "create\ncompress",
	"delaycompress": "create\ncompress\ndelaycompress",
	"dateext":       "create\ndateext\ndateformat -%Y%m%d-%s\ncompress\ndelaycompress",
	"extension":     "create\nextension .log",
	"olddir":        "create\nolddir old\ncreateolddir",
	"renamecopy":    "renamecopy",
	"copytruncate":  "copytruncate\ncompress\ndelaycompress",
}

// A webFarm is a real nginx that logs each request in each style, both on the share's disk and in a folder that is shipped to it.
type webFarm struct {
	*testing.T
	dir, root string
	nginx     *process
	// logrotate says that it can lose the lines that are written between its copy and its truncate, so no request is sent then.
	truncating sync.RWMutex

	mu   sync.Mutex
	sent map[time.Time][2]int // the requests and their cost, by hour
}

func (f *webFarm) folders(style string) []string {
	return []string{filepath.Join(f.root, "disk", style), filepath.Join(f.dir, "shipped", style)}
}

func newWebFarm(t *testing.T) *webFarm {
	f, address := &webFarm{T: t, dir: t.TempDir(), root: t.TempDir(), sent: map[time.Time][2]int{}}, local(freePort())
	var logs, rotations, truncations string
	for style, directives := range rotationStyles {
		for _, dir := range f.folders(style) {
			check(t, os.MkdirAll(dir, 0o700))
			logs += fmt.Sprintf("access_log %s/access.log json;\n", dir)
			stanza := fmt.Sprintf("%s/access.log {\nrotate 99\n%s\n", dir, directives)
			if style == "copytruncate" {
				truncations += stanza + "}\n"
			} else { // before it compresses or copies the old log, nginx must have let go of that
				rotations += stanza + fmt.Sprintf("postrotate\npid=$(cat %s/pid); kill -USR1 $pid\n"+
					"until ls -l /proc/$pid/fd 2>/dev/null | grep -q ' %s/access.log$'; do sleep 0.01; done\nendscript\n}\n", f.dir, dir)
			}
		}
	}
	appendFile(t, f.dir+"/rotate.conf", rotations)
	appendFile(t, f.dir+"/truncate.conf", truncations)
	appendFile(t, f.dir+"/nginx.conf", fmt.Sprintf(`daemon off; master_process off; pid %s/pid; events {}
		http { log_format json escape=json '{"ts":"$arg_t","ip":"$remote_addr","url":"$uri","status":$status,"cost":$arg_cost}';
		server { listen %s; %s location / { return 204; } location /ping { access_log off; return 204; } } }`, f.dir, address, logs))
	f.nginx = daemon(t, f.dir+"/nginx.log", exec.Command(tool(t, "nginx"), "-e", "stderr", "-c", f.dir+"/nginx.conf"))
	f.nginx.url = "http://" + address
	eventually(t, "nginx listens", func() bool { return listens(f.nginx.url) })
	return f
}

// request gives each the time of a clock that runs fast, so that the logs span days.
func (f *webFarm) request(at time.Time, cost int) error {
	f.truncating.RLock()
	defer f.truncating.RUnlock()
	reply, err := client.Get(fmt.Sprintf("%s/ad?t=%d&cost=%d", f.nginx.url, at.UnixMilli(), cost))
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	hour := at.Truncate(time.Hour)
	f.sent[hour] = [2]int{f.sent[hour][0] + 1, f.sent[hour][1] + cost}
	return reply.Body.Close()
}

func (f *webFarm) rotate() {
	logrotate := func(config string) {
		output(f, exec.Command(tool(f, "logrotate"), "--force", "--state", f.dir+"/state", f.dir+"/"+config))
	}
	logrotate("rotate.conf")
	f.truncating.Lock()
	defer f.truncating.Unlock()
	reply, err := client.Get(f.nginx.url + "/ping") // nginx has one thread, so by its reply it has logged all before
	check(f, err)
	check(f, reply.Body.Close())
	logrotate("truncate.conf")
}

func (f *webFarm) ship(server *process, flags ...string) ([]byte, error) {
	return exec.Command(tool(f, "rclone"), append([]string{"copy", f.dir + "/shipped", ":webdav:shipped", "--webdav-url", server.url,
		"--config", os.DevNull, "--local-no-check-updated", "--low-level-retries", "1", "--retries-sleep", "0"}, flags...)...).CombinedOutput()
}

func (f *webFarm) recount(period time.Duration) string {
	sums := map[time.Time][2]int{}
	for hour, sent := range f.sent {
		start := hour.Truncate(period)
		sums[start] = [2]int{sums[start][0] + sent[0], sums[start][1] + sent[1]}
	}
	text := "period\trequests\tcost\n"
	for _, start := range slices.SortedFunc(maps.Keys(sums), time.Time.Compare) {
		text += fmt.Sprintf("%s\t%d\t%d\n", start.Format(time.DateTime), sums[start][0], sums[start][1])
	}
	return text
}

func TestNginxUnderLogrotate(t *testing.T) {
	f, rounds := newWebFarm(t), 8
	if os.Getenv("SEQDAV_SLOW") != "" {
		rounds = 40
	}
	var names []string
	sources, datasets := "sources:\n", "datasets:\n"
	for style := range rotationStyles {
		for _, way := range []string{"disk", "shipped"} {
			name := way + "_" + style
			names = append(names, name)
			sources += fmt.Sprintf("  %s: {files: %s/%s/**, format: jsonl, time: ts, columns: {ts: timestamp, cost: int}}\n", name, way, style)
			datasets += fmt.Sprintf("  %[1]s_hourly: {from: %[1]s, every: hour, sql: 'select count(*) as requests, sum(cost) as cost from %[1]s'}\n"+
				"  %[1]s_daily: {from: %[1]s_hourly, every: day, sql: 'select sum(requests) as requests, sum(cost) as cost from %[1]s_hourly'}\n", name)
		}
	}
	config := configFile(t, "root: %s\nrefresh: 1s\n%s%s", f.root, sources, datasets)
	var server atomic.Pointer[process]
	server.Store(serveOpenly(t, "--config", config))

	var load sync.WaitGroup
	var over atomic.Bool
	finish := func() {
		over.Store(true)
		load.Wait()
	}
	defer finish()
	began, start := time.Now(), time.Date(2026, 3, 1, 21, 0, 0, 0, time.UTC)
	for worker := range 4 {
		load.Go(func() {
			for random := rand.New(rand.NewPCG(uint64(worker), 1)); !over.Load(); time.Sleep(5 * time.Millisecond) {
				if err := f.request(start.Add(1000*time.Since(began)), random.IntN(100)); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	load.Go(func() {
		for ; !over.Load(); time.Sleep(200 * time.Millisecond) {
			_, _ = f.ship(server.Load()) // it fails when a file is rotated or the server is killed under it
		}
	})
	random := rand.New(rand.NewPCG(7, 7))
	for round := range rounds {
		time.Sleep(time.Second + time.Duration(random.IntN(500))*time.Millisecond) // the names of dateext go by seconds
		if f.rotate(); round%2 == 1 {
			time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
			server.Load().kill()
			server.Store(serveOpenly(t, "--config", config))
		}
	}
	finish()
	// It goes by size alone on this kind of server, and would skip a log that is as long as the last of its name.
	if said, err := f.ship(server.Load(), "--ignore-times"); err != nil {
		t.Fatalf("rclone: %v: %s", err, said)
	}
	check(t, server.Load().stop())
	output(t, seqdav(t, "run", "--config", config))

	reader, requests := serve(t, f.root), 0
	for _, name := range names {
		for dataset, want := range map[string]string{name + "_hourly": f.recount(time.Hour), name + "_daily": f.recount(24 * time.Hour)} {
			if got := string(reader.do(t, http.StatusOK, http.MethodGet, "reports/"+dataset+".txt", "")); got != want {
				t.Errorf("%s is\n%s, but the requests were\n%s", dataset, got, want)
			}
			if states := string(reader.get(t, "reports/"+dataset+"/_partitions.tsv")); strings.Count(states, "\tfresh\t") != strings.Count(want, "\n")-1 {
				t.Errorf("%s has\n%s", dataset, states)
			}
		}
	}
	for _, sent := range f.sent {
		requests += sent[0]
	}
	t.Logf("%d requests in %d hours, %d rotations, %d kills", requests, len(f.sent), rounds, rounds/2)
}
