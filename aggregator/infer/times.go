package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/codecs/table"
)

var (
	timeName     = regexp.MustCompile(`(?i)^(@t|t|ts|when|dt)$|time|date|_(at|ts)$|epoch`)
	bestTimeName = regexp.MustCompile(`(?i)^@?(t|ts|time|timestamp)$`)
	timeOfDay    = regexp.MustCompile(`^\d\d?:\d\d(:\d\d([.,]\d+)?)?( [AP]M)?$`)
	dateLike     = regexp.MustCompile(`\d{1,4}[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d\d|\d\d:\d\d|^\d{8}`)
	isNumber     = regexp.MustCompile(`^\d+(\.\d+)?$`)
	zoneName     = regexp.MustCompile(` [A-Z]{3,5}$`)
)

func couldBeTime(value string) bool { return dateLike.MatchString(value) }

// timeFormats have to be declared, since most can be taken for another.
var timeFormats = func() []string {
	formats := []string{"epoch", "yyyyMMddHHmmss", "yyyyMMddHHmm", "yyyyMMddHH", "yyyyMMdd", "yyyyMMdd-H:m:s:SSS", "yyyy-MM-dd HH:mm:ss:SSS"}
	for _, date := range []string{"dd/MM/yyyy", "MM/dd/yyyy", "dd.MM.yyyy", "dd-MM-yyyy", "MM-dd-yyyy", "dd/MM/yy", "MM/dd/yy", "yy/MM/dd", "dd.MM.yy", "yy.MM.dd"} {
		for _, clock := range []string{" HH:mm:ss", " HH:mm", " h:mm:ss tt", " h:mm tt", ""} {
			formats = append(formats, date+clock)
		}
	}
	return formats
}()

// A timing is how some fields give a time.
type timing struct {
	from    []string
	formats []string // those that fit, where an empty one needs no declaring
	example string
	isDate  bool
	// zone is an abbreviation that could be more than one.
	zone string
}

func (t timing) columnType() string {
	if t.isDate {
		return table.Date
	}
	return table.Timestamp
}

// timingOf has no formats unless the fields are a time. A number is one only if its name says so.
func timingOf(s *sheet, from ...string) timing {
	t := timing{from: from}
	values := s.values(from[0])
	for _, name := range from[1:] {
		for i, more := range s.values(name) {
			values[i] += " " + more
		}
	}
	values = slices.DeleteFunc(values, func(value string) bool { return strings.TrimSpace(value) == "" })
	if !isMostly(values, couldBeTime) || isMostly(values, isNumber.MatchString) && !timeName.MatchString(from[0]) && !s.isPositional {
		return t
	}
	t.example = values[slices.IndexFunc(values, couldBeTime)]
	t.isDate = !strings.ContainsAny(t.example, ":T") && (!isNumber.MatchString(t.example) || len(t.example) == len("20260302"))
	if t.formats = fitting(values); t.formats != nil || !zoneName.MatchString(t.example) {
		return t
	}
	for i, value := range values {
		values[i] = zoneName.ReplaceAllString(value, "")
	}
	t.formats, t.zone = fitting(values), strings.TrimSpace(zoneName.FindString(t.example))
	return t
}

// fitting returns the formats that convert the most values, if that is nearly all.
func fitting(values []string) (formats []string) {
	fewest := len(values) / 5
	for _, candidate := range append([]string{""}, timeFormats...) {
		format, misfits := logFormat(""), 0
		format.TimeFormat = candidate
		fits := format.Fits(table.Timestamp)
		for i := 0; i < len(values) && misfits <= fewest; i++ {
			if !fits(values[i]) {
				misfits++
			}
		}
		switch {
		case misfits < fewest:
			formats, fewest = []string{candidate}, misfits
		case misfits == fewest && (formats == nil || formats[0] != ""):
			formats = append(formats, candidate)
		}
	}
	return formats
}

// chooseTime prefers a field with a time of day, or a date with the time beside it, that is in every row and has the usual name.
func chooseTime(s *sheet) (best timing, found bool) {
	least := 0
	for i, name := range s.names {
		t := timingOf(s, name)
		if t.isDate && i+1 < len(s.names) && isMostly(s.values(s.names[i+1]), timeOfDay.MatchString) {
			t = timingOf(s, name, s.names[i+1])
		}
		rank := 0
		for _, flaw := range []bool{!isMostly(s.values(name), func(value string) bool { return value != "" }), t.isDate, !bestTimeName.MatchString(name), isNumber.MatchString(t.example)} {
			if rank *= 2; flaw {
				rank++
			}
		}
		if t.formats != nil && (!found || rank < least) {
			best, least, found = t, rank, true
		}
	}
	return best, found
}

func (t timing) doubt() *Doubt {
	switch {
	case len(t.formats) > 1:
		return &Doubt{fmt.Sprintf("%q is ambiguous, and so is every other time in the sample", t.example), "time_format", t.formats}
	case t.zone != "":
		return &Doubt{fmt.Sprintf("%s could be more than one zone", t.zone), "timezone", []string{"America/Chicago"}}
	}
	return nil
}
