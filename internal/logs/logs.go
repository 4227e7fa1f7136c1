// Package logs opens the program's own log, the audit log and the access log.
// Each entry is one line with its values quoted, so no name can forge another.
package logs

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
)

// Config is the part of the config file about logs.
type Config struct {
	Level slog.Level `yaml:"level"`
	// Format is text or json.
	Format string `yaml:"format"`
	// File sends the program's own log to the state folder, in place of standard error.
	File   bool `yaml:"file"`
	Access bool `yaml:"access"`
}

// DefaultConfig returns what holds where the config file is silent.
func DefaultConfig() Config { return Config{Format: "text", Access: true} }

// Validate reports a mistake.
func (c Config) Validate() error {
	if c.Format != "text" && c.Format != "json" {
		return errors.New("log: format must be text or json")
	}
	return nil
}

// SetDefault makes slog write the program's own log, for as long as the process lives.
func (c Config) SetDefault(stateDir string) (err error) {
	var out io.Writer = os.Stderr
	if c.File {
		if out, err = openFile(filepath.Join(stateDir, "log", "seqdav.log")); err != nil {
			return err
		}
	}
	opts := &slog.HandlerOptions{Level: c.Level}
	if c.Format == "json" {
		slog.SetDefault(slog.New(slog.NewJSONHandler(out, opts)))
	} else {
		slog.SetDefault(slog.New(slog.NewTextHandler(out, opts)))
	}
	return nil
}

// An Audit is the log of who changed what and who was refused.
type Audit struct {
	*slog.Logger
	io.Closer
}

// OpenAudit returns the one in a state folder. The caller must close it.
func OpenAudit(stateDir string) (Audit, error) {
	f, err := openFile(filepath.Join(stateDir, "audit", "audit.log"))
	return Audit{slog.New(slog.NewJSONHandler(auditFile{f}, nil)), f}, err
}

// An auditFile passes an entry that it cannot keep to the program's own log.
type auditFile struct{ *file }

func (a auditFile) Write(entry []byte) (int, error) {
	n, err := a.file.Write(entry)
	if err != nil {
		slog.Error("cannot write to the audit log", "error", err, "entry", string(entry))
	}
	return n, err
}

// OpenAccess returns the file for a line about each request. The caller must close it.
func OpenAccess(stateDir string) (io.WriteCloser, error) {
	f, err := openFile(filepath.Join(stateDir, "log", "access.log"))
	return &batcher{file: f}, err
}
