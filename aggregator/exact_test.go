//go:build cgo

package aggregator_test

import (
	"strings"
	"testing"
)

const exactValues = `
sources: {ad: {files: logs/**, format: csv, time: ts, columns: {ts: timestamp, name: text, cost: decimal}}}
datasets:
  first: {from: ad, every: day, sql: "select nullif(coalesce(name, ''), 'none') as name, cost * cost as square from ad order by ts"}
  second: {from: first, every: month, sql: "select count(distinct name) as names, count(name) as named, sum(length(name)) as letters, sum(square) as total from first"}`

func TestLaterStageSeesExactValues(t *testing.T) {
	r := newRig(t, exactValues)
	var log string
	for i, name := range []string{"a b", "none", "", "\"a\tb\"", "\"a\nb\"", `a\tb`} {
		log += "2026-03-02 05:0" + string(rune('0'+i)) + "," + name + ",0.001234\n"
	}
	r.put("logs/a", log)
	r.run(2)
	const square = " 0.000001522756|"
	text := "period name square|02 00:00 " + strings.Join([]string{"a b", "", "", "a b", "a b", `a\tb`}, square+"02 00:00 ") + square
	r.want("first.txt", text)
	r.want("second.txt", "period names named letters total|01 00:00 5 5 13 0.000009136536|")
	r.wantQuery("select name from first where name = '' or contains(name, chr(9))", "name||a b|")

	r.put("logs/b", "2026-03-02 06:00,x,1\n")
	r.run(2)
	_, err := r.aggregator().Rollback(t.Context(), "reports/first/2026/03/02.txt", 0)
	check(t, err)
	r.run(1)
	r.want("first.txt", text)
	r.want("second.txt", "period names named letters total|01 00:00 5 5 13 0.000009136536|")
}

func TestLargeResultOfASmallInput(t *testing.T) {
	r := newRig(t, strings.Split(exactValues, "  first:")[0]+"  wide: {from: ad, every: day, sql: 'select range as n from ad, range(300000) order by n desc'}")
	r.put("logs/a", "2026-03-02 05:00,a,1\n")
	r.run(1)
	if text, err := r.read("wide.txt"); err != nil || strings.Count(text, "|") != 300001 || !strings.HasPrefix(text, "period n|02 00:00 299999|") || !strings.HasSuffix(text, " 1|02 00:00 0|") {
		t.Errorf("got %d lines, %v", strings.Count(text, "|"), err)
	}
}

func TestPartitionsWithOtherPlacesAreNotRounded(t *testing.T) {
	r := newRig(t, exactValues)
	r.put("logs/a", "2026-03-02 05:00,a,0.001234\n")
	r.run(2)
	r.put("logs/b", "2026-03-20 05:00,a,2\n")
	r.edit("cost * cost as", "cost as")
	r.run(2)
	r.want("second.txt", "period names named letters total|01 00:00 1 2 2 2.000001522756|")
}
