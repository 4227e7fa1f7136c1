// Package web holds the page that a browser gets for a folder. The page is the same
// for everyone: its scripts ask the API and the share for all that it shows.
package web

import (
	"crypto/rand"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"path"
	"strings"

	"github.com/seqdav/seqdav/fs"
)

// Prefix begins the path of each of the page's files.
const Prefix = "/" + fs.OwnDir + "/page/"

//go:embed page.html static
var files embed.FS

var page = template.Must(template.ParseFS(files, "page.html"))

// folder is where the files are served. Its name changes with them, so a browser can keep them.
var folder = func() string {
	var contents []string
	entries, _ := files.ReadDir("static") // what is embedded can be read
	for _, entry := range entries {
		content, _ := files.ReadFile("static/" + entry.Name())
		contents = append(contents, entry.Name(), string(content))
	}
	return Prefix + fs.Digest(contents...) + "/"
}()

// types are not left to package mime, which on Windows believes the registry.
var types = map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}

// policy allows scripts and styles by a nonce, since 'self' would include what users have uploaded.
const policy = "default-src 'none'; script-src 'nonce-%[1]s'; style-src 'nonce-%[1]s'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// IsWanted reports whether a request is a browser's. Java asks for HTML too, and Office calls itself Mozilla.
func IsWanted(r *http.Request) bool {
	return strings.Contains(r.Header.Get("Accept"), "text/html") && strings.HasPrefix(r.UserAgent(), "Mozilla/") && !r.URL.Query().Has("plain")
}

// WritePage answers with the page.
func WritePage(w http.ResponseWriter) {
	nonce := rand.Text()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", fmt.Sprintf(policy, nonce))
	w.Header().Set("Cache-Control", "no-store")
	_ = page.Execute(w, struct{ Folder, Nonce string }{folder, nonce}) // fails only if the client has gone
}

// ServeFile answers a request for what is under Prefix.
func ServeFile(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, folder)
	content, err := files.ReadFile("static/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", types[path.Ext(name)])
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	_, _ = w.Write(content)
}
