//go:build unix

package integration

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// unpackRelease builds an archive, and returns the folder that it unpacks to.
func unpackRelease(t *testing.T, system, suffix string, unpack ...string) string {
	dir, name := t.TempDir(), "seqdav-test-"+system+"-amd64"
	t.Setenv("DIST", dir)
	t.Setenv("VERSION", "test")
	output(t, exec.Command("../packaging/release.sh", system))
	for _, args := range [][]string{{"sha256sum", "-c", "seqdav-test.sha256"}, append(unpack, name+suffix)} {
		cmd := exec.Command(tool(t, args[0]), args[1:]...)
		cmd.Dir = dir
		output(t, cmd)
	}
	wantAll(t, readText(t, dir, name, "licenses/go.duckdb.org/libduckdb", system+"-amd64/LICENSE"), "DuckDB")
	return filepath.Join(dir, name)
}

// wantDemo runs the demo outside the checkout, and holds a report to that of the checkout's own.
func wantDemo(t *testing.T, command ...string) {
	var reports []string
	for _, cmd := range []*exec.Cmd{seqdav(t), exec.Command(command[0], command[1:]...)} {
		cmd.Args, cmd.Dir = append(cmd.Args, "demo", "--state", "state"), t.TempDir()
		server := launch(t, "Serving until", cmd)
		server.user, server.password = "demo", regexp.MustCompile(`password (\w+)`).FindStringSubmatch(server.said)[1]
		server.waitForReadiness(t, http.StatusOK)
		reports = append(reports, string(server.get(t, "reports/hourly.txt")))
	}
	if rows := strings.Count(reports[1], "\n"); rows < 1000 || reports[0] != reports[1] {
		t.Errorf("its %d rows are not the %d of the checkout's", rows, strings.Count(reports[0], "\n"))
	}
}

func TestReleaseForLinux(t *testing.T) {
	onlyIfSlow(t)
	program := unpackRelease(t, "linux", ".tar.gz", "tar", "-xf") + "/seqdav"
	wantAll(t, string(output(t, exec.Command(program, "--version"))), "seqdav version test (")
	wantDemo(t, program)
}

func TestReleaseByGoInstall(t *testing.T) {
	onlyIfSlow(t)
	checkout, err := filepath.Abs("..")
	check(t, err)
	clone, bin := t.TempDir(), t.TempDir()
	output(t, exec.Command("git", "clone", "file://"+checkout, clone))
	t.Setenv("GOBIN", bin)
	output(t, exec.Command("go", "install", "-C", clone, "./cmd/seqdav"))
	wantDemo(t, bin+"/seqdav")
}

// startWine makes a Windows of the test's own, and returns its drive C.
func startWine(t *testing.T) string {
	prefix, server := t.TempDir(), tool(t, "wineserver")
	t.Setenv("WINEPREFIX", prefix)
	t.Setenv("WINEDEBUG", "-all")
	t.Setenv("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=")
	halt := func() { _, _ = exec.Command(server, "--kill").Run(), exec.Command(server, "--wait").Run() }
	t.Cleanup(halt)
	// Wine's daemons would hold a pipe open, so no output is taken. They cannot start a service until the second boot.
	for range 2 {
		halt()
		check(t, exec.Command(server, "--persistent").Run())
		check(t, exec.Command(tool(t, "wineboot")).Run())
	}

	// Wine 8 lacks the library from which Go takes its random numbers.
	gcc := exec.Command(installed(t, "MinGW", "mingw/bin/x86_64-w64-mingw32-gcc"),
		"-shared", "-o", prefix+"/drive_c/windows/system32/bcryptprimitives.dll", "-xc", "-", "-ladvapi32")
	gcc.Stdin = strings.NewReader("#include <windows.h>\n#include <ntsecapi.h>\n" +
		"__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE p, SIZE_T n) { return RtlGenRandom(p, n); }\n")
	output(t, gcc)
	return prefix + "/drive_c"
}

func TestReleaseForWindows(t *testing.T) {
	onlyIfSlow(t)
	wine, unpacked := tool(t, "wine"), unpackRelease(t, "windows", ".zip", "unzip", "-q")
	home := startWine(t) + "/seqdav"
	check(t, os.Rename(unpacked, home))
	t.Run("Demo", func(t *testing.T) { wantDemo(t, wine, home+"/seqdav.exe") })

	// DuckDB starts threads of its own only for a large input.
	t.Run("Threads", func(t *testing.T) {
		const rows = 3_000_000
		check(t, os.MkdirAll(home+"/large/logs", 0o700))
		check(t, os.WriteFile(home+"/large/logs/a.log", []byte(strings.Repeat("2026-03-02 05:00:00\t7\n", rows)), 0o600))
		check(t, os.WriteFile(home+"/large.yaml", []byte("root: large\nstate: large-state\ncores: 2"+dailyCost), 0o600))
		output(t, exec.Command(wine, home+"/seqdav.exe", "run", "--config", `C:\seqdav\large.yaml`))
		wantAll(t, string(output(t, seqdav(t, "cat", home+"/large/reports/daily.txt"))), fmt.Sprintf("\t%d\n", 7*rows))
	})

	t.Run("Service", func(t *testing.T) {
		output(t, exec.Command(wine, "sc", "create", "seqdav", "binPath=", `C:\seqdav\seqdav.exe service --config C:\seqdav\seqdav.yaml`))
		server := &process{url: "http://" + local(freePort()), user: "admin"}
		config := fmt.Sprintf("root: data\nstate: state\ntimezone: Europe/Oslo\nrefresh: 1s\nlisten: %s%s", strings.TrimPrefix(server.url, "http://"), dailyCost)
		check(t, os.WriteFile(home+"/seqdav.yaml", []byte(config), 0o600))
		waitFor := func(state string) {
			eventually(t, "the service says "+state, func() bool {
				return strings.Contains(string(output(t, exec.Command(wine, "sc", "query", "seqdav"))), state)
			})
		}
		// With no data folder it fails, and sc may or may not wait to hear that.
		_ = exec.Command(wine, "sc", "start", "seqdav").Run()
		waitFor("1066") // ERROR_SERVICE_SPECIFIC_ERROR

		check(t, os.MkdirAll(home+"/data/logs", 0o700))
		output(t, exec.Command(wine, "sc", "start", "seqdav"))
		waitFor("RUNNING")
		server.password = strings.TrimSpace(readText(t, home, "state/first-start/admin-password"))
		server.do(t, http.StatusCreated, http.MethodPut, "logs/a.log", "2026-03-02 05:00:00\t7\n")
		server.waitForCost(t, 7)
		output(t, exec.Command(wine, "sc", "stop", "seqdav"))
		waitFor("STOPPED")
		wantAll(t, readText(t, home, "state/log/seqdav.log"), "msg=started", "msg=stopped")
	})
}
