package auth

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/gofrs/flock"
)

const (
	// UsersFile is in the state folder.
	UsersFile   = "users.json"
	usersFormat = 1
	// FirstUser is made by the first start, with all rights.
	FirstUser = "admin"
)

var nameSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$`)

// SplitName takes NAME or DOMAIN\NAME, and returns the name in lower case.
func SplitName(written string) (domain, name string) {
	domain, name, found := strings.Cut(written, `\`)
	if !found {
		domain, name = "", written
	}
	return domain, strings.ToLower(name)
}

// A Roster is what the users' file holds.
type Roster struct {
	Format int `json:"format"`
	// HasStarted is set by the first start, so that FirstUser stays removed.
	HasStarted bool             `json:"has_started"`
	Users      map[string]*User `json:"users"`

	file    os.FileInfo // nil if there is none
	byToken map[string]string
}

// Find returns a User who must exist.
func (r *Roster) Find(name string) (*User, error) {
	if r.Users[name] == nil {
		return nil, fmt.Errorf("there is no user %q", name)
	}
	return r.Users[name], nil
}

// Add returns a new User, who has no password yet.
func (r *Roster) Add(name string) (*User, error) {
	switch {
	case !nameSyntax.MatchString(name):
		return nil, fmt.Errorf("%q is not a name: use up to 64 letters, digits and ._@-", name)
	case r.Users[name] != nil:
		return nil, fmt.Errorf("the user %s exists already", name)
	case name == FirstUser:
		r.Users[name] = &User{Allow: []string{"admin"}}
	default:
		r.Users[name] = new(User)
	}
	return r.Users[name], nil
}

// index works out what is not stored, and so also checks the rest.
func (r *Roster) index() error {
	r.byToken = map[string]string{}
	for name, user := range r.Users {
		if user == nil {
			return fmt.Errorf("the user %s is null", name)
		}
		user.scopes = nil
		for _, allowance := range user.Allow {
			s, err := parseAllowance(allowance)
			if err != nil {
				return err
			}
			user.scopes = append(user.scopes, s)
		}
		for _, token := range user.Tokens {
			r.byToken[token.Hash] = name
		}
	}
	return nil
}

// Users is the file of local users. Any number of processes may use it.
type Users struct {
	path   string
	loaded atomic.Pointer[Roster]
}

// OpenUsers does not need the file or the folder to exist.
func OpenUsers(stateDir string) *Users { return &Users{path: filepath.Join(stateDir, UsersFile)} }

// Now returns the Roster, which the caller must not change. It looks at
// the file on each call, so that a change is in force as soon as it is made.
func (u *Users) Now() (*Roster, error) {
	file, err := os.Stat(u.path)
	if r := u.loaded.Load(); err == nil && r != nil && r.file != nil && isUnchanged(r.file, file) {
		return r, nil
	}
	r, err := u.read()
	u.loaded.Store(r)
	return r, err
}

func isUnchanged(before, now os.FileInfo) bool {
	return os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) && before.Size() == now.Size()
}

func (u *Users) read() (*Roster, error) {
	r := &Roster{Users: map[string]*User{}}
	f, err := os.Open(u.path)
	if errors.Is(err, os.ErrNotExist) {
		return r, nil
	}
	if err == nil {
		defer f.Close()
		if r.file, err = f.Stat(); err == nil {
			err = json.NewDecoder(f).Decode(r)
		}
	}
	if r.Format > usersFormat {
		err = fmt.Errorf("it has format %d, which needs a newer seqdav", r.Format)
	}
	if err == nil {
		err = r.index()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", u.path, err)
	}
	return r, nil
}

// Update saves what change does to the Roster, unless it fails.
func (u *Users) Update(change func(*Roster) error) error {
	dir := filepath.Dir(u.path)
	lock := flock.New(filepath.Join(dir, ".seqdav-users-lock"))
	if err := errors.Join(os.MkdirAll(dir, 0o700), lock.Lock()); err != nil {
		return err
	}
	defer lock.Close()
	r, err := u.read()
	if err != nil {
		return err
	}
	if err := change(r); err != nil {
		return err
	}
	r.Format = usersFormat
	data, err := json.MarshalIndent(r, "", " ")
	if err = errors.Join(err, r.index()); err != nil {
		return err
	}
	return WritePrivate(u.path, append(data, '\n'))
}
