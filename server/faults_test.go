package server_test

import (
	"fmt"
	iofs "io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/seqdav/seqdav/fs"
)

// A client repeats a write that is refused, so an append that had landed would count twice.
func TestAWriteThatFailsAtAnyStepCanBeRepeated(t *testing.T) {
	const old = "1\n"
	long := strings.Repeat("2\n", 600_000) // too much to wait in memory
	for _, name := range []string{"/new/a", "/a", "/logs/new/a.log", "/logs/a.log", "/logs/packed.log"} {
		before := old
		if strings.Contains(name, "new") {
			before = ""
		}
		for _, w := range []struct{ method, body, after string }{
			{"PUT", old + "2\n", old + "2\n"}, {"PATCH", "2\n", before + "2\n"}, {"PATCH", long, before + long},
		} {
			t.Run(fmt.Sprint(w.method, name, " ", len(w.body)), func(t *testing.T) {
				for step, reached := int64(1), true; reached; step++ {
					reached = failStep(t, step, w.method+" "+name, w.body, before, w.after)
				}
			})
		}
	}
}

// failStep fails one operation of the store, and reports whether the request had so many.
func failStep(t *testing.T, step int64, request, body, before, after string) (reached bool) {
	r := newRigWithRules(t, `[{path: "**", create_parents: true}]`)
	r.put("a", "1\n")
	r.put("logs/a.log", "1\n")
	r.put("logs/packed.log.seq", seq(t, "1\n"))
	method, name, _ := strings.Cut(request, " ")
	send := func() reply {
		got, err := r.try(request, body, map[string][]string{"PATCH": {"X-Update-Range: append"}}[method]...)
		check(t, err)
		return got
	}
	var operations atomic.Int64
	var failed atomic.Value
	r.before(func(op, _ string) error {
		if operations.Add(1) != step {
			return nil
		}
		failed.Store(op)
		return fs.ErrUnavailable
	})
	got := send()
	r.restart() // which waits for the request to tidy up
	r.fault.Store(nil)
	if got.StatusCode == http.StatusServiceUnavailable {
		now, err := r.try("GET "+name, "")
		if check(t, err); now.StatusCode == http.StatusNotFound {
			now.body = ""
		}
		if now.body != before && (method != "PUT" || now.body != after) {
			t.Fatalf("step %d, %v, was refused and left %.50q", step, failed.Load(), now.body)
		}
		got = send()
	}
	if got.StatusCode/100 != 2 {
		t.Fatalf("step %d, %v: got %s: %s", step, failed.Load(), got.Status, got.body)
	}
	r.wantText(name, after)
	r.restart()
	check(t, filepath.WalkDir(r.dir, func(path string, entry iofs.DirEntry, err error) error {
		if err == nil && fs.IsReserved(entry.Name()) && failed.Load() != "remove" {
			t.Errorf("step %d, %v, left %s", step, failed.Load(), path)
		}
		return err
	}))
	return failed.Load() != nil
}

func TestAppendThatTheStateFolderFailsHasNotLanded(t *testing.T) {
	r := newRig(t)
	check(t, r.state.Close())
	if r.want(500, "PATCH /a", "1\n", "X-Update-Range: append"); r.onDisk() != "" {
		t.Errorf("the folder holds %s", r.onDisk())
	}
}
