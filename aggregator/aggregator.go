// Package aggregator keeps datasets fresh. It joins the parts, each of which hands the next a value:
//
//	config ─ spec ─┐
//	logs ─ ingest ─┼─ plan ─ engine ─ publish
//	catalog ───────┘
//
// It remembers nothing between runs but what is in the store and the cache.
package aggregator

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/ingest"
	"github.com/seqdav/seqdav/aggregator/query"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
)

// An Aggregator builds the datasets of one Spec.
type Aggregator struct {
	spec     *spec.Spec
	store    fs.Store
	catalog  *catalog.Catalog
	cacheDir string
	engines  Engines
}

// New returns an Aggregator over a Store that has no views.
func New(config spec.Config, stored fs.Store, cacheDir string, engines Engines) (*Aggregator, error) {
	compiled, err := spec.Compile(config)
	if err != nil {
		return nil, err
	}
	return &Aggregator{compiled, stored, catalog.New(stored, filepath.Join(cacheDir, "partitions")), cacheDir, engines}, nil
}

// Spec returns what it builds.
func (a *Aggregator) Spec() *spec.Spec { return a.spec }

// Catalog returns what knows the revisions. To share it spares reading them again.
func (a *Aggregator) Catalog() *catalog.Catalog { return a.catalog }

// Uploads returns what tells a server how a write changes a log.
func (a *Aggregator) Uploads() ingest.Uploads {
	return ingest.Uploads{Spec: a.spec, Store: a.store, Catalog: a.catalog}
}

// open returns a workspace, which the caller must close.
func (a *Aggregator) open() *workspace {
	env := ingest.Env{Store: a.store, Catalog: a.catalog, Cache: columns.Open(a.store, a.cacheDir), Rules: a.spec.Rules, Cores: a.spec.Cores, Now: time.Now()}
	return &workspace{Env: env, spec: a.spec, engines: a.engines, clusters: map[spec.Address]Cluster{}}
}

// CheckOptions returns what Run would refuse.
func (a *Aggregator) CheckOptions(opts Options) error {
	_, err := scopeOf(a.spec, opts)
	return err
}

// Run refreshes datasets, after waiting for any other run on the same store.
// It does all that it can, and the error joins all that went wrong.
func (a *Aggregator) Run(ctx context.Context, opts Options) (Result, error) {
	scope, err := scopeOf(a.spec, opts)
	if err != nil {
		return Result{}, err
	}
	if !opts.DryRun {
		return a.refresh(ctx, scope, nil)
	}
	w := a.open()
	defer w.close()
	return preview(ctx, w, scope)
}

func (a *Aggregator) refresh(ctx context.Context, scope scope, amend amendment) (result Result, err error) {
	err = a.withLock(ctx, func(ctx context.Context) (err error) {
		w := a.open()
		defer w.close()
		result, err = refresh(ctx, w, scope, amend)
		return err
	})
	return result, err
}

// Check reports mistakes in the datasets' SQL. It reads no log.
func (a *Aggregator) Check(ctx context.Context) error {
	w := a.open()
	defer w.close()
	all, _ := a.spec.Select(nil) // it fails only for a name
	_, err := define(ctx, w, all)
	return err
}

// Reach returns what keeps any dataset's cluster from working on the store.
func (a *Aggregator) Reach(ctx context.Context) (failures error) {
	w := a.open()
	defer w.close()
	for _, d := range a.spec.Datasets {
		if d.Engine.IsRemote() && w.clusters[d.Engine] == nil {
			cluster, err := w.cluster(d.Engine)
			if err == nil {
				err = cluster.Reach(ctx)
			}
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// Query runs ad hoc SQL.
func (a *Aggregator) Query(ctx context.Context, r query.Request, out engine.Sink) error {
	w := a.open()
	defer w.close()
	return query.Run(ctx, query.Env{Env: w.Env, Spec: a.spec, Sandbox: a.engines.Embedded.Sandbox(w.Cache, w.limits())}, r, out)
}

// withLock calls work when no other aggregator is at work on the store.
func (a *Aggregator) withLock(ctx context.Context, work func(held context.Context) error) error {
	if err := fs.MkdirAll(ctx, a.store, catalog.Dir); err != nil {
		return err
	}
	notice := time.AfterFunc(2*time.Second, func() { slog.Info("waiting for another run on this store to end") })
	held, unlock, err := a.store.Lock(ctx, catalog.Dir)
	if notice.Stop(); err != nil {
		return err
	}
	defer unlock()
	return work(held)
}
