package server

import (
	"encoding/xml"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/server/state"
)

// maxWanted bounds the bytes of property names that a reply repeats for each entry.
const maxWanted = 16 << 10

// A propertyQuery is the body of a PROPFIND.
type propertyQuery struct {
	all, namesOnly bool
	named          []xml.Name
}

func readPropertyQuery(r *http.Request) (q propertyQuery, err error) {
	body, err := readXML(r, "propfind")
	if body == nil {
		return propertyQuery{all: true}, err
	}
	list := body.child("prop")
	q.namesOnly = body.child("propname") != nil
	if q.all = q.namesOnly || body.child("allprop") != nil; q.all == (list != nil) {
		return q, refuse(http.StatusBadRequest, "a propfind holds one of prop, allprop and propname")
	}
	size := 0
	for _, wanted := range append(list.elements(), body.child("include").elements()...) {
		if size += len(wanted.name.Space) + len(wanted.name.Local) + 16; size > maxWanted {
			return q, refuse(http.StatusRequestEntityTooLarge, "the names of the properties are longer than the limit of %d bytes", maxWanted)
		}
		if !slices.Contains(q.named, wanted.name) {
			q.named = append(q.named, wanted.name)
		}
	}
	return q, nil
}

func (s *Server) propfind(w http.ResponseWriter, r *http.Request, name string) error {
	depth := strings.ToLower(r.Header.Get("Depth"))
	if !slices.Contains([]string{"0", "1", "infinity", ""}, depth) {
		return refuse(http.StatusBadRequest, "the Depth header must be 0 or 1")
	}
	info, err := s.Tree.Stat(r.Context(), name)
	if err != nil {
		return err
	}
	if info.IsDir && depth != "0" && depth != "1" {
		return &refusal{status: http.StatusForbidden, message: "list a folder with Depth: 1", condition: "<D:propfind-finite-depth/>"}
	}
	query, err := readPropertyQuery(r)
	if err != nil {
		return err
	}
	locks := s.State.Locks.Near(name)
	self := &resource{Info: info, name: name, href: requestHref(r, info.IsDir), locks: covering(locks, name)}
	self.space = sync.OnceValues(func() (space diskSpace, err error) {
		space.used, space.free, err = s.Stored.Space(r.Context(), name)
		return space, err
	})
	if self.dead, err = s.State.Properties.Of(name); err != nil {
		return err
	}
	if !MayRead(auth.CallerOf(r.Context()), name, info) {
		self.dead = windowsOnly(self.dead)
	}
	reply := query.appendResponse(nil, self, whenAlone)
	if info.IsDir && depth == "1" {
		if reply, err = s.appendEntries(reply, r, &query, self, locks); err != nil {
			return err
		}
	}
	writeXML(w, http.StatusMultiStatus, "multistatus", reply)
	return nil
}

func (s *Server) appendEntries(dst []byte, r *http.Request, query *propertyQuery, dir *resource, locks []state.Lock) ([]byte, error) {
	entries, err := s.List(r.Context(), dir.name)
	if err != nil {
		return nil, err
	}
	dead, err := s.State.Properties.In(dir.name)
	if err != nil {
		return nil, err
	}
	detail := inListings
	if strings.HasPrefix(r.UserAgent(), "Microsoft-WebDAV-MiniRedir") {
		detail = forWindows
	}
	dst = slices.Grow(dst, len(entries)*(320+len(dir.href)))
	entry := resource{space: dir.space}
	for _, entry.Info = range entries {
		entry.href = appendEscapedPath(append(entry.href[:0], dir.href...), entry.Name, entry.IsDir)
		if entry.dead = dead[entry.Name]; len(entry.dead) > 0 && !MayRead(auth.CallerOf(r.Context()), path.Join(dir.name, entry.Name), entry.Info) {
			entry.dead = windowsOnly(entry.dead)
		}
		if len(locks) > 0 {
			entry.locks = covering(locks, path.Join(dir.name, entry.Name))
		}
		dst = query.appendResponse(dst, &entry, detail)
	}
	return dst, nil
}

// windowsOnly leaves of a name's dead properties those that are for whoever may see it.
func windowsOnly(dead []state.Property) []state.Property {
	return slices.DeleteFunc(slices.Clone(dead), func(p state.Property) bool { return p.Name.Space != windowsNamespace })
}

func (q *propertyQuery) appendResponse(dst []byte, r *resource, detail detail) []byte {
	dst = startResponse(dst, r.href)
	start := len(dst)
	dst = append(dst, startPropstat...)
	var missing []byte
	var told []xml.Name
	if q.all {
		dst, told = q.appendAll(dst, r, detail)
	}
	for _, name := range q.named {
		found := slices.Contains(told, name)
		if !found {
			dst, found = r.appendProperty(dst, name)
		}
		if !found {
			missing = appendEmptyElement(missing, name)
		}
	}
	if len(dst) == start+len(startPropstat) && missing != nil {
		dst = dst[:start]
	} else {
		dst = endPropstat(dst, http.StatusOK)
	}
	if missing != nil {
		dst = endPropstat(append(append(dst, startPropstat...), missing...), http.StatusNotFound)
	}
	return append(dst, endResponse...)
}

// appendAll also returns the names that it has told, if the query has others to add.
func (q *propertyQuery) appendAll(dst []byte, r *resource, detail detail) (_ []byte, told []xml.Name) {
	tell := func(name xml.Name, with []byte) {
		if len(q.named) > 0 {
			told = append(told, name)
		}
		if q.namesOnly {
			with = appendEmptyElement(with[:len(dst)], name)
		}
		dst = with
	}
	for i := range liveProperties {
		p := &liveProperties[i]
		isLock := len(r.locks) > 0 && p.name.Local == "lockdiscovery"
		if (p.detail <= detail || q.namesOnly || isLock) && r.findDead(p.name) < 0 {
			if with, has := p.appendElement(dst, r); has {
				tell(p.name, with)
			}
		}
	}
	for _, p := range r.dead {
		// Windows sets these on every file, and they would double a listing.
		if detail == whenAlone || p.Name.Space != windowsNamespace {
			tell(p.Name, append(dst, p.XML...))
		}
	}
	return dst, told
}

func (r *resource) findDead(name xml.Name) int {
	return slices.IndexFunc(r.dead, func(p state.Property) bool { return p.Name == name })
}

func (r *resource) appendProperty(dst []byte, name xml.Name) (_ []byte, found bool) {
	if i := r.findDead(name); i >= 0 {
		return append(dst, r.dead[i].XML...), true
	}
	if p := findLive(name); p != nil {
		return p.appendElement(dst, r)
	}
	return dst, false
}

const (
	startPropstat = "<D:propstat><D:prop>"
	endResponse   = "</D:response>"
)

func startResponse(dst, href []byte) []byte {
	return append(append(append(dst, "<D:response><D:href>"...), href...), "</D:href>"...)
}

func endPropstat(dst []byte, status int) []byte {
	dst = strconv.AppendInt(append(dst, "</D:prop><D:status>HTTP/1.1 "...), int64(status), 10)
	return append(append(append(dst, ' '), http.StatusText(status)...), "</D:status></D:propstat>"...)
}
