package parse

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/seqdav/seqdav/codecs/table"
)

// A Row is valid only during the call that it is passed to.
type Row struct {
	Line   int64
	Text   []byte // without its line end, and with any values from its file's path
	Time   int64  // of the Format's Time column, as in a table.Timestamp
	Values []Value
	Fault  error // why it is bad; Time and Values are then meaningless
	// Header is the hash of the header that says what its fields are, or zero if there is none.
	Header uint64
	// Unfinished is set if the text ends before the row's line feed or closing quote, so that it may yet grow.
	Unfinished bool
}

// A FileError reports a fault that spoils a whole file, not just one row.
type FileError struct {
	Line   int64
	Reason string
}

func (e *FileError) Error() string {
	if e.Line == 0 {
		return e.Reason
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Reason)
}

// A time outside these years is a mistake, not a partition.
var (
	earliest = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	latest   = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
)

// Read calls use for each row, good or bad, of the file called name.
func (f *Format) Read(name string, file io.Reader, use func(*Row) error) error {
	_, err := f.Resume(name, f.Decode(file), Position{}, use)
	return err
}

// Resume is Read for text that has been decoded, and that begins at from. It returns where to go on once the text has grown.
func (f *Format) Resume(name string, text io.Reader, from Position, use func(*Row) error) (Position, error) {
	p := newParser(f, name)
	if p.begun, p.header = from.Offset > 0, from.Header; from.Header != nil {
		if err := p.matchByName(from.Header, from.Line); err != nil {
			return from, err
		}
	}
	records, end := splitRecords(f, text, from)
	err := p.read(records, use)
	end.Header = p.header
	return *end, err
}

// NeedsBreak reports whether to append a line to last, which is the unfinished row at a Position, would make one bad row of two good lines.
func (f *Format) NeedsBreak(name string, at Position, last, appended []byte) bool {
	count := func(text []byte) (good, bad int) {
		_, err := f.Resume(name, bytes.NewReader(text), at, func(row *Row) error {
			if row.Fault != nil {
				bad++
			} else {
				good++
			}
			return nil
		})
		if err != nil {
			bad++
		}
		return good, bad
	}
	lastGood, _ := count(last)
	_, badApart := count(slices.Concat(last, []byte("\n"), appended))
	_, badJoined := count(slices.Concat(last, appended))
	return lastGood > 0 && badApart == 0 && badJoined > 0
}

// Header returns the fields of a file's first line.
func (f *Format) Header(file io.Reader) ([]string, error) {
	records, _ := splitRecords(f, f.Decode(file), Position{})
	for rec, err := range records {
		if err != nil {
			return nil, err
		}
		return names(rec), rec.fault
	}
	return nil, errors.New("the file is empty")
}

type parser struct {
	*Format
	layout
	converters []converter
	isText     []bool
	timeIndex  int
	null       string
	row        Row
	begun      bool     // a row has been read
	header     []string // the last one that is finished
}

func newParser(f *Format, name string) *parser {
	p := &parser{Format: f, layout: newLayout(f, name), timeIndex: -1, null: f.NullText, row: Row{Values: make([]Value, len(f.Columns))}}
	if p.null == "" && f.Syntax == Hive {
		p.null = `\N`
	}
	for i, column := range f.Columns {
		p.converters, p.isText = append(p.converters, newConverter(f, column.Type)), append(p.isText, column.Type == table.Text)
		if column.Name == f.Time {
			p.timeIndex = i
		}
	}
	return p
}

func (p *parser) read(records records, use func(*Row) error) error {
	skip := p.Kind == Lookup
	for rec, err := range records {
		if err != nil {
			return err
		}
		if skip || p.Kind == Lookup && isBlank(rec) {
			skip = false
			continue
		}
		row := p.convert(rec)
		// Only a row that does not convert can be anything else, so no data is mistaken.
		if row.Fault != nil && p.Kind == Log {
			isHeader, err := p.readHeader(rec)
			if err != nil && (!p.begun || p.looksLikeHeader(rec)) {
				return err // the rows below it could be taken for other columns
			}
			if isHeader && !rec.unfinished {
				p.header = names(rec)
			}
			if isHeader || p.isComment(rec) || isBlank(rec) {
				continue
			}
		}
		p.begun = true
		if err := use(row); err != nil {
			return err
		}
	}
	return nil
}

// isComment leaves out what could be a bad row whose first field is text that begins with #.
func (p *parser) isComment(rec *record) bool {
	couldBeRow := p.fits(rec.fields) && (p.fieldColumns[0] < 0 || p.isText[p.fieldColumns[0]])
	return bytes.HasPrefix(rec.text, []byte("#")) && !couldBeRow
}

func isBlank(rec *record) bool {
	return rec.fault == nil && len(bytes.TrimSpace(rec.text)) == 0
}

func (p *parser) convert(rec *record) *Row {
	p.row.Line, p.row.Text, p.row.Fault = rec.line, p.withPathValues(rec.text), rec.fault
	p.row.Header, p.row.Unfinished = p.headerHash, rec.unfinished
	if rec.fault == nil {
		p.row.Fault = p.convertFields(rec.fields, utf8.Valid(p.row.Text))
	}
	return &p.row
}

// convertFields is told if the whole row is UTF-8, which is quicker to check than each field.
func (p *parser) convertFields(fields [][]byte, isUTF8 bool) error {
	if !p.fits(fields) {
		return p.misfit(fields)
	}
	for i, field := range p.arrange(fields) {
		if !p.isText[i] {
			field = bytes.TrimSpace(field)
		}
		value := &p.row.Values[i]
		if value.Null = len(field) == 0 || string(field) == p.null; value.Null {
			if i == p.timeIndex {
				return fmt.Errorf("%s is empty", p.Time)
			}
			continue
		}
		if p.isText[i] && isUTF8 {
			value.Bytes = field
			continue
		}
		err := p.converters[i](value, field)
		if err == nil && i == p.timeIndex {
			err = p.setTime(value.Int)
		}
		if err != nil {
			return fmt.Errorf("column %s: %.80q %w", p.Columns[i].Name, field, err)
		}
	}
	return nil
}

func (p *parser) setTime(value int64) error {
	p.row.Time = Micros(value, p.Columns[p.timeIndex].Type)
	if p.row.Time < earliest || p.row.Time >= latest {
		return errors.New("is not between 1980 and 2099")
	}
	return nil
}

// Micros returns the Int of a timestamp's or a date's Value as that of a timestamp.
func Micros(value int64, columnType string) int64 {
	if columnType == table.Date {
		return value * microsPerDay
	}
	return value
}
