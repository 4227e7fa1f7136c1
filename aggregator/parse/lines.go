package parse

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxRow is the size of the longest row.
const MaxRow = 16 << 20

var longRow = fmt.Sprintf("the row is longer than the limit of %d MiB", MaxRow>>20)

// A log that several uploads were appended to has a BOM for each.
const bom = "\ufeff"

// A Position is the start of a row in a text, with all that is needed to read on from there.
// The zero Position is the start of the text.
type Position struct {
	Offset int64
	Line   int64    // how many lie before it
	Header []string // the last one before it
	// Separator and Spaced are what the start of a CSV file showed.
	Separator byte
	Spaced    bool
	// Breaks are the offsets at which a line ends with no line feed, because another was appended to it.
	Breaks []int64
}

// IsUTF8 reports whether a file that begins with head needs no Decode.
func (f *Format) IsUTF8(head []byte) bool {
	codePage, _ := f.codePage() // checked with the config
	isUTF16 := bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
	return bytes.HasPrefix(head, []byte(bom)) || !isUTF16 && codePage == encoding.Nop
}

// Decode returns a file's text in UTF-8.
func (f *Format) Decode(r io.Reader) io.Reader {
	text := bufio.NewReader(r)
	head, err := text.Peek(len(bom))
	if err != nil && err != io.EOF {
		return failedReader{err}
	}
	if f.IsUTF8(head) {
		return text
	}
	codePage, _ := f.codePage()
	return transform.NewReader(text, unicode.BOMOverride(codePage.NewDecoder()))
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

// lines splits a text, and knows how far it has come.
type lines struct {
	*bufio.Scanner
	offset, number int64
	breaks         []int64
	unfinished     bool     // the text ends in the row that is being read
	end            Position // after the last row that is finished
}

func newLines(text io.Reader, from Position) *lines {
	l := &lines{Scanner: bufio.NewScanner(text), offset: from.Offset, number: from.Line, end: from}
	next, _ := slices.BinarySearch(from.Breaks, from.Offset+1)
	l.breaks = from.Breaks[next:]
	l.Buffer(make([]byte, 16<<10), MaxRow)
	l.Split(l.split)
	return l
}

// split leaves out the line feed, and the NULs that logrotate's copytruncate can leave before a row.
func (l *lines) split(data []byte, atEOF bool) (advance int, line []byte, _ error) {
	for advance < len(data) && data[advance] == 0 {
		advance++
	}
	if l.end.Offset == l.offset {
		l.end.Offset += int64(advance) // there can be gigabytes of them, and they are no part of an unfinished row
	}
	rest := data[advance:]
	length := bytes.IndexByte(rest, '\n')
	switch toBreak := l.toBreak(advance); {
	case 0 < toBreak && toBreak <= int64(len(rest)) && (length < 0 || toBreak <= int64(length)):
		line, l.breaks = rest[:toBreak], l.breaks[1:]
	case length >= 0:
		line, advance = rest[:length], advance+1
	case atEOF && len(rest) > 0:
		line, l.unfinished = rest, true
	}
	if line != nil {
		l.number++
	}
	advance += len(line)
	l.offset += int64(advance)
	return advance, line, nil
}

func (l *lines) toBreak(skipped int) int64 {
	if len(l.breaks) == 0 {
		return 0
	}
	return l.breaks[0] - l.offset - int64(skipped)
}

// endRow follows the last line of each row.
func (l *lines) endRow() {
	if !l.unfinished {
		l.end.Offset, l.end.Line = l.offset, l.number
	}
}

// failure returns why there are no more lines, unless the text has ended.
func (l *lines) failure() error {
	if errors.Is(l.Err(), bufio.ErrTooLong) {
		return &FileError{l.number + 1, longRow}
	}
	return l.Err()
}
