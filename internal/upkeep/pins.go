package upkeep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/seqdav/seqdav/fs"
)

const (
	pinsFile   = "pins.json"
	pinsFormat = 1
)

type pinList struct {
	Format   int      `json:"format"`
	Patterns []string `json:"patterns"`
}

// Pins returns the patterns that have been pinned by command.
func (k *Keeper) Pins() ([]string, error) {
	data, err := os.ReadFile(filepath.Join(k.StateDir, pinsFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var stored pinList
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if stored.Format > pinsFormat {
		err = fmt.Errorf("it has format %d, which needs a newer seqdav", stored.Format)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s in the state folder: %w", pinsFile, err)
	}
	return stored.Patterns, nil
}

// SetPinned adds patterns to the pins, or takes them away.
func (k *Keeper) SetPinned(ctx context.Context, patterns []string, pinned bool) error {
	pins, err := k.Pins()
	if err != nil {
		return err
	}
	for _, pattern := range patterns {
		switch at := slices.Index(pins, pattern); {
		case !doublestar.ValidatePattern(pattern):
			return fmt.Errorf("%q is not a valid pattern", pattern)
		case pinned && at < 0:
			pins = append(pins, pattern)
		case !pinned && at < 0:
			return fmt.Errorf("%s is not pinned by command; these are: %q", pattern, pins)
		case !pinned:
			pins = slices.Delete(pins, at, at+1)
		}
	}
	data, _ := json.Marshal(pinList{pinsFormat, pins}) // strings always can be
	return k.withState(func(folder fs.Store) error { return fs.WriteFile(ctx, folder, pinsFile, data) })
}
