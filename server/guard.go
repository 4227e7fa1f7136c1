package server

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
)

// crossOrigin keeps another site from making a browser that is signed in change anything.
var crossOrigin = http.NewCrossOriginProtection()

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply := &watchedReply{ResponseWriter: w}
	caller, err := s.admit(reply, r)
	if err == nil && crossOrigin.Check(r) != nil {
		err = refuse(http.StatusForbidden, "a page of another site cannot send this request")
	}
	ctx := r.Context()
	if caller != nil {
		ctx = auth.WithCaller(ctx, caller)
	}
	r = r.WithContext(ctx) // a copy, so net/http keeps its own Body
	if r.ContentLength != 0 {
		r.Body = newPacedBody(w, r.Body, s.Patience)
	}
	if err == nil {
		err = s.serve(reply, r)
	}
	if err != nil {
		reply.status = StatusOf(err)
	}
	s.audit(r, reply.status, err)
	if err != nil {
		writeError(w, r, err)
	}
}

// admit returns nil for a request that needs no sign-in.
func (s *Server) admit(w http.ResponseWriter, r *http.Request) (*auth.Caller, error) {
	if s.Gate == nil {
		// A web page could otherwise point a name of its own at this machine, and reach the share.
		host := (&url.URL{Host: r.Host}).Hostname()
		if address, _ := netip.ParseAddr(host); !address.IsLoopback() && !strings.EqualFold(host, "localhost") && host != "" {
			return nil, refuse(http.StatusForbidden, "with no sign-in, ask for localhost or 127.0.0.1")
		}
		return auth.Anyone, nil
	}
	// Windows can give up on a drive if OPTIONS is refused, and its answer tells nothing.
	if isHealthCheck(r) || r.Method == http.MethodOptions {
		return nil, nil
	}
	caller, err := s.Gate.SignIn(r)
	refused, isRefused := errors.AsType[*auth.Refusal](err)
	switch {
	case err == nil:
		return caller, nil
	case errors.Is(err, auth.ErrBusy):
		w.Header().Set("Retry-After", "5")
		return nil, refuse(http.StatusTooManyRequests, "%v", err)
	case !isRefused:
		logFailure(r, err)
		return nil, refuse(http.StatusServiceUnavailable, "sign-in is not available: the server's log has the cause")
	}
	// Office would take Bearer for an offer of Microsoft's own sign-in.
	w.Header()["WWW-Authenticate"] = s.Gate.Challenges(r, refused, isOwn(r))
	message := "sign in with a right name and password, or a token"
	if !s.Gate.Origin(r).IsPrivate {
		message = "sign in with Digest or Kerberos; Basic and Bearer need https"
	}
	return nil, &refusal{status: http.StatusUnauthorized, message: message, signIn: refused}
}

func isOwn(r *http.Request) bool         { return strings.HasPrefix(r.URL.Path, "/"+fs.OwnDir+"/") }
func isHealthCheck(r *http.Request) bool { return r.URL.Path == "/"+fs.OwnDir+"/healthy" && isRead(r) }

// audit notes each refusal, and each request of a user that is meant to change something.
func (s *Server) audit(r *http.Request, status int, err error) {
	isRefused := status == http.StatusUnauthorized || status == http.StatusForbidden
	// Anyone can cause a 429 as often as they like, and so could push all else out of the log.
	if s.Audit == nil || status == http.StatusTooManyRequests || !isRefused && (methods[r.Method].readOnly || isOwn(r) && strings.HasSuffix(r.URL.Path, "/query")) {
		return
	}
	user, reason, address := auth.CallerOf(r.Context()).Name, "", auth.PeerOf(r)
	if err != nil {
		reason = err.Error()
	}
	if refused, ok := errors.AsType[*refusal](err); ok && refused.signIn != nil {
		if refused.signIn.IsBare {
			return
		}
		user, reason = refused.signIn.User, refused.signIn.Reason
	}
	if s.Gate != nil {
		address = s.Gate.Origin(r).Address
	}
	event, shorten := "changed", func(text string) string { return text[:min(len(text), 2000)] }
	if isRefused {
		event = "refused"
	} else if status >= http.StatusBadRequest {
		event = "failed"
	}
	entry := []slog.Attr{
		slog.String("user", user), slog.String("address", address.String()),
		slog.String("method", shorten(r.Method)), slog.String("path", shorten(r.URL.Path)), slog.Int("status", status),
	}
	if to, err := url.ParseRequestURI(r.Header.Get("Destination")); err == nil {
		entry = append(entry, slog.String("destination", shorten(to.Path)))
	}
	if reason != "" {
		entry = append(entry, slog.String("reason", shorten(reason)))
	}
	s.Audit.LogAttrs(r.Context(), slog.LevelInfo, event, entry...)
}

// A watchedReply remembers its status.
type watchedReply struct {
	http.ResponseWriter
	status int
}

func (w *watchedReply) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// ReadFrom lets a stored file go to the socket without being copied.
func (w *watchedReply) ReadFrom(r io.Reader) (int64, error) { return io.Copy(w.ResponseWriter, r) }

// Unwrap is for http.ResponseController.
func (w *watchedReply) Unwrap() http.ResponseWriter { return w.ResponseWriter }
