package parse

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxRow is the size of the longest row.
const MaxRow = 16 << 20

var longRow = fmt.Sprintf("the row is longer than the limit of %d MiB", MaxRow>>20)

// A log that several uploads were appended to has a BOM for each.
const bom = "\ufeff"

// A record is a row that has been split but not converted. It is valid until the next.
type record struct {
	line   int64
	text   []byte
	fields [][]byte // nil for one that is absent
	fault  error    // why it could not be split
}

// records yields the rows of r that are not empty. An error ends them.
func (f *Format) records(r io.Reader) iter.Seq2[*record, error] {
	if f.Kind == Report {
		return lineRecords(r, splitAt('\t'))
	}
	codePage, _ := f.codePage() // checked with the config
	r = transform.NewReader(r, unicode.BOMOverride(codePage.NewDecoder()))
	switch f.Syntax {
	case CSV:
		return f.csvRecords(r)
	case JSONL:
		return lineRecords(r, f.splitJSON)
	case Hive:
		return lineRecords(r, splitAt(cmp.Or(f.Separator, "\x01")[0]))
	}
	return lineRecords(r, splitAt(cmp.Or(f.Separator, "\t")[0]))
}

func lineRecords(r io.Reader, split func(*record)) iter.Seq2[*record, error] {
	return func(yield func(*record, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(make([]byte, 16<<10), MaxRow)
		var rec record
		for lines.Scan() {
			rec.text, rec.fields, rec.fault = bytes.TrimPrefix(lines.Bytes(), []byte(bom)), rec.fields[:0], nil
			if rec.line++; len(rec.text) == 0 {
				continue
			}
			if split(&rec); !yield(&rec, nil) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(nil, &FileError{rec.line + 1, longRow})
		} else if err != nil {
			yield(nil, err)
		}
	}
}

func splitAt(separator byte) func(*record) {
	return func(rec *record) {
		fields, rest := rec.fields, rec.text
		for {
			end := bytes.IndexByte(rest, separator)
			if end < 0 {
				break
			}
			fields, rest = append(fields, rest[:end]), rest[end+1:]
		}
		fields = append(fields, rest)
		rec.fields = fields
	}
}

// splitJSON gives one field for each column. A key that is missing is NULL.
func (f *Format) splitJSON(rec *record) {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(rec.text, &object); err != nil || object == nil {
		rec.fault = errors.New("not a JSON object")
		return
	}
	for _, column := range f.Columns {
		value := member(object, column.Name)
		var text string
		if json.Unmarshal(value, &text) == nil { // a string, or null
			value = []byte(text)
		}
		rec.fields = append(rec.fields, value)
	}
}

func member(object map[string]json.RawMessage, name string) []byte {
	if value, ok := object[name]; ok {
		return value
	}
	for key, value := range object {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return nil
}
