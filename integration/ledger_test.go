//go:build unix

package integration

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/storetest"
)

// costRows are a minute apart, and cost 10 each.
func costRows(first, last int) (text string) {
	for minute := first; minute <= last; minute++ {
		text += fmt.Sprintf("2026-03-02 05:%02d:00\t10\n", minute)
	}
	return text
}

// checkLedger rotates a log as one that is shipped is, and runs with another state folder each time.
func checkLedger(t *testing.T, location string, s fs.Store) {
	const text = "root: %s\nrefresh: 1h\nrules: [{path: logs/**, create_parents: true}]" + dailyCost
	server := serveOpenly(t, "--config", configFile(t, text, location))
	want := func(cost int) {
		t.Helper()
		output(t, seqdav(t, "run", "--config", configFile(t, text, location)))
		server.waitForCost(t, cost)
	}
	server.do(t, http.StatusCreated, http.MethodPut, "logs/app.log", strings.TrimSuffix(costRows(1, 10), "\n"))
	want(100)
	server.do(t, http.StatusNoContent, http.MethodPatch, "logs/app.log", costRows(11, 12), "X-Update-Range", "append")
	server.do(t, http.StatusNoContent, http.MethodPut, "logs/app.log", costRows(13, 20))
	server.do(t, http.StatusConflict, http.MethodPut, "logs/app.log", strings.ReplaceAll(costRows(13, 20), "10\n", "99\n"))
	want(200)
	server.do(t, http.StatusCreated, http.MethodPut, "logs/app.log.1.gz", storetest.Gzip(t, costRows(13, 21)))
	server.do(t, http.StatusNoContent, http.MethodPut, "logs/app.log", "")
	want(210)
	check(t, s.Remove(t.Context(), "logs"))
	for late := range 9 { // enough for their segments to be merged
		server.do(t, http.StatusCreated, http.MethodPut, fmt.Sprintf("logs/late-%d.log", late), costRows(30+late, 30+late))
		want(220 + 10*late)
	}
	if segments, err := s.List(t.Context(), "reports/_sources/ad/segments"); err != nil || len(segments) > 8 {
		t.Errorf("there are %d segments, %v", len(segments), err)
	}
	wantAll(t, string(output(t, seqdav(t, "query", "--config", configFile(t, text, location), "select count(*) as n from ad"))), "n\n30\n")
}

func TestLedgerInAFolder(t *testing.T) {
	root := t.TempDir()
	checkLedger(t, root, storetest.Local(t, root))
}

func TestEmptyMountPointIsNotAnEmptyShare(t *testing.T) {
	home, archive := t.TempDir(), t.TempDir()
	root, disk := filepath.Join(home, "share"), filepath.Join(home, "disk")
	config := configFile(t, "root: %s\narchive: {root: %s}\nrules: [{path: '**', archive: true, create_parents: true}]"+dailyCost, root, archive)
	appendFile(t, root+"/logs/a.log", costRows(1, 1))
	output(t, seqdav(t, "run", "--config", config))
	unmount := func() {
		check(t, os.RemoveAll(disk))
		check(t, os.Rename(root, disk))
		check(t, os.Mkdir(root, 0o700))
	}
	unmount()
	server := serveOpenly(t, "--config", config)
	server.do(t, http.StatusServiceUnavailable, http.MethodPut, "logs/b.log", costRows(2, 2))
	server.do(t, http.StatusServiceUnavailable, "PROPFIND", "", "", "Depth", "1")
	server.do(t, http.StatusServiceUnavailable, http.MethodGet, "-/ready", "")
	for _, command := range []string{"run", "archive", "check"} {
		if said, err := seqdav(t, command, "--config", config).CombinedOutput(); err == nil || !strings.Contains(string(said), "seqdav mark") {
			t.Errorf("%s: %v: %s", command, err, said)
		}
	}
	check(t, os.Remove(root)) // which fails unless it is empty
	check(t, os.Rename(disk, root))
	server.do(t, http.StatusCreated, http.MethodPut, "logs/b.log", costRows(2, 2))
	check(t, server.stop())
	output(t, seqdav(t, "run", "--config", config))

	unmount()
	output(t, seqdav(t, "restore", "--config", config))
	wantAll(t, string(output(t, seqdav(t, "run", "--config", config))), "2 logs, 2 rows", "0 written, 1 unchanged")
	unmount()
	output(t, seqdav(t, "mark", "--config", config))
	serveOpenly(t, "--config", config).do(t, http.StatusCreated, http.MethodPut, "logs/c.log", costRows(3, 3))
}

func TestSegmentsTakeTheRightToAll(t *testing.T) {
	config, root := writeConfig(t, "")
	appendFile(t, root+"/logs/a.log", costRows(1, 1))
	output(t, seqdav(t, "run", "--config", config))
	output(t, seqdav(t, "user", "add", "analyst", "--allow", "read=reports", "--allow", "write=own", "--no-password", "--config", config))
	token := output(t, seqdav(t, "token", "add", "analyst", "qlik", "--config", config))
	server := start(t, "Serving", "serve", "--config", config)
	server.user, server.password = "analyst", strings.TrimSpace(string(token))
	server.waitForCost(t, 10)
	segments, err := filepath.Glob(root + "/reports/_sources/ad/segments/*")
	if err != nil || len(segments) != 1 {
		t.Fatalf("the segments are %q, %v", segments, err)
	}
	for _, name := range []string{strings.TrimPrefix(segments[0], root+"/"), "reports/_sources/ad/ledger", "REPORTS/_SOURCES/ad/ledger"} {
		server.do(t, http.StatusForbidden, http.MethodGet, name, "")
	}
	check(t, os.Mkdir(root+"/own", 0o700))
	for _, name := range []string{"reports", "reports/_sources", "reports/_sources/ad/segments", "reports/_definitions"} {
		server.do(t, http.StatusForbidden, "COPY", name, "", "Destination", "/own/copy")
	}
}
