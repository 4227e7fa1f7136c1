package sqltree

import (
	"slices"
	"strings"
	"testing"
)

func TestTablesAndColumns(t *testing.T) {
	for _, c := range []struct{ sql, tables, columns string }{
		{"select x from a", "a", "x"},
		{"select count(*), sum(x * y) from A left join \"b\" using (x);", "a b", "x y"},
		{"select x as b, 'from c' from a -- join c on y", "a", "x"},
		{"select /* y /* from b */ from c */ x, $q$ from b $q$, e'\\' from c' from a", "a", "x"},
		{"select x from a t, b where y in (select 1 from `c`)", "a b c", "x y"},
		{"select x from (a join (b cross join c) on true) group by x, z", "a b c", "x z"},
		{"select x from a join (select y from b) c on b = c order by x, c", "a b", "x y"},
		{"select x from query_table('b')", "b", "x"},
		{"with t as (select x from a) select y from t", "a", "x y"},
		{"from a select x", "a", "x"},
		{"from a", "a", "x y z"},
		{"with t as (select 1) from a", "a", "x y z"},
		{"select x from a union all from b", "a b", "x y z"},
		{"select a.* from a", "a", "x y z"},
		{"select distinct on (x) * from a", "a", "x y z"},
		{"select x from a natural join b", "a b", "x y z"},
		{"pivot a on x", "a", "x y z"},
	} {
		q := Analyse(c.sql)
		those := func(names string, are func(string) bool) string {
			return strings.Join(slices.DeleteFunc(strings.Fields(names), func(name string) bool { return !are(name) }), " ")
		}
		if tables, columns := those("a b c", q.Reads), those("x y z", q.Uses); tables != c.tables || columns != c.columns {
			t.Errorf("%s reads %q and uses %q", c.sql, tables, columns)
		}
	}
}

func FuzzAnalyse(f *testing.F) {
	f.Add("select 'a''b', \"c\" from (t) order by 1 desc nulls first, x limit 3; -- end")
	f.Fuzz(func(t *testing.T, sql string) {
		q := Analyse(sql)
		var edits []Edit
		for _, item := range q.Order() {
			edits = append(edits, Edit{item.End, item.End, ""})
		}
		if got := q.Edited(edits); got != q.SQL || !strings.HasPrefix(sql, got) {
			t.Errorf("%q became %q", sql, got)
		}
	})
}

func TestCalls(t *testing.T) {
	for sql, want := range map[string]string{
		"select NOW() - ts": "NOW()", "from t where ts < current_date": "current_date", "select now, 'random()', (1) -- today()": "",
	} {
		if got := Analyse(sql).Volatile(); got != want {
			t.Errorf("%s: got %q", sql, got)
		}
	}
	if got := Analyse("select period_start( ), period_end, 'period_end()'").WithPeriodFrom("p"); got != "select (SELECT max(period_start) FROM p), period_end, 'period_end()'" {
		t.Errorf("got %s", got)
	}
	for sql, want := range map[string]bool{
		"select sum(n) over (partition by a order by d.period desc rows 2 preceding)": true, "select lag(n) over w from d window w as (order by period)": true,
		"select rank() over (order by period, n)": false, "from (from d order by period)": false,
	} {
		if Analyse(sql).HasWindowOrderedBy("period") != want {
			t.Errorf("%s: want %t", sql, want)
		}
	}
}
