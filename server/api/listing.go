package api

import (
	"cmp"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
)

type listing struct {
	MayAdd  bool   `json:"may_add"`
	Total   int    `json:"total"`
	Entries []file `json:"entries"`
}

// orders are the values of the parameter sort. Entries that tie stay in name order.
var orders = map[string]func(a, b fs.Info) int{
	"name":     fs.CompareNames,
	"size":     func(a, b fs.Info) int { return cmp.Compare(b.Size, a.Size) },
	"modified": func(a, b fs.Info) int { return b.ModTime.Compare(a.ModTime) },
}

// list leaves out a stored file whose view is listed, since that names it.
func (a *api) list(r *http.Request, dir string, info fs.Info) (*listing, error) {
	ctx, match := r.Context(), strings.ToLower(r.FormValue("match"))
	order, ok := orders[cmp.Or(r.FormValue("sort"), "name")]
	if !ok {
		return nil, refusal{errors.New("sort must be name, size or modified"), http.StatusBadRequest}
	}
	all, err := a.share.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	storedAs, hasView := map[string]string{}, map[string]bool{}
	for _, entry := range all {
		if entry.IsView() && isDecoded(path.Join(dir, entry.Name), entry) {
			storedAs[entry.Name], hasView[path.Base(entry.Origin)] = path.Base(entry.Origin), true
		}
	}
	var folders, files []*fs.Info
	for i, entry := range all {
		switch {
		case hasView[entry.Name] || !strings.Contains(strings.ToLower(cmp.Or(storedAs[entry.Name], entry.Name)), match):
		case entry.IsDir:
			folders = append(folders, &all[i])
		default:
			files = append(files, &all[i])
		}
	}
	for _, entries := range [][]*fs.Info{folders, files} {
		slices.SortFunc(entries, func(a, b *fs.Info) int { return cmp.Or(order(*a, *b), fs.CompareNames(*a, *b)) })
	}
	wanted, err := window(r, append(folders, files...))
	l := &listing{Total: len(folders) + len(files), Entries: make([]file, len(wanted))}
	l.MayAdd = !info.IsView() && !catalog.Contains(dir) && auth.CallerOf(ctx).MayReach(auth.Drop, dir)
	for i := 0; i < len(wanted) && err == nil; i++ {
		l.Entries[i], err = a.describeFile(ctx, path.Join(dir, wanted[i].Name), *wanted[i], all)
	}
	return l, err
}
