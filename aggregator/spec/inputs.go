package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/rules"
)

// Inputs are written as one name, as a list, or as a mapping of names to windows.
type Inputs struct {
	Names   List
	Windows map[string]table.Window // only those that are wide
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (in *Inputs) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return node.Decode(&in.Names)
	}
	in.Windows = map[string]table.Window{}
	for pair := range slices.Chunk(node.Content, 2) {
		var written struct {
			Lookback, Lookahead rules.Duration
			Since               string
			Others              map[string]yaml.Node `yaml:",inline"`
		}
		if pair[1].Kind != yaml.MappingNode && pair[1].Tag != "!!null" {
			return fmt.Errorf("line %d: write the window of %s as in {lookback: 7d}, or {} for none", pair[1].Line, pair[0].Value)
		}
		if err := pair[1].Decode(&written); err != nil {
			return err
		}
		if len(written.Others) > 0 {
			return fmt.Errorf("line %d: unknown key %s: write lookback, lookahead or since", pair[1].Line, sortedKeys(written.Others)[0])
		}
		window := table.Window{Lookback: time.Duration(written.Lookback), Lookahead: time.Duration(written.Lookahead), Since: written.Since}
		if in.Names = append(in.Names, pair[0].Value); window.IsWide() {
			in.Windows[pair[0].Value] = window
		}
	}
	return nil
}

// checkInputs takes the keys of a dataset or a workbook.
func (c *Config) checkInputs(m *mistakes, key, every string, from Inputs) {
	own, err := table.FindGrain(every)
	if m.add(key+".every", err); len(from.Names) == 0 {
		m.add(key+".from", errors.New("name what it is built from"))
	}
	for i, name := range from.Names {
		source, isSource := c.Sources[name]
		dataset, isDataset := c.Datasets[name]
		if !isSource && !isDataset || slices.Contains(from.Names[:i], name) {
			m.add(key+".from", fmt.Errorf("%q is not a source or a dataset, or is repeated", name))
		}
		theirs, unknown := table.FindGrain(cmp.Or(dataset.Every, source.finestGrain()))
		switch {
		case err != nil || unknown != nil:
		case theirs.Divides(own):
			m.add(key+".from."+name, checkWindow(from.Windows[name], own, theirs))
		case isSource:
			m.add(key+".every", fmt.Errorf("the source's time, %s, is a date, so every row would fall at midnight. "+
				"Use every: day, or join the date and the time, as in {type: timestamp, from: [date, time]}", source.Time))
		default:
			m.add(key+".every", fmt.Errorf("it is shorter than the %s of %s, or not a whole number of them", theirs.Name, name))
		}
	}
}

// checkWindow refuses one that would cut through a period of its input.
func checkWindow(w table.Window, own, input table.Grain) error {
	since, _ := table.FindGrain(w.Since)
	switch {
	case !input.Measures(w.Lookback) || !input.Measures(w.Lookahead):
		return fmt.Errorf("a lookback or a lookahead must be a whole number of the input's periods, which are of one %s", input.Name)
	case w.Since == "":
	case w.Lookback > 0:
		return errors.New("write either since or lookback")
	case !slices.Contains([]string{"week", "month", "year", table.SinceAll}, w.Since):
		return fmt.Errorf("since is week, month, year or all, and not %q", w.Since)
	case w.Since != table.SinceAll && !own.Divides(since):
		return fmt.Errorf("a %s does not lie within one %s", own.Name, w.Since)
	}
	return nil
}

// checkRunningTotal refuses SQL that orders by the period, if each partition sees only one.
func (c *Config) checkRunningTotal(every string, from Inputs, sql string) error {
	isFiner := func(name string) bool { return c.Datasets[name].Every != every }
	if len(from.Names) == 0 || len(from.Windows) > 0 || slices.ContainsFunc(from.Names, isFiner) || !sqltree.Analyse(sql).HasWindowOrderedBy(PeriodColumn.Name) {
		return nil
	}
	return fmt.Errorf("a window function is ordered by period, but each %s sees only its own. Give it more, as in from: {%s: {since: month}} or {lookback: 7d}", every, from.Names[0])
}

// cycle returns a path of datasets that leads from the last of some back to the first, or nil.
func (c *Config) cycle(path []string, seen map[string]bool) []string {
	for _, name := range c.Datasets[path[len(path)-1]].From.Names {
		if name == path[0] {
			return append(path, name)
		}
		if !seen[name] {
			seen[name] = true
			if found := c.cycle(append(path, name), seen); found != nil {
				return found
			}
		}
	}
	return nil
}
