//go:build cgo && linux

package integration

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/hdfs"
)

// benchCluster has blocks of the usual size. With withLog, it holds the log as snappy.txt.seq.
func benchCluster(b *testing.B, withLog bool, settings map[string]string) (c *cluster, size int64) {
	c = newCluster(b)
	c.settings["dfs.blocksize"] = fmt.Sprint(128 << 20)
	maps.Copy(c.settings, settings)
	c.start()
	if !withLog {
		return c, 0
	}
	dir, size := benchLog(b, "snappy")
	stored, err := os.Open(filepath.Join(dir, "snappy.txt.seq"))
	check(b, err)
	defer stored.Close()
	_, err = fs.Save(b.Context(), openHDFS(b, c.url, hdfs.Options{}), "snappy.txt.seq", func(w io.Writer) error {
		_, err := io.Copy(w, stored)
		return err
	})
	check(b, err)
	return c, size
}

// benchHDFSCold compares a GET by a new server, with no index and an empty cache, with `hadoop fs -text`.
func benchHDFSCold(b *testing.B) {
	c, size := benchCluster(b, true, nil)
	hadoop := median(3, func() { drainCommand(b, hadoopText(b, c.url+"/snappy.txt.seq"), size) })
	var times []float64
	for range 7 {
		state := b.TempDir()
		server := serveOpenly(b, c.url, "--state", state)
		times = append(times, median(1, func() { server.download(b, "snappy.txt", size) }))
		server.kill()
		check(b, os.RemoveAll(state)) // or the next run would compete with its being written to disk
	}
	slices.Sort(times)
	ours := times[len(times)/2]
	mb := float64(size) / 1e6
	report(b, map[string]float64{"MB/s": mb / ours, "slowest-MB/s": mb / slices.Max(times), "hadoop-MB/s": mb / hadoop, "x-hadoop": hadoop / ours})
}

// benchHDFSPut compares uploads of 4 KiB with rclone's.
func benchHDFSPut(b *testing.B) {
	c, _ := benchCluster(b, false, map[string]string{"dfs.permissions.enabled": "false"})
	measure := func(p *process, dir string) float64 {
		defer p.kill()
		p.do(b, http.StatusCreated, "MKCOL", dir, "")
		return rate(b, p.url+"/"+dir+"/", putNew)
	}
	for i := range 12 {
		measure(serve(b, c.url), fmt.Sprint("warm-up-", i)) // a cluster's JVMs have long since compiled their code
	}
	rclone := measure(serveRclone(b, fmt.Sprintf(":hdfs,username=seqdav,namenode='%s':/", strings.TrimPrefix(c.url, "hdfs://"))), "rclone")
	ours := measure(serve(b, c.url), "ours")
	report(b, map[string]float64{"req/s": ours, "rclone-req/s": rclone, "x-rclone": ours / rclone})
}

// benchHDFSOverSlowLink compares repeated GETs with and without the cache.
func benchHDFSOverSlowLink(b *testing.B) {
	const far = "127.0.0.2" // where the link ends, on the same ports
	c, size := benchCluster(b, true, map[string]string{"dfs.datanode.hostname": far})
	link := new(slowLink)
	for _, address := range []string{strings.TrimPrefix(c.url, "hdfs://"), c.settings["dfs.datanode.address"]} {
		link.forward(b, strings.Replace(address, "127.0.0.1", far, 1), address)
	}
	conf := b.TempDir()
	writeSite(b, conf+"/core-site.xml", map[string]string{"dfs.client.use.datanode.hostname": "true"})
	times := func(cacheSize string, runs int) (seconds []float64) {
		server := serveOpenly(b, "--config",
			configFile(b, "root: %s\nhdfs: {conf_dir: %s}\ncache_size: %s", strings.Replace(c.url, "127.0.0.1", far, 1), conf, cacheSize))
		server.download(b, "snappy.txt", size)
		for range runs {
			seconds = append(seconds, median(1, func() { server.download(b, "snappy.txt", size) }))
		}
		return slices.Sorted(slices.Values(seconds))
	}
	off, on := times("0", 3), times("10GB", 100)
	report(b, map[string]float64{"p50-ms": on[49] * 1e3, "p99-ms": on[98] * 1e3, "uncached-ms": off[1] * 1e3, "x-uncached": off[1] / on[49], "p99-to-p50": on[98] / on[49]})
}

// A slowLink has a round trip of 20 ms, and carries 50 MB/s for all of its connections together.
type slowLink struct {
	mu     sync.Mutex
	freeAt time.Time
}

func (l *slowLink) forward(b *testing.B, from, to string) {
	listener, err := net.Listen("tcp", from)
	check(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := net.Dial("tcp", to); err == nil {
				go l.carry(near, far)
				go l.carry(far, near)
			}
		}
	}()
}

func (l *slowLink) carry(dst, src net.Conn) {
	type packet struct {
		data    []byte
		arrives time.Time
	}
	inFlight := make(chan packet, 32)
	go func() {
		defer dst.Close()
		for p := range inFlight {
			time.Sleep(time.Until(p.arrives))
			if _, err := dst.Write(p.data); err != nil {
				_ = src.Close()
			}
		}
	}()
	defer close(inFlight)
	for buf := make([]byte, 64<<10); ; {
		n, err := src.Read(buf)
		if err != nil {
			return
		}
		l.mu.Lock()
		l.freeAt = time.Now().Add(max(time.Until(l.freeAt), 0) + time.Duration(n)*time.Second/50e6)
		p := packet{slices.Clone(buf[:n]), l.freeAt.Add(10 * time.Millisecond)}
		l.mu.Unlock()
		inFlight <- p
	}
}
