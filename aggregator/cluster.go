package aggregator

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/fs/reports"
)

// A Cluster builds datasets on other machines, which read and write the store
// themselves. It serves one run.
type Cluster interface {
	// Reach returns what keeps the Cluster from working on the store.
	Reach(ctx context.Context) error
	// Describe returns the columns that SQL gives over tables. It reads no file.
	Describe(ctx context.Context, tables []Table, sql string) ([]reports.Column, error)
	// Scan puts the summaries and the bad rows of logs in the cache, unless they
	// are there. It returns why any log cannot be read, by name.
	Scan(ctx context.Context, logs []columns.File) (faults map[string]error, err error)
	// Build calls Done once for each partition of each Order, unless ctx ends.
	Build(ctx context.Context, orders []Order)
	// Close stops whatever is still running.
	Close()
}

// An Order is what is due of one dataset.
type Order struct {
	SQL string
	// Inputs has the rows that the SQL sees in each partition. They differ only in their files and Period.
	Inputs  []Table
	Lookups []Table
	// Done takes the Output for one of Inputs, whose parts are gone after it returns. Its calls may be concurrent.
	Done func(input int, out Output, err error)
}

// An Output is the rows of a partition, stored under temporary names.
type Output struct {
	Columns []reports.Column // without the period, which each row begins with
	Parts   []reports.StagedPart
}

// An OpenCluster returns a Cluster without connecting to it.
type OpenCluster func(at Address, parsed *columns.Cache) (Cluster, error)

// An Address is a Spark Connect server, written as in sc://host:15002/;use_ssl=true;user_id=ads.
type Address struct {
	Host, User, Token string
	TLS               bool
}

// String leaves out the token.
func (a Address) String() string { return "sc://" + a.Host }

// parseEngine returns the zero Address for the embedded engine. Its errors quote no token.
func parseEngine(engine string) (at Address, err error) {
	if engine == "" || engine == embeddedEngine {
		return at, nil
	}
	server, parameters, _ := strings.Cut(engine, ";")
	u, err := url.Parse(strings.TrimSuffix(server, "/"))
	if err != nil || u.Scheme != "sc" || u.Hostname() == "" || u.String() != "sc://"+u.Host {
		return at, fmt.Errorf("write %s, or a Spark Connect server as sc://host:15002", embeddedEngine)
	}
	if at.Host = u.Host; u.Port() == "" {
		at.Host = net.JoinHostPort(u.Hostname(), "15002")
	}
	for _, parameter := range strings.FieldsFunc(parameters, func(r rune) bool { return r == ';' }) {
		switch key, value, _ := strings.Cut(parameter, "="); key {
		case "use_ssl":
			at.TLS, err = strconv.ParseBool(value)
		case "user_id":
			at.User, err = url.PathUnescape(value)
		case "token":
			at.Token, err = url.PathUnescape(value)
		default:
			err = errors.ErrUnsupported
		}
		if err != nil {
			return at, errors.New("after the host, write only use_ssl=true, user_id=NAME and token=TOKEN, each after a semicolon")
		}
	}
	return at, nil
}
