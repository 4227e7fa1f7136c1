//go:build unix

package integration

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/fs/storetest"
)

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in\n%.3000s", part, text)
		}
	}
}

func readText(t *testing.T, elements ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(elements...))
	check(t, err)
	return string(content)
}

func (p *process) waitForReadiness(t *testing.T, want int) {
	t.Helper()
	stranger := process{url: p.url}
	eventually(t, fmt.Sprint("readiness is ", want), func() bool {
		status, _, _ := stranger.try(http.MethodGet, "-/ready", "")
		return status == want
	})
}

func TestMetricsLogsAndReadiness(t *testing.T) {
	const password, row = "from the environment", "2026-03-02 05:00:00\t7\n"
	t.Setenv("SEQDAV_ADMIN_PASSWORD", password)
	config, root := writeConfig(t, "refresh: 50ms\nlog: {format: json, file: true}")
	server := start(t, "Serving", "serve", "--config", config)
	server.user, server.password = password, "typed in the wrong box"
	server.do(t, http.StatusUnauthorized, http.MethodDelete, "logs", "")
	server.user, server.password = "admin", password
	server.do(t, http.StatusCreated, http.MethodPut, "logs/a.log", row)
	server.waitForCost(t, 7)
	wantAll(t, string(server.get(t, "-/metrics")), `seqdav_requests_total{method="PUT",status="201"} 1`, fmt.Sprintln("seqdav_received_bytes_total", len(row)),
		`seqdav_store_duration_seconds_count{operation="commit",store="local"}`, `seqdav_dataset_published_timestamp_seconds{dataset="daily"}`)

	server.waitForReadiness(t, http.StatusOK)
	check(t, os.Rename(root, root+"-away"))
	server.waitForReadiness(t, http.StatusServiceUnavailable)
	server.get(t, "-/healthy")
	check(t, os.Rename(root+"-away", root))
	server.waitForReadiness(t, http.StatusOK)

	check(t, server.stop())
	own, access := readText(t, config, "../state/log/seqdav.log"), readText(t, config, "../state/log/access.log")
	wantAll(t, own, `"msg":"started"`, `"msg":"refreshed"`, `"msg":"not ready"`, `"msg":"ready again"`)
	wantAll(t, access, `"user":"admin","address":"127.0.0.1","method":"PUT","path":"/logs/a.log","status":201`, `"user":"","address":"127.0.0.1","method":"DELETE"`)
	if strings.Contains(server.said+own+access, password) {
		t.Error("the password has been told")
	}
}

func TestSecretsFromAFileOrAVariable(t *testing.T) {
	config, root := writeConfig(t, "")
	for _, dir := range []string{root, filepath.Dir(config)} {
		check(t, os.WriteFile(dir+"/password", []byte("saved\r\n"), 0o600))
	}
	t.Setenv("SEQDAV_ADMIN_PASSWORD_FILE", root+"/password")
	wantAll(t, runCheck(t, 1, "--config", config), "inside the share")
	t.Setenv("SEQDAV_ADMIN_PASSWORD_FILE", filepath.Dir(config)+"/password")
	server := start(t, "Serving", "serve", "--config", config)
	server.user, server.password = "admin", "saved"
	server.get(t, "password")

	directory, _ := startLDAP(t, "ldaps")
	config = configFile(t, "root: %s\nauth: {%s}", root, directory)
	wantAll(t, runCheck(t, 0, "--config", config), "Windows cannot sign in")
	t.Setenv("SEQDAV_LDAP_PASSWORD", "wrong")
	wantAll(t, runCheck(t, 1, "--config", config), "Invalid Credentials")
}

func TestRemoteStoresAreWatched(t *testing.T) {
	bucket := startS3(t)
	wantAll(t, runCheck(t, 0, bucket, "--state", t.TempDir()), "ok       the store s3://bucket\n")
	server := serve(t, bucket)
	server.waitForReadiness(t, http.StatusOK)
	server.do(t, http.StatusCreated, http.MethodPut, "a", "text")
	server.get(t, "a")
	server.get(t, "a")
	wantAll(t, string(server.get(t, "-/metrics")), "seqdav_cache_hits_total 1\n", "seqdav_cache_misses_total 1\n",
		`seqdav_store_duration_seconds_count{operation="read",store="s3"} 1`)

	wantAll(t, runCheck(t, 1, "s3://absent", "--state", t.TempDir()), "FAILED   the store s3://absent")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	serve(t, bucket).do(t, http.StatusServiceUnavailable, http.MethodGet, "-/ready", "")
	serve(t, "hdfs://"+local(freePort())).do(t, http.StatusServiceUnavailable, http.MethodGet, "-/ready", "")
}

// runCheck returns what seqdav check prints.
func runCheck(t *testing.T, status int, args ...string) string {
	t.Helper()
	cmd := seqdav(t, append([]string{"check"}, args...)...)
	said, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		t.Errorf("%s: %v\n%s", cmd, cmd.ProcessState, said)
	}
	return string(said)
}

func TestCheckNamesEachFaultAndLeavesNothing(t *testing.T) {
	config, root := writeConfig(t, "")
	if said := runCheck(t, 0, "--config", config); strings.Contains(said, "warning") || filesIn(t, root) != 1 || filesIn(t, filepath.Dir(config)) != 1 {
		t.Errorf("it left something, or said\n%s", said)
	}
	wantAll(t, runCheck(t, 0, "--config", config, "--scan", "0s"), "raise --scan")
	wantAll(t, runCheck(t, 1, "--config", configFile(t, "root: %s\nlisten: nowhere\ntls: {cert: a, key: b}\nmounts: [{path: m, root: none}]", root)),
		"FAILED   the address", "FAILED   the certificate", "ok       the store "+root, "not an existing folder", "3 of the checks failed")
	wantAll(t, runCheck(t, 1, "--config", configFile(t, "root: %s%s", root, strings.Replace(dailyCost, "sum(cost)", "sum(price)", 1))), "FAILED   the engines", "price")
	wantAll(t, runCheck(t, 0, "--config", configFile(t, "root: %s%s", root, strings.Replace(dailyCost, "sum(cost)", "sum(cost * random())", 1))), "warning  daily uses random()")
	wantAll(t, runCheck(t, 1, "--config", configFile(t, "mounts: [{path: /, root: %s, read_only: true}]%s", root, dailyCost)), "FAILED   writing reports")
}

func TestCheckWarnsOfWhatTripsWindows(t *testing.T) {
	config, root := writeConfig(t, "rules: [{path: cut/*, pieces: 45MB}]")
	stored := storetest.Local(t, root)
	for _, name := range []string{"a:b", "line\nbreak", "Nul.txt", "console.txt", "logs/A", "logs/a", "long/" + strings.Repeat("x", 255)} {
		storetest.Put(t, stored, name, "")
	}
	for name, size := range map[string]int64{"fits": 50e6, "large": 50e6 + 1, "huge": 1 << 32, "cut/large": 60e6} {
		storetest.Put(t, stored, name, "")
		check(t, os.Truncate(filepath.Join(root, name), size))
	}
	storetest.Put(t, stored, "view.txt.gz", storetest.Gzip(t, strings.Repeat("x\n", 26e6)))
	storetest.Put(t, stored, "damaged.seq", "SEQ\x06")
	check(t, os.Symlink(".", root+"/circle"))
	said := runCheck(t, 0, "--config", config)
	wantAll(t, said, `"Nul.txt" and 2 more: a name`, `"logs/a": differs`, `xx": a path`, `"large" and 1 more: over Windows'`, `"huge": over the 4 GiB`, `"damaged": cannot be read`)
	if got := strings.Count(said, "warning"); got != 6 {
		t.Errorf("%d warnings in\n%s", got, said)
	}
}

func TestCheckKnowsTheSizeOfAListing(t *testing.T) {
	root, made := t.TempDir(), 0
	server := serve(t, root)
	for _, count := range []int{3600, 4000} {
		for ; made < count; made++ {
			check(t, os.WriteFile(fmt.Sprintf("%s/web1-%05d.log", root, made), nil, 0o600))
		}
		size := len(server.do(t, http.StatusMultiStatus, "PROPFIND", "", "", "Depth", "1", "User-Agent", "Microsoft-WebDAV-MiniRedir/10.0"))
		if isWarned := strings.Contains(runCheck(t, 0, root, "--state", t.TempDir()), "a listing over"); isWarned != (size > 1e6) || isWarned != (count == 4000) {
			t.Errorf("%d names take %d bytes, and the warning is %v", count, size, isWarned)
		}
	}
}

func TestVersionAndCompletion(t *testing.T) {
	if got := output(t, seqdav(t, "--version")); !regexp.MustCompile(`^seqdav version \S+ \(go.*, with DuckDB\)\n$`).Match(got) {
		t.Errorf("got %s", got)
	}
	config, _ := writeConfig(t, "")
	wantAll(t, string(output(t, seqdav(t, "__complete", "run", "--config", config, ""))), "daily\n")
}
