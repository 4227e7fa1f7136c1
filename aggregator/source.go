package aggregator

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs/reports"
)

// A source is a Source in one run.
type source struct {
	Source
	name    string
	format  *parse.Format
	scanner Cluster

	logs    []*logFile          // those whose rows count
	heldOut map[string]*logFile // the others, by stored name
	shares  map[grain]map[time.Time]*share
	err     error // why it could not be read
}

// A share is what a partition is built from. Datasets of one source and grain have the same ones.
type share struct {
	period Span
	inputs []reports.Input
	total  reports.Tally
	logs   []*logFile // behind the inputs, if they come from a source
}

func (s *share) add(input reports.Input) {
	s.inputs = append(s.inputs, input)
	s.total.Add(input.Tally)
}

func (r *run) source(name string) *source {
	if r.sources[name] == nil {
		config := r.config.Sources[name]
		r.sources[name] = &source{Source: config, name: name, heldOut: map[string]*logFile{}, shares: map[grain]map[time.Time]*share{}, format: &parse.Format{
			Kind: parse.Log, Syntax: cmp.Or(config.Format, parse.TSV), Dialect: config.Dialect, Columns: config.Columns, Time: config.Time, Zone: r.zone,
		}}
	}
	return r.sources[name]
}

// allLogs includes those that are held out.
func (s *source) allLogs() []*logFile {
	return slices.AppendSeq(slices.Clip(s.logs), maps.Values(s.heldOut))
}

// table returns the source with no files.
func (s *source) table() Table { return Table{Name: s.name, Columns: s.Columns, Time: s.Time} }

// read finds the source's logs and what they hold. Without a scanner, it parses them here.
func (r *run) read(ctx context.Context, s *source, scanner Cluster) {
	s.scanner = scanner
	if err := r.readLogs(ctx, s); err != nil {
		s.logs, s.err = nil, fmt.Errorf("the source %s: %w", s.name, err)
	}
}

func (r *run) readLogs(ctx context.Context, s *source) error {
	before, err := r.catalog.SourceColumns(ctx, s.name)
	if err != nil {
		return err
	}
	now := s.columnsSince(before)
	s.format.Optional = slices.Concat(s.Optional, now.Added)
	if s.logs, err = r.scanSource(ctx, s); err != nil {
		return err
	}
	for _, log := range s.logs {
		if r.addLog(log); log.heldOut != nil {
			s.heldOut[log.Name] = log
		}
	}
	if r.locked {
		r.addProblem(r.publishRejects(ctx, s.name, s.logs))
	}
	s.logs = slices.DeleteFunc(s.logs, func(log *logFile) bool { return log.heldOut != nil })
	// Columns that no log fits may be a mistake, which must not become history.
	if r.locked && !slices.Equal(before.Names, now.Names) && slices.ContainsFunc(s.logs, func(log *logFile) bool { return log.summary.Good.Rows > 0 }) {
		return r.catalog.SetSourceColumns(ctx, s.name, now)
	}
	return nil
}

// columnsSince takes a new column for an added one only if none is gone, or it could be one that was renamed.
func (s *source) columnsSince(before reports.SourceColumns) reports.SourceColumns {
	now := reports.SourceColumns{Names: reports.Names(s.Columns)}
	grew := len(before.Names) > 0 && !slices.ContainsFunc(before.Names, func(name string) bool { return s.Columns.find(name) < 0 })
	for _, name := range now.Names {
		isNew := reports.IndexName(before.Names, name) < 0
		if slices.Contains(before.Added, name) || grew && isNew {
			now.Added = append(now.Added, name)
		}
	}
	return now
}

// shareOut makes each log an input of each period that it has rows in.
func (s *source) shareOut(g grain) {
	if s.shares[g] != nil {
		return
	}
	shares := map[time.Time]*share{}
	for _, log := range s.logs {
		for slots := log.summary.Slots; len(slots) > 0; {
			period, first := g.period(slots[0].Start()), slots[0]
			input := reports.Input{Name: log.textName, Version: log.Version, Log: log.summary.FirstRow}
			for ; len(slots) > 0 && period.holds(slots[0].Start()); slots = slots[1:] {
				if input.Add(slots[0].Tally); slots[0].FirstLine < first.FirstLine {
					first = slots[0]
				}
			}
			if shares[period.From] == nil {
				shares[period.From] = &share{period: period}
			}
			input.FirstRow = first.FirstRow
			shares[period.From].add(input)
			shares[period.From].logs = append(shares[period.From].logs, log)
		}
	}
	s.shares[g] = shares
}

// tableOf returns the source's rows in a share.
func (s *source) tableOf(share *share) Table {
	table := s.table()
	table.Period, table.Tally = share.period, share.total
	for i, log := range share.logs {
		if share.inputs[i].Rows == log.summary.Good.Rows {
			table.Files = append(table.Files, log.File)
		} else {
			table.Partial = append(table.Partial, log.File)
		}
	}
	return table
}
