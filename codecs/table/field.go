package table

import (
	"bytes"
	"math"
	"strconv"
	"strings"
)

// OneField puts a space for each tab and line break.
var OneField = strings.NewReplacer("\r\n", " ", "\t", " ", "\n", " ", "\r", " ").Replace

// A report's text cannot tell an empty text from NULL, and has no tab or line break in a field. In
// an exact row those are escaped by a byte that UTF-8 never has, so most rows are the same in both forms.
const escape = "\xff"

var (
	escaper   = strings.NewReplacer("\t", escape+"t", "\n", escape+"n", "\r", escape+"r")
	unescaper = strings.NewReplacer(escape+"t", "\t", escape+"n", "\n", escape+"r", "\r", escape+"e", "")
	flattener = strings.NewReplacer(escape+"r"+escape+"n", " ", escape+"t", " ", escape+"n", " ", escape+"r", " ", escape+"e", "")
)

// AppendExact appends a text as a field of an exact row.
func AppendExact(dst []byte, text string) []byte {
	if text == "" {
		return append(dst, escape+"e"...)
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' }) {
		text = escaper.Replace(text)
	}
	return append(dst, text...)
}

// Unescape is the reverse of AppendExact.
func Unescape(field string) string { return unescaper.Replace(field) }

// HasEscapes reports whether an exact row differs from its text.
func HasEscapes(row []byte) bool { return bytes.IndexByte(row, escape[0]) >= 0 }

// Flatten returns an exact row as a report's text has it.
func Flatten(row []byte) []byte {
	if !HasEscapes(row) {
		return row
	}
	return []byte(flattener.Replace(string(row)))
}

// AppendFloat appends the shortest text for a float of so many bits. It uses an
// exponent only where the plain form would be very long.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	format := byte('f')
	if abs := math.Abs(f); abs != 0 && (abs < 1e-9 || abs >= 1e21) {
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, bits)
}
