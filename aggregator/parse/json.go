package parse

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	deepestJSON = 1000
	// Keys are remembered up to these limits, since some programs make a key of each id.
	mostKeys, longestKey = 32 << 10, 256
)

// notJSON has the library say what is wrong.
func notJSON(text []byte) error {
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return fmt.Errorf("not a JSON object: %w", err)
	}
	return errors.New("not a JSON object")
}

// A jsonSplitter finds some fields in one pass over a line. A field's name is its keys, with dots between them.
// It checks the line's structure, but not the spelling of the values that it passes over.
type jsonSplitter struct {
	fields  []string
	byPath  map[string][]int // their positions, by their names in lower case
	parents map[string]bool  // the objects that they are in, likewise
	root    jsonObject
	keys    int

	rec     *record
	isExact []bool // for each field, whether its key had the right letter case
	differs []bool // and whether another such key has another value
}

// A jsonObject knows the keys that have been seen at one path.
type jsonObject struct {
	path  string // with its last dot
	byKey map[string]*jsonKey
	first *jsonKey
}

// A jsonKey knows which came after it last time, and nearly always that is the next again.
type jsonKey struct {
	quoted, path string
	fields       []int
	object       *jsonObject // if any field lies within it
	next         *jsonKey
}

func newJSONSplitter(fields []string) *jsonSplitter {
	s := &jsonSplitter{fields: fields, byPath: map[string][]int{}, parents: map[string]bool{}, isExact: make([]bool, len(fields)), differs: make([]bool, len(fields))}
	for i, field := range fields {
		path := strings.ToLower(field)
		s.byPath[path] = append(s.byPath[path], i)
		for at := range len(path) {
			if path[at] == '.' {
				s.parents[path[:at]] = true
			}
		}
	}
	return s
}

func (s *jsonSplitter) split(rec *record) {
	s.rec, rec.fields = rec, append(rec.fields, make([][]byte, len(s.fields))...)
	text := rec.text
	if end := s.object(text, skipSpace(text, 0), &s.root, 0); end < 0 || skipSpace(text, end) < len(text) {
		rec.fault = notJSON(text)
	}
	for i := 0; i < len(s.fields) && rec.fault == nil; i++ {
		if rec.fields[i] != nil && s.differs[i] {
			rec.fault = fmt.Errorf("it has the key %s twice, with different values", s.fields[i])
		}
	}
}

func skipSpace(text []byte, at int) int {
	for at < len(text) && text[at] <= ' ' && (text[at] == ' ' || text[at] == '\t') {
		at++
	}
	return at
}

func has(text []byte, at int, c byte) bool { return uint(at) < uint(len(text)) && text[at] == c }

// object returns where the one that begins at a position ends, or -1. With o nil, it has no field.
func (s *jsonSplitter) object(text []byte, at int, o *jsonObject, depth int) int {
	if !has(text, at, '{') {
		return -1
	}
	if at = skipSpace(text, at+1); has(text, at, '}') {
		return at + 1
	}
	var expected **jsonKey
	if o != nil {
		expected = &o.first
	}
	for has(text, at, '"') {
		key := &unusedKey
		if o == nil {
			at = stringEnd(text, at)
		} else if key = *expected; key != nil && len(text)-at > len(key.quoted) && string(text[at:at+len(key.quoted)]) == key.quoted {
			at, expected = at+len(key.quoted), &key.next
		} else if end := stringEnd(text, at); end > 0 {
			key = s.key(o, text[at:end], expected)
			at, expected = end, &key.next
		} else {
			return -1
		}
		if at < 0 || !has(text, skipSpace(text, at), ':') {
			return -1
		}
		start := skipSpace(text, skipSpace(text, at)+1)
		if at = s.value(text, start, key.object, depth+1); at < 0 {
			return -1
		}
		for _, field := range key.fields {
			s.set(field, text[start:at], key.path == s.fields[field])
		}
		if at = skipSpace(text, at); has(text, at, '}') {
			return at + 1
		} else if !has(text, at, ',') {
			return -1
		}
		at = skipSpace(text, at+1)
	}
	return -1
}

var unusedKey jsonKey

// key looks one up, and expects it next time.
func (s *jsonSplitter) key(o *jsonObject, quoted []byte, expected **jsonKey) *jsonKey {
	key := o.byKey[string(quoted)]
	if key == nil {
		name, _ := jsonText(quoted) // one that is misspelt is no field's
		key = &jsonKey{quoted: string(quoted), path: o.path + string(name)}
		path := strings.ToLower(key.path)
		if key.fields = s.byPath[path]; s.parents[path] {
			key.object = &jsonObject{path: key.path + "."}
		}
		if s.keys++; s.keys > mostKeys || len(quoted) > longestKey {
			return key
		}
		if o.byKey == nil {
			o.byKey = map[string]*jsonKey{}
		}
		o.byKey[key.quoted] = key
	}
	*expected = key
	return key
}

// value is like object.
func (s *jsonSplitter) value(text []byte, at int, o *jsonObject, depth int) int {
	if at >= len(text) || depth > deepestJSON {
		return -1
	}
	switch c := text[at]; {
	case c == '"':
		return stringEnd(text, at)
	case c-'0' <= 9 || c == '-':
		for at++; at < len(text) && (text[at]-'0' <= 9 || strings.IndexByte(".eE+-", text[at]) >= 0); {
			at++
		}
		return at
	case c == '{':
		return s.object(text, at, o, depth)
	case c == '[':
		return s.array(text, at, depth)
	}
	for _, word := range [...]string{"null", "true", "false"} {
		if bytes.HasPrefix(text[at:], []byte(word)) {
			return at + len(word)
		}
	}
	return -1
}

func (s *jsonSplitter) array(text []byte, at, depth int) int {
	if end := skipSpace(text, at+1); has(text, end, ']') {
		return end + 1
	}
	for {
		if at = s.value(text, skipSpace(text, at+1), nil, depth+1); at < 0 {
			return -1
		}
		if at = skipSpace(text, at); has(text, at, ']') {
			return at + 1
		} else if !has(text, at, ',') {
			return -1
		}
	}
}

func stringEnd(text []byte, at int) int {
	length := closingQuote(text[at+1:])
	if length < 0 {
		return -1
	}
	return at + length + 2
}

// set prefers a key in the field's own letter case.
func (s *jsonSplitter) set(field int, value []byte, isExact bool) {
	text, err := jsonText(value)
	switch old := s.rec.fields[field]; {
	case err != nil:
		s.rec.fault = notJSON(value)
	case old == nil || isExact && !s.isExact[field]:
		s.rec.fields[field], s.isExact[field], s.differs[field] = text, isExact, false
	case isExact == s.isExact[field] && !bytes.Equal(old, text):
		s.differs[field] = true
	}
}

// jsonText returns a string without its quotes, nothing for null, and any other value as it is written.
func jsonText(value []byte) ([]byte, error) {
	switch {
	case value[0] == 'n':
		return value[:0], nil
	case value[0] != '"':
		return value, nil
	case bytes.IndexByte(value, '\\') < 0 || !utf8.Valid(value): // the library would put U+FFFD for what must make a bad row
		return value[1 : len(value)-1], nil
	}
	var text string
	err := json.Unmarshal(value, &text)
	return []byte(text), err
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
