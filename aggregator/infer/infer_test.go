package infer

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/seqdav/seqdav/aggregator/spec"
)

// samples have what the config must say of them, with | between its pieces.
var samples = map[string]string{
	"When;Kunde;Betrag;PLZ\n2026-03-02 05:00:00;Möbel;3,5;01067\n":                                         "format: csv|decimal_mark: ','|time: When|Betrag: decimal|PLZ: text",
	"2026-03-02T05:00Z\tacme, inc\t1\ttrue\n2026-03-02T05:01Z\tb, c\t-\tfalse\n":                           "format: tsv|null_text: '-'|ts: timestamp|c2: text|c3: int|c4: bool",
	"Export\n\nDate,Time,Unit Price,2nd\n13/03/2026,5:00:00 PM,0.25,1e-7\n\"14/03/2026\",5:01:00 PM,1,2\n": "dd/MM/yyyy h:mm:ss tt|from: [Date, Time]|unit_price: {type: decimal, from: 'Unit Price'}|c2nd: {type: float",
	"id,created_at,born\n1772427600,1772427600123,1970-01-02\n":                                            "id: int|time: created_at|born: date",
	"day|n\r2026-03-02|1\r":          "day: date|every: day",
	"ts;n\n2026-03-02 05:00;1.234\n": "'n': text  # ambiguous",
	`{"a: #b":{"c":1},"ts":1772427600,"x\ny":"z"}` + "\n" + `{"ts":1772427601}`: `a_b_c: {type: int, from: 'a: #b.c'}|from: "x\ny"|optional: [a_b_c, x_y]`,
	"2026-03-02 05:10:00.123 +01:00 [INF] a, b\n at C\n":                        "format: regex|multiline: true|level: text",
	"2026-03-02 05:10:00 started\n2026-03-02 05:10:01 one more\n":               "format: regex|message: text",
	"2026-03-02 05:10:00,123 - app - one, two\n":                                "format: regex|message: text",
	"[3/13/2026 5:10:00 PM] INFO: hi\n":                                         "format: regex|time_format: 'MM/dd/yyyy h:mm:ss tt'",
	"2026-03-02 05:10:00 CST started\n":                                         "doubt|CST could be",
	"# by cron\n#ts\tcost\n2026-03-02 05:10:00\t1\n":                            "format: tsv|cost: int",
	"# by cron\n2026-03-02 05:10:00\t1\n":                                       "format: tsv|c2: int",
	"ts,n\n02/03/2026 05:00,1\n":                                                "doubt|# time_format: 'dd/MM/yyyy HH:mm'|# time_format: 'MM/dd/yyyy HH:mm'",
	"time,n\n2026030205,1\n":                                                    "doubt|# time_format: epoch|# time_format: yyyyMMddHH",
	"ts,n\n2026-03-02 05:00 CST,1\n":                                            "doubt|CST could be more than one zone",
	"ts,name\n2026-03-02 05:00,M\xf6bel\n":                                      "doubt|# encoding: windows-1252",
}

func compile(text string) error {
	config := spec.DefaultConfig()
	if err := yaml.Unmarshal([]byte(text), &config); err != nil {
		return err
	}
	return config.Validate()
}

func TestConfigFitsItsSample(t *testing.T) {
	for sample, want := range samples {
		guess, err := Source([]Sample{{Name: "a.log", Text: []byte(sample)}})
		if err != nil {
			t.Errorf("%q: %v", sample, err)
			continue
		}
		config := guess.Config("/data", "*.log")
		want, isDoubtful := strings.CutPrefix(want, "doubt|")
		for piece := range strings.SplitSeq(want, "|") {
			if !strings.Contains(config, piece) {
				t.Errorf("%q: no %s in\n%s", sample, piece, config)
			}
		}
		if err := compile(config); err != nil || isDoubtful != (guess.Doubt != nil) || !isDoubtful && (guess.Rows == 0 || guess.BadRows > strings.Count(sample, "Export")) {
			t.Errorf("%q: got %+v, %v", sample, guess, err)
		}
	}
}

func TestSamplesThatGiveNoConfig(t *testing.T) {
	for texts, cause := range map[string]string{"": "no row", "a,b\n1,2\n": "no field is a time", "2026-03-02,1\n|" + `{"ts":"2026-03-02"}`: "not of one format", "PAR1": "Parquet"} {
		var some []Sample
		for text := range strings.SplitSeq(texts, "|") {
			some = append(some, Sample{Text: []byte(text)})
		}
		if _, err := Source(some); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v", texts, err)
		}
	}
}

func TestPattern(t *testing.T) {
	for names, want := range map[string]string{
		"access.log access.log.2.gz": "access.log", "W3SVC1/u_ex260302.log": "W*/u_ex*.log", "E2AB.2026-03-02-05.a1b2.gz": "E*", "a.log b[x].csv": "{a.log,b?x?.csv}",
	} {
		if got := Pattern(strings.Fields(names)); got != want {
			t.Errorf("%s: got %s", names, got)
		}
	}
}

func FuzzSource(f *testing.F) {
	for sample := range samples {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, sample string) {
		if guess, err := Source([]Sample{{Text: []byte(sample)}}); err == nil {
			config := guess.Config("/data", "*.log")
			if err := compile(config); err != nil {
				t.Fatal(fmt.Sprint(err, "\n", config))
			}
		}
	})
}
