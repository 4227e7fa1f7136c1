//go:build unix

package integration

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"go.etcd.io/bbolt"
)

func TestKeptSamplesAreWhole(t *testing.T) {
	kept, err := os.ReadDir(keptSamples)
	check(t, err)
	for _, entry := range kept {
		t.Run(entry.Name(), func(t *testing.T) { copySample(t, entry.Name()).checkWhole() })
	}
}

// TestNewSampleIsWhole also keeps its sample, if SEQDAV_KEEP_SAMPLE gives that a name.
func TestNewSampleIsWhole(t *testing.T) {
	s := writeSample(t)
	for name, content := range s.files(".") {
		if strings.Contains(content, s.dir) {
			t.Errorf("%s holds a path of the machine that wrote it", name)
		}
	}
	if name := os.Getenv("SEQDAV_KEEP_SAMPLE"); name != "" {
		check(t, os.CopyFS(filepath.Join(keptSamples, name), os.DirFS(s.dir)))
	}
	s.checkWhole()
}

func (s *sample) checkWhole() {
	// Without what is stored of the source's columns, its old logs would be quarantined.
	rows, hourly := "2 logs, 5 rows, 1 rejected", "hourly: 0 written, 2 unchanged, 1 held\n"
	if _, err := os.Stat(s.path("share/reports/_sources/ad/ledger")); err != nil { // format 1 kept no rows of a log that is gone
		rows, hourly = "2 logs, 4 rows, 1 rejected", "hourly: 0 written, 1 unchanged, 1 frozen, 1 held\n"
	}
	revisions := func() map[string]string {
		files := s.files("share/reports")
		maps.DeleteFunc(files, func(name, _ string) bool { return !strings.Contains(name, "/r00000") })
		return files
	}
	before := revisions()
	wantAll(s.t, s.must("run"), rows, hourly, "daily: 0 written, 0 unchanged, 1 incomplete\n", "statement: 0 written, 0 unchanged, 1 incomplete\n")
	if !maps.Equal(before, revisions()) {
		s.t.Error("the first run changed a revision")
	}
	s.checkArchive()
	s.must("cache", "unpin", "logs/*.log")

	s.editDatabase("locks", func(lock []byte) []byte { // or it would have run out
		return regexp.MustCompile(`"expires":"\d+`).ReplaceAll(lock, fmt.Appendf(nil, `"expires":"%d`, time.Now().Year()+4))
	})
	server := s.serve()
	s.checkTexts(server)
	wantAll(s.t, string(server.get(s.t, "-/api/v1/jobs")), `"datasets":["daily"],"state":"succeeded"`)
	wantAll(s.t, string(server.do(s.t, http.StatusMultiStatus, "PROPFIND", "notes.txt", "", "Depth", "0")), ">blue<", "the front desk")
	server.do(s.t, http.StatusLocked, http.MethodPut, "notes.txt", "")

	server.user, server.password = "adserver", readText(s.t, s.dir, "token")
	server.do(s.t, http.StatusForbidden, http.MethodGet, "notes.txt", "")
	server.do(s.t, http.StatusCreated, http.MethodPut, "logs/new.log", "")
}

func (s *sample) checkTexts(server *process) {
	for name, want := range map[string]string{
		"logs/packed.log":                        packedLog,
		"reports/_retracted/000001/logs/bad.log": badLog,
		"reports/daily.txt":                      "period\tname\tcost\n2026-03-02 00:00:00\tAcme\t18.5\n2026-03-02 00:00:00\tBolt\t9\n",
		"reports/hourly.txt": "period\tid\tcost\n2026-03-02 04:00:00\t1\t11\n2026-03-02 05:00:00\t1\t7.5\n" +
			"2026-03-02 05:00:00\t2\t3\n2026-03-02 06:00:00\t2\t6\n",
	} {
		if got := string(server.get(s.t, name)); got != want {
			s.t.Errorf("%s is %q, and not %q", name, got, want)
		}
	}
	book, err := excelize.OpenReader(bytes.NewReader(server.get(s.t, "reports/workbooks/statement/2026/03/statement.xlsx")))
	check(s.t, err)
	defer book.Close()
	if rows, err := book.GetRows("Costs"); fmt.Sprint(rows) != "[[name cost] [Acme 18.5] [Bolt 9]]" {
		s.t.Errorf("the workbook has %q, %v", rows, err)
	}
}

// checkArchive restores to a bare machine.
func (s *sample) checkArchive() {
	bare := newSample(s.t)
	check(s.t, os.CopyFS(bare.path("archive"), os.DirFS(s.path("archive"))))
	bare.write("seqdav.yaml", readText(s.t, s.dir, "seqdav.yaml"))
	bare.must("restore")
	if got, want := bare.files("share/logs"), s.files("share/logs"); !maps.Equal(got, want) {
		s.t.Errorf("restored %q, and not %q", got, want)
	}
	wantAll(s.t, bare.must("token", "list"), "adserver\tweb1")
}

// Each step here would shrink or change a published figure, if format 1 were taken for less than it says.
func TestUpgradeFromFormat1(t *testing.T) {
	s := copySample(t, firstSample)
	want := func(hours string, args ...string) string {
		t.Helper()
		said, _ := s.command(args...).CombinedOutput()
		text := output(t, seqdav(t, "cat", s.path("share/reports/hourly.txt")))
		if got := strings.NewReplacer("period\tid\tcost\n", "", "2026-03-02 ", "", ":00:00", "", "\t", " ", "\n", "|").Replace(string(text)); got != hours {
			t.Fatalf("after %q the hours are %s, and not %s. It said\n%s", args, got, hours, said)
		}
		return string(said)
	}
	// Before the first run, a log is rotated and grows, and rows come for the frozen and the held hour.
	s.write("share/logs/packed.log.1", packedLog+"\r\n2026-03-02 05:40:00\t2\t10\r\n")
	check(t, os.Remove(s.path("share/logs/packed.log.seq")))
	s.write("share/logs/late.log", "2026-03-02 04:30:00\t1\t1\n")
	wantAll(t, want("04 1 11|05 1 7.5|05 2 13|06 2 6|", "run"), "04 is frozen: logs/gone.log gave it 1 rows")
	want("04 1 11|05 1 7.5|05 2 13|06 2 106|", "release", "hourly/2026/03/02/06")

	retracted := copySample(t, firstSample)
	retracted.must("retract", "logs/gone.log")
	if got := string(output(t, seqdav(t, "cat", retracted.path("share/reports/daily.txt")))); !strings.Contains(got, "Acme\t7.5\n") {
		t.Errorf("without the log that was gone, the day is %s", got)
	}

	s.must("restore", "logs/gone.log")
	want("04 1 12|05 1 7.5|05 2 13|06 2 106|", "run")
	check(t, errors.Join(os.Remove(s.path("share/logs/gone.log")), os.Remove(s.path("share/logs/plain.log"))))
	wantAll(t, s.must("run"), "hourly: 0 written, 3 unchanged\n", "daily: 0 written, 1 unchanged\n")
}

// A use is a command or a request. It returns what the user is told, and whether that is a refusal.
type use func(*sample) (said string, refused bool)

func commandLine(line string) use {
	return func(s *sample) (string, bool) {
		said, err := s.command(strings.Fields(line)...).CombinedOutput()
		return line + ": " + string(said), err != nil
	}
}

// servedFailure is the reply to a request, once the server's first job has ended.
func servedFailure(method, name string, headers ...string) use {
	return func(s *sample) (string, bool) {
		server := s.serve()
		defer server.kill()
		s.waitForJobs(server)
		status, said, err := server.try(method, name, "", headers...)
		check(s.t, err)
		return fmt.Sprintf("%s %s: %s", method, name, said), status >= http.StatusBadRequest || bytes.Contains(said, []byte(`"state":"failed"`))
	}
}

func TestNewerFormatsAreRefusedAndLeftAlone(t *testing.T) {
	const hour = "reports/hourly/2026/03/02/"
	var (
		run      = commandLine("run")
		rebuild  = commandLine("run --from 2026-03-02 --to 2026-03-03 --rebuild --accept-loss")
		retract  = commandLine("retract logs/plain.log")
		starting = commandLine("serve --listen 127.0.0.1:0")
		job      = servedFailure(http.MethodGet, "-/api/v1/jobs")
	)
	for _, c := range []struct {
		newer, untouched string
		uses             []use
	}{
		{"share/" + hour + "05/r000002/_SUCCESS", "share/reports/hourly", []use{
			run, rebuild, retract, commandLine("rollback " + hour + "05"), commandLine("release " + hour + "06"),
			servedFailure(http.MethodGet, "reports/hourly.txt"),
		}},
		{"share/reports/daily/2026/03/02/_STATUS", "share/reports/daily", []use{rebuild, job}},
		{"share/reports/workbooks/statement/2026/03/r000002/_SUCCESS", "share/reports/workbooks", []use{rebuild, job}},
		{"share/reports/_retracted/000001.json", "share", []use{rebuild, retract, job}},
		{"share/reports/_sources/ad.json", "share", []use{rebuild, retract, job}},
		{"share/logs/packed.log.seq", "share/logs", []use{
			run, servedFailure(http.MethodGet, "logs/packed.log"), servedFailure(http.MethodPatch, "logs/packed.log", "X-Update-Range", "append"),
		}},
		{"share/reports/_sources/ad/ledger", "share", []use{rebuild, retract, job}},
		{"state/marks.json", "share", []use{run, starting}},
		{"archive/-/index.json", "archive", []use{run, commandLine("archive"), commandLine("restore"), job}},
		{"state/users.json", "state/users.json", []use{starting, commandLine("user remove alice"), commandLine("token add alice other")}},
		{"state/webdav.db", "state/webdav.db", []use{starting}},
		{"state/jobs/freshness.json", "state/jobs", []use{starting}},
		{"state/pins.json", "state/pins.json", []use{commandLine("cache pin notes.txt"), commandLine("cache prefetch notes.txt")}},
	} {
		t.Run(path.Base(path.Dir(c.newer))+" "+path.Base(c.newer), func(t *testing.T) {
			t.Parallel()
			s := copySample(t, newestSample)
			s.makeNewer(c.newer)
			before := s.files(c.untouched)
			for _, use := range c.uses {
				said, refused := use(s)
				if !refused || !strings.Contains(said, "needs a newer seqdav") {
					t.Errorf("not clearly refused: %s", said)
				}
				if !maps.Equal(before, s.files(c.untouched)) {
					t.Fatalf("%s was changed by %s", c.untouched, said)
				}
			}
		})
	}
}

// A damaged log may be replaced, and one that is only newer must not be taken for that.
func TestNewerPackedLogIsNotReplaced(t *testing.T) {
	s := copySample(t, firstSample)
	s.makeNewer("share/logs/packed.log.seq")
	newer, server := readText(t, s.path("share/logs/packed.log.seq")), s.serve()
	server.do(t, http.StatusConflict, http.MethodPut, "logs/packed.log", "other\n")
	server.do(t, http.StatusConflict, http.MethodPut, "logs/packed.log.seq", "")

	s.write("share/logs/packed.log", packedLog)
	if said, err := seqdav(t, "pack", s.path("share/logs/packed.log")).CombinedOutput(); err == nil {
		t.Errorf("packed over it: %s", said)
	}
	if readText(t, s.path("share/logs/packed.log.seq")) != newer {
		t.Error("it was changed")
	}
}

var formatNumber = regexp.MustCompile(`("format": ?|, format: |seqdav\.pack\.format\x01)[12]`)

// makeNewer fails unless the file says which format it has, and makes that 9.
func (s *sample) makeNewer(name string) {
	before := readText(s.t, s.path(name))
	if path.Ext(name) == ".db" {
		s.editDatabase("meta", func(format []byte) []byte { return bytes.ReplaceAll(format, []byte("1"), []byte("9")) })
	} else {
		s.write(name, formatNumber.ReplaceAllString(before, "${1}9"))
	}
	if readText(s.t, s.path(name)) == before {
		s.t.Fatalf("%s has no format version", name)
	}
}

// editDatabase replaces each value in a bucket of webdav.db.
func (s *sample) editDatabase(bucket string, edit func([]byte) []byte) {
	db, err := bbolt.Open(s.path("state/webdav.db"), 0o600, nil)
	check(s.t, err)
	defer db.Close()
	check(s.t, db.Update(func(tx *bbolt.Tx) error {
		edited, b := map[string][]byte{}, tx.Bucket([]byte(bucket))
		err := b.ForEach(func(key, value []byte) error {
			edited[string(key)] = edit(value)
			return nil
		})
		for key, value := range edited {
			check(s.t, b.Put([]byte(key), value))
		}
		return err
	}))
}
