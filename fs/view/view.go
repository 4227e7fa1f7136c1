// Package view is a layer that adds text views to a Store:
//
//  1. A stored name is served as it is.
//  2. Otherwise NAME is the decoded NAME.seq, or else NAME plus a codec's suffix.
//  3. Otherwise DIR.txt is the parts of the finished job in DIR, decoded and joined.
//
// A view's size is exact, which can mean waiting for its file to be indexed.
package view

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/rules"
)

var suffixes = codecs.Suffixes()

const textsInMemory = 100_000

// Store implements fs.Store. Only reading knows of views: a change to a view's
// name is made to the store, where nothing has that name.
type Store struct {
	fs.Store
	Rules   rules.List
	texts   *fs.Memo[*text]
	indexes indexFolder
	copies  *copies // nil if it keeps none
}

// New adds views to stored. It keeps indexes in cacheDir, which may be deleted
// at any time, or only in memory if that is empty. The caller must close it.
func New(stored fs.Store, list rules.List, cacheDir string) *Store {
	return &Store{Store: stored, Rules: list, texts: fs.NewMemo[*text](textsInMemory), indexes: indexFolder(cacheDir)}
}

// Close stops the indexing that goes on in the background.
func (s *Store) Close() { s.texts.Stop() }

// Settings returns what the rules say of a stored file and its view.
func Settings(list rules.List, stored string) rules.Settings {
	if len(list) == 0 {
		return rules.Settings{}
	}
	name, _ := TextName(stored)
	return list.For(stored, name)
}

// RecordLayout returns how to read the records of a stored file, for a reader
// that wants the rows and not what a view adds to them.
func RecordLayout(list rules.List, stored string) codecs.Layout {
	layout := Settings(list, stored).Layout
	layout.CRLF = false
	return layout
}

func (s *Store) settings(origin string, isDir bool) rules.Settings {
	if isDir {
		return s.Rules.For(origin, origin+JobSuffix)
	}
	return Settings(s.Rules, origin)
}

// TextName returns the name under which a stored file's text is served. Of the
// files that have the same one, that with the lowest rank is served.
func TextName(stored string) (name string, rank int) {
	for i, suffix := range suffixes {
		if name, ok := strings.CutSuffix(stored, suffix); ok && isFileName(name) {
			return name, 1 + i
		}
	}
	return stored, 0
}

// StoredNames returns the names under which the text called name may be stored, indexed by rank.
func StoredNames(name string) []string {
	names := []string{name}
	for _, suffix := range suffixes {
		names = append(names, name+suffix)
	}
	return names
}

func isFileName(name string) bool {
	_, last := path.Split(name)
	return last != "" && last != "." && last != ".."
}

// Stat implements fs.Store.
func (s *Store) Stat(ctx context.Context, name string) (fs.Info, error) {
	info, absent := s.Store.Stat(ctx, name)
	if !errors.Is(absent, fs.ErrNotExist) {
		return info, absent
	}
	origin, info, err := s.findOrigin(ctx, name)
	switch {
	case err != nil:
		return fs.Info{}, err
	case origin == "":
		return fs.Info{}, absent
	}
	return s.describe(ctx, origin, info)
}

// Open implements fs.Store. It fails for a damaged view.
func (s *Store) Open(ctx context.Context, name string) (fs.File, error) {
	f, absent := s.Store.Open(ctx, name)
	if !errors.Is(absent, fs.ErrNotExist) {
		return f, absent
	}
	// The usual case is tried without a look first, which is a round trip to a remote store.
	if settings := Settings(s.Rules, name+codecs.SeqSuffix); !settings.NoViews {
		if f, err := s.open(ctx, name+codecs.SeqSuffix, settings); !fs.Absent(err) && !errors.Is(err, fs.ErrIsDir) {
			return f, err
		}
	}
	origin, info, err := s.findOrigin(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case origin == "":
		return nil, absent
	case !info.IsDir:
		return s.open(ctx, origin, Settings(s.Rules, origin))
	}
	if f, err = s.joinJob(ctx, origin, info); err != nil {
		return nil, err
	}
	return f, f.Info().Damage
}

// findOrigin returns what the view called name is made from, or "" if there is no such view.
func (s *Store) findOrigin(ctx context.Context, name string) (string, fs.Info, error) {
	for _, suffix := range suffixes {
		if Settings(s.Rules, name+suffix).NoViews {
			continue
		}
		info, err := s.Store.Stat(ctx, name+suffix)
		if err == nil && !info.IsDir || err != nil && !fs.Absent(err) {
			return name + suffix, info, err
		}
	}
	dir, ok := strings.CutSuffix(name, JobSuffix)
	if !ok || !isFileName(dir) || s.settings(dir, true).NoViews {
		return "", fs.Info{}, nil
	}
	if finished, err := s.isFinishedJob(ctx, dir); !finished {
		return "", fs.Info{}, err
	}
	info, err := s.Store.Stat(ctx, dir)
	return dir, info, err
}

// describe returns the Info of the view of a stored file or job folder.
func (s *Store) describe(ctx context.Context, origin string, stored fs.Info) (fs.Info, error) {
	if stored.IsDir {
		job, err := s.joinJob(ctx, origin, stored)
		if err != nil {
			return fs.Info{}, err
		}
		return job.Info(), nil
	}
	settings := Settings(s.Rules, origin)
	t, err := s.text(ctx, origin, stored, settings.Layout, toSize)
	if err != nil {
		return fs.Info{}, err
	}
	return t.info(settings), nil
}

// withPreamble describes a view that has preamble put before it.
func withPreamble(info fs.Info, preamble string) fs.Info {
	if preamble != "" && info.Damage == nil {
		info.Preamble, info.Version = int64(len(preamble)), fs.Digest(info.Version, preamble)
		info.Size += info.Preamble
	}
	return info
}
