//go:build unix

package integration

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Each folder in keptSamples was made by writeSample, and is never changed: every later seqdav must open it.
const keptSamples, firstSample, newestSample = "testdata/stored", "1", "2"

const sampleConfig = `root: share
state: state
archive: {root: archive}
rules: [{path: logs/**, archive: true}]
sources:
  ad: {files: logs/*.log, time: ts, columns: {ts: timestamp, id: int, cost: decimal, country: text}}
lookups:
  customers: {file: customers.tsv, key: id}
datasets:
  hourly: {from: ad, every: hour, sql: "select id, sum(cost) as cost from ad group by all order by id"}
  daily: {from: hourly, every: day, sql: "select name, sum(cost) as cost from hourly join customers using (id) group by all order by name"}
workbooks:
  statement: {from: daily, every: month, sheets: [{name: Costs, sql: "select name, cost from daily order by name"}]}
`

const (
	packedLog = "2026-03-02 05:00:00\t1\t7.5\r\n2026-03-02 05:30:00\t2\t3"
	badLog    = "2026-03-02 05:10:00\t1\t1000\n"
)

// A sample is a folder with a config, a share, an archive and a state folder, which hold one of each stored thing.
type sample struct {
	t   *testing.T
	dir string
}

func newSample(t *testing.T) *sample {
	s := &sample{t, t.TempDir()}
	check(t, os.MkdirAll(s.path("share/logs"), 0o700))
	check(t, os.Mkdir(s.path("archive"), 0o700))
	return s
}

func copySample(t *testing.T, name string) *sample {
	s := newSample(t)
	check(t, os.CopyFS(s.dir, os.DirFS(filepath.Join(keptSamples, name))))
	return s
}

func writeSample(t *testing.T) *sample {
	s := newSample(t)
	s.writeReports()
	s.writeState()
	s.must("archive")
	for _, name := range []string{"state/cache", "state/audit", "state/log", "state/first-start", "remote.yaml"} {
		check(t, os.RemoveAll(s.path(name)))
	}
	check(t, filepath.WalkDir(s.dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && isLockFile(entry) {
			err = os.Remove(name)
		}
		return err
	}))
	return s
}

// isLockFile knows the empty files by which processes take turns.
func isLockFile(entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && info.Size() == 0 && strings.HasPrefix(entry.Name(), ".seqdav-") && entry.Name() != ".seqdav-share"
}

// writeReports leaves the hour 04 with no log, 05 without a retracted log, and 06 held.
func (s *sample) writeReports() {
	s.write("seqdav.yaml", strings.Replace(sampleConfig, ", country: text", "", 1))
	s.write("share/customers.tsv", "id\tname\n1\tAcme\n2\tBolt\n")
	s.write("share/logs/gone.log", "2026-03-02 04:00:00\t1\t11\n")
	s.must("run", "hourly")
	s.must("archive")
	check(s.t, os.Remove(s.path("share/logs/gone.log")))

	s.write("seqdav.yaml", sampleConfig)
	const plainLog = "2026-03-02 06:00:00\t2\t6\nnot a row\n"
	s.write("share/logs/plain.log", plainLog)
	s.write("share/logs/bad.log", badLog)
	s.write("share/logs/packed.log", packedLog)
	output(s.t, seqdav(s.t, "pack", s.path("share/logs/packed.log")))
	s.must("run", "hourly")

	s.write("share/logs/plain.log", plainLog+"2026-03-02 06:30:00\t2\t100\n")
	s.must("retract", "logs/bad.log")
	s.must("rollback", "reports/hourly/2026/03/02/06")
}

func (s *sample) writeState() {
	alice := s.command("user", "add", "alice", "--allow", "admin", "--password-stdin")
	alice.Stdin = strings.NewReader("sample")
	output(s.t, alice)
	s.must("user", "add", "adserver", "--allow", "drop=logs", "--no-password")
	s.write("token", strings.TrimSpace(s.must("token", "add", "adserver", "web1")))
	s.must("cache", "pin", "logs/*.log")

	server := s.serve()
	server.do(s.t, http.StatusCreated, http.MethodPut, "notes.txt", "notes\n")
	server.do(s.t, http.StatusMultiStatus, "PROPPATCH", "notes.txt",
		`<propertyupdate xmlns="DAV:"><set><prop><colour xmlns="urn:example">blue</colour></prop></set></propertyupdate>`)
	server.do(s.t, http.StatusOK, "LOCK", "notes.txt",
		`<lockinfo xmlns="DAV:"><lockscope><exclusive/></lockscope><locktype><write/></locktype><owner>the front desk</owner></lockinfo>`)
	server.do(s.t, http.StatusAccepted, http.MethodPost, "-/api/v1/jobs", `{"datasets": ["daily"]}`, "Content-Type", "application/json")
	s.waitForJobs(server)
	check(s.t, server.stop())
	s.must("user", "remove", "admin")
}

func (s *sample) path(name string) string { return filepath.Join(s.dir, name) }

func (s *sample) write(name, content string) {
	check(s.t, os.WriteFile(s.path(name), []byte(content), 0o600))
}

// files returns the content of all that is at or below name.
func (s *sample) files(name string) map[string]string {
	files := map[string]string{}
	check(s.t, fs.WalkDir(os.DirFS(s.dir), name, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !isLockFile(entry) {
			files[name] = readText(s.t, s.path(name))
		}
		return err
	}))
	return files
}

func (s *sample) command(args ...string) *exec.Cmd {
	config := "seqdav.yaml"
	if args[0] == "cache" { // only a share with a remote store has one
		empty := httptest.NewServer(http.NotFoundHandler())
		s.t.Cleanup(empty.Close)
		config = "remote.yaml"
		s.write(config, sampleConfig+fmt.Sprintf("mounts: [{path: remote, root: s3://bucket, s3: {region: none, endpoint: %q}}]", empty.URL))
	}
	return seqdav(s.t, append(args, "--config", s.path(config))...)
}

func (s *sample) must(args ...string) string {
	s.t.Helper()
	return string(output(s.t, s.command(args...)))
}

func (s *sample) serve() *process {
	server := launch(s.t, "Serving", s.command("serve"))
	server.user, server.password = "alice", "sample"
	return server
}

// waitForJobs waits until one that this server was given has ended, and none is left.
func (s *sample) waitForJobs(server *process) {
	ended, waiting := regexp.MustCompile(`seqdav_jobs_total\S+ [1-9]`), regexp.MustCompile(`"state":"(queued|running)"`)
	eventually(s.t, "the jobs have ended", func() bool {
		return ended.Match(server.get(s.t, "-/metrics")) && !waiting.Match(server.get(s.t, "-/api/v1/jobs"))
	})
}
