//go:build unix

package integration

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/pack"
	"github.com/seqdav/seqdav/fs/storetest"
	"github.com/seqdav/seqdav/internal/demo"
)

// A remote is a real store, in which each test gets a folder of its own.
type remote struct {
	url  string
	open func(t testing.TB, location string) fs.Store
}

func (r remote) folder(t testing.TB) (location string, s fs.Store) {
	name := rand.Text()
	check(t, r.open(t, r.url).Mkdir(t.Context(), name))
	return r.url + "/" + name, r.open(t, r.url+"/"+name)
}

// runAll runs what must work the same in every store.
func (r remote) runAll(t *testing.T) {
	t.Run("Conformance", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) fs.Store {
			_, s := r.folder(t)
			return s
		})
	})
	for name, test := range map[string]func(t *testing.T, location string, s fs.Store){
		"Litmus":   func(t *testing.T, location string, _ fs.Store) { checkLitmus(t, serve(t, location)) },
		"Pipeline": checkPipeline, "BigFileAndFolder": checkBigFileAndFolder, "TwoGateways": checkTwoGateways,
		"AppendsRaceWithPack": checkAppendsRaceWithPack, "Ledger": checkLedger,
	} {
		t.Run(name, func(t *testing.T) {
			location, s := r.folder(t)
			test(t, location, s)
		})
	}
	t.Run("Corpus", func(t *testing.T) {
		for _, dir := range append(filepath.SplitList(os.Getenv("SEQDAV_CORPUS")), hadoopSamples(t)) {
			location, s := r.folder(t)
			for _, folder := range []string{"stored", "unreadable"} {
				files, _ := filepath.Glob(filepath.Join(dir, folder, "*"))
				for _, file := range files {
					content, err := os.ReadFile(file)
					check(t, err)
					storetest.Put(t, s, folder+"/"+filepath.Base(file), string(content))
				}
			}
			checkCorpus(t, serve(t, location), dir)
		}
	})
}

func checkPipeline(t *testing.T, location string, s fs.Store) {
	server := serveOpenly(t, "--config", configFile(t, "root: %s\nrefresh: 100ms\nrules: [{path: logs/**, create_parents: true}]"+dailyCost, location))
	const row = "2026-03-02 05:00:00\t7\n"
	server.do(t, http.StatusCreated, http.MethodPut, "logs/a/1.log", row)
	server.do(t, http.StatusNoContent, http.MethodPatch, "logs/A/1.log", row, "X-Update-Range", "append")
	server.do(t, http.StatusConflict, http.MethodPut, "logs/a/1.log", row)
	server.waitForCost(t, 14)
	output(t, seqdav(t, "pack", location+"/logs/a/1.log"))
	storetest.WantNames(t, s, "logs/a", "1.log.seq")
	server.do(t, http.StatusCreated, http.MethodPatch, "logs/a/1.log", row, "X-Update-Range", "append")
	server.waitForCost(t, 21)
	check(t, server.stop())

	if got := string(output(t, seqdav(t, "cat", location+"/reports/daily.txt", location+"/logs/a/1.log.seq"))); got != "period\tcost\n2026-03-02 00:00:00\t21\n"+row+row {
		t.Errorf("got %q", got)
	}
	if strings.HasPrefix(location, "hdfs:") {
		got := string(output(t, java(t, "org.apache.hadoop.fs.FsShell", "-text", location+"/reports/daily/*/*/*/r*/part-*", location+"/logs/a/1.log.seq")))
		if !strings.HasSuffix(strings.ReplaceAll(got, "(null)\t", ""), "2026-03-02 00:00:00\t21\n"+row+row) {
			t.Errorf("Hadoop read %q", got)
		}
	}
}

// The file takes several blocks or parts, and the folder several pages.
func checkBigFileAndFolder(t *testing.T, location string, s fs.Store) {
	server, content := serve(t, location), bytes.Repeat(sampleText(), 7)
	server.do(t, http.StatusCreated, http.MethodPut, "big", string(content))
	server.do(t, http.StatusNoContent, http.MethodPatch, "big", string(content[:3<<20]), "X-Update-Range", "append")
	server.do(t, http.StatusCreated, "MOVE", "big", "", "Destination", "/moved")
	if !bytes.Equal(server.get(t, "moved"), append(content, content[:3<<20]...)) {
		t.Error("the content is wrong")
	}
	storetest.Put(t, s, "moved", "replaced behind its back")
	if got := string(server.get(t, "moved")); got != "replaced behind its back" {
		t.Errorf("got %.50q", got)
	}

	const files, writers = 1008, 8
	check(t, s.Mkdir(t.Context(), "many"))
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for i := writer; i < files; i += writers {
				if _, err := fs.Save(t.Context(), s, fmt.Sprint("many/", i), func(io.Writer) error { return nil }); err != nil {
					t.Error(err)
				}
			}
		})
	}
	if group.Wait(); len(server.sizes(t, "many")) != files {
		t.Errorf("%d files are listed", len(server.sizes(t, "many")))
	}
}

// appendLines appends numbered lines until stop is set, and returns those that were acknowledged.
func (p *process) appendLines(t *testing.T, name, prefix string, stop *atomic.Bool) (acknowledged []string) {
	for i := 0; !stop.Load(); i++ {
		line := fmt.Sprintf("%s %d %s\n", prefix, i, strings.Repeat(".", 3000))
		if status, _, err := p.try(http.MethodPatch, name, line, "X-Update-Range", "append"); err == nil && status < 300 {
			acknowledged = append(acknowledged, line)
		} else if err != nil || status != http.StatusServiceUnavailable {
			t.Errorf("an append got %d, %v", status, err)
			break
		}
		time.Sleep(time.Duration(i%4) * 5 * time.Millisecond)
	}
	return acknowledged
}

// checkAppended allows lines that were not acknowledged, if they are whole.
func checkAppended(t *testing.T, text []byte, acknowledged []string) {
	t.Helper()
	counts := map[string]int{}
	for line := range strings.Lines(string(text)) {
		if counts[line]++; !strings.HasSuffix(line, " "+strings.Repeat(".", 3000)+"\n") || len(strings.Fields(line)) != 3 {
			t.Fatalf("a line is torn: %.50q", line)
		}
	}
	for _, line := range acknowledged {
		if counts[line] != 1 {
			t.Fatalf("%.20q is there %d times", line, counts[line])
		}
	}
	if len(acknowledged) == 0 {
		t.Error("no append succeeded")
	}
}

// appendDuring appends through each server while act runs.
func appendDuring(t *testing.T, servers []*process, act func()) (acknowledged []string) {
	var stop atomic.Bool
	results := make(chan []string, len(servers))
	for i, server := range servers {
		go func() { results <- server.appendLines(t, "a.log", fmt.Sprint(i), &stop) }()
	}
	defer func() {
		stop.Store(true)
		for range servers {
			acknowledged = append(acknowledged, <-results...)
		}
	}()
	act()
	return nil
}

func checkTwoGateways(t *testing.T, location string, s fs.Store) {
	storetest.Put(t, s, "a.log", "")
	first, second := serve(t, location), serve(t, location)
	acknowledged := appendDuring(t, []*process{first, second}, func() {
		eventually(t, "the log has grown", func() bool { return storetest.Stat(t, s, "a.log").Size > 100_000 })
	})
	checkAppended(t, second.get(t, "a.log"), acknowledged)
}

func checkAppendsRaceWithPack(t *testing.T, location string, s fs.Store) {
	storetest.Put(t, s, "a.log", "")
	server := serve(t, location)
	acknowledged := appendDuring(t, []*process{server}, func() {
		for range 10 {
			err := pack.File(t.Context(), s, "a.log", "")
			if err != nil && !errors.Is(err, fs.ErrChanged) && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrStillOpen) {
				t.Error(err)
			}
			time.Sleep(20 * time.Millisecond)
		}
	})
	checkAppended(t, server.get(t, "a.log"), acknowledged)
}

func checkReadsRaceWithAppends(t *testing.T, location string, s fs.Store) {
	start := strings.Repeat("a row that is there already\n", 100)
	storetest.Put(t, s, "a.log", start)
	appendDuring(t, []*process{serve(t, location)}, func() {
		check(t, fs.InParallel(t.Context(), 16, 3000, func(i int) error {
			text, err := fs.ReadFile(t.Context(), s, "a.log")
			if errors.Is(err, fs.ErrChanged) || errors.Is(err, fs.ErrStillOpen) {
				return nil
			}
			if err == nil && (!bytes.HasPrefix(text, []byte(start)) || !bytes.HasSuffix(text, []byte("\n"))) {
				err = fmt.Errorf("read %d gave %d bytes, which are not whole appends", i, len(text))
			}
			return err
		}))
	})
}

func TestLocalAppendsRace(t *testing.T) {
	for _, test := range []func(*testing.T, string, fs.Store){checkTwoGateways, checkAppendsRaceWithPack} {
		dir := t.TempDir()
		test(t, dir, storetest.Local(t, dir))
	}
}

func TestS3(t *testing.T) {
	r := remote{startS3(t), func(t testing.TB, location string) fs.Store { return openS3(t, location) }}
	r.runAll(t)
	t.Run("MovedFolderLeavesNoGhost", func(t *testing.T) {
		_, s := r.folder(t)
		for range 100 { // SeaweedFS lost one mark in 40, when folders were made at once
			check(t, fs.MkdirAll(t.Context(), s, "top/a/child"))
			check(t, s.Rename(t.Context(), "top/a", "top/b"))
			check(t, s.Remove(t.Context(), "top"))
			if _, err := s.Stat(t.Context(), "top"); !fs.Absent(err) {
				t.Fatalf("it is still there: %v", err)
			}
		}
	})
	t.Run("ArchiveExpireAndRestore", func(t *testing.T) {
		archive, _ := r.folder(t)
		const text = "root: %s\narchive: {root: %s}\nrules: [{path: '**', archive: true}, {path: logs/**, expire_after: 30d}]" + dailyCost
		root, bare := t.TempDir(), t.TempDir()
		logs, config := storetest.Local(t, root), configFile(t, text, root, archive)
		storetest.Put(t, logs, "logs/old.log", "2026-03-02 05:00:00\t7\n")
		storetest.Put(t, logs, "logs/new.log", "2026-03-02 06:00:00\t1\n")
		check(t, logs.SetModTime(t.Context(), "logs/old.log", demo.Day.Start))
		for range 2 {
			output(t, seqdav(t, "run", "--config", config))
		}
		storetest.WantNames(t, logs, "logs", "new.log")

		config = configFile(t, text, bare, archive)
		output(t, seqdav(t, "restore", "--config", config))
		output(t, seqdav(t, "run", "--config", config))
		serve(t, bare).waitForCost(t, 8)
		output(t, seqdav(t, "restore", "--config", config, "logs/*"))
		storetest.WantFile(t, storetest.Local(t, bare), "logs/old.log", "2026-03-02 05:00:00\t7\n")
	})
	t.Run("MountsAndPins", func(t *testing.T) {
		location, s := r.folder(t)
		for _, name := range []string{"ruled/a", "pinned/a", "fetched/a", "cold/a"} {
			storetest.Put(t, s, name, name)
		}
		config := configFile(t, "root: %s\nmounts: [{path: /old/s3, root: %s, read_only: true}]\nrules: [{path: old/s3/ruled/*, cache: pin}]", t.TempDir(), location)
		wantChunks := func(want int) {
			t.Helper()
			if got := filesIn(t, filepath.Join(filepath.Dir(config), "state/cache/chunks")); got != want {
				t.Errorf("%d chunks are cached, want %d", got, want)
			}
		}
		output(t, seqdav(t, "cache", "pin", "--config", config, "old/s3/pinned"))
		wantChunks(2)
		server := serveOpenly(t, "--config", config)
		output(t, seqdav(t, "cache", "prefetch", "--config", config, "old/*/fetched/*"))
		wantChunks(3)
		if message, err := seqdav(t, "cache", "prefetch", "--config", config, "nothing").CombinedOutput(); err == nil || !bytes.Contains(message, []byte("no file matches")) {
			t.Errorf("got %s, %v", message, err)
		}
		server.do(t, http.StatusForbidden, http.MethodPut, "old/s3/new", "")
		server.do(t, http.StatusCreated, "COPY", "old/s3/cold", "", "Destination", "/here")
		if got := string(server.get(t, "here/a")); got != "cold/a" {
			t.Errorf("got %q", got)
		}
	})
}
