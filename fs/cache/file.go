package cache

import (
	"cmp"
	"context"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/seqdav/seqdav/fs"
)

// maxAhead is how many chunks a sequential reader has fetched before it asks for them.
const maxAhead = 8

type file struct {
	store  *store
	name   string
	info   fs.Info
	reader uint64 // 0 if its reads do not show that the file is wanted

	lifetime   context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup

	fetching sync.Mutex // guards the next two
	remote   fs.File    // nil until it is needed
	next     int64      // the chunk that remote can give without beginning anew

	mu sync.Mutex
	// The chunks from runStart to runEnd have been read in turn, and those before aheadEnd are wanted next.
	runStart, runEnd, aheadEnd int64
	isAhead                    bool
	counted                    map[int64]bool // the chunks that are in the cache's Usage
}

func (f *file) Info() fs.Info { return f.info }

func (f *file) Close() error {
	f.cancel()
	f.background.Wait()
	if f.remote == nil {
		return nil
	}
	return f.remote.Close()
}

func (f *file) id(index int64) chunkID { return chunkID{f.info.Version, index} }

func (f *file) sizeOf(index int64) int64 { return min(chunkSize, f.info.Size-index*chunkSize) }

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if at >= f.info.Size {
			return n, io.EOF
		}
		index := at / chunkSize
		piece := p[n:][:min(int64(len(p)-n), f.sizeOf(index)-at%chunkSize)]
		if err := f.readChunk(index, piece, at%chunkSize); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

func (f *file) readChunk(index int64, p []byte, offset int64) error {
	c, id := f.store.cache, f.id(index)
	f.noteRead(index)
	cached := func() bool {
		if c.await(id); !c.policy.use(id, f.reader) {
			return false
		}
		intact := c.read(id, f.sizeOf(index), p, offset)
		if !intact {
			c.policy.drop(id)
		}
		return intact
	}
	if cached() {
		f.count(index, &c.hits)
		return nil
	}
	f.count(index, &c.misses)
	if err := f.fetch(index); err != nil || cached() {
		return err
	}
	f.fetching.Lock()
	defer f.fetching.Unlock()
	err := f.openRemote()
	if err == nil {
		_, err = f.remote.ReadAt(p, index*chunkSize+offset)
	}
	return err
}

func (f *file) count(index int64, total *atomic.Int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.counted[index] {
		f.counted[index] = true
		total.Add(1)
	}
}

func (f *file) openRemote() error {
	if f.remote != nil {
		return nil
	}
	remote, err := f.store.Store.Open(f.lifetime, f.name)
	if err == nil && remote.Info().Version == f.info.Version {
		f.remote = remote
		return nil
	}
	if err == nil {
		_ = remote.Close()
	} else if !fs.Absent(err) {
		return err
	}
	return &os.PathError{Op: "read", Path: f.name, Err: fs.ErrChanged}
}

// fetch brings in a chunk. If the stream is just short of it, it brings in
// those between too, which other cores are about to ask for.
func (f *file) fetch(index int64) error {
	f.fetching.Lock()
	defer f.fetching.Unlock()
	if f.next == 0 || f.next > index || index-f.next > maxAhead {
		return f.fetchOne(index)
	}
	for between := f.next; between <= index; between++ {
		if err := f.fetchOne(between); err != nil {
			return err
		}
	}
	return nil
}

// fetchOne returns before the chunk is on the disk, so that the network and the disk work side by side.
func (f *file) fetchOne(index int64) error {
	c, id := f.store.cache, f.id(index)
	done := c.claim(id)
	if done == nil {
		return nil
	}
	f.count(index, &c.misses)
	buf := chunkBuffers.Get().(*[chunkSize / pageSize * storedPage]byte)
	pages := pageWriter{buf[:0], id.seed()}
	err := f.openRemote()
	if err == nil {
		err = f.remote.WriteRange(f.lifetime, &pages, index*chunkSize, f.sizeOf(index))
	}
	if err != nil {
		done()
		return err
	}
	f.next = index + 1
	c.writers <- struct{}{}
	f.background.Go(func() {
		pages.endPage()
		c.keep(id, pages.stored)
		chunkBuffers.Put(buf)
		<-c.writers
		done()
	})
	return nil
}

// noteRead fetches further ahead the longer that a reader has gone in order.
func (f *file) noteRead(index int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if index < f.runStart || index > f.runEnd+maxAhead {
		f.runStart, f.runEnd = index, index
	}
	f.runEnd = max(f.runEnd, index)
	// In a small cache, what is fetched too early is evicted before it is read.
	reach := min(f.runEnd-f.runStart-1, maxAhead, f.store.cache.policy.limit/chunkSize/16)
	f.aheadEnd = min(f.runEnd+1+reach, (f.info.Size+chunkSize-1)/chunkSize)
	if reach > 0 && !f.isAhead && !f.store.cache.policy.has(f.id(f.aheadEnd-1)) {
		f.isAhead = true
		f.background.Go(f.fetchAhead)
	}
}

func (f *file) fetchAhead() {
	f.mu.Lock()
	defer f.mu.Unlock()
	// A failure is left for the reader to meet.
	for index, err := f.runEnd+1, error(nil); index < f.aheadEnd && err == nil; index = max(index, f.runEnd) + 1 {
		f.mu.Unlock()
		err = f.fetch(index)
		f.mu.Lock()
	}
	f.isAhead = false
}

const copySize = 256 << 10

var copyBuffers = sync.Pool{New: func() any { return new([copySize]byte) }}

func (f *file) WriteRange(ctx context.Context, w io.Writer, offset, n int64) (err error) {
	if offset+n > f.info.Size {
		return io.ErrUnexpectedEOF
	}
	buf := copyBuffers.Get().(*[copySize]byte)
	defer copyBuffers.Put(buf)
	for end := offset + n; offset < end && err == nil; offset += copySize {
		piece := buf[:min(end-offset, copySize)]
		if _, err = f.ReadAt(piece, offset); err == nil {
			_, err = w.Write(piece)
		}
		err = cmp.Or(err, ctx.Err())
	}
	return err
}
