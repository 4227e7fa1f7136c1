package integration

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// manage runs a command on the users of a config, and returns what it prints.
func manage(t testing.TB, config, stdin string, args ...string) string {
	t.Helper()
	cmd := seqdav(t, append(args, "--config", config)...)
	cmd.Stdin = strings.NewReader(stdin)
	return strings.TrimSpace(string(output(t, cmd)))
}

// serveFor serves with sign-in, for one user who is allowed something.
func serveFor(t testing.TB, root, extra, allow string) *process {
	config, password := configFile(t, "root: %s\n%s", root, extra), rand.Text()
	manage(t, config, password, "user", "add", "alice", "--password-stdin", "--allow", allow)
	p := start(t, "Serving", "serve", "--config", config)
	p.user, p.password = "alice", password
	return p
}

func wantCurl(t *testing.T, status int, url string, args ...string) {
	t.Helper()
	args = append(append([]string{"-q"}, args...), "-sS", "--noproxy", "*", "-o", os.DevNull, "-w", "%{http_code}", url)
	if got := string(output(t, exec.Command(tool(t, "curl"), args...))); got != fmt.Sprint(status) {
		t.Errorf("curl %q: got %s, want %d", args, got, status)
	}
}

func wantPrivate(t *testing.T, file, secret string) []byte {
	t.Helper()
	content, err := os.ReadFile(file)
	check(t, err)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || secret != "" && strings.Contains(string(content), secret) {
		t.Errorf("%s is %v, %v: %s", file, info.Mode(), err, content)
	}
	return content
}

func TestFirstStartMakesAdmin(t *testing.T) {
	root, state := t.TempDir(), t.TempDir()
	server := start(t, "Serving", "serve", root, "--state", state)
	reply := server.request(t, "PROPFIND", "")
	check(t, reply.Body.Close())
	if offered := reply.Header.Values("WWW-Authenticate"); reply.StatusCode != http.StatusUnauthorized || len(offered) != 2 {
		t.Errorf("got %s, and %q", reply.Status, offered)
	}
	file := regexp.MustCompile(`password in (.*)`).FindStringSubmatch(server.said)[1]
	server.user, server.password = "admin", strings.TrimSpace(string(wantPrivate(t, file, "")))
	server.do(t, http.StatusCreated, http.MethodPut, "a", "")
	wantPrivate(t, filepath.Join(state, "users.json"), server.password)
	if audit := wantPrivate(t, filepath.Join(state, "audit/audit.log"), server.password); strings.Contains(server.said, server.password) || !strings.Contains(string(audit), `"user":"admin"`) {
		t.Errorf("it said %s, and noted %s", server.said, audit)
	}
	check(t, server.stop())
	output(t, seqdav(t, "user", "remove", "admin", "--state", state))
	if again := start(t, "Serving", "serve", root, "--state", state); strings.Contains(again.said, "password") {
		t.Errorf("the second start said %s", again.said)
	}
}

func TestChangedPasswordStopsWorkingAtOnce(t *testing.T) {
	config := configFile(t, "root: %s\nauth: {domains: [CORP], permissions: [{groups: [staff], path: /, allow: [read]}]}", t.TempDir())
	server := start(t, "Serving", "serve", "--config", config)
	works := func(password string, status int) {
		t.Helper()
		server.user, server.password = "bob", password
		server.do(t, status, http.MethodGet, "none", "") // on a connection that stays open
		wantCurl(t, status, server.url+"/none", "--digest", "-u", `CORP\bob:`+password)
	}
	manage(t, config, "\ufefffirst £\r\n", "user", "add", "Bob", "--password-stdin")
	works("first £", http.StatusForbidden)
	manage(t, config, "", "user", "set", "bob", "--group", "staff")
	works("first £", http.StatusNotFound)
	token := manage(t, config, "", "token", "add", "bob", "laptop")
	manage(t, config, "second", "user", "passwd", "bob", "--password-stdin")
	works("first £", http.StatusUnauthorized)
	works("second", http.StatusNotFound)
	works(token, http.StatusNotFound)
	wantCurl(t, http.StatusNotFound, server.url+"/none", "--oauth2-bearer", token)
	if users, tokens := manage(t, config, "", "user", "list"), manage(t, config, "", "token", "list"); users != "admin\t\tadmin\nbob\tstaff" || !strings.HasPrefix(tokens, "bob\tlaptop\t") {
		t.Errorf("got %q and %q", users, tokens)
	}
	manage(t, config, "", "token", "revoke", "bob", "laptop")
	works(token, http.StatusUnauthorized)
	manage(t, config, "", "user", "remove", "bob")
	works("second", http.StatusUnauthorized)
}

// newCertificate returns the folder of seqdav.crt and seqdav.key.
func newCertificate(t *testing.T) string {
	dir := t.TempDir()
	if said := string(output(t, seqdav(t, "cert", "localhost", "127.0.0.1", "--dir", dir))); !strings.Contains(said, "certutil") {
		t.Errorf("it said %s", said)
	}
	return dir
}

func TestTLS(t *testing.T) {
	dir, next := newCertificate(t), newCertificate(t)
	wantPrivate(t, dir+"/seqdav.key", "")
	server := serveFor(t, t.TempDir(), fmt.Sprintf("tls: {cert: %s/seqdav.crt, key: %[1]s/seqdav.key}\nauth: {digest: false}", dir), "read,write")
	wantCurl(t, http.StatusOK, server.url+"/", "--cacert", dir+"/seqdav.crt", "-u", server.user+":"+server.password)
	for _, file := range []string{"/seqdav.crt", "/seqdav.key"} {
		check(t, os.Rename(next+file, dir+file))
	}
	wantCurl(t, http.StatusOK, server.url+"/", "--cacert", dir+"/seqdav.crt", "-u", server.user+":"+server.password)
	t.Setenv("SSL_CERT_FILE", dir+"/seqdav.crt")
	wantDotnetUploads(t, server.url, server.user, server.password)
}
