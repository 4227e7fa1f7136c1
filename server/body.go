package server

import (
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
)

var copyBuffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// receive copies the content of an upload, and tells the client's faults from the store's.
func (s *Server) receive(dst io.Writer, r *http.Request) error {
	sent := &upload{content: r.Body, limit: s.MaxUpload}
	if r.ContentLength > s.MaxUpload {
		return sent.tooLarge()
	}
	content := sent
	switch encoding := strings.ToLower(strings.Join(r.Header["Content-Encoding"], ",")); encoding {
	case "", "identity":
	case "gzip", "x-gzip":
		unzipped, err := gzip.NewReader(sent)
		if err != nil {
			return brokenUpload(err)
		}
		content = &upload{content: unzipped, limit: s.MaxUpload, compressed: sent}
	default:
		return refuse(http.StatusUnsupportedMediaType, "the Content-Encoding %q is not supported, only gzip", encoding)
	}
	buf := copyBuffers.Get().(*[128 << 10]byte)
	defer copyBuffers.Put(buf)
	_, err := io.CopyBuffer(dst, content, buf[:])
	return err
}

func brokenUpload(err error) error {
	switch {
	case errors.As(err, new(*refusal)):
		return err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refuse(http.StatusRequestTimeout, "the upload has stalled, and nothing was stored")
	}
	return refuse(http.StatusBadRequest, "the upload is cut or corrupt, and nothing was stored: %v", err)
}

const (
	// DefaultMaxUpload is above a whole day of logs.
	DefaultMaxUpload = 200e9
	// Past freeExpansion bytes, an upload may be this many times what was sent. Logs reach about 20, and gzip 1,000.
	freeExpansion, mostExpansion = 256 << 20, 300
)

// An upload is the content of a request, whose errors are the client's.
type upload struct {
	content     io.Reader
	size, limit int64
	compressed  *upload // what it is decoded from, if anything
}

func (u *upload) tooLarge() error {
	return refuse(http.StatusRequestEntityTooLarge, "the upload is larger than max_upload, which is %d bytes", u.limit)
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.content.Read(p)
	switch u.size += int64(n); {
	case u.size > u.limit:
		err = u.tooLarge()
	case u.compressed != nil && u.size > freeExpansion+mostExpansion*u.compressed.size:
		err = refuse(http.StatusRequestEntityTooLarge, "the upload expands to more than %d times its size: send it without Content-Encoding", mostExpansion)
	case err != nil && !errors.Is(err, io.EOF):
		err = brokenUpload(err)
	}
	return n, err
}

// How long a client that has been refused may pause, and may go on sending.
const (
	drainPause = 5 * time.Second
	drainTime  = 100 * time.Second // .NET's own timeout
)

// refuseEarly answers at once, and then reads what is left of the body. A .NET client
// sends all of it before it looks, and would otherwise see a socket error.
func refuseEarly(w http.ResponseWriter, r *http.Request, answer func()) {
	control := http.NewResponseController(w)
	// A short body is read by net/http, which then keeps the connection.
	if short := 0 <= r.ContentLength && r.ContentLength <= 64<<10; short || control.EnableFullDuplex() != nil {
		answer()
		return
	}
	body := r.Body
	if paced, ok := body.(*pacedBody); ok {
		body = paced.ReadCloser // this has a pace of its own
	}
	// With the rest unread for all we know, the connection cannot carry another request.
	w.Header().Set("Connection", "close")
	answer()
	err := control.Flush()
	for end := time.Now().Add(drainTime); err == nil && time.Now().Before(end); {
		if err = control.SetReadDeadline(time.Now().Add(drainPause)); err == nil {
			_, err = io.CopyN(io.Discard, body, 16<<10)
		}
	}
}
