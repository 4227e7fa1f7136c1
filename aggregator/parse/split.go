package parse

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/seqdav/seqdav/codecs/table"
)

// A record is a row that has been split but not converted. It is valid until the next.
type record struct {
	line       int64
	text       []byte
	fields     [][]byte // nil for one that is absent
	fault      error    // why it could not be split
	unfinished bool
}

// records yields the rows that are not empty. An error ends them.
type records = iter.Seq2[*record, error]

// splitRecords takes UTF-8 that begins at from. Once all have been yielded, end is where to go on.
func splitRecords(f *Format, text io.Reader, from Position) (_ records, end *Position) {
	if f.Syntax == CSV {
		return csvRecords(f, text, from)
	}
	split := splitAt(cmp.Or(f.Separator, "\t")[0])
	switch f.Syntax {
	case JSONL:
		split = func(rec *record) { splitJSON(f.Columns, rec) }
	case Hive:
		split = splitAt(cmp.Or(f.Separator, "\x01")[0])
	}
	lines := newLines(text, from)
	return lineRecords(lines, split), &lines.end
}

func lineRecords(lines *lines, split func(*record)) records {
	return func(yield func(*record, error) bool) {
		var rec record
		for lines.Scan() {
			lines.endRow()
			rec.text = bytes.TrimSuffix(bytes.TrimPrefix(lines.Bytes(), []byte(bom)), []byte("\r"))
			if len(rec.text) == 0 {
				continue
			}
			rec.line, rec.unfinished, rec.fields, rec.fault = lines.number, lines.unfinished, rec.fields[:0], nil
			if split(&rec); !yield(&rec, nil) {
				return
			}
		}
		if err := lines.failure(); err != nil {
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
func splitJSON(columns []table.Column, rec *record) {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(rec.text, &object); err != nil || object == nil {
		rec.fault = errors.New("not a JSON object")
		return
	}
	for _, column := range columns {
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
