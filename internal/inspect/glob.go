package inspect

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/view"
	"github.com/seqdav/seqdav/internal/grep"
)

// WithTexts calls use with the texts that locations lead to. Each is what Cat takes, or a
// pattern. Several is false if the user can have meant only one.
func WithTexts(ctx context.Context, locations []string, use func(texts []grep.Text, several bool) error) error {
	var texts []grep.Text
	several := len(locations) > 1
	for _, location := range locations {
		if _, err := os.Stat(location); err == nil || isWebURL(location) || !strings.ContainsAny(location, "*?[{") {
			texts = append(texts, grep.Text{Name: redacted(location), Write: func(ctx context.Context, w io.Writer) error { return Cat(ctx, w, location) }})
			continue
		}
		base, pattern := doublestar.SplitPattern(filepath.ToSlash(location))
		opened, placeholder, err := openTree(ctx, base+"/_", location)
		if err != nil {
			return err
		}
		defer opened.close()
		// To list other views would be to decode each file once more, for its size.
		tree, dir := fs.Store(opened.stored), path.Dir(placeholder)
		if catalog.Contains(dir) {
			tree = opened
		}
		files, err := view.Glob(ctx, tree, path.Join(dir, pattern), nil)
		if err != nil {
			return err
		}
		if len(files) == 0 {
			return fmt.Errorf("no file matches %s", location)
		}
		for _, file := range files {
			name := strings.TrimPrefix(strings.TrimSuffix(base, "/")+"/", "./") + strings.TrimPrefix(file.Name, dir+"/")
			texts = append(texts, grep.Text{Name: name, Write: func(ctx context.Context, w io.Writer) error { return writeText(ctx, w, tree, file.Name) }})
		}
		several = true
	}
	return use(texts, several)
}

func writeText(ctx context.Context, w io.Writer, tree fs.Store, name string) error {
	f, err := tree.Open(ctx, name)
	if err != nil {
		return err
	}
	defer f.Close()
	t, err := newTarget(name, f)
	if err != nil {
		return err
	}
	return t.writeText(ctx, w)
}
