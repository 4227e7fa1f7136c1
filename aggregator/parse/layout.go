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

// A layout says where the rows of one file have each column.
type layout struct {
	format       *Format
	columnNames  []string
	fieldColumns []int // the column of each field, or -1
	fewest       int   // fields in a row
	asDeclared   bool  // a row with all of its fields has each column in its place
	headerHash   uint64

	pathValues [][]byte // by column, from folders called NAME=VALUE
	pathText   []byte   // those of them that rows take

	arranged [][]byte
	text     []byte
}

const hiveNullFolder = "__HIVE_DEFAULT_PARTITION__"

func newLayout(f *Format, name string) layout {
	l := layout{format: f, columnNames: table.Names(f.Columns), pathValues: make([][]byte, len(f.Columns))}
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		key, value, found := strings.Cut(folder, "=")
		if i := table.IndexName(l.columnNames, key); found && i >= 0 && f.Kind == Log {
			if unescaped, err := url.PathUnescape(value); err == nil {
				value = unescaped
			}
			l.pathValues[i] = []byte(strings.TrimPrefix(value, hiveNullFolder))
		}
	}
	var fieldColumns []int
	fewest := 0
	for i, name := range l.columnNames {
		if f.Syntax == Hive && l.pathValues[i] != nil {
			continue
		}
		if fieldColumns = append(fieldColumns, i); !slices.Contains(f.Optional, name) {
			fewest = len(fieldColumns)
		}
	}
	l.set(fieldColumns, fewest)
	return l
}

func (l *layout) set(fieldColumns []int, fewest int) {
	l.fieldColumns, l.fewest, l.pathText = fieldColumns, fewest, nil
	l.asDeclared = len(fieldColumns) == len(l.columnNames) && slices.IsSorted(fieldColumns) && fieldColumns[0] == 0
	for i, value := range l.pathValues {
		if value != nil && (l.format.Syntax == JSONL || !slices.Contains(fieldColumns, i)) {
			l.asDeclared, l.pathText = false, fmt.Appendf(l.pathText, "\t%s", value)
		}
	}
}

func (l *layout) fits(fields [][]byte) bool {
	return len(fields) >= max(l.fewest, 1) && len(fields) <= len(l.fieldColumns)
}

var errMisfit = errors.New("if all rows are so, check the source's format, separator and columns")

func (l *layout) misfit(fields [][]byte) error {
	return fmt.Errorf("it has %d %s fields, not %d; %w", len(fields), l.format.Syntax, len(l.fieldColumns), errMisfit)
}

// arrange returns a field for each column.
func (l *layout) arrange(fields [][]byte) [][]byte {
	if l.asDeclared && len(fields) == len(l.fieldColumns) {
		return fields
	}
	l.arranged = append(l.arranged[:0], l.pathValues...)
	for i, field := range fields {
		if column := l.fieldColumns[i]; column >= 0 && field != nil {
			l.arranged[column] = field
		}
	}
	return l.arranged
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
	if list, ok := bytes.CutPrefix(rec.text, []byte("#Fields:")); ok {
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

// looksLikeHeader reports whether most of a line's fields name columns.
func (l *layout) looksLikeHeader(rec *record) bool {
	header := names(rec)
	known := len(slices.DeleteFunc(header, func(name string) bool { return table.IndexName(l.columnNames, name) < 0 }))
	return known > 1 && 2*known > len(header)
}

// readHeader reports whether rec names the time column, or mostly others. If
// so, the fields of the rows that follow are matched to the columns by name.
func (l *layout) readHeader(rec *record) (bool, error) {
	header := names(rec)
	if l.format.Syntax == JSONL || table.IndexName(header, l.format.Time) < 0 && !l.looksLikeHeader(rec) {
		return false, nil
	}
	err := l.matchByName(header, rec.line)
	return err == nil, err
}

func (l *layout) matchByName(header []string, line int64) error {
	if slices.ContainsFunc(header, func(name string) bool { return strings.Contains(name, "\r") }) {
		return &FileError{line, "its lines end in a carriage return alone: save it with LF or CRLF"}
	}
	fieldColumns := slices.Repeat([]int{-1}, len(header))
	for i, name := range l.columnNames {
		field := table.IndexName(header, name)
		switch {
		case field < 0 && l.pathValues[i] == nil && !slices.Contains(l.format.Optional, name):
			return &FileError{line, "the header has no column " + name}
		case field < 0:
		case table.IndexName(header[field+1:], name) >= 0:
			return &FileError{line, "the header repeats the column " + name}
		default:
			fieldColumns[field] = i
		}
	}
	l.set(fieldColumns, len(header))
	l.headerHash = table.HashRow([]byte(strings.ToLower(strings.Join(header, "\t"))))
	return nil
}
