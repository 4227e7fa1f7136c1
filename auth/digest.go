package auth

import (
	"crypto/md5"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MD5 is the only hash that Windows knows for Digest.
func md5Hex(fields ...string) string {
	sum := md5.Sum([]byte(strings.Join(fields, ":")))
	return hex.EncodeToString(sum[:])
}

var (
	digestField = regexp.MustCompile(`(\w+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^,\s]*))`)
	// Not all clients double the backslash in DOMAIN\user.
	unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace
)

func (g *Gate) readDigest(r *http.Request, credentials string) *attempt {
	fields := map[string]string{}
	for _, match := range digestField.FindAllStringSubmatch(credentials, 20) {
		fields[strings.ToLower(match[1])] = unescape(match[2]) + match[3]
	}
	domain, name := SplitName(fields["username"])
	count, countErr := strconv.ParseUint(fields["nc"], 16, 32)
	target, targetErr := url.ParseRequestURI(fields["uri"])
	switch {
	case name == "" || countErr != nil || fields["qop"] != "auth":
		return refused("a malformed Digest")
	case targetErr != nil || target.Path != r.URL.Path:
		return refused("a Digest for another path")
	}
	rest := strings.Join([]string{fields["nonce"], fields["nc"], fields["cnonce"], "auth", md5Hex(r.Method, fields["uri"])}, ":")
	fits := func(digest string) bool {
		return subtle.ConstantTimeCompare([]byte(md5Hex(digest, rest)), []byte(strings.ToLower(fields["response"]))) == 1
	}
	return &attempt{name, func(roster *Roster) (identity, error) {
		user := roster.Users[name]
		switch {
		case user == nil:
			return identity{}, &Refusal{Reason: "an unknown user, or one in LDAP, who cannot use Digest"}
		case !user.hasDigest(fits):
			if domain != "" && !hasName(slices.Concat(usualDomains(), user.Domains), domain) {
				return identity{}, &Refusal{Reason: `Digest with a domain that the password was not set for: sign in as WORKGROUP\` + name + ", or set it again with --domain", User: name}
			}
			return identity{}, &Refusal{Reason: "a wrong password", User: name}
		}
		if live, first := g.nonces.use(fields["nonce"], count); !live || !first {
			// Either way the client may just be behind, and is to try again without asking the user.
			return identity{}, &Refusal{Reason: "a Digest that has been used before", User: name, IsBare: !live, isStale: true}
		}
		return localIdentity(name, user), nil
	}}
}

func (u *User) hasDigest(fits func(string) bool) bool {
	for _, token := range u.Tokens {
		if slices.ContainsFunc(token.Digests, fits) {
			return true
		}
	}
	return slices.ContainsFunc(u.Password.Digests, fits)
}
