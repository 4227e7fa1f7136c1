//go:build cgo

package aggregator_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/storetest"
)

func TestColumnAddedAtTheEnd(t *testing.T) {
	r := newRig(t, pipeline)
	r.put("logs/old.log", rows("02 05:10 1 1"))
	r.put("logs/new.log", rows("02 05:10 1 10 DE"))
	r.runFails("logs/new.log is quarantined", "4 tsv fields, not 3")
	r.edit("cost: int}", "cost: int, country: text}")
	r.edit("select customer_id, sum", "select customer_id, country, sum")
	r.run(2)
	check(t, os.RemoveAll(r.cache))
	r.put("logs/late.log", rows("02 05:10 1 100", "02 05:10 1 1000 DE", "02 05:10 1"))
	r.put("logs/header.log", "cost\tts\tcustomer_id\n10000\t2026-03-02 05:00:00\t1\n")
	if result := r.run(2); result.BadRows != 1 {
		t.Errorf("got %+v", result)
	}
	r.want("hourly.txt", "period customer_id country cost|02 05:00 1 DE 1010|02 05:00 1  10101|")

	// A column with a new name is not one that old logs may lack.
	r.edit("cost: int, country", "price: int, country")
	r.edit("sum(cost) as cost from ad", "sum(price) as cost from ad")
	r.runFails("logs/header.log is quarantined", "no column price")
}

func TestHadoopsOutputIsASource(t *testing.T) {
	r := newRig(t, strings.Replace(pipeline, "logs/**/*.log", "/event/*/*/*/*/*", 1))
	r.put("event/2026/03/02/05/part-00000", storetest.Seq(t, rows("02 05:10 1 1")))
	r.put("event/2026/03/02/05/part-00001.gz", storetest.Gzip(t, rows("02 04:59 1 10")))
	r.put("event/2026/03/02/05/_SUCCESS", "")
	r.put("event/2026/03/02/05/.part-00000.crc", "crc")
	r.run(3)
	r.want("hourly.txt", "period customer_id cost|02 04:00 1 10|02 05:00 1 1|")
}

func TestHiveTableIsASource(t *testing.T) {
	r := newRig(t, `
timezone: Europe/Berlin
sources:
  t: {files: warehouse/t/**, format: hive, time: dt, columns: {at: timestamp, price: decimal, note: text, ok: bool, dt: date, land: text}}
datasets:
  all_rows: {from: t, every: day, sql: 'select "at", price, note, ok, land from t order by price'}
`)
	r.put("warehouse/t/dt=2026-03-02/land=a%2Fb/000000_0", "2026-03-02 05:00:00\x011.5\x01\\N\x01true\n")
	r.put("warehouse/t/dt=2026-03-02/land=__HIVE_DEFAULT_PARTITION__/000000_0", storetest.Seq(t, "\\N\x012\x01a\tb\x01\\N\n"))
	r.put("warehouse/t/_tmp.dt=2026-03-02/000000_0", "unfinished")
	r.put("warehouse/t/_metadata", "PAR1")
	db, err := sql.Open("duckdb", "")
	check(t, err)
	defer db.Close()
	_, err = db.Exec(fmt.Sprintf(`COPY (SELECT [1] AS unused, * FROM (VALUES
		('é', -3.25::DECIMAL(9, 2), TIMESTAMPTZ '2026-03-03 05:00:00.5+00', false, '2026-03-03', 'DE'),
		(NULL, 4, NULL, NULL, '2026-03-03', 'DE')) v (NOTE, price, "at", ok, dt, land)) TO '%s/warehouse/t' (FORMAT parquet, PARTITION_BY (dt, land), APPEND)`, r.dir))
	check(t, err)
	r.run(2)
	r.want("all_rows.txt", "period at price note ok land|02 00:00 02 05:00 1.5  true a/b|02 00:00  2 a b  |03 00:00 03 06:00:00.5 -3.25 é false DE|03 00:00  4   DE|")

	files, err := filepath.Glob(r.dir + "/warehouse/t/dt=2026-03-03/*/*.parquet")
	check(t, err)
	check(t, os.Truncate(files[0], 100))
	r.runFails("cannot be read as Parquet")
	r.wantStates("all_rows", "fresh", "incomplete")
}

func TestHivePartitionIsReplacedOnlyWhole(t *testing.T) {
	r := newRig(t, `
sources: {t: {files: t/**, format: hive, time: dt, columns: {n: int, dt: date}}}
datasets: {total: {from: t, every: day, sql: select sum(n) as n from t}}
`)
	const dir = "t/dt=2026-03-02/"
	want := func(total, state string) {
		t.Helper()
		_, _ = r.try(aggregator.Options{})
		r.want("total.txt", "period n|02 00:00 "+total+"|")
		r.wantStates("total", state)
	}
	r.put(dir+"000000_0", "1\n")
	r.put(dir+"000001_0", "10\n")
	want("11", "fresh")
	r.remove(dir + "000000_0")
	want("11", "frozen")
	r.remove("t")
	want("11", "frozen")
	r.put(dir+"000001_0", "10\n")
	want("11", "frozen")
	r.put("t/_temporary/0/part-b", "200\n")
	r.put(dir+"part-a", "100\n")
	r.remove(dir + "000001_0")
	want("11", "incomplete")
	r.rename("t/_temporary/0/part-b", dir+"part-b")
	r.remove("t/_temporary")
	want("300", "fresh")
	r.put(dir+"part-b", "5\n")
	want("105", "fresh")
	storetest.WantNames(t, r.stored, "reports/_sources/t", "ledger")
}

func TestLookupCommand(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for sh")
	}
	r := newRig(t, pipeline)
	r.put("logs/a.log", rows("02 05:10 1 1"))
	r.edit("key: customer_id", `key: customer_id, timeout: 2s, command: [printf, 'customer_id\tname\n1\tApex\n']`)
	r.runWith(aggregator.Options{DryRun: true}, 0)
	storetest.WantFile(t, r.stored, "customers.tsv", "customer_id\tname\n1\tAcme\n2\tBolt\n")
	r.run(2)
	r.run(0)
	good := r.config
	for command, cause := range map[string]string{
		`printf "customer_id\tname\n1\tHalf\n"; echo no route >&2; exit 1`: "no route",
		`printf "customer_id\tname\n"`:                                     "empty",
		`printf "customer_id\tname\n1\ta\n1\tb\n"`:                         "same key",
		`exec sleep 10`: "timeout",
	} {
		r.config = good
		r.edit(`[printf, 'customer_id\tname\n1\tApex\n']`, "'"+command+"'")
		r.runFails("the lookup customers", cause)
		storetest.WantFile(t, r.stored, "customers.tsv", "customer_id\tname\n1\tApex\n")
	}
	r.want("daily.txt", dailyHeader+"02 00:00 Apex 1|")
}

// Many distinct texts, and many rows, take other paths through the cache and the engine.
func TestLargeInputAndOutput(t *testing.T) {
	r := newRig(t, `
sources: {ad: {files: "logs/*", time: ts, columns: {ts: timestamp, rowid: int, few: text, many: text, odd: bool}}}
datasets:
  copy: {from: ad, every: day, sql: "select * exclude (ts) from ad order by rowid desc"}
  texts: {from: ad, every: day, sql: "select odd, count(distinct many) as n, sum(rowid) as total from ad group by all order by all"}
  words: {from: ad, every: day, sql: "select count(distinct few) as n, count(*) as total from ad"}
  ints: {from: ad, every: day, sql: "select few, count(distinct rowid) as n from ad group by all order by n desc, few"}
  plain: {from: ad, every: day, sql: "select odd, count(distinct many) + 0 as n, sum(rowid) as total from ad group by all order by all"}
`)
	const count = 520_000
	var log, want strings.Builder
	fields := func(i int) string {
		return fmt.Sprintf("\t%d\t%s\t%s\t%s\n", i, []string{"a", "", "b"}[i%3], strings.TrimSuffix(fmt.Sprint(i), "7"), []string{"false", "true", "", "true", "true"}[i%5])
	}
	want.WriteString("period\trowid\tfew\tmany\todd\n")
	for i := range count {
		log.WriteString("2026-03-02 05:00:00" + fields(i))
		want.WriteString("2026-03-02 00:00:00" + fields(count-1-i))
	}
	r.put("logs/a", log.String())
	r.wantPaths(r.run(5), map[engine.Path]int{engine.Bucketed: 3, engine.Full: 2}, 0)
	plain, err := r.read("plain.txt")
	check(t, err)
	r.want("texts.txt", plain)
	r.want("words.txt", "period n total|02 00:00 2 520000|")
	r.want("ints.txt", "period few n|02 00:00 a 173334|02 00:00 b 173333|02 00:00  173333|")
	if got, err := fs.ReadFile(t.Context(), r.tree, "reports/copy.txt"); err != nil || string(got) != want.String() {
		t.Errorf("the report differs from the log: %v", err)
	}
	r.put("logs/b", "2026-03-02 05:00:00\t1\tc\t1\ttrue\n")
	if grown := r.runWith(aggregator.Options{Datasets: []string{"words", "ints"}}, 2).Paths[engine.Merged]; grown != 2 {
		t.Errorf("%d were added to", grown)
	}
	r.want("words.txt", "period n total|02 00:00 3 520001|")
}

// So many datasets and late logs make the engine repartition each period's rows. A dataset on its own reads the logs.
func TestRepartitionedRowsAreThoseOfTheLogs(t *testing.T) {
	config := `
sources: {ad: {files: "logs/*", time: ts, columns: {ts: timestamp, few: text, many: text, i: int, f: float, d: decimal, b: bool, day: date, hidden: int}}}
datasets:
  d0: {from: ad, every: hour, sql: select count(*) as n from (select distinct * from ad)}
`
	for i, list := range []string{"few, many", "i, f", "d, b", "day, ts", "count(*)"} {
		config += fmt.Sprintf("  d%d: {from: ad, every: hour, sql: 'select %s from ad order by all'}\n", i+1, list)
	}
	r, random := newRig(t, config), rand.New(rand.NewPCG(1, 1))
	for file := range 5 {
		var log strings.Builder
		for range 1 + 600*file {
			n := random.IntN(3000)
			fmt.Fprintf(&log, "2026-03-02 0%d:00:%02d", random.IntN(2), n%60)
			for _, field := range strings.Fields(fmt.Sprintf("w%d w%d %[2]d %[2]d.5 -%[2]d.25 %t 2026-01-0%d %d", n%(1+file), n, n%3 == 0, 1+n%9, random.Int())) {
				log.WriteString("\t" + []string{field, field, ""}[random.IntN(2+file%2)])
			}
			log.WriteString("\n")
		}
		r.put(fmt.Sprint("logs/", file), log.String())
	}
	r.wantPaths(r.run(12), map[engine.Path]int{engine.Repartitioned: 12}, 0)
	for i := range 6 {
		name := fmt.Sprint("d", i)
		copied, err := r.read(name + ".txt")
		check(t, err)
		r.wantPaths(r.runWith(aggregator.Options{Datasets: []string{name}, From: "2026-03-02", To: "2026-03-03", Rebuild: true}, 2), map[engine.Path]int{engine.Full: 2}, 0)
		r.want(name+".txt", copied)
	}
}

func TestFastPathThatFallsBackSaysSo(t *testing.T) {
	config := "sources: {ad: {files: logs/*, time: ts, columns: {ts: timestamp, id: int, cost: int}}}\ndatasets:\n"
	for i := range 5 {
		config += fmt.Sprintf("  d%d: {from: ad, every: hour, sql: select max(id) as n from ad}\n", i)
	}
	r := newRig(t, config+"  whole: {from: ad, every: hour, sql: 'select max(ad)::varchar like ''%77%'' as n from ad'}")
	r.put("logs/a", rows("02 05:00 1 77", "02 06:00 1 2"))
	r.wantPaths(r.run(12), map[engine.Path]int{engine.Repartitioned: 10, engine.Full: 2}, 2)
	r.want("whole.txt", "period n|02 05:00 true|02 06:00 false|")
}

func TestMonths(t *testing.T) {
	r := newRig(t, pipeline+"  monthly: {from: daily, every: month, sql: select sum(cost) as cost from daily}")
	r.put("logs/a.log", "2026-02-28 23:59:59\t1\t1\n"+rows("01 00:00 1 10", "31 23:59 1 100"))
	r.run(8)
	r.want("monthly/2026/03.txt", "period cost|01 00:00 110|")
	r.edit("every: day", "every: week")
	r.runFails("datasets.monthly.every", "not a whole number")
}
