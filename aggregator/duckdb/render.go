//go:build cgo

package duckdb

import (
	"database/sql"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/codecs/table"
)

func describe(rows *sql.Rows) ([]table.Column, error) {
	types, err := rows.ColumnTypes()
	columns := make([]table.Column, len(types))
	for i, t := range types {
		var digits, scale int
		_, _ = fmt.Sscanf(t.DatabaseTypeName(), "DECIMAL(%d,%d)", &digits, &scale) // if it is one
		columns[i] = table.NewColumn(t.Name(), reportType(t.DatabaseTypeName()), scale)
		if columns[i].Type == "" {
			return nil, &engine.SQLError{Message: fmt.Sprintf("a report cannot hold the %s in the column %s: cast it to timestamp or varchar", t.DatabaseTypeName(), t.Name())}
		}
	}
	return columns, err
}

// render passes exact rows to add, and counts them.
func render(rows *sql.Rows, columns []table.Column, add func(row []byte) error) (count int64, _ error) {
	var line []byte
	fields := make([]any, len(columns))
	for i, column := range columns {
		fields[i] = field{&line, column.Type == table.Date}
	}
	for ; rows.Next(); count++ {
		line = line[:0]
		if err := rows.Scan(fields...); err != nil {
			return count, err
		}
		if err := add(line[:len(line)-1]); err != nil {
			return count, err
		}
	}
	return count, rows.Err()
}

func reportType(sqlType string) string {
	switch name, _, _ := strings.Cut(sqlType, "("); {
	case strings.HasSuffix(sqlType, "]"):
		return ""
	case strings.HasSuffix(name, "INT"), strings.HasSuffix(name, "INTEGER"):
		return table.Int
	case name == "FLOAT", name == "DOUBLE":
		return table.Float
	case name == "DECIMAL":
		return table.Decimal
	case name == "VARCHAR", name == "ENUM", name == "SQLNULL":
		return table.Text
	case name == "BOOLEAN":
		return table.Bool
	case name == "DATE":
		return table.Date
	case name == "TIMESTAMP", strings.HasPrefix(name, "TIMESTAMP_"):
		return table.Timestamp
	}
	return ""
}

// A field appends each value that is scanned into it to line, and then a tab.
type field struct {
	line   *[]byte
	isDate bool
}

// Scan implements sql.Scanner.
func (f field) Scan(value any) error {
	line := *f.line
	switch v := value.(type) {
	case nil:
	case string:
		line = table.AppendExact(line, v)
	case int64:
		line = strconv.AppendInt(line, v, 10)
	case *big.Int:
		if v.IsInt64() { // as nearly every sum is
			return f.Scan(v.Int64())
		}
		line = v.Append(line, 10)
	case float64:
		line = table.AppendFloat(line, v, 64)
	case float32:
		line = table.AppendFloat(line, float64(v), 32)
	case time.Time:
		layout := "2006-01-02 15:04:05.999999"
		if f.isDate {
			layout = time.DateOnly
		}
		line = v.AppendFormat(line, layout)
	case duckdb.Decimal, bool, int8, int16, int32, uint8, uint16, uint32, uint64:
		line = fmt.Append(line, v)
	default:
		return fmt.Errorf("a report cannot hold %v: cast it to varchar", v)
	}
	line = append(line, '\t')
	*f.line = line
	return nil
}
