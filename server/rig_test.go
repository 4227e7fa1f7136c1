package server_test

import (
	"bufio"
	"context"
	"encoding/xml"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/seqdav/seqdav/aggregator/ingest"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/pieces"
	"github.com/seqdav/seqdav/fs/reports"
	"github.com/seqdav/seqdav/fs/rules"
	"github.com/seqdav/seqdav/fs/storetest"
	"github.com/seqdav/seqdav/fs/view"
	"github.com/seqdav/seqdav/server"
	"github.com/seqdav/seqdav/server/state"
)

var check, seq, gzip = storetest.Check, storetest.Seq, storetest.Gzip

// A rig is a server on a local folder, whose store can be made to fail. The files under logs/ are logs.
type rig struct {
	t             *testing.T
	dir, stateDir string
	rules         rules.List
	stored        fs.Store
	state         *state.DB
	url           string
	stop          func()
	options       server.Options // but for the stores
	fault         atomic.Pointer[func(op, name string) error]
}

func newRig(t *testing.T) *rig { return newRigWithRules(t, "") }

func newRigWithRules(t *testing.T, list string) *rig {
	r := &rig{t: t, dir: t.TempDir(), stateDir: t.TempDir(), rules: storetest.Rules(t, list), stop: func() {}}
	r.stored = storetest.Local(t, r.dir)
	r.restart()
	t.Cleanup(func() { r.stop() })
	return r
}

func (r *rig) restart() {
	r.stop()
	hooked := storetest.Hooked{Store: r.stored, Before: func(op, name string) error {
		if fault := r.fault.Load(); fault != nil {
			return (*fault)(op, name)
		}
		return nil
	}}
	db, err := state.Open(r.stateDir)
	check(r.t, err)
	r.state = db
	views := view.New(hooked, r.rules, "")
	tree := pieces.New(reports.New(views, nil), r.rules)
	opts := r.options
	opts.Tree, opts.Stored, opts.State, opts.Rules = tree, hooked, db, r.rules
	config := spec.DefaultConfig()
	config.Sources = map[string]spec.SourceConfig{"ad": {Files: "logs/**", Time: "ts", Columns: spec.SourceColumns{Columns: spec.Columns{{Name: "ts", Type: "timestamp"}, {Name: "n", Type: "int"}}}}}
	compiled, err := spec.Compile(config)
	check(r.t, err)
	opts.Logs = ingest.Uploads{Spec: compiled, Store: hooked, Catalog: catalog.New(hooked, "")}
	s := httptest.NewUnstartedServer(server.New(opts))
	s.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context { return auth.WithConnection(ctx) }
	s.Start()
	r.url, r.stop = s.URL, func() {
		s.Close()
		tree.Close()
		views.Close()
		check(r.t, db.Close())
	}
}

func (r *rig) put(name, content string) { storetest.Put(r.t, r.stored, name, content) }

// before calls hook ahead of each operation of the store, which fails with any error that it returns.
func (r *rig) before(hook func(op, name string) error) { r.fault.Store(&hook) }

// failOn makes each operation of one kind fail.
func (r *rig) failOn(kind string, err error) {
	r.before(func(op, _ string) error {
		if op == kind {
			return err
		}
		return nil
	})
}

type reply struct {
	*http.Response
	body    string
	bodyErr error
}

// try sends a request such as "GET /a", with headers such as "Depth: 1".
func (r *rig) try(request, body string, headers ...string) (reply, error) {
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(r.t.Context(), method, r.url+path, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Add(name, value)
	}
	req.Host = req.Header.Get("Host")
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return reply{response, string(content), err}, nil
}

// want is try for a request that must get status.
func (r *rig) want(status int, request, body string, headers ...string) reply {
	r.t.Helper()
	got, err := r.try(request, body, headers...)
	check(r.t, err)
	if got.StatusCode != status || got.bodyErr != nil {
		r.t.Fatalf("%s %q: got %s, %.300q, %v; want %d", request, headers, got.Status, got.body, got.bodyErr, status)
	}
	return got
}

func (r *rig) wantText(path, text string) {
	r.t.Helper()
	if got := r.want(200, "GET "+path, "").body; got != text {
		r.t.Fatalf("%s holds %.200q, want %.200q", path, got, text)
	}
}

// onDisk returns all that is in the top folder, temporary names too.
func (r *rig) onDisk() string {
	entries, err := os.ReadDir(r.dir)
	check(r.t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

// A rawClient sends what an http.Client will not.
type rawClient struct {
	t       *testing.T
	conn    *net.TCPConn
	replies *bufio.Reader
}

func (r *rig) dial() rawClient {
	conn, err := net.Dial("tcp", strings.TrimPrefix(r.url, "http://"))
	check(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close() })
	return rawClient{r.t, conn.(*net.TCPConn), bufio.NewReader(conn)}
}

func (c rawClient) send(text string) {
	c.t.Helper()
	_, err := io.WriteString(c.conn, text)
	check(c.t, err)
}

func (c rawClient) want(status int) {
	c.t.Helper()
	response, err := http.ReadResponse(c.replies, nil)
	check(c.t, err)
	if check(c.t, response.Body.Close()); response.StatusCode != status {
		c.t.Fatalf("got %s, want %d", response.Status, status)
	}
}

// properties returns the inner XML of each property that a reply has with status 200, by href and local name.
func (r reply) properties(t *testing.T) map[string]map[string]string {
	t.Helper()
	var multistatus struct {
		Responses []struct {
			Href      string `xml:"DAV: href"`
			Propstats []struct {
				Status string `xml:"DAV: status"`
				Prop   struct {
					Any []struct {
						XMLName xml.Name
						Value   string `xml:",innerxml"`
					} `xml:",any"`
				} `xml:"DAV: prop"`
			} `xml:"DAV: propstat"`
		} `xml:"DAV: response"`
	}
	check(t, xml.Unmarshal([]byte(r.body), &multistatus))
	found := map[string]map[string]string{}
	for _, response := range multistatus.Responses {
		found[response.Href] = map[string]string{}
		for _, propstat := range response.Propstats {
			for _, property := range propstat.Prop.Any {
				if strings.Contains(propstat.Status, " 200 ") {
					found[response.Href][property.XMLName.Local] = property.Value
				}
			}
		}
	}
	return found
}
