package parse

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"
)

const csvSample = 64 << 10

// Excel takes this for the separator if it is the first line.
var separatorLine = regexp.MustCompile(`^"?sep=([,;|\t])"?\r?\n`)

func (f *Format) csvRecords(r io.Reader) iter.Seq2[*record, error] {
	text := bufio.NewReaderSize(r, csvSample)
	sample, _ := text.Peek(csvSample) // the decoder gives its error again
	if match := separatorLine.FindSubmatch(sample); match != nil {
		separator := rune(match[1][0])
		_, _ = text.Discard(len(match[0]) - 1) // it leaves an empty line, which keeps the count
		return quotedRecords(text, separator)
	}
	if f.Separator != "" {
		return quotedRecords(text, rune(f.Separator[0]))
	}
	best, most := ',', 0
	for _, separator := range ",;\t" {
		if fit := f.fit(sample, separator); fit > most {
			best, most = separator, fit
		}
	}
	return quotedRecords(text, best)
}

// fit says how well a separator suits the start of a file: by the fields of a
// lookup's header, and by the good rows of a log.
func (f *Format) fit(sample []byte, separator rune) (fit int) {
	records := quotedRecords(bytes.NewReader(sample), separator)
	if f.Kind == Lookup {
		for rec, err := range records {
			if err == nil {
				fit = len(rec.fields)
			}
			break
		}
		return fit
	}
	err := newParser(f, "").read(records, func(row *Row) error {
		if row.Fault == nil {
			fit += 100
		} else if !errors.Is(row.Fault, errMisfit) && !errors.As(row.Fault, new(*csv.ParseError)) {
			fit++ // it has the right fields, so its message is the one to give
		}
		return nil
	})
	if err != nil {
		return 1 // likewise, since it found a header
	}
	return fit
}

// isSpaced reports whether a file is typed with a space after each separator, as in "a, b, c".
func isSpaced(sample []byte, separator rune) bool {
	for line := range strings.Lines(string(sample)) {
		if count := strings.Count(line, string(separator)); count > 0 && line[0] != '#' {
			return separator > ' ' && strings.Count(line, string(separator)+" ") == count
		}
	}
	return false
}

func quotedRecords(r io.Reader, separator rune) iter.Seq2[*record, error] {
	return func(yield func(*record, error) bool) {
		text := bufio.NewReader(r)
		sample, _ := text.Peek(text.Size()) // the decoder gives its error again
		allowance := &io.LimitedReader{R: text}
		rows := csv.NewReader(allowance)
		rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord = separator, -1, true
		rows.TrimLeadingSpace = isSpaced(sample, separator)
		var rec record
		for {
			allowance.N = MaxRow
			fields, err := rows.Read()
			bad, isBad := errors.AsType[*csv.ParseError](err)
			switch {
			case allowance.N == 0:
				yield(nil, &FileError{rec.line + 1, longRow})
				return
			case isBad:
				// A quote that is never closed swallows the lines after it. Each is a row lost.
				for line := bad.StartLine; line <= bad.Line; line++ {
					if !yield(&record{line: int64(line), fault: fmt.Errorf("%w, from line %d", bad.Err, bad.StartLine)}, nil) {
						return
					}
				}
				continue
			case err == io.EOF:
				return
			case err != nil:
				yield(nil, err)
				return
			}
			line, _ := rows.FieldPos(0)
			fields[0] = strings.TrimPrefix(fields[0], bom)
			rec.line, rec.text, rec.fields = int64(line), rec.text[:0], rec.fields[:0]
			for _, field := range fields {
				start := len(rec.text)
				rec.text = append(append(rec.text, field...), '\t')
				rec.fields = append(rec.fields, rec.text[start:len(rec.text)-1])
			}
			if rec.text = rec.text[:len(rec.text)-1]; !yield(&rec, nil) {
				return
			}
		}
	}
}
