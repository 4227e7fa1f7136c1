package server

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"path"
	"strconv"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
)

func (s *Server) get(w http.ResponseWriter, r *http.Request, name string) error {
	f, err := s.Tree.Open(r.Context(), name)
	if errors.Is(err, fs.ErrIsDir) {
		return s.getFolder(w, r, name)
	}
	if err != nil {
		return err
	}
	defer f.Close()
	info := f.Info()
	// Windows sends HEAD for a file that it is saving.
	if caller := auth.CallerOf(r.Context()); !MayRead(caller, name, info) && (r.Method != http.MethodHead || !maySee(caller, name, info, auth.Drop)) {
		return errForbidden
	}
	h := w.Header()
	h["ETag"] = []string{etag(info)}
	h["Last-Modified"] = []string{info.ModTime.UTC().Format(http.TimeFormat)}
	h["Cache-Control"] = noCache
	if err := checkConditions(r, &info); errors.Is(err, errNotModified) {
		w.WriteHeader(http.StatusNotModified)
		return nil
	} else if err != nil {
		return err
	}
	ranges, satisfiable := wantedRanges(r, info)
	if !satisfiable {
		h.Set("Content-Range", "bytes */"+strconv.FormatInt(info.Size, 10))
		return refuse(http.StatusRequestedRangeNotSatisfiable, "%s has %d bytes", name, info.Size)
	}
	h["Accept-Ranges"] = acceptBytes
	h["Content-Type"] = []string{contentType(info)}
	// What one user uploaded must not run as this site in another's browser.
	h["X-Content-Type-Options"], h["Content-Security-Policy"] = noSniff, sandbox

	body := &lateReply{w: w, status: http.StatusOK}
	err = sendContent(body, r, f, ranges)
	switch {
	case err == nil:
		body.begin()
	case body.begun:
		// Only a broken connection tells the client that what it has is not the whole.
		logFailure(r, err)
		panic(http.ErrAbortHandler)
	default:
		clear(h)
	}
	return err
}

var (
	noCache     = []string{"no-cache"}
	acceptBytes = []string{"bytes"}
	noSniff     = []string{"nosniff"}
	sandbox     = []string{"sandbox"}
)

const plainText = "text/plain; charset=utf-8"

func contentType(info fs.Info) string {
	switch suffix := path.Ext(info.Name); {
	case suffix == ".txt" || suffix == ".log" || suffix == ".tsv":
		return plainText
	case info.IsView():
		return cmp.Or(mime.TypeByExtension(suffix), plainText)
	default:
		return cmp.Or(mime.TypeByExtension(suffix), "application/octet-stream")
	}
}

func sendContent(body *lateReply, r *http.Request, f fs.File, ranges []byteRange) error {
	h, total := body.w.Header(), f.Info().Size
	wanted := byteRange{0, total}
	switch {
	case len(ranges) > 1 && r.Method == http.MethodGet:
		return sendParts(body, r, f, ranges)
	case len(ranges) == 1:
		wanted, body.status = ranges[0], http.StatusPartialContent
		h.Set("Content-Range", wanted.header(total))
	}
	h["Content-Length"] = []string{strconv.FormatInt(wanted.size, 10)}
	if r.Method == http.MethodHead {
		return nil
	}
	return f.WriteRange(r.Context(), body, wanted.offset, wanted.size)
}

func sendParts(body *lateReply, r *http.Request, f fs.File, ranges []byteRange) error {
	parts := multipart.NewWriter(body)
	body.status = http.StatusPartialContent
	body.w.Header().Set("Content-Type", "multipart/byteranges; boundary="+parts.Boundary())
	for _, wanted := range ranges {
		part, err := parts.CreatePart(textproto.MIMEHeader{
			"Content-Type": {contentType(f.Info())}, "Content-Range": {wanted.header(f.Info().Size)},
		})
		if err != nil {
			return err
		}
		if err := f.WriteRange(r.Context(), part, wanted.offset, wanted.size); err != nil {
			return err
		}
	}
	return parts.Close()
}

// A lateReply holds back its status, and a first small write such as a header
// line, so that an early failure can still be answered with a message.
type lateReply struct {
	w      http.ResponseWriter
	status int
	held   []byte
	begun  bool
}

const maxHeld = 2 << 10

func (l *lateReply) begin() {
	if !l.begun {
		l.begun = true
		l.w.WriteHeader(l.status)
		_, _ = l.w.Write(l.held) // the next write fails too
	}
}

func (l *lateReply) Write(p []byte) (int, error) {
	if !l.begun && len(l.held)+len(p) <= maxHeld {
		l.held = append(l.held, p...)
		return len(p), nil
	}
	l.begin()
	return l.w.Write(p)
}

// ReadFrom lets a stored file go to the socket without being copied.
func (l *lateReply) ReadFrom(r io.Reader) (int64, error) {
	l.begin()
	return io.Copy(l.w, r)
}
