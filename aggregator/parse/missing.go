package parse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/codecs/table"
)

// Missing is a field that no row of a log has.
type Missing struct {
	Field   string
	Nearest string // of those that rows do have, if any is known
}

// Hint is empty, or else begins with a semicolon.
func (m Missing) Hint() string {
	if m.Nearest == "" {
		return ""
	}
	return fmt.Sprintf("; the nearest that it has is %q", m.Nearest)
}

// mostHints bounds the work on a wide log that fits none of its columns.
const mostHints = 10

// noTime names the nearest key only at the start of a log, since that is slow.
func (p *parser) noTime(rec *record) error {
	field := p.parts[p.timeIndex][0]
	if p.value(rec.fields, field) != nil {
		return fmt.Errorf("%s is empty", p.Time)
	}
	missing := Missing{Field: p.fields[field]}
	if p.rows < mostHints {
		missing.Nearest = nearest(missing.Field, p.otherFields(rec.text))
	}
	return fmt.Errorf("it has no field %s%s", missing.Field, missing.Hint())
}

// otherFields returns those that the file has, as far as some of its lines show, and that no column takes.
func (p *parser) otherFields(lines ...[]byte) []string {
	names := slices.Clone(p.header)
	switch p.Syntax {
	case Combined:
		names = combinedFields
	case Regex:
		names = p.pattern.SubexpNames()
	case JSONL:
		for _, line := range lines {
			names = append(names, JSONFields(line)...)
		}
	}
	return p.unused(names)
}

// missing returns the required fields that no row has had, from a Position on or before it.
func (p *parser) missing(from Position) []Missing {
	for i, c := range p.Columns {
		if parts := p.parts[i]; p.Syntax == W3C && c.Type == table.Timestamp && p.had[parts[0]] {
			p.had[p.byName[p.FieldsOf(c.Name)[0]]] = true // it may have been joined from others
		}
	}
	if from.Offset > 0 && (p.rows == 0 || len(from.Missing) == 0) {
		return from.Missing
	}
	before := map[string]bool{}
	for _, m := range from.Missing {
		before[m.Field] = true
	}
	var missing []Missing
	for i, field := range p.fields {
		if !p.had[i] && p.required[field] && (from.Offset == 0 || before[field]) {
			missing = append(missing, Missing{Field: field})
		}
	}
	if missing == nil {
		return nil
	}
	others := p.otherFields(p.samples...)
	for i := range min(len(missing), mostHints) {
		missing[i].Nearest = nearest(missing[i].Field, others)
	}
	return missing
}

// nearest also goes by the last key of a path, so that Request.Ms is near to ms.
func nearest(name string, others []string) (best string) {
	lastKey := func(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }
	least := 0
	for _, other := range others {
		a, b := strings.ToLower(name), strings.ToLower(other)
		if d := min(editDistance(a, b), 1+editDistance(lastKey(a), lastKey(b))); other != "" && len(other) <= longestKey && (best == "" || d < least) {
			best, least = other, d
		}
	}
	return best
}

// editDistance is Levenshtein's, of no more than the start of a long name.
func editDistance(a, b string) int {
	a, b = a[:min(len(a), longestKey)], b[:min(len(b), longestKey)]
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
