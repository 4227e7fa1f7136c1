package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/server"
)

// listen opens the address, over TLS if the config has a certificate.
func (s *share) listen(withSignIn bool) (listener net.Listener, url string, err error) {
	c := s.config
	secure, err := c.TLS.Open()
	if err != nil {
		return nil, "", err
	}
	loopbackOnly := c.LoopbackOnly()
	if !withSignIn {
		loopbackOnly = errors.New("with --no-auth, only a loopback address such as 127.0.0.1:8080 is safe")
	}
	return server.Listen(c.Listen, secure, loopbackOnly)
}

// addFirstUser makes the user admin on the first start, and tells its password.
func (s *share) addFirstUser(out io.Writer) error {
	users, password := auth.OpenUsers(s.stateDir), cmp.Or(s.config.AdminPassword, rand.Text())
	if roster, err := users.Now(); err != nil || roster.HasStarted {
		return err
	}
	var message string
	err := users.Update(func(r *auth.Roster) error {
		if r.HasStarted = true; r.Users[auth.FirstUser] != nil {
			return nil
		}
		switch {
		case s.config.AdminPassword != "":
			message = fmt.Sprintf("Sign in as %s with the password that you have set.\n", auth.FirstUser)
		case term.IsTerminal(int(os.Stdout.Fd())):
			message = fmt.Sprintf("Sign in as %s with the password %s. It is not shown again.\n", auth.FirstUser, password)
		default:
			// Output that is no terminal's may be kept in a log. The archive takes no file that is in a folder.
			file := filepath.Join(s.stateDir, "first-start", "admin-password")
			if err := auth.WritePrivate(file, []byte(password+"\n")); err != nil {
				return err
			}
			message = fmt.Sprintf("Sign in as %s with the password in %s\n", auth.FirstUser, file)
		}
		return s.addAdmin(r, auth.FirstUser, password)
	})
	if err == nil && message != "" {
		fmt.Fprintf(out, "%sTo change it: seqdav user passwd %s --state %s\n", message, auth.FirstUser, s.stateDir)
	}
	return err
}

func (s *share) addAdmin(r *auth.Roster, name, password string) error {
	user, err := r.Add(name)
	if err != nil {
		return err
	}
	user.Allow = []string{"admin"}
	user.AddDomains(s.config.Auth.Domains)
	return user.SetPassword(name, password, s.config.Auth.UsesDigest())
}
