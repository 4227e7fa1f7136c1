package spark

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/fs/reports"
)

var (
	quotedOrComment = regexp.MustCompile("(?s)\\b[rR]'[^']*'|'(?:[^']|'')*'|\"[^\"]*\"|`[^`]*`|--[^\n]*|/\\*.*?\\*/")
	innermost       = regexp.MustCompile(`\([^()]*\)`)
	orderClause     = regexp.MustCompile(`(?is)\border\s+by\b(.*?)(?:\blimit\b.*|\boffset\b.*)?$`)
	orderItem       = regexp.MustCompile(`(?is)^(.*?)(\s+asc|\s+desc)?(\s+nulls\s+(?:first|last))?\s*$`)
)

// outline returns SQL with spaces for its comments, and # for all that is in quotes or parentheses.
func outline(sql string) string {
	sql = quotedOrComment.ReplaceAllStringFunc(sql, func(text string) string {
		if text[0] == '-' || text[0] == '/' {
			return strings.Repeat(" ", len(text))
		}
		return strings.Repeat("#", len(text))
	})
	for innermost.MatchString(sql) {
		sql = innermost.ReplaceAllStringFunc(sql, func(text string) string { return strings.Repeat("#", len(text)) })
	}
	return sql
}

// An ordering is the ORDER BY at the end of a query.
type ordering struct {
	// sql is the query, with NULLs sorted last unless it says otherwise, as DuckDB sorts them.
	sql string
	// byFields is the same order in terms of the result's columns, which are called by their FieldNames.
	byFields []string
	// isHidden is set if it goes by something else.
	isHidden bool
}

func orderingOf(sql string, result []reports.Column) ordering {
	o, plain := ordering{}, outline(sql)
	clause := orderClause.FindStringSubmatchIndex(plain)
	if clause == nil {
		return ordering{sql: sql}
	}
	o.sql = sql[:clause[2]]
	at := clause[2]
	for item := range strings.SplitAfterSeq(plain[clause[2]:clause[3]], ",") {
		parts := orderItem.FindStringSubmatch(strings.TrimSuffix(item, ","))
		end, nulls := at+len(parts[1]+parts[2]), cmp.Or(parts[3], " NULLS LAST")
		o.sql += sql[at:end] + nulls + sql[end+len(parts[3]):at+len(item)]
		fields := fieldsOf(strings.TrimSpace(sql[at:at+len(parts[1])]), result)
		for _, field := range fields {
			o.byFields = append(o.byFields, columns.FieldName(field)+parts[2]+nulls)
		}
		o.isHidden, at = o.isHidden || len(fields) == 0, at+len(item)
	}
	o.sql += sql[at:]
	return o
}

// fieldsOf returns the positions in a result that an item of ORDER BY stands for, if it is that simple.
func fieldsOf(item string, result []reports.Column) (fields []int) {
	number, _ := strconv.Atoi(item)
	for i, column := range result {
		if strings.EqualFold(item, "all") || number == i+1 || slices.ContainsFunc([]string{column.Name, `"` + column.Name + `"`, quoteName(column.Name)},
			func(name string) bool { return strings.EqualFold(item, name) }) {
			fields = append(fields, i)
		}
	}
	return fields
}
