package infer

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
)

// A sheet is the rows of some samples, with every field as text.
type sheet struct {
	first        string       // the sample's name
	format       parse.Format // with no columns
	separator    rune
	names        []string
	isPositional bool // the names are made up
	rows         []map[string]string
	sparse       map[string]bool // the fields that some rows lack
	leftOut      int             // how many fields
}

// mostFields keeps a config short.
const mostFields = 100

func (s *sheet) values(name string) []string {
	values := make([]string, len(s.rows))
	for i, row := range s.rows {
		values[i] = row[name]
	}
	return values
}

// add reports whether other is of the same format.
func (s *sheet) add(other *sheet) bool {
	if s.format.String() != other.format.String() || s.isPositional != other.isPositional || s.isPositional && len(s.names) != len(other.names) {
		return false
	}
	for _, name := range slices.Concat(s.names, other.names) {
		s.sparse[name] = s.sparse[name] || other.sparse[name] || slices.Contains(s.names, name) != slices.Contains(other.names, name)
	}
	s.rows, s.names = append(s.rows, other.rows...), distinct(slices.Concat(s.names, other.names))
	return true
}

func distinct(names []string) []string {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		isRepeat := seen[name]
		seen[name] = true
		return isRepeat
	})
}

// split tells the syntax of a text.
func split(text string) *sheet {
	text = strings.TrimLeft(text, "\x00")
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	rows := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return line[0] == '#' })
	if headers := w3cHeaders(lines); len(headers) > 0 {
		return readNamed(logFormat(parse.W3C), headers, text)
	}
	if isMostly(rows, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "{") && len(line) > 2 }) {
		var keys [][]string
		for _, line := range rows {
			keys = append(keys, parse.JSONFields([]byte(line)))
		}
		return readNamed(logFormat(parse.JSONL), slices.DeleteFunc(keys, func(some []string) bool { return some == nil }), text)
	}
	if s := readNamed(logFormat(parse.Combined), [][]string{table.Names(parse.CombinedColumns)}, text); 2*len(s.rows) > len(rows) {
		return s
	}
	patterns := patternsFor(rows)
	s := readDelimited(withHeader(lines, rows))
	if len(patterns) > 0 && (strings.Contains(patterns[0], "<level>") || len(s.names) == 1 || hasCommaFraction.MatchString(rows[0])) {
		return readRegex(patterns[0], text)
	}
	return s
}

// withHeader puts the comment before the first row at the top, if it may be their header.
func withHeader(lines, rows []string) []string {
	first := slices.IndexFunc(lines, func(line string) bool { return line[0] != '#' })
	if first < 1 || !couldBeTime(rows[0]) || couldBeTime(lines[first-1]) {
		return rows
	}
	return append([]string{strings.TrimLeft(lines[first-1], "# ")}, rows...)
}

// isMostly leaves room for a few bad rows.
func isMostly(values []string, is func(string) bool) bool {
	misfits := 0
	for _, value := range values {
		if !is(value) {
			if misfits++; 5*misfits > len(values) {
				return false
			}
		}
	}
	return len(values) > 0
}

func w3cHeaders(lines []string) (headers [][]string) {
	for _, line := range lines {
		if names, isHeader := strings.CutPrefix(line, "#Fields:"); isHeader {
			headers = append(headers, strings.Fields(names))
		}
	}
	return headers
}

func readRegex(pattern, text string) *sheet {
	format := logFormat(parse.Regex)
	format.Pattern, format.Multiline = pattern, true
	return readNamed(format, [][]string{regexp.MustCompile(pattern).SubexpNames()}, text)
}

// readNamed takes the names of the fields, as each header or row has them.
func readNamed(format parse.Format, named [][]string, text string) *sheet {
	s, counts := &sheet{format: format, names: distinct(slices.Concat(named...)), sparse: map[string]bool{}}, map[string]int{}
	for _, name := range slices.Concat(named...) {
		counts[name]++
	}
	for i := len(s.names) - 1; i >= mostFields; i-- {
		if !timeName.MatchString(s.names[i]) {
			s.names, s.leftOut = slices.Delete(s.names, i, i+1), s.leftOut+1
		}
	}
	for _, name := range s.names {
		format.Columns, s.sparse[name] = append(format.Columns, table.Column{Name: name, Type: table.Text}), counts[name] < len(named)
	}
	_ = format.Read("", strings.NewReader(text), func(row *parse.Row) error { // a fault shows when the Guess is tried
		if row.Fault != nil {
			return nil
		}
		fields := map[string]string{}
		for i, value := range row.Values {
			if !value.Null {
				fields[s.names[i]] = string(value.Bytes)
			}
		}
		s.rows = append(s.rows, fields)
		return nil
	})
	return s
}

// readDelimited takes the separator that gives the most rows the same number of fields. Of equals, it takes the one that is least likely in a text.
func readDelimited(lines []string) *sheet {
	s := &sheet{format: logFormat(parse.TSV), sparse: map[string]bool{}}
	best := evenRows(lines, '\t')
	s.separator = '\t'
	for _, separator := range "|;," {
		if rows := evenRows(lines, separator); fit(rows, len(lines)) > fit(best, len(lines)) {
			best, s.separator = rows, separator
		}
	}
	if s.separator != '\t' || isMostly(lines, func(line string) bool { return strings.HasPrefix(line, `"`) }) {
		s.format.Syntax = parse.CSV
	}
	if s.separator == '|' { // a run finds the others itself
		s.format.Separator = "|"
	}
	if len(best) == 0 {
		return s
	}
	// Every row has a time, so a line with none is a header.
	header := best[0]
	if s.isPositional = slices.ContainsFunc(header, couldBeTime); s.isPositional {
		header = nil
		for i := range best[0] {
			header = append(header, fmt.Sprint("c", i+1))
		}
	}
	s.names = slices.DeleteFunc(slices.Clone(header), func(name string) bool {
		return name == "" || table.IndexName(header[table.IndexName(header, name)+1:], name) >= 0
	})
	for _, row := range best {
		fields := map[string]string{}
		for i, name := range header {
			fields[name] = row[i]
		}
		if !slices.Equal(row, header) && strings.Join(row, "") != "" {
			s.rows = append(s.rows, fields)
		}
	}
	return s
}

// fit counts the rows, unless they are few of the lines or have only one field.
func fit(rows [][]string, lines int) int {
	if 2*len(rows) <= lines || len(rows[0]) == 1 {
		return 0
	}
	return len(rows)
}

// evenRows returns those that have the usual number of fields.
func evenRows(lines []string, separator rune) (rows [][]string) {
	records := csv.NewReader(strings.NewReader(strings.Join(lines, "\n")))
	records.Comma, records.FieldsPerRecord, records.LazyQuotes, records.TrimLeadingSpace = separator, -1, true, separator != '\t'
	counts, usual := map[int]int{}, 0
	for fields, err := records.Read(); !errors.Is(err, io.EOF); fields, err = records.Read() {
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		if counts[len(fields)]++; counts[len(fields)] >= counts[usual] {
			usual = len(fields)
		}
		rows = append(rows, fields)
	}
	return slices.DeleteFunc(rows, func(fields []string) bool { return len(fields) != usual })
}
