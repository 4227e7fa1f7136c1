// Package table has what all parts agree on about rows: their columns and types, their
// spans of time, their checksums and their text.
package table

import (
	"fmt"
	"slices"
	"strings"
)

// The types of columns.
const (
	Timestamp = "timestamp"
	Date      = "date"
	Text      = "text"
	Int       = "int"
	Float     = "float"
	Decimal   = "decimal"
	Bool      = "bool"
)

// Types lists the types of columns.
var Types = []string{Timestamp, Date, Text, Int, Float, Decimal, Bool}

// The size of a Decimal, in digits.
const (
	DecimalDigits = 38
	DecimalScale  = 9
)

// A Column is a field of each row.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Places is set for a Decimal that has more than DecimalScale, as a product can.
	Places int `json:"places,omitempty"`
}

// NewColumn takes the scale of a decimal in SQL, or zero.
func NewColumn(name, columnType string, scale int) Column {
	if scale <= DecimalScale {
		scale = 0
	}
	return Column{OneField(name), columnType, scale}
}

// Scale returns the number of a Decimal's places.
func (c Column) Scale() int { return max(c.Places, DecimalScale) }

// String is part of digests that manifests hold.
func (c Column) String() string {
	if c.Places > 0 {
		return fmt.Sprintf("{%s %s %d}", c.Name, c.Type, c.Places)
	}
	return "{" + c.Name + " " + c.Type + "}"
}

// Is reports whether the column has that name. It ignores letter case, as SQL does.
func (c Column) Is(name string) bool { return strings.EqualFold(c.Name, name) }

// Names returns those of columns.
func Names(columns []Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// Index returns the position of the column that Is name, or -1.
func Index(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.Is(name) })
}

// IndexName is Index for the names alone.
func IndexName(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
