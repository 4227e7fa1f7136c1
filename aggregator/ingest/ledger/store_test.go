package ledger_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/storetest"
)

func TestCommitWritesOnlyWhatHasChanged(t *testing.T) {
	store, l := storetest.Local(t, t.TempDir()), ledger.New()
	put := func(first, count int) {
		for i := first; i < first+count; i++ {
			l.Files.Put(fmt.Sprint(i), ledger.File{Name: fmt.Sprint(i), Version: rand.Text()})
		}
	}
	commit := func(files int, names ...string) {
		t.Helper()
		storetest.Check(t, l.Commit(t.Context(), store, "d"))
		storetest.WantNames(t, store, "d", names...)
		loaded, err := ledger.Load(t.Context(), store, "d")
		if err != nil || loaded.Files.Len() != files || loaded.Sequence != l.Sequence || *loaded.Files.Get("1") != *l.Files.Get("1") {
			t.Fatalf("got %+v, %v", loaded.Head, err)
		}
		l = loaded
	}
	put(0, 10_000)
	commit(10_000, "ledger")
	put(1, 1)
	l.Files.Delete("0")
	commit(9_999, "ledger", "ledger.changes")
	put(10_000, 5)
	commit(10_004, "ledger", "ledger.changes")
	changes, err := fs.ReadFile(t.Context(), store, "d/ledger.changes")
	if err != nil || len(changes) > 4<<10 {
		t.Fatalf("the changes take %d bytes, %v", len(changes), err)
	}
	put(0, 2_000)
	commit(10_005, "ledger")

	// A kill can leave the changes that a snapshot has taken in.
	storetest.Put(t, store, "d/ledger.changes", string(changes))
	if l, err = ledger.Load(t.Context(), store, "d"); err != nil || l.Files.Get("0") == nil {
		t.Fatalf("old changes were applied: %v", err)
	}
	snapshot, err := fs.ReadFile(t.Context(), store, "d/ledger")
	storetest.Check(t, err)
	snapshot[len(snapshot)/2]++
	storetest.Put(t, store, "d/ledger", string(snapshot))
	for range 2 {
		if _, err := ledger.Load(t.Context(), store, "d"); err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Errorf("got %v", err)
		}
		_ = store.Remove(t.Context(), "d/ledger")
	}
}
