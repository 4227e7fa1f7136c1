package spark

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/fs/reports"
)

func TestOrderingOf(t *testing.T) {
	result := []reports.Column{{Name: "kind"}, {Name: "the cost"}}
	for _, c := range []struct{ sql, rewritten, byFields string }{
		{"select rank() over (order by x), 'order by y' from t -- order by z", "", ""},
		{"from (from t order by x)", "", ""},
		{"from t ORDER BY ALL desc", "from t ORDER BY ALL desc NULLS LAST", "c0 desc NULLS LAST,c1 desc NULLS LAST"},
		{`from t order by "the cost" nulls first , 1 limit 3`, `from t order by "the cost" nulls first , 1 NULLS LAST limit 3`, "c1 nulls first,c0 NULLS LAST"},
		{"from t order by Kind -- a, b", "from t order by Kind NULLS LAST -- a, b", "c0 NULLS LAST"},
		{"from t order by coalesce(a, b) desc, kind", "from t order by coalesce(a, b) desc NULLS LAST, kind NULLS LAST", "hidden"},
	} {
		o := orderingOf(c.sql, result)
		byFields := strings.Join(o.byFields, ",")
		if o.isHidden {
			byFields = "hidden"
		}
		if c.rewritten == "" {
			c.rewritten = c.sql
		}
		if o.sql != c.rewritten || byFields != c.byFields {
			t.Errorf("%s: got %+v", c.sql, o)
		}
	}
}

func TestRespell(t *testing.T) {
	if got, want := respell(`'', '''', 'a\', "b\", r'c\d' -- it's \`), `'', '\'', 'a\\', "b\", r'c\d' -- it's \`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTokenIsNeverSentInClear(t *testing.T) {
	t.Setenv(tokenVariable, "secret")
	for host, encrypts := range map[string]bool{"spark.example:15002": true, "10.0.0.1:15002": true, "127.0.0.1:15002": false, "localhost:1": false} {
		if server, err := (Config{}).server(aggregator.Address{Host: host}); err != nil || server.Token != "secret" || (server.TLS != nil) != encrypts {
			t.Errorf("%s: got %+v, %v", host, server, err)
		}
	}
}

func TestTableIsRefusedWhereItWouldBeWrong(t *testing.T) {
	dataset := func(partitions ...string) (status aggregator.Status) {
		for _, names := range partitions {
			p := new(reports.Partition)
			if names != "" {
				p.Current = new(reports.Revision)
			}
			for name := range strings.FieldsSeq(names) {
				p.Current.Columns = append(p.Current.Columns, reports.Column{Name: name})
			}
			status.Partitions = append(status.Partitions, aggregator.PartitionStatus{Partition: p})
		}
		return status
	}
	for want, status := range map[string]aggregator.Status{
		"[a b c] <nil>": dataset("a b", "a b c", "a"), "other columns": dataset("a c", "a b c"), "would skip it": dataset("a", ""), "no report": dataset(),
	} {
		all, err := tableColumns(status)
		if got := fmt.Sprint(reports.Names(all), " ", err); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
