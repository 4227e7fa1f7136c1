package server

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"syscall"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/server/state"
)

// A refusal is an error that knows its status.
type refusal struct {
	status    int
	message   string
	condition string        // for a WebDAV client, as XML
	signIn    *auth.Refusal // for the audit log alone
}

func (e *refusal) Error() string { return e.message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

// Clients act on the status: davfs2 tries again after a 5xx, and gives an upload up after a 4xx.
var statuses = []struct {
	kind   error
	status int
}{
	{fs.ErrNotExist, http.StatusNotFound},
	{fs.ErrPermission, http.StatusForbidden},
	{fs.ErrInvalidName, http.StatusBadRequest},
	{fs.ErrExist, http.StatusMethodNotAllowed},
	{fs.ErrIsDir, http.StatusMethodNotAllowed},
	{fs.ErrNoSpace, http.StatusInsufficientStorage},
	{syscall.ENOSPC, http.StatusInsufficientStorage}, // in the state folder
	{state.ErrTooManyLocks, http.StatusInsufficientStorage},
	{fs.ErrUnavailable, http.StatusServiceUnavailable},
	{fs.ErrStillOpen, http.StatusServiceUnavailable},
	{fs.ErrChanged, http.StatusServiceUnavailable},
}

// StatusOf returns the status that answers a request which failed with err.
func StatusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status
	}
	for _, s := range statuses {
		if errors.Is(err, s.kind) {
			return s.status
		}
	}
	return http.StatusInternalServerError
}

func writeError(w http.ResponseWriter, r *http.Request, err error) {
	status := StatusOf(err)
	switch {
	case status == http.StatusMethodNotAllowed:
		w.Header().Set("Allow", allowed)
	case status >= http.StatusInternalServerError && !errors.As(err, new(*refusal)):
		logFailure(r, err)
	}
	refuseEarly(w, r, func() {
		if refused, ok := errors.AsType[*refusal](err); ok && refused.condition != "" {
			writeXML(w, status, "error", []byte(refused.condition))
			return
		}
		message := err.Error() + "\n"
		w.Header().Set("Content-Type", plainText)
		w.Header().Set("Content-Length", strconv.Itoa(len(message)))
		w.Header()["X-Content-Type-Options"] = noSniff
		w.WriteHeader(status)
		_, _ = io.WriteString(w, message)
	})
}

func logFailure(r *http.Request, err error) {
	if clientLeft := r.Context().Err() != nil || errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET); !clientLeft {
		slog.Error("request failed", "method", r.Method, "path", r.URL.Path, "error", err)
	}
}

// needParent explains ErrNotExist from a call that makes name.
func needParent(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return refuse(http.StatusConflict, "the folder of %s does not exist: make it with MKCOL, or give the folder a create_parents rule", name)
	}
	return err
}
