package parse

import (
	"bytes"
	"errors"
	"regexp"
)

// The fields that a timestamp is joined from, if the header lacks it.
const w3cDate, w3cTime = "date", "time"

var (
	directive   = regexp.MustCompile(`^#[A-Za-z][A-Za-z-]*:`)
	errNoFields = errors.New("no #Fields line comes before it")
)

// w3cRecords reads the W3C's extended log format. It tells p of each #Fields directive.
func w3cRecords(lines *lines, p *parser) records {
	return func(yield func(*record, error) bool) {
		for rec, err := range lineRecords(lines, func(rec *record) { splitW3C(rec, len(p.header)) }) {
			if err == nil && rec.text[0] == '#' && directive.Match(rec.text) {
				if !bytes.HasPrefix(rec.text, []byte(fieldsDirective)) || rec.unfinished {
					continue
				}
				if err = p.setHeader(names(rec), rec.line); err == nil {
					continue
				}
			}
			if !yield(rec, err) || err != nil {
				return
			}
		}
	}
}

// splitW3C takes spaces between the fields, as IIS writes, or tabs, as CloudFront does.
func splitW3C(rec *record, count int) {
	if count == 0 {
		rec.fault = errNoFields
		return
	}
	text, separator := bytes.TrimRight(rec.text, " "), byte(' ')
	if bytes.IndexByte(text, '\t') >= 0 {
		separator = '\t'
	}
	// IIS does not escape a quote, so one counts only if that gives the right fields.
	if bytes.IndexByte(text, '"') >= 0 {
		if rec.fields = appendQuotedFields(rec.fields, text, separator); len(rec.fields) == count {
			return
		}
	}
	rec.fields = appendFields(rec.fields[:0], text, separator)
}

// appendQuotedFields takes a quote that is doubled for one in the field.
func appendQuotedFields(fields [][]byte, text []byte, separator byte) [][]byte {
	start, inQuotes := 0, false
	for i := range len(text) + 1 {
		switch {
		case i < len(text) && text[i] == '"' && text[start] == '"':
			inQuotes = !inQuotes
		case i == len(text) || text[i] == separator && !inQuotes:
			field := text[start:i]
			if len(field) > 1 && field[0] == '"' && field[len(field)-1] == '"' {
				if field = field[1 : len(field)-1]; bytes.Contains(field, []byte(`""`)) {
					field = bytes.ReplaceAll(field, []byte(`""`), []byte(`"`))
				}
			}
			fields, start = append(fields, field), i+1
		}
	}
	return fields
}
