package rotation

import (
	"strings"
	"testing"
	"time"
)

func TestFamily(t *testing.T) {
	for name := range strings.SplitSeq("app.log|app.log.1|app.log.2.gz|app.log-20260302|app.log.bak|app.1.log|app-20260302.log|app - Copy.log|Copy of app.log|"+
		"app (2).log|app - Copy (3).log|app.log.1.bak.seq|app.log.2026-03-02_05|app.2026-03-02.1.log|app.log-20260302-1772427600.gz|app.log-1772427600|app copy.log", "|") {
		for _, name := range []string{"d/" + name, Aside("d/"+name, time.Date(2027, 1, 4, 5, 6, 7, 8000, time.UTC))} {
			if got := Family(name); got != "d/app.log" {
				t.Errorf("%s is of the family %s", name, got)
			}
		}
	}
	for _, name := range []string{"batch-1.log", "web2.log", "part-00001", "FlumeData.1772427600123", "10.0.0.1.log", "ad1-0500.log", "20260302.log", "order-12345678.log"} {
		if got := Family(name); got != name {
			t.Errorf("%s is of the family %s", name, got)
		}
	}
}

func TestStandsIn(t *testing.T) {
	aside := Aside("web/app.log.gz", time.Date(2027, 1, 4, 5, 6, 7, 8000, time.UTC))
	for name, want := range map[string]bool{"web/old/app.log.1": true, "old/app-20260302.log.gz": true, "web2/app.log": false, "old/web.log.1": false, "web2/" + aside: false} {
		if StandsIn(aside, name) != want || StandsIn(name, aside) != want || StandsIn("web/app.log", name) {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestScratch(t *testing.T) {
	for _, name := range []string{"a.log.filepart", "a.TMP", "a.log~", "~$a.csv", "Thumbs.db", "a.log.gz.1f2e.partial"} {
		if !IsScratch("d/"+name, "d/**") {
			t.Errorf("%s is taken for a log", name)
		}
	}
	for name, pattern := range map[string]string{"a.log": "**", "a.part": "d/*.part", "a.tmp.gz": "*.{log,tmp}", "part-00000": "**"} {
		if IsScratch(name, pattern) {
			t.Errorf("%s is not taken for a log of %s", name, pattern)
		}
	}
}
