package spec

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
)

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

// IsRemote tells a cluster from the embedded engine.
func (a Address) IsRemote() bool { return a != Address{} }
