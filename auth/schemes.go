package auth

import (
	"context"
	"net/http"
	"strings"
)

// An attempt is the credentials of a request.
type attempt struct {
	// guessable is the name that they are for, if they are something that could be guessed.
	guessable string
	verify    func(*Roster) (identity, error)
}

func refused(reason string) *attempt {
	return &attempt{verify: func(*Roster) (identity, error) { return identity{}, &Refusal{Reason: reason} }}
}

// readAttempt returns nil if there is none.
func (g *Gate) readAttempt(r *http.Request) *attempt {
	scheme, credentials, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	scheme, credentials = strings.ToLower(scheme), strings.TrimSpace(credentials)
	switch {
	case credentials == "": // Office sends a bare Bearer
		return nil
	case scheme == "digest" && g.config.UsesDigest():
		return g.readDigest(r, credentials)
	case scheme == "negotiate" && g.tickets != nil:
		return &attempt{verify: func(*Roster) (identity, error) { return g.checkTicket(r.Context(), credentials) }}
	case scheme != "basic" && scheme != "bearer":
		return refused("a scheme that is not offered")
	case !g.Origin(r).IsPrivate:
		return refused("a password or token was sent in clear: change it")
	}
	written, password, _ := r.BasicAuth()
	if scheme == "bearer" {
		password = credentials
	}
	if scheme == "bearer" || strings.HasPrefix(password, tokenPrefix) {
		return &attempt{verify: func(roster *Roster) (identity, error) { return checkToken(roster, password) }}
	}
	_, name := SplitName(written)
	if name == "" {
		return refused("no name")
	}
	return &attempt{name, func(roster *Roster) (identity, error) { return g.checkPassword(r.Context(), roster, name, password) }}
}

func checkToken(roster *Roster, token string) (identity, error) {
	name, found := roster.byToken[hashToken(token)]
	if !found {
		return identity{}, &Refusal{Reason: "an unknown or revoked token"}
	}
	return localIdentity(name, roster.Users[name]), nil
}

func (g *Gate) checkPassword(ctx context.Context, roster *Roster, name, password string) (identity, error) {
	user := roster.Users[name]
	if user == nil && g.directory != nil {
		return g.directory.signIn(ctx, name, password)
	}
	right := user.hasPassword(password, func(hash func()) {
		g.hashing <- struct{}{}
		defer func() { <-g.hashing }()
		hash()
	})
	switch {
	case right:
		return localIdentity(name, user), nil
	case user == nil:
		return identity{}, &Refusal{Reason: "an unknown user"}
	}
	return identity{}, &Refusal{Reason: "a wrong password", User: name}
}

// Challenges returns the schemes to offer after a Refusal. Windows needs a header for each.
func (g *Gate) Challenges(r *http.Request, refusal *Refusal, withBearer bool) (challenges []string) {
	if g.tickets != nil {
		challenges = append(challenges, "Negotiate")
	}
	if g.config.UsesDigest() {
		challenges = append(challenges, g.nonces.challenge(refusal.isStale))
	}
	if g.Origin(r).IsPrivate {
		if challenges = append(challenges, `Basic realm="`+realm+`", charset="UTF-8"`); withBearer {
			challenges = append(challenges, `Bearer realm="`+realm+`"`)
		}
	}
	return challenges
}
