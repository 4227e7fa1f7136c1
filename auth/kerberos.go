package auth

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/service"
	"github.com/jcmturner/gokrb5/v8/spnego"
)

// Kerberos configures single sign-on.
type Kerberos struct {
	// Keytab has the key of HTTP/HOST, for each name that clients know the server by.
	Keytab string `yaml:"keytab"`
}

func (k *Kerberos) validate() error {
	if k != nil && k.Keytab == "" {
		return errors.New("kerberos: it needs a keytab")
	}
	return nil
}

// tickets checks the tickets that clients have for us.
type tickets struct{ settings *service.Settings }

func (k *Kerberos) open() (*tickets, error) {
	keys, err := keytab.Load(k.Keytab)
	if errors.As(err, new(*os.PathError)) {
		return nil, err
	}
	if err != nil { // whose message can hold the keys
		return nil, fmt.Errorf("%s is not a keytab", k.Keytab)
	}
	// Groups come from LDAP.
	return &tickets{service.NewSettings(keys, service.DecodePAC(false))}, nil
}

func (g *Gate) checkTicket(ctx context.Context, credentials string) (identity, error) {
	name, err := g.tickets.check(credentials)
	if err != nil {
		return identity{}, &Refusal{Reason: "Kerberos: " + err.Error()}
	}
	if g.directory == nil {
		return identity{name: name}, nil
	}
	groups, err := g.directory.groupsOf(ctx, name)
	return identity{name: name, groups: groups}, err
}

// check returns the client's name, which has its realm unless that is the server's.
func (t *tickets) check(credentials string) (name string, err error) {
	notTicket := errors.New("this is no ticket; a client that has none sends NTLM, which is not supported")
	defer func() {
		if recover() != nil { // the library trusts the lengths in a token
			err = notTicket
		}
	}()
	token, _ := base64.StdEncoding.DecodeString(credentials) // it will not be a ticket
	var wrapped spnego.SPNEGOToken
	if wrapped.Unmarshal(token) == nil && wrapped.Init {
		token = wrapped.NegTokenInit.MechTokenBytes
	}
	var request spnego.KRB5Token
	if request.Unmarshal(token) != nil || !request.IsAPReq() {
		return "", notTicket
	}
	if ok, _, err := service.VerifyAPREQ(&request.APReq, t.settings); !ok {
		return "", cmp.Or(err, notTicket)
	}
	// The KDC wrote this. The library's own answer has the realm that the client claims.
	client := request.APReq.Ticket.DecryptedEncPart
	if name = client.CName.PrincipalNameString(); client.CRealm != request.APReq.Ticket.Realm {
		name += "@" + client.CRealm
	}
	if name = strings.ToLower(name); strings.HasPrefix(name, "wellknown/") {
		return "", errors.New("an anonymous ticket")
	}
	return name, nil
}
