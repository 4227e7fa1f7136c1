// Package demo is a small ad-reporting pipeline: its config, and a client that uploads its logs.
package demo

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/seqdav/seqdav/internal/adlog"
)

//go:embed seqdav.yaml
var config string

// User is who Upload signs in as.
const User = "demo"

// Day is the day of logs that Upload sends.
var Day = adlog.Day{Start: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), Rows: 200_000}

// Prepare makes the demo's share and config file in the state folder, and returns the file's path.
func Prepare(state string) (string, error) {
	file := filepath.Join(state, "demo", "seqdav.yaml")
	if err := os.MkdirAll(filepath.Join(state, "demo", "data"), 0o700); err != nil {
		return "", err
	}
	return file, os.WriteFile(file, []byte(strings.Replace(config, "COLUMNS", adlog.Columns, 1)), 0o600)
}

// Upload sends the customer table and the logs to the server at baseURL, as any WebDAV client would.
func Upload(ctx context.Context, baseURL, password string, progress func(done, total int)) error {
	c := &client{baseURL: baseURL, password: password, made: map[string]bool{".": true}, http: http.Client{Transport: &http.Transport{}}}
	defer c.http.CloseIdleConnections()
	customers := []byte("customer_id\tname\n")
	for id := 1; id <= adlog.Customers; id++ {
		customers = fmt.Appendf(customers, "%d\tCustomer %02[1]d\n", id)
	}
	if err := c.put(ctx, "customers.tsv", customers); err != nil {
		return err
	}
	done := 0
	for name, text := range Day.Logs() {
		if err := c.put(ctx, name, text); err != nil {
			return err
		}
		done++
		progress(done, adlog.Files)
	}
	return nil
}

type client struct {
	http              http.Client
	baseURL, password string
	made              map[string]bool // folders
}

func (c *client) put(ctx context.Context, name string, text []byte) error {
	if err := c.makeFolder(ctx, path.Dir(name)); err != nil {
		return err
	}
	return c.send(ctx, http.MethodPut, name, text)
}

func (c *client) makeFolder(ctx context.Context, dir string) error {
	if c.made[dir] {
		return nil
	}
	c.made[dir] = true
	if err := c.makeFolder(ctx, path.Dir(dir)); err != nil {
		return err
	}
	return c.send(ctx, "MKCOL", dir, nil)
}

func (c *client) send(ctx context.Context, method, name string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, method, c.baseURL+"/"+name, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.SetBasicAuth(User, c.password)
	reply, err := c.http.Do(req)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	message, err := io.ReadAll(reply.Body)
	if exists := method == "MKCOL" && reply.StatusCode == http.StatusMethodNotAllowed; reply.StatusCode >= 300 && !exists {
		return fmt.Errorf("%s %s: %s: %s", method, name, reply.Status, message)
	}
	return err
}
