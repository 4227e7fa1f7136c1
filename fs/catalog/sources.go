package catalog

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/seqdav/seqdav/fs"
)

const (
	// RetractedDir holds NUMBER.json for each Retraction, and the log itself under NUMBER/.
	RetractedDir = Dir + "/_retracted"
	// SourcesDir holds SOURCE.json, which has its columns, and SOURCE/, which has its ledger and segments.
	SourcesDir = Dir + "/_sources"
)

// QuotedLog returns the log that a retracted file was, or that a table of bad rows quotes.
func QuotedLog(name string) (log string, ok bool) {
	if !fs.Within(name, RetractedDir) && !fs.Within(name, RejectsDir) {
		return "", false
	}
	elements := strings.SplitN(name, "/", 4) // the third is a number, or a source
	if len(elements) < 4 {
		return "", false
	}
	if fs.Within(name, RejectsDir) {
		return strings.TrimSuffix(elements[3], ".tsv"), true
	}
	return elements[3], true
}

// HoldsRows reports whether a name is in the folders that have the rows of any number of logs and lookups.
func HoldsRows(name string) bool {
	return fs.Within(name, SourcesDir) || fs.Within(name, definitionsDir)
}

// MayQuoteLogs reports whether files of either kind can be in a folder.
func MayQuoteLogs(dir string) bool {
	return fs.Within(Dir, dir) || fs.Within(dir, RetractedDir) || fs.Within(dir, RejectsDir) || HoldsRows(dir)
}

// A Retraction records that a log was taken out of its source.
type Retraction struct {
	Format int       `json:"format"`
	Number int       `json:"number"`
	Name   string    `json:"name"`
	Made   time.Time `json:"made"`
	Marks  []Mark    `json:"marks"`
	// Logs are its numbers in the ledger of each source.
	Logs map[string][]int64 `json:"logs,omitempty"`
	// Accepted is set if the file of that Name took its place.
	Accepted bool `json:"accepted,omitempty"`
}

// A Mark is the hash of a log's first row in a period that holds Time.
type Mark struct {
	Time     time.Time `json:"time"`
	FirstRow uint64    `json:"first_row,string"`
}

// Retractions returns all that have been made, oldest first.
func (c *Catalog) Retractions(ctx context.Context) (all []*Retraction, err error) {
	entries, err := c.store.List(ctx, RetractedDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		if path.Ext(entries[i].Name) == ".json" {
			var r *Retraction
			r, err = readJSON[Retraction](ctx, c.store, path.Join(RetractedDir, entries[i].Name))
			all = append(all, r)
		}
	}
	return all, err
}

// Retract records r, and then moves the log's stored files aside, to the folder
// that it returns. The caller must hold the lock on Dir.
func (c *Catalog) Retract(ctx context.Context, r *Retraction, stored []string) (dir string, err error) {
	r.Format, r.Made = Format, time.Now().UTC()
	dir = fmt.Sprintf("%s/%06d", RetractedDir, r.Number)
	err = writeJSON(ctx, c.store, dir+".json", *r)
	for _, name := range stored {
		if err == nil {
			err = fs.MkdirAll(ctx, c.store, path.Join(dir, path.Dir(name)))
		}
		if err == nil {
			err = c.store.Rename(ctx, name, path.Join(dir, name))
		}
	}
	return dir, err
}

// SourceColumns are the columns that a source was last read with.
type SourceColumns struct {
	Format int      `json:"format"`
	Names  []string `json:"names"`
	// Added are those of them that came later, and that old logs therefore lack.
	Added []string `json:"added"`
}

// SourceColumns returns the zero value for a source that has not been read.
func (c *Catalog) SourceColumns(ctx context.Context, source string) (SourceColumns, error) {
	columns, err := readJSON[SourceColumns](ctx, c.store, path.Join(SourcesDir, source+".json"))
	if errors.Is(err, fs.ErrNotExist) {
		return SourceColumns{}, nil
	}
	if err != nil {
		return SourceColumns{}, err
	}
	return *columns, nil
}

// SetSourceColumns needs the lock on Dir.
func (c *Catalog) SetSourceColumns(ctx context.Context, source string, columns SourceColumns) error {
	columns.Format = Format
	return writeJSON(ctx, c.store, path.Join(SourcesDir, source+".json"), columns)
}
