package server_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestAnotherSiteChangesNothing(t *testing.T) {
	r := newGuardedRig(t, "admin")
	for _, header := range []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site", "Origin: http://elsewhere.example"} {
		r.want(403, "PUT /page.html", "x", header, r.as("admin"))
		r.want(403, "POST /-/api/v1/jobs", "{}", header, r.as("admin"))
	}
	r.want(201, "PUT /page.svg", "<svg><script/></svg>", "Origin: "+r.url, r.as("admin"))
	if h := r.want(200, "GET /page.svg", "", r.as("admin")).Header; h.Get("Content-Security-Policy") != "sandbox" || h.Get("X-Content-Type-Options") != "nosniff" {
		t.Errorf("got %v", h)
	}
	r.want(200, "GET /-/healthy", "")
	r.want(401, "GET /-/metrics", "")
}

func TestAudit(t *testing.T) {
	r := newGuardedRig(t, "read,write=a*")
	me, basic := r.as("read,write=a*"), func(pair string) string {
		return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(pair))
	}
	r.want(201, `PUT /a%0A{"msg":"forged"}?key=hunter2`, "", me)
	r.want(201, "PUT /a", "", me)
	r.want(200, "GET /a", "", me)
	r.want(201, "MOVE /a", "", "Destination: http://u:hunter2@host/ab", me)
	r.want(403, "GET /b", "", me, "X-Forwarded-Proto: https")
	r.want(404, "DELETE /a", "", me)
	r.want(401, "GET /a", "")
	r.want(401, "GET /a", "", "Authorization: Bearer")
	r.want(401, "GET /a", "", basic("user0:hunter2"))
	r.want(401, "GET /a", "", basic("hunter2:user0"))
	r.want(401, "GET /a", "", me, "X-Forwarded-For: 192.0.2.1")
	r.stop()
	r.stop = func() {}

	var got []string
	for line := range strings.Lines(r.audit.String()) {
		var entry struct{ Msg, User, Address, Method, Destination string }
		check(t, json.Unmarshal([]byte(line), &entry))
		got = append(got, strings.Join(strings.Fields(strings.Trim(fmt.Sprint(entry), "{}")), " "))
	}
	want := "changed user0 @ PUT|changed user0 @ PUT|changed user0 @ MOVE /ab|refused user0 @ GET|failed user0 @ DELETE|refused user0 @ GET|refused @ GET|refused @ GET"
	if strings.Join(got, "|") != strings.ReplaceAll(want, "@", "127.0.0.1") || strings.Contains(r.audit.String(), "hunter2") || strings.Contains(r.audit.String(), "seqdav_") {
		t.Errorf("got %s", &r.audit)
	}
}

func TestUploadLimits(t *testing.T) {
	r := newRig(t)
	r.options.MaxUpload = 1000
	r.restart()
	r.want(201, "PUT /a", strings.Repeat("x", 1000))
	r.want(413, "PATCH /a", strings.Repeat("x", 1001), appending)
	r.want(413, "PUT /b", gzip(t, strings.Repeat("x", 1001)), "Content-Encoding: gzip")
	client := r.dial()
	client.send("PUT /b HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000000000\r\nExpect: 100-continue\r\n\r\n")
	client.want(413)
	check(t, client.conn.Close())
	client = r.dial()
	client.send("PUT /b HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n3e9\r\n" + strings.Repeat("x", 1001) + "\r\n0\r\n\r\n")
	client.want(413)
	check(t, client.conn.Close())

	r.options.MaxUpload = 0
	r.restart()
	r.want(413, "PUT /b", strings.Repeat(gzip(t, strings.Repeat("\x00", 16<<20)), 64), "Content-Encoding: gzip")
	if r.onDisk() != "a" {
		t.Errorf("the share has %s", r.onDisk())
	}
}

func TestTricklingUploadIsCutButAMovingOneIsNot(t *testing.T) {
	r := newRig(t)
	r.options.Patience = time.Second
	r.restart()
	for piece, status := range map[int]int{1: 408, 8 << 10: 201} {
		client := r.dial()
		client.send(fmt.Sprintf("PUT /%d HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", piece, 15*piece))
		go func() {
			for range 15 {
				time.Sleep(100 * time.Millisecond)
				_, _ = client.conn.Write(make([]byte, piece)) // the trickle is cut off
			}
		}()
		client.want(status)
		check(t, client.conn.Close())
	}
	if r.onDisk() != "8192" {
		t.Errorf("the share has %s", r.onDisk())
	}
}
