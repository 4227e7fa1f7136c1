package table

import (
	"math"
	"strconv"
	"strings"
)

// OneField puts a space for each tab and line break.
var OneField = strings.NewReplacer("\r\n", " ", "\t", " ", "\n", " ", "\r", " ").Replace

// AppendFloat appends the shortest text for a float of so many bits. It uses an
// exponent only where the plain form would be very long.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	format := byte('f')
	if abs := math.Abs(f); abs != 0 && (abs < 1e-9 || abs >= 1e21) {
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, bits)
}
