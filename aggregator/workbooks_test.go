//go:build cgo

package aggregator_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/storetest"
)

const workbooks = pipeline + `
workbooks:
  invoice:
    from: [daily, hourly]
    every: month
    per: name
    sheets:
      - {name: Days, sql: "select name, period::date as day, cost from daily order by all"}
      - {name: Hours, sql: "select count(*) as hours, name from hourly left join customers using (customer_id) where cost > 5 group by all"}
  total: {from: daily, every: day, sheets: [{name: Total, sql: select sum(cost) as cost from daily}]}
`

func (r *rig) wantSheet(name, sheet, want string) {
	r.t.Helper()
	stored, err := fs.ReadFile(r.t.Context(), r.tree, "reports/workbooks/"+name)
	check(r.t, err)
	book, err := excelize.OpenReader(bytes.NewReader(stored))
	check(r.t, err)
	if rows, err := book.GetRows(sheet); err != nil || fmt.Sprint(rows) != want {
		r.t.Errorf("%s of %s is %v, %v; want %s", sheet, name, rows, err, want)
	}
}

func TestWorkbooks(t *testing.T) {
	r := newRig(t, workbooks)
	r.put("logs/a.log", rows("02 05:10 1 1", "03 05:10 1 10", "03 06:10 2 2"))
	r.run(8)
	storetest.WantNames(t, r.tree, "reports/workbooks/invoice/2026/03", "Acme.xlsx", "Bolt.xlsx", "r000001")
	storetest.WantNames(t, r.tree, "reports", "_definitions", "_sources", "daily", "daily.txt", "hourly", "hourly.txt", "workbooks")
	r.wantSheet("invoice/2026/03/Acme.xlsx", "Days", "[[name day cost] [Acme 2026-03-02 1] [Acme 2026-03-03 10]]")
	r.wantSheet("invoice/2026/03/Acme.xlsx", "Hours", "[[hours name] [1 Acme]]")
	r.wantSheet("invoice/2026/03/Bolt.xlsx", "Hours", "[[hours name]]")
	r.wantSheet("total/2026/03/03/total.xlsx", "Total", "[[cost] [12]]")
	r.run(0)

	r.put("logs/late.log", rows("03 06:10 2 100"))
	r.put("customers.tsv", "customer_id\tname\n1\t../../../../../customers\n2\tBolt\n")
	r.run(6)
	storetest.WantNames(t, r.tree, "reports/workbooks/invoice/2026/03", "Bolt.xlsx", "_______________customers~2273fec6e0e9dca1.xlsx", "r000001", "r000002")
	r.wantSheet("total/2026/03/03/total.xlsx", "Total", "[[cost] [112]]")
	_, err := r.aggregator().Rollback(t.Context(), "workbooks/total/2026/03/03", 0)
	check(t, err)
	r.wantSheet("total/2026/03/03/total.xlsx", "Total", "[[cost] [12]]")
}

func TestWorkbookMistakes(t *testing.T) {
	for _, c := range []struct{ old, replacement, cause string }{
		{"as hours, name from", "as hours from", "workbooks.invoice.sheets.Hours: it has no column name"},
		{"from: daily, every: day, sheets", "from: daily, every: hour, sheets", "workbooks.total.every"},
		{"from: [daily, hourly]", "from: [ad]", "workbooks.invoice.from"},
		{"name: Days", "name: 2026/03", "workbooks.invoice.sheets"},
		{"name: Days", "name: hours", "two are called"},
		{"  hourly:", "  Workbooks:", "for the workbooks"},
	} {
		r := newRig(t, workbooks)
		r.edit(c.old, c.replacement)
		r.runFails(c.cause)
	}
}
