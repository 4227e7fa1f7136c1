//go:build cgo && linux

package integration

import (
	"fmt"
	"testing"
)

// reported has the figures of each benchmark, by its name and their units.
var reported = map[string]map[string]float64{}

// A target is the least that a figure may be or, if it is a cost, the most.
type target struct {
	work, benchmark, unit string
	bound                 float64
	isCost                bool
}

var targets = []target{
	{"GET the log: snappy", "text/snappy", "x-hadoop", 10, false},
	{"LZ4", "text/lz4", "x-hadoop", 10, false},
	{"zstd", "text/zstd", "x-hadoop", 10, false},
	{"LZO", "text/lzo", "x-hadoop", 5, false},
	{"zlib", "text/zlib", "x-hadoop", 5, false},
	{"Snappy, beside the plain file", "peers", "x-rclone", 2.5, false},
	{"The size of a file never seen before", "size", "x-hadoop", 30, false},
	{"64 KiB at a random offset", "range", "x-whole", 200, false},
	{"PROPFIND of 10,000 plain files", "listing/plain", "x-rclone", 4, false},
	{"PROPFIND of 10,000 views", "listing/hidden", "x-rclone", 4, false},
	{"GET of 4 KiB", "small/get", "x-rclone", 2.5, false},
	{"The same with a password", "password", "share", 0.8, false},
	{"PUT of 4 KiB", "small/put", "x-rclone", 1, false},
	{"Append of 4 KiB", "small/append", "x-rclone", 5, false},
	{"GET from HDFS, cold", "hdfs-cold", "x-hadoop", 6, false},
	{"PUT of 4 KiB on HDFS", "hdfs-put", "x-rclone", 20, false},
	{"Repeated GET over a slow link", "hdfs-link", "x-uncached", 15, false},
	{"Its spread", "hdfs-link", "p99-to-p50", 2, true},
	{"40 datasets, first build", "aggregate/first", "x-script", 1, false},
	{"After the last 15 minutes", "aggregate/refresh", "x-script", 4, false},
	{"With nothing stale", "aggregate/idle", "x-script", 30, false},
	{"After four logs have grown", "aggregate/grown", "time-ratio", 1.25, true},
	{"One more row among 100,000 logs", "many-logs/one", "time-ratio", 1.5, true},
	{"The same with 40 datasets", "many-logs/forty", "time-ratio", 1.5, true},
	{"An hourly count from w3c", "log-formats/w3c", "x-duckdb", 1.5, false},
	{"From combined", "log-formats/combined", "x-duckdb", 1.5, false},
	{"From nested jsonl", "log-formats/jsonl", "x-duckdb", 1.5, false},
	{"The ledger and segments of the log", "aggregate/first", "disk-share", 1.0 / 3, true},
	{"The cache of a log that grows", "growing", "cache-share", 1, true},
	{"Memory of one download", "text/snappy", "peak-MB", 150, true},
	{"Memory of 500 slow ones", "slow", "peak-MB", 1000, true},
	{"Memory for ten times the log", "memory", "peak-MB-10x", 1000, true},
	{"Its time, which is to be about tenfold", "memory", "time-ratio", 12, true},
}

// BenchmarkTargets runs each target's benchmark, and prints how they stand.
func BenchmarkTargets(b *testing.B) {
	// Those that make files come before those that delete many: see docs/performance.md.
	for _, c := range []struct {
		name string
		run  func(*testing.B)
	}{
		{"small", benchSmall}, {"password", benchPassword}, {"text", benchText}, {"peers", benchOtherPeers}, {"size", benchFirstSize},
		{"range", benchRange}, {"slow", benchSlowDownloads}, {"hdfs-cold", benchHDFSCold}, {"hdfs-put", benchHDFSPut},
		{"hdfs-link", benchHDFSOverSlowLink}, {"memory", benchAggregateMemory}, {"aggregate", benchAggregate},
		{"many-logs", benchManyLogs}, {"log-formats", benchLogFormats}, {"growing", benchGrowingCache}, {"listing", benchListing},
	} {
		b.Run(c.name, c.run)
	}
	for _, t := range targets {
		figure, ran := reported[b.Name()+"/"+t.benchmark][t.unit]
		relation, met := "at least", figure >= t.bound
		if t.isCost {
			relation, met = "at most", figure <= t.bound
		}
		if ran {
			fmt.Printf("%-40s %8.2f %-12s %-8s %-5.4g %s\n", t.work, figure, t.unit, relation, t.bound, map[bool]string{true: "met", false: "MISSED"}[met])
		}
	}
}
