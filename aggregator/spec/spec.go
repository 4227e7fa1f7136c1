// Package spec reads the aggregator's part of the config, and compiles it into a graph of
// sources, lookups and datasets. Nothing in a Spec changes afterwards.
package spec

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/rules"
)

// A Spec is a Config that is known to be valid.
type Spec struct {
	Zone   *time.Location
	Memory int64
	Cores  int
	Codec  string
	Rules  rules.List

	Sources []*Source // by name
	Lookups []*Lookup // likewise
	// Datasets includes the workbooks. Each comes after those that it is built from.
	Datasets []*Dataset
	// Names are those of the datasets in order, and then those of the workbooks.
	Names []string
}

// A Lookup is a small table with a header line.
type Lookup struct {
	LookupConfig
	Name string
	Dir  string // where its command runs
	// Typed are the columns whose types are declared, by the lookup or else by a source.
	Typed []table.Column
}

// Compile reports every mistake that can be found without reading the store.
func Compile(c Config) (*Spec, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	s := &Spec{Codec: c.Codec, Rules: c.Rules, Names: c.Names()}
	s.Zone, _ = time.LoadLocation(c.Timezone) // validated, as is the memory
	s.Memory, _ = c.memoryLimit()
	s.Cores = min(cmp.Or(c.Cores, runtime.GOMAXPROCS(0)), int(s.Memory/200e6)) // DuckDB needs about this much for each thread
	var sourceColumns []table.Column
	for _, name := range sortedKeys(c.Sources) {
		s.Sources = append(s.Sources, compileSource(name, c.Sources[name], s.Zone))
		sourceColumns = append(sourceColumns, c.Sources[name].format().Columns...)
	}
	for _, name := range sortedKeys(c.Lookups) {
		l := &Lookup{LookupConfig: c.Lookups[name], Name: name, Dir: c.Dir, Typed: slices.Concat(c.Lookups[name].Columns, sourceColumns)}
		l.File = ShareName(l.File)
		s.Lookups = append(s.Lookups, l)
	}
	for _, name := range s.Names {
		s.add(&c, name)
	}
	return s, nil
}

// Names returns those of the datasets, and then those of the workbooks.
func (c *Config) Names() []string { return append(sortedKeys(c.Datasets), sortedKeys(c.Workbooks)...) }

// add compiles a dataset, after those that it is built from.
func (s *Spec) add(c *Config, name string) *Dataset {
	if d, err := s.Dataset(name); err == nil {
		return d
	}
	d := compileDataset(c, name)
	for _, from := range d.From {
		if at := slices.IndexFunc(s.Sources, func(source *Source) bool { return source.Name == from }); at >= 0 {
			d.Sources = append(d.Sources, s.Sources[at])
			continue
		}
		upstream := s.add(c, from)
		d.Upstream, d.Stage = append(d.Upstream, upstream), max(d.Stage, upstream.Stage+1)
	}
	d.Lookups = s.LookupsOf(d.Queries)
	s.Datasets = append(s.Datasets, d)
	return d
}

// Stages returns the Datasets in sets, each of which is built only from the sources and from those before it.
func (s *Spec) Stages() (stages [][]*Dataset) {
	for _, d := range s.Datasets {
		if d.Stage == len(stages) {
			stages = append(stages, nil)
		}
		stages[d.Stage] = append(stages[d.Stage], d)
	}
	return stages
}

// ErrUnknownName is returned for a name that the config does not have.
var ErrUnknownName = errors.New("the config has no such dataset or workbook")

// Dataset also finds a workbook.
func (s *Spec) Dataset(name string) (*Dataset, error) {
	if at := slices.IndexFunc(s.Datasets, func(d *Dataset) bool { return d.Name == name }); at >= 0 {
		return s.Datasets[at], nil
	}
	return nil, fmt.Errorf("%q: %w", name, ErrUnknownName)
}

// Select returns the named datasets, or else all, with those that they are built from.
func (s *Spec) Select(names []string) (map[*Dataset]bool, error) {
	selected := map[*Dataset]bool{}
	for _, name := range names {
		d, err := s.Dataset(name)
		if err != nil {
			return nil, err
		}
		selected[d] = true
	}
	for _, d := range slices.Backward(s.Datasets) {
		if len(names) == 0 {
			selected[d] = true
		}
		for i := 0; selected[d] && i < len(d.Upstream); i++ {
			selected[d.Upstream[i]] = true
		}
	}
	return selected, nil
}

// OtherTable names a source or a dataset that a query may read, and that is not among a dataset's inputs.
func (s *Spec) OtherTable(d *Dataset, q *sqltree.Query) string {
	names := slices.Clone(s.Names)
	for _, source := range s.Sources {
		names = append(names, source.Name)
	}
	for _, name := range names {
		if q.Reads(name) && name != d.Name && !slices.Contains(d.From, name) {
			return name
		}
	}
	return ""
}

// SourcesOf returns those that a stored file belongs to.
func (s *Spec) SourcesOf(stored string) (sources []*Source) {
	for _, source := range s.Sources {
		if source.Matches(stored) {
			sources = append(sources, source)
		}
	}
	return sources
}
