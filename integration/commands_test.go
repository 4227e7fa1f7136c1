package integration

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/fs/storetest"
)

// configFile writes a config, in a folder of its own.
func configFile(t testing.TB, format string, args ...any) string {
	file := filepath.Join(t.TempDir(), "seqdav.yaml")
	check(t, os.WriteFile(file, fmt.Appendf(nil, "state: state\n"+format, args...), 0o600))
	return file
}

const dailyCost = `
sources: {ad: {files: logs/**/*.log, time: ts, columns: {ts: timestamp, cost: int}}}
datasets: {daily: {from: ad, every: day, sql: select sum(cost) as cost from ad}}
`

func writeConfig(t *testing.T, extra string) (file, root string) {
	root = t.TempDir()
	check(t, os.Mkdir(filepath.Join(root, "logs"), 0o700))
	return configFile(t, "%s\nroot: %s"+dailyCost, extra, root), root
}

// waitForCost waits until the report of dailyCost has one row, with this cost.
func (p *process) waitForCost(t *testing.T, cost int) {
	t.Helper()
	eventually(t, fmt.Sprint("the cost is ", cost), func() bool {
		reply := p.request(t, http.MethodGet, "reports/daily.txt")
		defer reply.Body.Close()
		text, _ := io.ReadAll(reply.Body)
		return string(text) == fmt.Sprintf("period\tcost\n2026-03-02 00:00:00\t%d\n", cost)
	})
}

func TestServeKeepsReportsFresh(t *testing.T) {
	config, _ := writeConfig(t, "refresh: 50ms")
	server := serveOpenly(t, "--config", config)
	for i := 1; i <= 2; i++ {
		server.do(t, http.StatusCreated, http.MethodPut, fmt.Sprintf("logs/%d.log", i), "2026-03-02 05:00:00\t7\n")
		server.waitForCost(t, 7*i)
	}
	check(t, server.stop())
}

func TestRunBesideServe(t *testing.T) {
	config, root := writeConfig(t, "")
	server := serve(t, root)
	for i := 1; i <= 2; i++ {
		server.do(t, http.StatusCreated, http.MethodPut, fmt.Sprintf("logs/%d.log", i), "2026-03-02 05:00:00\t7\n")
		output(t, seqdav(t, "run", "--config", config))
		if got := string(server.get(t, "reports/daily.txt")); !strings.HasSuffix(got, fmt.Sprintf("\t%d\n", 7*i)) {
			t.Errorf("got %q", got)
		}
	}
}

// beginUpload starts a PUT, and waits until some of it is on disk.
func beginUpload(t *testing.T, server *process, root string) (body *io.PipeWriter, status chan int) {
	r, body := io.Pipe()
	t.Cleanup(func() { _ = body.Close() })
	req, err := http.NewRequest(http.MethodPut, server.url+"/a.log", r)
	check(t, err)
	status = make(chan int, 1)
	go func() {
		defer close(status)
		if reply, err := client.Do(req); err == nil && reply.Body.Close() == nil {
			status <- reply.StatusCode
		}
	}()
	_, err = body.Write(make([]byte, 1<<20))
	check(t, err)
	eventually(t, "the upload has begun", func() bool { return filesIn(t, root) == 1 })
	return body, status
}

func filesIn(t *testing.T, dir string) int {
	entries, err := os.ReadDir(dir)
	check(t, err)
	return len(entries)
}

func TestStopLetsAnUploadFinish(t *testing.T) {
	root := t.TempDir()
	server := serve(t, root)
	body, status := beginUpload(t, server, root)
	stopped := make(chan error)
	go func() { stopped <- server.stop() }()
	eventually(t, "the server stops listening", func() bool { return !listens(server.url) })
	check(t, body.Close())
	if got := <-status; got != http.StatusCreated {
		t.Errorf("got %d", got)
	}
	check(t, <-stopped)
}

func TestStopCutsOffAStalledUpload(t *testing.T) {
	root := t.TempDir()
	server := serve(t, root)
	beginUpload(t, server, root)
	if check(t, server.stop()); filesIn(t, root) != 0 {
		t.Error("something was left")
	}
}

func TestCrashedUploadIsSweptUp(t *testing.T) {
	root := t.TempDir()
	server := serve(t, root)
	beginUpload(t, server, root)
	server.kill()
	if listed := serve(t, root).sizes(t, ""); len(listed) > 0 {
		t.Errorf("got %v", listed)
	}
	eventually(t, "the folder is empty", func() bool { return filesIn(t, root) == 0 })
}

func TestCatAndInfo(t *testing.T) {
	dir := t.TempDir()
	stored := storetest.Local(t, dir)
	storetest.Put(t, stored, "a.log.seq", storetest.Seq(t, "a\n"))
	storetest.Put(t, stored, "job/000000_0", storetest.Seq(t, "b\n"))
	storetest.Put(t, stored, "job/_SUCCESS", "")
	url := serve(t, dir).url
	if got := output(t, seqdav(t, "cat", dir+"/a.log.seq", dir+"/a.log", dir+"/job/", dir+"/job/000000_0", url+"/a.log.seq", url+"/job.txt")); string(got) != "a\na\nb\nb\na\nb\n" {
		t.Errorf("got %q", got)
	}
	info := string(output(t, seqdav(t, "info", dir+"/a.log.seq")))
	for _, want := range []string{"version 6", "io.NullWritable", "io.Text", "block", "snappy", "text size:   2 bytes"} {
		if !strings.Contains(info, want) {
			t.Errorf("no %q in\n%s", want, info)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	config, root := writeConfig(t, "refersh: 1m")
	storetest.Put(t, storetest.Local(t, root), "cut.seq", "SEQ\x06")
	for _, c := range []struct {
		cause string
		args  []string
	}{
		{"line 2: unknown key refersh", []string{"run", "--config", config}},
		{"loopback", []string{"serve", root, "--no-auth", "--state", t.TempDir(), "--listen", "0.0.0.0:0"}},
		{"loopback", []string{"serve", root, "--no-auth", "--state", t.TempDir(), "--listen", ":0"}},
		{"nobody could sign in", []string{"serve", root, "--config", configFile(t, "auth: {digest: false}"), "--listen", ":0"}},
		{"inside the share", []string{"serve", "--config", configFile(t, "root: %s\ntls: {cert: a, key: %[1]s/key}", root)}},
		{"inside the share", []string{"serve", "--config", configFile(t, "root: %s\narchive: {hdfs: {keytab: %[1]s/key}}", root)}},
		{"inside the share", []string{"serve", "--config", configFile(t, "root: %s\nspark: {program: %[1]s/seqdav}", root)}},
		{"needs a password", []string{"serve", root, "--config", configFile(t, "auth: {ldap: {url: 'ldaps://127.0.0.1:1', base: o=a, bind_dn: cn=a}}")}},
		{"one of the commands in seqdav user --help", []string{"user", "remov", "a", "--state", t.TempDir()}},
		{"text or json", []string{"serve", root, "--config", configFile(t, "log: {format: xml}")}},
		{"s3://...@bucket: a location takes no password", []string{"serve", "s3://key:secret@bucket", "--state", t.TempDir()}},
		{"not read, write", []string{"user", "add", "a", "--no-password", "--allow", "raed", "--state", t.TempDir()}},
		{"inside the share", []string{"serve", root, "--state", root + "/state"}},
		{"existing folder", []string{"serve", root + "/none", "--state", t.TempDir()}},
		{"cut.seq: the data is cut short", []string{"cat", root + "/cut.seq"}},
		{"no such file", []string{"info", root + "/none"}},
	} {
		var stderr strings.Builder
		cmd := seqdav(t, c.args...)
		cmd.Stderr = &stderr
		if stdout, err := cmd.Output(); err == nil || len(stdout) > 0 || !strings.Contains(stderr.String(), c.cause) {
			t.Errorf("%q: got %q, %q, %v", c.args, stdout, &stderr, err)
		}
	}
}

func TestGrep(t *testing.T) {
	config, root := writeConfig(t, "")
	stored := storetest.Local(t, root)
	storetest.Put(t, stored, "logs/a.log", "2026-03-02 05:00:00\t7\n2026-03-02 06:00:00\t1\n")
	storetest.Put(t, stored, "logs/a.log.gz", storetest.Gzip(t, "2026-03-02 05:00:00\t7\n"))
	storetest.Put(t, stored, "logs/deep/b.log.seq", storetest.Seq(t, "2026-03-02 05:00:00\t70\n"))
	output(t, seqdav(t, "run", "--config", config))
	storetest.Put(t, stored, "cut.gz", storetest.Gzip(t, "7\n")[:12])
	for _, c := range []struct {
		args, want string
		status     int
	}{
		{`\t7 logs/**/*.log`, "logs/a.log:2026-03-02 05:00:00\t7\nlogs/deep/b.log.seq:2026-03-02 05:00:00\t70\n", 0},
		{"-c 05: logs/deep/b.log", "1\n", 0},
		{"-h 78 reports/daily/*/*/*.txt", "2026-03-02 00:00:00\t78\n", 0},
		{"absent logs/*", "", 1},
		{"7 *.gz", "", 2},
		{"7 none/*", "", 2},
	} {
		cmd := seqdav(t, append([]string{"grep"}, strings.Fields(c.args)...)...)
		cmd.Dir = root
		if got, _ := cmd.Output(); string(got) != c.want || cmd.ProcessState.ExitCode() != c.status {
			t.Errorf("%s: got %q, and the status %d", c.args, got, cmd.ProcessState.ExitCode())
		}
	}
}

func TestRollbackAndRelease(t *testing.T) {
	config, root := writeConfig(t, "")
	server := serve(t, root)
	for _, name := range []string{"logs/a.log", "logs/b.log"} {
		server.do(t, http.StatusCreated, http.MethodPut, name, "2026-03-02 05:00:00\t7\n")
		output(t, seqdav(t, "run", "--config", config))
	}
	output(t, seqdav(t, "rollback", "--config", config, "reports/daily/2026/03/02.txt"))
	server.waitForCost(t, 7)
	output(t, seqdav(t, "release", "--config", config, "reports/daily/2026/03/02.txt"))
	server.waitForCost(t, 14)
}
