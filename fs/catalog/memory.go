package catalog

import (
	"context"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/memofile"
)

const (
	memoryFormat = "partitions 3"
	// spotChecks is about how many of a dataset's partitions each walk looks into
	// anyway. That finds damage inside a revision's folder, which no date shows.
	spotChecks = 32
)

// A memory spares a Catalog the reading of each partition. A new revision or
// status changes the date of its folder, and one listing gives many such dates.
type memory struct {
	dir      string
	datasets sync.Map // of known, by folder
}

// known is the partitions of one dataset, by folder.
type known struct{ *memofile.Map[*remembered] }

type remembered struct {
	Date      int64
	Current   *Revision
	Status    Status
	Numbers   []int
	HasStatus bool
	Manifest  string // its version
}

// datasetOf takes a dataset's folder, or one in it.
func datasetOf(dir string) string {
	elements := strings.Split(dir, "/")
	if period := slices.IndexFunc(elements, IsPeriod); period >= 0 {
		return strings.Join(elements[:period], "/")
	}
	return dir
}

func (m *memory) knownOf(dir string) known {
	dir = datasetOf(dir)
	file := ""
	if m.dir != "" {
		file = filepath.Join(m.dir, fs.Digest(dir))
	}
	k, _ := m.datasets.LoadOrStore(dir, known{memofile.New[*remembered](file, memoryFormat)})
	return k.(known)
}

// Save keeps what is known of a dataset for other processes.
func (m *memory) Save(dataset string) { m.knownOf(dataset).Save() }

// hasSettled reports whether any change to a folder from now on will give it another date.
func hasSettled(date time.Time) bool {
	tick := 100 * time.Millisecond
	if date.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return date.Unix() > 0 && time.Since(date) > tick // S3's folders have no dates
}

func (c *Catalog) recall(k known, dir string, date time.Time) *Partition {
	r, ok := k.Get(dir)
	if !ok {
		return nil
	}
	if r.Date != date.UnixNano() || rand.IntN(k.Len()+1) <= spotChecks {
		c.revisions.Add(r.Manifest, r.Current) // so that the folders are listed, but it is not read again
		return nil
	}
	return &Partition{Dir: dir, Current: r.Current, Status: r.Status, recorded: r.Status, numbers: slices.Clip(r.Numbers), hasStatus: r.HasStatus, manifest: r.Manifest}
}

// remember leaves out a partition that could change inside a revision's folder.
func (k known) remember(p *Partition, date time.Time) {
	if p.Current == nil || p.Damage != "" || p.Number() != slices.Max(p.numbers) {
		k.Delete(p.Dir)
	} else if old, ok := k.Get(p.Dir); !ok || old.Date != date.UnixNano() || old.Manifest != p.manifest {
		k.Put(p.Dir, &remembered{date.UnixNano(), p.Current, p.recorded, slices.Clone(p.numbers), p.hasStatus, p.manifest})
	}
}

// Remember notes a partition that the holder of the lock has finished changing.
func (c *Catalog) Remember(ctx context.Context, p *Partition) error {
	if p.Current == nil {
		return nil
	}
	folder, err := c.store.Stat(ctx, p.Dir)
	// No other writer can come within the tick of a clock that is finer than seconds.
	if err == nil && folder.ModTime.Nanosecond() != 0 {
		c.knownOf(p.Dir).remember(p, folder.ModTime)
	}
	return err
}
