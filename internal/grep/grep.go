// Package grep searches texts on all cores, and prints what it finds in order.
package grep

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Options are those of any grep.
type Options struct{ IgnoreCase, Fixed, Invert, Count, Numbers bool }

// A Text is something to search.
type Text struct {
	Name  string
	Write func(ctx context.Context, w io.Writer) error
}

// A Search is a pattern and its options.
type Search struct {
	Options
	*matcher
}

// New takes a pattern in the syntax of RE2.
func New(pattern string, opts Options) (*Search, error) {
	if opts.Fixed {
		pattern = regexp.QuoteMeta(pattern)
	}
	if opts.IgnoreCase {
		pattern = "(?i)" + pattern
	}
	m, err := newMatcher(pattern)
	return &Search{opts, m}, err
}

// piecesAhead is how much a text may find before it is its turn to be printed.
const piecesAhead = 32

// A finding is what one text gives. Its count and err are set when out is closed.
type finding struct {
	out   chan []byte
	count int
	err   error
}

// Run prints the selected lines of texts, and reports whether there are any.
// It goes on after a text that cannot be read, and returns the errors of all.
func (s *Search) Run(ctx context.Context, w io.Writer, texts []Text, withNames bool) (matched bool, failures error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	findings := make(chan *finding, runtime.GOMAXPROCS(0))
	go func() {
		defer close(findings)
		for i := 0; i < len(texts) && ctx.Err() == nil; i++ {
			f, prefix := &finding{out: make(chan []byte, piecesAhead)}, ""
			if withNames {
				prefix = texts[i].Name + ":"
			}
			findings <- f
			go s.search(ctx, texts[i], prefix, f)
		}
	}()
	var writeErr error
	for f := range findings {
		for piece := range f.out {
			if writeErr == nil {
				if _, writeErr = w.Write(piece); writeErr != nil {
					cancel()
				}
			}
		}
		matched, failures = matched || f.count > 0, errors.Join(failures, f.err)
	}
	return matched, cmp.Or(writeErr, ctx.Err(), failures)
}

type selection struct {
	lines []byte
	count int
}

func (s *Search) search(ctx context.Context, text Text, prefix string, f *finding) {
	defer close(f.out)
	selections := make(chan chan selection, runtime.GOMAXPROCS(0))
	go func() {
		defer close(selections)
		linesBefore := 0
		chunks := &chunker{use: func(chunk *[]byte) {
			done, first := make(chan selection, 1), linesBefore+1
			if s.Numbers {
				linesBefore += bytes.Count(*chunk, lineFeed)
			}
			selections <- done
			go func() {
				defer spareChunks.Put(chunk)
				done <- s.selectLines(*chunk, prefix, first)
			}()
		}}
		decoded := transform.NewWriter(chunks, unicode.BOMOverride(transform.Nop))
		if f.err = text.Write(ctx, decoded); f.err == nil {
			f.err = cmp.Or(decoded.Close(), chunks.Close())
		}
		if f.err != nil {
			f.err = fmt.Errorf("%s: %w", text.Name, f.err)
		}
	}()
	for done := range selections {
		selected := <-done
		if f.count += selected.count; len(selected.lines) > 0 {
			f.out <- selected.lines
		}
	}
	if s.Count && f.err == nil {
		f.out <- fmt.Appendf(nil, "%s%d\n", prefix, f.count)
	}
}

var lineFeed = []byte("\n")

// selectLines takes the number of the first line of text.
func (s *Search) selectLines(text []byte, prefix string, number int) (selected selection) {
	pass := func(lines []byte, wanted bool) {
		switch {
		case wanted && s.Count:
			selected.count += bytes.Count(lines, lineFeed)
		case wanted:
			for line := range bytes.Lines(lines) {
				if selected.lines = append(selected.lines, prefix...); s.Numbers {
					selected.lines = append(strconv.AppendInt(selected.lines, int64(number), 10), ':')
				}
				selected.lines, selected.count, number = append(selected.lines, line...), selected.count+1, number+1
			}
		case s.Numbers:
			number += bytes.Count(lines, lineFeed)
		}
	}
	done := 0
	for start, end := range s.lines(text) {
		pass(text[done:start], s.Invert)
		pass(text[start:end], !s.Invert)
		done = end
	}
	pass(text[done:], s.Invert)
	return selected
}
