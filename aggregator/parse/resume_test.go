package parse

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// FuzzResume holds a text that is read in two goes, cut anywhere, to the same text in one.
func FuzzResume(f *testing.F) {
	for _, c := range logs {
		for cut := range len(c.text) + 18*strings.Count(c.text, "@") {
			f.Add(uint8(slices.Index(Syntaxes, c.syntax)), "\x00\x00"[:cut%3]+c.text, uint(cut))
		}
	}
	f.Fuzz(func(t *testing.T, syntax uint8, text string, cut uint) {
		format := logFormat(Syntaxes[int(syntax)%len(Syntaxes)])
		text = strings.ReplaceAll(text, "@", "2026-03-02 05:00:00")
		read := func(text string, from Position, isLast bool) (rows []string, good int, end Position, err error) {
			end, err = format.Resume("", strings.NewReader(text), from, func(row *Row) error {
				if isLast || !row.Unfinished {
					rows = append(rows, fmt.Sprint(row.Line, row.Fault == nil))
				}
				if row.Fault == nil && (isLast || !row.Unfinished) {
					rows, good = append(rows, fmt.Sprint(string(row.Text), row.Header, row.Time)), good+1
				}
				return nil
			})
			return rows, good, end, err
		}
		want, _, wholeEnd, wholeErr := read(text, Position{}, true)
		got, good, end, err := read(text[:cut%uint(len(text)+1)], Position{}, false)
		if wholeErr != nil || err != nil || good == 0 || end.Separator != wholeEnd.Separator || end.Spaced != wholeEnd.Spaced || end.CR != wholeEnd.CR {
			return // a file with no good row is no log yet, and the start of a log settles its separator and line ends
		}
		rest, _, _, err := read(text[end.Offset:], end, true)
		if got = append(got, rest...); err != nil || !slices.Equal(got, want) {
			t.Errorf("cut at %d, %q gives %q, %v; want %q", cut, text, got, err, want)
		}
	})
}
