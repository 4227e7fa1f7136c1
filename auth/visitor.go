package auth

import (
	"context"
	"net/http"
	"net/netip"
)

// A Visitor is what a Gate has learnt of a request, for a handler further out that logs it.
type Visitor struct {
	Name    string // empty unless they have signed in
	Address netip.Addr
}

type visitorKey struct{}

// WithVisitor returns a context whose sign-in fills v in.
func WithVisitor(ctx context.Context, v *Visitor) context.Context {
	return context.WithValue(ctx, visitorKey{}, v)
}

func (g *Gate) noteVisitor(r *http.Request, caller *Caller) {
	if v, ok := r.Context().Value(visitorKey{}).(*Visitor); ok {
		if v.Address = g.Origin(r).Address; caller != nil {
			v.Name = caller.Name
		}
	}
}
