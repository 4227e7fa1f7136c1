package parse

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const epochFormat = "epoch"

// A unit is what one element of a timePattern stands for. Those before literal are numbers.
type unit int

const (
	year unit = iota
	month
	day
	hour
	minute
	second
	hour12
	shortYear
	fraction     // as in .NET, where 5 is half a second
	milliseconds // as in Java, where 5 is 5 ms
	literal
	monthName
	dayName
	meridiem
	zone
)

// An element is a number of so many digits, a name or a literal.
type element struct {
	unit
	fewest, most int
	text         string
}

// A timePattern is a compiled time_format.
type timePattern []element

// elements are by the letters of .NET's and Java's patterns, and those of strftime.
var elements = func() map[string]element {
	all := map[string]element{}
	for spellings, e := range map[string]element{
		"yyyy uuuu %Y": {year, 4, 4, ""}, "yy %y": {shortYear, 2, 2, ""}, "MM M %m": {month, 1, 2, ""}, "dd d %d %e": {day, 1, 2, ""},
		"HH H %H": {hour, 1, 2, ""}, "hh h %I": {hour12, 1, 2, ""}, "mm %M": {minute, 2, 2, ""}, "m": {minute, 1, 2, ""},
		"ss %S": {second, 2, 2, ""}, "s": {second, 1, 2, ""}, "SSS": {milliseconds, 1, 9, ""}, "%f": {fraction, 1, 9, ""},
		"MMMM MMM %B %b": {unit: monthName}, "dddd ddd EEEE EEE %A %a": {unit: dayName}, "tt a %p": {unit: meridiem},
		"zzz zz z XXX XX X Z 'Z' %z %Z": {unit: zone, fewest: 1}, "K": {unit: zone}, "T": {unit: literal, text: "T"},
	} {
		for spelling := range strings.FieldsSeq(spellings) {
			all[spelling] = e
		}
	}
	return all
}()

var (
	timeToken = regexp.MustCompile(`(?s)%.|'[^']+'|y+|u+|M+|d+|E+|H+|h+|m+|s+|f+|F+|S+|t+|z+|X+|.`)
	// A fraction after the seconds and a point or a comma is always taken, and never needed.
	usualFraction = regexp.MustCompile(`(s|%S)[.,](?:f+|F+|S+|%f)`)
	alphanumeric  = regexp.MustCompile(`^[[:alnum:]%']`)
)

// compileTime returns nil for a format that is no pattern.
func compileTime(format string) (pattern timePattern, _ error) {
	if format == "" || format == epochFormat {
		return nil, nil
	}
	for _, token := range timeToken.FindAllString(usualFraction.ReplaceAllString(format, "$1"), -1) {
		e, known := elements[token]
		switch {
		case known:
		case strings.Trim(token, "fFS") == "":
			e = element{fraction, 1, 9, ""}
		case len(token) > 2 && token[0] == '\'':
			e = element{unit: literal, text: token[1 : len(token)-1]}
		case alphanumeric.MatchString(token):
			return nil, fmt.Errorf("%q is not known: write a pattern like dd/MM/yyyy HH:mm:ss, or %s", token, epochFormat)
		default:
			e = element{unit: literal, text: token}
		}
		// Numbers with nothing between them can be told apart only by their widths.
		if last := len(pattern) - 1; last >= 0 && e.unit < literal && pattern[last].unit < literal {
			pattern[last].fewest = pattern[last].most
			if e.unit < fraction {
				e.fewest = e.most
			}
		}
		pattern = append(pattern, e)
	}
	switch {
	case !pattern.has(year, shortYear) || !pattern.has(month, monthName) || !pattern.has(day):
		return nil, fmt.Errorf("%q lacks the year (yyyy), the month (MM) or the day (dd)", format)
	case pattern.has(hour12) && !pattern.has(meridiem):
		return nil, fmt.Errorf("%q has a 12-hour clock but no AM or PM: write HH, or add tt", format)
	}
	return pattern, nil
}

func (p timePattern) has(units ...unit) bool {
	return slices.ContainsFunc(p, func(e element) bool { return slices.Contains(units, e.unit) })
}

// withClocks returns the patterns of some dates, alone and with a time of day.
func withClocks(dates ...string) (patterns []timePattern) {
	for _, date := range dates {
		for _, clock := range []string{" HH:mm:ss", "THH:mm:ss", ":HH:mm:ss", " HH:mm", "THH:mm", " h:mm:ss tt", " h:mm tt", ""} {
			patterns = append(patterns, mustCompileTime(date+clock))
		}
	}
	return patterns
}

func mustCompileTime(format string) timePattern {
	pattern, err := compileTime(format)
	if err != nil {
		panic(err)
	}
	return pattern
}
