//go:build cgo && linux

package integration

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/aggregator/spark/connect"
	"github.com/seqdav/seqdav/fs/storetest"
	"github.com/seqdav/seqdav/internal/adlog"
	"github.com/seqdav/seqdav/internal/demo"
)

// TestSpark has one server for all of its parts, since that takes long to warm up.
func TestSpark(t *testing.T) {
	t.Setenv("SPARK_CONNECT_AUTHENTICATE_TOKEN", "a=token") // for the server too
	spark, store := newSpark(t, "local[2]", "spark.sql.catalogImplementation=hive"), newCluster(t)
	store.start()
	for _, part := range []struct {
		name string
		test func(*testing.T, *sparkServer, *cluster)
	}{
		{"Demo", testDemoOnSpark}, {"Logs", testLogsOnSpark}, {"Formats", testFormatsOnSpark}, {"Windows", testWindowsOnSpark}, {"Rotation", testRotationOnSpark}, {"SQL", testSQLOnSpark}, {"Moves", testMovesBetweenEngines},
		{"Table", testTableInSpark}, {"Large", testLargePartition}, {"Refusals", testRefusalsOfSpark}, {"TLS", testSparkOverTLS},
		{"Stop", testStopOnSpark}, {"Death", testDeathOfSpark},
	} {
		t.Run(part.name, func(t *testing.T) { part.test(t, spark, store) })
	}
}

func TestSparkStandalone(t *testing.T) {
	onlyIfSlow(t)
	dir, port := t.TempDir(), freePort()
	master := "spark://" + local(port)
	sparkClass(t, dir, "master", "org.apache.spark.deploy.master.Master", "--host", "127.0.0.1", "--port", fmt.Sprint(port), "--webui-port", fmt.Sprint(freePort()))
	eventually(t, "the master listens", func() bool { return listens(local(port)) })
	spark, store := newSpark(t, master), newCluster(t)
	store.start()

	idle := newTwins(t, store, spark.engine()+"spark: {timeout: 20s}\n", hourlyCost).spark
	idle.put("logs/a.log", "2026-03-02 05:00:00\t1\n")
	idle.wantRun(false, "it has run no task for 20s")

	for _, name := range []string{"one", "two"} {
		sparkClass(t, dir, name, "org.apache.spark.deploy.worker.Worker", master, "--host", "127.0.0.1", "--cores", "1", "--memory", "1g",
			"--work-dir", filepath.Join(dir, name), "--webui-port", fmt.Sprint(freePort()))
	}
	eventually(t, "there are two executors beside the driver", func() bool { return spark.count("executors") == 3 })
	t.Run("Demo", func(t *testing.T) { testDemoOnSpark(t, spark, store) })
	for _, name := range []string{"one", "two"} {
		if fetched, _ := filepath.Glob(filepath.Join(dir, name, "*/*/*/seqdav-*")); len(fetched) == 0 {
			t.Errorf("the worker %s ran no task", name)
		}
	}
}

const (
	costSource = "sources: {ad: {files: logs/**/*.log, time: ts, columns: {ts: timestamp, cost: int}}}\n"
	hourlyCost = costSource + "datasets: {hourly: {from: ad, every: hour, sql: select sum(cost) as cost from ad}}\n"
)

func testDemoOnSpark(t *testing.T, spark *sparkServer, store *cluster) {
	file, err := demo.Prepare(t.TempDir())
	check(t, err)
	config, err := os.ReadFile(file)
	check(t, err)
	w := newTwins(t, store, spark.engine(), regexp.MustCompile(`(?m)^(root|state):.*`).ReplaceAllString(string(config), ""))
	customers := "customer_id\tname\n"
	for id := 1; id < adlog.Customers; id++ { // the last has no name
		customers += fmt.Sprintf("%d\tCustomer %02[1]d\n", id)
	}
	w.put("customers.tsv", customers)
	late := map[string]string{}
	for name, text := range (adlog.Day{Start: demo.Day.Start, Rows: 50_000}).Logs() {
		if strings.Contains(name, "ad4-1") {
			late[name] = string(text) + "a bad row\n"
		} else {
			w.put(name, string(text))
		}
	}
	before := spark.count("jobs")
	if fallbacks := w.run("hourly: 24 written"); fallbacks != nil {
		t.Errorf("the fallbacks are %q", fallbacks)
	}
	if jobs := spark.count("jobs") - before; jobs > 2*24 {
		t.Errorf("Spark ran %d jobs for 27 partitions", jobs)
	}
	reports := []string{"hourly.txt", "daily.txt", "weekly.txt", "spend.txt"}
	w.wantSame(true, reports...)

	for name, text := range late {
		w.put(name, text)
	}
	w.run("40 rejected")
	w.wantSame(true, append(reports, "_rejects/ad/logs/2026/03/02/ad4-1500.log.tsv")...)
	before = spark.count("jobs")
	if w.run("hourly: 0 written, 24 unchanged"); spark.count("jobs") != before {
		t.Error("Spark ran a job when nothing was stale")
	}
	// The gateway has parsed only the reports that its workbooks are made from.
	if parsed, _ := filepath.Glob(filepath.Join(w.spark.config, "../state/cache/columns/rows/*.parsed")); len(parsed) == 0 || len(parsed) > 2*26 {
		t.Errorf("the gateway has parsed %d files", len(parsed))
	}
}

func testLogsOnSpark(t *testing.T, spark *sparkServer, store *cluster) {
	const columns = "{ts: timestamp, s: text, n: int, f: float, d: decimal, b: bool, day: date}"
	w := newTwins(t, store, spark.engine(), fmt.Sprintf(`
timezone: Europe/Berlin
sources:
  tsv: {files: tsv/**, time: ts, columns: %[1]s}
  csv: {files: csv/**, format: csv, time: ts, encoding: windows-1252, columns: %[1]s}
  jsonl: {files: jsonl/**, format: jsonl, time: ts, columns: %[1]s, optional: [d, b, day]}
  hive: {files: hive/**, format: hive, time: dt, columns: {n: int, s: text, dt: date}}
datasets:
  from_tsv: {from: tsv, every: day, sql: select * from tsv}
  from_csv: {from: csv, every: month, sql: select * from csv}
  from_jsonl: {from: jsonl, every: 15m, sql: select * from jsonl}
  from_hive: {from: hive, every: week, sql: from hive}
  odd: {from: csv, every: day, sql: "select s, d * 0.000001234 as d, '' as e, '\\t' as backslash from csv"}
  exact: {from: odd, every: year, sql: "select length(s) as s, length(e) as e, length(backslash) as backslash, d, s like concat('%%', chr(9), '%%') as tab from odd"}
  again: {from: from_tsv, every: month, sql: "select ts, s, n, f, d, b, day from from_tsv"}
`, columns))
	const row = "2026-10-25T00:30:00.1234567Z\t\\N é 😀\t-9223372036854775808\t2e23\t-0.000000001\tTRUE\t0001-01-01\n"
	w.put("tsv/types.log", row+"2026-10-25T01:30:00Z\t\t\t\t\t\t\n1792888200\t'\"\t1e3\t-0\t12345678901234567890123456789.5\t0\t9999-12-31\n"+
		"2026-10-26 00:00\t x \t0\t1e-10\t100\tfalse\t2026-01-01\n2026-10-26 00:00\tx\t1.5\t\t\t\t\n9999-01-01\t\t\t\t\t\t\n2026-10-26\t\xff\t\t\t\t\t")
	w.put("tsv/a [b]{c}*%20 é.log", "\ufeff# a comment\r\n\r\nDAY\tb\td\tf\tn\ts\tts\r\n2026-01-02\t1\t1.50\t0.1\t7\theader\t2026-10-25 02:30:00\r\n")
	w.put("tsv/utf16.log", "\xff\xfe"+strings.Join(strings.Split("2026-10-25\twide\t1\t1\t1\t1\t\r\n", ""), "\x00")+"\x00")
	w.put("tsv/zipped.log.gz", storetest.Gzip(t, "2026-10-24\tgzip\t\t\t\t\t\n"))
	w.put("tsv/packed.log.seq", storetest.Seq(t, "2026-10-24\tseq\t\t\t\t\t\n"))
	w.put("tsv/empty.log", "")
	w.put("csv/excel.csv", "2026-10-25 10:00;\"two\r\nlines\tand \"\"\x80\"\"\";1;1.5;2.5;true;\r\n2026-11-01 10:00;x;;;;;\r\n")
	w.put("jsonl/a.jsonl", `{"ts": "2026-10-25T10:20:00+02:00", "s": "a\rb", "n": 1, "f": 1e21}`+"\n{\"TS\": 1792888200000}\nnot JSON\n")
	w.put("hive/dt=2026-10-25/000000_0", "1\x01\\N\n2\x01two\n")
	w.run("4 rejected")
	w.wantSame(false, "from_tsv.txt", "from_csv.txt", "from_jsonl.txt", "from_hive.txt", "again.txt", "odd.txt", "exact.txt", "_rejects/tsv/tsv/types.log.tsv", "_rejects/jsonl/jsonl/a.jsonl.tsv")

	whole := storetest.Seq(t, strings.Repeat(row, 100))
	w.put("tsv/cut.log.seq", whole[:len(whole)-5])
	w.put("tsv/nonsense.log", "a\nb\n"+row)
	w.run("tsv/cut.log.seq is quarantined")
}

func testFormatsOnSpark(t *testing.T, spark *sparkServer, store *cluster) {
	var sources, datasets string
	logs := map[string]string{}
	for _, r := range recipes {
		sample, source := r.read(t)
		sources, logs[r.file] = sources+strings.TrimPrefix(source, "sources:\n"), sample
		datasets += fmt.Sprintf("  from_%s: {from: %[1]s, every: hour, sql: select * from %[1]s}\n", r.source)
	}
	w := newTwins(t, store, spark.engine(), "timezone: Europe/Oslo\nsources:\n"+sources+`
  ad: {files: logs/**, time: ts, columns: {ts: timestamp, id: text, cost: int}, unique: {key: [id], within: 20m}}
datasets:
  quarters: {from: ad, every: 15m, sql: "select count(*) as n, sum(cost) as cost from ad"}
  daily: {from: ad, every: day, sql: "select sum(cost) as cost from ad"}
`+datasets)
	for name, text := range logs {
		w.put(name, text)
	}
	w.put("logs/b.log", "2026-03-29T01:00:05Z\ta\t2\n2026-03-29T01:10:00Z\tb\t8\n2026-03-29T01:10:00Z\tb\t4\n2026-03-29T01:40:00Z\tb\t16\n2026-03-29T01:40:00Z\t\t32\n2026-03-29T01:41:00Z\t\t32\n")
	w.run("quarters: 2 written")
	for _, r := range recipes {
		w.wantSame(false, "from_"+r.source+".txt")
	}
	w.put("logs/a.log", "2026-03-29T00:59:58Z\ta\t1\n") // seven seconds before its repeat, and the clocks go forward between them
	w.put("nlog/2026-03-02.log", logs["nlog/2026-03-02.log"]+"   at Shop.Later()\n")
	w.run("daily: 1 written")
	w.wantSame(false, "quarters.txt", "from_nlog.txt")
	if got, want := string(w.spark.get(t, "reports/daily.txt")), "period\tcost\n2026-03-29 00:00:00\t85\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func testWindowsOnSpark(t *testing.T, spark *sparkServer, store *cluster) {
	w := newTwins(t, store, spark.engine(), joinsConfig(t))
	for name, text := range adEvents {
		w.put(name, text)
	}
	w.run("ctr: 5 written")
	w.put("logs/click/late", lateClick)
	w.run("attributed: ")
	for name, want := range adReports {
		if w.wantSame(true, name+".txt"); shorten(w.spark.get(t, "reports/"+name+".txt")) != want {
			t.Errorf("%s is not %s", name, want)
		}
	}
}

func testRotationOnSpark(t *testing.T, spark *sparkServer, store *cluster) {
	w := newTwins(t, store, spark.engine(), hourlyCost)
	each := func(method, name, body string, headers ...string) {
		for _, s := range []*engineShare{w.duck, w.spark} {
			if status, said, err := s.try(method, name, body, headers...); err != nil || status >= http.StatusMultipleChoices {
				t.Fatalf("%s %s: %d, %v: %s", method, name, status, err, said)
			}
		}
	}
	w.put("logs/app.log", strings.TrimSuffix(costRows(1, 20), "0\n"))
	w.run("20 rows")
	w.put("logs/app.log.1.gz", storetest.Gzip(t, costRows(1, 25)))
	w.put("logs/app.log", costRows(26, 40))
	w.put("logs/old/copy.log", costRows(1, 25))
	w.run("logs/old/copy.log is quarantined")
	each(http.MethodDelete, "logs", "")
	w.put("logs/late.log", costRows(3, 3))
	w.run("41 rows")
	if got, want := string(w.spark.get(t, "reports/hourly.txt")), "period\tcost\n2026-03-02 05:00:00\t410\n"; got != want {
		t.Errorf("got %q", got)
	}

	// With the segments gone too, the sum still takes a late row.
	w.configure(strings.Replace(hourlyCost, "time: ts", "time: ts, keep: 0s", 1))
	w.run("0 written")
	w.put("logs/later.log", costRows(4, 4))
	w.run("1 written, 0 unchanged, 1 frozen")
	w.wantSame(true, "hourly.txt")
}

func testSQLOnSpark(t *testing.T, spark *sparkServer, store *cluster) {
	// In the last hour no row is dear, and so a query that leaves out the others has none.
	queries := []string{
		"select count(*), sum(cost), min(kind), max(ts) from ad where cost > 5",
		"select count(*) as n from ad where cost > 5 having count(*) < 2",
		"select count(*) as n, coalesce(sum(n), -1) as total from (select kind, count(*) as n from ad where cost > 5 group by kind)",
		"select kind, count(distinct cost) as n, avg(cost) as mean, sum(price * cost) as worth from ad group by all",
		"select kind, sum(cost) / (select sum(cost) from ad) as part from ad group by kind",
		"select kind, sum(cost) as cost from ad group by rollup (kind)",
		"select label, count(cost) as n from kinds left join ad using (kind) group by label",
		`with "the dear" as (select * from ad where cost > 5) select 'it''s \d' as tag, kind from "the dear" union all select 'all', null; `,
		"select kind, cost from ad order by kind, cost desc limit 2 -- NULLs come last",
		"select kind, rank() over (order by cost) as place from ad order by 2 desc, kind",
		"select kind from ad group by kind order by sum(cost) desc",
		"select count(*) + 1 as n, '${x}' as tag from ad where cost > 5 limit 1",
		"select distinct n, count(*) over () as m from (select count(*) as n from ad where cost > 5 union all select count(kind) from ad)",
		"select max(n) as n from (select count(*) as n from ad where cost > 5 group by all) where n < 2",
	}
	config := "sources: {ad: {files: a.log, time: ts, columns: {ts: timestamp, kind: text, cost: int, price: decimal}}}\nlookups: {kinds: {file: kinds.csv, key: kind}}\ndatasets:\n"
	for i, sql := range queries {
		config += fmt.Sprintf("  q%d: {from: ad, every: hour, sql: %q}\n", i, sql)
	}
	w := newTwins(t, store, spark.engine(), config)
	w.put("kinds.csv", "kind,label\na,A\nz,Z\n")
	w.put("a.log", strings.NewReplacer(" ", "\t", "|", "\n2026-03-02 0").Replace("|5:00 a 7 0.123456789|5:10 b 9 1|5:20  3 2|5:30 a 1 |6:00 b 6 3|6:10 c 2 3|7:00 a 1 1|7:30  2 1"))
	if fallbacks := w.run("q0: 3 written"); len(fallbacks) != 1 || strings.Contains(fallbacks[0], "reports/q0/") {
		t.Errorf("the fallbacks are %q", fallbacks)
	}
	for i, sql := range queries {
		w.wantSame(strings.Contains(sql, "order by"), fmt.Sprintf("q%d.txt", i))
	}
}

func testMovesBetweenEngines(t *testing.T, spark *sparkServer, store *cluster) {
	const datasets = costSource + `datasets:
  hourly: {from: ad, every: hour, sql: %s}
  daily: {from: hourly, every: day, engine: %s, sql: select sum(cost) as cost from hourly}
`
	const shared, apart = "select sum(cost // 1) as cost from ad", "{duckdb: select sum(cost // 1) as cost from ad, spark: select sum(cost div %d) as cost from ad}"
	s := newTwins(t, store, "", "").spark
	s.configure(fmt.Sprintf(datasets, shared, "sc://"+spark.address))
	s.put("logs/a.log", "2026-03-02 05:00:00\t10\n2026-03-02 06:00:00\t200\n")
	s.wantRun(true, "hourly: 2 written", "daily: 1 written")

	s.configure(spark.engine() + fmt.Sprintf(datasets, fmt.Sprintf(apart, 1), "duckdb"))
	check(t, os.RemoveAll(filepath.Join(s.config, "../state")))
	s.wantRun(true, "hourly: 0 written, 2 unchanged", "daily: 0 written, 1 unchanged")
	s.put("logs/b.log", "2026-03-02 06:30:00\t3000\n")
	s.wantRun(true, "hourly: 1 written, 1 unchanged", "daily: 1 written")

	s.configure(fmt.Sprintf(datasets, fmt.Sprintf(apart, 1), "duckdb"))
	s.wantRun(true, "hourly: 0 written, 2 unchanged", "daily: 0 written, 1 unchanged")
	if got := string(s.get(t, "reports/daily.txt")); got != "period\tcost\n2026-03-02 00:00:00\t3210\n" {
		t.Errorf("got %q", got)
	}
	// An edit reaches the partition that was built with that text.
	s.configure(spark.engine() + fmt.Sprintf(datasets, fmt.Sprintf(apart, 10), "duckdb"))
	s.wantRun(true, "hourly: 1 written, 1 unchanged")
}

func testTableInSpark(t *testing.T, spark *sparkServer, store *cluster) {
	const datasets = costSource + `datasets: {by-hour: {from: ad, every: hour, sql: "select cost, nullif(cost, 2) * 1.5 as more, concat('a', chr(9), 'b') as tag, ts, cost > 1 from ad"}}`
	s := newTwins(t, store, "", datasets).spark
	s.put("logs/a.log", "2026-03-02 05:00:00.5\t1\n2026-03-02 06:00:00\t2\n")
	s.wantRun(true)
	s.configure(spark.engine() + "codec: gzip\n" + datasets)
	s.put("logs/b.log", "2026-03-02 06:30:00\t3\n")
	s.wantRun(true, "1 written, 1 unchanged")
	session := spark.session(t)
	for statement := range strings.SplitSeq(strings.TrimSuffix(string(output(t, seqdav(t, "table", "--config", s.config, "by-hour"))), ";\n"), ";\n") {
		check(t, session.Exec(t.Context(), statement))
	}
	got, err := session.Write(t.Context(), connect.Write{
		SQL: "SELECT concat_ws('|', *) AS line, more FROM seqdav.by_hour", Observe: "concat_ws(';', sort_array(collect_list(line)))",
		Where: "true", Select: []string{"line", "more"}, Format: "text", Path: t.TempDir() + "/out", PartitionBy: "more",
	})
	const want = "05:00:00|1|1.500000000|a b|05:00:00.5|false|05:00:00;06:00:00|2|a b|06:00:00|true|06:00:00;06:00:00|3|4.500000000|a b|06:30:00|true|06:00:00"
	if err != nil || strings.ReplaceAll(got, "2026-03-02 ", "") != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func testLargePartition(t *testing.T, spark *sparkServer, store *cluster) {
	w := newTwins(t, store, spark.engine(), fmt.Sprintf(`
sources: {ad: {files: a.log, time: ts, columns: %s}}
datasets: {hashes: {from: ad, every: day, sql: "select client_id, md5(page || ts) || md5(client_id || ts) || md5(cost || page) as h from ad order by all"}}
`, adlog.Columns))
	var log []byte
	for _, text := range (adlog.Day{Start: demo.Day.Start, Rows: 250_000}).Logs() {
		log = append(log, text...)
	}
	w.put("a.log", string(log))
	w.run("250000 rows")
	w.wantSame(true, "hashes.txt")
	w.spark.headSize(t, "reports/hashes/2026/03/02/r000001/part-00001.txt.seq")
}

func testRefusalsOfSpark(t *testing.T, spark *sparkServer, store *cluster) {
	s := newTwins(t, store, spark.engine(), "").spark
	s.put("logs/a.log", "2026-03-02 05:00:00\t1\n2026-03-02 06:00:00\t0\n2026-03-02 07:00:00\t2\n")
	for sql, cause := range map[string]string{
		"select sum(price) from ad":                     "datasets.hourly.sql: [UNRESOLVED_COLUMN",
		"select avg(cost * 1.5) as mean from ad":        "mean is float on DuckDB but decimal on Spark",
		"select collect_list(cost) as a from ad":        "cannot hold the array",
		"{duckdb: select 1 as a, spark: select 1 as b}": "the columns [a] on DuckDB but [b] on Spark",
	} {
		s.configure(strings.Replace(hourlyCost, "select sum(cost) as cost from ad", sql, 1))
		s.wantRun(false, cause)
	}
	s.configure(hourlyCost + "spark: {program: " + tool(t, "false") + "}\n")
	if said, err := seqdav(t, "check", "--config", s.config).CombinedOutput(); err == nil || !strings.Contains(string(said), "exited with status 1") {
		t.Errorf("got %s, %v", said, err)
	}
	s.configure(hourlyCost)
	output(t, seqdav(t, "check", "--config", s.config))
	s.put("logs/_b.log", "2026-03-02 05:00:00\t1\n")
	s.wantRun(false, "logs/_b.log cannot be read by Spark")
	s.do(t, http.StatusNotFound, http.MethodGet, "reports/hourly.txt", "")
	s.do(t, http.StatusNoContent, http.MethodDelete, "logs/_b.log", "")

	s.configure(strings.Replace(hourlyCost, "sum(cost)", "10 div sum(cost)", 1))
	s.wantRun(false, "hourly: 2 written", "reports/hourly/2026/03/02/06 could not be built: [DIVIDE_BY_ZERO]")
}
