package sqltree

import (
	"slices"
	"strings"
)

// A Query is SQL that has been analysed. Where it is in doubt, it takes a table or a column to be used.
type Query struct {
	// SQL lacks the semicolon that it may have ended in. A line comment may end it.
	SQL   string
	nodes []Node

	tables, names map[string]bool // in lower case
	allColumns    bool
}

// Analyse never fails.
func Analyse(sql string) *Query {
	nodes := Parse(sql)
	for len(nodes) > 0 && nodes[len(nodes)-1].Is(";") {
		sql, nodes = sql[:nodes[len(nodes)-1].Start], nodes[:len(nodes)-1]
	}
	q := &Query{SQL: strings.TrimRight(sql, " \t\r\n"), nodes: nodes, tables: map[string]bool{}, names: map[string]bool{}}
	q.visit(nodes, false)
	return q
}

// Reads reports whether the Query uses a table.
func (q *Query) Reads(table string) bool { return q.tables[strings.ToLower(table)] }

// Uses reports whether the Query may use a column of its tables.
func (q *Query) Uses(column string) bool { return q.allColumns || q.names[strings.ToLower(column)] }

var (
	// A table's name follows these. All but the first two give all of its columns.
	beforeTable = []string{"from", "join", "table", "pivot", "unpivot", "pivot_wider", "pivot_longer", "summarize", "describe"}
	afterFrom   = []string{"select", "where", "group", "having", "window", "qualify", "order", "limit", "union", "intersect", "except"}
)

// visit is told if the nodes stand where a table does, as in FROM (a JOIN b).
func (q *Query) visit(nodes []Node, inFrom bool) {
	isTable := inFrom
	for i, node := range nodes {
		before, after := at(nodes, i-1), at(nodes, i+1)
		if node.IsName() {
			q.names[strings.ToLower(node.Text)] = true
		}
		if isTable {
			q.tables[strings.ToLower(node.Text)] = true
		}
		isCountOfRows := before.Is("count") && len(node.Children) == 1 && node.Children[0].Is("*")
		if node.Kind == Group && !isCountOfRows {
			q.visit(node.Children, isTable || before.Is("query_table"))
		}
		isFromFirst := node.Is("from") && (i == 0 || nodes[0].Is("with") || before.Is("union", "all", "name", "intersect", "except")) && !selects(nodes, i)
		if isFromFirst || node.Is(beforeTable[2:]...) || node.Is("natural", "columns", "#") || node.Is("*") && isStar(before, after) {
			q.allColumns = true
		}
		inFrom = node.Is(beforeTable...) || inFrom && !node.Is(afterFrom...)
		isTable = node.Is(beforeTable...) || inFrom && node.Is(",")
	}
}

func at(nodes []Node, i int) Node {
	if i < 0 || i >= len(nodes) {
		return Node{}
	}
	return nodes[i]
}

// selects reports whether the FROM at a position belongs to the one SELECT among the nodes.
func selects(nodes []Node, from int) bool {
	return len(Split(nodes, "select")) == 2 && len(Split(nodes, "from")) == 2 && !at(nodes, from-1).Is("union", "all", "intersect", "except")
}

// isStar tells all columns from a product.
func isStar(before, after Node) bool {
	return before.Kind == 0 || before.Is(",", ".", "select", "distinct", "all") || after.Kind == 0 || after.Is(",", "from", "exclude", "except", "replace", "rename")
}

// An OrderItem is one of those after the ORDER BY that ends a Query.
type OrderItem struct {
	Expression []Node
	Descending bool
	Nulls      string // "first", "last", or empty if it does not say
	End        int    // in the SQL
}

// Order returns nothing if the Query's result has no order.
func (q *Query) Order() (items []OrderItem) {
	clauses := Split(q.nodes, "order")
	clause := clauses[len(clauses)-1]
	if len(clauses) == 1 || !at(clause, 0).Is("by") {
		return nil
	}
	if end := slices.IndexFunc(clause, func(n Node) bool { return n.Is("limit", "offset") }); end >= 0 {
		clause = clause[:end]
	}
	for _, nodes := range Split(clause[1:], ",") {
		if len(nodes) == 0 {
			return nil
		}
		item := OrderItem{End: nodes[len(nodes)-1].End}
		if at(nodes, len(nodes)-2).Is("nulls") {
			item.Nulls, nodes = strings.ToLower(nodes[len(nodes)-1].Text), nodes[:len(nodes)-2]
		}
		if last := at(nodes, len(nodes)-1); last.Is("asc", "desc") {
			item.Descending, nodes = last.Is("desc"), nodes[:len(nodes)-1]
		}
		item.Expression = nodes
		items = append(items, item)
	}
	return items
}

// HasWindowOrderedBy reports whether a window, after OVER or in a WINDOW clause, is ordered by a column and nothing else.
func (q *Query) HasWindowOrderedBy(column string) (found bool) {
	Walk(q.nodes, func(n Node) {
		clauses := Split(n.Children, "order")
		if len(clauses) != 2 || !at(clauses[1], 0).Is("by") || len(clauses[0]) > 0 && !clauses[0][0].Is("partition") {
			return
		}
		order := clauses[1][1:]
		if at(order, 1).Is(".") {
			order = order[2:]
		}
		found = found || strings.EqualFold(at(order, 0).Text, column) && len(Split(order, ",")) == 1
	})
	return found
}

// Volatile returns a function that the Query calls, and whose result differs from one run to the next.
func (q *Query) Volatile() (name string) {
	var before Node
	Walk(q.nodes, func(n Node) {
		if n.Is("current_date", "current_timestamp", "localtimestamp") {
			name = n.Text
		} else if n.Kind == Group && before.Is("now", "today", "random", "rand", "uuid", "gen_random_uuid") {
			name = before.Text + "()"
		}
		before = n
	})
	return name
}

// WithPeriodFrom returns the SQL with a column of a table in place of each call of period_start and period_end.
func (q *Query) WithPeriodFrom(table string) string {
	var edits []Edit
	var before Node
	Walk(q.nodes, func(n Node) {
		if before.Is("period_start", "period_end") && n.Kind == Group && n.Text == "(" && len(n.Children) == 0 {
			edits = append(edits, Edit{before.Start, n.End, "(SELECT max(" + before.Text + ") FROM " + table + ")"})
		}
		before = n
	})
	return q.Edited(edits)
}

// An Edit puts Text in place of a Query's SQL from Start to End.
type Edit struct {
	Start, End int
	Text       string
}

// Strings returns the Query's plain string constants.
func (q *Query) Strings() (constants []Node) {
	Walk(q.nodes, func(n Node) {
		if n.Kind == String {
			constants = append(constants, n)
		}
	})
	return constants
}

// Edited returns the SQL with edits that do not overlap.
func (q *Query) Edited(edits []Edit) string {
	var sql strings.Builder
	done := 0
	for _, edit := range slices.SortedFunc(slices.Values(edits), func(a, b Edit) int { return a.Start - b.Start }) {
		sql.WriteString(q.SQL[done:min(edit.Start, len(q.SQL))] + edit.Text)
		done = min(edit.End, len(q.SQL))
	}
	return sql.String() + q.SQL[done:]
}
