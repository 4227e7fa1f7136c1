package auth

import (
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestScopeCoversWhatMatchesAndAllBelow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	randomPath := func(elements ...string) (joined string) {
		for range 1 + random.IntN(4) {
			joined = path.Join(joined, elements[random.IntN(len(elements))])
		}
		return joined
	}
	for range 5000 {
		pattern, name := randomPath("a", "ab", "a*", "{b,ab}", "*", "**"), randomPath("a", "ab", "b", "A")
		if strings.Contains(pattern, "**/**") {
			continue
		}
		s, err := newScope(pattern, []string{"read"})
		check(t, err)
		caller, want := Caller{scopes: []scope{s}}, false
		for above := name; above != "."; above = path.Dir(above) {
			want = want || doublestar.MatchUnvalidated(strings.TrimSuffix(pattern, "/**"), above)
		}
		if caller.May(Read, name) != want || caller.May(Read|Drop, name) || want && !caller.MayReach(Read, path.Dir(name)) {
			t.Fatalf("%s covers %s: %t", pattern, name, !want)
		}
	}
}

func newGate(t *testing.T, config Config) *Gate {
	users := OpenUsers(t.TempDir())
	check(t, users.Update(func(r *Roster) error {
		r.Users["alice"] = &User{Groups: []string{"Finance"}, Domains: []string{"Corp"}}
		return r.Users["alice"].SetPassword("alice", "pä:ss", true)
	}))
	check(t, config.Validate())
	g, err := NewGate(config, users)
	check(t, err)
	return g
}

func request(peer string, headers ...string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, "/a,b%20c", nil)
	r.RemoteAddr = peer + ":1"
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, value)
	}
	return r
}

func TestPasswordNeverCrossesANetworkInClear(t *testing.T) {
	g := newGate(t, Config{Proxies: []string{"192.0.2.8/30"}, Permissions: []Grant{{Groups: []string{"finance"}, Path: "/reports/", Allow: []string{"read"}}}})
	overTLS := request("192.0.2.1")
	overTLS.TLS = new(tls.ConnectionState)
	for _, c := range []struct {
		r         *http.Request
		client    string
		isPrivate bool
	}{
		{request("127.0.0.1"), "127.0.0.1", true},
		{request("[::ffff:127.0.0.1]"), "127.0.0.1", true},
		{overTLS, "192.0.2.1", true},
		{request("192.0.2.1"), "192.0.2.1", false},
		{request("192.0.2.1", "X-Forwarded-For: 127.0.0.1", "X-Forwarded-Proto: https"), "192.0.2.1", false},
		{request("127.0.0.1", "X-Forwarded-For: 192.0.2.1"), "127.0.0.1", false},
		{request("192.0.2.8", "X-Forwarded-For: 127.0.0.1, 192.0.2.1:55", "X-Forwarded-For: 192.0.2.9"), "192.0.2.1", true},
		{request("192.0.2.8", "X-Forwarded-For: 192.0.2.1", "X-Forwarded-Proto: https, http"), "192.0.2.1", false},
	} {
		c.r.SetBasicAuth(`ANY\Alice`, "pä:ss")
		caller, err := g.SignIn(c.r)
		isOffered := strings.Contains(fmt.Sprint(g.Challenges(c.r, new(Refusal), false)), "Basic")
		if g.Origin(c.r).Address.String() != c.client || isOffered != c.isPrivate || c.isPrivate != (err == nil && caller.May(Read, "reports/x")) {
			t.Errorf("from %s with %v: %+v, %v", c.r.RemoteAddr, c.r.Header, g.Origin(c.r), err)
		}
	}
}

func TestDigest(t *testing.T) {
	g := newGate(t, Config{})
	newNonce := func() string {
		return regexp.MustCompile(`nonce="(\w+)"`).FindStringSubmatch(g.nonces.challenge(false))[1]
	}
	nonce, earlier := newNonce(), newNonce()
	for i, c := range []struct {
		user, password, nonce, uri string
		count                      int
		refusal                    string
	}{
		{"alice", "pä:ss", nonce, "/a,b%20c", 2, ""},
		{"alice", "pä:ss", nonce, "/a,b%20c", 2, "used before"},
		{`CORP\Alice`, "pä:ss", nonce, "/a,b%20c", 1, ""},
		{`workgroup\alice`, "pä:ss", nonce, "http://host/a%2Cb%20c", 257, ""},
		{"alice", "pä:ss", nonce, "/a,b%20c", 2, "used before"},
		{"alice", "pä:ss", nonce, "/a,b%20c", 1, "stale"},
		{"alice", "pä:ss", nonce, "/a,b%20c", 258, ""},
		{"alice", "pä:ss", earlier, "/a,b%20c", 1, ""},
		{"alice", "pä:ss", strings.Repeat("0", 48), "/a,b%20c", 1, "stale"},
		{"alice", "pä:ss", nonce, "/other", 300, "another path"},
		{"alice", "wrong", nonce, "/a,b%20c", 300, "wrong password"},
		{`OTHER\alice`, "pä:ss", nonce, "/a,b%20c", 300, "--domain"},
		{"bob", "pä:ss", nonce, "/a,b%20c", 300, "unknown"},
	} {
		response := md5Hex(md5Hex(c.user, realm, c.password), c.nonce, fmt.Sprintf("%08x", c.count), "c", "auth", md5Hex("GET", c.uri))
		_, err := g.SignIn(request(fmt.Sprint("192.0.2.", i), fmt.Sprintf(`Authorization: Digest username=%q, realm="seqdav",nonce="%s", uri="%s", cnonce="c", nc=%08x, qop=auth, response="%s"`,
			c.user, c.nonce, c.uri, c.count, response)))
		got := fmt.Sprint(err)
		if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.IsBare && refusal.isStale {
			got = "stale"
		}
		if (err == nil) != (c.refusal == "") || !strings.Contains(got, c.refusal) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	g.nonces.used.Resize(1)
	if live, _ := g.nonces.use(earlier, 1); live {
		if live, first := g.nonces.use(nonce, 258); live || first {
			t.Error("a nonce that was forgotten could be used again")
		}
	} else {
		t.Error("the latest nonce was forgotten")
	}
}

func TestWrongPasswordsAreSlowedAndLockNobodyOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle, attacker := newThrottle(), netip.MustParseAddr("2001:db8::1")
		tried, began := 0, time.Now()
		for i := range 50 {
			go func() {
				for time.Since(began) < time.Minute {
					_ = throttle.inTurn(t.Context(), netip.MustParseAddr(fmt.Sprintf("2001:db8::%x", i)), func() bool { tried++; return true })
				}
			}()
		}
		time.Sleep(20*time.Second + time.Millisecond)
		for client, longest := range map[netip.Addr]time.Duration{attacker: longestPause, netip.MustParseAddr("192.0.2.1"): 0} {
			start := time.Now()
			if err := throttle.inTurn(t.Context(), client, func() bool { return false }); err != nil || time.Since(start) > longest {
				t.Errorf("the right password from %s took %v: %v", client, time.Since(start), err)
			}
		}
		time.Sleep(2 * time.Minute)
		if synctest.Wait(); tried > 60 || len(throttle.lines) > 0 {
			t.Errorf("%d passwords were tried, and %d lines are left", tried, len(throttle.lines))
		}
	})
}

func TestOnlyAttemptsCountAsFailures(t *testing.T) {
	g := newGate(t, Config{})
	for _, header := range []string{"Accept: */*", "Authorization: Bearer", "Authorization: Bearer seqdav_none", "Authorization: Basic YWxpY2U6"} {
		if _, err := g.SignIn(request("127.0.0.1", header)); !errors.As(err, new(*Refusal)) {
			t.Errorf("%s: got %v", header, err)
		}
	}
	if counted := g.throttle.failures.Values(); len(counted) != 1 || counted[0].count != 2 {
		t.Errorf("got %+v", counted)
	}
}

func TestUsersFileThatCannotBeReadLetsNobodyIn(t *testing.T) {
	g, r := newGate(t, Config{}), request("127.0.0.1")
	r.SetBasicAuth("alice", "pä:ss")
	_, err := g.SignIn(r)
	check(t, err)
	for content, cause := range map[string]string{`{"format": 1, "us`: "cannot read", `{"format": 2}`: "newer seqdav"} {
		check(t, os.WriteFile(g.users.path, []byte(content), 0o600))
		_, err := g.SignIn(r)
		if updateErr := g.users.Update(func(*Roster) error { return nil }); err == nil || updateErr == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v and %v", content, err, updateErr)
		}
	}
}

func TestCertificateIsReloaded(t *testing.T) {
	newFiles := func(host string) TLS {
		files := TLS{filepath.Join(t.TempDir(), "cert"), filepath.Join(t.TempDir(), "key")}
		_, err := files.SelfSign([]string{host})
		check(t, err)
		return files
	}
	files, next := newFiles("first"), newFiles("second")
	config, err := files.Open()
	check(t, err)
	for _, step := range []struct{ from, to, want string }{{next.Cert, files.Cert, "first"}, {next.Key, files.Key, "second"}} {
		check(t, os.Rename(step.from, step.to))
		if cert, err := config.GetCertificate(nil); err != nil || cert.Leaf.VerifyHostname(step.want) != nil || cert.Leaf.IsCA {
			t.Errorf("got %v, %v; want %s", cert.Leaf.DNSNames, err, step.want)
		}
	}
}

func FuzzAuthorization(f *testing.F) {
	f.Add(`Digest username="a\\b", nonce="00", uri="/a,b%20c", nc=1, qop=auth`)
	f.Add("Negotiate YIIBAAYGKwYBBQUC")
	f.Fuzz(func(t *testing.T, header string) {
		g := &Gate{nonces: newNonces(), tickets: new(tickets), users: OpenUsers(t.TempDir()), throttle: newThrottle()}
		if _, err := g.SignIn(request("192.0.2.1", "Authorization: "+header)); !errors.As(err, new(*Refusal)) {
			t.Fatalf("got %v", err)
		}
	})
}

func TestGroupsOfADirectoryNeedTheirOwnBase(t *testing.T) {
	c := Config{
		LDAP:        &LDAP{URL: "ldaps://directory.example", Base: "o=all"},
		Permissions: []Grant{{Groups: []string{"admins"}, Path: "/", Allow: []string{"admin"}}},
	}
	if err := c.Validate(); err == nil || !strings.Contains(err.Error(), "group_base") {
		t.Errorf("got %v", err)
	}
	if c.LDAP.GroupBase = "ou=groups,o=all"; c.Validate() != nil {
		t.Error(c.Validate())
	}
}
