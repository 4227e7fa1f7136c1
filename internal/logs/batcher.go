package logs

import (
	"log/slog"
	"sync"
	"time"
)

const (
	batchSize  = 64 << 10
	batchDelay = 200 * time.Millisecond
)

// A batcher gathers lines, so that a request does not cost a write to the disk.
type batcher struct {
	file *file

	mu        sync.Mutex
	waiting   []byte
	isFailing bool
}

func (b *batcher) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) == 0 {
		time.AfterFunc(batchDelay, b.flush)
	}
	if b.waiting = append(b.waiting, line...); len(b.waiting) >= batchSize {
		b.flushLocked()
	}
	return len(line), nil
}

func (b *batcher) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.flushLocked()
}

func (b *batcher) flushLocked() {
	if len(b.waiting) == 0 {
		return
	}
	_, err := b.file.Write(b.waiting)
	if err != nil && !b.isFailing {
		slog.Error("cannot write to the access log, so entries are lost", "error", err)
	}
	b.waiting, b.isFailing = b.waiting[:0], err != nil
}

func (b *batcher) Close() error {
	b.flush()
	return b.file.Close()
}
