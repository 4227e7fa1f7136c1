package server

import (
	"io"
	"net/http"
	"time"
)

const (
	// DefaultPatience is how long a body may take to bring leastProgress bytes.
	DefaultPatience = 2 * time.Minute
	leastProgress   = 8 << 10
)

// A pacedBody fails when its client pauses or trickles. The server's own delays do not count.
type pacedBody struct {
	io.ReadCloser
	control        *http.ResponseController
	patience, left time.Duration
	progress       int
}

func newPacedBody(w http.ResponseWriter, body io.ReadCloser, patience time.Duration) *pacedBody {
	b := &pacedBody{ReadCloser: body, control: http.NewResponseController(w), patience: patience, left: patience}
	b.setDeadline() // for net/http, which reads a body that we do not
	return b
}

func (b *pacedBody) setDeadline() time.Time {
	now := time.Now()
	_ = b.control.SetReadDeadline(now.Add(b.left)) // it fails if the connection is gone, as the read then will
	return now
}

func (b *pacedBody) Read(p []byte) (int, error) {
	if b.control == nil {
		return b.ReadCloser.Read(p) // past the end, net/http watches the connection, and a deadline would end the request
	}
	began := b.setDeadline()
	n, err := b.ReadCloser.Read(p)
	if b.left, b.progress = b.left-time.Since(began), b.progress+n; b.progress >= leastProgress {
		b.left, b.progress = b.patience, 0
	}
	if err != nil {
		b.control = nil
	}
	return n, err
}
