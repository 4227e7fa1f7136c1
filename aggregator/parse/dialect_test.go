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
		{"", "2026/03/02 5:00|02-Mar-2026 05:02:00|02/Mar/2026:05:10:00 -0700|2026-03-02 05:00:00 UTC|Mon, 02 Mar 2026 05:00:00 GMT", "05:00:00|05:02:00|13:10:00|06:00:00|06:00:00"},
		{"", "March 2, 2026 12:05 AM|20260302T050000Z|Mon Mar  2 05:00:00 JST 2026|2026-03-02 05:00:00,5 +0200 EET", "00:05:00|06:00:00|2026-03-01 21:00:00|04:00:00.5"},
		{"", "2026-03-02 05:00 CST|2026-03-02-05|2026-03-02 24:00|2026-03-02 05:0|02-Mar-26|2026-03-02 13:00 PM", "more than one zone|is not|is not|is not|is not|is not"},
		{"yyyyMMdd-H:m:s:SSS", "20260302-5:7:9:127|20260302-23:15:29:6|20260302-5:7:9", "05:07:09.127|23:15:29.006|time_format"},
		{"yyyyMMddHHmmssfff", "20260302050709120|2026030205079", "05:07:09.12|time_format"},
		{"dd.MM.yy HH:mm:ss,fff 'Uhr'", "02.03.26 05:00:00,250 Uhr|2.3.26 05:00:01 Uhr UTC|2026/03/02", "05:00:00.25|06:00:01|time_format"},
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

func TestTimesInTheSourcesOwnZone(t *testing.T) {
	clock := newClock(&Format{Mapping: Mapping{Timezone: "America/Chicago"}, Zone: time.UTC})
	for field, want := range map[string]string{
		"2026-03-02 05:00": "2026-03-02 11:00:00", "2026-07-02 05:00": "2026-07-02 10:00:00", "2026-03-02 05:00Z": "2026-03-02 05:00:00", "2026-03-02": "2026-03-02 00:00:00",
		"2026-11-01 01:30 CDT": "2026-11-01 06:30:00", "2026-11-01 01:30 CST": "2026-11-01 07:30:00",
	} {
		var v Value
		if err := clock.convert(&v, []byte(field)); err != nil || time.UnixMicro(v.Int).UTC().Format(time.DateTime) != want {
			t.Errorf("%s: got %v, %v", field, time.UnixMicro(v.Int).UTC(), err)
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
