package parse

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
)

const microsPerDay = int64(24 * time.Hour / time.Microsecond)

var (
	isoPatterns = sync.OnceValue(func() []timePattern { return withClocks("yyyy-MM-dd") })
	// plainPatterns can each mean only one thing.
	plainPatterns = sync.OnceValue(func() []timePattern {
		return append(withClocks("yyyy-MM-dd", "dd/MMM/yyyy", "yyyy/MM/dd", "yyyy.MM.dd", "dd-MMM-yyyy", "yyyy-MMM-dd", "dd MMM yyyy", "ddd, dd MMM yyyy", "MMM d, yyyy"),
			mustCompileTime("yyyyMMddTHHmmss"), mustCompileTime("ddd MMM d HH:mm:ss yyyy"), mustCompileTime("ddd MMM d HH:mm:ss z yyyy"))
	})
)

// abbreviations are the hours east of UTC of those that mean one zone everywhere. CST, IST, BST, EST and many more do not.
var abbreviations = map[string]time.Duration{
	"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "SAST": 2, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}

var (
	errNotTime     = errors.New("is not a time like 2026-03-02 05:00:00 or 2026-03-02T05:00:00+01:00, or in epoch seconds: declare its time_format")
	errEpochOrHour = errors.New("could be epoch seconds or yyyyMMddHH: declare one as the time_format")
)

// A clock converts timestamps to what the clocks of its zone show. Time is kept
// that way throughout, so the hour that repeats in autumn is one partition.
type clock struct {
	zone     *time.Location
	own      *time.Location // of the times that name none
	declared timePattern
	isEpoch  bool // numbers are known to count from 1970
	fitted   int  // the pattern that last did, if not the declared one
	isDate   bool // the last one had no time of day

	// Most rows differ from the last one only in their seconds.
	minute struct {
		before, after string
		micros        int64
	}
}

func newClock(f *Format) *clock {
	declared, _ := compileTime(f.TimeFormat) // checked with the config
	return &clock{zone: f.Zone, own: f.ownZone(), declared: declared, isEpoch: f.TimeFormat == epochFormat}
}

func (c *clock) convert(v *Value, field []byte) error {
	if at := len(c.minute.before); at > 0 {
		if micros, after, ok := cutSeconds(field, at); ok && string(field[:at]) == c.minute.before && string(after) == c.minute.after {
			v.Int, c.isDate = c.minute.micros+micros, false
			return nil
		}
	}
	m, ok := c.read(field)
	if c.isDate = ok && !m.hasClock; !ok {
		return c.convertEpoch(v, string(field))
	}
	wall, err := c.wallClock(m)
	v.Int = wall.UnixMicro()
	if micros, after, ok := cutSeconds(field, m.secondsAt); ok && m.secondsAt > 0 && err == nil {
		c.minute.before, c.minute.after, c.minute.micros = string(field[:m.secondsAt]), string(after), v.Int-micros
	}
	return err
}

// cutSeconds takes two digits at a place, and their fraction.
func cutSeconds(field []byte, at int) (micros int64, after []byte, ok bool) {
	if len(field) < at+2 || field[at]-'0' > 5 || field[at+1]-'0' > 9 {
		return 0, nil, false
	}
	micros, after = cutUsualFraction(field[at+2:])
	return micros + int64(10*(field[at]-'0')+field[at+1]-'0')*1e6, after, true
}

// read takes only ISO times beside a declared pattern, since another might be a slip in that.
func (c *clock) read(field []byte) (m moment, ok bool) {
	patterns := plainPatterns
	if c.declared != nil {
		if m, ok = c.declared.match(field); ok {
			return m, true
		}
		patterns = isoPatterns
	}
	if len(bytes.TrimLeft(field, ".0123456789")) == 0 && bytes.Count(field, []byte(".")) < 2 {
		return m, false
	}
	for range patterns() {
		if m, ok = patterns()[c.fitted].match(field); ok {
			break
		}
		c.fitted = (c.fitted + 1) % len(patterns())
	}
	return m, ok
}

// wallClock leaves a date alone, since it is no one moment.
func (c *clock) wallClock(m moment) (_ time.Time, err error) {
	switch {
	case m.abbreviation != "":
		m.offset, err = offsetOf(m.abbreviation, Instant(m.wall, c.own))
	case m.hasOffset:
	case !m.hasClock || c.own == c.zone:
		return m.wall, nil
	default:
		return WallClock(Instant(m.wall, c.own), c.zone), nil
	}
	return WallClock(m.wall.Add(-m.offset), c.zone), err
}

// offsetOf takes the source's own abbreviations first. Within an hour of a change of its clocks, it has two.
func offsetOf(abbreviation string, near time.Time) (time.Duration, error) {
	for _, shift := range []time.Duration{0, -time.Hour, time.Hour} {
		if name, seconds := near.Add(shift).Zone(); name == abbreviation {
			return time.Duration(seconds) * time.Second, nil
		}
	}
	if hours, known := abbreviations[abbreviation]; known {
		return hours * time.Hour, nil
	}
	return 0, fmt.Errorf("has %s, which could be more than one zone: give the source the timezone that uses it, such as America/Chicago", abbreviation)
}

// convertEpoch tells the unit by the size, since the years that make sense span less than a factor of 1,000.
func (c *clock) convertEpoch(v *Value, text string) error {
	whole, fraction, _ := strings.Cut(text, ".")
	if c.declared != nil || strings.Trim(whole+fraction, "0123456789") != "" {
		return errNotTime
	}
	if !c.isEpoch && len(text) == 10 && text >= "1980" && text < "2100" {
		if _, err := time.Parse("2006010215", text); err == nil {
			return errEpochOrHour
		}
	}
	for _, places := range [...]int{6, 3, 0} {
		micros, err := strconv.ParseInt(whole+(fraction + "000000")[:places], 10, 64)
		if err == nil && micros >= earliest && micros < latest {
			v.Int, c.isEpoch = WallClock(time.UnixMicro(micros), c.zone).UnixMicro(), true
			return nil
		}
	}
	return errors.New("is not epoch seconds or milliseconds between 1980 and 2099: declare its time_format")
}

// convertDate takes midnight too, as .NET writes a DateTime that is a date.
func (c *clock) convertDate(v *Value, field []byte) (err error) {
	m, ok := c.read(field)
	wall := m.wall
	if ok && wall.UnixMicro()%microsPerDay != 0 {
		wall, err = c.wallClock(m)
	}
	if !ok || err != nil || wall.UnixMicro()%microsPerDay != 0 {
		return errors.New("is not a date like 2026-03-02: declare its time_format, or make it a timestamp")
	}
	v.Int = wall.UnixMicro() / microsPerDay
	return nil
}

// WallClock returns the time in UTC that reads the same as t does in zone.
func WallClock(t time.Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// Instant is the reverse of WallClock.
func Instant(wall time.Time, zone *time.Location) time.Time {
	return time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone)
}

// Time converts a timestamp as a column of that type does.
func Time(text string, zone *time.Location) (time.Time, error) {
	var v Value
	err := newClock(&Format{Zone: zone}).convert(&v, []byte(text))
	return time.UnixMicro(v.Int).UTC(), err
}
