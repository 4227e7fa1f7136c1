package workbook

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/storetest"
)

var check = storetest.Check

func written(t *testing.T, sheets ...Sheet) *excelize.File {
	var stored bytes.Buffer
	check(t, Write(&stored, sheets))
	book, err := excelize.OpenReader(&stored)
	check(t, err)
	return book
}

func column(columnType, rows string) Sheet {
	return Sheet{"S", []table.Column{{Name: "=c", Type: columnType}}, []byte(rows)}
}

func TestCellsAreTyped(t *testing.T) {
	for _, c := range []struct {
		columnType, field, raw string
		isText                 bool
	}{
		{table.Int, "-999999999999999", "-999999999999999", false}, {table.Int, "1234567890123456", "1234567890123456", true},
		{table.Decimal, "0.1", "0.1", false}, {table.Decimal, "1234567890123456.5", "1234567890123456.5", true},
		{table.Float, "NaN", "NaN", true}, {table.Float, "+Inf", "+Inf", true}, {table.Bool, "true", "1", false},
		{table.Date, "2026-03-02", "46083", false}, {table.Date, "1899-01-01", "1899-01-01", true},
		{table.Timestamp, "2026-03-02 06:00:00", "46083.25", false},
		{table.Text, "007", "007", true}, {table.Text, "=1+1", "=1+1", true}, {table.Text, ` <a>&_x0041_`, ` <a>&_x0041_`, true},
		{table.Int, "", "", false},
	} {
		book := written(t, column(c.columnType, c.field+"\n"))
		raw, _ := book.GetCellValue("S", "A2", excelize.Options{RawCellValue: true})
		kind, _ := book.GetCellType("S", "A2")
		formula, err := book.GetCellFormula("S", "A2")
		if err != nil || formula != "" || raw != c.raw || c.isText != (kind == excelize.CellTypeInlineString) {
			t.Errorf("%s %q is %q of the kind %d, with the formula %q: %v", c.columnType, c.field, raw, kind, formula, err)
		}
	}
	if err := Write(io.Discard, []Sheet{column(table.Text, strings.Repeat("x", 32768)+"\n")}); err == nil || !strings.Contains(err.Error(), "32767") {
		t.Errorf("a long text gave %v", err)
	}
}

func TestLongSheetIsNotCut(t *testing.T) {
	book := written(t, column(table.Int, strings.Repeat("\n", sheetRows-1)+"1\n2\n"))
	if rows, err := book.GetRows("S (2 of 2)"); err != nil || len(rows) != 2 || rows[0][0] != "=c" || rows[1][0] != "2" {
		t.Errorf("the sheets are %q, and the last has %q: %v", book.GetSheetList(), rows, err)
	}
}

func TestNoValueSteersItsPath(t *testing.T) {
	values := []string{
		"Acme & Sons, Inc", "Müller", "../x", `..\x`, "a/b", "a_b", "a:b", "", ".", "..", ".seqdav-lock", "~$a", "CON", "nul.txt", "x.", "x ",
		"Bolt", "BOLT", "é", "e\u0301", "a\x00b", "a\u202eb", strings.Repeat("𐐀", 300), strings.Repeat("𐐀", 301),
	}
	names, taken := FileNames(values), map[string]bool{}
	hashed := regexp.MustCompile(`^[^./\\:~\x00\x{202e}]+~[0-9a-f]{16}\.xlsx$`)
	for i, name := range names {
		if isPlain := i < 2 || values[i] == "a_b"; isPlain != (name == values[i]+".xlsx") || !isPlain && !hashed.MatchString(name) || len(name) > 255 || taken[strings.ToLower(name)] {
			t.Errorf("%q has the name %q", values[i], name)
		}
		taken[strings.ToLower(name)] = true
	}
}
