package server_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/auth"
)

// A guardedRig asks for sign-in. Each of its users is named after what it is allowed, with + between.
type guardedRig struct {
	*rig
	users  *auth.Users
	tokens map[string]string
	audit  bytes.Buffer
}

func newGuardedRig(t *testing.T, roles ...string) *guardedRig {
	r := &guardedRig{rig: newRigWithRules(t, `[{path: "a/**", pieces: 1MB}]`), users: auth.OpenUsers(t.TempDir()), tokens: map[string]string{}}
	check(t, r.users.Update(func(roster *auth.Roster) error {
		for i, role := range roles {
			name := fmt.Sprint("user", i)
			roster.Users[name] = &auth.User{Allow: strings.FieldsFunc(role, func(c rune) bool { return c == '+' })}
			r.tokens[role], _ = roster.Users[name].AddToken(name, "test", false)
		}
		return nil
	}))
	var err error
	r.options.Gate, err = auth.NewGate(auth.Config{}, r.users)
	check(t, err)
	r.options.Audit = slog.New(slog.NewJSONHandler(&r.audit, nil))
	r.restart()
	return r
}

func (r *guardedRig) as(role string) string { return "Authorization: Bearer " + r.tokens[role] }

const secret = "sesame\n"

func (r *guardedRig) fill() {
	entries, err := os.ReadDir(r.dir)
	check(r.t, err)
	for _, entry := range entries {
		check(r.t, os.RemoveAll(filepath.Join(r.dir, entry.Name())))
	}
	for name, content := range map[string]string{
		"a/in/plain.log": secret, "a/in/packed.log.gz": gzip(r.t, secret), "a/in/job/part-0": secret, "a/in/job/_SUCCESS": "",
		"a/beside": "", "own/mine": "mine\n", "reports/_retracted/000001/a/in/old.log": secret, "reports/_rejects/ad/a/in/old.log.tsv": secret,
	} {
		file := filepath.Join(r.dir, name)
		check(r.t, os.MkdirAll(filepath.Dir(file), 0o700))
		check(r.t, os.WriteFile(file, []byte(content), 0o600))
	}
}

// disk returns every file's content, by name.
func (r *guardedRig) disk() map[string]string {
	found := map[string]string{}
	check(r.t, filepath.WalkDir(r.dir, func(file string, _ os.DirEntry, err error) error {
		content, _ := os.ReadFile(file) // a folder has none
		found[file] = string(content)
		return err
	}))
	return found
}

const (
	exclusively   = `<lockinfo xmlns="DAV:"><lockscope><exclusive/></lockscope><locktype><write/></locktype></lockinfo>`
	setColour     = `<propertyupdate xmlns="DAV:"><set><prop><colour xmlns="x">red</colour></prop></set></propertyupdate>`
	setWindowsBit = `<propertyupdate xmlns="DAV:"><set><prop><Win32FileAttributes xmlns="urn:schemas-microsoft-com:">00000020</Win32FileAttributes></prop></set></propertyupdate>`
	appending     = "X-Update-Range: append"
)

// Every role may also read and write /own, and read /reports. A refusal must be 403 and change nothing.
func TestEveryMethodRoadAndRole(t *testing.T) {
	const letters = "-rpdwbja"
	roles := []string{"", "read=a/in", "read,write=a/**/*.log", "drop=a/in", "write=a/in", "read,write=a/in", "jobs", "admin"}
	for i := range roles {
		roles[i] += "+read,write=own+read=reports"
	}
	r := newGuardedRig(t, roles...)
	r.fill()
	pieces := slices.Sorted(maps.Keys(r.want(207, "PROPFIND /a/in/job.txt.pieces", "", "Depth: 1", r.as(roles[7])).properties(t)))
	for _, c := range []struct{ request, body, header, allowed string }{
		{"GET /a/in/plain.log", "", "", "rpba"},
		{"GET /a/in/plain.log", "", "Range: bytes=0-1", "rpba"},
		{"GET /a/in/plain.log", "", `If: (Not ["x"])`, "rpba"},
		{"GET /A/IN/Plain.LOG", "", "", "rpba"},
		{"GET /%61//./in%2Fplain.log/", "", "", "rpba"},
		{"GET /a/in/packed.log", "", "", "rpba"},
		{"GET /a/in/packed.log.gz", "", "", "rpba"},
		{"GET /a/in/PACKED.log", "", "", "rpba"},
		{"GET /a/in/job.txt", "", "", "rba"},
		{"GET /a/in/job/part-0", "", "", "rba"},
		{"GET " + pieces[1], "", "", "rba"},
		{"GET /reports/_retracted/000001/a/in/old.log", "", "", "rpba"},
		{"GET /reports/_rejects/ad/a/in/old.log.tsv", "", "", "rpba"},
		{"GET /a/beside", "", "", "a"},
		{"GET /own/mine", "", `If: </a/in/job/part-0> (Not ["x"])`, "rdwba"},
		{"HEAD /a/in/plain.log", "", "", "rpdwba"},
		{"PROPFIND /a/in/packed.log", "", "Depth: 0", "rpdwba"},
		{"PROPFIND /a/in/plain.log.pieces", "", "Depth: 1", "rpba"},
		{"PROPFIND /a/beside", "", "Depth: 0", "a"},
		{"PROPFIND /a", "", "Depth: 1", "rpdwba"},
		{"PROPFIND /", "", "Depth: 1", letters},
		{"OPTIONS /a/beside", "", "", letters},

		{"PUT /a/in/new.log", "", "", "pdwba"},
		{"PUT /a/in/new.bin", "x", "", "dwba"},
		{"PUT /a/in/plain.log", secret, "", "pdwba"},
		{"PUT /a/in/plain.log", secret + "more\n", "", "pdwba"},
		{"PUT /a/in/packed.log", secret + "more\n", "", "pdwba"},
		{"PUT /a/in/plain.log", "", "", "pwba"},
		{"PUT /a/IN/PLAIN.log", "other\n", "", "pwba"},
		{"PUT /a/in/packed.log", "ses", "", "pwba"},
		{"PUT /a/in/packed.log.seq", seq(t, "other\n"), "", "pwba"},
		{"PUT /a/in/plain.log.gz", gzip(t, "ses"), "", "pwba"},
		{"PUT /a/in/job.txt", secret, "", "wba"},
		{"PUT /a/beside", "x", "", "a"},
		{"PUT /reports/x", "x", "", ""},
		{"PATCH /a/in/plain.log", "more\n", appending, "pdwba"},
		{"PATCH /a/in/packed.log", "more\n", appending, "pdwba"},
		{"PATCH /a/in/job.txt", "more\n", appending, "ba"},
		{"PATCH /a/beside", "more\n", appending, "a"},
		{"MKCOL /a/in/2026", "", "", "pdwba"},
		{"MKCOL /b", "", "", "a"},
		{"PROPPATCH /a/in/plain.log", setWindowsBit, "", "pdwba"},
		{"PROPPATCH /a/in/plain.log", setColour, "", "pwba"},
		{"LOCK /a/in/plain.log", exclusively, "", "pdwba"},
		{"LOCK /a/in/packed.log.seq", exclusively, "", "pwba"},
		{"LOCK /a/in", exclusively, "", "wba"},
		{"LOCK /a", exclusively, "Depth: 0", "a"},

		{"DELETE /a/in/plain.log", "", "", "pwba"},
		{"DELETE /a/in/packed.log.gz", "", "", "pwba"},
		{"DELETE /a/in/job/_SUCCESS", "", "", "wba"},
		{"DELETE /a/in", "", "", "wba"},
		{"DELETE /A", "", "", "a"},
		{"MOVE /a/in/plain.log", "", "Destination: /own/x", "pba"},
		{"MOVE /a/in/plain.log", "", "Destination: /a/in/x", "ba"},
		{"MOVE /a/in", "", "Destination: /own/x", "ba"},
		{"MOVE /a", "", "Destination: /own/x", "a"},
		{"MOVE /own/mine", "", "Destination: /A/in/plain.log", "pwba"},
		{"MOVE /own/mine", "", "Destination: /a/in/job", "wba"},
		{"MOVE /own", "", "Destination: /a", "a"},
		{"COPY /a/in/packed.log", "", "Destination: /own/x", "rpba"},
		{"COPY /a/in/job.txt", "", "Destination: /own/x", "rba"},
		{"COPY /a/in/job.txt.pieces", "", "Destination: /own/x", "rba"},
		{"COPY /a/in", "", "Destination: /own/x", "rba"},
		{"COPY /a", "", "Destination: /own/x", "a"},
		{"COPY /reports", "", "Destination: /own/x", "a"},
		{"COPY /own/mine", "", "Destination: /a/in/new.log", "pdwba"},
		{"COPY /own/mine", "", "Destination: /a/in/plain.log", "pwba"},
		{"COPY /own/mine", "", "Destination: /a/in/job", "wba"},
		{"COPY /own", "", "Destination: /a/in/new", "wba"},
	} {
		headers := slices.DeleteFunc([]string{c.header}, func(header string) bool { return header == "" })
		if !strings.HasPrefix(c.request, "OPTIONS") {
			r.want(401, c.request, c.body, headers...)
		}
		for i, role := range roles {
			before := r.disk()
			got, err := r.try(c.request, c.body, append(headers, r.as(role))...)
			check(t, err)
			isAllowed, isUnchanged := strings.Contains(c.allowed, letters[i:i+1]), maps.Equal(before, r.disk())
			if isAllowed && got.StatusCode >= 300 || !isAllowed && (got.StatusCode != 403 || !isUnchanged || strings.Contains(got.body, "sesame")) {
				t.Errorf("%s %s as %s: %s %.100q", c.request, c.header, role, got.Status, got.body)
			}
			if token := got.Header.Get("Lock-Token"); token != "" {
				r.want(204, "UN"+c.request, "", "Lock-Token: "+token, r.as(role))
			}
			if !isUnchanged {
				r.fill()
			}
		}
	}
}

func TestListingsAndAbsenceTellNoMore(t *testing.T) {
	roles := map[string]string{
		"read=a/in/job.txt":    "/a/ /a/in/ /a/in/job.txt /a/in/job.txt.pieces/",
		"read=a/in/job":        "/a/ /a/in/ /a/in/job.txt /a/in/job.txt.pieces/ /a/in/job/",
		"read=a/in/*.gz":       "/a/ /a/in/ /a/in/packed.log /a/in/packed.log.gz /a/in/packed.log.pieces/",
		"read=a/in/*.pieces":   "/a/ /a/in/",
		"read=a/in/*/000*.log": "/a/ /a/in/ /a/in/job/",
		"drop=a/in":            "/a/ /a/in/ /a/in/job/",
	}
	r := newGuardedRig(t, append(slices.Collect(maps.Keys(roles)), "admin")...)
	r.fill()
	r.want(207, "PROPPATCH /a/in", setColour, r.as("admin"))
	piece := slices.Max(slices.Collect(maps.Keys(r.want(207, "PROPFIND /a/in/plain.log.pieces", "", "Depth: 1", r.as("admin")).properties(t))))
	for role, want := range roles {
		listed := map[string]map[string]string{}
		for _, dir := range []string{"/", "/a", "/a/in"} {
			maps.Copy(listed, r.want(207, "PROPFIND "+dir, "", "Depth: 1", r.as(role)).properties(t))
		}
		if got := strings.Join(slices.Sorted(maps.Keys(listed))[1:], " "); got != want || listed["/a/in/"]["colour"] != "" {
			t.Errorf("%s sees %s, and %v", role, got, listed["/a/in/"])
		}
		if page := r.want(200, "GET /a/in/", "", r.as(role)).body; strings.Contains(page, "plain") {
			t.Errorf("%s is shown %s", role, page)
		}
		r.want(403, "GET "+piece, "", r.as(role))
		if there, absent := r.want(403, "GET /own/mine", "", r.as(role)), r.want(403, "GET /own/none", "", r.as(role)); there.body != absent.body {
			t.Errorf("%s can tell %q from %q", role, there.body, absent.body)
		}
	}
	r.want(404, "GET /a/in/none.gz", "", r.as("read=a/in/*.gz"))
	r.want(404, "PROPFIND /a/in/none", "", "Depth: 0", r.as("drop=a/in"))
}

func TestLockTokenWorksOnlyForItsOwner(t *testing.T) {
	r := newGuardedRig(t, "write", "admin")
	owner, other := r.as("write"), r.as("admin")
	token := r.want(201, "LOCK /f", exclusively, owner).Header.Get("Lock-Token")
	r.restart()
	r.want(423, "PUT /f", "x", "If: ("+token+")", other)
	r.want(423, "DELETE /f", "", "If: ("+token+")", other)
	r.want(412, "LOCK /f", "", "If: ("+token+")", other)
	r.want(403, "UNLOCK /f", "", "Lock-Token: "+token, other)
	r.want(204, "PUT /f", "x", "If: ("+token+")", owner)
	r.want(204, "UNLOCK /f", "", "Lock-Token: "+token, owner)
}

func TestWindowsCanDrop(t *testing.T) {
	r := newGuardedRig(t, "drop=logs")
	me := r.as("drop=logs")
	r.want(201, "MKCOL /logs", "", me)
	for _, deletesFirst := range []bool{false, true} {
		name := fmt.Sprintf(" /logs/%t.log", deletesFirst)
		r.want(404, "PROPFIND"+name, "", "Depth: 0", me)
		r.want(201, "PUT"+name, "", me)
		r.want(403, "DELETE"+name, "", me)
		token := "If: (" + r.want(200, "LOCK"+name, exclusively, me).Header.Get("Lock-Token") + ")"
		if deletesFirst {
			r.want(204, "DELETE"+name, "", token, me)
			r.want(201, "PUT"+name, secret, me)
			continue
		}
		r.want(207, "PROPPATCH"+name, setWindowsBit, token, me)
		r.want(200, "HEAD"+name, "", me)
		r.want(204, "PUT"+name, secret, token, me)
		r.want(403, "DELETE"+name, "", token, me)
	}
}
