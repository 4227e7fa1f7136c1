package api

import (
	"context"
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/view"
	"github.com/seqdav/seqdav/server"
)

type file struct {
	Path       string    `json:"path"`
	Folder     bool      `json:"folder"`
	Modified   time.Time `json:"modified"`
	Size       int64     `json:"size"`
	StoredSize *int64    `json:"stored_size,omitempty"`
	Origin     string    `json:"origin,omitempty"`
	Damage     string    `json:"damage,omitempty"`
	MayRead    bool      `json:"may_read"`
	Format     *format   `json:"format,omitempty"`
	Listing    *listing  `json:"listing,omitempty"`
}

// A format is what is known of a file's text without reading it.
type format struct {
	Separator string `json:"separator,omitempty"`
	Header    bool   `json:"header"`
}

func (a *api) getFile(w http.ResponseWriter, r *http.Request) error {
	name, info, err := a.share.Find(r.Context(), r.FormValue("path"))
	if err != nil {
		return refusal{err, server.StatusOf(err)}
	}
	f, err := a.describeFile(r.Context(), name, info, nil)
	if err != nil {
		return err
	}
	if !info.IsDir {
		f.Format = a.formatOf(name, info)
	} else if f.Listing, err = a.list(r, name, info); err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, f)
}

// describeFile takes the entries of the file's folder, if they are at hand.
func (a *api) describeFile(ctx context.Context, name string, info fs.Info, siblings []fs.Info) (f file, err error) {
	f = file{Path: name, Folder: info.IsDir, Modified: info.ModTime.UTC(), MayRead: server.MayRead(auth.CallerOf(ctx), name, info)}
	switch {
	case info.IsDir:
		return f, nil
	case !info.IsView():
		f.StoredSize = &info.Size
	case isDecoded(name, info) || isJoined(name, info):
		f.Origin = info.Origin
		if f.StoredSize, err = a.storedSize(ctx, name, info, siblings); fs.Absent(err) {
			err = nil // it has just been removed
		}
	}
	if f.Size = info.Size; info.Damage != nil && f.MayRead {
		f.Damage = info.Damage.Error()
	}
	return f, err
}

// isDecoded reports whether a view is the text of one stored file.
func isDecoded(name string, info fs.Info) bool {
	text, _ := view.TextName(info.Origin)
	return text == name
}

// isJoined reports whether a view is all that is in a job's folder, or in that of some partitions.
func isJoined(name string, info fs.Info) bool { return info.Origin+view.JobSuffix == name }

func (a *api) storedSize(ctx context.Context, name string, info fs.Info, siblings []fs.Info) (*int64, error) {
	if isJoined(name, info) {
		size, err := a.aggregator.Catalog().JoinedSize(ctx, info.Origin)
		return &size, err
	}
	if at, found := slices.BinarySearchFunc(siblings, fs.Info{Name: path.Base(info.Origin)}, fs.CompareNames); found {
		return &siblings[at].Size, nil
	}
	stored, err := a.share.Stored.Stat(ctx, info.Origin)
	if err != nil {
		return nil, err
	}
	return &stored.Size, nil
}

func (a *api) formatOf(name string, info fs.Info) *format {
	f := &format{Header: info.Preamble > int64(len("\ufeff"))}
	switch {
	case catalog.Contains(name) && !fs.Within(name, catalog.RetractedDir):
		f.Separator, f.Header = "\t", f.Header || path.Ext(name) == ".tsv"
	case info.IsView():
		settings := a.share.Rules.For(name, info.Origin)
		f.Separator, f.Header = settings.Layout.Separator, f.Header || info.Preamble > 0 && len(settings.Header) > 0
	}
	return f
}
