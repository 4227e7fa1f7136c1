package parse

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/seqdav/seqdav/codecs/table"
)

// A parser converts the records of one file.
type parser struct {
	*Format
	layout
	pattern   *regexp.Regexp
	columns   []column
	timeIndex int
	clock     *clock // of the Time column, if that is a timestamp
	null      string

	row     Row
	begun   bool     // a row has been read
	header  []string // the last one that is finished
	had     []bool   // by field
	rows    uint
	samples [][]byte // some lines of JSON, in which to look for the keys that no column takes
}

type column struct {
	convert converter
	isText  bool
	joined  []byte
}

var nullTexts = map[string]string{Hive: `\N`, W3C: "-"}

func newParser(f *Format, name string) *parser {
	p := &parser{Format: f, layout: newLayout(f, name), timeIndex: -1, clock: new(clock), null: cmp.Or(f.NullText, nullTexts[f.Syntax])}
	p.row.Values, p.had = make([]Value, len(f.Columns)), make([]bool, len(p.fields))
	for i, c := range f.Columns {
		p.columns = append(p.columns, column{convert: newConverter(f, c), isText: c.Type == table.Text})
		if c.Name != f.Time {
			continue
		}
		if p.timeIndex = i; c.Type == table.Timestamp {
			p.clock = newClock(f)
			p.columns[i].convert = p.clock.convert
		}
	}
	// Neither repeats a name.
	switch f.Syntax {
	case Combined:
		_ = p.matchByName(combinedFields, 0)
	case Regex:
		p.pattern = regexp.MustCompile(f.Pattern)
		_ = p.matchByName(p.pattern.SubexpNames(), 0)
	}
	p.headerHash = 0 // a row is the same one under another pattern
	return p
}

func (p *parser) setHeader(header []string, line int64) error {
	p.header = header
	return p.matchByName(header, line)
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
			if err != nil {
				return err
			}
			if isHeader || p.isComment(rec) || isBlank(rec) {
				continue
			}
		}
		if p.begun, p.rows = true, p.rows+1; bits.OnesCount(p.rows) == 1 && p.Syntax == JSONL && len(rec.text) < sampleSize {
			p.samples = append(p.samples, slices.Clone(rec.text))
		}
		if err := use(row); err != nil {
			return err
		}
	}
	return nil
}

// isHeader reports whether a line names a field of the time column, or mostly others.
func (p *parser) isHeader(rec *record) bool {
	if !isDelimited(p.Syntax) {
		return false
	}
	header := names(rec)
	return slices.ContainsFunc(p.FieldsOf(p.Time), func(field string) bool { return table.IndexName(header, field) >= 0 }) || p.namesMost(header)
}

// readHeader has the rows below a header matched to the columns by name. It fails if they could be taken for other columns.
func (p *parser) readHeader(rec *record) (isHeader bool, _ error) {
	if !p.isHeader(rec) {
		return false, nil
	}
	header := names(rec)
	err := p.matchByName(header, rec.line)
	if err != nil && p.begun && !p.namesMost(header) {
		return false, nil
	}
	if err == nil && !rec.unfinished {
		p.header = header
	}
	return true, err
}

// isComment leaves out a line that has a row's shape.
func (p *parser) isComment(rec *record) bool {
	rest, hasHash := bytes.CutPrefix(rec.text, []byte("#"))
	switch {
	case !hasHash || p.Syntax == Regex || p.Syntax == Combined:
		return false
	case p.Syntax == JSONL:
		return !bytes.HasPrefix(bytes.TrimLeft(rest, "# "), []byte("{"))
	case rec.fault != nil || len(rec.fields) == 0 || !p.fits(rec.fields):
		return true
	}
	rec.fields[0] = bytes.TrimLeft(rec.fields[0], "#")
	for i, parts := range p.parts {
		if !p.columns[i].isText && p.positions[parts[0]] == 0 {
			return !p.hasTime(rec.fields)
		}
	}
	return false // it begins with text, which may begin with #
}

// hasTime reports whether the time of a record converts.
func (p *parser) hasTime(fields [][]byte) bool {
	if p.timeIndex < 0 {
		return false
	}
	field, err := p.join(p.timeIndex, fields)
	return err == nil && len(field) > 0 && p.columns[p.timeIndex].convert(new(Value), bytes.TrimSpace(field)) == nil
}

func isBlank(rec *record) bool { return len(bytes.TrimSpace(rec.text)) == 0 }

func (p *parser) convert(rec *record) *Row {
	p.row.Line, p.row.Text, p.row.Fault = rec.line, p.withPathValues(rec.text), rec.fault
	p.row.Header, p.row.Unfinished = p.headerHash, rec.unfinished
	if rec.fault == nil {
		p.row.Fault = p.convertFields(rec)
	}
	return &p.row
}

func (p *parser) convertFields(rec *record) (err error) {
	if !p.fits(rec.fields) {
		return p.misfit(rec.fields)
	}
	isUTF8 := utf8.Valid(p.row.Text) // which is quicker to check than each field
	for i := range p.columns {
		var field []byte
		c, value := &p.columns[i], &p.row.Values[i]
		if parts := p.parts[i]; len(parts) > 1 {
			if field, err = p.join(i, rec.fields); err != nil {
				return err
			}
		} else if field = p.value(rec.fields, parts[0]); field != nil {
			p.had[parts[0]] = true
		}
		if !c.isText && len(field) > 0 && (field[0]-'0' > 9 || field[len(field)-1]-'0' > 9) {
			field = bytes.TrimSpace(field)
		}
		if value.Null = p.isNull(field); value.Null {
			if i == p.timeIndex {
				return p.noTime(rec)
			}
			continue
		}
		if c.isText && isUTF8 {
			value.Bytes = field
			continue
		}
		if err = c.convert(value, field); err == nil && i == p.timeIndex {
			err = p.setTime(value.Int)
		}
		if err != nil {
			return fmt.Errorf("column %s: %.80q %w", p.Columns[i].Name, field, err)
		}
	}
	return nil
}

func (p *parser) isNull(field []byte) bool { return len(field) == 0 || string(field) == p.null }

// join returns a column's fields with spaces between them. Only a text may lack some.
func (p *parser) join(i int, record [][]byte) ([]byte, error) {
	c, lacking := &p.columns[i], -1
	c.joined = c.joined[:0]
	for _, field := range p.parts[i] {
		part := p.value(record, field)
		if part != nil {
			p.had[field] = true
		}
		if p.isNull(part) {
			lacking = field
			continue
		}
		if len(c.joined) > 0 {
			c.joined = append(c.joined, ' ')
		}
		c.joined = append(c.joined, part...)
	}
	if lacking >= 0 && len(c.joined) > 0 && !c.isText {
		return nil, fmt.Errorf("column %s: it has no %s", p.Columns[i].Name, p.fields[lacking])
	}
	return c.joined, nil
}

func (p *parser) setTime(value int64) error {
	p.row.Time, p.row.IsDate = Micros(value, p.Columns[p.timeIndex].Type), p.clock.isDate
	if p.row.Time < earliest || p.row.Time >= latest {
		return errors.New("is not between 1980 and 2099")
	}
	return nil
}
