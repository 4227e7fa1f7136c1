package server_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestOnlyABrowserGetsThePage(t *testing.T) {
	const accept, browser = "Accept: text/html,application/xhtml+xml", "User-Agent: Mozilla/5.0"
	r := newGuardedRig(t, "read")
	r.put("dir/a.txt", "text")
	me := r.as("read")
	for _, c := range []struct{ path, accept, agent string }{
		{"/dir/", "Accept: */*", "User-Agent: curl/8"},
		{"/dir/", accept, "User-Agent: Java/17"},
		{"/dir/", "Accept: */*", browser},
		{"/dir/?plain", accept, browser},
	} {
		if got := r.want(200, "GET "+c.path, "", c.accept, c.agent, me).body; !strings.Contains(got, `href="/dir/a.txt"`) || strings.Contains(got, "script") {
			t.Errorf("%v got %s", c, got)
		}
	}
	if got := r.want(200, "GET /dir/a.txt", "", accept, browser, me).body; got != "text" {
		t.Errorf("a file is %s", got)
	}
	r.want(404, "GET /none/", "", accept, browser, me)

	page := r.want(200, "GET /dir", "", accept, browser, me)
	script := regexp.MustCompile(`<script type="module" nonce="(\w+)" src="(.*?)"`).FindStringSubmatch(page.body)
	if policy := page.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'; script-src 'nonce-"+script[1]+"';") {
		t.Errorf("the policy is %s", policy)
	}
	r.want(200, "GET "+script[2], "", me)
	r.want(401, "GET "+script[2], "")
	r.want(404, "GET /-/page/older/main.js", "", me)
}
