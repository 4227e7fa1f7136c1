package logs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seqdav/seqdav/fs/storetest"
)

var check = storetest.Check

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s has %.100q, %v; want %.100q", path, got, err, want)
	}
}

func TestOnlyTheNewestFilesAreKept(t *testing.T) {
	f, err := openFile(filepath.Join(t.TempDir(), "a.log"))
	check(t, err)
	defer f.Close()
	for i := range filesKept + 1 {
		f.size = fileSize + 1
		fmt.Fprintln(f, "entry", i)
	}
	if files, _ := filepath.Glob(f.path + "*"); len(files) != filesKept {
		t.Errorf("got %q", files)
	}
	wantContent(t, f.numbered(filesKept-1), "entry 1\n")
	wantContent(t, f.path, fmt.Sprintln("entry", filesKept))
}

func TestAFileThatCannotBeRenamedCostsNoOlderOne(t *testing.T) {
	f, err := openFile(filepath.Join(t.TempDir(), "a.log"))
	check(t, err)
	defer f.Close()
	check(t, os.WriteFile(f.numbered(1), []byte("older\n"), 0o600))
	check(t, os.Mkdir(f.numbered(0), 0o700))
	f.size = fileSize + 1
	fmt.Fprintln(f, "newer")
	wantContent(t, f.numbered(1), "older\n")
	wantContent(t, f.path, "newer\n")
}

func TestAccessLinesArriveSoonWhenManyAndAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		state, long := t.TempDir(), strings.Repeat("x", batchSize)
		path := filepath.Join(state, "log", "access.log")
		access, err := OpenAccess(state)
		check(t, err)
		fmt.Fprintln(access, "first")
		time.Sleep(time.Second)
		wantContent(t, path, "first\n")
		fmt.Fprintln(access, long)
		wantContent(t, path, "first\n"+long+"\n")
		fmt.Fprintln(access, "last")
		check(t, access.Close())
		wantContent(t, path, "first\n"+long+"\nlast\n")
	})
}

func TestALineThatWasCutDoesNotSpoilTheNext(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.log")
	for range 2 {
		f, err := openFile(path)
		check(t, err)
		for _, text := range []string{"cu", "whole\n", "c"} {
			_, err := fmt.Fprint(f, text)
			check(t, err)
		}
		check(t, f.Close())
	}
	wantContent(t, path, "cu\nwhole\nc\ncu\nwhole\nc")
}
