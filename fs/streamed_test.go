package fs_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/seqdav/seqdav/fs"
)

// streamed returns a file whose streams each end after limit bytes, and a count of them.
func streamed(limit int64) (f fs.File, content []byte, opens *int) {
	content, opens = make([]byte, 12<<20+5), new(int)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return fs.Streamed(fs.Info{Size: int64(len(content))}, func(offset int64) (io.ReadCloser, error) {
		*opens++
		return io.NopCloser(io.LimitReader(bytes.NewReader(content[offset:]), limit)), nil
	}, func() {}), content, opens
}

func TestReadsThatAreNearlyInOrderShareAStream(t *testing.T) {
	f, content, opens := streamed(1 << 30)
	random := rand.New(rand.NewPCG(1, 1))
	read := func(offset int) {
		got := make([]byte, random.IntN(600_000))
		if n, err := f.ReadAt(got, int64(offset)); !bytes.Equal(got[:n], content[offset:min(offset+len(got), len(content))]) || (n < len(got)) != (err != nil) {
			t.Fatalf("%d bytes at %d: got %d, %v", len(got), offset, n, err)
		}
	}
	for offset := 0; offset < len(content); offset += 400_000 {
		read(offset)
		read(max(offset-random.IntN(2<<20), 0))
	}
	if *opens != 1 {
		t.Errorf("%d streams were opened", *opens)
	}
	for range 100 {
		read(random.IntN(len(content)))
	}
}

func TestStreamThatEndsEarly(t *testing.T) {
	f, content, _ := streamed(1_000_000)
	var got bytes.Buffer
	if err := fs.WriteAll(t.Context(), &got, f); err != nil || !bytes.Equal(got.Bytes(), content) {
		t.Errorf("with streams that make progress: got %d bytes, %v", got.Len(), err)
	}
	f, _, _ = streamed(10)
	if _, err := f.ReadAt(make([]byte, 20), 0); !errors.Is(err, fs.ErrUnavailable) || errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestNewStreamThatBreaksOffIsTriedAgain(t *testing.T) {
	limit := int64(0)
	f := fs.Streamed(fs.Info{Size: 3}, func(int64) (io.ReadCloser, error) {
		limit++
		return io.NopCloser(io.LimitReader(bytes.NewReader([]byte("abc")), limit)), nil
	}, func() {})
	var got bytes.Buffer
	if err := fs.WriteAll(t.Context(), &got, f); err != nil || got.String() != "abc" {
		t.Errorf("got %q, %v", got.String(), err)
	}
}
