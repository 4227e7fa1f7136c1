package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/internal/stores"
)

// StateDir returns the state folder, having checked that it, the share and the archive are apart.
// The default is one for each root, in the user's config folder.
func (c *Config) StateDir() (string, error) {
	mounts := c.AllMounts()
	if len(mounts) == 0 {
		return "", errors.New("name the folder to share: as ROOT, or as root in the config")
	}
	state := c.State
	if state == "" {
		home, err := os.UserConfigDir()
		if err != nil {
			return "", fmt.Errorf("name a state folder with --state: %w", err)
		}
		state = filepath.Join(home, "seqdav", fs.Digest(canonical(mounts[0].Root)))
	}
	state = canonical(state)
	for _, m := range mounts {
		switch root := canonical(m.Root); {
		case holds(root, state):
			return "", fmt.Errorf("the state folder %s is inside the share: name another with --state", state)
		case holds(filepath.Join(state, "cache"), root):
			return "", fmt.Errorf("the share is inside the cache of the state folder %s, which may be deleted at any time", state)
		case c.Archive.Root != "" && (holds(root, canonical(c.Archive.Root)) || holds(canonical(c.Archive.Root), root)):
			return "", fmt.Errorf("the archive overlaps %s, which is part of the share", m.Root)
		}
	}
	return state, nil
}

func holds(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// canonical makes a path absolute, and resolves the links in as much of it as exists. It leaves a URL alone.
func canonical(location string) string {
	path, err := filepath.Abs(location)
	if err != nil || (stores.Place{Root: location}).IsRemote() {
		return location
	}
	resolved, err := filepath.EvalSymlinks(path)
	switch {
	case err == nil:
		return resolved
	case filepath.Dir(path) == path:
		return path
	}
	return filepath.Join(canonical(filepath.Dir(path)), filepath.Base(path))
}
