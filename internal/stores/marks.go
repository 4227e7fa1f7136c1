package stores

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/local"
)

const (
	marksFile   = "marks.json"
	marksFormat = 1
)

// marks is what the state folder remembers: the paths of the mounts that have been marked.
type marks struct {
	Format int      `json:"format"`
	Paths  []string `json:"paths"`
}

func loadMarks(stateDir string) (marks, error) {
	m := marks{Format: marksFormat}
	data, err := os.ReadFile(filepath.Join(stateDir, marksFile))
	if errors.Is(err, os.ErrNotExist) {
		return m, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &m)
	}
	if m.Format > marksFormat {
		err = fmt.Errorf("it has format %d, which needs a newer seqdav", m.Format)
	}
	if err != nil {
		return m, fmt.Errorf("cannot read %s in the state folder: %w", marksFile, err)
	}
	return m, nil
}

// Guard makes each store that the state folder knows to be marked unavailable while it lacks its mark.
func (t *Tree) Guard(stateDir string) error {
	remembered, err := loadMarks(stateDir)
	for i, g := range t.guards {
		g.expectsMark.Store(slices.Contains(remembered.Paths, t.mounts[i].Path))
	}
	return err
}

// Unguard takes the stores as they are.
func (t *Tree) Unguard() {
	for _, g := range t.guards {
		g.expectsMark.Store(false)
	}
}

// Mark marks the stores that are not guarded yet, and guards them. It leaves out those that may not be written to.
func (t *Tree) Mark(ctx context.Context, stateDir string) error {
	remembered, failures := loadMarks(stateDir)
	if failures != nil {
		return failures
	}
	known := len(remembered.Paths)
	for i, g := range t.guards {
		if g.expectsMark.Load() || t.mounts[i].ReadOnly {
			continue
		}
		_, err := g.Stat(ctx, markFile)
		if fs.Absent(err) {
			err = fs.WriteFile(ctx, g, markFile, nil)
		}
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			failures = errors.Join(failures, fmt.Errorf("cannot mark %s: %w", g.place, err))
		}
		if g.expectsMark.Store(err == nil); err == nil && !slices.Contains(remembered.Paths, t.mounts[i].Path) {
			remembered.Paths = append(remembered.Paths, t.mounts[i].Path)
		}
	}
	if len(remembered.Paths) == known {
		return failures
	}
	folder, err := local.Make(stateDir)
	if err != nil {
		return err
	}
	defer folder.Close()
	data, _ := json.Marshal(remembered) // strings always can be
	return errors.Join(failures, fs.WriteFile(ctx, folder, marksFile, data))
}
