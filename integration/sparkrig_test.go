//go:build cgo && linux

package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seqdav/seqdav/aggregator/spark/connect"
	"github.com/seqdav/seqdav/fs/hdfs"
)

// A sparkServer is a real Spark Connect server on loopback.
type sparkServer struct {
	*process
	t            testing.TB
	dir, address string
	ui           *process
	args         []string
}

// sparkClass starts one of Spark's programs. All that it starts in turn ends with the test.
func sparkClass(t testing.TB, dir, name string, args ...string) *process {
	jars, err := filepath.EvalSymlinks(installed(t, "Spark", "hadoop-jars"))
	check(t, err)
	cmd := exec.Command("bash", append([]string{filepath.Join(jars, "../bin/spark-class")}, args...)...)
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = append(os.Environ(), "SPARK_HOME="+filepath.Dir(jars), "SPARK_SCALA_VERSION=2.13", "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_DIRS="+dir)
	p := daemon(t, filepath.Join(dir, name+".log"), cmd)
	t.Cleanup(func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
	return p
}

// newSpark takes settings as NAME=VALUE.
func newSpark(t testing.TB, master string, settings ...string) *sparkServer {
	port, uiPort := freePort(), freePort()
	s := &sparkServer{t: t, dir: t.TempDir(), address: local(port), ui: &process{url: "http://" + local(uiPort)}}
	s.args = []string{"org.apache.spark.deploy.SparkSubmit", "--master", master, "--driver-memory", "4g", "--class", "org.apache.spark.sql.connect.service.SparkConnectServer"}
	for _, setting := range append(settings, "spark.connect.grpc.binding.address=127.0.0.1", fmt.Sprint("spark.connect.grpc.binding.port=", port),
		fmt.Sprint("spark.ui.port=", uiPort), "spark.log.level=WARN", "spark.driver.extraJavaOptions=-Djava.io.tmpdir="+s.dir) {
		s.args = append(s.args, "--conf", setting)
	}
	s.start()
	return s
}

func (s *sparkServer) start() {
	s.process = sparkClass(s.t, s.dir, "connect", append(s.args, "spark-internal")...)
}

// engine waits for the server, and returns its line for a config.
func (s *sparkServer) engine() string {
	eventually(s.t, "Spark listens", func() bool { return listens(s.address) })
	return "engine: sc://" + s.address + "\n"
}

// count returns the length of a list in Spark's own monitoring API.
func (s *sparkServer) count(list string) int {
	fetch := func(name string) (items []struct{ ID json.RawMessage }) {
		reply, err := client.Get(s.ui.url + "/api/v1/applications" + name)
		check(s.t, err)
		defer reply.Body.Close()
		check(s.t, json.NewDecoder(reply.Body).Decode(&items))
		return items
	}
	return len(fetch("/" + strings.Trim(string(fetch("")[0].ID), `"`) + "/" + list))
}

// session is a user's own.
func (s *sparkServer) session(t testing.TB) *connect.Session {
	s.engine()
	session, err := connect.Open(connect.Server{Host: s.address, User: "analyst", Token: os.Getenv("SPARK_CONNECT_AUTHENTICATE_TOKEN"), Patience: 5 * time.Minute})
	check(t, err)
	t.Cleanup(session.Close)
	return session
}

// An engineShare is a share and the start of its config.
type engineShare struct {
	*process
	t            testing.TB
	head, config string
}

func newEngineShare(t testing.TB, root, engine string) *engineShare {
	return &engineShare{process: serve(t, root), t: t, head: "root: " + root + "\n" + engine, config: configFile(t, "")}
}

func (s *engineShare) configure(datasets string) {
	check(s.t, os.WriteFile(s.config, []byte("state: state\n"+s.head+datasets), 0o600))
}

func (s *engineShare) put(name, content string) {
	for i, c := range name {
		if c == '/' {
			_, _, _ = s.try("MKCOL", name[:i], "") // the PUT says if that was needed, and failed
		}
	}
	if status, said, err := s.try(http.MethodPut, name, content); err != nil || status/100 != 2 {
		s.t.Fatalf("PUT %s: %d, %v: %s", name, status, err, said)
	}
}

// run returns all that `seqdav run` prints, and whether it succeeds.
func (s *engineShare) run() (string, bool) {
	said, err := seqdav(s.t, "run", "--config", s.config).CombinedOutput()
	return string(said), err == nil
}

func (s *engineShare) wantRun(succeeds bool, says ...string) {
	s.t.Helper()
	if said, ok := s.run(); ok != succeeds || slices.ContainsFunc(says, func(text string) bool { return !strings.Contains(said, text) }) {
		s.t.Fatalf("want success %t and %q, got\n%s", succeeds, says, said)
	}
}

// twins are two shares with the same files and datasets: one local and on DuckDB, and one on Spark.
type twins struct {
	t           testing.TB
	duck, spark *engineShare
}

func newTwins(t testing.TB, store *cluster, engine, datasets string) twins {
	root := store.url + "/" + path.Base(t.Name())
	check(t, openHDFS(t, store.url, hdfs.Options{}).Mkdir(t.Context(), path.Base(root)))
	w := twins{t, newEngineShare(t, t.TempDir(), ""), newEngineShare(t, root, engine)}
	w.configure(datasets)
	return w
}

func (w twins) configure(datasets string) {
	w.duck.configure(datasets)
	w.spark.configure(datasets)
}

func (w twins) put(name, content string) {
	w.duck.put(name, content)
	w.spark.put(name, content)
}

// run wants both engines to say the same, which has this in it. It returns what Spark says of its fallbacks.
func (w twins) run(says string) (fallbacks []string) {
	w.t.Helper()
	want, wantOK := w.duck.run()
	got, ok := w.spark.run()
	slower := regexp.MustCompile(`.* took a slower way.*\n`)
	fallbacks, got, want = slower.FindAllString(got, -1), slower.ReplaceAllString(got, ""), slower.ReplaceAllString(want, "")
	if got != want || ok != wantOK || !strings.Contains(got, says) {
		w.t.Fatalf("want %q. With DuckDB:\n%s\nWith Spark:\n%.5000s", says, want, got)
	}
	return fallbacks
}

// wantSame compares files under reports/, which must have rows.
func (w twins) wantSame(inOrder bool, names ...string) {
	w.t.Helper()
	for _, name := range names {
		got, want := slices.Collect(strings.Lines(string(w.spark.get(w.t, "reports/"+name)))), slices.Collect(strings.Lines(string(w.duck.get(w.t, "reports/"+name))))
		if !inOrder {
			slices.Sort(got)
			slices.Sort(want)
		}
		if len(want) < 2 || !slices.Equal(got, want) {
			w.t.Errorf("%s with DuckDB:\n%.2000s\nWith Spark:\n%.2000s", name, strings.Join(want, ""), strings.Join(got, ""))
		}
	}
}
