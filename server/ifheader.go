package server

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/server/state"
)

// maxIfLists bounds the look-ups that one header can cause.
const maxIfLists = 100

// ifLists is an If header (RFC 4918, section 10.4). It holds if any list does.
type ifLists []ifList

// An ifList holds if all of its conditions do.
type ifList struct {
	tag        string // the URL that it is about, if not the request's
	conditions []ifCondition
}

// An ifCondition has either a lock token or an ETag.
type ifCondition struct {
	not         bool
	token, etag string
}

var errBadIf = refuse(http.StatusBadRequest, "the If header is malformed, or has more than %d lists", maxIfLists)

func parseIf(header string) (lists ifLists, _ error) {
	rest, tag, ok := strings.TrimSpace(header), "", true
	// enclosed consumes what is between a pair of brackets, if that comes next.
	enclosed := func(open, shut string) (inside string, found bool) {
		if !strings.HasPrefix(rest, open) {
			return "", false
		}
		var closed bool
		inside, rest, closed = strings.Cut(rest[1:], shut)
		rest, ok = strings.TrimSpace(rest), ok && closed && strings.TrimSpace(inside) != ""
		return strings.TrimSpace(inside), true
	}
	literal := func(word string) bool {
		found := len(rest) >= len(word) && strings.EqualFold(rest[:len(word)], word)
		if found {
			rest = strings.TrimSpace(rest[len(word):])
		}
		return found
	}
	for ok && rest != "" {
		if newTag, found := enclosed("<", ">"); found {
			tag = newTag
		}
		list := ifList{tag: tag}
		for ok = ok && literal("("); ok && !literal(")"); {
			c := ifCondition{not: literal("Not")}
			var found bool
			if c.token, found = enclosed("<", ">"); !found {
				c.etag, found = enclosed("[", "]")
			}
			list.conditions, ok = append(list.conditions, c), ok && found
		}
		lists, ok = append(lists, list), ok && len(list.conditions) > 0 && len(lists) < maxIfLists
	}
	if !ok {
		return nil, errBadIf
	}
	return lists, nil
}

func isOwner(r *http.Request, l state.Lock) bool { return l.User == auth.CallerOf(r.Context()).Name }

// submit reports whether the client has shown a lock's token, which anyone can look up, and owns the lock.
func (lists ifLists) submit(r *http.Request, l state.Lock) bool {
	return isOwner(r, l) && slices.ContainsFunc(lists, func(list ifList) bool {
		return slices.Contains(list.conditions, ifCondition{token: l.Token})
	})
}

// checkIf evaluates an If header. A token with no tag may be that of any lock in
// needed, since clients do not tag those of a MOVE's destination or a parent.
func (s *Server) checkIf(r *http.Request, lists ifLists, target string, needed []state.Lock) error {
	for _, list := range lists {
		name, others := target, needed
		if list.tag != "" {
			u, err := url.Parse(list.tag)
			if err != nil {
				return errBadIf
			}
			if name, err = s.resolve(r.Context(), u.Path); err != nil {
				return err
			}
			if err := s.checkSight(r.Context(), name); errors.Is(err, errForbidden) {
				return err
			}
			others = nil
		}
		if holds, err := s.holds(r, list, name, slices.Concat(others, covering(s.State.Locks.Near(name), name))); holds || err != nil {
			return err
		}
	}
	if len(lists) > 0 {
		return errPrecondition
	}
	return nil
}

func (s *Server) holds(r *http.Request, list ifList, name string, locks []state.Lock) (bool, error) {
	for _, c := range list.conditions {
		matches := slices.ContainsFunc(locks, func(l state.Lock) bool { return l.Token == c.token })
		if c.etag != "" {
			info, err := find(r.Context(), s.Tree, name)
			if err != nil {
				return false, err
			}
			matches = info != nil && strings.TrimPrefix(c.etag, "W/") == etag(*info)
		}
		if matches == c.not {
			return false, nil
		}
	}
	return true, nil
}
