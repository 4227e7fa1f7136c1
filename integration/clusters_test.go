//go:build unix

package integration

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/config"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/hdfs"
	"github.com/seqdav/seqdav/fs/s3"
)

func installed(t testing.TB, what, path string) string {
	path = filepath.Join(toolsDir(), path)
	if _, err := os.Stat(path); err != nil {
		lack(t, what)
	}
	return path
}

var lastPort atomic.Int64

// freePort is from below the range that the system hands out, so it stays free while a server restarts.
// So does the port 10,000 above it, which SeaweedFS also takes.
func freePort() int {
	for {
		port := 11_000 + int(int64(os.Getpid())*50+lastPort.Add(1))%9000
		if !slices.ContainsFunc([]int{port, port + 10_000}, func(port int) bool {
			l, err := net.Listen("tcp", local(port))
			return err != nil || l.Close() != nil
		}) {
			return port
		}
	}
}

func local(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// daemon starts a server, with its output in a file, until the test ends.
func daemon(t testing.TB, log string, cmd *exec.Cmd) *process {
	out, err := os.Create(log)
	check(t, err)
	defer out.Close()
	cmd.Stdout, cmd.Stderr = out, out
	check(t, cmd.Start())
	p := &process{cmd: cmd}
	t.Cleanup(p.kill)
	return p
}

// A cluster is real HDFS daemons on loopback, with blocks of 1 MiB.
type cluster struct {
	t        testing.TB
	dir, url string
	settings map[string]string
	javaArgs []string
}

func newCluster(t testing.TB) *cluster {
	c := &cluster{t: t, dir: t.TempDir(), url: "hdfs://" + local(freePort())}
	c.settings = map[string]string{
		"fs.defaultFS": c.url, "hadoop.tmp.dir": c.dir + "/${node}", "dfs.replication": "1", "dfs.blocksize": "1048576",
		"dfs.webhdfs.enabled": "false", "dfs.datanode.hostname": "localhost", "dfs.namenode.safemode.extension": "0",
		"dfs.heartbeat.interval": "1", "ipc.client.connect.retry.interval": "200", "dfs.namenode.http-address": local(0),
		"dfs.datanode.address": local(freePort()), "dfs.datanode.ipc.address": local(freePort()), "dfs.datanode.http.address": local(0),
	}
	return c
}

func (c *cluster) conf() string { return filepath.Join(c.dir, "conf") }

func writeSite(t testing.TB, file string, settings map[string]string) {
	site := "<configuration>"
	for name, value := range settings {
		site += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>\n", name, value)
	}
	check(t, os.WriteFile(file, []byte(site+"</configuration>"), 0o600))
}

// format writes the config, and makes the storage of a NameNode.
func (c *cluster) format(node string) {
	// The jars have no web pages, and the daemons will not start without their folders.
	for _, app := range []string{"hdfs", "datanode", "static"} {
		check(c.t, os.MkdirAll(filepath.Join(c.conf(), "webapps", app), 0o700))
	}
	writeSite(c.t, filepath.Join(c.conf(), "core-site.xml"), c.settings)
	writeSite(c.t, filepath.Join(c.conf(), "hdfs-site.xml"), c.settings)
	check(c.t, os.WriteFile(filepath.Join(c.conf(), "log4j.properties"), []byte("log4j.rootLogger=WARN,out\n"+
		"log4j.appender.out=org.apache.log4j.ConsoleAppender\nlog4j.appender.out.layout=org.apache.log4j.TTCCLayout\n"), 0o600))
	output(c.t, c.hadoop(node, "hdfs.server.namenode.NameNode", "-format", "-force"))
}

func (c *cluster) hadoop(node, class string, args ...string) *exec.Cmd {
	classPath := c.conf() + ":" + installed(c.t, "HDFS", "hdfs-jars") + "/*"
	return exec.Command(installed(c.t, "Java 8", "jdk8/bin/java"),
		slices.Concat([]string{"-Xmx1g", "-cp", classPath, "-Dnode=" + node}, c.javaArgs, []string{"org.apache.hadoop." + class}, args)...)
}

func (c *cluster) startNameNode(node string) *process {
	return daemon(c.t, filepath.Join(c.dir, node+".log"), c.hadoop(node, "hdfs.server.namenode.NameNode"))
}

func (c *cluster) startDataNode() *process {
	return daemon(c.t, filepath.Join(c.dir, "data.log"), c.hadoop("data", "hdfs.server.datanode.DataNode"))
}

// start returns once a file can be written.
func (c *cluster) start() (nameNode, dataNode *process) {
	c.format("name")
	nameNode, dataNode = c.startNameNode("name"), c.startDataNode()
	waitUntilWritable(c.t, openHDFS(c.t, c.url, hdfs.Options{}))
	return nameNode, dataNode
}

func waitUntilWritable(t testing.TB, s fs.Store) {
	t.Helper()
	var err error
	defer func() {
		if t.Failed() {
			t.Log(err)
		}
	}()
	eventually(t, "the store can be written", func() bool {
		err = fs.WriteFile(t.Context(), s, fs.TempName("probe"), []byte("x"))
		return err == nil
	})
}

func openHDFS(t testing.TB, location string, opts hdfs.Options) *hdfs.Store {
	u, err := url.Parse(location)
	check(t, err)
	s, err := hdfs.Open(u, opts)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// startS3 starts SeaweedFS, points the AWS variables at it, and returns the URL of a bucket.
func startS3(t testing.TB) string {
	weed, dir, port := installed(t, "SeaweedFS", "seaweedfs/bin/weed"), t.TempDir(), freePort()
	identities := filepath.Join(dir, "s3.json")
	check(t, os.WriteFile(identities, []byte(`{"identities": [{"name": "test", "credentials": [{"accessKey": "key", "secretKey": "secret"}],
		"actions": ["Admin", "Read", "Write", "List"]}]}`), 0o600))
	cmd := exec.Command(weed, strings.Fields(fmt.Sprintf("server -dir=%s -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false "+
		"-master.volumeSizeLimitMB=256 -volume.max=100 -volume.preStopSeconds=0 -master.port=%d -volume.port=%d -filer.port=%d "+
		"-s3 -s3.config=%s -s3.port=%d -s3.port.iceberg=0", dir, freePort(), freePort(), freePort(), identities, port))...)
	cmd.Dir = dir
	daemon(t, filepath.Join(dir, "weed.log"), cmd)
	for name, value := range map[string]string{"AWS_ENDPOINT_URL": "http://" + local(port), "AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret"} {
		t.Setenv(name, value)
	}
	eventually(t, "S3 listens", func() bool { return listens(local(port)) })
	const bucket = "s3://bucket"
	c, err := config.LoadDefaultConfig(t.Context(), config.WithRegion("us-east-1"))
	check(t, err)
	eventually(t, "there is a bucket", func() bool {
		_, err := awss3.NewFromConfig(c, func(o *awss3.Options) { o.UsePathStyle = true }).CreateBucket(t.Context(), &awss3.CreateBucketInput{Bucket: new("bucket")})
		return err == nil
	})
	s := openS3(t, bucket)
	waitUntilWritable(t, s)
	// Just after its start, SeaweedFS can leave a conditional PUT unanswered.
	eventually(t, "a lock can be taken", func() bool {
		_, unlock, err := s.Lock(t.Context(), fs.TempName("probe"))
		if err == nil {
			unlock()
		}
		return err == nil
	})
	return bucket
}

func openS3(t testing.TB, location string) *s3.Store {
	u, err := url.Parse(location)
	check(t, err)
	s, err := s3.Open(t.Context(), u, s3.Options{})
	check(t, err)
	return s
}
