package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/seqdav/seqdav/auth"
)

// Each of these variables holds a secret or, with _FILE after it, the name of a file that does.
const (
	adminPasswordVariable = "SEQDAV_ADMIN_PASSWORD"
	ldapPasswordVariable  = "SEQDAV_LDAP_PASSWORD"
)

// ReadSecrets fills in the passwords that a server needs. It refuses any secret,
// or the config itself, that is kept in the share.
func (c *Config) ReadSecrets() (err error) {
	for _, file := range append(c.ownFiles(), &c.file) {
		if err := c.checkOutside(*file); err != nil {
			return err
		}
	}
	if l := c.Auth.LDAP; l != nil && l.BindDN != "" {
		if l.BindPassword, err = c.secret(ldapPasswordVariable, l.BindPasswordFile); l.BindPassword == "" {
			return cmp.Or(err, errors.New("ldap: bind_dn needs a password: set bind_password_file, or "+ldapPasswordVariable))
		}
	}
	c.AdminPassword, err = c.secret(adminPasswordVariable, "")
	return err
}

// secret turns to file if the environment is silent. It is empty if neither is set.
func (c *Config) secret(variable, file string) (string, error) {
	value, named := os.Getenv(variable), os.Getenv(variable+"_FILE")
	_ = os.Unsetenv(variable) // or a lookup's command would inherit it
	if value != "" && named != "" {
		return "", fmt.Errorf("set %s or %[1]s_FILE, but not both", variable)
	}
	if file = cmp.Or(named, file); value != "" || file == "" {
		return value, nil
	}
	if err := c.checkOutside(file); err != nil {
		return "", err
	}
	saved, err := os.ReadFile(file)
	if value = auth.FirstLine(saved); value == "" {
		return "", fmt.Errorf("cannot read a password: %w", cmp.Or(err, fmt.Errorf("the first line of %s is empty", file)))
	}
	return value, nil
}

func (c *Config) checkOutside(file string) error {
	for _, m := range c.AllMounts() {
		if file != "" && holds(canonical(m.Root), canonical(file)) {
			return fmt.Errorf("%s is inside the share, where a client could read or replace it: move it out", file)
		}
	}
	return nil
}
