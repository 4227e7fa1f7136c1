//go:build cgo

package duckdb

import (
	"fmt"
	"strings"

	"github.com/seqdav/seqdav/aggregator/columns"
)

// merge returns SQL that adds up results of the query. Each row of terms has a 1 if
// it was read back from a report and else a 0, then a sign, then the query's columns.
func (s *shape) merge(terms string) string {
	var names, items, keys []string
	for i, column := range s.output {
		name := columns.FieldName(i)
		item := name
		if s.isMeasure[i] {
			item = fmt.Sprintf("sum(if(sign > 0, %s, -%[1]s))", name)
		} else {
			keys = append(keys, name)
		}
		names, items = append(names, name), append(items, item+" AS "+dialect.Name(column.Name))
	}
	sql := fmt.Sprintf("SELECT %s FROM (%s) AS terms (in_report, sign, %s) GROUP BY (%s) HAVING if(sum(in_report) > 1, error('two rows of the report have the same key'), true)",
		strings.Join(items, ", "), terms, strings.Join(names, ", "), strings.Join(keys, ", "))
	if len(s.order) > 0 {
		sql += " ORDER BY " + strings.Join(s.order, ", ")
	}
	return "SELECT * FROM (" + sql + ")"
}
