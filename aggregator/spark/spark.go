// Package spark is the Engine that a Spark Connect server leads.
//
// Spark reads the logs, computes the SQL and writes the parts. Its tasks parse
// and pack through a copy of this program: see package worker. A stage is one
// job that gathers the rows into Parquet, and then one for each dataset.
package spark

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/spark/connect"
	"github.com/seqdav/seqdav/aggregator/spark/worker"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/rules"
)

// Config is the part of the config file under spark. All of it may be left out.
type Config struct {
	TokenFile string `yaml:"token_file"`
	CA        string `yaml:"ca"`
	// Program is a seqdav that the executors can run, if this one is not.
	Program string         `yaml:"program"`
	Timeout rules.Duration `yaml:"timeout"`
}

// tokenVariable is the one that Spark's own clients read.
const tokenVariable = "SPARK_CONNECT_AUTHENTICATE_TOKEN"

const defaultTimeout = 10 * time.Minute

// Options is all that an Engine needs.
type Options struct {
	Config
	Store fs.Store
	// Locate returns the URL by which Hadoop knows a name in Store.
	Locate          func(name string) (string, error)
	Codec, Timezone string
}

// settings make Spark's SQL mean what DuckDB's does, as far as they can, and keep a
// cluster's own defaults from dropping a file.
var settings = connect.Options{
	// Times are read off the zone's clock already, and every day must have 24 hours.
	"spark.sql.session.timeZone":                     "UTC",
	"spark.sql.ansi.enabled":                         "true",
	"spark.sql.ansi.doubleQuotedIdentifiers":         "true",
	"spark.sql.parser.escapedStringLiterals":         "false",
	"spark.sql.variable.substitute":                  "false",
	"spark.sql.caseSensitive":                        "false",
	"spark.sql.decimalOperations.allowPrecisionLoss": "false",
	"spark.sql.parquet.datetimeRebaseModeInRead":     "CORRECTED",
	"spark.sql.files.ignoreCorruptFiles":             "false",
	"spark.sql.files.ignoreMissingFiles":             "false",
	"spark.sql.chunkBase64String.enabled":            "false",
	// By default, a list of more than 32 files is looked up with a task for each.
	"spark.sql.sources.parallelPartitionDiscovery.threshold":   "1000",
	"spark.sql.sources.parallelPartitionDiscovery.parallelism": "64",
}

// An Engine serves one run. It builds datasets, and reads logs into segments.
type Engine struct {
	client *client
	cache  *columns.Cache
}

// Close stops whatever is still running, and removes what the run has left in the store.
func (e *Engine) Close() error {
	e.client.session.Close()
	if e.client.program != "" {
		e.client.discard(e.client.dir)
	}
	return nil
}

// Reach has a task start the program, and so returns what keeps the cluster from working on the store.
func (e *Engine) Reach(ctx context.Context) error {
	task := worker.Task{Pack: &worker.Pack{Codec: e.client.Codec, Periods: []string{""}, Kinds: []string{"string"}}}
	_, err := e.client.run(ctx, task, "SELECT concat_ws(chr(9), 0, 0, 'row')")
	return err
}

// A client runs workers in one session.
type client struct {
	Options
	session *connect.Session
	dir     string // in the Store, for all that the run leaves on its way
	named   atomic.Int64

	connecting, installing step
	taskDir                string // where a task finds the files that have been added
	program                string // its name there
}

// A step is done by the first call that needs it. Later ones get the same error.
type step struct {
	once sync.Once
	err  error
}

func (s *step) do(work func() error) error {
	s.once.Do(func() { s.err = work() })
	return s.err
}

// Open does not connect yet.
func (o Options) Open(at spec.Address, cache *columns.Cache) (*Engine, error) {
	server, err := o.server(at)
	if err != nil {
		return nil, err
	}
	c := &client{Options: o, dir: fs.TempName(path.Join(catalog.Dir, "spark"))}
	c.session, err = connect.Open(server)
	return &Engine{c, cache}, err
}

func (c Config) server(at spec.Address) (connect.Server, error) {
	server := connect.Server{Host: at.Host, User: cmp.Or(at.User, "seqdav"), Patience: cmp.Or(time.Duration(c.Timeout), defaultTimeout)}
	if server.Token = cmp.Or(at.Token, os.Getenv(tokenVariable)); c.TokenFile != "" {
		token, err := os.ReadFile(c.TokenFile)
		if err != nil {
			return server, fmt.Errorf("spark.token_file: %w", err)
		}
		server.Token = strings.TrimSpace(string(token))
	}
	// A token never crosses a network in clear.
	host, _, _ := net.SplitHostPort(at.Host)
	if at.TLS || c.CA != "" || server.Token != "" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		server.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	if c.CA != "" {
		pem, err := os.ReadFile(c.CA)
		if server.TLS.RootCAs = x509.NewCertPool(); !server.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return server, fmt.Errorf("spark.ca: %w", cmp.Or(err, errors.New("the file holds no certificate in PEM")))
		}
	}
	return server, nil
}

func (c *client) connect(ctx context.Context) error {
	return c.connecting.do(func() (err error) {
		c.taskDir, err = c.session.Set(ctx, settings)
		return err
	})
}

// newName returns one that is fit for a view or a file, and that the run has not used.
func (c *client) newName(kind string) string {
	return fmt.Sprintf("seqdav_%s_%d", kind, c.named.Add(1))
}

// discard works even when the run has been stopped. What it leaves is swept up as any temporary name is.
func (c *client) discard(name string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	_ = c.Store.Remove(ctx, name)
}
