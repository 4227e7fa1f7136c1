package monitor

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"
)

const (
	// answerLife is how long the stores' answer is used again.
	answerLife = 2 * time.Second
	// answerWait is how long they may take before they count as down.
	answerWait = 3 * time.Second
)

// A readiness is open to anyone. So however often it is asked, it puts one
// question at a time to the stores, and it tells only the log what is wrong.
type readiness struct {
	reach func(context.Context) error

	mu     sync.Mutex
	latest *probe
	isDown bool // as the log last said
}

// A probe is one question to the stores.
type probe struct {
	settled context.Context // ends with the answer, or when that is overdue
	// These are guarded by the readiness.
	ended time.Time
	isUp  bool
}

func (r *readiness) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	p := r.currentProbe()
	<-p.settled.Done()
	r.mu.Lock()
	isUp := p.isUp
	r.mu.Unlock()
	w.Header().Set("Cache-Control", "no-store")
	if !isUp {
		http.Error(w, "a store is not available: the server's log has the cause", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

func (r *readiness) currentProbe() *probe {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p := r.latest; p != nil && (p.ended.IsZero() || time.Since(p.ended) < answerLife) {
		return p
	}
	settled, settle := context.WithTimeout(context.Background(), answerWait)
	p := &probe{settled: settled}
	r.latest = p
	go func() {
		defer settle()
		// The store gets longer than the caller does, so that the log has its own word on the cause.
		ctx, cancel := context.WithTimeout(context.Background(), 10*answerWait)
		defer cancel()
		r.end(p, r.reach(ctx))
	}()
	return p
}

func (r *readiness) end(p *probe, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		err = p.settled.Err()
	}
	switch {
	case err != nil && !r.isDown:
		slog.Error("not ready", "error", err)
	case err == nil && r.isDown:
		slog.Info("ready again")
	}
	p.ended, p.isUp, r.isDown = time.Now(), err == nil, err != nil
}
