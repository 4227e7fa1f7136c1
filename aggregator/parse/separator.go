package parse

import (
	"bytes"
	"encoding/csv"
	"errors"
	"regexp"
	"strings"
)

// Excel takes this for the separator if it is the first line.
var separatorLine = regexp.MustCompile(`^\x{feff}?"?sep=([,;|\t])"?(?:\r\n|\r|\n)`)

// sniffCSV returns where the rows of a file begin, with what its start shows of them.
func sniffCSV(f *Format, sample []byte, from Position) Position {
	if match := separatorLine.FindSubmatch(sample); match != nil {
		from.Separator, from.Offset, from.Line = match[1][0], int64(len(match[0])), 1
	} else {
		from.Separator = chooseSeparator(f, sample, from.CR)
	}
	from.Spaced = isSpaced(sample[from.Offset:], from.Separator)
	return from
}

func chooseSeparator(f *Format, sample []byte, cr bool) byte {
	if f.Separator != "" {
		return f.Separator[0]
	}
	best, most := byte(','), 0
	for _, separator := range []byte(",;\t") {
		if bytes.IndexByte(sample, separator) < 0 && separator != ',' {
			continue
		}
		if fit := separatorFit(f, sample, Position{Separator: separator, Spaced: isSpaced(sample, separator), CR: cr}); fit > most {
			best, most = separator, fit
		}
	}
	return best
}

// separatorFit says how well a separator suits the start of a file: by the fields of a
// lookup's header, and by the good rows of a log.
func separatorFit(f *Format, sample []byte, start Position) (fit int) {
	p := newParser(f, "")
	records := csvRecords(newLines(bytes.NewReader(sample), start), p)
	if f.Kind == Lookup {
		for rec, err := range records {
			if err == nil {
				fit = len(rec.fields)
			}
			break
		}
		return fit
	}
	err := p.read(records, func(row *Row) error {
		if row.Fault == nil {
			fit += 100
		} else if !errors.Is(row.Fault, errMisfit) && !errors.Is(row.Fault, csv.ErrQuote) && !errors.Is(row.Fault, csv.ErrBareQuote) {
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
	for line := range strings.FieldsFuncSeq(string(sample), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if count := strings.Count(line, string(separator)); count > 0 && line[0] != '#' {
			return separator > ' ' && strings.Count(line, string(separator)+" ") == count
		}
	}
	return false
}
