//go:build cgo

package aggregator_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/rotation"
	"github.com/seqdav/seqdav/fs/storetest"
)

const totals = `
sources: {ad: {files: logs/**, format: csv, time: ts, columns: {ts: timestamp, client: text, cost: int}}}
datasets: {total: {from: ad, every: month, sql: select sum(cost) as cost from ad}}
`

// logText takes pieces with + between them. "3-5" is rows a second apart that cost 1 each, and "3-5*2" the same at twice the cost.
// "1x4" is one row four times. Anything else is text, with | for a line feed, and a piece that ends in ~N lacks its last N bytes.
func logText(pieces string) (text string) {
	for piece := range strings.SplitSeq(pieces, "+") {
		piece, cutText, _ := strings.Cut(piece, "~")
		cut, _ := strconv.Atoi(cutText)
		first, last, cost, times := 0, 0, 1, 1
		if n, _ := fmt.Sscanf(piece, "%dx%d", &first, &times); n == 2 {
			last = first
		} else if n, _ := fmt.Sscanf(piece, "%d-%d*%d", &first, &last, &cost); n < 2 {
			text += strings.NewReplacer("|", "\n", "NUL", "\x00").Replace(piece)
			continue
		}
		var rows strings.Builder
		for i := first; i <= last; i++ {
			fmt.Fprintf(&rows, "%s,c%d,%d\n", time.Date(2026, 3, 2, 5, 0, i, 0, time.UTC).Format(time.DateTime), i, cost)
		}
		text += strings.Repeat(rows.String(), times)
		text = text[:len(text)-cut]
	}
	return text
}

// play does the steps of a script. "= 10" is a run that leaves that total fresh, and "! 10 name" one that quarantines a file.
func (r *rig) play(script string) {
	for step := range strings.SplitSeq(script, ";") {
		f := append(strings.Fields(step), "", "")
		name := "logs/" + strings.ReplaceAll(f[1], "_", " ")
		switch text := logText(f[2]); f[0] {
		case "put":
			if strings.HasSuffix(name, ".gz") {
				text = storetest.Gzip(r.t, text)
			}
			r.put(name, text)
		case "crlf":
			r.put(name, strings.ReplaceAll(text, "\n", "\r\n"))
		case "zipping":
			zipped := storetest.Gzip(r.t, text)
			r.put(name, zipped[:len(zipped)-12])
		case "add":
			_, err := r.stored.Append(r.t.Context(), name, strings.NewReader(text), int64(len(text)))
			check(r.t, err)
		case "mv":
			check(r.t, fs.MkdirAll(r.t.Context(), r.stored, "logs/old"))
			r.rename(name, "logs/"+f[2])
		case "rm":
			r.remove(name)
		case "set":
			r.edit("time: ts", "time: ts, "+f[1]+" "+f[2])
		case "run":
			_, _ = r.try(aggregator.Options{})
		case "accept":
			check(r.t, r.accept(name))
		case "retract":
			check(r.t, r.retract(name))
		default:
			r.wantRun(step, f[0] == "=", f[1], f[2])
		}
	}
}

func (r *rig) wantRun(step string, isFresh bool, total, file string) {
	for range 2 { // the second has no cache, and must find the same
		_, err := r.try(aggregator.Options{})
		if isFresh && err != nil || !isFresh && (err == nil || !strings.Contains(err.Error(), file+" is quarantined")) {
			r.t.Fatalf("%s: got %v", step, err)
		}
		if got, _ := r.read("total.txt"); got != "period cost|01 00:00 "+total+"|" {
			r.t.Fatalf("%s: got %s", step, got)
		}
		r.wantStates("total", map[bool]string{true: "fresh", false: "incomplete"}[isFresh])
		check(r.t, os.RemoveAll(r.cache))
	}
}

// setAside is the name that a PUT of later rows gives to a.log.
var setAside = rotation.Aside("a.log", time.Date(2026, 3, 2, 6, 0, 0, 0, time.UTC))

var rotations = map[string]string{
	"rotated and compressed":         "put a.log 1-10; = 10; add a.log 11-12; mv a.log a.log.1; put a.log 13-20; = 20; put a.log.2.gz 1-12; rm a.log.1; mv a.log a.log.1; = 20",
	"moved, and grown":               "put a.log 1-3; = 3; add a.log 4-4; mv a.log old/b.txt; = 4",
	"moved away, and back":           "put a.log 1-3; = 3; rm a.log; = 3; put b.log 1-3; = 3",
	"two swap their names":           "put a.log 1-20; put b.log 1-20*2; = 60; mv a.log t; mv b.log a.log; mv t b.log; add a.log 21-21; = 61",
	"a name is used again":           "put a.log 1-10; = 10; rm a.log; = 10; put a.log 11-15; = 15; put a.log 16-16; = 16",
	"the last row is the next first": "put a.log 1-10; = 10; mv a.log a.log.1; put a.log 10-10; = 11; add a.log 11-12; = 13",
	"the same times, the old kept":   "put a.log 1-10; = 10; mv a.log a.log.1; put a.log 1-10*2; = 30",
	"the copy is behind":             "put a.log 1-30; = 30; put a.log.1 1-28; put a.log 30-30*2; = 32",
	"the copy is ahead":              "put a.log 1-30; = 30; put a.log.1 1-33; put a.log NULNUL+34-35; = 35",
	"the copy is being made":         "put a.log 1-30*15; = 450; put a.log.1 1-1*15~2; = 451; put a.log.1 1-20*15~2; = 450; put a.log.1 1-30*15; = 450",
	"it is being compressed":         "put a.log.1 1-300; = 300; zipping a.log.1.gz 1-300; = 300; rm a.log.1; ! 300 a.log.1.gz; put a.log.1.gz 1-300; = 300",
	"a copy elsewhere is being made": "put a.log 1-30; = 30; put old/b.log 1-4; = 34; put old/b.log 1-30; ! 34 b.log; rm a.log; = 30",
	"copies of its family":           "put a.log 1-20; put a_-_Copy.log 1-5; crlf a.log.bak 1-20; put a.log.tmp 1-3*7; = 20; add a.log 21-21; = 21",
	"shipped from an olddir":         "put a.log 1-20; = 20; mv a.log " + setAside + "; put a.log 26-30; = 25; put old/a.log.1 1-25; = 30; mv old/a.log.1 old/a.log.2; = 30",
	"its olddir is shipped first":    "put a.log 1-20; = 20; put old/a.log.1 1-25; ! 20 a.log.1; mv a.log " + setAside + "; = 25",
	"only its olddir was seen":       "put old/a.log.1 1-25; = 25; put " + setAside + " 1-4; = 25; put old/b.log.1 1-25; ! 25 b.log.1",
	"the copy grows instead":         "put a.log 1-20; put a.log.1 1-20; = 20; add a.log.1 21-22; = 22; add a.log 21-23; = 23",
	"a fork in the family":           "put a.log 1-20; = 20; put a.log.bak 1-15+16-20*2; ! 20 a.log.bak; rm a.log.bak; = 20",
	"saved with other line ends":     "put a.log 1-20; = 20; crlf a.log 1-22; = 22",
	"a copy, and either goes":        "put a.log 1-20; = 20; put b.log 1-20; ! 20 b.log; rm a.log; = 20; add b.log 21-21; = 21",
	"a copy of its end":              "put a.log 1-50; = 50; put b.log 30-50; ! 50 b.log; retract b.log; = 50",
	"a copy of its middle":           "put a.log 1-50; = 50; put b.log 20-40; ! 50 b.log; rm b.log; add a.log 51-90; put c.log 60-80; ! 90 c.log",
	"some rows are picked out":       "put a.log 1-50; = 50; put b.log 5-8+15-18+25-28; ! 50 b.log; rm b.log; put c.log 5-8+15-18; = 58",
	"the middle of one that is gone": "put a.log 1-50; = 50; rm a.log; = 50; put b.log 20-40; = 50",
	"copies that are meant":          "put a.log 1-20; = 20; put b.log 1-20; ! 20 b.log; set copies: count; = 40; add a.log 21-30; add b.log 21-25; = 55; rm a.log; add b.log 26-31; = 61",
	"short twins":                    "put a.log 1x100; put b.log 1x100; = 200; rm a.log; = 200; add b.log 2-2; = 201",
	"a first line in common":         "put a.log 1-1+2-20; put b.log 1-1+2-20*2; = 59; rm a.log; put c.log 1-1+2-9*3; = 84",
	"joined":                         "put a.log 1-2; put b.log 3-4; put c.log 5-30; = 30; put all.log 1-31; rm a.log; rm b.log; rm c.log; = 31; put b.log 3-4; = 31",
	"joined, and removed later":      "put a.log 1-6; put b.log 7-12; = 12; put all.log 1-12; ! 12 all.log; rm a.log; rm b.log; = 12",
	"joined in time order":           "put a.log 1-3+7-9; put b.log 4-6+10-12; = 12; put all.log 1-12; rm a.log; rm b.log; = 12",
	"joined by an append":            "put a.log 1-20; put b.log 21-40; = 40; add a.log 21-40; ! 40 a.log; rm b.log; = 40",
	"joined with their headers":      "put a.log ts,client,cost|+1-20; put b.log ts,client,cost|+21-40; = 40; put all.log ts,client,cost|+1-40; rm a.log; rm b.log; = 40",
	"split":                          "put a.log 1-60; = 60; put xaa 1-20; put xab 21-40; put xac 41-60; rm a.log; = 60",
	"edited":                         "put a.log 1-20; = 20; put a.log 1-9+11-20; ! 20 a.log; put a.log 1-20; = 20; put a.log 1-9+11-20; accept a.log; = 19",
	"edited, and grown":              "put a.log 1-4; = 4; put a.log 1-1*5+2-50; ! 4 a.log; accept a.log; = 54",
	"edited after a backup":          "put a.log 1-4; put a.log.bak 1-4; = 4; put a.log 1-3+4-4*9; ! 4 a.log; accept a.log; = 12",
	"edited, and given a name":       "put a.log 1-20; = 20; put a.log 1-19+20-20*2; ! 20 a.log; mv a.log b.log; = 41",
	"edited, and rotated":            "put a.log 1-20; = 20; put a.log 1-19+20-20*2; ! 20 a.log; mv a.log a.log.1; ! 20 a.log.1; accept a.log.1; = 21",
	"its head is cut off":            "put a.log 1-40; = 40; put a.log 25-90; ! 40 a.log",
	"cut short":                      "put a.log 1-20; = 20; put a.log 1-5; = 20; accept a.log; = 5",
	"a header is corrected":          "put a.log ts,cost,client|2026-03-02T05:00,3,40|; = 3; put a.log ts,client,cost|2026-03-02T05:00,3,40|; ! 3 a.log; accept a.log; = 40",
	"the last line grows":            "put a.log 1-2*15~2; = 16; add a.log 5; = 30; add a.log |+3-3~9; = 30; put a.log 1-2*15+3-3; = 31",
	"its only line grows":            "put a.log 1-1*15~2; = 1; add a.log 5|; = 15",
	"one line after another":         "put a.log 1-1~1; = 1; put a.log 2-2*5~1; = 6",
	"an append after no line feed":   "put a.log 1-2~1; = 2; add a.log 3-4; = 4; put a.log.1.gz 1-2~1+3-4; rm a.log; = 4",
	"a quote closes later":           `put a.log 1-2+|2026-03-02T06:00,"a|b; = 2; add a.log ",10|; = 12`,
	"a large log is edited":          "put a.log 1-20000; = 20000; put a.log 1-4999+5000-5000*2+5001-20001; run; ! 20001 a.log",
	"a large log takes in another":   "put a.log 1-20000; put b.log 20001-20020; = 20020; add a.log 20001-20021; rm b.log; = 20021",
	"no segments are kept":           "set keep: 0s; put a.log 1-20; put b.log 21-40; = 40; put a.log.1.gz 1-20+41-41; rm a.log; rm b.log; crlf c.log 21-40; = 41",
}

func TestEveryRowCountsOnceUnderRotation(t *testing.T) {
	for name, script := range rotations {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newRig(t, totals).play(script)
		})
	}
}

func TestPatternMatchesRotatedNames(t *testing.T) {
	r := newRig(t, strings.Replace(totals, "logs/**", "logs/a.log", 1))
	r.play("put a.log.1 1-1; put a.log-20260302.gz 2-2; put a.log.bak 3-3; put b.log.1 4-4; = 2")
}

func TestRunParsesAndStoresOnlyWhatIsNew(t *testing.T) {
	r := newRig(t, totals)
	r.play("put a.log 1-100000; = 100000")
	for i := 1; i <= 30; i++ {
		r.play(fmt.Sprintf("add a.log %d-%[1]d", 100000+i))
		r.bytesRead.Store(0)
		r.wantPaths(r.run(1), map[engine.Path]int{engine.Merged: 1}, 0)
		if read, size := r.bytesRead.Load(), storetest.Stat(t, r.stored, "logs/a.log").Size; read > size/5 {
			t.Fatalf("%d of the log's %d bytes were read", read, size)
		}
	}
	r.play("= 100030")
	files := 0
	check(t, fs.Walk(t.Context(), r.stored, "reports/_sources/ad/**", nil, func(fs.Info) error {
		files++
		return nil
	}))
	if files > 12 {
		t.Errorf("after 30 runs the source has %d files", files)
	}
}
