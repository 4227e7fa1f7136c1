package check

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/internal/config"
	"github.com/seqdav/seqdav/server"
)

// renewalTime is how long before its end a certificate is warned of.
const renewalTime = 30 * 24 * time.Hour

// Server checks what a server needs beside its stores. It does not listen, since one may be running.
func (r *Report) Server(ctx context.Context, c config.Config, stateDir string) {
	r.judge("the state folder "+stateDir, tryFolder(stateDir))
	_, err := server.Resolve(c.Listen, c.LoopbackOnly())
	r.judge("the address "+c.Listen, err)
	if c.TLS != (auth.TLS{}) {
		r.judge("the certificate", r.tryCertificate(c.TLS))
	}
	r.judge("sign-in", trySignIn(ctx, c, stateDir))

	switch isClear := c.TLS == (auth.TLS{}) && len(c.Auth.Proxies) == 0; {
	case !isClear || c.Auth.Kerberos != nil:
	case !c.Auth.UsesDigest():
		r.warn("Windows cannot sign in, since it sends only Digest or Kerberos over http: set tls")
	case c.Auth.LDAP != nil:
		r.warn("the directory's users cannot sign in from Windows over http: set tls")
	}
}

// tryFolder writes in dir or, if that is yet to be made, in the nearest folder above it.
func tryFolder(dir string) error {
	f, err := os.CreateTemp(dir, fs.ReservedPrefix)
	if errors.Is(err, os.ErrNotExist) && filepath.Dir(dir) != dir {
		return tryFolder(filepath.Dir(dir))
	}
	if err != nil {
		return err
	}
	return errors.Join(f.Close(), os.Remove(f.Name()))
}

func (r *Report) tryCertificate(files auth.TLS) error {
	pair, err := tls.LoadX509KeyPair(files.Cert, files.Key)
	if err != nil {
		return err
	}
	switch end := pair.Leaf.NotAfter; {
	case time.Now().After(end):
		return fmt.Errorf("it ran out on %s: renew it", end.Format(time.DateOnly))
	case time.Until(end) < renewalTime:
		r.warn("the certificate runs out on " + end.Format(time.DateOnly) + ", and Windows will then refuse the drive")
	}
	return nil
}

func trySignIn(ctx context.Context, c config.Config, stateDir string) error {
	if err := c.ReadSecrets(); err != nil {
		return err
	}
	users := auth.OpenUsers(stateDir)
	if _, err := users.Now(); err != nil {
		return err
	}
	gate, err := auth.NewGate(c.Auth, users)
	if err != nil {
		return err
	}
	defer gate.Close()
	return gate.Reach(ctx)
}
