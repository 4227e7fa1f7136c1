package parse

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// MaxMultiline is the size of the longest row that multiline makes. Without
// a limit, a log whose layout has changed would vanish into the row before.
const MaxMultiline = 1 << 20

var (
	errNoMatch      = errors.New("it does not match the pattern")
	errNoRowBefore  = errors.New("it does not match the pattern, and no row before it can take it")
	errLongMultiRow = fmt.Errorf("with the lines after it that do not match the pattern, it is longer than the limit of %d MiB", MaxMultiline>>20)
)

func regexRecords(lines *lines, pattern *regexp.Regexp, multiline bool) records {
	if multiline {
		return multilineRecords(lines, pattern)
	}
	return lineRecords(lines, func(rec *record) { setGroups(rec, pattern.FindSubmatchIndex(rec.text)) })
}

func setGroups(rec *record, match []int) {
	if match == nil {
		rec.fault = errNoMatch
		return
	}
	for group := range slices.Chunk(match, 2) {
		if group[0] < 0 {
			rec.fields = append(rec.fields, nil)
		} else {
			rec.fields = append(rec.fields, rec.text[group[0]:group[1]])
		}
	}
}

// An openRow is one that may get more lines.
type openRow struct {
	line  int64
	text  []byte
	first int   // the length of its first line
	match []int // nil if there is no such row
}

// record gives the further lines to the field at last.
func (o *openRow) record(rec *record, last int, unfinished bool) *record {
	rec.begin(o.line, o.text[:max(len(bytes.TrimRight(o.text, "\n")), o.first)], unfinished)
	setGroups(rec, o.match)
	if more := rec.text[o.first:]; len(more) > 0 && len(rec.fields[last]) == 0 {
		rec.fields[last] = more[1:]
	} else if len(more) > 0 {
		rec.fields[last] = slices.Concat(rec.fields[last], more)
	}
	if len(o.text) > max(MaxMultiline, o.first+1) {
		rec.fault = errLongMultiRow
	}
	o.match = nil
	return rec
}

// multilineRecords leaves the last row unfinished, since more of its stack trace may come.
func multilineRecords(lines *lines, pattern *regexp.Regexp) records {
	last := pattern.NumSubexp()
	for pattern.SubexpNames()[last] == "" {
		last--
	}
	return func(yield func(*record, error) bool) {
		var rec record
		var open openRow
		for lines.next() {
			more := true
			switch match := pattern.FindSubmatchIndex(lines.text); {
			case match != nil && len(lines.text) > 0:
				lines.endRowBefore()
				more = open.match == nil || yield(open.record(&rec, last, false), nil)
				open = openRow{lines.number, append(open.text[:0], lines.text...), len(lines.text), match}
			case open.match == nil:
				lines.endRow()
				rec.begin(lines.number, lines.text, lines.unfinished)
				rec.fault = errNoRowBefore
				more = len(bytes.TrimSpace(rec.text)) == 0 || yield(&rec, nil)
			default:
				if open.text = append(append(open.text, '\n'), lines.text...); len(open.text) > max(MaxMultiline, open.first+1) {
					lines.endRow()
					more = yield(open.record(&rec, last, lines.unfinished), nil)
				}
			}
			if !more {
				return
			}
		}
		if err := lines.failure(); err != nil {
			yield(nil, err)
		} else if open.match != nil {
			yield(open.record(&rec, last, true), nil)
		}
	}
}
