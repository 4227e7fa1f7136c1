package parse

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/codecs/table"
)

// A layout says where the rows of one file have the fields that the columns take.
type layout struct {
	format   *Format
	fields   []string // each once, in the order of the columns
	byName   map[string]int
	required map[string]bool
	parts    [][]int // the fields of each column

	positions    []int // of each field in a record, or -1
	fewest, most int   // fields in a record
	headerHash   uint64

	pathKeys   []string
	pathValues [][]byte // by field, from folders called NAME=VALUE
	pathText   []byte   // those of them that rows take
	text       []byte
}

const (
	hiveNullFolder  = "__HIVE_DEFAULT_PARTITION__"
	fieldsDirective = "#Fields:"
)

// newLayout is for a file with no header, whose rows have each field in order.
func newLayout(f *Format, name string) layout {
	l := layout{format: f, byName: map[string]int{}, required: f.Required()}
	for _, column := range f.Columns {
		l.parts = append(l.parts, l.add(f.FieldsOf(column.Name)...))
	}
	if f.Syntax == W3C {
		l.add(w3cDate, w3cTime)
	}
	l.readPath(name)
	positions, fewest, count := slices.Repeat([]int{-1}, len(l.fields)), 0, 0
	for i, column := range f.Columns {
		for _, field := range l.parts[i] {
			isInPath := l.pathValues[field] != nil && f.Syntax != JSONL && (f.Syntax == Hive || f.From[column.Name] != nil)
			if positions[field] >= 0 || isInPath {
				continue
			}
			if positions[field], count = count, count+1; l.required[l.fields[field]] {
				fewest = count
			}
		}
	}
	l.set(positions, max(fewest, min(count, 1)), count)
	return l
}

// add returns the positions of some names among the fields.
func (l *layout) add(names ...string) (fields []int) {
	for _, name := range names {
		if _, known := l.byName[name]; !known {
			l.byName[name], l.fields = len(l.fields), append(l.fields, name)
		}
		fields = append(fields, l.byName[name])
	}
	return fields
}

func (l *layout) readPath(name string) {
	l.pathValues = make([][]byte, len(l.fields))
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		key, value, found := strings.Cut(folder, "=")
		if !found || l.format.Kind != Log {
			continue
		}
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		l.pathKeys = append(l.pathKeys, key)
		if field := table.IndexName(l.fields, key); field >= 0 {
			l.pathValues[field] = []byte(strings.TrimPrefix(value, hiveNullFolder))
		}
	}
}

func (l *layout) set(positions []int, fewest, most int) {
	l.positions, l.fewest, l.most, l.pathText = positions, fewest, most, nil
	for field, value := range l.pathValues {
		if value != nil && (l.format.Syntax == JSONL || positions[field] < 0) {
			l.pathText = fmt.Appendf(l.pathText, "\t%s", value)
		}
	}
}

func (l *layout) fits(fields [][]byte) bool { return len(fields) >= l.fewest && len(fields) <= l.most }

var errMisfit = errors.New("if all rows are so, check the source's format, separator and columns")

func (l *layout) misfit(fields [][]byte) error {
	return fmt.Errorf("it has %d %s fields, not %d; %w", len(fields), l.format.Syntax, l.most, errMisfit)
}

// value returns a field of a record, or else of the path, or nil.
func (l *layout) value(record [][]byte, field int) []byte {
	if at := l.positions[field]; uint(at) < uint(len(record)) && record[at] != nil {
		return record[at]
	}
	return l.pathValues[field]
}

func (l *layout) withPathValues(text []byte) []byte {
	if l.pathText == nil {
		return text
	}
	l.text = append(append(l.text[:0], text...), l.pathText...)
	return l.text
}

// names reads a line as a header, which may be written as a comment.
func names(rec *record) (names []string) {
	if list, ok := bytes.CutPrefix(rec.text, []byte(fieldsDirective)); ok {
		return strings.Fields(string(list))
	}
	for _, field := range rec.fields {
		names = append(names, strings.Trim(string(field), ` "`))
	}
	if len(names) > 1 {
		names[0] = strings.TrimLeft(names[0], "# ")
	}
	return names
}

// find returns the position of each field in a header, or -1, and a field that it has twice, if any. It ignores letter case.
func (l *layout) find(header []string) (positions []int, repeated string) {
	byName := make(map[string][]int, len(header))
	for at, name := range header {
		byName[strings.ToLower(name)] = append(byName[strings.ToLower(name)], at)
	}
	for _, field := range l.fields {
		found := byName[strings.ToLower(field)]
		if positions = append(positions, -1); len(found) > 0 {
			positions[len(positions)-1] = found[0]
		}
		if len(found) > 1 {
			repeated = field
		}
	}
	return positions, repeated
}

// namesMost reports whether most of a header's names are those of fields.
func (l *layout) namesMost(header []string) bool {
	positions, _ := l.find(header)
	known := len(slices.DeleteFunc(positions, func(at int) bool { return at < 0 }))
	return known > 1 && 2*known > len(header)
}

// matchByName takes the names of the fields of the rows that follow. Only a log that says with each
// header which fields it has may lack some, since in any other that is a sign of the wrong file.
func (l *layout) matchByName(header []string, line int64) error {
	positions, repeated := l.find(header)
	if repeated != "" {
		return &FileError{line, "the header repeats the column " + repeated}
	}
	fewest := len(header)
	switch l.format.Syntax {
	case W3C:
		l.joinTimes(positions)
	case Combined, Regex:
		fewest = 0
	default:
		for field, name := range l.fields {
			if positions[field] < 0 && l.pathValues[field] == nil && l.required[name] {
				return &FileError{line, "the header has no column " + name + Missing{name, nearest(name, l.unused(header))}.Hint()}
			}
		}
	}
	l.set(positions, fewest, len(header))
	l.headerHash = table.HashRow([]byte(strings.ToLower(strings.Join(header, "\t"))))
	return nil
}

// joinTimes gives a timestamp both the date and the time, unless the header has a field for it that is neither.
func (l *layout) joinTimes(positions []int) {
	for i, column := range l.format.Columns {
		from := l.format.FieldsOf(column.Name)
		if column.Type != table.Timestamp || len(from) > 1 {
			continue
		}
		l.parts[i] = l.add(from...)
		if at := positions[l.parts[i][0]]; at < 0 && l.pathValues[l.parts[i][0]] == nil || strings.EqualFold(from[0], w3cDate) || strings.EqualFold(from[0], w3cTime) {
			l.parts[i] = l.add(w3cDate, w3cTime)
		}
	}
}

// unused returns those of some names, and of the path's keys, that no column takes.
func (l *layout) unused(names []string) []string {
	isUsed := map[string]bool{}
	for _, field := range l.fields {
		isUsed[strings.ToLower(field)] = true
	}
	return slices.DeleteFunc(slices.Concat(names, l.pathKeys), func(name string) bool { return isUsed[strings.ToLower(name)] })
}
