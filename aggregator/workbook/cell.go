package workbook

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/seqdav/seqdav/codecs/table"
)

// Excel keeps 15 digits of a number, and counts days wrongly before March 1900.
const tooLarge = 1e15

var firstDate = time.Date(1900, 3, 1, 0, 0, 0, 0, time.UTC)

type styles struct{ header, rightHeader, text, whole, date, timestamp int }

func newStyles(book *excelize.File) (s styles, err error) {
	add := func(format string, bold bool, align string) int {
		id, addErr := book.NewStyle(&excelize.Style{
			CustomNumFmt: &format, Font: &excelize.Font{Bold: bold, Family: "Calibri", Size: 11},
			Alignment: &excelize.Alignment{Horizontal: align, Indent: map[string]int{"left": 1}[align]},
		})
		err = errors.Join(err, addErr)
		return id
	}
	// With @, text stays text even when someone edits the cell.
	s = styles{
		add("@", true, "left"), add("@", true, "right"), add("@", false, "left"),
		add("0", false, ""), add("yyyy-mm-dd", false, ""), add("yyyy-mm-dd hh:mm:ss", false, ""),
	}
	return s, err
}

// headerCell stands on the same side as the values below it.
func (s styles) headerCell(column table.Column) excelize.Cell {
	if column.Type == table.Text {
		return excelize.Cell{StyleID: s.header, Value: column.Name}
	}
	return excelize.Cell{StyleID: s.rightHeader, Value: column.Name}
}

// cell gives a field its type. What Excel would spoil as a number or a date stays text.
func (s styles) cell(column table.Column, field string) (excelize.Cell, error) {
	if field == "" {
		return excelize.Cell{}, nil
	}
	switch column.Type {
	case table.Int:
		if n, err := strconv.ParseInt(field, 10, 64); err == nil && -tooLarge < n && n < tooLarge {
			return excelize.Cell{StyleID: s.whole, Value: n}, nil
		}
	case table.Float, table.Decimal:
		if f, err := strconv.ParseFloat(field, 64); err == nil && (math.Abs(f) < tooLarge || column.Type == table.Float && math.Abs(f) <= math.MaxFloat64) {
			return excelize.Cell{Value: f}, nil
		}
	case table.Bool:
		return excelize.Cell{Value: field == "true"}, nil
	case table.Date:
		if t, err := time.Parse(time.DateOnly, field); err == nil && !t.Before(firstDate) {
			return excelize.Cell{StyleID: s.date, Value: t}, nil
		}
	case table.Timestamp:
		if t, err := time.Parse(time.DateTime, field); err == nil && !t.Before(firstDate) {
			return excelize.Cell{StyleID: s.timestamp, Value: t}, nil
		}
	}
	if len(field) > excelize.TotalCellChars && len(utf16.Encode([]rune(field))) > excelize.TotalCellChars {
		return excelize.Cell{}, fmt.Errorf("the column %s has more than the %d characters that a cell takes", column.Name, excelize.TotalCellChars)
	}
	return excelize.Cell{StyleID: s.text, Value: field}, nil
}
