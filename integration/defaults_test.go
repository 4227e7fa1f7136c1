//go:build unix

package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestQueryFailsIfALogIsLeftOut(t *testing.T) {
	config, root := writeConfig(t, "")
	check(t, os.WriteFile(filepath.Join(root, "logs/good.log"), []byte("2026-03-02 05:00:00\t7\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(root, "logs/bad.log"), []byte("not a row\n"), 0o600))
	said, err := seqdav(t, "query", "--config", config, "select sum(cost) as cost from ad").CombinedOutput()
	if wantAll(t, string(said), "cost\n7\n", "logs/bad.log is quarantined"); err == nil {
		t.Error("it succeeded")
	}
}

func TestGrepShowsNoPassword(t *testing.T) {
	root := t.TempDir()
	check(t, os.WriteFile(filepath.Join(root, "a.log"), []byte("line\n"), 0o600))
	location := strings.Replace(serve(t, root).url, "://", "://alice:secret@", 1) + "/a.log"
	said := string(output(t, seqdav(t, "grep", "line", location, location)))
	if wantAll(t, said, "/a.log:line\n"); strings.Contains(said, "secret") {
		t.Errorf("it printed %q", said)
	}
}
