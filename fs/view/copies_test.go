package view_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/storetest"
	"github.com/seqdav/seqdav/fs/view"
)

func TestCopiesOfSlowFiles(t *testing.T) {
	stored, dir, random := storetest.Local(t, t.TempDir()), t.TempDir(), rand.New(rand.NewPCG(1, 1))
	texts := map[string]string{}
	for name, lines := range map[string]int{"a": 50_000, "b": 50_000, "large": 150_000} {
		var text strings.Builder
		for range lines {
			fmt.Fprintf(&text, "%019d\n", random.Int64())
		}
		texts[name] = text.String()
		storetest.Put(t, stored, name+".gz", storetest.Gzip(t, text.String()))
	}
	views := view.New(stored, nil, "")
	defer views.Close()
	views.KeepCopies(dir, 1_500_000) // one of the small ones
	read := func(name string, offset int64, wantCopies int) {
		t.Helper()
		f, err := views.Open(t.Context(), name)
		storetest.Check(t, err)
		defer f.Close()
		var got strings.Builder
		storetest.Check(t, f.WriteRange(t.Context(), &got, offset, f.Info().Size-offset))
		if kept, _ := os.ReadDir(dir); got.String() != texts[name][offset:] || len(kept) != wantCopies {
			t.Fatalf("%s from %d: %d bytes and %d copies", name, offset, got.Len(), len(kept))
		}
	}
	_, err := views.Stat(t.Context(), "b")
	storetest.Check(t, err)
	read("b", 600_000, 0) // a listing made none, and one range is not worth one
	read("b", 600_000, 1)
	read("a", 0, 1)

	kept, _ := filepath.Glob(dir + "/*")
	storetest.Check(t, os.Truncate(kept[0], 100))
	read("a", 5, 1)
	read("large", 5, 0)
	storetest.Check(t, os.RemoveAll(dir))
	read("a", 999_999, 1)

	whole := storetest.Gzip(t, texts["a"])
	storetest.Put(t, stored, "a.gz", whole[:len(whole)-1])
	if text, err := fs.ReadFile(t.Context(), views, "a"); err == nil {
		t.Errorf("a cut file gave %d bytes", len(text))
	}
}
