package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/view"
)

// A waitingAppend is a request whose body has all arrived.
type waitingAppend struct {
	r         *http.Request
	content   io.Reader
	size      int64
	firstLine []byte // as much of it as is in memory
	endsLine  bool

	// The rest is set by whichever request writes it.
	info    fs.Info
	existed bool
	err     error
}

// appendQueues holds the appends that are waiting, by name. The first to get
// through the gate writes them all, so that they share one sync.
type appendQueues struct {
	mu      sync.Mutex
	waiting map[string]*appendBatch
}

type appendBatch struct {
	appends []*waitingAppend
	written chan struct{}
}

// join reports whether a is the first of its batch, and so has to write it.
func (q *appendQueues) join(name string, a *waitingAppend) (batch *appendBatch, first bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if batch = q.waiting[name]; batch == nil {
		batch = &appendBatch{written: make(chan struct{})}
		q.waiting[name] = batch
	}
	batch.appends = append(batch.appends, a)
	return batch, len(batch.appends) == 1
}

// close makes later appends begin another batch.
func (q *appendQueues) close(name string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.waiting, name)
}

func (s *Server) patch(w http.ResponseWriter, r *http.Request, name string) error {
	if !strings.EqualFold(r.Header.Get("X-Update-Range"), "append") || r.Header.Get("Content-Range") != "" {
		return refuse(http.StatusBadRequest, "PATCH needs the header X-Update-Range: append")
	}
	if err := s.mayWrite(r, name, filling(name)); err != nil {
		return err
	}
	if text, rank := view.TextName(name); rank > 0 && (s.Logs.IsLog(name) || onlyDrops(r.Context(), name)) {
		return refuse(http.StatusConflict, "that would spoil a compressed log: append to %s", text)
	}
	body := &spool{server: s, ctx: r.Context(), name: name}
	defer body.close()
	if err := s.receive(body, r); err != nil {
		return err
	}
	content, err := body.open()
	if err != nil {
		return err
	}
	a := &waitingAppend{r: r, content: content, size: body.size, firstLine: body.firstLine(), endsLine: body.last == '\n'}
	if hasConditions(r) || r.Header["If"] != nil {
		// Its conditions must see what came just before it.
		s.writeBatch(name, func() []*waitingAppend { return []*waitingAppend{a} })
	} else if batch, first := s.appends.join(name, a); first {
		s.writeBatch(name, func() []*waitingAppend {
			s.appends.close(name)
			return batch.appends
		})
		close(batch.written)
	} else {
		<-batch.written
	}
	if a.err != nil {
		return a.err
	}
	w.Header()["ETag"] = []string{etag(a.info)}
	return answer(w, writtenStatus(a.existed), nil)
}

// writeBatch waits its turn, and then writes the appends that take returns.
func (s *Server) writeBatch(name string, take func() []*waitingAppend) {
	ctx := context.Background() // one client's leaving must not fail the others
	leave, _ := s.writes.enter(ctx, name)
	defer leave()
	var allowed []*waitingAppend
	for _, a := range take() {
		if a.err = cmp.Or(s.mayWrite(a.r, name, filling(name)), s.checkAppend(a.r, name)); a.err == nil {
			allowed = append(allowed, a)
		}
	}
	// What follows half a line of a log has to see that line in the store.
	for isLog := s.Logs.IsLog(name); len(allowed) > 0; {
		count := len(allowed)
		if half := slices.IndexFunc(allowed, func(a *waitingAppend) bool { return isLog && !a.endsLine }); half >= 0 {
			count = half + 1
		}
		s.writeTogether(ctx, name, isLog, allowed[:count])
		allowed = allowed[count:]
	}
}

func (s *Server) writeTogether(ctx context.Context, name string, isLog bool, appends []*waitingAppend) {
	var lineFeed string
	var info fs.Info
	var existed bool
	var err error
	if isLog {
		lineFeed, err = s.missingLineFeed(ctx, name, appends[0].firstLine)
	}
	contents, size := []io.Reader{strings.NewReader(lineFeed)}, int64(len(lineFeed))
	for _, a := range appends {
		contents, size = append(contents, a.content), size+a.size
	}
	if err == nil {
		info, existed, err = s.appendTo(ctx, name, io.MultiReader(contents...), size)
	}
	for i, a := range appends {
		a.info, a.existed, a.err = info, existed || i > 0, err
	}
}

// missingLineFeed returns one if a log's last row has none, and line is another row.
func (s *Server) missingLineFeed(ctx context.Context, name string, line []byte) (string, error) {
	log, err := s.Tree.Open(fs.Incidental(ctx), name)
	if err != nil {
		return "", nil // the append says why, unless it makes the log
	}
	defer log.Close()
	text, last := io.NewSectionReader(log, 0, log.Info().Size), make([]byte, 1)
	if n, _ := text.ReadAt(last, text.Size()-1); n == 0 || last[0] == '\n' {
		return "", nil
	}
	if needed, err := s.Logs.NeedsLineFeed(ctx, name, text, line); !needed {
		return "", err
	}
	return "\n", nil
}

// checkAppend refuses an append to a joined view that the caller may not read, since it would make a file of that text.
func (s *Server) checkAppend(r *http.Request, name string) error {
	caller := auth.CallerOf(r.Context())
	if !strings.HasSuffix(name, view.JobSuffix) || caller.May(auth.Read|auth.Write, name) {
		return nil
	}
	served, err := find(r.Context(), s.Tree, name)
	if err == nil && served != nil && isJoinedView(name, served) {
		return errForbidden
	}
	return err
}

func (s *Server) appendTo(ctx context.Context, name string, content io.Reader, size int64) (info fs.Info, existed bool, err error) {
	if info, err = s.Stored.Append(ctx, name, content, size); !errors.Is(err, fs.ErrNotExist) {
		return info, true, err
	}
	// The name is free or a view's, whose text is kept.
	// What can fail comes first, since an append that is refused will be sent again.
	if err := s.State.Properties.Remove(name); err != nil {
		return info, false, err
	}
	err = s.inParent(ctx, name, func() (err error) {
		info, err = fs.AppendByRewrite(ctx, s.Tree, name, content, size)
		return err
	})
	if err == nil {
		s.spellings.note(name)
	}
	return info, false, err
}
