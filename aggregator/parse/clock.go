package parse

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"time"
)

const microsPerDay = int64(24 * time.Hour / time.Microsecond)

// time.Parse takes a fraction after the seconds whether or not a layout has one.
var isoLayouts = func() (layouts []string) {
	for _, clock := range []string{" 15:04:05", "T15:04:05", " 15:04", "T15:04"} {
		for _, offset := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"} {
			layouts = append(layouts, time.DateOnly+clock+offset)
		}
	}
	return append(layouts, time.DateOnly)
}()

var (
	errNotTime     = errors.New("is not a time like 2026-03-02 05:00:00 or 2026-03-02T05:00:00+01:00, or in epoch seconds: declare its time_format")
	errEpochOrHour = errors.New("could be epoch seconds or yyyyMMddHH: declare one as the time_format")
)

// A clock converts timestamps to what the clocks of its zone show. Time is kept
// that way throughout, so the hour that repeats in autumn is one partition.
type clock struct {
	zone     *time.Location
	declared string // a layout that is tried first
	isEpoch  bool   // numbers are known to count from 1970
	layout   int    // the ISO layout that last fitted

	// Most rows differ from the last one only in their seconds.
	minute struct {
		before, after []byte
		micros        int64
	}
}

func newClock(d Dialect, zone *time.Location) *clock {
	declared, _ := timeLayout(d.TimeFormat) // checked with the config
	return &clock{zone: zone, declared: declared, isEpoch: d.TimeFormat == epochFormat}
}

func (c *clock) convert(v *Value, field []byte) error {
	before, micros, after := cutSeconds(field)
	if before != nil && bytes.Equal(before, c.minute.before) && bytes.Equal(after, c.minute.after) {
		v.Int = c.minute.micros + micros
		return nil
	}
	text := string(field)
	if c.declared != "" && c.parse(v, c.declared, text) {
		return nil
	}
	if len(text) < len(time.DateOnly) || text[4] != '-' {
		return c.convertEpoch(v, text)
	}
	for range isoLayouts {
		if c.parse(v, isoLayouts[c.layout], text) {
			if c.declared == "" {
				c.minute.before, c.minute.after = append(c.minute.before[:0], before...), append(c.minute.after[:0], after...)
				c.minute.micros = v.Int - micros
			}
			return nil
		}
		c.layout = (c.layout + 1) % len(isoLayouts)
	}
	return errNotTime
}

func (c *clock) parse(v *Value, layout, text string) bool {
	t, err := time.Parse(layout, text)
	if err == nil && strings.Contains(layout, "Z") {
		t = WallClock(t, c.zone)
	}
	v.Int = t.UnixMicro()
	return err == nil
}

// cutSeconds takes the seconds and their fraction out of an ISO time. If it has none, before is nil.
func cutSeconds(field []byte) (before []byte, micros int64, after []byte) {
	const at = len("2006-01-02 15:04:")
	if len(field) < at+2 || field[at-4] != ':' || field[at-1] != ':' || field[at]-'0' > 5 || field[at+1]-'0' > 9 {
		return nil, 0, nil
	}
	micros, after = int64(10*(field[at]-'0')+field[at+1]-'0')*1e6, field[at+2:]
	if len(after) > 1 && (after[0] == '.' || after[0] == ',') && after[1]-'0' <= 9 {
		after = after[1:]
		for place := int64(1e5); len(after) > 0 && after[0]-'0' <= 9; place /= 10 {
			micros, after = micros+place*int64(after[0]-'0'), after[1:]
		}
	}
	return field[:at], micros, after
}

// convertEpoch tells the unit by the size, since the years that make sense span less than a factor of 1,000.
func (c *clock) convertEpoch(v *Value, text string) error {
	whole, fraction, _ := strings.Cut(text, ".")
	if c.declared != "" || strings.Trim(whole+fraction, "0123456789") != "" {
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

func (c *clock) convertDate(v *Value, field []byte) error {
	text := string(field)
	if fits := c.declared != "" && c.parse(v, c.declared, text) || c.parse(v, time.DateOnly, text); !fits || v.Int%microsPerDay != 0 {
		return errors.New("is not a date like 2026-03-02")
	}
	v.Int /= microsPerDay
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
	err := (&clock{zone: zone}).convert(&v, []byte(text))
	return time.UnixMicro(v.Int).UTC(), err
}
