package infer

import (
	"regexp"
	"slices"
)

const (
	dateAndClock = `\d[\d/.-]{7,9}[ T]\d\d?:[\d:.,]+`
	level        = `(?P<level>(?i:trace|debug|info|warn|error|fatal)\w*)`
)

// layouts follow the time. They are those of NLog with and without the logger, of log4net, of Serilog's files, and of any message.
var layouts = []string{
	` ?\| ?` + level + ` *\| ?(?P<logger>[^| ]*) ?\| ?(?P<message>.*)`,
	` ?\| ?` + level + ` *\| ?(?P<message>.*)`,
	` \[(?P<thread>.*?)\] ` + level + ` +(?P<logger>\S+) .*?- ?(?P<message>.*)`,
	` \[(?P<level>[A-Z][A-Za-z]{2,10})\] ?(?P<message>.*)`,
	` +(?P<message>.*)`,
}

var (
	beginsWithTime = regexp.MustCompile(`^\[?` + dateAndClock)
	// hasCommaFraction tells a time as Python and log4net write it from a line of CSV.
	hasCommaFraction = regexp.MustCompile(`^\S+ [\d:]+,\d{3} `)
)

// patternsFor returns those that fit the lines that begin with a time, with the most exact first.
func patternsFor(lines []string) []string {
	timed := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !beginsWithTime.MatchString(line) })
	fits := func(pattern string) bool { return isMostly(timed, regexp.MustCompile(pattern).MatchString) }
	before, time, after := `^`, dateAndClock, ``
	if fits(`^\[`) {
		before, after = `^\[`, `\]`
	}
	for _, ending := range []string{` [AP]M\b`, `(?:Z| ?[+-]\d\d:?\d\d)`, ` (?:UTC|GMT|[ECMP][SD]T|[CEW]ES?T|[BIJ]ST)\b`} {
		if fits(before + time + ending) {
			time += ending
		}
	}
	var patterns []string
	for _, layout := range layouts {
		patterns = append(patterns, before+`(?P<ts>`+time+`)`+after+layout)
	}
	return slices.DeleteFunc(patterns, func(pattern string) bool { return !fits(pattern) })
}
