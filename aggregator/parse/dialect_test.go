package parse

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestTimes(t *testing.T) {
	for _, c := range []struct{ format, fields, want string }{
		{"", "1772427600|1772427600123|1772427600.5|1772427600123456", "06:00:00|06:00:00.123|06:00:00.5|06:00:00.123456"},
		{"", "0|17724276|253402300800|-1772427600|20260302050000", "epoch|epoch|epoch|time_format|epoch"},
		{"", "2026030205|03/02/2026 05:00:00", "could be|time_format"},
		{"epoch", "2026030205", "2034-03-15"},
		{"yyyyMMddHH", "2026030205|1772427699", "05:00:00|time_format"},
		{"dd/MM/yyyy HH:mm:ss.fff", "02/03/2026 05:00:00.250|2026-03-02 05:00:00|02/13/2026 05:00:00", "05:00:00.25|05:00:00|is not"},
		{"M/d/yyyy h:mm:ss tt", "3/2/2026 5:00:00 PM", "17:00:00"},
		{"%d/%b/%Y:%H:%M:%S %z", "02/Mar/2026:05:00:00 -0100", "07:00:00"},
		{"yyyy-dd-MM'T'HH:mm:ss", "2026-02-03T05:00:01|2026-02-03T05:00:02", "05:00:01|05:00:02"},
		{"", "2026-03-02T05:00:01Z|2026-03-02T05:00:02.1234567Z|2026-03-02T05:00:03|2026-03-02T05:00:60|2026-03-02T05:00:04.", "06:00:01|06:00:02.123456|05:00:03|is not|is not"},
	} {
		clock := newClock(&Format{Dialect: Dialect{TimeFormat: c.format}, Zone: berlin})
		for i, field := range strings.Split(c.fields, "|") {
			var v Value
			err, want := clock.convert(&v, []byte(field)), strings.Split(c.want, "|")[i]
			got := time.UnixMicro(v.Int).UTC().Format(wallLayout)
			if err != nil && !strings.Contains(err.Error(), want) || err == nil && got != "2026-03-02 "+want && !strings.HasPrefix(got, want) {
				t.Errorf("%s as %q: got %s, %v; want %s", field, c.format, got, err, want)
			}
		}
	}
	for format, cause := range map[string]string{"YYYY-MM-DD": "not known", "yyyy-mm-dd": "lacks", "yyyy-MM-dd hh:mm": "12-hour"} {
		if _, err := compileTime(format); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

// The quick paths must agree with the general ones, whatever came before.
func TestQuickPaths(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	warm := newClock(&Format{Zone: berlin})
	for range 20_000 {
		field := "2026-03-02" + pick(" ", " ", "T") + pick("05:00:", "05:00:", "5:00:0") + pick("00", "07", "59", "60", "5", "x1") + pick("", "", ".5", ",25", ".1234567891", ".") + pick("", "", "Z", "+02:00", " ")
		var v Value
		want, wantErr := Time(field, berlin)
		if err := warm.convert(&v, []byte(field)); (err == nil) != (wantErr == nil) || err == nil && v.Int != want.UnixMicro() {
			t.Fatalf("%q: got %d, %v; want %v, %v", field, v.Int, err, want, wantErr)
		}
		number, scale := pick("", "-", "+")+pick("", "0", "12", "999999999", "9999999999", "9223372036854775808")+pick("", ".", ".5", ".000000001", ".0000000001", "-", ".."), 9*random.IntN(2)
		if n, ok := plainScaled([]byte(number), scale); ok && fmt.Sprint(n, true) != fmt.Sprint(scaled([]byte(number), scale)) {
			t.Fatalf("%q became %d", number, n)
		}
	}
}

func TestDeclaredDialects(t *testing.T) {
	for _, c := range []struct {
		syntax     string
		dialect    Dialect
		text, want string
	}{
		{TSV, Dialect{Encoding: "windows-1252"}, "\x80\xe9\t@\t1\n", "€é=1"},
		{TSV, Dialect{Encoding: "windows-1252"}, "\ufeffé\t@\t1\n", "é=1"},
		{TSV, Dialect{Encoding: "UTF-8"}, "\xe9\t@\t1\n", "bad:1"},
		{TSV, Dialect{}, "\ufeff\xe9\t@\t1\n", "bad:1"},
		{TSV, Dialect{Separator: "|", NullText: "-"}, "a|@|1\nb|@|-\n", "a=1 null"},
		{CSV, Dialect{DecimalMark: ","}, "a;@;1,0\nb;@;1.000\n", "a=1 bad:2"},
	} {
		format := logFormat(c.syntax)
		format.Dialect = c.dialect
		if got, err := readAs(format, c.text); err != nil || got != c.want {
			t.Errorf("%q as %+v: got %q, %v; want %q", c.text, c.dialect, got, err, c.want)
		}
	}
}

func TestMessageNamesTheSetting(t *testing.T) {
	for text, cause := range map[string]string{"a;2026-03-02;1,5": "decimal_mark", "a;02/03/2026;1": "time_format", "\xe9;2026-03-02;1": "encoding", "a|b|c": "separator"} {
		err := logFormat(CSV).Read("", strings.NewReader(text), func(row *Row) error { return row.Fault })
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
