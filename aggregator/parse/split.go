package parse

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"iter"
	"math/bits"
)

// A record is a row that has been split but not converted. It is valid until the next.
type record struct {
	line       int64
	text       []byte
	fields     [][]byte // nil for one that is absent
	fault      error    // why it could not be split
	unfinished bool
}

func (rec *record) begin(line int64, text []byte, unfinished bool) {
	rec.line, rec.text, rec.fields, rec.fault, rec.unfinished = line, text, rec.fields[:0], nil, unfinished
}

// records yields the rows that are not empty. An error ends them.
type records = iter.Seq2[*record, error]

// splitRecords takes UTF-8 that begins at from. Once all have been yielded, end is where to go on.
func splitRecords(p *parser, text io.Reader, from Position) (_ records, end *Position) {
	if !isDelimited(p.Syntax) {
		from.CR = true
	} else if from.Offset == 0 && p.Kind != Report {
		var sample []byte
		sample, text = readSample(text)
		if from.CR = endsLinesInCR(sample); p.Syntax == CSV {
			from = sniffCSV(p.Format, sample, from)
			_, _ = io.CopyN(io.Discard, text, from.Offset) // from the sample
		}
	}
	lines := newLines(text, from)
	switch p.Syntax {
	case CSV:
		return csvRecords(lines, p), &lines.end
	case Regex:
		return regexRecords(lines, p.pattern, p.Multiline), &lines.end
	case W3C:
		return w3cRecords(lines, p), &lines.end
	case Combined:
		return lineRecords(lines, splitCombined), &lines.end
	case JSONL:
		return lineRecords(lines, newJSONSplitter(p.fields).split), &lines.end
	}
	separator := cmp.Or(p.Separator, map[bool]string{true: "\x01", false: "\t"}[p.Syntax == Hive])[0]
	return lineRecords(lines, func(rec *record) { rec.fields = appendFields(rec.fields, rec.text, separator) }), &lines.end
}

// isDelimited reports whether a syntax has only a separator between its fields, so that a log of it may have a header line.
func isDelimited(syntax string) bool { return syntax == TSV || syntax == CSV || syntax == Hive }

func lineRecords(lines *lines, split func(*record)) records {
	return func(yield func(*record, error) bool) {
		var rec record
		for lines.next() {
			if lines.endRow(); len(lines.text) == 0 {
				continue
			}
			rec.begin(lines.number, lines.text, lines.unfinished)
			if split(&rec); !yield(&rec, nil) {
				return
			}
		}
		if err := lines.failure(); err != nil {
			yield(nil, err)
		}
	}
}

// appendFields looks at eight bytes at a time. Most fields are too short for bytes.IndexByte to pay.
func appendFields(fields [][]byte, text []byte, separator byte) [][]byte {
	const ones, lowBits = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	start, at := 0, 0
	for ; at+64 <= len(text); at += 64 {
		var found uint64 // has a bit for each of these bytes
		block := (*[64]byte)(text[at:])
		for i := 0; i < 64; i += 8 {
			word := binary.LittleEndian.Uint64(block[i:]) ^ ones*uint64(separator)
			found |= ^(word&lowBits + lowBits | word | lowBits) * 0x0002040810204081 >> 56 << i
		}
		for ; found != 0; found &= found - 1 {
			end := at + bits.TrailingZeros64(found)
			fields, start = append(fields, text[start:end]), end+1
		}
	}
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:]) ^ ones*uint64(separator)
		for found := ^(word&lowBits + lowBits | word | lowBits); found != 0; found &= found - 1 {
			end := at + bits.TrailingZeros64(found)/8
			fields, start = append(fields, text[start:end]), end+1
		}
	}
	for ; at < len(text); at++ {
		if text[at] == separator {
			fields, start = append(fields, text[start:at]), at+1
		}
	}
	return append(fields, text[start:])
}

// closingQuote returns the position of the first quote that no backslash escapes, or -1.
func closingQuote(text []byte) int {
	for from := 0; ; {
		at := bytes.IndexByte(text[from:], '"')
		if at < 0 {
			return -1
		}
		at += from
		backslashes := 0
		for backslashes < at && text[at-backslashes-1] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
		from = at + 1
	}
}
