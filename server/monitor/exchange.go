package monitor

import (
	"io"
	"net/http"

	"github.com/seqdav/seqdav/auth"
)

// An exchange is a reply that keeps track of itself and of its request.
type exchange struct {
	http.ResponseWriter
	visitor        auth.Visitor
	status         int
	received, sent int64
	isWhole        bool // the handler has returned, and not broken the reply off
}

// newExchange also returns the request to pass on. That is a copy, so net/http keeps its own Body.
func newExchange(w http.ResponseWriter, r *http.Request) (*exchange, *http.Request) {
	e := &exchange{ResponseWriter: w, status: http.StatusOK}
	if r = r.WithContext(auth.WithVisitor(r.Context(), &e.visitor)); r.ContentLength != 0 {
		r.Body = countedBody{r.Body, &e.received}
	}
	return e, r
}

func (e *exchange) WriteHeader(status int) {
	e.status = status
	e.ResponseWriter.WriteHeader(status)
}

func (e *exchange) Write(p []byte) (int, error) {
	n, err := e.ResponseWriter.Write(p)
	e.sent += int64(n)
	return n, err
}

// ReadFrom lets a stored file go to the socket without being copied.
func (e *exchange) ReadFrom(r io.Reader) (int64, error) {
	n, err := io.Copy(e.ResponseWriter, r)
	e.sent += n
	return n, err
}

// Unwrap is for http.ResponseController.
func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }

type countedBody struct {
	io.ReadCloser
	count *int64
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	*b.count += int64(n)
	return n, err
}
