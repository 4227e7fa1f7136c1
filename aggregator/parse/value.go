package parse

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/seqdav/seqdav/codecs/table"
)

// A Value is a field that has been converted to its column's type.
type Value struct {
	Null bool
	// Int holds an Int, a Bool as 0 or 1, a Date in days, or a Timestamp in
	// microseconds. Both count from 1970 on the clock of the Format's Zone.
	Int   int64
	Float float64
	// Bytes holds a Text, or a Decimal times 10 to the power of its Scale as 16 bytes of two's complement, high byte first.
	Bytes []byte
}

// A converter sets v from a field that is not empty.
type converter func(v *Value, field []byte) error

func newConverter(f *Format, column table.Column) converter {
	switch column.Type {
	case table.Timestamp:
		return newClock(f).convert
	case table.Date:
		return newClock(f).convertDate
	case table.Int:
		return withMark(f.DecimalMark, convertInt)
	case table.Float:
		if f.Kind == Report {
			return convertAnyFloat
		}
		return withMark(f.DecimalMark, convertFloat)
	case table.Decimal:
		return withMark(f.DecimalMark, func(v *Value, field []byte) error { return convertDecimal(v, field, column.Scale(), f.Kind == Log) })
	case table.Bool:
		return convertBool
	}
	if f.Kind == Report {
		return func(v *Value, field []byte) error { return convertText(v, []byte(table.Unescape(string(field)))) }
	}
	return convertText
}

// withMark refuses a point where the mark is a comma, since it would group thousands.
func withMark(mark string, convert converter) converter {
	if mark != "," {
		return func(v *Value, field []byte) error {
			err := convert(v, field)
			if err != nil && bytes.Contains(field, []byte(",")) {
				err = errors.New("has a comma: declare the decimal_mark, or leave out the separators of thousands")
			}
			return err
		}
	}
	return func(v *Value, field []byte) error {
		if bytes.Contains(field, []byte(".")) {
			return errors.New("has a point, but the decimal_mark is a comma")
		}
		return convert(v, bytes.Replace(field, []byte(","), []byte("."), 1))
	}
}

func convertText(v *Value, field []byte) error {
	if v.Bytes = field; !utf8.Valid(field) {
		return errors.New("is not UTF-8: declare its encoding")
	}
	return nil
}

func convertBool(v *Value, field []byte) error {
	b, err := strconv.ParseBool(string(field))
	if v.Int = 0; b {
		v.Int = 1
	}
	if err != nil {
		return errors.New("is not true, false, 1 or 0")
	}
	return nil
}

// plainScaled is scaled for the common case: digits, perhaps with a minus and a point, and a result below 10¹⁸.
func plainScaled(field []byte, scale int) (n int64, ok bool) {
	sign, digits, point := int64(1), 0, -1
	for i, c := range field {
		switch {
		case c-'0' <= 9:
			n, digits = 10*n+int64(c-'0'), digits+1
		case c == '-' && i == 0:
			sign = -1
		case c == '.' && point < 0:
			point = digits
		default:
			return 0, false
		}
	}
	if point >= 0 {
		scale -= digits - point
	}
	for range scale {
		n *= 10
	}
	return sign * n, digits > 0 && scale >= 0 && digits+scale <= 18
}

func convertInt(v *Value, field []byte) error {
	var ok bool
	if v.Int, ok = plainScaled(field, 0); ok {
		return nil
	}
	n, isExact := scaled(field, 0)
	if !isExact || !n.IsInt64() {
		return errors.New("is not a whole number of 64 bits")
	}
	v.Int = n.Int64()
	return nil
}

var errNotNumber = errors.New("is not a number")

func convertAnyFloat(v *Value, field []byte) (err error) {
	if v.Float, err = strconv.ParseFloat(string(field), 64); err != nil {
		return errNotNumber
	}
	return nil
}

// convertFloat refuses NaN and infinity, one of which would spoil a whole sum.
func convertFloat(v *Value, field []byte) error {
	if convertAnyFloat(v, field) != nil || math.IsNaN(v.Float) || math.IsInf(v.Float, 0) || bytes.ContainsAny(field, "xX_") {
		return errNotNumber
	}
	return nil
}

var twoTo128 = new(big.Int).Lsh(big.NewInt(1), 128)

// convertDecimal rounds a log's, since a program that computes with doubles writes 0.30000000000000004.
func convertDecimal(v *Value, field []byte, scale int, mayRound bool) error {
	if n, ok := plainScaled(field, scale); ok {
		v.Bytes = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(v.Bytes[:0], uint64(n>>63)), uint64(n))
		return nil
	}
	n, isExact := scaled(field, scale)
	if n == nil || !isExact && !mayRound {
		return fmt.Errorf("is not a number with at most %d digits before the point and %d after it", table.DecimalDigits-scale, scale)
	}
	if n.Sign() < 0 {
		n.Add(n, twoTo128)
	}
	v.Bytes = n.FillBytes(make([]byte, 16))
	return nil
}

var numberSyntax = regexp.MustCompile(`^([+-]?)(\d*)\.?(\d*)(?:[eE]([+-]?\d{1,3}))?$`)

// scaled returns a number times 10 to the power of scale, with a half rounded away
// from zero. It returns nil unless that has at most DecimalDigits digits.
func scaled(field []byte, scale int) (_ *big.Int, isExact bool) {
	match := numberSyntax.FindStringSubmatch(string(field))
	if match == nil || match[2]+match[3] == "" {
		return nil, false
	}
	digits := strings.TrimLeft(match[2]+match[3], "0")
	exponent, _ := strconv.Atoi(match[4]) // zero if there is none
	whole := len(digits) + scale + exponent - len(match[3])
	if digits == "" || whole < 0 {
		return new(big.Int), digits == ""
	}
	if whole > table.DecimalDigits {
		return nil, false
	}
	digits += strings.Repeat("0", max(whole+1-len(digits), 0))
	n, _ := new(big.Int).SetString("0"+digits[:whole], 10)
	if digits[whole] >= '5' && len(n.Add(n, big.NewInt(1)).String()) > table.DecimalDigits {
		return nil, false
	}
	if match[1] == "-" {
		n.Neg(n)
	}
	return n, strings.Trim(digits[whole:], "0") == ""
}

// Fits returns a function that reports whether a column of some type takes a field.
func (f *Format) Fits(columnType string) func(field string) bool {
	convert := newConverter(f, table.Column{Type: columnType})
	return func(field string) bool { return convert(new(Value), []byte(field)) == nil }
}
