package auth

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// An Origin is where a request comes from.
type Origin struct {
	Address netip.Addr
	// IsPrivate is set if nobody on the way could read it.
	IsPrivate bool
}

// PeerOf returns the address at the other end of a request's connection.
func PeerOf(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // the zero address is nobody's
	return peer.Addr().Unmap().WithZone("")
}

// Origin believes forwarded headers only from the proxies in the config.
func (g *Gate) Origin(r *http.Request) Origin {
	isProxy := func(address netip.Addr) bool {
		return slices.ContainsFunc(g.proxies, func(network netip.Prefix) bool { return network.Contains(address) })
	}
	origin := Origin{Address: PeerOf(r)}
	if !isProxy(origin.Address) {
		// What another proxy on this machine has passed on may have crossed a network in clear.
		isRelayed := r.Header["X-Forwarded-For"] != nil || r.Header["Forwarded"] != nil || r.Header["Via"] != nil
		origin.IsPrivate = r.TLS != nil || origin.Address.IsLoopback() && !isRelayed
		return origin
	}
	origin.IsPrivate = !slices.ContainsFunc(listIn(r, "X-Forwarded-Proto"), func(scheme string) bool { return !strings.EqualFold(scheme, "https") })
	// Each proxy adds whom it heard from at the end. What stands before the first that is not ours, the client chose.
	for _, hop := range slices.Backward(listIn(r, "X-Forwarded-For")) {
		address, err := netip.ParseAddr(hop)
		if withPort, portErr := netip.ParseAddrPort(hop); portErr == nil { // as IIS writes it
			address, err = withPort.Addr(), nil
		}
		if err != nil || !isProxy(origin.Address) {
			break
		}
		origin.Address = address.Unmap().WithZone("")
	}
	return origin
}

func listIn(r *http.Request, header string) []string {
	return strings.FieldsFunc(strings.Join(r.Header[header], ","), func(c rune) bool { return c == ',' || c == ' ' })
}
