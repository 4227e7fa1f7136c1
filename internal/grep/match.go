package grep

import (
	"bytes"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A matcher finds the lines that match. Go's regexp is slow, so it is tried
// only on those that have one of the literals which every match needs.
type matcher struct {
	pattern  *regexp.Regexp
	literals [][]byte
	folded   bool // they are in lower case, and so must the text be
	decisive bool // the pattern is nothing but its literal
}

const mostLiterals = 16

func newMatcher(pattern string) (*matcher, error) {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	tree, _ := syntax.Parse(pattern, syntax.Perl) // it has just compiled
	m := &matcher{pattern: compiled}
	needed := neededLiterals(tree)
	m.folded = slices.ContainsFunc(needed, func(l *syntax.Regexp) bool { return l.Flags&syntax.FoldCase != 0 })
	for _, literal := range needed {
		text := []byte(string(literal.Rune))
		if m.folded {
			text = lowerASCII(text[:0], text)
		}
		m.literals = append(m.literals, text)
	}
	m.decisive = len(needed) == 1 && needed[0] == tree && !m.folded
	return m, nil
}

// neededLiterals returns some, one of which is in every match, or nil.
func neededLiterals(re *syntax.Regexp) (needed []*syntax.Regexp) {
	shortest := func(literals []*syntax.Regexp) int {
		if literals == nil {
			return 0
		}
		return len(slices.MinFunc(literals, func(a, b *syntax.Regexp) int { return len(a.Rune) - len(b.Rune) }).Rune)
	}
	switch re.Op {
	case syntax.OpLiteral:
		// Outside ASCII, the other case of a letter has other bytes. U+FFFD matches any that are not UTF-8.
		if !strings.ContainsFunc(string(re.Rune), func(r rune) bool {
			return r >= utf8.RuneSelf && re.Flags&syntax.FoldCase != 0 || r == utf8.RuneError || r == '\n' || r == '\r'
		}) {
			needed = append(needed, re)
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, sub := range re.Sub {
			if literals := neededLiterals(sub); shortest(literals) > shortest(needed) {
				needed = literals
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			literals := neededLiterals(sub)
			if needed = append(needed, literals...); literals == nil || len(needed) > mostLiterals {
				return nil
			}
		}
	}
	return needed
}

func lowerASCII(dst, text []byte) []byte {
	dst = slices.Grow(dst, len(text))[:len(text)]
	for i, c := range text {
		if c-'A' <= 'Z'-'A' {
			c += 'a' - 'A'
		}
		dst[i] = c
	}
	return dst
}

// lines yields where each matching line of text starts and ends. Each line has a line feed.
func (m *matcher) lines(text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		literals, haystack := m.literals, text
		// These two are other cases of k and s.
		if m.folded && (bytes.ContainsRune(text, '\u212a') || bytes.ContainsRune(text, '\u017f')) {
			literals = nil
		} else if m.folded {
			spare := spareChunks.Get().(*[]byte)
			defer spareChunks.Put(spare)
			*spare = lowerASCII((*spare)[:0], text)
			haystack = *spare
		}
		next := slices.Repeat([]int{-1}, len(literals)) // where each literal is
		for start := 0; start < len(text); {
			if literals != nil {
				for i, literal := range literals {
					if next[i] >= start {
						continue
					}
					if at := bytes.Index(haystack[start:], literal); at >= 0 {
						next[i] = start + at
					} else {
						next[i] = len(text)
					}
				}
				if slices.Min(next) == len(text) {
					return
				}
				start += bytes.LastIndexByte(text[start:slices.Min(next)], '\n') + 1
			}
			end := start + bytes.IndexByte(text[start:], '\n') + 1
			if (m.decisive || m.pattern.Match(bytes.TrimSuffix(text[start:end-1], []byte("\r")))) && !yield(start, end) {
				return
			}
			start = end
		}
	}
}
