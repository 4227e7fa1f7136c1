package parse

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/seqdav/seqdav/codecs/table"
)

// A Row is valid only during the call that it is passed to.
type Row struct {
	Line   int64
	Text   []byte // without its line end, and with any values from its file's path
	Time   int64  // of the Format's Time column, as in a table.Timestamp
	Values []Value
	Fault  error // why it is bad; Time and Values are then meaningless
	IsDate bool  // its Time is a timestamp that was written with no time of day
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
	if p.begun = from.Offset > 0; from.Header != nil {
		if err := p.setHeader(from.Header, from.Line); err != nil {
			return from, err
		}
	}
	records, end := splitRecords(p, text, from)
	err := p.read(records, use)
	end.Header, end.Missing = p.header, p.missing(from)
	return *end, err
}

// NeedsBreak reports whether to append a line to last, which is the unfinished row at a Position, would make one row of two good lines.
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
	goodApart, badApart := count(slices.Concat(last, []byte("\n"), appended))
	goodJoined, badJoined := count(slices.Concat(last, appended))
	swallows := goodJoined < goodApart && !isDelimited(f.Syntax) // its last field can take a whole row
	return lastGood > 0 && badApart == 0 && (badJoined > 0 || swallows)
}

// Header returns the fields of a file's first line.
func (f *Format) Header(file io.Reader) ([]string, error) {
	records, _ := splitRecords(newParser(f, ""), f.Decode(file), Position{})
	for rec, err := range records {
		if err != nil {
			return nil, err
		}
		return names(rec), rec.fault
	}
	return nil, errors.New("the file is empty")
}

// Micros returns the Int of a timestamp's or a date's Value as that of a timestamp.
func Micros(value int64, columnType string) int64 {
	if columnType == table.Date {
		return value * microsPerDay
	}
	return value
}
