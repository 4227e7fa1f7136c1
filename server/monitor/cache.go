package monitor

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seqdav/seqdav/fs/cache"
)

// WatchCache adds the metrics of the one cache that a process has.
func WatchCache(c *cache.Cache) {
	promauto.NewCounterFunc(prometheus.CounterOpts{Name: "seqdav_cache_hits_total", Help: "Chunks that a reader found in the cache."},
		func() float64 { return float64(c.Usage().Hits) })
	promauto.NewCounterFunc(prometheus.CounterOpts{Name: "seqdav_cache_misses_total", Help: "Chunks that had to come from a store."},
		func() float64 { return float64(c.Usage().Misses) })
	promauto.NewGaugeFunc(prometheus.GaugeOpts{Name: "seqdav_cache_bytes", Help: "What the chunks take on the disk."},
		func() float64 { return float64(c.Usage().Bytes) })
}
