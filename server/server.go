// Package server serves a Store over HTTP and WebDAV.
//
// It handles each method itself. Those of golang.org/x/net/webdav publish broken
// uploads, delete before they copy or move, drop read errors, leave entries out
// of listings, and answer most failures with 404 or 405.
package server

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/rules"
	"github.com/seqdav/seqdav/server/state"
	"github.com/seqdav/seqdav/server/web"
)

// Options says what a Server serves.
type Options struct {
	// Tree is what clients see.
	Tree fs.Store
	// Stored is the same without the views.
	Stored fs.Store
	State  *state.DB
	Rules  rules.List
	Logs   Logs
	// Own, if set, serves what is under /-/ beside the health check and the page's files.
	Own http.Handler
	// Gate signs requests in. Without one, anyone who asks for a loopback host may do anything.
	Gate  *auth.Gate
	Audit *slog.Logger // nil for none
	// MaxUpload is the most bytes that one request may store, and Patience how long its body may
	// stall. Zero stands for the default.
	MaxUpload int64
	Patience  time.Duration
}

// A Server is the http.Handler for the share, at /, and for what is under /-/.
type Server struct {
	Options
	writes    gate
	appends   appendQueues
	spellings spellingCache
}

// New returns a Server.
func New(opts Options) *Server {
	opts.MaxUpload, opts.Patience = cmp.Or(opts.MaxUpload, DefaultMaxUpload), cmp.Or(opts.Patience, DefaultPatience)
	return &Server{Options: opts, appends: appendQueues{waiting: map[string]*appendBatch{}}, spellings: newSpellingCache()}
}

// A method answers a request for a name in the store, unless it returns an error.
type method struct {
	handle   func(s *Server, w http.ResponseWriter, r *http.Request, name string) error
	readOnly bool
}

var methods = map[string]method{
	http.MethodOptions: {(*Server).options, true},
	http.MethodGet:     {(*Server).get, true},
	http.MethodHead:    {(*Server).get, true},
	"PROPFIND":         {(*Server).propfind, true},
	http.MethodPut:     {handle: (*Server).put},
	http.MethodPatch:   {handle: (*Server).patch},
	http.MethodDelete:  {handle: (*Server).delete},
	"MKCOL":            {handle: (*Server).mkcol},
	"COPY":             {handle: (*Server).copy},
	"MOVE":             {handle: (*Server).move},
	"PROPPATCH":        {handle: (*Server).proppatch},
	"LOCK":             {handle: (*Server).lock},
	"UNLOCK":           {handle: (*Server).unlock},
}

const allowed = "OPTIONS, GET, HEAD, PROPFIND, PUT, PATCH, DELETE, MKCOL, COPY, MOVE, PROPPATCH, LOCK, UNLOCK"

func (s *Server) serve(w http.ResponseWriter, r *http.Request) error {
	if isHealthCheck(r) {
		_, _ = io.WriteString(w, "ok\n")
		return nil
	}
	if strings.HasPrefix(r.URL.Path, web.Prefix) && isRead(r) {
		web.ServeFile(w, r)
		return nil
	}
	if s.Own != nil && isOwn(r) {
		s.Own.ServeHTTP(w, r)
		return nil
	}
	m, ok := methods[r.Method]
	if !ok {
		return refuse(http.StatusMethodNotAllowed, "%s is not supported: upload with PUT", r.Method)
	}
	typed, err := storeName(r.URL.Path)
	if err != nil {
		return err
	}
	if r.Method == http.MethodOptions {
		return m.handle(s, w, r, typed)
	}
	// Most reads are spelled right, and need no look-up beforehand.
	var absent error
	if m.readOnly && r.Header["If"] == nil {
		if absent = s.read(m, w, r, typed); !errors.Is(absent, fs.ErrNotExist) && !errors.Is(absent, errForbidden) {
			return absent
		}
	}
	name, err := s.respell(r.Context(), typed)
	switch {
	case err != nil:
		return err
	case absent != nil && name == typed:
		return absent
	case m.readOnly:
		return s.read(m, w, r, name)
	}
	return m.handle(s, w, r, name)
}

func (s *Server) read(m method, w http.ResponseWriter, r *http.Request, name string) error {
	if err := s.checkSight(r.Context(), name); err != nil {
		return err
	}
	if r.Header["If"] != nil {
		if err := s.mayWrite(r, name); err != nil { // with no changes, that is just the conditions
			return err
		}
	}
	return m.handle(s, w, r, name)
}

func isRead(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

func (s *Server) options(w http.ResponseWriter, _ *http.Request, _ string) error {
	w.Header().Set("Allow", allowed)
	w.Header()["DAV"] = []string{"1, 2"}
	w.Header()["MS-Author-Via"] = []string{"DAV"}
	return nil
}

// answer sends a status with no body, unless there is an error.
func answer(w http.ResponseWriter, status int, err error) error {
	if err == nil {
		w.WriteHeader(status)
	}
	return err
}
