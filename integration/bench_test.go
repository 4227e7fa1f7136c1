//go:build cgo && linux

package integration

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/seqdav/seqdav/internal/adlog"
)

// benchLog returns a folder with 1 GB of ad events as plain.txt, and as CODEC.txt.seq
// written by Hadoop for each of codecs. It is kept between runs.
func benchLog(b *testing.B, codecs ...string) (dir string, size int64) {
	dir = filepath.Join(toolsDir(), "bench")
	check(b, os.MkdirAll(dir, 0o700))
	plain := filepath.Join(dir, "plain.txt")
	ensure(b, "plain.txt", func(temp string) {
		f, err := os.Create(temp)
		check(b, err)
		for _, text := range (adlog.Day{Start: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), Rows: 8_300_000}).Logs() {
			_, err := f.Write(text)
			check(b, err)
		}
		check(b, errors.Join(f.Sync(), f.Close()))
	})
	for _, codec := range codecs {
		ensure(b, codec+".txt.seq", func(temp string) { output(b, java(b, "Peer", "pack", plain, temp, codec)) })
	}
	stat, err := os.Stat(plain)
	check(b, err)
	return dir, stat.Size()
}

// ensure has write make a file in the folder of benchLog, unless that is there.
func ensure(b *testing.B, name string, write func(temp string)) {
	if _, err := os.Stat(filepath.Join(toolsDir(), "bench", name)); err != nil {
		temp := filepath.Join(toolsDir(), "bench.tmp")
		write(temp)
		check(b, os.Rename(temp, filepath.Join(toolsDir(), "bench", name)))
	}
}

// median runs work several times, and returns the middle time in seconds.
func median(runs int, work func()) float64 {
	times := make([]float64, runs)
	for i := range times {
		start := time.Now()
		work()
		times[i] = time.Since(start).Seconds()
	}
	return middle(times)
}

func middle(figures []float64) float64 { return slices.Sorted(slices.Values(figures))[len(figures)/2] }

var drainBuffer = make([]byte, 256<<10)

// drain reads and discards exactly size bytes.
func drain(b *testing.B, r io.Reader, size int64) {
	n, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{r}, drainBuffer)
	if err != nil || n != size {
		b.Fatalf("read %d bytes of %d: %v", n, size, err)
	}
}

func (p *process) download(b *testing.B, name string, size int64, headers ...string) {
	reply := p.request(b, http.MethodGet, name, headers...)
	defer reply.Body.Close()
	drain(b, reply.Body, size)
}

func drainCommand(b *testing.B, cmd *exec.Cmd, size int64) {
	stdout, err := cmd.StdoutPipe()
	check(b, err)
	check(b, cmd.Start())
	drain(b, stdout, size)
	check(b, cmd.Wait())
}

// peakMB returns the most memory that a process has had resident.
func (p *process) peakMB(b *testing.B) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	check(b, err)
	kilobytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1]), 64)
	check(b, err)
	return kilobytes * 1024 / 1e6
}

// report prints figures by their units, in place of the time that the whole comparison took.
func report(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op")
	reported[b.Name()] = figures
	for unit, figure := range figures {
		b.ReportMetric(figure, unit)
	}
}

// benchText compares a GET of the log's text with `hadoop fs -text`.
func benchText(b *testing.B) {
	for _, codec := range []string{"snappy", "lz4", "zstd", "lzo", "zlib"} {
		b.Run(codec, func(b *testing.B) {
			dir, size := benchLog(b, codec)
			stored := filepath.Join(dir, codec+".txt.seq")
			hadoop := median(3, func() { drainCommand(b, hadoopText(b, stored), size) })
			server := serve(b, dir)
			ours := median(7, func() { server.download(b, codec+".txt", size) })
			mb := float64(size) / 1e6
			report(b, map[string]float64{"MB/s": mb / ours, "hadoop-MB/s": mb / hadoop, "x-hadoop": hadoop / ours, "peak-MB": server.peakMB(b)})
		})
	}
}

// benchOtherPeers compares the snappy GET with rclone and nginx sending the plain
// file, and with a Java loop over Hadoop's SequenceFile.Reader.
func benchOtherPeers(b *testing.B) {
	dir, size := benchLog(b, "snappy")
	server, peer := serve(b, dir), serveRclone(b, dir)
	loop := median(3, func() { drainCommand(b, java(b, "Peer", "text", filepath.Join(dir, "snappy.txt.seq")), size) })
	rclone := median(7, func() { peer.download(b, "plain.txt", size) })
	limit := serveNginx(b, dir)
	nginx := median(7, func() { limit.download(b, "plain.txt", size) })
	ours := median(7, func() { server.download(b, "snappy.txt", size) })
	mb := float64(size) / 1e6
	report(b, map[string]float64{
		"MB/s": mb / ours, "rclone-MB/s": mb / rclone, "x-rclone": rclone / ours, "loop-MB/s": mb / loop, "x-loop": loop / ours, "nginx-MB/s": mb / nginx, "x-nginx": nginx / ours,
	})
}

func serveNginx(b *testing.B, root string) *process {
	dir, address := b.TempDir(), local(freePort())
	check(b, os.WriteFile(dir+"/nginx.conf", fmt.Appendf(nil, `daemon off; master_process off; pid %s/pid; events {}
		http { access_log off; sendfile on; server { listen %s; root %s; } }`, dir, address, root), 0o600))
	p := daemon(b, dir+"/log", exec.Command(tool(b, "nginx"), "-e", "stderr", "-c", dir+"/nginx.conf"))
	p.url = "http://" + address
	eventually(b, "nginx listens", func() bool { return listens(p.url) })
	return p
}

// benchFirstSize compares a HEAD of a file that has no index with counting what Hadoop prints.
func benchFirstSize(b *testing.B) {
	dir, size := benchLog(b, "snappy")
	hadoop := median(3, func() { drainCommand(b, hadoopText(b, filepath.Join(dir, "snappy.txt.seq")), size) })
	var servers []*process
	for range 7 {
		servers = append(servers, serve(b, dir))
	}
	ours := median(len(servers), func() {
		if got := servers[0].headSize(b, "snappy.txt"); got != size {
			b.Fatalf("size %d, want %d", got, size)
		}
		servers = servers[1:]
	})
	report(b, map[string]float64{"ms": ours * 1e3, "hadoop-ms": hadoop * 1e3, "x-hadoop": hadoop / ours})
}

// benchRange compares 64 KiB at a random offset with a whole GET.
func benchRange(b *testing.B) {
	dir, size := benchLog(b, "snappy")
	server := serve(b, dir)
	whole := median(7, func() { server.download(b, "snappy.txt", size) })
	random := rand.New(rand.NewPCG(1, 1))
	const n = 64 << 10
	part := median(501, func() {
		offset := random.Int64N(size - n)
		server.download(b, "snappy.txt", n, "Range", fmt.Sprintf("bytes=%d-%d", offset, offset+n-1))
	})
	report(b, map[string]float64{"ms": part * 1e3, "whole-ms": whole * 1e3, "x-whole": whole / part})
}

// benchSlowDownloads measures the memory for 500 clients that each read 320 KB a second.
func benchSlowDownloads(b *testing.B) {
	dir, _ := benchLog(b, "snappy")
	server := serve(b, dir)
	var clients sync.WaitGroup
	for range 500 {
		reply := server.request(b, http.MethodGet, "snappy.txt")
		clients.Go(func() {
			defer reply.Body.Close()
			for range 150 {
				if _, err := io.CopyN(io.Discard, reply.Body, 32_000); err != nil {
					b.Error(err)
					return
				}
				time.Sleep(100 * time.Millisecond)
			}
		})
	}
	clients.Wait()
	report(b, map[string]float64{"peak-MB": server.peakMB(b)})
}
