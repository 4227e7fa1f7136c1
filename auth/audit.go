package auth

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
)

const (
	auditSize  = 100 << 20
	auditFiles = 10
)

// An Audit is the log of who changed what and who was refused. Each entry is one
// line of JSON, so no name can forge another. Several processes may write to it.
type Audit struct {
	*slog.Logger
	path string

	mu   sync.Mutex
	file *os.File
	size int64
}

// OpenAudit returns the log in a state folder. The caller must close it.
func OpenAudit(stateDir string) (*Audit, error) {
	a := &Audit{path: filepath.Join(stateDir, "audit", "audit.log")}
	a.Logger = slog.New(slog.NewJSONHandler(a, nil))
	if err := os.MkdirAll(filepath.Dir(a.path), 0o700); err != nil {
		return nil, err
	}
	return a, a.open()
}

func (a *Audit) open() (err error) {
	if a.file, err = os.OpenFile(a.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
		return err
	}
	a.size, err = a.file.Seek(0, io.SeekEnd)
	return err
}

// Write adds an entry. One that cannot be kept goes to the program's own log.
func (a *Audit) Write(entry []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.size > auditSize || a.file == nil {
		a.rotate()
	}
	n, err := a.file.Write(entry)
	if a.size += int64(n); err != nil {
		slog.Error("cannot write to the audit log", "error", err, "entry", string(entry))
	}
	return n, err
}

// rotate ignores errors, which the next write shows if they matter.
func (a *Audit) rotate() {
	if a.file != nil {
		_ = a.file.Close()
		for i := auditFiles - 1; i > 0; i-- {
			_ = os.Rename(a.numbered(i-1), a.numbered(i))
		}
	}
	_ = a.open()
}

func (a *Audit) numbered(i int) string {
	if i == 0 {
		return a.path
	}
	return fmt.Sprint(a.path, ".", i)
}

// Close closes the file.
func (a *Audit) Close() error { return a.file.Close() }
