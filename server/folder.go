package server

import (
	"context"
	"html/template"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/pieces"
)

// list returns the entries of a folder that the caller may know of.
func (s *Server) list(ctx context.Context, dir string) ([]fs.Info, error) {
	entries, err := s.Tree.List(ctx, dir)
	caller := auth.CallerOf(ctx)
	seesAll := mayRead(caller, dir, fs.Info{IsDir: true}) && !strings.HasSuffix(dir, pieces.Suffix)
	return slices.DeleteFunc(entries, func(entry fs.Info) bool {
		return dir == "." && entry.Name == fs.OwnDir || !seesAll && !maySee(caller, path.Join(dir, entry.Name), entry, auth.Write)
	}), err
}

var folderPage = template.Must(template.New("").Funcs(template.FuncMap{
	"href": func(dir string, entry fs.Info) string { return href(path.Join(dir, entry.Name), entry.IsDir) },
}).Parse(`<!doctype html>
<meta charset="utf-8">
<title>{{.Title}}</title>
<h1>{{.Title}}</h1>
<table>
{{range .Entries}}<tr><td><a href="{{href $.Dir .}}">{{.Name}}{{if .IsDir}}/{{end}}</a><td align="right">{{if not .IsDir}}{{.Size}}{{end}}<td>{{.ModTime.UTC.Format "2006-01-02 15:04:05"}}<td>{{with .Damage}}{{.}}{{end}}
{{end}}</table>
`))

func (s *Server) getFolder(w http.ResponseWriter, r *http.Request, dir string) error {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	if r.Method == http.MethodHead {
		return nil
	}
	entries, err := s.list(r.Context(), dir)
	if err != nil {
		return err
	}
	_ = folderPage.Execute(w, struct { // fails only if the client has gone
		Title, Dir string
		Entries    []fs.Info
	}{path.Join("/", dir), dir, entries})
	return nil
}
