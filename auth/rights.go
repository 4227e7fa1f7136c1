// Package auth says who is asking, and what they may do.
//
// A name is a path in the share, as in package fs. Those of users and groups ignore letter case.
package auth

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Rights is a set of things that may be done.
type Rights uint8

// The rights. Each includes those that it makes pointless to deny.
const (
	Read Rights = 1 << iota
	Drop        // add files and grow them
	Jobs
	change
	Write = Drop | change
	Admin = Read | Write | Jobs
)

var rightNames = map[string]Rights{"read": Read, "drop": Drop, "write": Write, "jobs": Jobs, "admin": Admin}

// A Grant gives rights to users and groups. Nothing is allowed without one.
type Grant struct {
	Users  []string `yaml:"users"` // * is anyone who has signed in
	Groups []string `yaml:"groups"`
	Path   string   `yaml:"path"`
	Allow  []string `yaml:"allow"`
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func (g *Grant) isFor(user string, groups []string) bool {
	return hasName(g.Users, user) || slices.Contains(g.Users, "*") || slices.ContainsFunc(groups, func(group string) bool { return hasName(g.Groups, group) })
}

// A scope is rights to the names that match a pattern, and to all below them.
type scope struct {
	rights   Rights
	elements []string
}

func newScope(pattern string, allow []string) (s scope, _ error) {
	for _, name := range allow {
		if s.rights |= rightNames[name]; rightNames[name] == 0 {
			return s, fmt.Errorf("%q is not read, write, drop, jobs or admin", name)
		}
	}
	if clean := path.Clean(strings.Trim(pattern, "/")); clean != "." {
		s.elements = strings.Split(clean, "/")
	}
	isBad := func(element string) bool { return element == ".." || !doublestar.ValidatePattern(element) }
	if pattern == "" || len(s.elements) > 60 || slices.ContainsFunc(s.elements, isBad) {
		return s, fmt.Errorf("%q is not a path or pattern in the share, such as reports/daily or logs/**/*.log; / is all of it", pattern)
	}
	return s, nil
}

// parseAllowance takes RIGHT,RIGHT=PATTERN. Without a pattern, it is about the whole share.
func parseAllowance(text string) (scope, error) {
	rights, pattern, found := strings.Cut(text, "=")
	if !found {
		pattern = "/"
	}
	return newScope(pattern, strings.Split(rights, ","))
}

// match reports whether name is in the scope, and whether something below it may be.
func (s *scope) match(name string) (covers, leads bool) {
	// Bit i of reached is set if the first i elements of the pattern match the name so far.
	skipStars := func(reached uint64) uint64 {
		for i, element := range s.elements {
			if reached&(1<<i) != 0 && element == "**" {
				reached |= 2 << i
			}
		}
		return reached
	}
	reached, all := skipStars(1), uint64(1)<<len(s.elements)
	for part := range strings.SplitSeq(name, "/") {
		if reached&all != 0 || reached == 0 || name == "." {
			break
		}
		var next uint64
		for i, element := range s.elements {
			switch {
			case reached&(1<<i) == 0:
			case element == "**":
				next |= 1 << i
			case doublestar.MatchUnvalidated(element, part):
				next |= 2 << i
			}
		}
		reached = skipStars(next)
	}
	return reached&all != 0, reached != 0
}

// A Caller is someone who has signed in. The zero value may do nothing.
type Caller struct {
	Name   string
	scopes []scope
}

// Anyone is the Caller where there is no sign-in.
var Anyone = &Caller{scopes: []scope{{rights: Admin}}}

// May reports whether the Caller has all of rights to name, and so to all below it.
func (c *Caller) May(rights Rights, name string) bool {
	for i := 0; i < len(c.scopes) && rights != 0; i++ {
		if s := &c.scopes[i]; s.rights&rights != 0 {
			if covers, _ := s.match(name); covers {
				rights &^= s.rights
			}
		}
	}
	return rights == 0
}

// MayReach reports whether the Caller has any of rights to dir, or may have to something in it.
func (c *Caller) MayReach(rights Rights, dir string) bool {
	return slices.ContainsFunc(c.scopes, func(s scope) bool {
		_, leads := s.match(dir)
		return leads && s.rights&rights != 0
	})
}

type callerKey struct{}

// WithCaller returns a context for the Caller's request.
func WithCaller(ctx context.Context, c *Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// CallerOf returns one with no rights if ctx has none.
func CallerOf(ctx context.Context) *Caller {
	if c, ok := ctx.Value(callerKey{}).(*Caller); ok {
		return c
	}
	return new(Caller)
}
