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
	// CR is set if a carriage return alone ends a line.
	CR bool
	// Breaks are the offsets at which a line ends with no line feed, because another was appended to it.
	Breaks []int64
	// Missing are the Required fields that no row has had so far.
	Missing []Missing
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

const sampleSize = 64 << 10

// readSample returns the start of a text, and a reader of all of it.
func readSample(r io.Reader) ([]byte, io.Reader) {
	sample, err := io.ReadAll(io.LimitReader(r, sampleSize))
	if err != nil {
		r = failedReader{err}
	}
	return sample, io.MultiReader(bytes.NewReader(sample), r)
}

// endsLinesInCR reports whether most lines of a sample do. In other files, a field may have a carriage return in it.
func endsLinesInCR(sample []byte) bool {
	sample = bytes.TrimSuffix(sample, []byte("\r")) // a line feed may be about to follow
	return bytes.Count(sample, []byte("\r"))-bytes.Count(sample, []byte("\r\n")) > bytes.Count(sample, []byte("\n"))
}

// lines splits a text, and knows how far it has come.
type lines struct {
	scanner *bufio.Scanner
	// The line that has been read lies from start to offset.
	text                  []byte
	start, offset, number int64
	unfinished            bool // the text ends in it
	isUnread              bool

	breaks []int64
	noFeed int64    // the offset up to which there is known to be no line feed
	end    Position // after the last row that is finished
}

func newLines(text io.Reader, from Position) *lines {
	l := &lines{scanner: bufio.NewScanner(text), offset: from.Offset, number: from.Line, end: from}
	next, _ := slices.BinarySearch(from.Breaks, from.Offset+1)
	l.breaks = from.Breaks[next:]
	l.scanner.Buffer(make([]byte, 16<<10), MaxRow)
	l.scanner.Split(l.split)
	return l
}

// next reads a line, which is valid until the next is read.
func (l *lines) next() bool {
	if l.isUnread {
		l.isUnread = false
		return true
	}
	if !l.scanner.Scan() {
		return false
	}
	l.text = bytes.TrimSuffix(bytes.TrimPrefix(l.scanner.Bytes(), []byte(bom)), []byte("\r"))
	return true
}

// split leaves out the line's end, and the NULs that logrotate's copytruncate can leave before a row.
func (l *lines) split(data []byte, atEOF bool) (advance int, line []byte, _ error) {
	for advance < len(data) && data[advance] == 0 {
		advance++
	}
	if l.end.Offset == l.offset {
		l.end.Offset += int64(advance) // there can be gigabytes of them, and they are no part of an unfinished row
	}
	l.offset += int64(advance)
	rest, ending := data[advance:], 0
	length := l.lineLength(rest)
	switch toBreak := l.toBreak(); {
	case 0 < toBreak && toBreak <= int64(len(rest)) && (length < 0 || toBreak <= int64(length)):
		line, l.breaks = rest[:toBreak], l.breaks[1:]
	case length >= 0:
		line, ending = rest[:length], 1
	case atEOF && len(rest) > 0:
		line, l.unfinished = rest, true
	default:
		return advance, nil, nil
	}
	l.start, l.offset, l.number = l.offset, l.offset+int64(len(line)+ending), l.number+1
	return advance + len(line) + ending, line, nil
}

// lineLength returns -1 if rest has no whole line.
func (l *lines) lineLength(rest []byte) int {
	searched := int(min(max(l.noFeed-l.offset, 0), int64(len(rest))))
	length, line := bytes.IndexByte(rest[searched:], '\n'), rest
	if length >= 0 {
		length += searched
		line = rest[:length]
	}
	if l.noFeed = l.offset + int64(len(line)); l.end.CR {
		if at := bytes.IndexByte(line, '\r'); 0 <= at && at < len(line)-1 {
			return at
		}
	}
	return length
}

func (l *lines) toBreak() int64 {
	if len(l.breaks) == 0 {
		return 0
	}
	return l.breaks[0] - l.offset
}

// endRow follows the last line of each row.
func (l *lines) endRow() {
	if !l.unfinished {
		l.end.Offset, l.end.Line = l.offset, l.number
	}
}

// endRowBefore takes the line that has been read for the first of another row.
func (l *lines) endRowBefore() { l.end.Offset, l.end.Line = l.start, l.number-1 }

// failure returns why there are no more lines, unless the text has ended.
func (l *lines) failure() error {
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		return &FileError{l.number + 1, longRow}
	}
	return l.scanner.Err()
}
