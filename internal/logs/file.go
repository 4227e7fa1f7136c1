package logs

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
)

const (
	fileSize  = 100 << 20
	filesKept = 10
)

// A file gives way to a new one when it is full, and the oldest is then dropped.
// Several processes may write to it.
type file struct {
	path string

	mu      sync.Mutex
	current *os.File
	size    int64
	isTorn  bool // its last line was cut short, as by a full disk
}

func openFile(path string) (*file, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f := &file{path: path}
	return f, f.open()
}

func (f *file) open() (err error) {
	if f.current, err = os.OpenFile(f.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
		return err
	}
	f.size, err = f.current.Seek(0, io.SeekEnd)
	var last [1]byte
	n, _ := f.current.ReadAt(last[:], f.size-1) // an empty file has none
	f.isTorn = n > 0 && last[0] != '\n'
	return err
}

// Write takes whole lines, and keeps them in one file.
func (f *file) Write(lines []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.size > fileSize || f.current == nil {
		f.rotate()
	}
	if f.isTorn {
		if _, err := f.current.WriteString("\n"); err != nil {
			return 0, err
		}
	}
	n, err := f.current.Write(lines)
	f.size, f.isTorn = f.size+int64(n), n > 0 && lines[n-1] != '\n'
	return n, err
}

// rotate ignores errors, which the next write shows if they matter.
func (f *file) rotate() {
	if f.current != nil {
		_ = f.current.Close()
		// Windows cannot rename a file that someone is reading. The older ones must then stay.
		if os.Rename(f.path, f.numbered(0)) == nil {
			for i := filesKept - 1; i > 0; i-- {
				_ = os.Rename(f.numbered(i-1), f.numbered(i))
			}
		}
	}
	_ = f.open()
}

func (f *file) numbered(i int) string { return fmt.Sprint(f.path, ".", i) }

func (f *file) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.current.Close()
}
