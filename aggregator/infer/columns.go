package infer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
)

// A leading zero or a plus marks a code, such as a postcode or a phone number, that must stay as it is.
var (
	whole     = regexp.MustCompile(`^(0|-?[1-9]\d{0,17})$`)
	withPoint = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})(\.\d{1,9})?$`)
	withComma = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})(,\d{1,9})?$`)
	floating  = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})(\.\d+([eE][-+]?\d\d?)?|[eE][-+]\d\d?)?$`)
	grouped   = regexp.MustCompile(`^-?[1-9]\d{0,2}([.,]\d{3})?$`)
	boolean   = regexp.MustCompile(`^(true|True|TRUE|false|False|FALSE)$`)
	notName   = regexp.MustCompile(`[^\pL\pN_]+`)
)

func all(values []string, syntax *regexp.Regexp) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(value string) bool { return !syntax.MatchString(value) })
}

func (g *Guess) present(s *sheet, name string) []string {
	return slices.DeleteFunc(s.values(name), func(value string) bool { return value == "" || value == g.NullText })
}

func (g *Guess) chooseColumns(s *sheet) error {
	if g.Syntax == parse.Combined {
		g.Columns, g.Time = parse.CombinedColumns, "ts"
		return nil
	}
	t, found := chooseTime(s)
	if !found {
		return errors.New("no field is a time in a form that is known, so write the source by hand, with its time_format")
	}
	if g.Doubt = cmp.Or(g.Doubt, t.doubt()); len(t.formats) == 1 {
		g.TimeFormat = t.formats[0]
	}
	g.chooseDialect(s)
	if g.From = map[string][]string{}; s.leftOut > 0 {
		g.Notes[""] = fmt.Sprintf("%d more fields are left out", s.leftOut)
	}
	for _, field := range s.names {
		switch {
		case field == t.from[0]:
			g.addTime(s, t)
		case !slices.Contains(t.from, field):
			columnType, note := g.typeOf(s, field)
			name := g.add(field, columnType, field)
			if g.Notes[name] = note; s.sparse[field] {
				g.Optional = append(g.Optional, name)
			}
		}
	}
	return nil
}

func (g *Guess) addTime(s *sheet, t timing) {
	switch isIIS := g.Syntax == parse.W3C && slices.Equal(t.from, []string{"date", "time"}); {
	case isIIS, s.isPositional && len(t.from) == 1:
		g.Time = g.add("ts", t.columnType())
	case len(t.from) == 1 && !notName.MatchString(t.from[0]):
		g.Time = g.add(t.from[0], t.columnType(), t.from...)
	default:
		g.Time = g.add("ts", t.columnType(), t.from...)
	}
	g.Notes[g.Time] = fmt.Sprintf("such as %q", t.example)
}

// add makes a name for a column that SQL takes without quotes.
func (g *Guess) add(wanted, columnType string, from ...string) (name string) {
	stem := wanted
	if notName.MatchString(stem) {
		stem = cmp.Or(strings.Trim(notName.ReplaceAllString(strings.ToLower(stem), "_"), "_"), "field")
	}
	if stem[0]-'0' <= 9 {
		stem = "c" + stem
	}
	name = stem
	for i := 2; table.Index(g.Columns, name) >= 0; i++ {
		name = fmt.Sprint(stem, "_", i)
	}
	if g.Columns = append(g.Columns, table.Column{Name: name, Type: columnType}); len(from) > 0 && !slices.Equal(from, []string{name}) {
		g.From[name] = from
	}
	return name
}

// chooseDialect declares what would make text of numbers.
func (g *Guess) chooseDialect(s *sheet) {
	hasPoints, hasCommas := false, false
	for _, name := range s.names {
		for _, null := range []string{"-", `\N`, "NULL", "null", "NA", "n/a"} {
			values := g.present(s, name)
			numbers := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == null })
			if g.NullText == "" && len(numbers) < len(values) && (all(numbers, floating) || all(numbers, withComma)) {
				g.NullText = null
			}
		}
		values := g.present(s, name)
		if !all(values, whole) && !all(values, grouped) {
			hasPoints, hasCommas = hasPoints || all(values, floating), hasCommas || all(values, withComma)
		}
	}
	if hasCommas && !hasPoints {
		g.DecimalMark = ","
	}
}

// typeOf returns the narrowest that takes all of a field's values.
func (g *Guess) typeOf(s *sheet, field string) (columnType, note string) {
	values := g.present(s, field)
	hasComma := slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, ",") })
	switch {
	case all(values, whole):
		return table.Int, ""
	case all(values, boolean):
		return table.Bool, ""
	case g.DecimalMark == "," && all(values, withComma):
		return table.Decimal, ""
	case all(values, grouped) && (hasComma || s.separator == ';'):
		return table.Text, "ambiguous: its mark may come before decimals or group thousands. If decimals, make it decimal, and check the decimal_mark"
	case g.DecimalMark == "" && all(values, withPoint):
		return table.Decimal, ""
	case g.DecimalMark == "" && all(values, floating):
		return table.Float, ""
	}
	if t := timingOf(s, field); t.formats != nil && !slices.ContainsFunc(values, isNumber.MatchString) {
		if fits := g.Fits(t.columnType()); !slices.ContainsFunc(values, func(value string) bool { return !fits(value) }) {
			return t.columnType(), ""
		}
	}
	return table.Text, ""
}
