package parse

import (
	"fmt"
	"regexp"
	"strings"
)

const epochFormat = "epoch"

// timeFields maps the letters of .NET's and Java's patterns, and those of strftime, to Go's.
var timeFields = map[string]string{
	"yyyy": "2006", "%Y": "2006", "yy": "06", "%y": "06",
	"MMMM": "January", "%B": "January", "MMM": "Jan", "%b": "Jan", "MM": "01", "%m": "01", "M": "1",
	"dddd": "Monday", "EEEE": "Monday", "%A": "Monday", "ddd": "Mon", "EEE": "Mon", "%a": "Mon",
	"dd": "02", "%d": "02", "d": "2",
	"HH": "15", "H": "15", "%H": "15", "hh": "03", "h": "3", "%I": "03", "tt": "PM", "a": "PM", "%p": "PM",
	"mm": "04", "%M": "04", "ss": "05", "%S": "05",
	"zzz": "Z07:00", "K": "Z07:00", "XXX": "Z07:00", "'Z'": "Z07:00", "Z": "Z0700", "XX": "Z0700", "%z": "Z0700",
	"T": "T", "'T'": "T",
}

var (
	timeField = regexp.MustCompile(`%.|'.'|y+|M+|d+|E+|H+|h+|m+|s+|t+|z+|X+|[[:alnum:]']`)
	fraction  = regexp.MustCompile(`[.,](f+|F+|S+|%f)`) // time.Parse takes one unasked
)

// timeLayout returns the layout for a declared format, or nothing if it has none.
func timeLayout(format string) (layout string, err error) {
	if format == "" || format == epochFormat {
		return "", nil
	}
	used := map[string]bool{}
	layout = timeField.ReplaceAllStringFunc(fraction.ReplaceAllString(format, ""), func(field string) string {
		if timeFields[field] == "" {
			err = fmt.Errorf("%q is not known: write a pattern like dd/MM/yyyy HH:mm:ss, or %s", field, epochFormat)
		}
		used[strings.TrimPrefix(timeFields[field], "0")] = true
		return timeFields[field]
	})
	switch hasDate := (used["2006"] || used["6"]) && (used["1"] || used["Jan"] || used["January"]) && used["2"]; {
	case err != nil:
	case !hasDate:
		err = fmt.Errorf("%q lacks the year (yyyy), the month (MM) or the day (dd)", format)
	case used["3"] && !used["PM"]:
		err = fmt.Errorf("%q has a 12-hour clock but no AM or PM: write HH, or add tt", format)
	}
	return layout, err
}
