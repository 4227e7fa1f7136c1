package columns

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const pendingPrefix = "pending"

// A pendingFile is made on the first Write, and has its path only once it is kept.
type pendingFile struct {
	path string
	lock *flock.Flock
	temp *os.File
	buf  *bufio.Writer
}

// pendingLock is shared by all who have a pendingFile, in any process.
func (c *Cache) pendingLock() *flock.Flock { return flock.New(c.dir + ".lock") }

func (c *Cache) pending(f File, suffix string) *pendingFile {
	return &pendingFile{path: c.path(f, suffix), lock: c.pendingLock()}
}

func (p *pendingFile) Write(data []byte) (n int, err error) {
	if p.temp == nil {
		_ = p.lock.RLock() // where there are no locks, sweepPending gets none either
		if p.temp, err = os.CreateTemp(filepath.Dir(p.path), pendingPrefix); err != nil {
			return 0, err
		}
		p.buf = bufio.NewWriter(p.temp)
	}
	return p.buf.Write(data)
}

func (p *pendingFile) keep() error {
	if p.temp == nil {
		return nil
	}
	if err := errors.Join(p.buf.Flush(), p.temp.Close()); err != nil {
		return err
	}
	return os.Rename(p.temp.Name(), p.path)
}

func (p *pendingFile) discard() {
	if p.temp != nil {
		_ = p.temp.Close()
		_ = os.Remove(p.temp.Name())
	}
	_ = p.lock.Close()
}

// sweepPending removes those of entries that a killed process was writing, unless a live one may be.
func (c *Cache) sweepPending(entries []os.DirEntry) {
	lock := c.pendingLock()
	defer lock.Close()
	if alone, _ := lock.TryLock(); !alone {
		return
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), pendingPrefix) {
			_ = os.Remove(filepath.Join(c.dir, entry.Name()))
		}
	}
}
