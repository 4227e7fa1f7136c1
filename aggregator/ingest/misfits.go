package ingest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
)

// An absentField is one that a column needs, and that no row of any log has had.
type absentField struct {
	parse.Missing
	log string // one that lacks it
}

func absentFields(l *ledger.Ledger, today *parse.Format) []absentField {
	unseen, absent := today.Required(), map[string]absentField{}
	sought := map[int]map[string]bool{} // the fields that logs were read for, by their format
	for log := range l.Logs.All {
		if len(unseen) == 0 {
			break
		}
		if then := l.Formats[log.Format]; sought[log.Format] == nil {
			sought[log.Format] = (&parse.Format{Columns: then.Columns, Mapping: parse.Mapping{From: then.From}}).Required()
		}
		lacks := map[string]bool{}
		for _, missing := range log.Cursor.Position.Missing {
			if lacks[missing.Field] = true; log.Name > absent[missing.Field].log {
				absent[missing.Field] = absentField{missing, log.Name}
			}
		}
		maps.DeleteFunc(unseen, func(field string, _ bool) bool { return sought[log.Format][field] && !lacks[field] })
	}
	maps.DeleteFunc(absent, func(field string, _ absentField) bool { return !unseen[field] })
	return slices.SortedFunc(maps.Values(absent), func(a, b absentField) int { return strings.Compare(a.Field, b.Field) })
}

// Misfits are what the logs show that their source's columns cannot give.
type Misfits struct {
	source    *Source
	absent    []absentField
	datesOnly bool
}

func misfitsOf(s *Source) Misfits {
	m := Misfits{s, absentFields(s.ledger, s.format), s.ledger.Logs.Len() > 0}
	for log := range s.ledger.Logs.All {
		if m.datesOnly = log.DatesOnly; !m.datesOnly {
			break
		}
	}
	return m
}

// Check fails if a dataset would get a column that is always NULL, or all of a day's rows at midnight. It quotes no log.
func (m Misfits) Check(grain table.Grain, queries []*sqltree.Query) error {
	s := m.source
	if m.datesOnly && grain.IsPartOfDay() {
		return fmt.Errorf("the column %s of %s has only dates, so every row would fall at midnight. Use every: day, "+
			"or join the date and the time, as in {type: timestamp, from: [date, time]}", s.format.Time, s.Name)
	}
	for _, absent := range m.absent {
		for _, column := range s.Columns() {
			if !slices.Contains(s.format.FieldsOf(column.Name), absent.Field) {
				continue
			}
			if slices.Contains(s.Unique.Key, column.Name) || slices.ContainsFunc(queries, func(q *sqltree.Query) bool { return q.Uses(column.Name) }) {
				return fmt.Errorf("it uses the column %s, which no row of %s has", column.Name, s.Name)
			}
		}
	}
	return nil
}
