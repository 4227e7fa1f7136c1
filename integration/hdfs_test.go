//go:build unix

package integration

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/hdfs"
	"github.com/seqdav/seqdav/fs/storetest"
)

func TestHDFS(t *testing.T) {
	c := newCluster(t)
	nameNode, _ := c.start()
	r := remote{c.url, func(t testing.TB, location string) fs.Store { return openHDFS(t, location, hdfs.Options{}) }}
	r.runAll(t)

	t.Run("ReadsRaceWithAppends", func(t *testing.T) {
		location, s := r.folder(t)
		checkReadsRaceWithAppends(t, location, s)
	})

	t.Run("Refusals", func(t *testing.T) {
		location, s := r.folder(t)
		dir := strings.TrimPrefix(location, c.url)
		storetest.Put(t, s, "names/a", "a")
		storetest.Put(t, s, "space/a", "a")
		output(t, c.hadoop("admin", "hdfs.tools.DFSAdmin", "-setQuota", "2", dir+"/names"))
		output(t, c.hadoop("admin", "hdfs.tools.DFSAdmin", "-setSpaceQuota", "10", dir+"/space"))
		server, stranger := serve(t, location), serve(t, strings.Replace(location, "://", "://stranger@", 1))
		for _, c := range []struct {
			server      *process
			name, cause string
			status      int
		}{
			{server, "12:00.log", "colon", 400}, {server, "names/b", "quota", 507}, {server, "space/a", "quota", 507}, {stranger, "new", "permission", 403},
		} {
			if message := c.server.do(t, c.status, http.MethodPut, c.name, "new"); !bytes.Contains(message, []byte(c.cause)) {
				t.Errorf("%s: got %s", c.name, message)
			}
		}
		server.do(t, http.StatusInsufficientStorage, http.MethodPatch, "space/a", strings.Repeat("x", 2<<20), "X-Update-Range", "append")
		storetest.WantFile(t, s, "space/a", "a")
	})

	t.Run("FileThatIsStillOpen", func(t *testing.T) {
		location, _ := r.folder(t)
		flume, err := gohdfs.New(strings.TrimPrefix(c.url, "hdfs://"))
		check(t, err)
		defer flume.Close()
		w, err := flume.Create(strings.TrimPrefix(location, c.url) + "/open.log")
		check(t, err)
		server := serve(t, location)
		for _, flush := range []func() error{w.Sync, w.Hsync, w.Sync} {
			_, err = w.Write([]byte("row\n"))
			check(t, errors.Join(err, flush()))
			server.do(t, http.StatusServiceUnavailable, http.MethodGet, "open.log", "")
		}
		eventually(t, "it is closed", func() bool { return w.Close() == nil })
		if got := string(server.get(t, "open.log")); got != "row\nrow\nrow\n" {
			t.Errorf("got %q", got)
		}
	})

	t.Run("NameNodeThatHangs", func(t *testing.T) {
		server := serveOpenly(t, "--config", configFile(t, "root: %s\nhdfs: {timeout: 300ms}", c.url))
		server.sizes(t, "")
		check(t, nameNode.cmd.Process.Signal(syscall.SIGSTOP))
		server.do(t, http.StatusServiceUnavailable, "PROPFIND", "", "", "Depth", "1")
		check(t, nameNode.cmd.Process.Signal(syscall.SIGCONT))
		server.sizes(t, "")
	})
}

// A load reads, uploads and appends, and accepts nothing but the right answer, a 503 or a broken transfer.
type load struct {
	t               *testing.T
	servers         []*process
	reads, refusals atomic.Int64
	uploads         sync.Map // what was acknowledged, by name
	uploaded        atomic.Int64
}

func (l *load) expect(what string, status int, body []byte, err error) (ok bool) {
	if ok = err == nil && status < 300; !ok {
		l.refusals.Add(1)
		time.Sleep(20 * time.Millisecond)
	}
	if !ok && err == nil && status != http.StatusServiceUnavailable {
		l.t.Errorf("%s: got %d, %.300s", what, status, body)
	}
	return ok
}

// waitForService waits until all kinds of request succeed again.
func (l *load) waitForService() {
	l.t.Helper()
	reads, uploaded := l.reads.Load(), l.uploaded.Load()
	eventually(l.t, "reads and uploads succeed", func() bool { return l.reads.Load() > reads+4 && l.uploaded.Load() > uploaded+4 })
}

func (l *load) waitForRefusals() {
	refusals := l.refusals.Load()
	eventually(l.t, "requests are refused", func() bool { return l.refusals.Load() > refusals+4 })
}

// underLoad calls disturb while a gateway with a small cache and one with none are busy.
func underLoad(t *testing.T, s fs.Store, config string, disturb func(*load)) {
	text := bytes.Repeat(sampleText(), 3)
	storetest.Put(t, s, "view.txt.seq", storetest.Seq(t, string(text)))
	storetest.Put(t, s, "a.log", "")
	l := &load{t: t}
	var stop atomic.Bool
	var clients sync.WaitGroup
	for _, size := range []string{"0", "3MB"} {
		server := serveOpenly(t, "--config", configFile(t, "%s\ncache_size: %s", config, size))
		l.servers = append(l.servers, server)
		clients.Go(func() {
			for ; !stop.Load(); time.Sleep(50 * time.Millisecond) {
				if status, body, err := server.try(http.MethodGet, "view.txt", ""); l.expect("GET", status, body, err) {
					if l.reads.Add(1); !bytes.Equal(body, text) {
						t.Errorf("a GET gave %d wrong bytes", len(body))
					}
				}
			}
		})
		clients.Go(func() {
			for i := 0; !stop.Load(); i++ {
				name, content := fmt.Sprintf("up-%s-%d", size, i), text[i:][:1_500_000>>(i%8)]
				if status, body, err := server.try(http.MethodPut, name, string(content)); l.expect("PUT", status, body, err) {
					l.uploads.Store(name, content)
					l.uploaded.Add(1)
				}
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	acknowledged := appendDuring(t, l.servers[:1], func() {
		defer clients.Wait()
		defer stop.Store(true)
		l.waitForService()
		disturb(l)
		eventually(t, "appends succeed", func() bool {
			status, _, _ := l.servers[0].try(http.MethodPatch, "a.log", "", "X-Update-Range", "append")
			return status == http.StatusNoContent
		})
	})
	checkAppended(t, l.servers[1].get(t, "a.log"), acknowledged)
	for name, content := range l.uploads.Range {
		if !bytes.Equal(l.servers[0].get(t, name.(string)), content.([]byte)) {
			t.Errorf("%s is not what was acknowledged", name)
		}
	}
}

func TestHDFSNodesAreKilled(t *testing.T) {
	c := newCluster(t)
	nameNode, dataNode := c.start()
	underLoad(t, openHDFS(t, c.url, hdfs.Options{}), "root: "+c.url, func(l *load) {
		dataNode.kill()
		l.waitForRefusals()
		c.startDataNode()
		l.waitForService()
		nameNode.kill()
		l.waitForRefusals()
		c.startNameNode("name")
		l.waitForService()
	})
}

func TestHDFSFailover(t *testing.T) {
	c := newCluster(t)
	c.url = "hdfs://cluster"
	check(t, os.Mkdir(c.dir+"/edits", 0o700))
	maps.Copy(c.settings, map[string]string{
		"fs.defaultFS": c.url, "dfs.nameservices": "cluster", "dfs.ha.namenodes.cluster": "a,b", "dfs.ha.namenode.id": "${node}",
		"dfs.namenode.shared.edits.dir": "file://" + c.dir + "/edits", "dfs.ha.fencing.methods": "shell(true)",
	})
	for _, node := range []string{"a", "b"} {
		c.settings["dfs.namenode.rpc-address.cluster."+node], c.settings["dfs.namenode.http-address.cluster."+node] = local(freePort()), local(freePort())
	}
	c.format("a")
	check(t, os.CopyFS(c.dir+"/b", os.DirFS(c.dir+"/a")))
	active := c.startNameNode("a")
	c.startNameNode("b")
	c.startDataNode()
	activate := func(node string) {
		eventually(t, node+" is active", func() bool {
			return listens(c.settings["dfs.namenode.rpc-address.cluster."+node]) &&
				c.hadoop(node, "hdfs.tools.DFSHAAdmin", "-transitionToActive", "--forceactive", node).Run() == nil
		})
	}
	activate("a")
	s := openHDFS(t, c.url, hdfs.Options{ConfDir: c.conf()})
	waitUntilWritable(t, s)
	t.Setenv("HADOOP_CONF_DIR", c.conf())
	underLoad(t, s, "root: hdfs:///", func(l *load) {
		active.kill()
		activate("b")
		l.waitForService()
	})
}

// startKDC makes the realm TEST, and gives kadmin the commands.
func startKDC(t *testing.T, dir string, commands ...string) {
	address := local(freePort())
	for variable, content := range map[string]string{
		"KRB5_CONFIG": "[libdefaults]\ndefault_realm = TEST\nudp_preference_limit = 1\nrdns = false\ndns_lookup_kdc = false\ndns_lookup_realm = false\n" +
			"dns_canonicalize_hostname = false\n[realms]\nTEST = {\nkdc = " + address + "\n}\n",
		"KRB5_KDC_PROFILE": fmt.Sprintf("[realms]\nTEST = {\nkdc_listen = %[1]s\nkdc_tcp_listen = %[1]s\ndatabase_name = %[2]s/kdc\nkey_stash_file = %[2]s/stash\n}\n", address, dir),
	} {
		t.Setenv(variable, filepath.Join(dir, variable))
		check(t, os.WriteFile(os.Getenv(variable), []byte(content), 0o600))
	}
	output(t, exec.Command(tool(t, "kdb5_util"), "create", "-s", "-P", rand.Text()))
	for _, command := range commands {
		output(t, exec.Command(tool(t, "kadmin.local"), "-q", command))
	}
	daemon(t, dir+"/kdc.log", exec.Command(tool(t, "krb5kdc"), "-n"))
	eventually(t, "the KDC listens", func() bool { return listens(address) })
}

func TestHDFSWithKerberos(t *testing.T) {
	c := newCluster(t)
	// Our own tickets last three seconds.
	startKDC(t, c.dir, "addprinc -randkey nn/localhost", "addprinc -randkey dn/localhost", "addprinc -randkey -maxlife 3seconds seqdav",
		"ktadd -k "+c.dir+"/hadoop.keytab nn/localhost dn/localhost", "ktadd -k "+c.dir+"/seqdav.keytab seqdav")
	c.javaArgs = []string{"-Djava.security.krb5.conf=" + os.Getenv("KRB5_CONFIG")}
	maps.Copy(c.settings, map[string]string{
		"hadoop.security.authentication": "kerberos", "hadoop.security.auth_to_local": "RULE:[2:$1](nn|dn)s/.*/hdfs/ RULE:[1:$1](seqdav)s/.*/hdfs/",
		"dfs.namenode.keytab.file": c.dir + "/hadoop.keytab", "dfs.namenode.kerberos.principal": "nn/localhost@TEST",
		"dfs.datanode.keytab.file": c.dir + "/hadoop.keytab", "dfs.datanode.kerberos.principal": "dn/localhost@TEST",
		"dfs.block.access.token.enable": "true", "dfs.data.transfer.protection": "privacy", "hadoop.rpc.protection": "privacy",
		"dfs.http.policy": "HTTPS_ONLY", "dfs.namenode.https-address": local(0), "dfs.datanode.https.address": local(0),
	})
	c.format("name")
	output(t, exec.Command(installed(t, "Java 8", "jdk8/bin/keytool"), "-genkeypair", "-keyalg", "RSA", "-dname", "CN=localhost",
		"-keystore", c.dir+"/tls", "-storepass", "secret", "-keypass", "secret"))
	writeSite(t, c.conf()+"/ssl-server.xml", map[string]string{
		"ssl.server.keystore.location": c.dir + "/tls", "ssl.server.keystore.password": "secret", "ssl.server.keystore.keypassword": "secret",
	})
	nameNode := c.startNameNode("name")
	c.startDataNode()
	opts := hdfs.Options{ConfDir: c.conf(), Principal: "seqdav@TEST", Keytab: c.dir + "/seqdav.keytab"}
	s := openHDFS(t, c.url, opts)
	waitUntilWritable(t, s)

	if message, err := seqdav(t, "serve", "--config", configFile(t, "root: %s\nhdfs: {conf_dir: %s}", c.url, c.conf())).CombinedOutput(); err == nil || !bytes.Contains(message, []byte("keytab")) {
		t.Errorf("with no keytab: %s, %v", message, err)
	}
	underLoad(t, s, fmt.Sprintf("root: %s\nhdfs: {conf_dir: %s, principal: %s, keytab: %s}", c.url, opts.ConfDir, opts.Principal, opts.Keytab), func(l *load) {
		time.Sleep(4 * time.Second) // until every ticket so far has expired
		nameNode.kill()             // and every connection must show a new one
		c.startNameNode("name")
		l.waitForService()
	})
}
