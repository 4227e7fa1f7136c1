package parse

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/seqdav/seqdav/codecs/table"
)

// texts returns the fields of each row as text, with | between them and ∅ for NULL, or else its fault.
func texts(f Format, name, text string) (rows []string, end Position, _ error) {
	f.Kind, f.Zone = Log, time.UTC
	end, err := f.Resume(name, strings.NewReader(text), Position{}, func(row *Row) error {
		var fields []string
		for i, value := range row.Values {
			switch {
			case row.Fault != nil:
				fields = []string{"bad: " + row.Fault.Error()}
			case value.Null:
				fields = append(fields, "∅")
			case f.Columns[i].Type == table.Text:
				fields = append(fields, string(value.Bytes))
			case f.Columns[i].Type == table.Int:
				fields = append(fields, fmt.Sprint(value.Int))
			default:
				fields = append(fields, time.UnixMicro(Micros(value.Int, f.Columns[i].Type)).UTC().Format("02 15:04"))
			}
		}
		rows = append(rows, strings.Join(fields, "|"))
		return nil
	})
	return rows, end, err
}

// formatOf takes columns as "name:type=from+from".
func formatOf(syntax, columns string) Format {
	f := Format{Syntax: syntax, Time: "ts", Mapping: Mapping{From: map[string][]string{}}}
	for column := range strings.FieldsSeq(columns) {
		column, from, hasFrom := strings.Cut(column, "=")
		name, columnType, _ := strings.Cut(column, ":")
		if f.Columns = append(f.Columns, table.Column{Name: name, Type: columnType}); hasFrom {
			f.From[name] = strings.Split(from, "+")
		}
	}
	return f
}

func TestCombined(t *testing.T) {
	const at = " [02/Mar/2026:05:10:00 -0700] "
	format := formatOf(Combined, "ip:text user:text ts:timestamp method:text url:text protocol:text status:int bytes:int referer:text agent:text x:text=extra1")
	for line, want := range map[string]string{
		`::1 - ann` + at + `"GET /a?q=\"x\" HTTP/1.1" 200 512 "-" "One \"\xC3\xA9\" \\"`: `::1|ann|02 12:10|GET|/a?q="x"|HTTP/1.1|200|512|∅|One "é" \|∅`,
		`a - -` + at + `"POST /b c HTTP/2.0" 304 -`:                                      "a|∅|02 12:10|POST|/b c|HTTP/2.0|304|0|∅|∅|∅",
		`a - ""` + at + `"\x16\x03\x01" 400 150 "-" "\xff" "10.0.0.1, b" 0.003`:          `a|∅|02 12:10|∅|\x16\x03\x01|∅|400|150|∅|\xff|10.0.0.1, b`,
		`h:80 a - b [c] d` + at + `"-" 408 0 1500`:                                       "a|b [c] d|02 12:10|∅|∅|∅|408|0|∅|∅|1500",
		`a, b - -` + at + `"GET /old" 200 1 "" ""`:                                       "a, b|∅|02 12:10|GET|/old|∅|200|1|∅|∅|∅",
		`a id ann` + at + `"" - 1`:                                                       "a|ann|02 12:10|∅|∅|∅|∅|1|∅|∅|∅",
		`a - -` + at + `"GET / HTTP/1.1" 200 1 "-" "cut`:                                 "bad",
		`a - -` + at + `"GET / HTTP/1.1" 200 1 "-" "cub - -` + at + `"GET /" 200 1`:      "bad",
		`a - -` + at + `"GET / HTTP/1.1" 200`:                                            "bad",
		"# no comment":                                                                   "bad",
	} {
		if rows, _, err := texts(format, "", line); err != nil || len(rows) != 1 || rows[0] != want && !strings.HasPrefix(rows[0], want+": ") {
			t.Errorf("%s: got %q, %v; want %s", line, rows, err, want)
		}
	}
}

func TestColumnsTakeOtherFields(t *testing.T) {
	const day = "2026-03-02"
	for _, c := range []struct{ syntax, columns, name, text, want string }{
		{W3C, "ts:timestamp u:text=CS-URI", "", "#Fields: date time cs-uri\n" + day + " 05:10:00 /a\n#Fields: cs-uri date\n/b " + day, "02 05:10|/a bad: column ts: it has no time"},
		{W3C, "ts:timestamp=date", "", "#Fields: date time\n" + day + " 05:10:00", "02 05:10"},
		{W3C, "ts:timestamp", "", "#Fields: ts\n1772428200\n#Fields: date time\n" + day + " 05:20:00", "02 05:10 02 05:20"},
		{TSV, "ts:timestamp=date+time n:int", "", day + "\t05:10\t1\nN\tTime\tDate\n2\t05:20\t" + day, "02 05:10|1 02 05:20|2"},
		{CSV, "ts:timestamp=dt+hour n:int", "dt=" + day + "/hour=05%3A30/a", "1\n2", "02 05:30|1 02 05:30|2"},
		{JSONL, "ts:date who:text=first+last", "ts=" + day + "/a", `{"first":"a","last":"b"}` + "\n" + `{"last":"c"}`, "02 00:00|a b 02 00:00|c"},
		{JSONL, "ts:date a:int=r.s.n b:text=r", "ts=" + day + "/a", `{"r":{"s.n":1}}` + "\n" + `{"R.s":{"N":2}}`, `02 00:00|1|{"s.n":1} 02 00:00|2|∅`},
		{JSONL, "ts:date a:int=id b:int=ID", "ts=" + day + "/a", `{"Id":3,"iD":4,"id":1,"ID":2}`, "02 00:00|1|2"},
		{JSONL, "ts:timestamp", "", `{"@t":1,"stamp":{"ts":2}}`, `bad: it has no field ts; the nearest that it has is "stamp.ts"`},
	} {
		if rows, _, err := texts(formatOf(c.syntax, c.columns), c.name, c.text); err != nil || strings.Join(rows, " ") != c.want {
			t.Errorf("%s from %q: got %q, %v; want %s", c.columns, c.text, rows, err, c.want)
		}
	}
}

func TestFieldsThatNoRowHas(t *testing.T) {
	format := formatOf(JSONL, "ts:timestamp cost:int ms:int rare:text spare:text")
	format.Optional = []string{"spare"}
	const row = `{"ts":"2026-03-02","costs":1,"Request":{"Ms":2}}` + "\n"
	_, end, err := texts(format, "", row+row+`{"ts":"2026-03-02","rare":null}`+"\n")
	if got := fmt.Sprint(end.Missing); err != nil || got != "[{cost costs} {ms Request.Ms}]" {
		t.Fatalf("got %s, %v", got, err)
	}
	format.Kind, format.Zone = Log, time.UTC
	end, err = format.Resume("", strings.NewReader(`{"ts":"2026-03-02","cost":1}`), end, func(*Row) error { return nil })
	if err != nil || len(end.Missing) != 1 || end.Missing[0].Field != "ms" {
		t.Errorf("once it has grown: got %v, %v", end.Missing, err)
	}
}

func TestMultilineRowHasALimit(t *testing.T) {
	trace := strings.Repeat(strings.Repeat("x", 1023)+"\n", 1024)
	if got, err := read(Regex, "@ 1 a\n"+trace+"more\n@ 2 b\n"); err != nil || got != "bad:1 bad:1026 b=2" {
		t.Errorf("got %.100q, %v", got, err)
	}
}

func TestAppendToARowWithNoLineFeed(t *testing.T) {
	const row = "2026-03-02 05:00:00 1 a"
	if format := logFormat(Regex); !format.NeedsBreak("", Position{}, []byte(row), []byte(row+"\n")) || format.NeedsBreak("", Position{}, []byte(row), []byte("bc\n")) {
		t.Error("only a new row needs a break")
	}
}

// FuzzJSON holds the splitter to encoding/json, also when it expects the keys of another line.
func FuzzJSON(f *testing.F) {
	f.Add(`{"a":1,"b":{"c":"x"}}`, ` {"b" : {"d":[1,{"c":2},[]],"c":"\u00e9\\\""},"\u0061":-1.5e+3}`)
	f.Add(`{"a":null,"a":2}`, `{"b.c":true,"a":{}}`)
	f.Fuzz(func(t *testing.T, before, line string) {
		splitter := newJSONSplitter([]string{"a", "b.c"})
		var rec, cold record
		for _, text := range []string{before, line} {
			rec.begin(1, []byte(text), false)
			splitter.split(&rec)
		}
		cold.begin(1, []byte(line), false)
		if newJSONSplitter(splitter.fields).split(&cold); fmt.Sprint(rec.fields, rec.fault) != fmt.Sprint(cold.fields, cold.fault) {
			t.Fatalf("after %q, %q gives %v and not %v", before, line, rec, cold)
		}
		var object map[string]json.RawMessage
		if json.Unmarshal([]byte(line), &object) != nil || object == nil || !utf8.ValidString(line) || strings.ContainsAny(line, "\r\n") || len(line) > deepestJSON {
			return
		}
		want := string(object["a"])
		if want == "null" {
			want = ""
		}
		_ = json.Unmarshal(object["a"], &want) // if it is a string
		if rec.fault != nil && !strings.Contains(rec.fault.Error(), "twice") || rec.fault == nil && object["a"] != nil && string(rec.fields[0]) != want {
			t.Fatalf("%q gives %q, %v; want %q", line, rec.fields, rec.fault, want)
		}
	})
}

// FuzzTime holds a clock that has read one time to a new one.
func FuzzTime(f *testing.F) {
	f.Add("", "02/Mar/2026:05:10:00 -0700", "02/Mar/2026:05:10:59.5 -0700")
	f.Add("yyyyMMdd-H:m:s:SSS", "20260302-5:7:19:127", "20260302-5:7:29:127")
	f.Fuzz(func(t *testing.T, timeFormat, before, field string) {
		if _, err := compileTime(timeFormat); err != nil {
			return
		}
		format := &Format{Dialect: Dialect{TimeFormat: timeFormat}, Zone: berlin}
		var got, want Value
		warm := newClock(format)
		_ = warm.convert(&got, []byte(before))
		err, wantErr := warm.convert(&got, []byte(field)), newClock(format).convert(&want, []byte(field))
		if wantErr != errEpochOrHour && ((err == nil) != (wantErr == nil) || err == nil && got.Int != want.Int) { //nolint:errorlint // it is not wrapped
			t.Fatalf("after %q, %q as %q gives %d, %v; want %d, %v", before, field, timeFormat, got.Int, err, want.Int, wantErr)
		}
	})
}
