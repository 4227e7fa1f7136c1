//go:build cgo && linux

package integration

import (
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

// benchShape returns the name of the text of a file in the folder of benchLog, and the file's path.
// Its description is a shape of Peer.java, a mode of compression and a codec.
func benchShape(b *testing.B, description string) (text, stored string) {
	dir, _ := benchLog(b)
	words, size, suffix := strings.Split(description, "-"), 256_000_000, ".seq"
	if words[1] == "stream" {
		suffix = map[string]string{"gzip": ".gz", "zlib": ".deflate", "bzip2": ".bz2", "snappy": ".snappy", "lz4": ".lz4"}[words[2]]
	}
	if words[2] == "bzip2" || words[1] == "record" && words[2] != "snappy" { // Hadoop takes long to write these
		size /= 4
	}
	if description == "lines-record-bzip2" {
		size /= 32
	}
	ensure(b, description+suffix, func(temp string) {
		output(b, java(b, append([]string{"-Xmx4g", "Peer", "shape", dir + "/plain.txt", fmt.Sprint(size), temp}, words...)...))
	})
	return description, filepath.Join(dir, description+suffix)
}

// BenchmarkDecode compares each path through the decoder with `hadoop fs -text`. The first
// GET of a file also has to work out its size.
func BenchmarkDecode(b *testing.B) {
	for description := range strings.FieldsSeq(`lines-none-snappy lines-record-snappy lines-record-zlib lines-record-gzip lines-record-bzip2
		lines-block-gzip lines-block-bzip2 longs-block-snappy doubles-block-snappy bytes-block-snappy maps-block-snappy tiny-block-snappy tiny-none-snappy
		huge-block-snappy huge-record-zlib lines-stream-gzip lines-stream-zlib lines-stream-bzip2 lines-stream-snappy lines-stream-lz4`) {
		b.Run(description, func(b *testing.B) {
			text, stored := benchShape(b, description)
			hadoop := median(1, func() {
				cmd := hadoopText(b, stored)
				cmd.Stdout = io.Discard
				check(b, cmd.Run())
			})
			var size int64
			server := serve(b, filepath.Dir(stored))
			first := median(1, func() {
				reply := server.request(b, "GET", text)
				defer reply.Body.Close()
				size = reply.ContentLength
				drain(b, reply.Body, size)
			})
			later := median(3, func() { server.download(b, text, size) })
			report(b, map[string]float64{"MB/s": float64(size) / 1e6 / later, "x-hadoop": hadoop / later, "first-x-hadoop": hadoop / first, "peak-MB": server.peakMB(b)})
		})
	}
}

// BenchmarkRangesInStreams reads formats that have no blocks at random offsets, and then in order, as a client that fetches a file in pieces does.
func BenchmarkRangesInStreams(b *testing.B) {
	for _, description := range []string{"lines-stream-gzip", "lines-stream-bzip2"} {
		b.Run(description, func(b *testing.B) {
			text, stored := benchShape(b, description)
			random, state, server := rand.New(rand.NewPCG(1, 1)), b.TempDir(), (*process)(nil)
			// A new server has the index, as after a listing, but no copy of the text.
			timeAnew := func(work func()) float64 {
				server = serveOpenly(b, filepath.Dir(stored), "--state", state)
				defer server.kill()
				return median(1, work)
			}
			var size int64
			fetch := func(offset, n int64) {
				server.download(b, text, n, "Range", fmt.Sprintf("bytes=%d-%d", offset, offset+n-1))
			}
			timeAnew(func() { size = server.headSize(b, text) })
			whole := timeAnew(func() { server.download(b, text, size) })
			ranges := timeAnew(func() {
				for range 100 {
					fetch(random.Int64N(size-64<<10), 64<<10)
				}
			})
			pieces := timeAnew(func() {
				for offset := int64(0); offset < size; offset += 8 << 20 {
					fetch(offset, min(8<<20, size-offset))
				}
			})
			report(b, map[string]float64{"whole-ms": whole * 1e3, "100-ranges-ms": ranges * 1e3, "in-pieces-ms": pieces * 1e3})
		})
	}
}
