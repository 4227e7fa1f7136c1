package auth

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"
)

// LDAP configures a directory, such as Active Directory.
type LDAP struct {
	URL string `yaml:"url"`
	CA  string `yaml:"ca"`
	// BindDN is the account that searches.
	BindDN           string `yaml:"bind_dn"`
	BindPasswordFile string `yaml:"bind_password_file"`
	// BindPassword is for the caller to fill in, from that file or elsewhere.
	BindPassword  string `yaml:"-"`
	Base          string `yaml:"base"`
	UserAttribute string `yaml:"user_attribute"`
	UserFilter    string `yaml:"user_filter"`
	GroupBase     string `yaml:"group_base"`
	GroupFilter   string `yaml:"group_filter"`
}

const (
	ldapTimeout     = 10 * time.Second
	ldapConnections = 16
)

func (l *LDAP) userFilter(name string) string {
	return fmt.Sprintf("(&(%s=%s)%s)", l.attribute(), ldap.EscapeFilter(name), l.UserFilter)
}

func (l *LDAP) groupFilter(dn, name string) string {
	return strings.NewReplacer("{dn}", ldap.EscapeFilter(dn), "{user}", ldap.EscapeFilter(name)).Replace(cmp.Or(l.GroupFilter, "(member={dn})"))
}

func (l *LDAP) attribute() string { return cmp.Or(l.UserAttribute, "uid") }

func (l *LDAP) validate() error {
	if l == nil {
		return nil
	}
	if u, err := url.Parse(l.URL); err != nil || u.Scheme != "ldap" && u.Scheme != "ldaps" || u.Host == "" || l.Base == "" {
		return errors.New("ldap: it needs a url like ldaps://host, and a base")
	}
	if l.BindDN == "" && l.BindPasswordFile != "" {
		return errors.New("ldap: bind_password_file needs a bind_dn")
	}
	for _, filter := range []string{l.userFilter("x"), l.groupFilter("x", "x")} {
		if _, err := ldap.CompileFilter(filter); err != nil {
			return fmt.Errorf("ldap: %s is not a filter: %w", filter, err)
		}
	}
	return nil
}

// A directory is asked on every request, so that a change there is in force at once.
type directory struct {
	*LDAP
	tls         *tls.Config
	connections chan *ldap.Conn // one for each that may be made, which is nil until it is
}

func (l *LDAP) open() (*directory, error) {
	u, _ := url.Parse(l.URL) // validated
	d := &directory{LDAP: l, tls: &tls.Config{ServerName: u.Hostname()}, connections: make(chan *ldap.Conn, ldapConnections)}
	for range ldapConnections {
		d.connections <- nil
	}
	if l.CA != "" {
		certificates, err := os.ReadFile(l.CA)
		if d.tls.RootCAs = x509.NewCertPool(); !d.tls.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, cmp.Or(err, fmt.Errorf("%s has no certificate in PEM", l.CA))
		}
	}
	return d, nil
}

func (d *directory) close() {
	for range ldapConnections {
		if conn := <-d.connections; conn != nil {
			_ = conn.Close()
		}
	}
}

// dial never leaves a connection in clear.
func (d *directory) dial() (*ldap.Conn, error) {
	conn, err := ldap.DialURL(d.URL, ldap.DialWithTLSConfig(d.tls), ldap.DialWithDialer(&net.Dialer{Timeout: ldapTimeout}))
	if err != nil {
		return nil, err
	}
	conn.SetTimeout(ldapTimeout)
	if _, isTLS := conn.TLSConnectionState(); !isTLS {
		if err := conn.StartTLS(d.tls); err != nil {
			_ = conn.Close()
			return nil, err
		}
	}
	return conn, nil
}

func (d *directory) bind(conn *ldap.Conn) error {
	if d.BindDN == "" {
		return conn.UnauthenticatedBind("")
	}
	return conn.Bind(d.BindDN, d.BindPassword)
}

// ask calls use with a connection that is bound as the account that searches.
func (d *directory) ask(ctx context.Context, use func(*ldap.Conn) error) (err error) {
	var conn *ldap.Conn
	select {
	case conn = <-d.connections:
		defer func() { d.connections <- conn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if conn != nil && d.bind(conn) != nil { // the server may have closed it while it was idle
		_, conn = conn.Close(), nil
	}
	if conn == nil {
		if conn, err = d.dial(); err == nil {
			err = d.bind(conn)
		}
	}
	if err == nil {
		err = use(conn)
	}
	if err != nil && !errors.As(err, new(*Refusal)) {
		return fmt.Errorf("cannot ask %s: %w", d.URL, err)
	}
	return err
}

func search(conn *ldap.Conn, base, filter, attribute string) ([]*ldap.Entry, error) {
	found, err := conn.Search(ldap.NewSearchRequest(base, ldap.ScopeWholeSubtree, ldap.NeverDerefAliases, 0, 0, false, filter, []string{attribute}, nil))
	if err != nil {
		return nil, err
	}
	return found.Entries, nil
}

// find returns an empty dn unless just one entry has the name.
func (d *directory) find(conn *ldap.Conn, name string) (dn string, groups []string, _ error) {
	users, err := search(conn, d.Base, d.userFilter(name), d.attribute())
	// A directory ignores spaces and more, but rights go by the name.
	if err != nil || len(users) != 1 || !hasName(users[0].GetEqualFoldAttributeValues(d.attribute()), name) {
		return "", nil, err
	}
	if d.GroupBase == "" {
		return users[0].DN, nil, nil
	}
	entries, err := search(conn, d.GroupBase, d.groupFilter(users[0].DN, name), "cn")
	for _, group := range entries {
		groups = append(groups, group.GetEqualFoldAttributeValue("cn"))
	}
	return users[0].DN, groups, err
}

func (d *directory) groupsOf(ctx context.Context, name string) (groups []string, err error) {
	err = d.ask(ctx, func(conn *ldap.Conn) (err error) {
		_, groups, err = d.find(conn, name)
		return err
	})
	return groups, err
}

func (d *directory) signIn(ctx context.Context, name, password string) (who identity, err error) {
	err = d.ask(ctx, func(conn *ldap.Conn) error {
		dn, groups, err := d.find(conn, name)
		if err != nil || dn == "" {
			return cmp.Or[error](err, &Refusal{Reason: "an unknown user"})
		}
		// The library refuses an empty password, which a server would take for no sign-in, and accept.
		err = conn.Bind(dn, password)
		if ldap.IsErrorAnyOf(err, ldap.LDAPResultInvalidCredentials, ldap.ErrorEmptyPassword, ldap.LDAPResultUnwillingToPerform) {
			return &Refusal{Reason: "a wrong password, or an account that is closed", User: name}
		}
		who = identity{name: name, groups: groups}
		return err
	})
	return who, err
}
