package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/seqdav/seqdav/aggregator"
)

// A progress is one line on standard error, if that is a terminal.
type progress struct {
	mu       sync.Mutex
	terminal bool
	width    int // of what is showing
	shown    time.Time
}

func newProgress() *progress { return &progress{terminal: term.IsTerminal(int(os.Stderr.Fd()))} }

func (p *progress) showRun(run aggregator.Progress) { p.show(run.Step, run.Done, run.Total) }

// show rubs the line out when a step is done.
func (p *progress) show(step string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.terminal || done < total && time.Since(p.shown) < 50*time.Millisecond {
		return
	}
	p.shown = time.Now()
	line := ""
	if done < total {
		line = fmt.Sprintf("%s: %d of %d", step, done, total)
	}
	fmt.Fprintf(os.Stderr, "%-*s\r", p.width, line)
	p.width = len(line)
}
