package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/rules"
)

// A SourceConfig is a set of logs with the same columns.
type SourceConfig struct {
	Files   string        `yaml:"files"`
	Format  string        `yaml:"format"`
	Time    string        `yaml:"time"`
	Columns SourceColumns `yaml:"columns"`
	// Optional are the columns that a log may lack, beside those that were added since it was written.
	Optional []string `yaml:"optional"`
	// Keep is how long the rows are kept in segments, and Copies is "count" if logs that repeat others are meant.
	Keep          *rules.Duration `yaml:"keep"`
	Copies        string          `yaml:"copies"`
	Unique        *UniqueConfig   `yaml:"unique"`
	MaxRejects    string          `yaml:"max_rejects"`
	parse.Dialect `yaml:",inline"`
	parse.Mapping `yaml:",inline"`
}

// A UniqueConfig is a table.Unique as it is written.
type UniqueConfig struct {
	Key    List            `yaml:"key"`
	Within *rules.Duration `yaml:"within"`
}

// SourceColumns are written as a mapping, whose order matters, of names to types or to {type: TYPE, from: FIELDS}.
type SourceColumns struct {
	Columns
	From map[string][]string
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (c *SourceColumns) UnmarshalYAML(node *yaml.Node) error {
	if err := c.Columns.UnmarshalYAML(node); err != nil {
		return err
	}
	c.From = map[string][]string{}
	for i, column := range c.Columns {
		value := node.Content[2*i+1]
		if value.Kind == yaml.ScalarNode {
			continue
		}
		var keys map[string]List
		err := value.Decode(&keys)
		from, hasFrom := keys["from"]
		if delete(keys, "from"); err != nil || len(keys) != 1 || len(keys["type"]) != 1 || hasFrom && len(from) == 0 || slices.Contains(from, "") {
			return fmt.Errorf("line %d: write the column %s as a type, or as {type: TYPE, from: FIELD}", value.Line, column.Name)
		}
		if c.Columns[i].Type = keys["type"][0]; hasFrom {
			c.From[column.Name] = from
		}
	}
	return nil
}

// format has no Zone.
func (s SourceConfig) format() parse.Format {
	f := parse.Format{Kind: parse.Log, Syntax: cmp.Or(s.Format, parse.TSV), Dialect: s.Dialect, Mapping: s.Mapping, Columns: s.Columns.Columns, Optional: s.Optional, Time: s.Time}
	if f.From = s.Columns.From; f.Syntax == parse.Combined {
		if f.Time = cmp.Or(f.Time, "ts"); f.Columns == nil {
			f.Columns, f.Optional = parse.CombinedColumns, append(slices.Clip(f.Optional), "referer", "agent")
		}
	}
	return f
}

func (s SourceConfig) unique() table.Unique {
	if s.Unique == nil {
		return table.Unique{}
	}
	return table.Unique{Key: s.Unique.Key, Within: time.Duration(*s.Unique.Within)}
}

// maxRejects returns a share between 0 and 1.
func (s SourceConfig) maxRejects() (float64, error) {
	number, isPercent := strings.CutSuffix(cmp.Or(s.MaxRejects, "1%"), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if isInRange := percent >= 0 && percent <= 100; err != nil || !isInRange || !isPercent && percent != 0 {
		return 0, fmt.Errorf("%q is not a share like 1%% or 0.5%%", s.MaxRejects)
	}
	return percent / 100, nil
}

func (s SourceConfig) check(m *mistakes, key string) {
	f := s.format()
	m.add(key+".files", checkPath(s.Files))
	if !doublestar.ValidatePattern(s.Files) {
		m.add(key+".files", fmt.Errorf("%q is not a valid pattern", s.Files))
	}
	if !slices.Contains(parse.Syntaxes, f.Syntax) {
		m.add(key+".format", fmt.Errorf("%q is not one of %s", s.Format, strings.Join(parse.Syntaxes, ", ")))
	}
	m.add(key+".pattern", f.CheckPattern())
	m.add(key+".columns", Columns(f.Columns).Check())
	types := map[string]string{}
	for _, column := range f.Columns {
		types[column.Name] = column.Type
	}
	if types[f.Time] != table.Timestamp && types[f.Time] != table.Date {
		m.add(key+".time", fmt.Errorf("%q is not a column of type timestamp or date", f.Time))
	}
	for _, name := range s.Optional {
		if name == f.Time || types[name] == "" {
			m.add(key+".optional", fmt.Errorf("%q is not a column, or is the time", name))
		}
	}
	if s.Timezone != "" {
		m.add(key+".timezone", checkZone(s.Timezone))
	}
	if s.Copies != "" && s.Copies != countCopies {
		m.add(key+".copies", fmt.Errorf("write %s, or leave it out", countCopies))
	}
	if u := s.Unique; u != nil && (len(u.Key) == 0 || u.Within == nil || slices.ContainsFunc(u.Key, func(name string) bool { return types[name] == "" })) {
		m.add(key+".unique", errors.New("name the columns that identify an event, and how far apart its repeats can be, as in {key: [id], within: 1h}"))
	}
	_, err := s.maxRejects()
	m.add(key+".max_rejects", err)
	s.Check(func(dialectKey string, err error) { m.add(key+"."+dialectKey, err) })
}

// finestGrain names the shortest period that its rows can be told into.
func (s SourceConfig) finestGrain() string {
	if f := s.format(); slices.Contains(f.Columns, table.Column{Name: f.Time, Type: table.Date}) {
		return "day"
	}
	return "15m"
}
