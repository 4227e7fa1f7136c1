package stores

import (
	"context"
	"errors"
	"fmt"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/cache"
	"github.com/seqdav/seqdav/fs/local"
	"github.com/seqdav/seqdav/fs/mount"
	"github.com/seqdav/seqdav/server/monitor"
)

// A Mount puts a Place at a folder of the share.
type Mount struct {
	Path     string `yaml:"path"`
	Place    `yaml:",inline"`
	ReadOnly bool `yaml:"read_only"`
}

// A Tree is all that is stored in a share.
type Tree struct {
	fs.Store
	mounts []Mount
	guards []*guard // for each of them
}

// Join opens mounts, and puts any that are remote behind chunks unless that is nil. The caller must close the Tree.
func Join(ctx context.Context, mounts []Mount, chunks *cache.Cache) (*Tree, error) {
	t := &Tree{mounts: mounts}
	var joined []mount.Mount
	for _, m := range mounts {
		opened, err := m.Open(ctx)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("cannot open %s: %w", m.Place, err), t.Close())
		}
		g := newGuard(m.Place, opened)
		t.guards, t.Store = append(t.guards, g), monitor.TimeStore(m.kind(), g)
		if m.IsRemote() && chunks != nil {
			t.Store = chunks.Wrap(t.Store)
		}
		joined = append(joined, mount.Mount{Path: m.Path, Store: t.Store, ReadOnly: m.ReadOnly})
	}
	if len(joined) > 1 || joined[0].Path != "." || joined[0].ReadOnly {
		t.Store = mount.New(joined)
	}
	return t, nil
}

// Sweep removes what crashes have left in local folders. Remote stores do that as they list.
func (t *Tree) Sweep(ctx context.Context) (err error) {
	for i, g := range t.guards {
		s, _ := g.toWrite(ctx) // Reach says why there is none
		if folder, isLocal := s.(*local.Store); isLocal && !t.mounts[i].ReadOnly {
			err = errors.Join(err, folder.Sweep(ctx))
		}
	}
	return err
}

// Reach returns what keeps any store from being used.
func (t *Tree) Reach(ctx context.Context) (failures error) {
	for i, g := range t.guards {
		s, err := g.toWrite(ctx)
		if err == nil {
			err = Reach(ctx, s)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", t.mounts[i].Place, err))
		}
	}
	return failures
}

// Close closes each Store.
func (t *Tree) Close() (err error) {
	for _, g := range t.guards {
		err = errors.Join(err, g.Close())
	}
	return err
}
