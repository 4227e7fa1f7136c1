package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/seqdav/seqdav/fs/storetest"
)

func TestLitmus(t *testing.T) {
	checkLitmus(t, serve(t, t.TempDir()))
	for _, scheme := range []string{"digest: true", "digest: false"} {
		checkLitmus(t, serveFor(t, t.TempDir(), "auth: {"+scheme+"}", "read,write=litmus"))
	}
}

func checkLitmus(t *testing.T, server *process) {
	litmus := exec.Command(tool(t, "litmus"), "-k", server.url+"/")
	if server.user != "" {
		litmus.Args = append(litmus.Args, server.user, server.password)
	}
	litmus.Dir = t.TempDir() // for its logs
	result, passed := string(output(t, litmus)), 0
	for _, summary := range regexp.MustCompile(`tests run: (\d+) passed`).FindAllStringSubmatch(result, -1) {
		n, _ := strconv.Atoi(summary[1])
		passed += n
	}
	if passed != 104 || strings.Contains(result, "WARNING") {
		t.Errorf("%d of 104 passed:\n%s", passed, result)
	}
}

// viewsAndTexts returns a share with views of several kinds, and a folder of their texts.
func viewsAndTexts(t *testing.T) (root, texts, text string) {
	root, texts, text = t.TempDir(), t.TempDir(), string(sampleText())
	stored, plain := storetest.Local(t, root), storetest.Local(t, texts)
	for name, content := range map[string]string{
		"a.txt.seq": storetest.Seq(t, text), "b 100% #1+&ö.txt.gz": storetest.Gzip(t, text),
		"job/part-00000": storetest.Seq(t, text), "job/_SUCCESS": "",
	} {
		storetest.Put(t, stored, name, content)
	}
	for _, name := range []string{"a.txt", "b 100% #1+&ö.txt", "job.txt"} {
		storetest.Put(t, plain, name, text)
	}
	return root, texts, text
}

func TestRclone(t *testing.T) {
	root, texts, _ := viewsAndTexts(t)
	server := serve(t, root)
	rclone := func(args ...string) {
		output(t, exec.Command(tool(t, "rclone"), append(args, "--config", os.DevNull, "--webdav-url", server.url, "--retries", "1")...))
	}
	rclone("check", "--download", "--one-way", texts, ":webdav:")
	rclone("copy", texts, ":webdav:up")
	rclone("move", ":webdav:up", ":webdav:moved/here")
	rclone("check", "--download", texts, ":webdav:moved/here")

	inRanges := t.TempDir()
	rclone("copy", ":webdav:", inRanges, "--multi-thread-cutoff", "1M", "--multi-thread-chunk-size", "512k")
	rclone("check", "--download", "--one-way", texts, inRanges)
}

func TestCadaver(t *testing.T) {
	root, _, text := viewsAndTexts(t)
	server := serve(t, root)
	cadaver := exec.Command(tool(t, "cadaver"), server.url+"/")
	cadaver.Dir = t.TempDir()
	cadaver.Stdin = strings.NewReader("get a.txt got\nmkcol d\nput got d/put\nlock d/put\npropset d/put colour red\nunlock d/put\nmove d e\npropget e/put colour\nls\n")
	if result := string(output(t, cadaver)); strings.Contains(result, "failed") || !strings.Contains(result, "red") || string(server.get(t, "e/put")) != text {
		t.Errorf("got %s", result)
	}
}

func TestDavfs2(t *testing.T) {
	mount := tool(t, "mount.davfs")
	if _, err := os.Stat("/dev/fuse"); err != nil {
		skip(t, "there is no FUSE device")
	}
	if os.Geteuid() != 0 {
		lack(t, "the right to mount")
	}
	root, _, text := viewsAndTexts(t)
	server, drive, config := serveFor(t, root, "", "read,write"), t.TempDir(), filepath.Join(t.TempDir(), "davfs2.conf")
	// With its default buffer, davfs2 1.6 cannot list any server's folders on recent kernels.
	check(t, os.WriteFile(config, []byte("delay_upload 0\nbuf_size 64\n"), 0o600))
	cmd := exec.Command(mount, server.url+"/", drive, "-o", "conf="+config)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")} // and so no proxy
	cmd.Stdin = strings.NewReader(server.user + "\n" + server.password + "\n")
	output(t, cmd)
	t.Cleanup(func() { output(t, exec.Command("umount", drive)) })

	shell := func(script string) string {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = drive
		return string(output(t, cmd))
	}
	if shell(`cat a.txt b*.txt job.txt`) != text+text+text || shell(`stat -c %s a.txt`) != fmt.Sprintln(len(text)) {
		t.Error("a view is wrong")
	}
	shell(`mkdir logs; echo one > logs/a.log; echo two >> logs/a.log; mv logs/a.log 'logs/b ö.log'; mv logs old
		echo more >> a.txt; cp job.txt copy.txt; rm copy.txt; df .`)
	if got := string(server.get(t, "old/b ö.log")); got != "one\ntwo\n" || string(server.get(t, "a.txt")) != text+"more\n" {
		t.Errorf("got %q, or the append to a view is wrong", got)
	}
	server.do(t, http.StatusNotFound, http.MethodGet, "copy.txt", "")
	if lost := shell(`ls lost+found`); lost != "" {
		t.Errorf("uploads were lost: %s", lost)
	}
}

// dotnet builds a project outside the checkout, and returns the command that runs it.
func dotnet(t *testing.T, project string, args ...string) *exec.Cmd {
	program, dir := filepath.Join(toolsDir(), "dotnet/lib/dotnet/dotnet"), t.TempDir()
	if _, err := os.Stat(program); err != nil {
		lack(t, "the .NET SDK")
	}
	check(t, os.CopyFS(dir, os.DirFS(filepath.Dir(project))))
	check(t, os.WriteFile(filepath.Join(dir, "nuget.config"), []byte("<configuration><packageSources><clear/></packageSources></configuration>"), 0o600))
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1", "DOTNET_CLI_HOME="+scratch,
			"DOTNET_GENERATE_ASPNET_CERTIFICATE=false", "NO_PROXY=127.0.0.1,localhost", "LC_ALL=de_DE.UTF-8", "TZ=Europe/Berlin")
		return cmd
	}
	output(t, command("build", "--disable-build-servers", "-o", "out"))
	return command(append([]string{"out/" + strings.TrimSuffix(filepath.Base(project), "csproj") + "dll"}, args...)...)
}

// wantDotnetUploads takes a URL, and a name and password unless it is to use Kerberos. Each upload is sent bare first.
func wantDotnetUploads(t *testing.T, args ...string) {
	if got := string(output(t, dotnet(t, "testdata/dotnet/Uploads.csproj", args...))); got != "201 204 204 409 409 409 405 405 405 " {
		t.Errorf("got %s", got)
	}
}

func TestDotnetSeesEveryStatus(t *testing.T) {
	server := serveFor(t, t.TempDir(), "", "write")
	wantDotnetUploads(t, server.url, `WORKGROUP\`+server.user, server.password)
	if size := server.headSize(t, "file"); size != 40_000_000 {
		t.Errorf("%d bytes were stored", size)
	}
}

// The answer to every upload that succeeds is lost, so each batch is sent twice.
func TestSampleLogWriterCountsEachEventOnce(t *testing.T) {
	config := configFile(t, `root: %s
%sdatasets: {daily: {from: ad, every: day, sql: "select count(due) as events, sum(cost) * 4 as quarters from ad"}}`, t.TempDir(), codeBlocks(t, "../windows-notes/README.md", "## .NET")[1])
	manage(t, config, "", "user", "add", "app", "--no-password", "--allow", "drop=logs/**/*.log")
	t.Setenv("SEQDAV_TOKEN", manage(t, config, "", "token", "add", "app", "sample"))
	server := start(t, "Serving", "serve", "--config", config)
	target, err := url.Parse(server.url)
	check(t, err)
	var lost atomic.Int64
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ModifyResponse: func(reply *http.Response) error {
			if reply.Request.Method == http.MethodPut && reply.StatusCode == http.StatusCreated {
				lost.Add(1)
				reply.StatusCode = http.StatusBadGateway
			}
			return nil
		},
	})
	defer proxy.Close()

	const events = 300_000
	output(t, dotnet(t, "../windows-notes/LogWriter/LogWriter.csproj", proxy.URL+"/logs", strconv.Itoa(events)))
	if said := output(t, seqdav(t, "run", "--config", config)); !strings.Contains(string(said), " 303000 rows, 0 rejected") {
		t.Errorf("got %s", said)
	}
	sums := output(t, seqdav(t, "query", "--config", config, "select sum(events) as events, sum(quarters) as cost from daily"))
	if string(sums) != fmt.Sprintf("events\tcost\n%d\t%[1]d\n", events) || lost.Load() < 2 {
		t.Errorf("got %s, with %d answers lost", sums, lost.Load())
	}
}
