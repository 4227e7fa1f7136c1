package server

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/server/state"
)

// maxDead is the most bytes of dead properties that one name can have.
const maxDead = 64 << 10

// A propertyUpdate sets or removes one property.
type propertyUpdate struct {
	*node
	remove bool
	status int // if it cannot be made
}

func readPropertyUpdates(r *http.Request) (updates []propertyUpdate, err error) {
	body, err := readXML(r, "propertyupdate")
	for _, instruction := range body.elements() {
		if remove := instruction.name == dav("remove"); remove || instruction.name == dav("set") {
			for _, property := range instruction.child("prop").elements() {
				updates = append(updates, propertyUpdate{node: property, remove: remove})
			}
		}
	}
	const most = 1000
	if err == nil && (len(updates) == 0 || len(updates) > most) {
		err = refuse(http.StatusBadRequest, "a PROPPATCH sets or removes from 1 to %d properties", most)
	}
	return updates, err
}

func (s *Server) proppatch(w http.ResponseWriter, r *http.Request, name string) error {
	updates, err := readPropertyUpdates(r)
	if err != nil {
		return err
	}
	changed := change{name, ofProperties, auth.Write}
	if !slices.ContainsFunc(updates, func(u propertyUpdate) bool { return u.name.Space != windowsNamespace }) {
		changed.needs = auth.Drop // Windows sets the dates of each file that it saves
		// Office does that to a file that it has locked without giving the token.
		if strings.HasPrefix(r.UserAgent(), "Microsoft Office") {
			changed.kind = ofNothing
		}
	}
	return s.write(r, name, []change{changed}, func() error {
		info, err := s.Tree.Stat(r.Context(), name)
		if err != nil {
			return err
		}
		if info.IsView() || catalog.Contains(name) {
			for i := range updates {
				updates[i].status = http.StatusForbidden
			}
		} else if err := s.update(r, name, updates); err != nil {
			return err
		}
		writeXML(w, http.StatusMultiStatus, "multistatus", appendOutcome(startResponse(nil, requestHref(r, info.IsDir)), updates))
		return nil
	})
}

// update makes all of the updates or, if it gives any of them a status, none.
func (s *Server) update(r *http.Request, name string, updates []propertyUpdate) error {
	before, err := s.State.Properties.Of(name)
	if err != nil {
		return err
	}
	dead := slices.Clone(before)
	var modTime time.Time
	for i, u := range updates {
		switch {
		case u.name == windowsModTime && u.remove:
		case u.name == windowsModTime:
			if modTime, err = http.ParseTime(u.innerText()); err != nil {
				updates[i].status = http.StatusConflict
			}
		case findLive(u.name) != nil && u.name != dav("displayname"):
			updates[i].status = http.StatusForbidden
		default:
			dead = slices.DeleteFunc(dead, func(p state.Property) bool { return p.Name == u.name })
			if !u.remove {
				dead = append(dead, state.Property{Name: u.name, XML: string(u.appendXML(nil, ""))})
			}
			if sizeOf(dead) > maxDead {
				updates[i].status = http.StatusInsufficientStorage
				return nil
			}
		}
	}
	if anyFailed(updates) {
		return nil
	}
	// Windows has a date in 1601 for one that it does not know.
	if modTime.Unix() > 0 {
		err := s.Stored.SetModTime(r.Context(), name, modTime)
		if errors.Is(err, errors.ErrUnsupported) {
			updates[slices.IndexFunc(updates, func(u propertyUpdate) bool { return u.name == windowsModTime })].status = http.StatusForbidden
			return nil
		}
		if err != nil {
			return err
		}
	}
	if slices.Equal(dead, before) {
		return nil
	}
	return s.State.Properties.Set(name, dead)
}

func sizeOf(properties []state.Property) (size int) {
	for _, p := range properties {
		size += len(p.XML)
	}
	return size
}

func anyFailed(updates []propertyUpdate) bool {
	return slices.ContainsFunc(updates, func(u propertyUpdate) bool { return u.status != 0 })
}

func appendOutcome(dst []byte, updates []propertyUpdate) []byte {
	otherwise := http.StatusOK
	if anyFailed(updates) {
		otherwise = http.StatusFailedDependency
	}
	names := map[int][]byte{}
	for _, u := range updates {
		status := cmp.Or(u.status, otherwise)
		names[status] = appendEmptyElement(names[status], u.name)
	}
	for _, status := range slices.Sorted(maps.Keys(names)) {
		dst = endPropstat(append(append(dst, startPropstat...), names[status]...), status)
	}
	return append(dst, endResponse...)
}
