package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/bcrypt"
)

// tokenPrefix tells a token from a password, for us and for those who scan for leaked secrets.
const tokenPrefix = "seqdav_"

// A User is a local user.
type User struct {
	Password Secret   `json:"password,omitzero"`
	Groups   []string `json:"groups,omitempty"`
	// Allow holds rights beside those that the config grants, each as RIGHT,RIGHT=PATTERN.
	Allow []string `json:"allow,omitempty"`
	// Domains are those that the User's secrets work with in Digest, beside the usual ones.
	Domains []string          `json:"domains,omitempty"`
	Tokens  map[string]Secret `json:"tokens,omitempty"` // by label

	scopes   []scope
	verified atomic.Pointer[[sha256.Size]byte] // a quick hash of the password, once bcrypt has agreed
}

// A Secret is what is kept of a password or a token.
type Secret struct {
	Hash string    `json:"hash"`
	Set  time.Time `json:"set"`
	// Digests has Digest's hash for each way that the name may be written, since the name goes into it.
	Digests []string `json:"digests,omitempty"`
}

// usualDomains are those that a client outside any domain may give, and that anyone can type.
func usualDomains() []string {
	host, _ := os.Hostname() // without it, there is one fewer
	host, _, _ = strings.Cut(host, ".")
	return []string{"WORKGROUP", host}
}

// AddDomains applies to the secrets that are set from now on.
func (u *User) AddDomains(domains []string) {
	for _, domain := range domains {
		if domain != "" && !hasName(u.Domains, domain) {
			u.Domains = append(u.Domains, domain)
		}
	}
}

func (u *User) newSecret(name, secret, hash string, forDigest bool) Secret {
	s := Secret{Hash: hash, Set: time.Now().UTC()}
	if !forDigest {
		return s
	}
	prefixes := []string{""}
	for _, domain := range slices.Concat(usualDomains(), u.Domains) {
		prefixes = append(prefixes, strings.ToUpper(domain)+`\`, strings.ToLower(domain)+`\`)
	}
	for _, prefix := range prefixes {
		for _, spelling := range []string{name, strings.ToUpper(name[:1]) + name[1:], strings.ToUpper(name)} {
			s.Digests = append(s.Digests, md5Hex(prefix+spelling, realm, secret))
		}
	}
	return s
}

// SetPassword takes the User's name as the file has it.
func (u *User) SetPassword(name, password string, forDigest bool) error {
	if password == "" || strings.HasPrefix(password, tokenPrefix) {
		return errors.New("a password cannot be empty, or begin with " + tokenPrefix)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	if errors.Is(err, bcrypt.ErrPasswordTooLong) {
		return errors.New("a password may have at most 72 bytes")
	}
	u.Password = u.newSecret(name, password, string(hash), forDigest)
	return err
}

// AddToken returns a new token, which stands for the User until it is revoked.
func (u *User) AddToken(name, label string, forDigest bool) (string, error) {
	if _, taken := u.Tokens[label]; taken || !nameSyntax.MatchString(label) {
		return "", errors.New("a token needs a label that no other of the user's has, of letters, digits and ._@-")
	}
	if u.Tokens == nil {
		u.Tokens = map[string]Secret{}
	}
	token := tokenPrefix + rand.Text() + rand.Text()
	u.Tokens[label] = u.newSecret(name, token, hashToken(token), forDigest)
	return token, nil
}

// hashToken can be quick, since a token cannot be guessed.
func hashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// nobodysHash makes an unknown name take as long as a known one.
const nobodysHash = "$2a$10$nobody.has.this.passwordAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"

// hasPassword may be called on nil. It runs bcrypt, which is slow on purpose, through slowly.
func (u *User) hasPassword(password string, slowly func(func())) bool {
	if u == nil || u.Password.Hash == "" {
		slowly(func() { _ = bcrypt.CompareHashAndPassword([]byte(nobodysHash), []byte(password)) })
		return false
	}
	quick := sha256.Sum256([]byte(u.Password.Hash + password))
	if known := u.verified.Load(); known != nil && subtle.ConstantTimeCompare(known[:], quick[:]) == 1 {
		return true
	}
	right := false
	slowly(func() { right = bcrypt.CompareHashAndPassword([]byte(u.Password.Hash), []byte(password)) == nil })
	if right {
		u.verified.Store(&quick)
	}
	return right
}
