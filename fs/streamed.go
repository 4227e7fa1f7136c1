package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
)

// The last bytes read are kept, because blocks are decoded on all cores and
// so ask for their bytes a little out of order.
const (
	streamPage   = 256 << 10
	streamWindow = 16 * streamPage
)

// A streamed is a File in a store where it is costly to begin reading.
type streamed struct {
	info   Info
	open   func(offset int64) (io.ReadCloser, error)
	closed func()

	mu     sync.Mutex
	stream io.ReadCloser
	pos    int64    // of the stream
	pages  [][]byte // what came just before pos
}

// Streamed returns a File that reads from one stream for as long as it can.
// A stream must give the content that info describes, from offset on, or fail.
func Streamed(info Info, open func(offset int64) (io.ReadCloser, error), closed func()) File {
	return &streamed{info: info, open: open, closed: closed}
}

func (f *streamed) Info() Info { return f.info }

func (f *streamed) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hangUp()
	f.closed()
	return nil
}

func (f *streamed) hangUp() {
	if f.stream != nil {
		_ = f.stream.Close()
		f.stream = nil
	}
}

func (f *streamed) seek(offset int64) {
	if f.pages = nil; offset != f.pos {
		f.hangUp()
		f.pos = offset
	}
}

// streamTries is how many new streams may break off in one page. HDFS fails
// the checksum of a file's last bytes if an append changes it while they are sent.
const streamTries = 5

// fill reads the next bytes. A stream that has been idle may have been cut off, so it gets a successor.
func (f *streamed) fill(p []byte) (err error) {
	for tries, n := 0, 0; tries == 0 || n > 0 && tries < streamTries; f.hangUp() {
		if f.stream == nil {
			if f.stream, err = f.open(f.pos); err != nil {
				f.stream = nil
				return err
			}
			tries++
		}
		if n, err = io.ReadFull(f.stream, p); err == nil {
			f.pos += int64(len(p))
			return nil
		}
	}
	if errors.Is(err, ErrUnavailable) {
		return err
	}
	// An early end must not pass for the end of the file.
	return fmt.Errorf("read %s: %w: %s", f.info.Name, ErrUnavailable, err.Error())
}

func (f *streamed) ReadAt(p []byte, offset int64) (n int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if at >= f.info.Size {
			return n, io.EOF
		}
		if page := f.kept(at); page != nil {
			n += copy(p[n:], page)
			continue
		}
		if at < f.pos || at > f.pos+streamWindow || f.stream == nil {
			f.seek(at)
		}
		var page []byte
		if len(f.pages)*streamPage >= streamWindow {
			page, f.pages = f.pages[0], f.pages[1:]
		}
		page = append(page[:0], make([]byte, min(streamPage, f.info.Size-f.pos))...)
		if err := f.fill(page); err != nil {
			return n, err
		}
		f.pages = append(f.pages, page)
	}
	return n, nil
}

// kept returns the rest of the page that has offset, or nil.
func (f *streamed) kept(offset int64) []byte {
	start := f.pos
	for i := len(f.pages) - 1; i >= 0 && offset < start; i-- {
		if start -= int64(len(f.pages[i])); offset >= start {
			return f.pages[i][offset-start:]
		}
	}
	return nil
}

var streamBuffers = sync.Pool{New: func() any { return new([streamPage]byte) }}

func (f *streamed) WriteRange(ctx context.Context, w io.Writer, offset, n int64) (err error) {
	if offset+n > f.info.Size {
		return io.ErrUnexpectedEOF
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	buf := streamBuffers.Get().(*[streamPage]byte)
	defer streamBuffers.Put(buf)
	for f.seek(offset); n > 0 && err == nil; n -= streamPage {
		page := buf[:min(n, streamPage)]
		if err = cmp.Or(ctx.Err(), f.fill(page)); err == nil {
			_, err = w.Write(page)
		}
	}
	return err
}
