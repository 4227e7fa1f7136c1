// Package workbook writes the rows of reports as Excel workbooks.
package workbook

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/seqdav/seqdav/codecs/table"
)

const (
	// sheetRows is how many rows fit below a header line.
	sheetRows = excelize.TotalRows - 1
	// longestName leaves room for the count of a sheet that takes several.
	longestName = excelize.MaxSheetNameLength - len(" (10 of 10)")
	// widthRows is how many rows decide the widths of the columns.
	widthRows = 200
)

// A Sheet is a table.
type Sheet struct {
	Name    string
	Columns []table.Column
	Rows    []byte // as in a report: tab-separated, each with a line feed
}

// CheckSheetName returns an error unless Excel takes the name.
func CheckSheetName(name string) error {
	if name == "" || utf8.RuneCountInString(name) > excelize.MaxSheetNameLength || strings.ContainsAny(name, `:\/?*[]`) || strings.Trim(name, "'") != name {
		return fmt.Errorf(`%q is not a sheet's name: that has 1 to %d characters, and none of :\/?*[]`, name, excelize.MaxSheetNameLength)
	}
	return nil
}

// Write writes a workbook. A table with more rows than Excel takes in one
// sheet goes into several, called "Name (1 of 2)" and so on.
func Write(w io.Writer, sheets []Sheet) (err error) {
	book := excelize.NewFile()
	defer func() { err = errors.Join(err, book.Close()) }()
	styles, err := newStyles(book)
	if err != nil {
		return err
	}
	var fitting []Sheet
	for _, sheet := range sheets {
		fitting = append(fitting, sheet.split(sheetRows)...)
	}
	for i, sheet := range fitting {
		if i == 0 {
			err = book.SetSheetName(book.GetSheetName(0), sheet.Name)
		} else if taken, _ := book.GetSheetIndex(sheet.Name); taken >= 0 {
			err = errors.New("another sheet has this name")
		} else {
			_, err = book.NewSheet(sheet.Name)
		}
		if err == nil {
			err = writeSheet(book, styles, sheet)
		}
		if err != nil {
			return fmt.Errorf("the sheet %s: %w", sheet.Name, err)
		}
	}
	return book.Write(w)
}

// split returns sheets of at most so many rows.
func (s Sheet) split(most int) (pieces []Sheet) {
	count := (bytes.Count(s.Rows, []byte("\n")) + most - 1) / most
	if count <= 1 {
		return []Sheet{s}
	}
	for rest := s.Rows; len(rest) > 0; {
		end := 0
		for row := 0; row < most && end < len(rest); row++ {
			end += bytes.IndexByte(rest[end:], '\n') + 1
		}
		pieces = append(pieces, Sheet{fmt.Sprintf("%.*s (%d of %d)", longestName, s.Name, len(pieces)+1, count), s.Columns, rest[:end]})
		rest = rest[end:]
	}
	return pieces
}

func fields(line []byte) []string { return strings.Split(string(line[:len(line)-1]), "\t") }

// widths are in characters. A number or a date that does not fit would show as ###.
func (s Sheet) widths() (widths []int) {
	for _, column := range s.Columns {
		widths = append(widths, utf8.RuneCountInString(column.Name))
	}
	rows := 0
	for line := range bytes.Lines(s.Rows) {
		if rows++; rows > widthRows {
			break
		}
		for i, field := range fields(line) {
			widths[i] = max(widths[i], utf8.RuneCountInString(field))
		}
	}
	return widths
}

func writeSheet(book *excelize.File, styles styles, sheet Sheet) error {
	out, err := book.NewStreamWriter(sheet.Name)
	if err != nil {
		return err
	}
	cells := make([]any, len(sheet.Columns))
	for i, width := range sheet.widths() {
		cells[i] = styles.headerCell(sheet.Columns[i])
		err = errors.Join(err, out.SetColWidth(i+1, i+1, float64(min(max(width, 8), 60)+3)))
	}
	err = errors.Join(err, out.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}), out.SetRow("A1", cells))
	row := 1
	for line := range bytes.Lines(sheet.Rows) {
		row++
		for i, field := range fields(line) {
			if err == nil {
				cells[i], err = styles.cell(sheet.Columns[i], field)
			}
		}
		if err != nil {
			return fmt.Errorf("row %d: %w", row, err)
		}
		err = out.SetRow(fmt.Sprint("A", row), cells)
	}
	return errors.Join(err, out.Flush())
}
