package integration

import (
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seqdav/seqdav/fs/storetest"
)

// A harm is done to a soak so many times by default, or with SEQDAV_SLOW.
var harms = []struct {
	name        string
	do          func(s *soak, times int)
	quick, full int
}{
	{"kills", killOften, 8, 200},
	{"full disk", fillDisk, 1, 10},
	{"full state folder", fillState, 1, 10},
	{"full cache", fillCache, 1, 10},
	{"rude clients", dropAndStall, 1, 20},
}

func TestFaults(t *testing.T) { doHarms(t, seqdav(t).Path, os.Getenv("SEQDAV_SLOW") != "") }

func TestFaultsWithTheRaceDetector(t *testing.T) {
	onlyIfSlow(t)
	program := filepath.Join(t.TempDir(), "seqdav.exe")
	output(t, exec.Command("go", "build", "-race", "-o", program, "../cmd/seqdav"))
	doHarms(t, program, false)
}

func doHarms(t *testing.T, program string, inFull bool) {
	for _, harm := range harms {
		t.Run(harm.name, func(t *testing.T) {
			s := newSoak(t, soakPlan{program, 8, 80 * time.Millisecond, 200 * time.Millisecond, 300 * time.Millisecond})
			times := harm.quick
			if inFull {
				times = harm.full
			}
			harm.do(s, times)
			s.awaitTurns(5)
			s.finish()
		})
	}
}

const untilFinish = math.MaxInt

func killOften(s *soak, times int) {
	s.begin(untilFinish)
	untidy := 0
	for range times {
		if s.random.IntN(8) == 0 { // or else the kills might all come before a refresh gets to publish
			s.awaitRefreshes(1)
		}
		time.Sleep(time.Duration(s.random.IntN(500)) * time.Millisecond)
		if s.kill(); len(s.litter()) > 0 {
			untidy++
		}
		s.launch()
	}
	s.Logf("%d of %d kills found work unfinished", untidy, times)
}

func fillDisk(s *soak, times int) {
	s.excused = func(method string, status int) bool {
		return status == http.StatusInsufficientStorage && (method == http.MethodPut || method == http.MethodPatch)
	}
	fill(s, s.root, times, func() float64 { return float64(s.refused.Load()) })
}

func fillState(s *soak, times int) {
	s.excused = func(method string, status int) bool {
		return status == http.StatusInsufficientStorage && method == "PROPPATCH"
	}
	fill(s, s.state, times, func() float64 { return s.jobs("failed") })
}

func fillCache(s *soak, times int) {
	fill(s, filepath.Join(s.state, "cache"), times, func() float64 { return s.jobs("failed") })
}

// fill makes dir a small disk of its own, keeps that full until there are more failures, and restarts the server on it.
func fill(s *soak, dir string, times int, failures func() float64) {
	check(s, os.MkdirAll(dir, 0o700))
	if said, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", dir).CombinedOutput(); err != nil {
		skip(s, fmt.Sprintf("a tmpfs cannot be mounted: %v %s", err, said))
	}
	s.Cleanup(func() { output(s, exec.Command("umount", "-l", dir)) })
	s.begin(untilFinish)
	s.awaitTurns(5)
	s.awaitRefreshes(2) // a report that has never had one of its partitions is an error by design
	for range times {
		ballast, err := os.OpenFile(filepath.Join(dir, "ballast"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		check(s, err)
		goal, before := s.turns.Load()+int64(15*s.tenants), failures()
		eventually(s, "the full disk hurts", func() bool {
			if size := topUp(ballast); s.random.IntN(4) == 0 { // a little room lets writes fail halfway
				check(s, ballast.Truncate(size-s.random.Int64N(32<<10)))
			}
			return s.Failed() || s.turns.Load() >= goal && failures() > before
		})
		s.kill()
		topUp(ballast)
		s.launch()
		s.awaitTurns(3)
		check(s, ballast.Close())
		check(s, os.Remove(ballast.Name()))
		s.awaitTurns(3)
	}
}

func topUp(ballast *os.File) (size int64) {
	for block, err := make([]byte, 1<<20), error(nil); err == nil; {
		_, err = ballast.Write(block)
	}
	size, _ = ballast.Seek(0, io.SeekEnd)
	return size
}

// dropAndStall aims unfinished requests at the tenants' own files, which must neither change nor be held up.
func dropAndStall(s *soak, times int) {
	big := strings.Repeat(newTenant(s, 0).newBatch(), 20_000) // more than sockets hold
	for name, content := range map[string]string{"plain": big, "blocks.seq": storetest.Seq(s, big), "stream.gz": storetest.Gzip(s, big)} {
		check(s, os.WriteFile(filepath.Join(s.root, name), []byte(content), 0o600))
	}
	s.begin(untilFinish)
	for range times {
		var stalled []*net.TCPConn
		for _, request := range slices.Repeat(unfinishedRequests(tenantLog(s.random.IntN(s.tenants), 0), big), 2) {
			conn, err := net.Dial("tcp", strings.TrimPrefix(s.server.Load().url, "http://"))
			check(s, err)
			_, err = io.WriteString(conn, strings.Replace(request, "\r\n", " HTTP/1.1\r\nHost: localhost\r\n", 1))
			check(s, err)
			if stalled = append(stalled, conn.(*net.TCPConn)); s.random.IntN(2) == 0 {
				check(s, stalled[len(stalled)-1].SetLinger(0)) // it ends with a reset
			}
			if s.random.IntN(3) == 0 {
				check(s, conn.Close())
			}
		}
		s.awaitTurns(10)
		s.awaitRefreshes(1)
		for _, conn := range stalled {
			_ = conn.Close()
		}
	}
	for _, name := range []string{"plain", "blocks", "stream"} {
		if got := s.server.Load().get(s, name); string(got) != big {
			s.Errorf("%s has %d bytes, which are not the %d stored", name, len(got), len(big))
		}
	}
}

// unfinishedRequests stop short, or ask for more than they will read. Their first lines lack the protocol.
func unfinishedRequests(log, rows string) []string {
	requests := []string{"GET /plain\r\n\r\n", "GET /blocks\r\n\r\n", "GET /stream\r\n\r\n", "GET /blocks\r\nRange: bytes=99999-\r\n\r\n", "GET /plain\r\nAcc"}
	for _, start := range []string{"PUT /" + log, "PUT /logs/cut.log", "PUT /notes/0.txt", "PATCH /" + log + "\r\nX-Update-Range: append"} {
		requests = append(requests,
			start+"\r\nContent-Length: 9000000\r\n\r\n"+rows[:2<<20], // too much to wait in memory
			start+"\r\nTransfer-Encoding: chunked\r\n\r\n400\r\n"+rows[:0x400]+"\r\n")
	}
	return requests
}

func TestHoldsFiveHundredClients(t *testing.T) {
	onlyIfSlow(t)
	const tenants, eventsASecond, length = 500, 6000, 10 * time.Minute
	const pace = tenants * batchEvents * time.Second / eventsASecond
	s := newSoak(t, soakPlan{seqdav(t).Path, tenants, pace, 15 * time.Second, 2 * time.Minute})
	s.begin(int(length / pace))
	began, peaks := time.Now(), map[string]float64{}
	for ; s.turns.Load() < int64(tenants*length/pace) && !t.Failed(); time.Sleep(time.Second) {
		for _, name := range []string{"go_goroutines", "process_open_fds", "process_resident_memory_bytes"} {
			peaks[name] = max(peaks[name], s.metric(name))
		}
	}
	s.working.Wait()
	t.Logf("%.0f events a second, %v refreshes, %v s of CPU, at most %v",
		float64(s.events.Load())/time.Since(began).Seconds(), s.jobs("succeeded"), s.metric("process_cpu_seconds_total"), peaks)
	if failed := s.jobs("failed"); failed > 0 {
		t.Logf("%v refreshes failed: %s", failed, s.complaints())
		defer t.Fail()
	}
	s.finish()
	var waits []time.Duration
	for _, c := range s.all {
		waits = append(waits, c.waits...)
	}
	slices.Sort(waits)
	t.Logf("a batch took %v at the median, %v at the 99th percentile and %v at most", waits[len(waits)/2], waits[len(waits)*99/100], waits[len(waits)-1])
}
