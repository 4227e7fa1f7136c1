//go:build cgo && linux

package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seqdav/seqdav/internal/adlog"
)

// runByHand is the peer: Spark SQL that parses the logs once into its cache, and writes each
// dataset as one folder of snappy SequenceFiles. It runs four statements at once.
func runByHand(b *testing.B, spark *sparkServer, root string) {
	session := spark.session(b)
	exec := func(format string, args ...any) error { return session.Exec(b.Context(), fmt.Sprintf(format, args...)) }
	for _, setting := range []string{"spark.sql.session.timeZone=UTC", "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning=true",
		"hive.exec.compress.output=true", "mapreduce.output.fileoutputformat.compress.type=BLOCK",
		"mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.SnappyCodec"} {
		check(b, exec("SET %s", setting))
	}
	schema := strings.NewReplacer("{", "", "}", "", ": text", " string", ": int", " bigint", ":", "").Replace(adlog.Columns)
	check(b, exec(`CREATE TEMP VIEW logs (%s) USING csv OPTIONS (path '%s/logs', sep '\t', quote '', recursiveFileLookup true)`, schema, root))
	check(b, exec("CACHE TABLE ad AS SELECT * EXCEPT (page, ts), date_trunc('hour', ts) AS hour, date_trunc('day', ts) AS day FROM logs"))
	for _, fromLogs := range []bool{true, false} {
		var group errgroup.Group
		group.SetLimit(4)
		for _, d := range fortyDatasets() {
			period := map[bool]string{true: d.every, false: "date_trunc('day', period)"}[fromLogs]
			if (d.from == "ad") != fromLogs {
				continue
			}
			group.Go(func() error {
				define := "CREATE TEMP VIEW"
				if slices.ContainsFunc(fortyDatasets(), func(later benchDataset) bool { return later.from == d.name }) {
					define = "CACHE LAZY TABLE"
				}
				if err := exec("%s %s AS SELECT %s AS period, %s, %s FROM %s GROUP BY ALL", define, d.name, period, d.keys, d.measures, d.from); err != nil {
					return err
				}
				return exec(`INSERT OVERWRITE DIRECTORY '%s/by-hand/%s' ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'
					WITH SERDEPROPERTIES ('field.delim' = '\t') STORED AS SEQUENCEFILE SELECT * FROM %[2]s`, root, d.name)
			})
		}
		check(b, group.Wait())
	}
	check(b, exec("CLEAR CACHE"))
}

// BenchmarkSpark compares the first build of the forty datasets on Spark and HDFS with the same written
// by hand. A round on a hundredth of the log warms the server up for both.
func BenchmarkSpark(b *testing.B) {
	spark, store := newSpark(b, "local[*]", "spark.sql.catalogImplementation=hive"), newCluster(b)
	store.settings["dfs.blocksize"] = "134217728"
	store.start()
	whole, figures := newEngineShare(b, store.url+"/", ""), map[string]float64{}
	for _, rows := range []int{logRows / 100, logRows} {
		dir := fmt.Sprint(rows)
		last := map[string]string{}
		for name, text := range (adlog.Day{Start: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), Rows: rows}).Logs() {
			if whole.put(dir+"/"+name, string(text)); strings.HasSuffix(name, "-2345.log") {
				last[name] = string(text)
			}
		}
		root := store.url + "/" + dir
		s := newEngineShare(b, root, spark.engine())
		s.configure(fortyDatasetsConfig())
		figures["by-hand-s"] = median(1, func() { runByHand(b, spark, root) })
		ours := seqdav(b, "run", "--config", s.config)
		figures["s"] = median(1, func() { output(b, ours) })
		figures["gateway-cpu-s"], figures["gateway-MB"] = (ours.ProcessState.UserTime() + ours.ProcessState.SystemTime()).Seconds(), peakOf(ours)
		if rows != logRows {
			continue
		}
		for _, d := range fortyDatasets() {
			var theirs []byte
			for name := range s.sizes(b, "by-hand/"+d.name) {
				if strings.HasPrefix(name, "part-") {
					theirs = append(theirs, output(b, seqdav(b, "cat", root+"/by-hand/"+d.name+"/"+name))...)
				}
			}
			_, got, _ := strings.Cut(string(s.get(b, "reports/"+d.name+".txt")), "\n")
			if !slices.Equal(slices.Sorted(strings.Lines(got)), slices.Sorted(strings.Lines(string(theirs)))) {
				b.Fatalf("%s differs from the one by hand", d.name)
			}
		}
		figures["idle-s"] = median(1, func() { s.wantRun(true, "hourly29: 0 written") })
		for name, text := range last {
			s.put(name+".again.log", text)
		}
		figures["refresh-s"] = median(1, func() { s.wantRun(true, "clients_by_segment: 1 written") })
	}
	figures["time-ratio"] = figures["s"] / figures["by-hand-s"]
	report(b, figures)
}
