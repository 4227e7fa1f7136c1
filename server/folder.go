package server

import (
	"html/template"
	"net/http"
	"path"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/server/web"
)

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

// getFolder gives a browser the page, and any other client a plain list of links.
func (s *Server) getFolder(w http.ResponseWriter, r *http.Request, dir string) error {
	w.Header().Set("Vary", "Accept, User-Agent")
	if web.IsWanted(r) {
		web.WritePage(w)
		return nil
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	if r.Method == http.MethodHead {
		return nil
	}
	entries, err := s.List(r.Context(), dir)
	if err != nil {
		return err
	}
	_ = folderPage.Execute(w, struct { // fails only if the client has gone
		Title, Dir string
		Entries    []fs.Info
	}{path.Join("/", dir), dir, entries})
	return nil
}
