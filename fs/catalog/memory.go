package catalog

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/memofile"
)

const (
	memoryFormat = "partitions 7"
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

// known is the partitions of one dataset, by folder, and their shapes, by hash.
type known struct {
	*memofile.Map[remembered]
	shapes *memofile.Map[*shape]
}

// A shape is what many partitions have in common. To keep it once makes them several times as quick to load.
type shape struct {
	Revision  Revision // without what is remembered of each
	Status    Status
	HasStatus bool
	// First is the number of the oldest revision's folder, if none up to the newest is missing, and otherwise Numbers has all.
	First   int
	Numbers []int
}

type remembered struct {
	Shape                                     string
	Date, Published, Sequence                 int64
	Number                                    int
	Period, Manifest                          string // the latter is its version
	InputRows, OutputRows, PartSize, TextSize int64
	InputDigest, OutputDigest                 uint64
	CRC32C                                    uint32
}

// split takes a partition that has a revision.
func split(p *Partition) (remembered, *shape) {
	s := &shape{Revision: *p.Current, Status: p.recorded, HasStatus: p.hasStatus, First: p.numbers[0]}
	c := &s.Revision
	r := remembered{
		Published: c.Published.UnixNano(), Number: c.Number, Period: c.Period, Manifest: p.manifest,
		InputRows: c.Input.Rows, InputDigest: c.Input.Digest, OutputRows: c.Output.Rows, OutputDigest: c.Output.Digest,
	}
	c.Published, c.Number, c.Period, c.Input, c.Output = time.Time{}, 0, "", table.Checksum{}, table.Checksum{}
	if len(c.Parts) == 1 {
		r.PartSize, r.TextSize, r.CRC32C, c.Parts = c.Parts[0].Size, c.Parts[0].TextSize, c.Parts[0].CRC32C, []Part{{Name: c.Parts[0].Name}}
	}
	if len(c.Ledgers) == 1 {
		r.Sequence, c.Ledgers = c.Ledgers[0].Sequence, []LedgerVersion{{ID: c.Ledgers[0].ID}}
	}
	if len(p.numbers) != r.Number-s.First+1 {
		s.Numbers = slices.Clone(p.numbers)
	}
	r.Shape = fs.Digest(fmt.Sprintf("%#v", *s))
	return r, s
}

// join is the reverse of split.
func join(dir string, r remembered, s *shape) *Partition {
	// One allocation holds all that nearly every partition has.
	all := &struct {
		Partition
		revision Revision
		part     [1]Part
		ledger   [1]LedgerVersion
		number   [1]int
	}{revision: s.Revision}
	c := &all.revision
	c.Published, c.Number, c.Period = time.Unix(0, r.Published).UTC(), r.Number, r.Period
	c.Input, c.Output = table.Checksum{Rows: r.InputRows, Digest: r.InputDigest}, table.Checksum{Rows: r.OutputRows, Digest: r.OutputDigest}
	if len(c.Parts) == 1 {
		c.Parts = append(all.part[:0], Part{c.Parts[0].Name, r.PartSize, r.CRC32C, r.TextSize})
	}
	if len(c.Ledgers) == 1 {
		c.Ledgers = append(all.ledger[:0], LedgerVersion{c.Ledgers[0].ID, r.Sequence})
	}
	numbers := append(all.number[:0], s.Numbers...)
	for number := s.First; s.Numbers == nil && number <= r.Number; number++ {
		numbers = append(numbers, number)
	}
	all.Partition = Partition{Dir: dir, Current: c, Status: s.Status, recorded: s.Status, hasStatus: s.HasStatus, numbers: numbers, manifest: r.Manifest}
	return &all.Partition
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
	var file, shapes string
	if m.dir != "" {
		file, shapes = filepath.Join(m.dir, fs.Digest(dir)), filepath.Join(m.dir, fs.Digest(dir, "shapes"))
	}
	k, _ := m.datasets.LoadOrStore(dir, known{memofile.New[remembered](file, memoryFormat), memofile.New[*shape](shapes, memoryFormat)})
	return k.(known)
}

// Save keeps what is known of a dataset for other processes.
func (m *memory) Save(dataset string) {
	k := m.knownOf(dataset)
	if k.shapes.Len() > 2*k.Len()+spotChecks { // most are no longer used, and those that are come back
		k.shapes.Keep(func(string) bool { return false })
	}
	k.shapes.Save()
	k.Save()
}

// hasSettled reports whether any change to a folder from now on will give it another date.
func hasSettled(date time.Time) bool {
	tick := 100 * time.Millisecond
	if date.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return date.Unix() > 0 && time.Since(date) > tick // S3's folders have no dates
}

func (k known) shapeOf(r remembered) *shape {
	s, _ := k.shapes.Get(r.Shape)
	return s
}

func (c *Catalog) recall(k known, dir string, date time.Time) *Partition {
	r, ok := k.Get(dir)
	if !ok {
		return nil
	}
	s := k.shapeOf(r)
	if s == nil {
		return nil
	}
	p := join(dir, r, s)
	if r.Date != date.UnixNano() || rand.IntN(k.Len()+1) <= spotChecks {
		c.revisions.Add(r.Manifest, p.Current) // so that the folders are listed, but it is not read again
		return nil
	}
	return p
}

// remember leaves out a partition that could change inside a revision's folder.
func (k known) remember(p *Partition, date time.Time) {
	if p.Current == nil || p.Damage != "" || p.Number() != slices.Max(p.numbers) {
		k.Delete(p.Dir)
	} else if old, ok := k.Get(p.Dir); !ok || old.Date != date.UnixNano() || old.Manifest != p.manifest || k.shapeOf(old) == nil {
		r, s := split(p)
		if r.Date = date.UnixNano(); k.shapeOf(r) == nil {
			k.shapes.Put(r.Shape, s)
		}
		k.Put(p.Dir, r)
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
