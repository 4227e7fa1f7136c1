package spark

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
)

func TestOrderingOf(t *testing.T) {
	result := []table.Column{{Name: "kind"}, {Name: "the cost"}}
	for _, c := range []struct{ sql, rewritten, byFields string }{
		{"select rank() over (order by x), 'order by y' from t -- order by z", "", ""},
		{"from (from t order by x)", "", ""},
		{"from t ORDER BY ALL desc", "from t ORDER BY ALL desc NULLS LAST", "c0 DESC NULLS LAST,c1 DESC NULLS LAST"},
		{`from t order by "the cost" nulls first , 1 limit 3`, `from t order by "the cost" nulls first , 1 NULLS LAST limit 3`, "c1 NULLS FIRST,c0 NULLS LAST"},
		{"from t order by Kind -- a, b", "from t order by Kind NULLS LAST -- a, b", "c0 NULLS LAST"},
		{"from t order by coalesce(a, b) desc, kind", "from t order by coalesce(a, b) desc NULLS LAST, kind NULLS LAST", "hidden"},
	} {
		o := orderingOf(sqltree.Analyse(c.sql), result)
		byFields := strings.Join(o.byFields, ",")
		if o.isHidden {
			byFields = "hidden"
		}
		if c.rewritten == "" {
			c.rewritten = c.sql
		}
		if respell(sqltree.Analyse(c.sql)) != c.rewritten || byFields != c.byFields {
			t.Errorf("%s: got %+v", c.sql, o)
		}
	}
}

func TestRespell(t *testing.T) {
	if got, want := respell(sqltree.Analyse(`'', '''', 'a\', "b\", r'c\d' -- it's \`)), `'', '\'', 'a\\', "b\", r'c\d' -- it's \`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTokenIsNeverSentInClear(t *testing.T) {
	t.Setenv(tokenVariable, "secret")
	for host, encrypts := range map[string]bool{"spark.example:15002": true, "10.0.0.1:15002": true, "127.0.0.1:15002": false, "localhost:1": false} {
		if server, err := (Config{}).server(spec.Address{Host: host}); err != nil || server.Token != "secret" || (server.TLS != nil) != encrypts {
			t.Errorf("%s: got %+v, %v", host, server, err)
		}
	}
}

func TestTableIsRefusedWhereItWouldBeWrong(t *testing.T) {
	dataset := func(partitions ...string) (stored []*catalog.Partition) {
		for _, names := range partitions {
			p := new(catalog.Partition)
			if names != "" {
				p.Current = new(catalog.Revision)
			}
			for name := range strings.FieldsSeq(names) {
				p.Current.Columns = append(p.Current.Columns, table.Column{Name: name})
			}
			stored = append(stored, p)
		}
		return stored
	}
	for want, stored := range map[string][]*catalog.Partition{
		"[a b c] <nil>": dataset("a b", "a b c", "a"), "other columns": dataset("a c", "a b c"), "would skip it": dataset("a", ""), "no report": dataset(),
	} {
		all, err := tableColumns(new(spec.Dataset), stored)
		if got := fmt.Sprint(table.Names(all), " ", err); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
