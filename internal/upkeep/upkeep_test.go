package upkeep_test

import (
	"errors"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/archive"
	"github.com/seqdav/seqdav/fs/storetest"
	"github.com/seqdav/seqdav/internal/upkeep"
)

var check, put, wantFile, wantNames = storetest.Check, storetest.Put, storetest.WantFile, storetest.WantNames

func newKeeper(t *testing.T, rules string) *upkeep.Keeper {
	return &upkeep.Keeper{
		Stored: storetest.Local(t, t.TempDir()), Archive: storetest.Local(t, t.TempDir()),
		Rules: storetest.Rules(t, rules), StateDir: t.TempDir(),
	}
}

func wantArchived(t *testing.T, k *upkeep.Keeper, want int) {
	t.Helper()
	if got, err := k.CopyToArchive(t.Context()); err != nil || got != want {
		t.Fatalf("%d files were archived, want %d: %v", got, want, err)
	}
}

func TestArchivePassesNoDeletionOn(t *testing.T) {
	k := newKeeper(t, `[{path: "**", archive: true}, {path: tmp/**, archive: false}]`)
	for _, name := range []string{"deleted", "grown", "replaced", "tmp/a", "-/index.json"} {
		put(t, k.Stored, name, "one\n")
	}
	wantArchived(t, k, 3)
	wantArchived(t, k, 0)
	check(t, k.Stored.Remove(t.Context(), "deleted"))
	put(t, k.Stored, "grown", "one\ntwo\n")
	put(t, k.Stored, "replaced", "")
	wantArchived(t, k, 2)
	wantNames(t, k.Archive, ".", "-", "deleted", "grown", "replaced")
	wantFile(t, k.Archive, "grown", "one\ntwo\n")

	var kept []string
	check(t, fs.Walk(t.Context(), k.Archive, "-/replaced/**", nil, func(file fs.Info) error {
		wantFile(t, k.Archive, file.Name, "one\n")
		kept = append(kept, path.Base(file.Name))
		return nil
	}))
	if !slices.Equal(kept, []string{"replaced"}) {
		t.Errorf("%q were kept", kept)
	}
}

func TestRestoreToABareMachine(t *testing.T) {
	old := newKeeper(t, `[{path: "**", archive: true}]`)
	for _, name := range []string{"logs/a.log", "logs/b.log", "job/_SUCCESS", "job/part-0"} {
		put(t, old.Stored, name, name)
	}
	check(t, old.SetPinned(t.Context(), []string{"logs"}, true))
	wantArchived(t, old, 4)
	check(t, old.Stored.Rename(t.Context(), "logs/a.log", "logs/renamed.log"))
	wantArchived(t, old, 1)
	put(t, old.Archive, "job/part-0", "bit rot...")

	k := newKeeper(t, `[{path: "**", archive: true}]`)
	k.Archive = old.Archive
	if _, err := k.CopyToArchive(t.Context()); !errors.Is(err, archive.ErrEmptyShare) {
		t.Errorf("got %v", err)
	}
	if _, err := k.Restore(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "job/part-0 is damaged") {
		t.Errorf("got %v", err)
	}
	wantNames(t, k.Stored, "job")
	wantNames(t, k.Stored, "logs", "b.log", "renamed.log")
	if pins, err := k.Pins(); err != nil || !slices.Equal(pins, []string{"logs"}) {
		t.Errorf("the state folder has the pins %q, %v", pins, err)
	}
	wantArchived(t, k, 0)

	put(t, k.Stored, "logs/b.log", "newer")
	if count, err := k.Restore(t.Context(), []string{"logs/*"}); count != 1 || err != nil {
		t.Errorf("got %d, %v", count, err)
	}
	wantFile(t, k.Stored, "logs/a.log", "logs/a.log")
	wantFile(t, k.Stored, "logs/b.log", "newer")
}

func TestOnlyWhatIsSafeExpires(t *testing.T) {
	k := newKeeper(t, `[{path: logs/**, expire_after: 30d}, {path: logs/archived*, archive: true}]`)
	longAgo, counted := time.Now().AddDate(0, 0, -31), map[string]aggregator.CountedLog{}
	for name, adjust := range map[string]func(*aggregator.CountedLog){
		"expires":           func(*aggregator.CountedLog) {},
		"archived-bad-rows": func(log *aggregator.CountedLog) { log.BadRows = 1 },
		"archived-lost":     func(*aggregator.CountedLog) {},
		"bad-rows":          func(log *aggregator.CountedLog) { log.BadRows = 1 },
		"changed":           func(log *aggregator.CountedLog) { log.Version = "earlier" },
		"hides":             func(*aggregator.CountedLog) {},
		"recent-rows":       func(log *aggregator.CountedLog) { log.Until = time.Now() },
		"uncounted":         func(log *aggregator.CountedLog) { *log = aggregator.CountedLog{} },
	} {
		put(t, k.Stored, "logs/"+name, "row\n")
		check(t, k.Stored.SetModTime(t.Context(), "logs/"+name, longAgo))
		log := aggregator.CountedLog{Version: storetest.Stat(t, k.Stored, "logs/"+name).Version, Until: longAgo}
		adjust(&log)
		counted["logs/"+name] = log
	}
	put(t, k.Stored, "logs/hides.gz", storetest.Gzip(t, ""))
	wantArchived(t, k, 2)
	put(t, k.Archive, "logs/archived-lost", "rot\n")
	if done, err := k.Tidy(t.Context(), func(name string) (aggregator.CountedLog, bool) { return counted[name], true }); err != nil || done != (upkeep.Done{Expired: 2}) {
		t.Errorf("got %+v, %v", done, err)
	}
	wantNames(t, k.Stored, "logs", "archived-lost", "bad-rows", "changed", "hides", "hides.gz", "recent-rows", "uncounted")
}

func TestLinkDoesNotBecomeASecondLog(t *testing.T) {
	k, dir := newKeeper(t, `[{path: "*.log", archive: true, pack_after: 1ns}]`), t.TempDir()
	k.Stored = storetest.Local(t, dir)
	put(t, k.Stored, "today.log", "row\n")
	put(t, k.Stored, "elsewhere", "row\n")
	check(t, errors.Join(os.Symlink("today.log", dir+"/current.log"), os.Symlink("elsewhere", dir+"/other.log")))
	if done, err := k.Tidy(t.Context(), nil); err != nil || done != (upkeep.Done{Archived: 2}) {
		t.Errorf("got %+v, %v", done, err)
	}
	wantNames(t, k.Archive, ".", "-", "other.log", "today.log")
}

func TestOldFilesArePacked(t *testing.T) {
	k := newKeeper(t, `[{path: "**", pack_after: 7d}, {path: raw/**, views: false}]`)
	for _, name := range []string{"logs/old", "logs/old.gz", "raw/old", "reports/_rejects/old.tsv"} {
		put(t, k.Stored, name, "row\n")
		check(t, k.Stored.SetModTime(t.Context(), name, time.Now().AddDate(0, 0, -8)))
	}
	put(t, k.Stored, "logs/new", "row\n")
	if done, err := k.Tidy(t.Context(), nil); err != nil || done != (upkeep.Done{Packed: 1}) {
		t.Errorf("got %+v, %v", done, err)
	}
	wantNames(t, k.Stored, "logs", "new", "old.gz", "old.seq")

	k.IsLog = func(string) bool { return true }
	put(t, k.Stored, "logs/old", "another row\n")
	check(t, k.Stored.SetModTime(t.Context(), "logs/old", time.Now().AddDate(0, 0, -8)))
	done, err := k.Tidy(t.Context(), nil)
	if logs, _ := k.Stored.List(t.Context(), "logs"); err != nil || done.Packed != 1 || len(logs) != 4 || !strings.HasPrefix(logs[1].Name, "old-2") {
		t.Errorf("got %+v, %v, with %v", done, err, logs)
	}
}

func TestUsersStayPrivateThroughTheArchive(t *testing.T) {
	k, archiveDir := newKeeper(t, `[{path: "**", archive: true}]`), t.TempDir()
	k.Archive = storetest.Local(t, archiveDir)
	check(t, auth.OpenUsers(k.StateDir).Update(func(r *auth.Roster) error {
		_, err := r.Add("alice")
		return err
	}))
	wantArchived(t, k, 0)
	k.StateDir = t.TempDir()
	_, err := k.Restore(t.Context(), nil)
	check(t, err)
	if roster, err := auth.OpenUsers(k.StateDir).Now(); err != nil || roster.Users["alice"] == nil {
		t.Errorf("got %+v, %v", roster, err)
	}
	for _, dir := range []string{k.StateDir, path.Join(archiveDir, archive.StateDir)} {
		if info, err := os.Stat(path.Join(dir, auth.UsersFile)); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("in %s: %v, %v", dir, info, err)
		}
	}
}
