//go:build cgo

package aggregator_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/engine"
)

// Whether or not a revision is made by adding to the last, it must equal one that is built anew.
func TestAddingToARevisionGivesWhatARebuildDoes(t *testing.T) {
	const join = "ad left join customers c on c.customer_id = ad.customer_id"
	queries := map[string]bool{ // true if it can be added to
		"select customer_id, count(*) as n, sum(cost) as cost, count(cost) as paid from ad group by all order by all":                              true,
		"select count(distinct client) as clients, sum(price) as price from ad":                                                                    true,
		"select name, count(distinct ad.client) as n, sum(cost) filter (cost > 5) as big from " + join + " group by 1 order by n desc, 1":          true,
		"select cost % 2 = 0 as even, ts::date as day, count(distinct client) as n from ad where client like 'c1%' group by all order by all desc": true,
		"select customer_id, count(distinct client) as \"100%\" from ad a group by customer_id order by customer_id":                               true,
		"select sum(price * price) as n from ad":                                                          true,
		"select case when cost > 5 then '' end as blank, count(*) as n from ad group by all order by all": true,

		"select count(distinct client) as a, count(distinct cost) as b from ad":                    false,
		"select count(distinct c.client) as n from " + join:                                        false,
		"select count(distinct name) as n from " + join:                                            false,
		"select count(distinct left(client, 2)) as n from ad":                                      false,
		"select sum(distinct cost) as n from ad":                                                   false,
		"select count(*) as n from ad group by customer_id order by all":                           false,
		"select customer_id, count(*) as n from ad group by all having n > 60 order by all":        false,
		"select customer_id, count(*) as n from ad group by all order by n, 1 limit 1":             false,
		"select customer_id, count(*) as n from ad group by all order by count(*) % 3, 1":          false,
		"select customer_id, count(*) as n from ad group by rollup (customer_id) order by all":     false,
		"select distinct count(*) > 0 as n from ad":                                                false,
		"select max(cost) as most, count(*) as n from ad":                                          false,
		"select count(*) + 1 as n from ad":                                                         false,
		"select count(*) as cost, cost * 2 as twice from ad group by cost order by all":            false,
		"select count(*) as n from ad where cost > (select avg(cost) from ad)":                     false,
		"select count(*) as n from ad a join ad b using (client)":                                  false,
		"select count(*) as n from customers left join ad using (customer_id)":                     false,
		"select count(*) as n from ad where ts < current_date + 100000":                            false,
		"with ad as (select distinct client from ad) select count(*) as n from ad":                 false,
		"select sum(cost / 4) as n from ad":                                                        false,
		"select customer_id, sum(count(*)) over () as n from ad group by customer_id order by all": false,
	}
	config := `
sources: {ad: {files: logs/*, time: ts, columns: {ts: timestamp, customer_id: int, client: text, cost: int, price: decimal}}}
lookups: {customers: {file: customers.tsv, key: customer_id}}
datasets:
`
	sqls := slices.Sorted(maps.Keys(queries))
	for i, sql := range sqls {
		config += fmt.Sprintf("  d%d: {from: ad, every: day, sql: %q}\n", i, sql)
	}
	r, random := newRig(t, config), rand.New(rand.NewPCG(1, 2))
	r.put("customers.tsv", "customer_id\tname\tclient\n1\tAcme\tx\n2\tAcme\ty\n")
	upload := func(name string, count, customers int, price string) {
		var log strings.Builder
		orNull := func(value string) string { return []string{value, value, value, ""}[random.IntN(4)] }
		for range count {
			fmt.Fprintf(&log, "2026-03-02 05:00:00\t%s\t%s\t%s\t%s\n", orNull(fmt.Sprint(random.IntN(customers))),
				orNull(fmt.Sprint("c", random.IntN(150))), orNull(fmt.Sprint(random.IntN(9))), orNull(price))
		}
		r.put(name, log.String())
	}
	upload("logs/a", 200, 3, "0.25")
	r.run(len(sqls))
	upload("logs/b", 40, 5, "0.000001")
	for i, sql := range sqls {
		only := aggregator.Options{Datasets: []string{fmt.Sprint("d", i)}}
		if merged := r.runWith(only, 1).Paths[engine.Merged] == 1; merged != queries[sql] {
			t.Errorf("%s: added to: %t", sql, merged)
		}
		got, err := r.read(only.Datasets[0] + ".txt")
		check(t, err)
		only.From, only.To, only.Rebuild = "2026-03-02", "2026-03-03", true
		if r.runWith(only, 1).Paths[engine.Merged] > 0 {
			t.Fatal("a rebuild was not one")
		}
		r.want(only.Datasets[0]+".txt", got)
	}
}
