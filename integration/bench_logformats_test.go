//go:build cgo && linux

package integration

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A webRequest is what the benchmark's logs record.
type webRequest struct {
	at                              time.Time
	ip, method, url, referer, agent string
	status, bytes, ms               int
}

// randomRequest has 50,000 pages and a million clients, of which a few make most requests, and an id in a third of the URLs.
func randomRequest(random *rand.Rand, at time.Time) webRequest {
	skewed := func(n int) int { return random.IntN(1 + random.IntN(1+random.IntN(n))) }
	page := func() string {
		n := skewed(50_000)
		return fmt.Sprintf("/%s/item-%d", []string{"shop", "news/sport", "api/v2/orders", "static/img"}[n%4], n)
	}
	client := uint32(skewed(1e6)) * 2654435761
	r := webRequest{
		at: at, ip: fmt.Sprintf("%d.%d.%d.%d", byte(client>>24), byte(client>>16), byte(client>>8), byte(client)), method: []string{"GET", "POST", "HEAD"}[skewed(3)],
		url: page(), referer: "-", status: []int{200, 304, 404, 302, 500}[skewed(5)], bytes: skewed(500_000), ms: skewed(3000),
		agent: fmt.Sprintf("Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.%d.0 Safari/537.36", 100+client%40, client>>8%12),
	}
	if random.IntN(3) == 0 {
		r.url += fmt.Sprintf("?id=%x", random.Uint32())
	}
	if random.IntN(2) == 0 {
		r.referer = "https://www.example.com" + page()
	}
	return r
}

// webFormats have the keys of a source, and the time of each row in DuckDB's SQL, which is told the columns.
var webFormats = []struct {
	name, header, source, peer string
	line                       func(webRequest) string
}{
	{
		name:   "w3c",
		header: "#Software: Microsoft Internet Information Services 10.0\r\n#Version: 1.0\r\n#Date: 2026-03-02 00:00:00\r\n#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip cs(User-Agent) cs(Referer) sc-status sc-substatus sc-win32-status time-taken\r\n",
		source: "format: w3c, time: ts, columns: {ts: timestamp, url: {type: text, from: cs-uri-stem}, status: {type: int, from: sc-status}, ms: {type: int, from: time-taken}}",
		peer: `select d + t as ts from read_csv('%s', delim = ' ', skip = 4, header = false, quote = '', nullstr = '-', auto_detect = false, columns = {d: 'date', t: 'time', a: 'text', b: 'text',
			c: 'text', e: 'text', f: 'int', g: 'text', h: 'text', i: 'text', j: 'text', k: 'int', l: 'int', m: 'int', n: 'int'})`,
		line: func(r webRequest) string {
			stem, query, _ := strings.Cut(r.url, "?")
			return fmt.Sprintf("%s 192.0.2.1 %s %s %s 443 - %s %s %s %d 0 0 %d\r\n",
				r.at.Format(time.DateTime), r.method, stem, cmp.Or(query, "-"), r.ip, strings.ReplaceAll(r.agent, " ", "+"), r.referer, r.status, r.ms)
		},
	},
	{
		name: "combined", source: "format: combined, time: ts",
		peer: `select make_timestamp(epoch_us(strptime(t || z, '[%%d/%%b/%%Y:%%H:%%M:%%S%%z]'))) as ts from read_csv('%s', delim = ' ', header = false, quote = '"', escape = '\', auto_detect = false,
			columns = {a: 'text', b: 'text', c: 'text', t: 'text', z: 'text', d: 'text', e: 'int', f: 'bigint', g: 'text', h: 'text'})`,
		line: func(r webRequest) string {
			return fmt.Sprintf("%s - - [%s] \"%s %s HTTP/1.1\" %d %d \"%s\" \"%s\"\n", r.ip, r.at.Format("02/Jan/2006:15:04:05 -0700"), r.method, r.url, r.status, r.bytes, r.referer, r.agent)
		},
	},
	{
		name:   "jsonl",
		source: `format: jsonl, time: ts, columns: {ts: {type: timestamp, from: "@t"}, url: {type: text, from: Request.Path}, status: {type: int, from: Request.Status}, ms: {type: int, from: Request.Ms}}`,
		peer:   `select "@t" as ts from read_ndjson('%s', columns = {'@t': 'timestamp'})`,
		line: func(r webRequest) string {
			return fmt.Sprintf(`{"@t":"%s","@mt":"HTTP {Method} {Path} responded {Status}","Request":{"Method":"%s","Path":"%s","Status":%d,"Ms":%d},"Client":{"Ip":"%s","Agent":"%s"},"Referer":"%s"}`+"\n",
				r.at.Format("2006-01-02T15:04:05.0000000Z"), r.method, r.url, r.status, r.ms, r.ip, r.agent, r.referer)
		},
	},
}

// writeWebLogs writes 1 GB, in a log for each hour of a day.
func writeWebLogs(b *testing.B, dir, header string, line func(webRequest) string) {
	const hourSize = 1e9 / 24.0
	check(b, os.MkdirAll(dir, 0o700))
	random := rand.New(rand.NewPCG(1, 1))
	for hour := range 24 {
		text, start := []byte(header), time.Date(2026, 3, 2, hour, 0, 0, 0, time.UTC)
		for done := 0.0; done < 1; done = float64(len(text)) / hourSize {
			text = append(text, line(randomRequest(random, start.Add(time.Duration(done*float64(time.Hour)))))...)
		}
		check(b, os.WriteFile(fmt.Sprintf("%s/hour%02d.log", dir, hour), text, 0o600))
	}
	syscall.Sync()
}

// benchLogFormats compares the first build of one hourly count with DuckDB's on the same files.
func benchLogFormats(b *testing.B) {
	for _, format := range webFormats {
		b.Run(format.name, func(b *testing.B) {
			logs, out := b.TempDir(), filepath.Join(b.TempDir(), "out")
			writeWebLogs(b, logs, format.header, format.line)
			script := fmt.Sprintf(`copy (select date_trunc('hour', ts) as period, count(*) as n from (%s) group by all order by all) to '%s' (delimiter '\t')`, fmt.Sprintf(format.peer, logs+"/*.log"), out)
			var ours, theirs []float64
			var peak float64
			for shell := duckdbShell(b); len(ours) < 5; {
				theirs = append(theirs, median(1, func() { output(b, exec.Command(shell, script)) }))
				root := b.TempDir()
				s := benchShare{root, configFile(b, "root: %s\nmounts: [{path: logs, root: %s}]\nsources: {web: {files: logs/*.log, %s}}\n"+
					"datasets: {hourly: {from: web, every: hour, sql: select count(*) as n from web}}", root, logs, format.source)}
				var seconds float64
				seconds, peak = s.run(b, " 0 rejected")
				ours = append(ours, seconds)
				want, err := os.ReadFile(out)
				if got := output(b, seqdav(b, "cat", root+"/reports/hourly.txt")); err != nil || string(got) != string(want) {
					b.Fatalf("got\n%s, and DuckDB\n%s%v", got, want, err)
				}
				syscall.Sync()
			}
			report(b, map[string]float64{"s": middle(ours), "duckdb-s": middle(theirs), "x-duckdb": middle(theirs) / middle(ours), "peak-MB": peak})
		})
	}
}
