package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"runtime"
	"slices"
	"sync/atomic"
)

// realm goes into the stored hashes for Digest, and so cannot change.
const realm = "seqdav"

// A Refusal is why a request is not let in.
type Refusal struct {
	Reason string // for the audit log, since it may tell which names exist
	User   string // empty unless there is such a user, since people type passwords there by mistake
	// IsBare is set if the request was no attempt, as is the first that Windows and .NET send.
	IsBare bool

	isStale bool // the password is right, but Digest needs another nonce
}

func (r *Refusal) Error() string { return r.Reason }

// ErrBusy is returned after a long wait behind wrong passwords from the same address.
var ErrBusy = errors.New("too many wrong passwords have come from this address: try again")

// An identity is a user whom a scheme has vouched for.
type identity struct {
	name   string
	groups []string
	local  *User // nil unless they signed in as a local user
}

func localIdentity(name string, user *User) identity { return identity{name, user.Groups, user} }

// A Gate signs requests in. It is safe for concurrent use.
type Gate struct {
	config    Config
	scopes    []scope // of each Grant
	proxies   []netip.Prefix
	users     *Users
	directory *directory // nil without LDAP
	tickets   *tickets   // nil without Kerberos
	nonces    *nonces
	throttle  *throttle
	hashing   chan struct{} // keeps bcrypt to half of the cores
}

// NewGate takes a Config that is valid. The caller must close the Gate.
func NewGate(config Config, users *Users) (_ *Gate, err error) {
	g := &Gate{config: config, users: users, nonces: newNonces(), throttle: newThrottle(), hashing: make(chan struct{}, max(runtime.GOMAXPROCS(0)/2, 1))}
	g.scopes, _ = config.scopes()
	g.proxies, _ = config.proxies()
	if config.Kerberos != nil {
		if g.tickets, err = config.Kerberos.open(); err != nil {
			return nil, fmt.Errorf("kerberos: %w", err)
		}
	}
	if config.LDAP != nil {
		if g.directory, err = config.LDAP.open(); err != nil {
			return nil, fmt.Errorf("ldap: %w", err)
		}
	}
	return g, nil
}

// Close ends any connections to the directory.
func (g *Gate) Close() {
	if g.directory != nil {
		g.directory.close()
	}
}

// Reach returns what keeps the directory, if there is one, from being searched.
func (g *Gate) Reach(ctx context.Context) error {
	if g.directory == nil {
		return nil
	}
	_, err := g.directory.groupsOf(ctx, FirstUser)
	return err
}

// SignIn returns who a request is from. Its error is a *Refusal, ErrBusy, or why it cannot tell.
func (g *Gate) SignIn(r *http.Request) (caller *Caller, _ error) {
	defer func() { g.noteVisitor(r, caller) }()
	a := g.readAttempt(r)
	if a == nil {
		return nil, &Refusal{Reason: "no credentials", IsBare: true}
	}
	who, err := g.judge(r, a)
	if err != nil {
		return nil, err
	}
	caller = &Caller{Name: who.name}
	if who.local != nil {
		caller.scopes = slices.Clip(who.local.scopes)
	}
	for i := range g.config.Permissions {
		if g.config.Permissions[i].isFor(who.name, who.groups) {
			caller.scopes = append(caller.scopes, g.scopes[i])
		}
	}
	return caller, nil
}

// judge makes a guess wait its turn before it is checked, or the lack of a quick
// answer would tell that it is wrong. Any other attempt waits only if it fails.
func (g *Gate) judge(r *http.Request, a *attempt) (who identity, err error) {
	verify := func() (isWrong bool) {
		var roster *Roster
		if roster, err = g.users.Now(); err == nil {
			who, err = a.verify(roster)
		}
		refusal, isRefusal := errors.AsType[*Refusal](err)
		return isRefusal && !refusal.IsBare
	}
	proof := provenUser{g.Origin(r).Address, a.guessable}
	conn, _ := r.Context().Value(connectionKey{}).(*connection)
	if a.guessable == "" || conn.hasProved(proof) {
		if !verify() {
			return who, err
		}
		conn.prove(nil)
		verify = func() bool { return true }
	}
	if waitErr := g.throttle.inTurn(r.Context(), proof.client, verify); waitErr != nil {
		return identity{}, waitErr
	}
	if err == nil {
		conn.prove(&proof)
	}
	return who, err
}

// A connection remembers who last signed in on it, who is then not held up by others' guesses.
type connection struct{ proven atomic.Pointer[provenUser] }

type provenUser struct {
	client netip.Addr // since a proxy's connection carries many
	name   string
}

type connectionKey struct{}

// WithConnection returns the context for a new connection.
func WithConnection(ctx context.Context) context.Context {
	return context.WithValue(ctx, connectionKey{}, new(connection))
}

func (c *connection) hasProved(user provenUser) bool {
	if c == nil {
		return false
	}
	proven := c.proven.Load()
	return proven != nil && *proven == user
}

func (c *connection) prove(user *provenUser) {
	if c != nil {
		c.proven.Store(user)
	}
}
