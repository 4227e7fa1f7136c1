package reports_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/reports"
	"github.com/seqdav/seqdav/fs/storetest"
	"github.com/seqdav/seqdav/fs/view"
)

var check, put, wantFile, wantNames = storetest.Check, storetest.Put, storetest.WantFile, storetest.WantNames

type fixture struct {
	*reports.Store
	t       *testing.T
	catalog *catalog.Catalog
	now     time.Time
}

func newFixture(t *testing.T) *fixture {
	stored := storetest.Local(t, t.TempDir())
	views := view.New(stored, nil, "")
	t.Cleanup(views.Close)
	return &fixture{reports.New(views, nil), t, catalog.New(stored, ""), time.Date(2096, 4, 1, 0, 0, 0, 0, time.UTC)}
}

func (f *fixture) partition(period string) *catalog.Partition {
	found, err := f.catalog.Partitions(f.t.Context(), "reports/d/"+period)
	check(f.t, err)
	return append(found, &catalog.Partition{Dir: "reports/d/" + period})[0]
}

// publish makes a revision of a header line and rows, a day after the last.
func (f *fixture) publish(period, header string, rows ...string) {
	draft, err := f.catalog.NewDraft(f.t.Context(), f.partition(period))
	check(f.t, err)
	check(f.t, draft.WriteRows(f.t.Context(), "", func(add func([]byte) error) error {
		for _, row := range rows {
			check(f.t, add([]byte(row)))
		}
		return nil
	}))
	f.now = f.now.Add(24 * time.Hour)
	revision := catalog.Revision{Published: f.now}
	for name := range strings.SplitSeq(header, "\t") {
		revision.Columns = append(revision.Columns, table.Column{Name: name, Type: "text"})
	}
	check(f.t, draft.Publish(f.t.Context(), catalog.Manifest{Revision: revision}))
}

func (f *fixture) wantFailure(name, cause string) {
	f.t.Helper()
	if _, err := fs.ReadFile(f.t.Context(), f, name); err == nil || fs.Absent(err) || !strings.Contains(err.Error(), cause) {
		f.t.Errorf("%s: got %v, want an error about %s", name, err, cause)
	}
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) fs.Store { return newFixture(t) })
}

func TestStableNames(t *testing.T) {
	f := newFixture(t)
	f.publish("2026/03/02/06", "n", "6")
	f.publish("2026/03/02/05", "n", "old")
	download, err := f.Open(t.Context(), "reports/d.txt")
	check(t, err)
	f.publish("2026/03/02/05", "n", "5a", "5b")
	f.publish("2026/04/01/00", "n")
	put(t, f, "reports/_rejects/ad/1/a.tsv", "")

	wantFile(t, f, "reports/d/2026/03/02/05.txt", "n\n5a\n5b\n")
	wantFile(t, f, "reports/d/2026/04.txt", "n\n")
	for _, name := range []string{"d/2026/03/02.txt", "d/2026/03.txt", "d/2026.txt", "d.txt"} {
		wantFile(t, f, "reports/"+name, "n\n5a\n5b\n6\n")
	}
	wantNames(t, f, "reports", "_rejects", "d", "d.txt")
	wantNames(t, f, "reports/d", "2026", "2026.txt", "_partitions.tsv")
	wantNames(t, f, "reports/d/2026/03/02", "05", "05.txt", "06", "06.txt")
	wantFile(t, f, "reports/d/_partitions.tsv", "path\trevision\tpublished\trows\tstate\treason\n"+
		"reports/d/2026/03/02/05.txt\t2\t2096-04-04 00:00:00\t2\tfresh\t\n"+
		"reports/d/2026/03/02/06.txt\t1\t2096-04-02 00:00:00\t1\tfresh\t\n"+
		"reports/d/2026/04/01/00.txt\t1\t2096-04-05 00:00:00\t0\tfresh\t\n")

	var text strings.Builder
	if err := fs.WriteAll(t.Context(), &text, download); err != nil || text.String() != "n\nold\n6\n" {
		t.Errorf("the download that had begun gave %q, %v", text.String(), err)
	}
	if now := storetest.Stat(t, f, "reports/d.txt"); now.Version == download.Info().Version || !now.ModTime.After(download.Info().ModTime) {
		t.Errorf("it was %+v, and is %+v", download.Info(), now)
	}
}

func TestColumnsAreAlignedByName(t *testing.T) {
	f := newFixture(t)
	f.publish("2026/03/01", "a\tb", "a1\tb1", "\t")
	f.publish("2026/03/02", "c\tA", "c2\ta2")
	wantFile(t, f, "reports/d.txt", "a\tb\tc\na1\tb1\t\n\t\t\na2\t\tc2\n")
	wantFile(t, f, "reports/d/2026/03/02.txt", "c\tA\nc2\ta2\n")
}

func TestRulesForExcel(t *testing.T) {
	f := newFixture(t)
	f.publish("2026/03/01", "a\tb", "1\t2", "3\t4")
	plain := storetest.Stat(t, f, "reports/d.txt")
	f.Rules = storetest.Rules(t, `[{path: "**", bom: true, crlf: true, separator: ",", header: [x]}]`)
	wantFile(t, f, "reports/d.txt", "\ufeffa\tb\r\n1\t2\r\n3\t4\r\n")
	if storetest.Stat(t, f, "reports/d.txt").Version == plain.Version {
		t.Error("the version did not follow the rules")
	}
}

func TestARevisionExistsOnlyWithAValidManifest(t *testing.T) {
	f := newFixture(t)
	f.publish("2026/03/01", "n", "1")
	put(t, f, "reports/d/2026/03/01/r000002/part-00000.txt.seq", storetest.Seq(t, "unfinished\n"))
	put(t, f, "reports/d/2026/03/01/r000003/_SUCCESS", "")
	put(t, f, "reports/d/2026/03/01/r000004/_SUCCESS", `{"format": 1, "rev`)
	put(t, f, "reports/d/2026/03/02/r000001/_SUCCESS", "")
	wantFile(t, f, "reports/d.txt", "n\n1\n")

	put(t, f, "reports/d/2026/03/01/r000001/_SUCCESS", "torn")
	f.wantFailure("reports/d.txt", "not a valid manifest")
	put(t, f, "reports/d/2026/03/01/r000005/_SUCCESS", `{"format": 3}`)
	f.wantFailure("reports/d.txt", "newer seqdav")
}

func TestJoinedViewDoesNotSkipAFailure(t *testing.T) {
	f := newFixture(t)
	f.publish("2026/03/01", "n", "1")
	for _, period := range []string{"2026/03/01", "2026/03/02"} {
		check(t, f.catalog.SetStatus(t.Context(), f.partition(period), catalog.Status{State: catalog.Failed, Reason: "out of memory"}))
	}
	wantNames(t, f, "reports/d/2026/03", "01", "01.txt", "02", "02.txt")
	wantFile(t, f, "reports/d/2026/03/01.txt", "n\n1\n")
	f.wantFailure("reports/d/2026/03/02.txt", "out of memory")
	f.wantFailure("reports/d.txt", "out of memory")
	f.publish("2026/03/02", "n", "2")
	wantFile(t, f, "reports/d.txt", "n\n1\n2\n")
}

// Snappy would decode the first of these without complaint, and the second is cut between blocks.
func TestPartIsHeldToItsManifest(t *testing.T) {
	f := newFixture(t)
	f.publish("2026/03/01", "n", "1000")
	const part = "reports/d/2026/03/01/r000001/part-00000.txt.seq"
	stored, err := fs.ReadFile(t.Context(), f, part)
	check(t, err)
	for _, damaged := range []string{strings.Replace(string(stored), "1000", "9000", 1), storetest.Seq(t, "")} {
		put(t, f, part, damaged)
		f.wantFailure("reports/d.txt", part)
	}
	check(t, f.Remove(t.Context(), part))
	f.wantFailure("reports/d.txt", part)
}

func TestReplacedRevisionsAreKeptSevenDays(t *testing.T) {
	f := newFixture(t)
	for range 3 {
		f.publish("2026/03/01", "n", "1")
	}
	put(t, f, "reports/d/2026/03/01/r000004/part-00000.txt.seq", "")
	prune := func(after time.Duration, left ...string) {
		t.Helper()
		check(t, f.catalog.Prune(t.Context(), f.partition("2026/03/01"), f.now.Add(after)))
		wantNames(t, f.Store.Store.Store, "reports/d/2026/03/01", left...)
	}
	prune(6*24*time.Hour, "r000001", "r000002", "r000003")
	prune(7*24*time.Hour, "r000002", "r000003")
	prune(999*24*time.Hour, "r000003")
}

func FuzzManifest(f *testing.F) {
	f.Add(`{"format":1,"revision":1,"columns":[{"name":"n"}],"parts":[{"name":"p","text_size":2}],"output":{"rows":1}}`)
	f.Fuzz(func(t *testing.T, manifest string) {
		s := newFixture(t)
		s.publish("2026/03/02", "m", "2")
		put(t, s, "reports/d/2026/03/01/r000001/_SUCCESS", manifest)
		if text, err := fs.ReadFile(t.Context(), s, "reports/d.txt"); err == nil && int64(len(text)) != storetest.Stat(t, s, "reports/d.txt").Size {
			t.Errorf("%q is not of its listed size", text)
		}
	})
}

func TestCatalogSparesItselfReadingWhatHasNotChanged(t *testing.T) {
	f, cache := newFixture(t), t.TempDir()
	const count = 200
	for i := range count {
		f.publish(fmt.Sprintf("2026/%03d", i), "n", "1")
		check(t, f.SetModTime(t.Context(), fmt.Sprintf("reports/d/2026/%03d", i), time.Now().Add(-time.Hour)))
	}
	listed := 0
	walk := func() []*catalog.Partition {
		listed = 0
		fresh := catalog.New(storetest.Hooked{Store: f.Store.Store.Store, Before: func(op, _ string) error {
			if op == "list" {
				listed++
			}
			return nil
		}}, cache)
		defer fresh.Save("reports/d")
		partitions, err := fresh.Partitions(t.Context(), "reports/d")
		check(t, err)
		return partitions
	}
	walk()
	f.publish("2026/000", "n", "2")
	check(t, f.catalog.SetStatus(t.Context(), f.partition("2026/001"), catalog.Status{State: catalog.Frozen, Reason: "gone"}))
	check(t, f.Remove(t.Context(), "reports/d/2026/002/r000001"))
	if got := walk(); len(got) != count-1 || got[0].Number() != 2 || got[1].State() != catalog.Frozen || listed > count {
		t.Errorf("it found %d partitions, first %+v and %+v, and listed %d folders", len(got), got[0], got[1], listed)
	}
}
