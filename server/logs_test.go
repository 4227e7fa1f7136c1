package server_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seqdav/seqdav/fs"
)

const appendHeader = "X-Update-Range: append"

func TestAppend(t *testing.T) {
	r := newRig(t)
	r.put("view.seq", seq(t, "was there\n"))
	r.want(400, "PATCH /a", "x")
	r.want(400, "PUT /a", "x", appendHeader)
	r.want(409, "PATCH /none/a", "x", appendHeader)
	etag := r.want(201, "PATCH /a", "1", appendHeader).Header.Get("ETag")
	big := numberedLines(300_000)
	last := r.want(204, "PATCH /a", gzip(t, big), appendHeader, "If-Match: "+etag, "Content-Encoding: gzip").Header.Get("ETag")
	r.want(412, "PATCH /a", "3", appendHeader, "If-Match: "+etag)
	r.want(304, "GET /a", "", "If-None-Match: "+last)

	c := r.dial()
	c.send("PATCH /a HTTP/1.1\r\nHost: localhost\r\n" + appendHeader + "\r\nContent-Length: 9000000\r\n\r\n" + big)
	check(t, c.conn.CloseWrite())
	c.want(400)
	r.wantText("/a", "1"+big)

	r.want(201, "PATCH /view", "more\n", appendHeader)
	if r.wantText("/view", "was there\nmore\n"); r.onDisk() != "a view view.seq" {
		t.Errorf("the folder holds %s", r.onDisk())
	}
}

func TestConcurrentAppendsStayWholeAndShareSyncs(t *testing.T) {
	const writers, each = 16, 10
	r := newRig(t)
	var syncs atomic.Int64
	r.before(func(op, _ string) error {
		if op == "append" {
			syncs.Add(1)
			time.Sleep(20 * time.Millisecond) // a slow disk
		}
		return nil
	})
	var clients sync.WaitGroup
	for writer := range writers {
		clients.Go(func() {
			for range each {
				if got, err := r.try("PATCH /a", strings.Repeat(string(rune('a'+writer)), 50_000)+"\n", appendHeader); err != nil || got.StatusCode > 204 {
					t.Errorf("got %v, %v", got.body, err)
				}
			}
		})
	}
	clients.Wait()
	counts := map[string]int{}
	for line := range strings.Lines(r.want(200, "GET /a", "").body) {
		counts[line]++
	}
	for line, count := range counts {
		if count != each || len(counts) != writers || line != strings.Repeat(line[:1], 50_000)+"\n" {
			t.Fatalf("%.20q is there %d times, among %d kinds of line", line, count, len(counts))
		}
	}
	if syncs.Load() > writers*each/2 {
		t.Errorf("%d appends were written in %d batches", writers*each, syncs.Load())
	}
}

func TestLogsOnlyGrow(t *testing.T) {
	r, text := newRig(t), numberedLines(20_000)
	r.put("logs/d/a.log", text)
	for _, other := range []string{"", text[:len(text)-1], text[:len(text)-2] + "x\nmore\n", "another server's\n"} {
		if got := r.want(409, "PUT /logs/d/a.log", other); !strings.Contains(got.body, "another name") {
			t.Errorf("got %s", got.body)
		}
		r.want(409, "PUT /LOGS/d/A.log", other)
		r.put("up/a.log", other)
		for _, method := range []string{"COPY", "MOVE"} {
			r.want(409, method+" /up/a.log", "", "Destination: /logs/d/a.log")
			r.want(409, method+" /up", "", "Destination: /logs/d")
			r.want(409, method+" /up/a.log", "", "Destination: /logs")
		}
	}
	r.wantText("/logs/d/a.log", text)
	r.want(204, "PUT /logs/d/a.log", text)
	text += "more\n"
	etag := r.want(204, "PUT /logs/d/a.log", text).Header.Get("ETag")
	r.want(304, "GET /logs/d/a.log", "", "If-None-Match: "+etag)
	r.put("up/a.log", text+"more\n")
	r.want(204, "MOVE /up", "", "Destination: /logs/d")
}

func TestCompressedLogsOnlyGrow(t *testing.T) {
	r := newRig(t)
	r.put("logs/a.log.gz", gzip(t, "1\n2\n"))
	r.want(409, "PUT /logs/a.log", "1\n")
	r.want(409, "PUT /logs/a.log.gz", gzip(t, "1\n3\n"))
	r.want(409, "PUT /logs/a.log.gz", gzip(t, "1\n2\n")+"junk, junk, junk")
	r.want(409, "PUT /logs/a.log.seq", seq(t, "3\n"))
	r.want(409, "PATCH /logs/a.log.gz", "3\n", appendHeader)
	r.want(204, "PUT /logs/a.log.gz", gzip(t, "1\n2\n3\n"))
	r.want(201, "PUT /logs/a.log", "1\n2\n3\n4\n")
	r.want(409, "PUT /logs/a.log.gz", gzip(t, "1\n2\n3\n4\nhidden\n"))
	r.want(204, "PUT /logs/a.log.gz", gzip(t, "1\n2\n3\n4\n"))

	whole := gzip(t, numberedLines(1000))
	r.put("logs/cut.log.gz", whole[:len(whole)/2])
	r.want(204, "PUT /logs/cut.log.gz", whole)
}

func TestOneOfTwoServersWithTheSameLogNameIsRefused(t *testing.T) {
	r := newRig(t)
	r.want(201, "MKCOL /logs", "")
	first, second := r.dial(), r.dial()
	for i, c := range []rawClient{first, second} {
		c.send("PUT /logs/app.log HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n")
		c.want(100)
		c.send(fmt.Sprintf("1\r\n%d\r\n", i))
	}
	first.send("0\r\n\r\n")
	first.want(201)
	second.send("0\r\n\r\n")
	second.want(409)
	r.wantText("/logs/app.log", "0")
}

func TestGzipUpload(t *testing.T) {
	r := newRig(t)
	body := gzip(t, "text")
	r.want(201, "PUT /a", body, "Content-Encoding: gzip")
	r.want(400, "PUT /a", body[:len(body)-1], "Content-Encoding: gzip")
	r.want(400, "PUT /a", "", "Content-Encoding: gzip")
	r.want(415, "PUT /a", "other", "Content-Encoding: br")
	r.wantText("/a", "text")
}

func TestRefusalArrivesAsAStatus(t *testing.T) {
	r, body := newRig(t), strings.Repeat("x", 30<<20)
	for start, status := range map[string]int{"PUT /none/a": 409, "POST /a": 405} {
		head := fmt.Sprintf("%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n", start, len(body))
		sendsAllFirst := r.dial()
		sendsAllFirst.send(head + "\r\n" + body)
		sendsAllFirst.want(status)
		asksFirst := r.dial()
		asksFirst.send(head + "Expect: 100-continue\r\n\r\n")
		asksFirst.want(status)
	}
}

func TestRuleCreatesParents(t *testing.T) {
	r := newRigWithRules(t, `[{path: logs/**, create_parents: true}]`)
	r.want(201, "PUT /logs/2026/03/a.log", "a")
	r.want(201, "PATCH /LOGS/2026/04/b.log", "b", appendHeader)
	r.wantText("/logs/2026/04/b.log", "b")
	r.want(409, "PUT /logs/2026/03/a.log/c", "")
	if r.want(409, "PUT /other/a.log", ""); r.onDisk() != "logs" {
		t.Errorf("the folder holds %s", r.onDisk())
	}
}

func TestParquetLogIsNotReplaced(t *testing.T) {
	r := newRig(t)
	const stored = "PAR1\x15 rows PAR1"
	r.put("logs/a.parquet", stored)
	r.want(204, "PUT /logs/a.parquet", stored)
	r.want(409, "PUT /logs/a.parquet", "PAR1\x15 other rows PAR1")
	r.want(409, "PUT /logs/a.parquet", "")
	r.wantText("/logs/a.parquet", stored)
}

// minutes are rows of the rig's source.
func minutes(first, last, n int) (text string) {
	for minute := first; minute <= last; minute++ {
		text += fmt.Sprintf("2026-03-02 05:%02d:00\t%d\n", minute, n)
	}
	return text
}

func TestNameOfALogIsUsedAgain(t *testing.T) {
	r := newRig(t)
	wantTexts := func(want ...string) {
		t.Helper()
		var got []string
		check(t, fs.Walk(t.Context(), r.stored, "logs/*", nil, func(file fs.Info) error {
			text, err := fs.ReadFile(t.Context(), r.stored, file.Name)
			got = append(got, string(text))
			return err
		}))
		if !slices.Equal(got, want) {
			t.Fatalf("the logs are %q", got)
		}
	}
	r.put("logs/a.log", minutes(1, 12, 1))
	for _, edit := range []string{"", minutes(1, 12, 2), minutes(2, 40, 1), minutes(1, 1, 2) + minutes(2, 40, 1)} {
		r.want(409, "PUT /logs/a.log", edit)
	}
	r.want(204, "PUT /logs/a.log", minutes(13, 14, 1))
	wantTexts(minutes(13, 14, 1), minutes(1, 12, 1))

	// Once the old one is there under another name, it need not be kept twice.
	r.want(201, "PUT /logs/a.log.1", minutes(13, 15, 1))
	r.want(204, "PUT /logs/a.log", minutes(13, 14, 2))
	wantTexts(minutes(13, 14, 2), minutes(1, 12, 1), minutes(13, 15, 1))
	r.want(201, "PUT /logs/a.log.gz", gzip(t, minutes(13, 14, 3)))
}

func TestAppendNeverMakesOneBadRowOfTwo(t *testing.T) {
	r := newRig(t)
	r.put("logs/a.log", "n\tts\n1\t2026-03-02 05:00:00")
	for _, piece := range []string{"2\t2026-03-02", " 05:01:00", "\n", "3\t2026-03-02 05:02:00", "4\t2026-03-02 05:03:00\n"} {
		r.want(204, "PATCH /logs/a.log", piece, appendHeader)
	}
	r.wantText("/logs/a.log", "n\tts\n1\t2026-03-02 05:00:00\n2\t2026-03-02 05:01:00\n3\t2026-03-02 05:02:00\n4\t2026-03-02 05:03:00\n")
}
