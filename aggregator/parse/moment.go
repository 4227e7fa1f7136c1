package parse

import (
	"bytes"
	"strings"
	"time"
)

// A moment is what a time's text says.
type moment struct {
	wall     time.Time // in UTC
	hasClock bool
	// hasOffset is set unless it names no zone, or only has an abbreviation.
	hasOffset    bool
	offset       time.Duration
	abbreviation string
	// secondsAt is where its seconds are, if they have two digits.
	secondsAt int
}

// match reads all of text. A zone may follow any pattern that has a time of day.
func (p timePattern) match(text []byte) (m moment, ok bool) {
	var numbers [literal]int
	var micros int64
	rest, isPM := text, 0
	for _, e := range p {
		switch at := len(text) - len(rest); {
		case e.unit == fraction || e.unit == milliseconds:
			var digits int
			micros, digits = cutFraction(rest)
			for short := digits; e.unit == milliseconds && short < 3; short++ {
				micros /= 10
			}
			rest, ok = rest[digits:], digits > 0
		case e.unit < literal:
			numbers[e.unit], rest, ok = cutNumber(rest, e.fewest, e.most)
			if e.unit == second && len(text)-len(rest) == at+2 {
				m.secondsAt = at
			}
			if e.unit == second {
				micros, rest = cutUsualFraction(rest)
			}
		case e.unit == literal:
			if rest, ok = bytes.CutPrefix(rest, []byte(e.text)); e.text == " " {
				rest = bytes.TrimLeft(rest, " ")
			}
		case e.unit == monthName:
			numbers[month], rest, ok = cutName(rest, monthNames)
			numbers[month]++
		case e.unit == dayName:
			_, rest, ok = cutName(rest, dayNames)
		case e.unit == meridiem:
			isPM, rest, ok = cutName(rest, meridiems)
		default:
			rest, ok = m.cutZone(rest)
			ok = ok || e.fewest == 0
		}
		if !ok {
			return m, false
		}
	}
	if m.hasClock = p.has(hour, hour12); m.hasClock && !p.has(zone) {
		rest, _ = m.cutZone(rest)
	}
	if p.has(shortYear) {
		numbers[year] = 1969 + (numbers[shortYear]+31)%100 // as in POSIX
	}
	if numbers[hour] += numbers[hour12] % 12; numbers[hour] < 12 {
		numbers[hour] += 12 * isPM
	}
	m.wall = time.Date(numbers[year], time.Month(numbers[month]), numbers[day], numbers[hour], numbers[minute], numbers[second], int(micros)*1000, time.UTC)
	_, validMonth, validDay := m.wall.Date() // which has carried what was out of range
	return m, len(rest) == 0 && int(validMonth) == numbers[month] && validDay == numbers[day] && numbers[hour12] <= 12 && numbers[minute] < 60 && numbers[second] < 60
}

func cutNumber(text []byte, fewest, most int) (n int, rest []byte, ok bool) {
	digits := 0
	for ; digits < min(most, len(text)) && text[digits]-'0' <= 9; digits++ {
		n = 10*n + int(text[digits]-'0')
	}
	return n, text[digits:], digits >= fewest
}

// cutFraction drops what is below a microsecond.
func cutFraction(text []byte) (micros int64, digits int) {
	places := [...]int64{1e5, 1e4, 1e3, 100, 10, 1}
	for ; digits < len(text) && text[digits]-'0' <= 9; digits++ {
		if digits < len(places) {
			micros += places[digits] * int64(text[digits]-'0')
		}
	}
	return micros, digits
}

func cutUsualFraction(text []byte) (micros int64, rest []byte) {
	if len(text) < 2 || text[0] != '.' && text[0] != ',' || text[1]-'0' > 9 {
		return 0, text
	}
	micros, digits := cutFraction(text[1:])
	return micros, text[1+digits:]
}

var (
	monthNames = strings.Fields("January February March April May June July August September October November December")
	dayNames   = strings.Fields("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
	meridiems  = []string{"AM", "PM"}
)

// cutName also takes the first three letters of one.
func cutName(text []byte, names []string) (position int, rest []byte, ok bool) {
	for position, name := range names {
		for _, length := range [...]int{len(name), min(len(name), 3)} {
			if len(text) >= length && strings.EqualFold(string(text[:length]), name[:length]) {
				return position, text[length:], true
			}
		}
	}
	return 0, text, false
}

// cutZone takes Z, +01, +0100, +01:00, GMT+1, CET, or +0100 CET.
func (m *moment) cutZone(text []byte) (rest []byte, ok bool) {
	name, rest := cutAbbreviation(text)
	isUTC := name == "Z" || name == "UTC" || name == "GMT" || name == "UT"
	if name != "" && !isUTC {
		m.abbreviation = name
		return rest, true
	}
	signed := bytes.TrimLeft(rest, " ")
	if m.hasOffset = isUTC; len(signed) == 0 || signed[0] != '+' && signed[0] != '-' {
		return rest, isUTC
	}
	hours, after, ok := cutNumber(signed[1:], 1, 2)
	minutes, afterMinutes, hasMinutes := cutNumber(bytes.TrimPrefix(after, []byte(":")), 2, 2)
	if hasMinutes {
		after = afterMinutes
	} else {
		minutes = 0
	}
	if !ok || hours > 24 || minutes > 59 {
		return rest, isUTC
	}
	if m.hasOffset, m.offset = true, time.Duration(60*hours+minutes)*time.Minute; signed[0] == '-' {
		m.offset = -m.offset
	}
	_, rest = cutAbbreviation(after)
	return rest, true
}

func cutAbbreviation(text []byte) (name string, rest []byte) {
	word := bytes.TrimLeft(text, " ")
	rest = bytes.TrimLeft(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	if name = string(word[:len(word)-len(rest)]); name == "" || name == "AM" || name == "PM" {
		return "", text
	}
	return name, rest
}
