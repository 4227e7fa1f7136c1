// Package inspect decodes and describes the files that a user names on the command line.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/reports"
	"github.com/seqdav/seqdav/fs/view"
	"github.com/seqdav/seqdav/internal/stores"
)

// A target is a stored file with its decoder, or a view with none.
type target struct {
	fs.File
	decoder *codecs.Decoder
}

func newTarget(name string, f fs.File) (t target, err error) {
	if t.File = f; !f.Info().IsView() {
		t.decoder, err = codecs.NewDecoder(name, f, f.Info().Size, codecs.Layout{})
	}
	return t, err
}

func (t target) writeText(ctx context.Context, w io.Writer) error {
	if t.decoder == nil {
		return fs.WriteAll(ctx, w, t)
	}
	return t.decoder.WriteText(ctx, w)
}

func isWebURL(location string) bool {
	return strings.HasPrefix(location, "http://") || strings.HasPrefix(location, "https://")
}

// redacted returns a location that is fit to be shown.
func redacted(location string) string {
	if u, err := url.Parse(location); err == nil && isWebURL(location) {
		return u.Redacted()
	}
	return location
}

// with calls use for what a path or URL leads to. A path may name a
// stored file, a view or a finished job's folder.
func with(ctx context.Context, location string, use func(target) error) error {
	if !isWebURL(location) {
		return withPath(ctx, location, location, use)
	}
	dir, err := os.MkdirTemp("", "seqdav-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file, err := download(ctx, location, dir)
	if err != nil {
		return err
	}
	return withPath(ctx, file, redacted(location), use)
}

// A tree is a folder above some file, with its views.
type tree struct {
	*reports.Store
	stored stores.Store
}

// openTree also returns the file's name in it. The caller must close the tree.
func openTree(ctx context.Context, file, location string) (_ *tree, name string, _ error) {
	// With reports/ in the store, a report's views can be named too.
	folder, name, err := stores.Place{Root: file}.Split(catalog.Dir)
	if err != nil {
		return nil, "", err
	}
	stored, err := folder.Open(ctx)
	if err != nil {
		return nil, "", fmt.Errorf("cannot read %s: %w", location, err)
	}
	return &tree{reports.New(view.New(stored, nil, ""), nil), stored}, name, nil
}

func (t *tree) close() {
	t.Close()
	_ = t.stored.Close() // it was only read
}

func withPath(ctx context.Context, file, location string, use func(target) error) error {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	}
	tree, name, err := openTree(ctx, file, location)
	if err != nil {
		return err
	}
	defer tree.close()

	f, err := tree.Open(ctx, name)
	if errors.Is(err, fs.ErrIsDir) {
		if f, err = tree.Open(ctx, name+view.JobSuffix); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is a folder, and has no %s to show that it is a finished job's", location, view.SuccessFile)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read %s: no such file", location)
	}
	if err != nil {
		return err
	}
	defer f.Close()
	t, err := newTarget(file, f)
	if err != nil {
		return err
	}
	return use(t)
}

func download(ctx context.Context, location, dir string) (file string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return "", err
	}
	req.Header.Set("Accept-Encoding", "identity") // or a .gz could arrive decoded
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		message, _ := io.ReadAll(io.LimitReader(reply.Body, 500))
		return "", fmt.Errorf("cannot read %s: %s: %q", req.URL.Redacted(), reply.Status, strings.TrimSpace(string(message)))
	}
	f, err := os.CreateTemp(dir, "*-"+path.Base(req.URL.Path))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(f, reply.Body)
	if err = errors.Join(err, f.Close()); err != nil {
		return "", fmt.Errorf("cannot read %s: %w", req.URL.Redacted(), err)
	}
	return f.Name(), nil
}
