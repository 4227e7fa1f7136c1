//go:build cgo && linux

package integration

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/seqdav/seqdav/fs/storetest"
)

// milliseconds returns how long a request takes the first time, and after that.
func (p *process) milliseconds(b *testing.B, method, name string, headers ...string) (first, later float64) {
	ask := func() {
		reply := p.request(b, method, name, headers...)
		defer reply.Body.Close()
		if _, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, reply.Body, drainBuffer); err != nil || reply.StatusCode/100 != 2 {
			b.Fatalf("%s %s: %s, %v", method, name, reply.Status, err)
		}
	}
	return median(1, ask) * 1e3, median(5, ask) * 1e3
}

func timeRequest(b *testing.B, label string, server *process, method, name string, headers ...string) {
	b.Run(label, func(b *testing.B) {
		first, later := server.milliseconds(b, method, name, headers...)
		report(b, map[string]float64{"first-ms": first, "ms": later})
	})
}

// BenchmarkYear times a dataset of 8,760 hourly partitions with 50 rows each, and a month of workbooks for 50 customers.
func BenchmarkYear(b *testing.B) {
	root := b.TempDir()
	store, start := storetest.Local(b, root), time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	for day := range 365 {
		var log []byte
		for row := range 24 * 50 {
			log = fmt.Appendf(log, "%s\t%d\t%d\n", start.Add(time.Duration(24*day+row/50)*time.Hour).Format(time.DateTime), row%50, row)
		}
		storetest.Put(b, store, fmt.Sprintf("logs/%d.log", day), string(log))
	}
	const datasets = `root: %s
sources: {ad: {files: logs/*.log, time: ts, columns: {ts: timestamp, customer: int, cost: int}}}
datasets: {hourly: {from: ad, every: hour, sql: "select customer, sum(cost) as cost from ad group by all"}}
`
	config := configFile(b, datasets+"workbooks: {bill: {from: hourly, every: month, per: customer, sheets: [{name: Hours, sql: from hourly}]}}", root)
	command := func(label string, args ...string) {
		b.Run(label, func(b *testing.B) {
			report(b, map[string]float64{"ms": 1e3 * median(1, func() { output(b, seqdav(b, args...)) })})
		})
	}
	command("run", "run", "--config", config, "hourly")
	command("600-workbooks", "run", "--config", config, "bill")
	command("query", "query", "--config", config, "select customer, sum(cost) from hourly group by all")
	command("cat", "cat", root+"/reports/hourly.txt")
	time.Sleep(3 * time.Second) // folders that have only just changed are looked at twice
	server := serveOpenly(b, "--config", config)
	eventually(b, "the first job ends", func() bool { return strings.Contains(string(server.get(b, "-/api/v1/jobs")), "succeeded") })
	timeRequest(b, "size", server, http.MethodHead, "reports/hourly.txt")
	timeRequest(b, "get", server, http.MethodGet, "reports/hourly.txt")
	timeRequest(b, "range", server, http.MethodGet, "reports/hourly.txt", "Range", "bytes=6000000-6065535")
	timeRequest(b, "listing", server, "PROPFIND", "reports/", "Depth", "1")
	timeRequest(b, "api", server, http.MethodGet, "-/api/v1/datasets/hourly")
	timeRequest(b, "metrics", server, http.MethodGet, "-/metrics")
}

// BenchmarkMonthOnHDFS reads a dataset of 744 hourly partitions from a cluster, with an empty cache and then again.
func BenchmarkMonthOnHDFS(b *testing.B) {
	c, _ := benchCluster(b, false, nil)
	s, log := newEngineShare(b, c.url+"/", ""), ""
	for hour := range 744 {
		log += time.Date(2026, 3, 1, hour, 0, 0, 0, time.UTC).Format(time.DateTime) + "\t1\n"
	}
	s.put("logs/a.log", log)
	s.configure(hourlyCost)
	s.wantRun(true, "744 written")
	timeRequest(b, "size", s.process, http.MethodHead, "reports/hourly.txt")
	timeRequest(b, "get", s.process, http.MethodGet, "reports/hourly.txt")
}

// BenchmarkBigFolders lists 1,000 outputs of jobs with 10 parts each, and 100,000 files, beside rclone.
func BenchmarkBigFolders(b *testing.B) {
	root, part := b.TempDir(), storetest.Seq(b, strings.Repeat("some text\n", 1000))
	write := func(content, format string, args ...any) {
		name := filepath.Join(root, fmt.Sprintf(format, args...))
		check(b, os.MkdirAll(filepath.Dir(name), 0o700))
		check(b, os.WriteFile(name, []byte(content), 0o600))
	}
	for i := range 100_000 {
		if write("", "files/%06d.log", i); i < 10_000 {
			write(part, "jobs/%04d/part-%05d", i/10, i%10)
			write("", "jobs/%04d/_SUCCESS", i/10)
		}
	}
	time.Sleep(3 * time.Second)
	server, peer := serve(b, root), serveRclone(b, root)
	for _, dir := range []string{"jobs", "files"} {
		timeRequest(b, dir, server, "PROPFIND", dir+"/", "Depth", "1")
		timeRequest(b, dir+"-page", &process{url: server.url + "/-/api/v1/files?path="}, http.MethodGet, dir)
		timeRequest(b, dir+"-rclone", peer, "PROPFIND", dir+"/", "Depth", "1")
	}
}

// transfer returns the megabytes a second of a PUT of the plain log, and of the first GET of it.
func transfer(b *testing.B, p *process, name string) (up, down float64) {
	dir, size := benchLog(b)
	plain, err := os.Open(dir + "/plain.txt")
	check(b, err)
	defer plain.Close()
	up = median(1, func() {
		put, err := http.NewRequest(http.MethodPut, p.url+"/"+name, plain)
		check(b, err)
		put.ContentLength = size
		reply, err := client.Do(put)
		if check(b, err); reply.Body.Close() != nil || reply.StatusCode != http.StatusCreated {
			b.Fatal(reply.Status)
		}
	})
	return float64(size) / 1e6 / up, float64(size) / 1e6 / median(1, func() { p.download(b, name, size) })
}

// BenchmarkBigFile sends and fetches the plain log, beside rclone, which does not sync it.
func BenchmarkBigFile(b *testing.B) {
	compare := func(b *testing.B, ours, rclone *process) {
		theirUp, theirDown := transfer(b, rclone, "theirs")
		up, down := transfer(b, ours, "ours")
		report(b, map[string]float64{"up-MB/s": up, "down-MB/s": down, "rclone-up-MB/s": theirUp, "rclone-down-MB/s": theirDown, "peak-MB": ours.peakMB(b)})
	}
	b.Run("local", func(b *testing.B) { compare(b, serve(b, b.TempDir()), serveRclone(b, b.TempDir())) })
	b.Run("s3", func(b *testing.B) {
		ours := serve(b, startS3(b))
		compare(b, ours, serveRclone(b, fmt.Sprintf(":s3,provider=SeaweedFS,env_auth,endpoint='%s':bucket", os.Getenv("AWS_ENDPOINT_URL"))))
	})
}

// BenchmarkTLS compares the snappy GET over https with rclone sending the plain file so.
func BenchmarkTLS(b *testing.B) {
	dir, size := benchLog(b, "snappy")
	keys := b.TempDir()
	output(b, seqdav(b, "cert", "127.0.0.1", "--dir", keys))
	server := serveOpenly(b, dir, "--state", b.TempDir(), "--tls-cert", keys+"/seqdav.crt", "--tls-key", keys+"/seqdav.key")
	peer := serveRclone(b, dir, "--cert", keys+"/seqdav.crt", "--key", keys+"/seqdav.key")
	peer.url = strings.Replace(peer.url, "http:", "https:", 1)
	usual := client
	defer func() { client = usual }()
	client = &http.Client{Transport: &http.Transport{DisableCompression: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	rclone := median(3, func() { peer.download(b, "plain.txt", size) })
	ours := median(5, func() { server.download(b, "snappy.txt", size) })
	report(b, map[string]float64{"MB/s": float64(size) / 1e6 / ours, "x-rclone": rclone / ours})
}
