//go:build cgo && linux

package integration

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seqdav/seqdav/internal/adlog"
)

const logRows = 8_300_000

// A benchDataset is `select KEYS, MEASURES from FROM group by all`.
type benchDataset struct{ name, from, every, keys, measures string }

// fortyDatasets are 30 hourly counts and sums, 7 daily sums of those, and 3 daily counts of distinct clients.
func fortyDatasets() (all []benchDataset) {
	for i, keys := range strings.Split("customer_id|campaign_id|country|device|age|segment|event|"+
		"customer_id, country|customer_id, device|customer_id, age|customer_id, segment|customer_id, event|campaign_id, event|campaign_id, device|"+
		"country, device|country, age|country, segment|device, age|age, segment|segment, event|"+
		"customer_id, country, device|customer_id, segment, age|customer_id, event, device|customer_id, country, event|campaign_id, event, device|"+
		"country, device, age|country, segment, event|segment, age, device|country, age, segment|event, device, segment", "|") {
		name := fmt.Sprint("hourly", i)
		all = append(all, benchDataset{name, "ad", "hour", keys, "count(*) as events, sum(cost) as cost"})
		if i%4 == 0 && i < 28 {
			all = append(all, benchDataset{fmt.Sprint("daily", i), name, "day", keys, "sum(events) as events, sum(cost) as cost"})
		}
	}
	for _, key := range []string{"customer_id", "country", "segment"} {
		all = append(all, benchDataset{"clients_by_" + key, "ad", "day", key, "count(distinct client_id) as clients"})
	}
	return all
}

func fortyDatasetsConfig() string {
	config := "sources: {ad: {files: logs/**/*.log, time: ts, columns: " + adlog.Columns + "}}\ndatasets:\n"
	for _, d := range fortyDatasets() {
		config += fmt.Sprintf("  %s: {from: %s, every: %s, sql: 'select %s, %s from %[2]s group by all'}\n", d.name, d.from, d.every, d.keys, d.measures)
	}
	return config
}

// A benchShare is a folder of logs with the forty datasets.
type benchShare struct{ root, config string }

func newBenchShare(b *testing.B, extra string) benchShare {
	root := b.TempDir()
	return benchShare{root, configFile(b, "%s\nroot: %s\n%s", extra, root, fortyDatasetsConfig())}
}

// write stores the logs of a day in March 2026 or later that are wanted.
func (s benchShare) write(b *testing.B, day, rows int, wanted func(name string) bool) {
	for name, text := range (adlog.Day{Start: time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC), Rows: rows}).Logs() {
		if file := filepath.Join(s.root, name); wanted == nil || wanted(name) {
			check(b, errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, text, 0o600)))
		}
	}
	syscall.Sync()
}

// grow appends the wanted logs of the day to one for each server.
func (s benchShare) grow(b *testing.B, wanted func(name string) bool) {
	for name, text := range (adlog.Day{Start: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), Rows: logRows}).Logs() {
		if server, _, _ := strings.Cut(filepath.Base(name), "-"); wanted(name) {
			appendFile(b, filepath.Join(s.root, "logs", server+".log"), string(text))
		}
	}
	syscall.Sync()
}

func sizeOf(b *testing.B, dir ...string) (size float64) {
	check(b, filepath.Walk(filepath.Join(dir...), func(_ string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += float64(info.Size())
		}
		return err
	}))
	return size
}

// run returns the seconds and the peak megabytes of `seqdav run`, which must say this.
func (s benchShare) run(b *testing.B, says string) (seconds, peakMB float64) {
	cmd := seqdav(b, "run", "--config", s.config)
	start := time.Now()
	if said := string(output(b, cmd)); !strings.Contains(said, says) {
		b.Fatalf("no %q in\n%s", says, said)
	}
	return time.Since(start).Seconds(), peakOf(cmd)
}

func peakOf(cmd *exec.Cmd) float64 {
	return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

func duckdbShell(b *testing.B) string {
	return buildOnce("duckdb.exe", func(path string) { output(b, exec.Command("go", "build", "-o", path, "./testdata/duckdb")) })
}

// runScript is the peer: it loads the logs once, runs a query for each dataset, and writes each result to a file in out.
func (s benchShare) runScript(b *testing.B, out string) {
	columns := strings.NewReplacer(": timestamp", ": 'timestamp'", ": text", ": 'text'", ": int", ": 'bigint'").Replace(adlog.Columns)
	script := fmt.Sprintf(`create table ad as from read_csv('%s/logs/**/*.log', delim = '\t', header = false, quote = '', auto_detect = false, columns = %s);`, s.root, columns)
	for _, d := range fortyDatasets() {
		timeColumn := map[bool]string{true: "ts", false: "period"}[d.from == "ad"]
		script += fmt.Sprintf(`create table %[1]s as select date_trunc('%[2]s', %[3]s) as period, %[4]s, %[5]s from %[6]s group by all;
			copy %[1]s to '%[7]s/%[1]s.txt' (delimiter '\t');`, d.name, d.every, timeColumn, d.keys, d.measures, d.from, out)
	}
	output(b, exec.Command(duckdbShell(b), script))
}

func (s benchShare) wantSameAsScript(b *testing.B, out string) {
	for _, d := range fortyDatasets() {
		theirs, err := os.ReadFile(filepath.Join(out, d.name+".txt"))
		check(b, err)
		ours := output(b, seqdav(b, "cat", filepath.Join(s.root, "reports", d.name+".txt")))
		if !slices.Equal(slices.Sorted(strings.Lines(string(ours))), slices.Sorted(strings.Lines(string(theirs)))) {
			b.Fatalf("%s differs from the script's", d.name)
		}
	}
}

// benchAggregate compares the first build of the forty datasets, their refresh
// after the day's last 15 minutes, and a run with nothing to do, with the DuckDB script.
func benchAggregate(b *testing.B) {
	isLast := func(name string) bool { return strings.HasSuffix(name, "-2345.log") }
	var script, first, refresh, grown, peaks []float64
	var disk float64
	out := b.TempDir()
	duckdbShell(b)
	for range 3 {
		whole := newBenchShare(b, "")
		whole.write(b, 2, logRows, nil)
		script = append(script, median(1, func() { whole.runScript(b, out) }))
		seconds, peak := whole.run(b, "hourly29: 24 written")
		first, peaks = append(first, seconds), append(peaks, peak)
		whole.wantSameAsScript(b, out)
		disk = sizeOf(b, whole.root, "reports/_sources") / sizeOf(b, whole.root, "logs")

		late := newBenchShare(b, "")
		late.write(b, 2, logRows, func(name string) bool { return !isLast(name) })
		late.run(b, "hourly29: 24 written")
		late.write(b, 2, logRows, isLast)
		seconds, _ = late.run(b, "hourly29: 4 written")
		refresh = append(refresh, seconds)
		late.wantSameAsScript(b, out)

		growing := newBenchShare(b, "")
		growing.grow(b, func(name string) bool { return !isLast(name) })
		growing.run(b, "hourly29: 24 written")
		growing.grow(b, isLast)
		seconds, _ = growing.run(b, "hourly29: 4 written")
		grown = append(grown, seconds)
		growing.wantSameAsScript(b, out)
		for _, s := range []benchShare{whole, late, growing} {
			check(b, errors.Join(os.RemoveAll(s.root), os.RemoveAll(filepath.Dir(s.config))))
		}
	}
	peer := middle(script)
	b.Run("first", func(b *testing.B) {
		report(b, map[string]float64{"s": middle(first), "script-s": peer, "x-script": peer / middle(first), "peak-MB": middle(peaks), "disk-share": disk})
	})
	b.Run("refresh", func(b *testing.B) {
		report(b, map[string]float64{"s": middle(refresh), "x-script": peer / middle(refresh)})
	})
	b.Run("grown", func(b *testing.B) {
		report(b, map[string]float64{"s": middle(grown), "time-ratio": middle(grown) / middle(refresh)})
	})
	b.Run("idle", func(b *testing.B) {
		// What such a run costs depends on the number of files and partitions, not on their rows.
		s := newBenchShare(b, "")
		for day := range 90 {
			s.write(b, 2+day, logRows/100, nil)
		}
		s.run(b, "hourly29: 2160 written")
		var peak float64
		idle := median(5, func() { _, peak = s.run(b, "hourly29: 0 written, 2160 unchanged") })
		report(b, map[string]float64{"s": idle, "x-script": peer / idle, "peak-MB": peak})
	})
}

// benchManyLogs appends one row to one of 100,000 logs of ten rows each, which span 90 days, with one hourly dataset and with the forty.
func benchManyLogs(b *testing.B) {
	forty := newBenchShare(b, "")
	var text []byte
	for day := range 90 {
		for _, log := range (adlog.Day{Start: time.Date(2026, 3, 2+day, 0, 0, 0, 0, time.UTC), Rows: 11_120}).Logs() {
			text = append(text, log...)
		}
	}
	lines := slices.Collect(strings.Lines(string(text)))
	name := func(log int) string {
		return filepath.Join(forty.root, fmt.Sprintf("logs/%03d/%03d.log", log/1000, log%1000))
	}
	for log := range 100_000 {
		appendFile(b, name(log), strings.Join(lines[10*log:][:10], ""))
	}
	one := benchShare{forty.root, configFile(b, "root: %s\n%s", forty.root, strings.Join(slices.Collect(strings.Lines(fortyDatasetsConfig()))[:3], ""))}
	appended := 0
	for _, c := range []struct {
		name string
		benchShare
	}{{"one", one}, {"forty", forty}} {
		b.Run(c.name, func(b *testing.B) {
			c.run(b, "100000 logs")
			var idle, busy []float64
			var peak float64
			for range 5 {
				syscall.Sync()
				time.Sleep(2 * time.Second) // a file that has just changed is slower to list
				seconds, _ := c.run(b, "hourly0: 0 written")
				idle, appended = append(idle, seconds), appended+1
				appendFile(b, name(9_973*appended), strings.Replace(lines[99_730*appended], "https", "http", 1))
				seconds, peak = c.run(b, "hourly0: 1 written")
				busy = append(busy, seconds)
			}
			report(b, map[string]float64{"s": middle(busy), "idle-s": middle(idle), "time-ratio": middle(busy) / middle(idle), "peak-MB": peak})
		})
	}
}

// benchGrowingCache refreshes a log after each of 200 appends, and gives the most that the cache has held beside the log's text.
func benchGrowingCache(b *testing.B) {
	root := b.TempDir()
	s, refreshes, most := benchShare{root, configFile(b, "root: %s\n%s", root, strings.Join(slices.Collect(strings.Lines(fortyDatasetsConfig()))[:3], ""))}, 0, 0.0
	for _, text := range (adlog.Day{Start: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), Rows: logRows / 10}).Logs() {
		if refreshes++; refreshes > 200 {
			break
		}
		appendFile(b, filepath.Join(root, "logs/a.log"), string(text))
		s.run(b, "1 logs")
		most = max(most, sizeOf(b, filepath.Dir(s.config), "state/cache")/sizeOf(b, root, "logs"))
	}
	report(b, map[string]float64{"cache-share": most, "disk-share": sizeOf(b, root, "reports/_sources") / sizeOf(b, root, "logs")})
}

// benchAggregateMemory builds the forty datasets from one day's log of ten
// times the size, under a limit that its distinct clients do not fit in.
func benchAggregateMemory(b *testing.B) {
	figures := map[string]float64{}
	for _, times := range []int{1, 10} {
		s := newBenchShare(b, "memory: 1GB")
		s.write(b, 2, times*logRows, nil)
		figures[fmt.Sprintf("s-%dx", times)], figures[fmt.Sprintf("peak-MB-%dx", times)] = s.run(b, "clients_by_segment: 1 written")
	}
	figures["time-ratio"] = figures["s-10x"] / figures["s-1x"]
	report(b, figures)
}

// BenchmarkBesideAJob compares requests during the first build of the forty datasets with those after it.
func BenchmarkBesideAJob(b *testing.B) {
	dir, size := benchLog(b, "snappy")
	s := newBenchShare(b, fmt.Sprintf("mounts: [{path: bench, root: %s}]", dir))
	s.write(b, 2, logRows, nil)
	check(b, os.WriteFile(filepath.Join(s.root, "small"), make([]byte, 4096), 0o600))
	server := serveOpenly(b, "--config", s.config)
	isRunning := func() bool { return strings.Contains(string(server.get(b, "-/api/v1/jobs")), `"running"`) }
	measure := func() (seconds, perSecond float64) {
		return median(3, func() { server.download(b, "bench/snappy.txt", size) }), rate(b, server.url+"/small", "")
	}
	eventually(b, "the job runs", isRunning)
	busySeconds, busyRate := measure()
	if !isRunning() {
		b.Fatal("the job ended too soon")
	}
	eventually(b, "the job ends", func() bool { return !isRunning() })
	seconds, perSecond := measure()
	report(b, map[string]float64{"download-share": seconds / busySeconds, "small-share": busyRate / perSecond})
}

// BenchmarkAdHoc times grep beside GNU grep, and a query, on the log.
func BenchmarkAdHoc(b *testing.B) {
	dir, _ := benchLog(b, "snappy")
	for _, c := range []struct{ name, flags, pattern string }{{"literal", "-c", "sport/777"}, {"anycase", "-ci", "Sport/777"}, {"regexp", "-c", "(news|shop).*cars/77[0-9]"}} {
		b.Run(c.name, func(b *testing.B) {
			var got, want []byte
			ours := median(3, func() { got = output(b, seqdav(b, "grep", c.flags, c.pattern, dir+"/snappy.txt.seq")) })
			gnu := median(3, func() { want = output(b, exec.Command(tool(b, "grep"), "-E", c.flags, c.pattern, dir+"/plain.txt")) })
			if string(got) != string(want) {
				b.Fatalf("it counted %s, and grep %s", got, want)
			}
			report(b, map[string]float64{"s": ours, "grep-s": gnu, "x-grep": gnu / ours})
		})
	}
	s := newBenchShare(b, "")
	s.write(b, 2, logRows, nil)
	s.run(b, "hourly29: 24 written")
	for _, c := range []struct{ name, where string }{{"day", "true"}, {"hour", "date_trunc('hour', ts) = '2026-03-02 05:00'"}} {
		b.Run(c.name, func(b *testing.B) {
			sql := "select country, count(*), sum(cost) from ad where " + c.where + " group by all"
			report(b, map[string]float64{"s": median(3, func() { output(b, seqdav(b, "query", "--config", s.config, sql)) })})
		})
	}
}
