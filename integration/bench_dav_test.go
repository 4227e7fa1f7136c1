//go:build cgo && linux

package integration

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seqdav/seqdav/fs/storetest"
)

// Scripts for wrk.
const (
	smallBody = `wrk.body = string.rep("x", 4096); `
	putNew    = smallBody + `local n = 0; request = function() n = n + 1; return wrk.format("PUT", wrk.path .. n .. ".log") end`
	appendTo  = smallBody + `wrk.method = "PATCH"; wrk.headers["X-Update-Range"] = "append"`
)

// rate returns the requests a second that wrk gets answered on 32 connections. The script is Lua.
func rate(b *testing.B, url, script string) float64 {
	file := filepath.Join(b.TempDir(), "script.lua")
	check(b, os.WriteFile(file, []byte(script), 0o600))
	syscall.Sync() // so that nobody pays for what the other left unwritten
	result := string(output(b, exec.Command(tool(b, "wrk"), "-t1", "-c32", "-d5s", "--timeout", "30s", "-s", file, url)))
	if strings.Contains(result, "Non-2xx") || strings.Contains(result, "Socket errors") {
		b.Fatal(result)
	}
	perSecond, err := strconv.ParseFloat(regexp.MustCompile(`Requests/sec:\s+(\S+)`).FindStringSubmatch(result)[1], 64)
	check(b, err)
	return perSecond
}

// benchSmall compares requests of 4 KiB with rclone's. It has no append, so its PUT stands in.
func benchSmall(b *testing.B) {
	for _, c := range []struct{ name, ours, theirs string }{{"get", "", ""}, {"put", putNew, putNew}, {"append", appendTo, putNew}} {
		b.Run(c.name, func(b *testing.B) {
			measure := func(p *process, script string) float64 {
				defer p.kill()
				p.do(b, http.StatusCreated, http.MethodPut, "file", strings.Repeat("x", 4096))
				return rate(b, p.url+"/file", script)
			}
			rclone := measure(serveRclone(b, b.TempDir()), c.theirs)
			ours := measure(serve(b, b.TempDir()), c.ours)
			report(b, map[string]float64{"req/s": ours, "rclone-req/s": rclone, "x-rclone": ours / rclone})
		})
	}
}

// benchPassword compares the GET of 4 KiB with and without a password, for a user who has only some rights.
func benchPassword(b *testing.B) {
	root := b.TempDir()
	storetest.Put(b, storetest.Local(b, root), "shared/file", strings.Repeat("x", 4096))
	open, guarded := serve(b, root), serveFor(b, root, "", "read=shared/*")
	header := fmt.Sprintf(`wrk.headers["Authorization"] = "Basic %s"`, base64.StdEncoding.EncodeToString([]byte(guarded.user+":"+guarded.password)))
	var without, with []float64
	for range 3 {
		without, with = append(without, rate(b, open.url+"/shared/file", "")), append(with, rate(b, guarded.url+"/shared/file", header))
	}
	report(b, map[string]float64{"req/s": middle(with), "open-req/s": middle(without), "share": middle(with) / middle(without)})
}

// benchListing compares a PROPFIND of 10,000 entries with rclone's of plain files.
// It comes last because deleting its files can slow the next minute's PUTs: see docs/performance.md.
func benchListing(b *testing.B) {
	root := b.TempDir()
	fill := func(dir, suffix, content string, count int) {
		check(b, os.Mkdir(filepath.Join(root, dir), 0o700))
		for i := range count {
			check(b, os.WriteFile(filepath.Join(root, dir, fmt.Sprintf("report-%05d.txt%s", i, suffix)), []byte(content), 0o600))
		}
	}
	fill("plain", "", "text\n", 10_000)
	fill("views", ".seq", storetest.Seq(b, "text\n"), 5000)    // listed under both names
	fill("hidden", ".seq", storetest.Seq(b, "text\n"), 10_000) // listed only as views
	config := configFile(b, "rules: [{path: hidden/**, hide_stored: true}]")
	server, peer := serveOpenly(b, root, "--config", config), serveRclone(b, root)
	time.Sleep(3 * time.Second) // files that have only just changed are looked at twice

	list := func(p *process, dir string) float64 {
		if listed := len(p.sizes(b, dir)); listed != 10_000 {
			b.Fatalf("%d entries are listed", listed)
		}
		return median(21, func() {
			reply := p.request(b, "PROPFIND", dir+"/", "Depth", "1")
			defer reply.Body.Close()
			_, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, reply.Body, drainBuffer)
			check(b, err)
		})
	}
	rclone := list(peer, "plain")
	for _, dir := range []string{"plain", "views", "hidden"} {
		b.Run(dir, func(b *testing.B) {
			ours := list(server, dir)
			report(b, map[string]float64{"ms": ours * 1e3, "rclone-ms": rclone * 1e3, "x-rclone": rclone / ours})
		})
	}
}
