// Package integration runs the seqdav program beside real clients and peers.
// setup.sh installs them, and docs/development.md says how to run it.
package integration

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// scratch holds what is built once for all tests.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "seqdav-integration-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(scratch)
	isolate()
	m.Run()
	reportSkips()
}

// isolate keeps the tests, and all that they start, from this machine's own clusters and accounts.
func isolate() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "HADOOP_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		_ = os.Setenv(name, value)
	}
}

var skips []string

func skip(t testing.TB, why string) {
	t.Helper()
	skips = append(skips, fmt.Sprintf("skipped %s: %s", t.Name(), why))
	t.Skip(why)
}

// onlyIfSlow skips a test that takes minutes, unless those are asked for.
func onlyIfSlow(t testing.TB) {
	t.Helper()
	if os.Getenv("SEQDAV_SLOW") == "" {
		skip(t, "it takes minutes, and SEQDAV_SLOW is not set")
	}
}

// reportSkips writes to the terminal, since go test ./... hides the output of a package that passes.
func reportSkips() {
	out, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0)
	if err != nil {
		out = os.Stdout
	}
	for _, line := range skips {
		fmt.Fprintln(out, line)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func toolsDir() string {
	cache, _ := os.UserCacheDir()
	return cmp.Or(os.Getenv("SEQDAV_TOOLS"), filepath.Join(cache, "seqdav-tools"))
}

// lack skips a test, or fails it where every tool is meant to be there.
func lack(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("SEQDAV_REQUIRE_TOOLS") != "" {
		t.Fatalf("%s is missing", what)
	}
	skip(t, what+" is missing (see integration/setup.sh)")
}

// tool returns the path of a program.
func tool(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{filepath.Join(toolsDir(), "programs", "bin", name), name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	lack(t, name)
	return ""
}

// output runs a command that must succeed, and returns its standard output.
func output(t testing.TB, cmd *exec.Cmd) []byte {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s: %v\n%.3000s\n%.3000s", cmd, err, &stderr, &stdout)
	}
	return stdout.Bytes()
}

var built sync.Map

// buildOnce returns a path in scratch, which build fills the first time.
func buildOnce(name string, build func(path string)) string {
	path := filepath.Join(scratch, name)
	once, _ := built.LoadOrStore(name, new(sync.Once))
	once.(*sync.Once).Do(func() { build(path) })
	return path
}

func seqdav(t testing.TB, args ...string) *exec.Cmd {
	program := buildOnce("seqdav.exe", func(path string) {
		// Listing the folders makes go test see that a cached result depends on what is in them.
		for dir := range strings.Lines(string(output(t, exec.Command("go", "list", "-f", "{{.Dir}}", "../...")))) {
			_, err := os.ReadDir(strings.TrimSpace(dir))
			check(t, err)
		}
		output(t, exec.Command("go", "build", "-o", path, "../cmd/seqdav"))
	})
	return exec.Command(program, args...)
}

// java runs a main class with Hadoop and testdata/Peer.java on the class path.
func java(t testing.TB, args ...string) *exec.Cmd {
	jars := filepath.Join(toolsDir(), "hadoop-jars")
	if _, err := os.Stat(jars); err != nil {
		lack(t, "Hadoop")
	}
	javac := tool(t, "javac")
	classes := buildOnce("classes", func(path string) {
		output(t, exec.Command(javac, "-proc:none", "-nowarn", "-encoding", "UTF-8", "-cp", jars+"/*", "-d", path, "testdata/Peer.java"))
		check(t, os.WriteFile(filepath.Join(path, "core-site.xml"), []byte("<configuration/>"), 0o600))
	})
	classPath := classes + string(os.PathListSeparator) + jars + "/*"
	return exec.Command(tool(t, "java"), append([]string{"-cp", classPath, "-Dlog4j2.level=error"}, args...)...)
}

func hadoopText(t testing.TB, file string) *exec.Cmd {
	return java(t, "org.apache.hadoop.fs.FsShell", "-text", file)
}

// appendFile makes the file and its folder if need be.
func appendFile(t testing.TB, name, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(name), 0o700))
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	check(t, err)
	_, err = f.WriteString(text)
	check(t, errors.Join(err, f.Close()))
}
