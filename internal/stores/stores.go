// Package stores opens a Store by its location, and joins those of a config into one tree.
package stores

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/hdfs"
	"github.com/seqdav/seqdav/fs/local"
	"github.com/seqdav/seqdav/fs/s3"
)

// A Place is where a Store is, and how to reach it.
type Place struct {
	// Root is a folder, hdfs://namenode:8020/path or s3://bucket/prefix.
	Root string       `yaml:"root"`
	HDFS hdfs.Options `yaml:"hdfs"`
	S3   s3.Options   `yaml:"s3"`
}

// IsRemote tells a URL from a folder of this machine.
func (p Place) IsRemote() bool { return strings.Contains(p.Root, "://") }

var credentials = regexp.MustCompile(`://[^/:]*:[^@]*@`)

// String returns the Root without any password that has been written into it.
func (p Place) String() string { return credentials.ReplaceAllString(p.Root, "://...@") }

func (p Place) kind() string {
	if scheme, _, isRemote := strings.Cut(p.Root, "://"); isRemote {
		return strings.ToLower(scheme)
	}
	return "local"
}

// A Store has to be closed.
type Store interface {
	fs.Store
	io.Closer
}

// Open opens the Store.
func (p Place) Open(ctx context.Context) (Store, error) {
	if !p.IsRemote() {
		return local.Open(p.Root)
	}
	u, err := p.url()
	switch {
	case err != nil:
		return nil, err
	case u.Scheme == "hdfs":
		return hdfs.Open(u, p.HDFS)
	}
	return s3.Open(ctx, u, p.S3)
}

// Reach returns what keeps a Store from being used. It costs little, however much the Store holds.
func Reach(ctx context.Context, s Store) error {
	if folder, isLocal := s.(*local.Store); isLocal {
		return folder.Reach()
	}
	if _, err := s.Stat(ctx, "."); err != nil {
		return err
	}
	// S3 is not asked about its root, which always exists.
	if _, err := s.Stat(ctx, fs.ReservedPrefix+"absent"); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// url takes the path as it is written, as Hadoop's and Amazon's own tools do.
func (p Place) url() (*url.URL, error) {
	scheme, rest, _ := strings.Cut(p.Root, "://")
	host, name, _ := strings.Cut(rest, "/")
	u, err := url.Parse(scheme + "://" + host)
	if err != nil || u.Scheme != "hdfs" && u.Scheme != "s3" {
		return nil, errors.New("a location is a folder, hdfs://namenode:8020/path or s3://bucket/prefix")
	}
	if _, has := u.User.Password(); has {
		return nil, errors.New("a location takes no password: credentials come from the environment or a file")
	}
	u.Path = path.Join("/", name)
	return u, nil
}

// Split takes a Place that is a file, and returns a folder above it and the name
// from there. That is the folder that holds top, if top is on the way, and otherwise its own.
func (p Place) Split(top string) (folder Place, name string, err error) {
	var prefix, whole string
	if p.IsRemote() {
		u, err := p.url()
		if err != nil {
			return p, "", err
		}
		whole, u.Path = u.Path, ""
		prefix = u.Scheme + "://" + strings.TrimPrefix(strings.TrimPrefix(u.String(), u.Scheme+":"), "//")
	} else {
		// A link at the end is left for the caller, who may mean to change the file.
		dir, last := filepath.Split(p.Root)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			p.Root = filepath.Join(resolved, last)
		}
		if whole, err = filepath.Abs(p.Root); err != nil {
			return p, "", fmt.Errorf("cannot find %s: %w", p.Root, err)
		}
		whole = filepath.ToSlash(whole)
	}
	at := strings.LastIndex(whole, "/"+top+"/")
	if at < 0 {
		at = strings.LastIndex(whole, "/")
	}
	p.Root = prefix + whole[:at+1]
	return p, path.Clean(whole[at+1:]), nil
}
