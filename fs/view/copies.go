package view

import (
	"io"
	"math"
	"os"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// leastCopied is the stored size below which a file is decoded again sooner than it is copied.
const leastCopied = 256 << 10

// copies keeps the text of files that are slow to decode, so that sizing one and sending it take one
// pass, and a range in a stream takes none. It is only a cache: whatever fails, the text is decoded again.
type copies struct {
	dir    string
	budget int64

	mu   sync.Mutex
	used int64                             // by those that are being written too
	kept *simplelru.LRU[string, *textCopy] // by the version of the text
}

// KeepCopies lets the Store keep so many bytes of text in dir, which it empties. Call it before any other method.
func (s *Store) KeepCopies(dir string, budget int64) {
	_ = os.RemoveAll(dir) // what an earlier process left
	s.copies = &copies{dir: dir, budget: budget}
	s.copies.kept, _ = simplelru.NewLRU(math.MaxInt, func(_ string, old *textCopy) { old.remove() })
}

// A textCopy is a Writer that never fails.
type textCopy struct {
	of   *copies
	file *os.File // nil once it has been given up
	size int64
}

func (c *copies) begin() *textCopy {
	_ = os.MkdirAll(c.dir, 0o700) // each time, since the cache may be deleted
	file, _ := os.CreateTemp(c.dir, "")
	return &textCopy{of: c, file: file}
}

func (k *textCopy) Write(text []byte) (int, error) {
	if k.file == nil {
		return len(text), nil
	}
	if !k.reserve(int64(len(text))) {
		k.end("", false)
	} else if _, err := k.file.Write(text); err != nil {
		k.end("", false)
	}
	return len(text), nil
}

func (k *textCopy) reserve(n int64) bool {
	c := k.of
	c.mu.Lock()
	defer c.mu.Unlock()
	k.size, c.used = k.size+n, c.used+n
	for c.used > c.budget && c.kept.Len() > 0 {
		c.kept.RemoveOldest()
	}
	return c.used <= c.budget
}

// end keeps a copy that is whole, and removes any other.
func (k *textCopy) end(version string, whole bool) {
	if k.file == nil {
		return
	}
	k.of.mu.Lock()
	defer k.of.mu.Unlock()
	if k.file.Close() != nil || !whole {
		k.remove()
		k.file = nil
		return
	}
	k.of.kept.Remove(version)
	k.of.kept.Add(version, k)
}

// remove needs the lock.
func (k *textCopy) remove() {
	k.of.used -= k.size
	_ = os.Remove(k.file.Name())
}

// writeRange reports false, and writes nothing, if there is no copy.
func (c *copies) writeRange(w io.Writer, version string, offset, n int64) (found bool, _ error) {
	c.mu.Lock()
	k, found := c.kept.Get(version)
	c.mu.Unlock()
	if !found {
		return false, nil
	}
	f, err := os.Open(k.file.Name())
	if err != nil {
		return false, nil
	}
	defer f.Close()
	if size, _ := f.Seek(0, io.SeekEnd); size != k.size {
		return false, nil
	}
	if _, err = f.Seek(offset, io.SeekStart); err == nil {
		_, err = io.CopyN(w, f, n) // this form lets a socket take the bytes straight from the file
	}
	return true, err
}
