package parse

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
)

// A csvSplitter gives a record the text of its fields, with tabs between them.
type csvSplitter struct {
	source   bytes.Reader
	buffered *bufio.Reader
	rows     *csv.Reader
	text     []byte
}

func newCSVSplitter(start Position) *csvSplitter {
	s := new(csvSplitter)
	s.buffered = bufio.NewReader(&s.source)
	s.rows = csv.NewReader(s.buffered)
	s.rows.Comma, s.rows.TrimLeadingSpace, s.rows.FieldsPerRecord, s.rows.ReuseRecord = rune(start.Separator), start.Spaced, -1, true
	return s
}

func (s *csvSplitter) split(rec *record) {
	if !s.rows.TrimLeadingSpace && bytes.IndexByte(rec.text, '"') < 0 {
		s.text = append(append(s.text[:0], rec.text...), '\t')
		rec.text = s.text[:len(rec.text)]
		rec.fields = appendFields(rec.fields, rec.text, byte(s.rows.Comma))
		for _, field := range rec.fields {
			field[:len(field)+1][len(field)] = '\t'
		}
		return
	}
	s.source.Reset(rec.text)
	s.buffered.Reset(&s.source)
	fields, err := s.rows.Read()
	if bad, isBad := errors.AsType[*csv.ParseError](err); isBad {
		rec.fault = fmt.Errorf("it has a stray quote, or one that is never closed: %w", bad.Err)
		return
	}
	s.text = s.text[:0]
	for _, field := range fields {
		start := len(s.text)
		s.text = append(append(s.text, field...), '\t')
		rec.fields = append(rec.fields, s.text[start:len(s.text)-1])
	}
	rec.text = s.text[:max(len(s.text)-1, 0)]
}

func hasOpenQuote(line []byte) bool { return bytes.Count(line, []byte(`"`))%2 == 1 }

// A csvReader finds where each row ends. It asks its parser which lines are rows by themselves.
type csvReader struct {
	*lines
	*csvSplitter
	parser *parser
	rec    record
	joined []byte // the lines of a row that has a line break in quotes
}

func csvRecords(lines *lines, p *parser) records {
	return func(yield func(*record, error) bool) {
		r := csvReader{lines: lines, csvSplitter: newCSVSplitter(lines.end), parser: p}
		for lines.next() {
			number, text, unfinished, isOneRow := lines.number, lines.text, lines.unfinished, true
			if !hasOpenQuote(text) {
				lines.endRow()
			} else if isOneRow, unfinished = r.join(); len(r.joined) > MaxRow {
				yield(nil, &FileError{number, longRow})
				return
			} else {
				text = r.joined
			}
			for more := true; more; number++ {
				row := text
				if more = false; !isOneRow {
					row, text, more = bytes.Cut(text, []byte("\n"))
				}
				if len(row) > 0 && !yield(r.splitRow(number, row, unfinished), nil) {
					return
				}
			}
		}
		if err := lines.failure(); err != nil {
			yield(nil, err)
		}
	}
}

func (r *csvReader) splitRow(line int64, text []byte, unfinished bool) *record {
	r.rec.begin(line, text, unfinished)
	r.csvSplitter.split(&r.rec)
	return &r.rec
}

// join reads on from a line that leaves a quote open. If the quote is a stray one, each of the joined lines stands alone.
func (r *csvReader) join() (isOneRow, unfinished bool) {
	r.joined = append(r.joined[:0], r.lines.text...)
	first := len(r.joined)
	for len(r.joined) <= MaxRow && r.next() {
		line, before := r.lines.text, len(r.joined)
		r.joined = append(append(r.joined, '\n'), line...)
		var isStray bool
		if !hasOpenQuote(line) {
			isStray = r.isRow(line)
		} else if isStray = r.beginsRow(r.joined[:first]) && r.isRow(withoutQuotes(line)); !isStray {
			if isOneRow = r.splitRow(0, r.joined, false).fault == nil; isOneRow || r.unfinished {
				r.endRow()
				return isOneRow, r.unfinished
			}
			isStray = true
		}
		if isStray {
			r.joined, r.isUnread = r.joined[:before], true
			r.endRowBefore()
			return false, false
		}
	}
	return false, true // the rest of the row may be yet to come
}

func withoutQuotes(line []byte) []byte { return bytes.ReplaceAll(line, []byte(`"`), nil) }

// isRow is true of a header too. In a lookup, which may have nothing but text, any line could pass for a row.
func (r *csvReader) isRow(line []byte) bool {
	rec := r.splitRow(0, line, false)
	if r.parser.Kind != Log || len(line) == 0 || rec.fault != nil {
		return false
	}
	return r.parser.fits(rec.fields) && r.parser.convert(rec).Fault == nil || len(rec.fields) > 1 && r.parser.isHeader(rec)
}

func (r *csvReader) beginsRow(line []byte) bool {
	return r.parser.Kind == Log && r.parser.hasTime(r.splitRow(0, withoutQuotes(line), false).fields)
}
