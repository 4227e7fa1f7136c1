package integration

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A process is a running server.
type process struct {
	cmd            *exec.Cmd
	url            string // with no slash at the end
	said           string // up to when it was ready
	user, password string // that requests sign in with, if any
}

var client = &http.Client{Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}}

// start runs a seqdav command until the test ends, and waits for it to print a line that has ready in it.
func start(t testing.TB, ready string, args ...string) *process {
	t.Helper()
	return launch(t, ready, seqdav(t, args...))
}

// launch is start for any build of the program.
func launch(t testing.TB, ready string, cmd *exec.Cmd) *process {
	t.Helper()
	cmd.Args = append(cmd.Args, "--listen", "127.0.0.1:0")
	p := &process{cmd: cmd}
	stdout, err := p.cmd.StdoutPipe()
	check(t, err)
	var log bytes.Buffer
	p.cmd.Stderr = &log
	check(t, p.cmd.Start())
	t.Cleanup(func() {
		if p.kill(); t.Failed() && log.Len() > 0 {
			t.Logf("seqdav's log ends:\n%s", log.Bytes()[max(log.Len()-1500, 0):])
		}
	})
	address := regexp.MustCompile(`https?://[\d.:]+`)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if p.said += lines.Text() + "\n"; p.url == "" {
			p.url = address.FindString(lines.Text())
		}
		if strings.Contains(lines.Text(), ready) {
			return p
		}
	}
	t.Fatalf("%s ended early", p.cmd)
	return nil
}

func serve(t testing.TB, root string) *process {
	t.Helper()
	return serveOpenly(t, root, "--state", t.TempDir())
}

// serveOpenly serves with no sign-in.
func serveOpenly(t testing.TB, args ...string) *process {
	t.Helper()
	return start(t, "Serving", append([]string{"serve", "--no-auth"}, args...)...)
}

func serveRclone(t testing.TB, root string, flags ...string) *process {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := free.Addr().String()
	check(t, free.Close())
	p := &process{cmd: exec.Command(tool(t, "rclone"), append([]string{"serve", "webdav", root, "--addr", address, "--config", os.DevNull}, flags...)...), url: "http://" + address}
	check(t, p.cmd.Start())
	t.Cleanup(p.kill)
	eventually(t, "rclone listens", func() bool { return listens(p.url) })
	return p
}

func listens(url string) bool {
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	return err == nil && conn.Close() == nil
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// stop returns an error unless the process ends cleanly on SIGTERM.
func (p *process) stop() error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return p.cmd.Wait()
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// send takes headers as names and values in turn. The caller closes the reply.
func (p *process) send(method, name string, body io.Reader, headers ...string) (*http.Response, error) {
	req, err := http.NewRequest(method, p.url+(&url.URL{Path: "/" + name}).EscapedPath(), body)
	if err != nil {
		return nil, err
	}
	if p.user != "" {
		req.SetBasicAuth(p.user, p.password)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	return client.Do(req)
}

func (p *process) request(t testing.TB, method, name string, headers ...string) *http.Response {
	t.Helper()
	reply, err := p.send(method, name, nil, headers...)
	check(t, err)
	return reply
}

func (p *process) try(method, name, body string, headers ...string) (status int, content []byte, err error) {
	reply, err := p.send(method, name, strings.NewReader(body), headers...)
	if err != nil {
		return 0, nil, err
	}
	defer reply.Body.Close()
	content, err = io.ReadAll(reply.Body)
	return reply.StatusCode, content, err
}

// do returns the body of a reply that must have the given status.
func (p *process) do(t testing.TB, status int, method, name, body string, headers ...string) []byte {
	t.Helper()
	got, content, err := p.try(method, name, body, headers...)
	if err != nil || got != status {
		t.Fatalf("%s %s: %d, %v: %.300s", method, name, got, err, content)
	}
	return content
}

func (p *process) get(t testing.TB, name string) []byte {
	t.Helper()
	return p.do(t, http.StatusOK, http.MethodGet, name, "")
}

func (p *process) headSize(t testing.TB, name string) int64 {
	t.Helper()
	reply := p.request(t, http.MethodHead, name)
	check(t, reply.Body.Close())
	if reply.StatusCode != http.StatusOK {
		t.Fatalf("HEAD %s: %s", name, reply.Status)
	}
	return reply.ContentLength
}

// sizes returns what PROPFIND lists of the files in a folder.
func (p *process) sizes(t testing.TB, dir string) map[string]int64 {
	t.Helper()
	var listing struct {
		Responses []struct {
			Href string `xml:"href"`
			Size int64  `xml:"propstat>prop>getcontentlength"`
		} `xml:"response"`
	}
	check(t, xml.NewDecoder(bytes.NewReader(p.do(t, http.StatusMultiStatus, "PROPFIND", dir, "", "Depth", "1"))).Decode(&listing))
	sizes := map[string]int64{}
	for _, response := range listing.Responses {
		name, err := url.PathUnescape(response.Href)
		check(t, err)
		if !strings.HasSuffix(name, "/") {
			sizes[path.Base(name)] = response.Size
		}
	}
	return sizes
}
