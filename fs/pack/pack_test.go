package pack_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/pack"
	"github.com/seqdav/seqdav/fs/storetest"
	"github.com/seqdav/seqdav/fs/view"
)

var check, put, wantFile, wantNames = storetest.Check, storetest.Put, storetest.WantFile, storetest.WantNames

func newShare(t *testing.T) (stored fs.Store, views *view.Store) {
	stored = storetest.Local(t, t.TempDir())
	views = view.New(stored, storetest.Rules(t, `[{path: "*", bom: true, header: [h], crlf: true}]`), "")
	t.Cleanup(views.Close)
	return stored, views
}

func FuzzPackedFileIsServedByteForByte(f *testing.F) {
	for _, text := range []string{"", "\n", "a", "\ufeffa\r\nb\r\n", "a\n\n\r", "\xff\xfea\x00\n\x00"} {
		f.Add(text, uint16(1))
	}
	f.Add(strings.Repeat("x", 40)+"\ny", uint16(60_000))
	f.Fuzz(func(t *testing.T, piece string, times uint16) {
		text := strings.Repeat(piece, int(times))
		stored, views := newShare(t)
		put(t, stored, "a.log", text)
		date := storetest.Stat(t, stored, "a.log").ModTime
		if err := pack.File(t.Context(), stored, "a.log", ""); err == nil {
			wantNames(t, stored, ".", "a.log.seq")
		} else if !errors.Is(err, pack.ErrNotText) && !strings.Contains(err.Error(), "cannot decode") {
			t.Fatal(err)
		}
		if wantFile(t, views, "a.log", text); !storetest.Stat(t, views, "a.log").ModTime.Equal(date) {
			t.Error("the date changed")
		}
	})
}

func TestPackedFileThatIsCutBetweenBlocksFails(t *testing.T) {
	stored, views := newShare(t)
	put(t, stored, "a.log", strings.Repeat("a line\n", 400_000))
	check(t, pack.File(t.Context(), stored, "a.log", "zstd"))
	packed, err := fs.ReadFile(t.Context(), stored, "a.log.seq")
	check(t, err)
	cut := string(packed[:strings.LastIndex(string(packed), "\xff\xff\xff\xff")])
	put(t, stored, "a.log.seq", cut)
	if _, err := views.Open(t.Context(), "a.log"); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("got %v", err)
	}
	for _, layout := range []codecs.Layout{{}, {CRLF: true}, {StoredSeparator: ' '}} {
		for _, file := range []string{string(packed), cut} {
			decoder, err := codecs.NewDecoder("a.log.seq", strings.NewReader(file), int64(len(file)), layout)
			check(t, err)
			_, indexErr := decoder.BuildIndex(t.Context())
			for _, err := range []error{indexErr, decoder.WriteText(t.Context(), io.Discard)} {
				if (err != nil) != (file == cut) {
					t.Errorf("layout %q, cut %t: got %v", layout, file == cut, err)
				}
			}
		}
	}
}

func TestPackNeverReplacesASeqWithLess(t *testing.T) {
	stored, views := newShare(t)
	put(t, stored, "a.log", "1\n2\n")
	check(t, pack.File(t.Context(), stored, "a.log", ""))
	for _, less := range []string{"", "1\n", "1\n3\n4\n"} {
		put(t, stored, "a.log", less)
		if err := pack.File(t.Context(), stored, "a.log", ""); err == nil {
			t.Errorf("%q was packed", less)
		}
	}
	check(t, stored.Remove(t.Context(), "a.log"))
	_, err := fs.AppendByRewrite(t.Context(), views, "a.log", strings.NewReader("3\n"), 2)
	check(t, err)
	check(t, pack.File(t.Context(), stored, "a.log", ""))
	wantFile(t, views, "a.log", "1\n2\n3\n")

	put(t, stored, "job/_SUCCESS", "")
	put(t, stored, "job/part-0", "x\n")
	for _, name := range []string{"a.log.seq", "job/part-0"} {
		if err := pack.File(t.Context(), stored, name, ""); !errors.Is(err, pack.ErrNotText) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAnAppendOrAFailureAtAnyStepLosesNothing(t *testing.T) {
	for step, reached := 1, true; reached; step++ {
		for _, failure := range []error{nil, errors.New("the store is down")} {
			stored, views := newShare(t)
			put(t, stored, "a.log", "1\n")
			operations := 0
			err := pack.File(t.Context(), storetest.Hooked{Store: stored, Before: func(string, string) error {
				if operations++; operations != step {
					return nil
				}
				_, err := stored.Append(t.Context(), "a.log", strings.NewReader("2\n"), 2)
				if errors.Is(err, fs.ErrNotExist) {
					_, err = fs.AppendByRewrite(t.Context(), views, "a.log", strings.NewReader("2\n"), 2)
				}
				return errors.Join(err, failure)
			}}, "a.log", "")
			if reached = operations >= step; reached {
				wantFile(t, views, "a.log", "1\n2\n")
				if err := pack.File(t.Context(), stored, "a.log", ""); !fs.Absent(err) {
					check(t, err)
				}
				wantNames(t, stored, ".", "a.log.seq")
				wantFile(t, views, "a.log", "1\n2\n")
			} else {
				check(t, err)
			}
		}
	}
}
