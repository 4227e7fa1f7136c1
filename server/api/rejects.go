package api

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/server"
)

// A rejectsTable lists the bad rows of one log.
type rejectsTable struct {
	Source   string    `json:"source"`
	Log      string    `json:"log"`
	Path     string    `json:"path"`
	Modified time.Time `json:"modified"`
}

func (a *api) listRejects(w http.ResponseWriter, r *http.Request) error {
	caller, tables := auth.CallerOf(r.Context()), []rejectsTable{}
	isShut := func(dir string) bool { return !caller.MayReach(auth.Read, dir) }
	err := fs.Walk(r.Context(), a.share.Stored, catalog.RejectsDir+"/**", isShut, func(file fs.Info) error {
		if log, ok := catalog.QuotedLog(file.Name); ok && server.MayReadFile(caller, file.Name) {
			source, _, _ := strings.Cut(strings.TrimPrefix(file.Name, catalog.RejectsDir+"/"), "/")
			tables = append(tables, rejectsTable{source, log, file.Name, file.ModTime.UTC()})
		}
		return nil
	})
	if err != nil {
		return err
	}
	slices.SortStableFunc(tables, func(a, b rejectsTable) int { return b.Modified.Compare(a.Modified) })
	wanted, err := window(r, tables)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, struct {
		Total  int            `json:"total"`
		Tables []rejectsTable `json:"tables"`
	}{len(tables), wanted})
}
