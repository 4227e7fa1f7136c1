package parse

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

const csvSample = 64 << 10

// Excel takes this for the separator if it is the first line.
var separatorLine = regexp.MustCompile(`^\x{feff}?"?sep=([,;|\t])"?\r?\n`)

func csvRecords(f *Format, r io.Reader, from Position) (_ records, end *Position) {
	if from.Offset == 0 {
		var sample []byte
		sample, r = readSample(r)
		if match := separatorLine.FindSubmatch(sample); match != nil {
			from.Separator, from.Offset, from.Line = match[1][0], int64(len(match[0])), 1
			_, _ = io.CopyN(io.Discard, r, from.Offset) // from the sample
		} else {
			from.Separator = chooseSeparator(f, sample)
		}
		from.Spaced = isSpaced(sample[from.Offset:], from.Separator)
	}
	lines := newLines(r, from)
	return quotedRecords(lines), &lines.end
}

// readSample returns the start of a text, and a reader of all of it.
func readSample(r io.Reader) ([]byte, io.Reader) {
	sample, err := io.ReadAll(io.LimitReader(r, csvSample))
	if err != nil {
		r = failedReader{err}
	}
	return sample, io.MultiReader(bytes.NewReader(sample), r)
}

func chooseSeparator(f *Format, sample []byte) byte {
	if f.Separator != "" {
		return f.Separator[0]
	}
	best, most := byte(','), 0
	for _, separator := range []byte(",;\t") {
		if fit := separatorFit(f, sample, separator); fit > most {
			best, most = separator, fit
		}
	}
	return best
}

// separatorFit says how well a separator suits the start of a file: by the fields of a
// lookup's header, and by the good rows of a log.
func separatorFit(f *Format, sample []byte, separator byte) (fit int) {
	records := quotedRecords(newLines(bytes.NewReader(sample), Position{Separator: separator, Spaced: isSpaced(sample, separator)}))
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
func isSpaced(sample []byte, separator byte) bool {
	for line := range strings.Lines(string(sample)) {
		if count := strings.Count(line, string(separator)); count > 0 && line[0] != '#' {
			return separator > ' ' && strings.Count(line, string(separator)+" ") == count
		}
	}
	return false
}

// A feed hands encoding/csv one line at a time, so that it reads no further than the row that it returns.
type feed struct {
	*lines
	buffer, left []byte
	rowSize      int
}

func (f *feed) Read(p []byte) (int, error) {
	if len(f.left) == 0 {
		if !f.Scan() {
			f.unfinished = true
			return 0, cmp.Or(f.failure(), io.EOF)
		}
		line := f.Bytes()
		if f.rowSize == 0 {
			line = bytes.TrimPrefix(line, []byte(bom))
		}
		if f.rowSize += len(line) + 1; f.rowSize > MaxRow {
			return 0, &FileError{f.end.Line + 1, longRow}
		}
		f.buffer = append(append(f.buffer[:0], line...), '\n')
		f.left = f.buffer
	}
	n := copy(p, f.left)
	f.left = f.left[n:]
	return n, nil
}

func quotedRecords(lines *lines) records {
	return func(yield func(*record, error) bool) {
		source, before := &feed{lines: lines}, lines.number
		rows := csv.NewReader(source)
		rows.Comma, rows.TrimLeadingSpace, rows.FieldsPerRecord, rows.ReuseRecord = rune(lines.end.Separator), lines.end.Spaced, -1, true
		var rec record
		for {
			source.rowSize = 0
			fields, err := rows.Read()
			lines.endRow()
			bad, isBad := errors.AsType[*csv.ParseError](err)
			switch {
			case isBad:
				// A quote that is never closed swallows the lines after it. Each is a row lost.
				fault := fmt.Errorf("%w, from line %d", bad.Err, before+int64(bad.StartLine))
				for line := bad.StartLine; line <= bad.Line; line++ {
					if !yield(&record{line: before + int64(line), fault: fault, unfinished: lines.unfinished}, nil) {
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
			rec.line, rec.unfinished, rec.text, rec.fields = before+int64(line), lines.unfinished, rec.text[:0], rec.fields[:0]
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
