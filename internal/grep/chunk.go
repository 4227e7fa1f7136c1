package grep

import (
	"bytes"
	"fmt"
	"sync"
)

const (
	chunkSize   = 512 << 10
	longestLine = 256 << 20
)

var spareChunks = sync.Pool{New: func() any { return new([]byte) }}

// A chunker passes on what is written to it in chunks of whole lines, which use must put in spareChunks.
type chunker struct {
	use     func(chunk *[]byte)
	pending *[]byte
}

func (c *chunker) add(text []byte) {
	if c.pending == nil {
		c.pending = spareChunks.Get().(*[]byte)
		*c.pending = (*c.pending)[:0]
	}
	*c.pending = append(*c.pending, text...)
}

func (c *chunker) Write(p []byte) (int, error) {
	end := bytes.LastIndexByte(p, '\n') + 1
	if c.add(p[:end]); end > 0 && len(*c.pending) >= chunkSize {
		c.use(c.pending)
		c.pending = nil
	}
	if c.add(p[end:]); len(*c.pending) > longestLine {
		return 0, fmt.Errorf("a line is longer than the limit of %d MiB", longestLine>>20)
	}
	return len(p), nil
}

// Close passes on the rest, with a line feed if it has none.
func (c *chunker) Close() error {
	if c.pending != nil && len(*c.pending) > 0 {
		*c.pending = append(bytes.TrimSuffix(*c.pending, lineFeed), '\n')
		c.use(c.pending)
	}
	return nil
}
