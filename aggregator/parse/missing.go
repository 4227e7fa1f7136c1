package parse

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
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

// findMissing takes the fields that are, and returns the others that the log has when it is asked.
func findMissing(fields []string, others func() []string) (missing []Missing) {
	if len(fields) == 0 {
		return nil
	}
	known := others()
	for i, field := range fields {
		if missing = append(missing, Missing{Field: field}); i < mostHints {
			missing[i].Nearest = nearest(field, known)
		}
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

// deepestField is how many objects JSONFields looks into.
const deepestField = 8

// JSONFields returns the names of a line's fields, in their order. An object is no field, but what is in it is.
func JSONFields(line []byte) []string { return appendJSONFields(nil, line, "", 0) }

func appendJSONFields(names []string, object []byte, path string, depth int) []string {
	members := json.NewDecoder(bytes.NewReader(object))
	if token, _ := members.Token(); token != json.Delim('{') {
		return names
	}
	for members.More() {
		var value json.RawMessage
		token, _ := members.Token()
		key, isKey := token.(string)
		switch {
		case !isKey || members.Decode(&value) != nil:
			return names
		case value[0] == '{' && depth < deepestField:
			names = appendJSONFields(names, value, path+key+".", depth+1)
		default:
			names = append(names, path+key)
		}
	}
	return names
}
