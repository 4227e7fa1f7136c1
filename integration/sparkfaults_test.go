//go:build cgo && linux

package integration

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// terminateTLS stands where a cluster's proxy does, since Spark has no TLS of its own. It returns its address.
func terminateTLS(t *testing.T, certDir, target string) string {
	certificate, err := tls.LoadX509KeyPair(filepath.Join(certDir, "seqdav.crt"), filepath.Join(certDir, "seqdav.key"))
	check(t, err)
	listener, err := tls.Listen("tcp", local(0), &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2"}})
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	pipe := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(to, from)
	}
	go func() {
		for outer, err := listener.Accept(); err == nil; outer, err = listener.Accept() {
			if inner, err := net.Dial("tcp", target); err == nil {
				go pipe(inner, outer)
				go pipe(outer, inner)
			}
		}
	}()
	return listener.Addr().String()
}

func testSparkOverTLS(t *testing.T, spark *sparkServer, _ *cluster) {
	spark.engine()
	dir, token := newCertificate(t), os.Getenv("SPARK_CONNECT_AUTHENTICATE_TOKEN")
	engine := "engine: sc://" + terminateTLS(t, dir, spark.address) + "/;use_ssl=true"
	trust := "\nspark:\n  ca: " + filepath.Join(dir, "seqdav.crt") + "\n"
	t.Setenv("SPARK_CONNECT_AUTHENTICATE_TOKEN", "")
	s := newEngineShare(t, t.TempDir(), "") // a folder will do, if the cluster has it too
	s.put("logs/a.log", "2026-03-02 05:00:00\t1\n")
	for head, cause := range map[string]string{
		engine + ";token=" + token + "\n": "certificate signed by unknown authority",
		engine + trust:                    "it refuses the token",
		engine + ";token=guessed" + trust: "it refuses the token",
	} {
		s.configure(head + hourlyCost)
		if said, ok := s.run(); ok || !strings.Contains(said, cause) || strings.Contains(said, token) || strings.Contains(said, "guessed") {
			t.Errorf("with %s got %s", head, said)
		}
	}
	check(t, os.WriteFile(filepath.Join(s.config, "../token"), []byte(token+"\r\n"), 0o600))
	s.configure(engine + trust + "  token_file: token\n" + hourlyCost)
	s.wantRun(true, "hourly: 1 written")
}

// serveSlowJob returns once Spark is computing SQL that takes ten minutes the first time.
func serveSlowJob(t *testing.T, spark *sparkServer, store *cluster) *process {
	gate := filepath.Join(t.TempDir(), "gate")
	s := newTwins(t, store, spark.engine(), costSource+`refresh: 5s
datasets:
  hourly:
    from: ad
    every: hour
    sql: select transform(cost) using 'touch `+gate+`.seen; test -e `+gate+` && exec sleep 600; cat' as (cost bigint) from ad
`).spark
	check(t, os.WriteFile(gate, nil, 0o600))
	s.put("logs/a.log", "2026-03-02 05:00:00\t7\n")
	server := serveOpenly(t, "--config", s.config)
	eventually(t, "the SQL runs", func() bool {
		_, err := os.Stat(gate + ".seen")
		return err == nil
	})
	check(t, os.Remove(gate))
	return server
}

type jobState struct{ ID, State, Error string }

func firstJob(t *testing.T, server *process) jobState {
	var list struct{ Jobs []jobState }
	check(t, json.Unmarshal(server.get(t, "-/api/v1/jobs"), &list))
	return list.Jobs[len(list.Jobs)-1]
}

func waitForSeven(t *testing.T, server *process) {
	eventually(t, "the job has been tried again", func() bool {
		status, report, _ := server.try(http.MethodGet, "reports/hourly.txt", "")
		if status == http.StatusOK && string(report) != "period\tcost\n2026-03-02 05:00:00\t7\n" {
			t.Fatalf("got %q", report)
		}
		return status == http.StatusOK
	})
}

func testStopOnSpark(t *testing.T, spark *sparkServer, store *cluster) {
	killed := spark.count("jobs?status=failed")
	server := serveSlowJob(t, spark, store)
	if status, said, err := server.try(http.MethodPost, "-/api/v1/jobs/"+firstJob(t, server).ID+"/stop", ""); err != nil || status/100 != 2 {
		t.Fatalf("%d, %v: %s", status, err, said)
	}
	eventually(t, "Spark has cancelled its job", func() bool { return spark.count("jobs?status=failed") > killed })
	waitForSeven(t, server)
	eventually(t, "Spark is idle", func() bool { return spark.count("jobs?status=running") == 0 })
	if job := firstJob(t, server); job.State != "stopped" {
		t.Errorf("got %+v", job)
	}
}

func testDeathOfSpark(t *testing.T, spark *sparkServer, store *cluster) {
	server := serveSlowJob(t, spark, store)
	spark.kill()
	eventually(t, "the job fails", func() bool { return firstJob(t, server).State == "failed" })
	if job := firstJob(t, server); !strings.Contains(job.Error, "the cluster is not available: sc://"+spark.address) {
		t.Errorf("got %+v", job)
	}
	server.do(t, http.StatusInternalServerError, http.MethodGet, "reports/hourly.txt", "")

	// While it is down, the other engine's datasets go on.
	mixed := newEngineShare(t, t.TempDir(), "")
	mixed.configure(strings.Replace(hourlyCost, "datasets: {", "datasets: {far: {from: ad, every: day, engine: 'sc://"+spark.address+"', sql: select cost from ad}, ", 1))
	mixed.put("logs/a.log", "2026-03-02 05:00:00\t1\n")
	mixed.wantRun(false, "hourly: 1 written", "far was not refreshed: the cluster is not available")

	spark.start()
	waitForSeven(t, server)
}
