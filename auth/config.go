package auth

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
)

// Config is the part of the config file about sign-in and permissions.
type Config struct {
	Permissions []Grant   `yaml:"permissions"`
	LDAP        *LDAP     `yaml:"ldap"`
	Kerberos    *Kerberos `yaml:"kerberos"`
	// Digest is on unless there is LDAP, whose users cannot use it.
	Digest *bool `yaml:"digest"`
	// Domains are those that Windows may put before a local user's name.
	Domains []string `yaml:"domains"`
	// Proxies are the addresses or networks whose forwarded headers are believed.
	Proxies []string `yaml:"proxies"`
}

// UsesDigest reports whether Digest is offered.
func (c *Config) UsesDigest() bool {
	if c.Digest != nil {
		return *c.Digest
	}
	return c.LDAP == nil
}

// Validate reports every mistake that can be found without reading a file.
func (c *Config) Validate() error {
	_, scopeErr := c.scopes()
	_, proxyErr := c.proxies()
	var groupErr error
	if c.LDAP != nil && c.LDAP.GroupBase == "" && slices.ContainsFunc(c.Permissions, func(g Grant) bool { return len(g.Groups) > 0 }) {
		groupErr = errors.New("ldap: permissions name groups, so set group_base to a place where only those whom you trust can make one")
	}
	return errors.Join(scopeErr, proxyErr, groupErr, c.LDAP.validate(), c.Kerberos.validate())
}

// scopes returns that of each Grant.
func (c *Config) scopes() (scopes []scope, mistakes error) {
	for i, grant := range c.Permissions {
		s, err := newScope(grant.Path, grant.Allow)
		if len(grant.Users)+len(grant.Groups) == 0 || len(grant.Allow) == 0 {
			err = errors.New("it needs users or groups, a path, and what to allow")
		}
		if scopes = append(scopes, s); err != nil {
			mistakes = errors.Join(mistakes, fmt.Errorf("permission %d: %w", i+1, err))
		}
	}
	return scopes, mistakes
}

func (c *Config) proxies() (networks []netip.Prefix, _ error) {
	for _, proxy := range c.Proxies {
		network, err := netip.ParsePrefix(proxy)
		if address, addressErr := netip.ParseAddr(proxy); addressErr == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("proxies: %q is not an address like 10.0.0.5 or a network like 10.0.0.0/24", proxy)
		}
		networks = append(networks, network)
	}
	return networks, nil
}
