// Package config reads the config file.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/seqdav/seqdav/aggregator/spark"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/rules"
	"github.com/seqdav/seqdav/internal/logs"
	"github.com/seqdav/seqdav/internal/stores"
)

// DefaultListen is the address that is served unless another is given.
const DefaultListen = "127.0.0.1:8080"

// Config is the whole config file.
type Config struct {
	stores.Place `yaml:",inline"`
	Mounts       []stores.Mount `yaml:"mounts"`
	Archive      stores.Place   `yaml:"archive"`
	CacheSize    rules.Size     `yaml:"cache_size"`
	State        string         `yaml:"state"`
	Listen       string         `yaml:"listen"`
	TLS          auth.TLS       `yaml:"tls"`
	Auth         auth.Config    `yaml:"auth"`
	MaxUpload    rules.Size     `yaml:"max_upload"`
	Log          logs.Config    `yaml:"log"`
	// AdminPassword, if ReadSecrets finds one, is that of the first user.
	AdminPassword string `yaml:"-"`

	Spark spark.Config `yaml:"spark"`

	spec.Config `yaml:",inline"`

	file string // that it was read from, if any
}

// Default returns what holds with no config file.
func Default() Config {
	return Config{CacheSize: 10e9, Listen: DefaultListen, Log: logs.DefaultConfig(), Config: spec.DefaultConfig()}
}

// AllMounts returns the root, if there is one, and the mounts.
func (c *Config) AllMounts() []stores.Mount {
	if c.Root == "" {
		return c.Mounts
	}
	return append([]stores.Mount{{Path: ".", Place: c.Place}}, c.Mounts...)
}

// NeedsMark reports whether it would do harm to take an empty mount point for the share.
func (c *Config) NeedsMark() bool { return len(c.Datasets) > 0 || c.Archive.Root != "" }

// UsesCache reports whether there is a remote store whose reads are to be cached.
func (c *Config) UsesCache() bool {
	return c.CacheSize > 0 && slices.ContainsFunc(c.AllMounts(), func(m stores.Mount) bool { return m.IsRemote() })
}

// LoopbackOnly returns why no other address should be listened on, or nil if any may be.
func (c *Config) LoopbackOnly() error {
	if c.TLS == (auth.TLS{}) && len(c.Auth.Proxies) == 0 && c.Auth.Kerberos == nil && !c.Auth.UsesDigest() {
		return errors.New("off loopback, nobody could sign in: set tls, or name a proxy, or turn Digest on")
	}
	return nil
}

var unknownKey = regexp.MustCompile(`field (\S+) not found in type \S+`)

// Load reads and checks a config file. The paths in it are taken from its folder.
func Load(file string) (Config, error) {
	f, err := os.Open(file)
	if err != nil {
		return Config{}, fmt.Errorf("cannot read the config: %w", err)
	}
	defer f.Close()
	c := Default()
	decoder := yaml.NewDecoder(f)
	decoder.KnownFields(true)
	if err = decoder.Decode(&c); err == nil || errors.Is(err, io.EOF) {
		err = c.check()
	}
	if mistakes, ok := errors.AsType[*yaml.TypeError](err); ok {
		err = errors.New(unknownKey.ReplaceAllString(strings.Join(mistakes.Errors, "\n"), "unknown key $1"))
	}
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", file, err)
	}
	fromFile := func(path *string) {
		if *path != "" && !filepath.IsAbs(*path) && !(stores.Place{Root: *path}).IsRemote() {
			*path = filepath.Join(filepath.Dir(file), *path)
		}
	}
	for _, place := range c.places() {
		fromFile(&place.Root)
		fromFile(&place.HDFS.ConfDir)
	}
	for _, file := range c.ownFiles() {
		fromFile(file)
	}
	fromFile(&c.State)
	c.Dir, c.file = filepath.Dir(file), file
	return c, nil
}

// LoadOrDefault takes an empty file for none. Root and state, if set, override those of the file.
func LoadOrDefault(file, root, state string) (c Config, err error) {
	if c = Default(); file != "" {
		c, err = Load(file)
	}
	c.Root, c.State = cmp.Or(root, c.Root), cmp.Or(state, c.State)
	return c, err
}

func (c *Config) places() []*stores.Place {
	places := []*stores.Place{&c.Place, &c.Archive}
	for i := range c.Mounts {
		places = append(places, &c.Mounts[i].Place)
	}
	return places
}

// ownFiles returns the paths of the keys, certificates and programs that the server trusts.
func (c *Config) ownFiles() []*string {
	files := []*string{&c.TLS.Cert, &c.TLS.Key, &c.Spark.TokenFile, &c.Spark.CA, &c.Spark.Program}
	for _, place := range c.places() {
		files = append(files, &place.HDFS.Keytab)
	}
	if l := c.Auth.LDAP; l != nil {
		files = append(files, &l.CA, &l.BindPasswordFile)
	}
	if k := c.Auth.Kerberos; k != nil {
		files = append(files, &k.Keytab)
	}
	return files
}

// check also puts the mounts' paths in the form of names.
func (c *Config) check() error {
	mistakes, taken := []error{c.Validate(), c.Auth.Validate(), c.Log.Validate()}, map[string]bool{".": c.Root != ""}
	for i := range c.Mounts {
		m := &c.Mounts[i]
		name := path.Clean(strings.Trim(m.Path, "/"))
		if m.Path == "" || m.Root == "" || fs.CheckName(name) != nil || fs.Within(name, fs.OwnDir) || taken[name] {
			mistakes = append(mistakes, fmt.Errorf("mount %d: it needs a root, and a path in the share that no other has", i+1))
		}
		m.Path, taken[name] = name, true
	}
	if marked := c.Rules.Patterns(func(s rules.Settings) bool { return s.Archive }); (len(marked) > 0) != (c.Archive.Root != "") {
		mistakes = append(mistakes, errors.New("archive: {root: ...} and a rule with archive: true each need the other"))
	}
	return errors.Join(mistakes...)
}
