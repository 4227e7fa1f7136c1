package server

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/pieces"
	"github.com/seqdav/seqdav/fs/reports"
	"github.com/seqdav/seqdav/fs/view"
)

// respell returns the name that a client means, since Windows sends paths as
// they were typed. An element changes its letter case if just one entry matches.
func (s *Server) respell(ctx context.Context, name string) (string, error) {
	if _, err := s.Stored.Stat(ctx, name); !errors.Is(err, fs.ErrNotExist) || name == "." {
		return name, nil // any other error shows when the name is used
	}
	dir, typed := path.Dir(name), path.Base(name)
	folder, err := s.Stored.Stat(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) && dir != "." {
		if dir, err = s.respell(ctx, dir); err != nil {
			return "", err
		}
		folder, err = s.Stored.Stat(ctx, dir)
	}
	var candidates []string
	switch {
	case fs.Absent(err) && strings.HasSuffix(dir, pieces.Suffix):
		candidates = []string{strings.ToLower(typed)}
	case err == nil && folder.IsDir:
		if candidates, err = s.spellings.find(ctx, s.Stored, dir, folder, typed); err != nil {
			return "", err
		}
	}
	if !slices.ContainsFunc(candidates, func(candidate string) bool { return candidate != typed }) {
		return path.Join(dir, typed), nil
	}
	var found []string
	for _, candidate := range candidates {
		if _, err := s.Tree.Stat(ctx, path.Join(dir, candidate)); err == nil {
			found = append(found, candidate)
		} else if !fs.Absent(err) {
			return "", err
		}
	}
	if len(found) == 1 {
		typed = found[0]
	}
	return path.Join(dir, typed), nil
}

// A spellingCache remembers the names in folders, so that each new file does not cost a listing.
type spellingCache struct {
	folders *lru.Cache[string, *folderNames]
}

func newSpellingCache() spellingCache {
	folders, _ := lru.New[string, *folderNames](256) // fails only for a size below one
	return spellingCache{folders}
}

// folderNames holds all names that a folder may have, views too, by their folded form.
type folderNames struct {
	mu      sync.Mutex
	names   map[string][]string
	modTime time.Time // of the folder when it was listed
	listed  time.Time
	cost    time.Duration
	noted   bool // we have changed the folder since
}

func fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// usable lets our own writes explain a folder's new date, but only for so long
// that listing it again takes a small share of the time. For a small folder it always does.
func (f *folderNames) usable(folder fs.Info) bool {
	age := time.Since(f.listed)
	return folder.ModTime.Equal(f.modTime) && age < 10*time.Second || f.noted && len(f.names) > 32 && age < 50*f.cost
}

func (f *folderNames) add(stored string, isDir bool) {
	served, _ := view.TextName(stored)
	if isDir {
		served = stored + view.JobSuffix
	}
	for _, name := range []string{stored, served} {
		if key := fold(name); !slices.Contains(f.names[key], name) {
			f.names[key] = append(f.names[key], name)
		}
	}
}

func (c spellingCache) find(ctx context.Context, store fs.Store, dir string, folder fs.Info, typed string) ([]string, error) {
	f, ok := c.folders.Get(dir)
	if !ok {
		f = new(folderNames)
		if earlier, ok, _ := c.folders.PeekOrAdd(dir, f); ok {
			f = earlier
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.usable(folder) {
		start := time.Now()
		entries, err := store.List(ctx, dir)
		if err != nil && !fs.Absent(err) && !errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		f.names = make(map[string][]string, len(entries))
		f.add(reports.TableName, false)
		for _, entry := range entries {
			f.add(entry.Name, entry.IsDir)
		}
		f.modTime, f.listed, f.cost, f.noted = folder.ModTime, time.Now(), time.Since(start), false
	}
	candidates := slices.Clone(f.names[fold(typed)])
	if whole, ok := strings.CutSuffix(fold(typed), pieces.Suffix); ok {
		for _, name := range f.names[whole] {
			if !slices.Contains(candidates, name+pieces.Suffix) {
				candidates = append(candidates, name+pieces.Suffix)
			}
		}
	}
	return candidates, nil
}

// note adds a name that we have just made.
func (c spellingCache) note(name string) {
	if f, ok := c.folders.Peek(path.Dir(name)); ok {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.noted = f.names != nil; f.noted {
			f.add(path.Base(name), false)
			f.add(path.Base(name), true)
		}
	}
}
