package parse

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/seqdav/seqdav/codecs/table"
)

var berlin = time.FixedZone("", 3600)

func TestValuesConvertExactlyOrNotAtAll(t *testing.T) {
	const bad = "bad"
	for _, c := range []struct{ columnType, field, want string }{
		{table.Int, "-12", "-12"}, {table.Int, "+7", "7"}, {table.Int, "5.0", "5"}, {table.Int, "1e3", "1000"}, {table.Int, "9223372036854775807", "9223372036854775807"},
		{table.Int, "1.5", bad}, {table.Int, "9223372036854775808", bad}, {table.Int, "1,000", bad}, {table.Int, "0x10", bad}, {table.Int, "1_0", bad}, {table.Int, ".", bad},
		{table.Decimal, "0.0004", "400000"}, {table.Decimal, "-1.5", "-1500000000"}, {table.Decimal, "1E-05", "10000"}, {table.Decimal, "2.0000000000", "2000000000"},
		{table.Decimal, strings.Repeat("9", 29), strings.Repeat("9", 29) + "000000000"},
		{table.Decimal, "0.30000000000000004", "300000000"}, {table.Decimal, "-0.0000000015", "-2"}, {table.Decimal, "4e-10", "0"}, {table.Decimal, "1e-99", "0"},
		{table.Decimal, strings.Repeat("9", 29) + ".9999999999", bad}, {table.Decimal, "1e29", bad}, {table.Decimal, "1e999999999", bad}, {table.Decimal, "1,5", bad},
		{table.Float, "1e-3", "0.001"}, {table.Float, "NaN", bad}, {table.Float, "inf", bad}, {table.Float, "1e999", bad}, {table.Float, "0x1p2", bad},
		{table.Bool, "True", "1"}, {table.Bool, "0", "0"}, {table.Bool, "2", bad},
		{table.Text, "é", "é"}, {table.Text, "\xe9", bad},
		{table.Date, "1970-01-03", "2"}, {table.Date, "3-Jan-1970", "2"}, {table.Date, "1970-01-03T00:00:00Z", "2"}, {table.Date, "1970-01-03 05:00", bad}, {table.Date, "02/03/2026", bad},
		{table.Timestamp, "2026-03-02 05:00:00", "2026-03-02 05:00:00"},
		{table.Timestamp, "2026-03-02T05:00:00.1234567", "2026-03-02 05:00:00.123456"},
		{table.Timestamp, "2026-03-02T23:30:00Z", "2026-03-03 00:30:00"},
		{table.Timestamp, "2026-03-02 05:00:00 -05:00", "2026-03-02 11:00:00"},
		{table.Timestamp, "2026-02-30 05:00:00", bad}, {table.Timestamp, "02/03/2026 05:00", bad},
	} {
		var v Value
		err := newConverter(&Format{Kind: Log, Zone: berlin}, table.Column{Type: c.columnType})(&v, []byte(c.field))
		got := fmt.Sprint(v.Int)
		switch {
		case err != nil:
			got = bad
		case c.columnType == table.Text:
			got = string(v.Bytes)
		case c.columnType == table.Float:
			got = fmt.Sprint(v.Float)
		case c.columnType == table.Timestamp:
			got = time.UnixMicro(v.Int).UTC().Format("2006-01-02 15:04:05.999999")
		case c.columnType == table.Decimal:
			n := new(big.Int).SetBytes(v.Bytes)
			if v.Bytes[0] >= 0x80 {
				n.Sub(n, twoTo128)
			}
			got = n.String()
		}
		if got != c.want {
			t.Errorf("%s %q = %s, want %s", c.columnType, c.field, got, c.want)
		}
	}
}

func logFormat(syntax string) *Format {
	f := &Format{Kind: Log, Syntax: syntax, Time: "ts", Zone: time.UTC, Columns: []table.Column{
		{Name: "name", Type: table.Text}, {Name: "ts", Type: table.Timestamp}, {Name: "n", Type: table.Int},
	}}
	switch syntax {
	case Regex:
		f.Pattern, f.Multiline = `^(?P<ts>20\S+ \S+) (?P<n>\S+) (?P<name>.*)`, true
	case Combined:
		f.From = map[string][]string{"name": {"url"}, "n": {"bytes"}}
	}
	return f
}

// read returns name=n for each good row, and the line of each bad one.
func read(syntax, text string) (string, error) { return readAs(logFormat(syntax), text) }

func readAs(format *Format, text string) (string, error) {
	var rows []string
	err := format.Read("", strings.NewReader(strings.ReplaceAll(text, "@", "2026-03-02 05:00:00")), func(row *Row) error {
		switch name, n := row.Values[0], row.Values[2]; {
		case row.Fault != nil:
			rows = append(rows, fmt.Sprint("bad:", row.Line))
		case name.Null || n.Null:
			rows = append(rows, "null")
		default:
			rows = append(rows, fmt.Sprintf("%s=%d", name.Bytes, n.Int))
		}
		return nil
	})
	return strings.Join(rows, " "), err
}

var logs = []struct{ syntax, text, want string }{
	{TSV, "a\t@\t1\nb\t@\t2\n", "a=1 b=2"},
	{TSV, "\ufeffa\t@\t1\r\n\r\n\t\t\r\nb\t@\t 2", "a=1 b=2"},
	{TSV, "#Software: IIS\nN\tname\textra\tTS\n1\ta\tx\t@\nname\tts\tn\nb\t@\t2\n", "a=1 b=2"},
	{TSV, "\"a\t@\t1\n#b\t@\t2\n#c\t@\tx\n", "\"a=1 #b=2 bad:3"},
	{TSV, "\t@\t1\na\t@\t\na\t\t1\n", "null null bad:3"},
	{TSV, "a\t@\t1\nts\t@\tx\na\t@\na\t@\t1\t\na\t9999-01-01 00:00:00\t1\n", "a=1 bad:2 bad:3 bad:4 bad:5"},
	{CSV, "name,ts,n\r\n\"a,\"\"b\"\"\nc\",@,1\r\n,,\r\n\"\",@,2\r\n", "a,\"b\"\nc=1 null"},
	{CSV, "a,@,1\n\"b,@,2\nc,@,3\n", "a=1 bad:2 c=3"},
	{TSV, "#Version: 1.0\n#Fields: n ts name\n1\t@\ta\n# note\tof\tthree\n\ufeff#name\tn\tts\nb\t2\t@\n", "a=1 b=2"},
	{CSV, "#table.Date: 2026-03-02\nName;TS;N\n\"a;b\";@;1\nc,d,e,f;@;2\n", "a;b=1 c,d,e,f=2"},
	{CSV, "a,b,c;@;1", "a,b,c=1"},
	{CSV, "n, ts, name\n1, @, a\n2, @, \" b, c\"\n", "a=1  b, c=2"},
	{CSV, "n,ts,name\n1,@, a\n", " a=1"},
	{CSV, "sep=|\r\na|@|1\r\nb|@|x\r\n", "a=1 bad:3"},
	{CSV, "a,@,1\n\"cut\nb,@,2\n\"c\",@,3\n", "a=1 bad:2 b=2 c=3"},
	{CSV, "ts,name,n\n@,\"a,1\n@,b,2\n@,27\",3\n@,\"c,4\n@,27\",5\n@,d,6\n", "bad:2 b=2 bad:4 bad:5 bad:6 d=6"},
	{CSV, "a,@,1\n\"b\n\nc\",@,2\n\"d\nx\n", "a=1 b\n\nc=2 bad:5 bad:6"},
	{CSV, "# 5\" disks\na,@,1\n\"cut\nn,ts,name\n2,@,b\n", "a=1 bad:3 b=2"},
	{CSV, "name,ts,n\ra,@,1\r\"b\nc\",@,2\rd,@,3\r", "a=1 b\nc=2 d=3"},
	{TSV, "a\rb\t@\t1\nc\t@\t2\n", "a\rb=1 c=2"},
	{TSV, "n\tts\tname\n1\t@\ta\n#2x\t@\tb\n# x\ty\tz\n", "a=1 bad:3"},
	{W3C, "x\n#Version: 1.0\n#Fields: date time name n \r\n@ a 1\r\n@ - 2\n#Date: @ x\n#@ b 3\n#Fields: n date time name\n4\t2026-03-02\t05:00\tc d\n5 @ \"e \"\"f\"\n6 @ \"g\n", "bad:1 a=1 null bad:7 c d=4 e \"f=5 \"g=6"},
	{Combined, "a - - [@] \"GET /a\" 200 1\rb - - [@] \"GET /b\" 200 2 \"-\" \"x\"\nc - -\n", "/a=1 /b=2 bad:3"},
	{Regex, " at A\n@ 1 a\r\n at B\r\n\r\n#C\n\n@ x b\n at D\n@ 2 \nE\n", "bad:1 a\n at B\n\n#C=1 bad:7 E=2"},
	{JSONL, `{"ts":"@","name":"a","n":1,"n":1,"x":1,"x":2}` + "\r" + `{"ts":"@","n":1,"n":2}` + "\n# note\n#{}\n{\"ts\":\"@\",\"name\":\"\xe9\"}", "a=1 bad:2 bad:4 bad:5"},
	{Hive, "a\tb\x01@\x011\nc\x01@\x01\\N\n", "a\tb=1 null"},
	{JSONL, `{"n":1,"TS":"@","name":"\u00e9","more":[]}` + "\n" + `{"ts":"@","name":null}` + "\n[]\n{\n" + `{"ts":"@","name":7,"n":"2"}`, "é=1 null bad:3 bad:4 7=2"},
}

func TestLogsAsTheyAreSaved(t *testing.T) {
	for _, c := range logs {
		if got, err := read(c.syntax, c.text); err != nil || got != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.text, got, err, c.want)
		}
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("é\t2026-03-02 05:00:00\t1\r\n")
	if got, err := read(TSV, utf16); err != nil || got != "é=1" {
		t.Errorf("UTF-16: got %q, %v", got, err)
	}
}

func TestFaultsOfAWholeFile(t *testing.T) {
	for _, c := range []struct{ syntax, text, cause string }{
		{TSV, "name\tts\n", "no column n"},
		{TSV, "name\tts\tn\tN\n", "repeats the column n"},
		{TSV, "a\t@\t1\nn\tts\tnom\n", "no column name"},
		{TSV, "n\ttime\tname\n", "no column ts"},
		{CSV, "name;ts\na;@\n", "no column n"},
		{TSV, strings.Repeat("x", MaxRow+1), "limit"},
		{CSV, `"` + strings.Repeat("x\n", MaxRow), "limit"},
	} {
		if _, err := read(c.syntax, c.text); !errors.As(err, new(*FileError)) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.20q: got %v", c.text, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range logs {
		f.Add(uint8(slices.Index(Syntaxes, c.syntax)), c.text)
	}
	f.Fuzz(func(t *testing.T, syntax uint8, text string) {
		if _, err := read(Syntaxes[int(syntax)%len(Syntaxes)], text); err != nil && !errors.As(err, new(*FileError)) {
			t.Fatalf("not a FileError: %v", err)
		}
	})
}

func FuzzScaled(f *testing.F) {
	f.Add("-12.50e-3")
	f.Fuzz(func(t *testing.T, field string) {
		got, isExact := scaled([]byte(field), table.DecimalScale)
		if got == nil {
			return
		}
		want, ok := new(big.Rat).SetString(field)
		rat := new(big.Rat).SetFrac(got, big.NewInt(1e9))
		if !ok || isExact != (want.Cmp(rat) == 0) || strings.Trim(want.FloatString(9), "-0.") != strings.Trim(rat.FloatString(9), "-0.") || got.Sign()*want.Sign() < 0 {
			t.Fatalf("%q became %v", field, got)
		}
	})
}
