package aggregator

import (
	"context"
	"fmt"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/ingest"
	"github.com/seqdav/seqdav/aggregator/lookup"
	"github.com/seqdav/seqdav/aggregator/query"
	"github.com/seqdav/seqdav/aggregator/spec"
)

// Engines opens what datasets are built on. None of it starts or connects until it is used.
type Engines struct {
	Embedded Embedded
	Cluster  func(at spec.Address, cache *columns.Cache) (Cluster, error)
}

// Embedded is the engine that runs in this process.
type Embedded interface {
	Open(*columns.Cache, engine.Limits) (engine.Engine, error)
	Sandbox(*columns.Cache, engine.Limits) query.Sandbox
}

// A Cluster is an engine on other machines, which read the logs and write the store themselves.
type Cluster interface {
	engine.Engine
	ingest.Reader
	// Reach returns what keeps it from working on the store.
	Reach(ctx context.Context) error
}

// A workspace is what one command has open. It is not safe for concurrent use.
type workspace struct {
	ingest.Env
	spec     *spec.Spec
	engines  Engines
	embedded engine.Engine
	clusters map[spec.Address]Cluster
}

func (w *workspace) limits() engine.Limits {
	return engine.Limits{Memory: w.spec.Memory, Cores: w.spec.Cores, Timezone: w.spec.Zone.String()}
}

func (w *workspace) lookups() lookup.Reader {
	return lookup.Reader{Spec: w.spec, Store: w.Store, Definitions: w.Catalog.Definitions(), Cache: w.Cache}
}

func (w *workspace) engine(at spec.Address) (_ engine.Engine, err error) {
	if at.IsRemote() {
		return w.cluster(at)
	}
	if w.embedded == nil {
		w.embedded, err = w.engines.Embedded.Open(w.Cache, w.limits())
	}
	return w.embedded, err
}

func (w *workspace) cluster(at spec.Address) (Cluster, error) {
	if w.clusters[at] == nil {
		cluster, err := w.engines.Cluster(at, w.Cache)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", at, err)
		}
		w.clusters[at] = cluster
	}
	return w.clusters[at], nil
}

// close reports nothing, since all that was written is durable already.
func (w *workspace) close() {
	if w.embedded != nil {
		_ = w.embedded.Close()
	}
	for _, cluster := range w.clusters {
		_ = cluster.Close()
	}
	w.Cache.Close()
}
