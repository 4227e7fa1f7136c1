package lookup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/fs"
)

const (
	fetchTimeout = 5 * time.Minute
	fetchLimit   = 100 << 20
)

// Fetch replaces a lookup's file with what its command prints, if that is a good table.
func (r Reader) Fetch(ctx context.Context, l *spec.Lookup) error {
	text, err := runCommand(ctx, l.Dir, l.Command, cmp.Or(time.Duration(l.Timeout), fetchTimeout))
	if err != nil {
		return blame(l, err)
	}
	if _, err := r.examine(ctx, l, func(read func(io.Reader) error) error { return read(bytes.NewReader(text)) }); err != nil {
		return blame(l, fmt.Errorf("what its command printed is refused: %w", err))
	}
	if old, err := fs.ReadFile(ctx, r.Store, l.File); err == nil && bytes.Equal(old, text) {
		return nil
	}
	return blame(l, fs.WriteFile(ctx, r.Store, l.File, text))
}

// runCommand leaves the command out of its errors, since it may hold a password.
func runCommand(ctx context.Context, dir string, command []string, timeout time.Duration) ([]byte, error) {
	if len(command) == 1 && runtime.GOOS == "windows" {
		command = []string{"powershell", "-NoProfile", "-NonInteractive", "-Command", command[0]}
	} else if len(command) == 1 {
		command = []string{"sh", "-c", command[0]}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stdout, stderr := &firstBytes{limit: fetchLimit, whenFull: cancel}, &firstBytes{limit: 500, whenFull: func() {}}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, stdout, stderr, time.Second
	switch err := cmd.Run(); {
	case len(stdout.kept) == fetchLimit:
		return nil, fmt.Errorf("its command printed more than the limit of %d MiB", fetchLimit>>20)
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("its command did not end within its timeout of %v", timeout)
	case err != nil:
		return nil, fmt.Errorf("its command failed: %w: %q", err, strings.TrimSpace(string(stderr.kept)))
	}
	return stdout.kept, nil
}

// firstBytes keeps the start of what is written to it.
type firstBytes struct {
	kept     []byte
	limit    int
	whenFull func()
}

func (f *firstBytes) Write(p []byte) (int, error) {
	if f.kept = append(f.kept, p[:min(len(p), f.limit-len(f.kept))]...); len(f.kept) == f.limit {
		f.whenFull()
	}
	return len(p), nil
}
