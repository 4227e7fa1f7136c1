//go:build cgo

package duckdb

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
)

// A shape describes a query that only groups the rows of its first table, and counts and sums them.
type shape struct {
	output    []table.Column
	isMeasure []bool // for each column; the others are the groups' keys
	distinct  string // the column whose distinct values it counts, if any
	order     []string
}

func (s *shape) merging() engine.Merging {
	switch {
	case s == nil:
		return engine.Unmergeable
	case s.distinct != "":
		return engine.NeedsOldRows
	}
	return engine.NeedsResult
}

// These types hold what matters of DuckDB's syntax tree.
type (
	selectNode struct {
		Type      string
		Modifiers []struct {
			Type   string
			Orders []struct {
				Type       string
				NullOrder  string `json:"null_order"`
				Expression expression
			}
		}
		Items   []json.RawMessage        `json:"select_list"`
		From    tableRef                 `json:"from_table"`
		Groups  []expression             `json:"group_expressions"`
		Sets    [][]int                  `json:"group_sets"`
		With    struct{ Map []struct{} } `json:"cte_map"`
		Having  *struct{}
		Sample  *struct{}
		Qualify *struct{}
	}
	tableRef struct {
		Type, Alias string
		Name        string   `json:"table_name"`
		Renames     []string `json:"column_name_alias"`
		Join        string   `json:"join_type"`
		Kind        string   `json:"ref_type"`
		Left, Right *tableRef
		Sample      *struct{}
	}
	expression struct {
		Class, Alias string
		Names        []string `json:"column_names"`
		Function     string   `json:"function_name"`
		Distinct     bool
		Arguments    []struct{ Expression expression }
		Literal      struct{ Text string }
	}
)

var (
	measures = []string{"count_star", "count", "sum"}
	// What these give depends on nothing but their arguments.
	steadyFunctions = strings.Fields(`+ - * / // % || ~~ !~~ ~~* !~~* abs round floor ceil least greatest lower upper trim length left right
		substr substring replace concat contains starts_with split_part regexp_extract regexp_matches date_trunc date_part strftime year month day hour`)
	rowWiseClasses = strings.Fields("COLUMN_REF CONSTANT FUNCTION COMPARISON CONJUNCTION OPERATOR CASE CAST BETWEEN TYPE")
)

// mentions is what a part of a syntax tree has, in lower case.
type mentions struct{ classes, functions, columns []string }

// add leaves out the ORDER BY.
func (m *mentions) add(tree json.RawMessage) {
	var object map[string]json.RawMessage
	var children []json.RawMessage
	if json.Unmarshal(tree, &object) != nil {
		_ = json.Unmarshal(tree, &children) // or else it is a leaf
	}
	for key, value := range object {
		var text string
		var names []string
		switch {
		case key == "class" && json.Unmarshal(value, &text) == nil:
			m.classes = append(m.classes, strings.ToLower(text))
		case key == "function_name" && json.Unmarshal(value, &text) == nil:
			m.functions = append(m.functions, strings.ToLower(text))
		case key == "column_names" && json.Unmarshal(value, &names) == nil && len(names) > 0:
			m.columns = append(m.columns, strings.ToLower(names[len(names)-1]))
		case key != "modifiers":
			children = append(children, value)
		}
	}
	for _, child := range children {
		m.add(child)
	}
}

func allIn(names, allowed []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return table.IndexName(allowed, name) < 0 })
}

// shapeOf returns nil for a query of any other kind, and whenever it is in doubt.
func shapeOf(ctx context.Context, db *database, query *sqltree.Query, tables []engine.Table, output []table.Column) *shape {
	var tree []byte
	var parsed struct{ Statements []struct{ Node selectNode } }
	err := db.QueryRowContext(ctx, "SELECT json_serialize_sql(?::VARCHAR)::VARCHAR", query.SQL).Scan(&tree)
	if err != nil || json.Unmarshal(tree, &parsed) != nil || len(parsed.Statements) != 1 {
		return nil
	}
	node, s := parsed.Statements[0].Node, &shape{output: output}
	input := node.From.leftmost(tables[0].Name)
	if node.Type != "SELECT_NODE" || len(node.With.Map) > 0 || cmp.Or(node.Having, node.Sample, node.Qualify) != nil || len(node.Sets) > 1 || input == nil || len(node.Items) != len(output) {
		return nil
	}
	var columns []string
	for _, t := range tables {
		columns = append(columns, table.Names(t.Columns)...)
	}
	items := make([]expression, len(node.Items))
	var keys, all mentions
	var measureNames []string
	for i, raw := range node.Items {
		if json.Unmarshal(raw, &items[i]) != nil || items[i].Distinct && !s.setDistinct(items[i], input, tables[0]) {
			return nil
		}
		if output[i].Type == table.Float {
			return nil // a sum of them depends on its order
		}
		if s.isMeasure = append(s.isMeasure, slices.Contains(measures, items[i].Function)); s.isMeasure[i] {
			measureNames = append(measureNames, output[i].Name)
		} else {
			keys.add(raw)
		}
	}
	all.add(tree)
	functions := slices.DeleteFunc(all.functions, func(name string) bool { return slices.Contains(steadyFunctions, name) })
	// A name that is no column could be current_date, and one that is a measure's could stand for it.
	isRowWise := allIn(all.classes, rowWiseClasses) && allIn(all.columns, columns) &&
		!slices.ContainsFunc(keys.columns, func(name string) bool { return table.IndexName(measureNames, name) >= 0 })
	if !isRowWise || len(measureNames) == 0 || len(functions) != len(measureNames) || !selectsItsGroups(node, items) || !s.setOrder(node, table.Names(output)) {
		return nil
	}
	return s
}

// leftmost returns the table called input if each of its rows is joined, on its own, to other tables.
func (t *tableRef) leftmost(input string) *tableRef {
	isTable := func(t *tableRef) bool {
		return t != nil && t.Type == "BASE_TABLE" && t.Sample == nil && len(t.Renames) == 0
	}
	switch {
	case isTable(t) && strings.EqualFold(t.Name, input):
		return t
	case t != nil && t.Type == "JOIN" && t.Sample == nil && t.Alias == "" && t.Kind == "REGULAR" && (t.Join == "LEFT" || t.Join == "INNER") &&
		isTable(t.Right) && !strings.EqualFold(t.Right.Name, input):
		return t.Left.leftmost(input)
	}
	return nil
}

// setDistinct takes count(distinct X) for one column X of the input.
func (s *shape) setDistinct(item expression, input *tableRef, t engine.Table) bool {
	if item.Function != "count" || len(item.Arguments) != 1 {
		return false
	}
	names := item.Arguments[0].Expression.Names
	if len(names) == 2 && strings.EqualFold(names[0], cmp.Or(input.Alias, input.Name)) {
		names = names[1:]
	}
	if len(names) != 1 || table.Index(t.Columns, names[0]) < 0 {
		return false
	}
	s.distinct = cmp.Or(s.distinct, strings.ToLower(names[0]))
	return strings.EqualFold(s.distinct, names[0])
}

// selectsItsGroups reports whether rows of different groups differ in their keys. With GROUP BY ALL they do.
func selectsItsGroups(node selectNode, items []expression) bool {
	for _, group := range node.Groups {
		position, _ := strconv.Atoi(group.Literal.Text)
		isSelected := func(item expression) bool {
			return group.Class == "COLUMN_REF" && slices.Equal(item.Names, group.Names)
		}
		if position < 1 && !slices.ContainsFunc(items, isSelected) {
			return false
		}
	}
	return true
}

// setOrder takes an ORDER BY of the result's columns, and no other modifier.
func (s *shape) setOrder(node selectNode, output []string) bool {
	for _, modifier := range node.Modifiers {
		if modifier.Type != "ORDER_MODIFIER" {
			return false
		}
		for _, order := range modifier.Orders {
			position, _ := strconv.Atoi(order.Expression.Literal.Text)
			if names := order.Expression.Names; len(names) == 1 {
				position = 1 + table.IndexName(output, names[0])
			}
			term := strconv.Itoa(position)
			if order.Expression.Class == "STAR" {
				term = "ALL"
			}
			if term == "0" || order.NullOrder != "ORDER_DEFAULT" {
				return false
			}
			if order.Type == "DESCENDING" {
				term += " DESC"
			}
			s.order = append(s.order, term)
		}
	}
	return true
}
