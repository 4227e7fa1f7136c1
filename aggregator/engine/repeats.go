package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seqdav/seqdav/codecs/table"
)

// Repeats are the rows of a Table that its source's Unique drops, and those that are there only to show which they are.
type Repeats struct {
	table.Unique
	Wanted table.Span // the time of the others
	Zone   *time.Location
}

// WithoutRepeats takes a query of a Table's columns and perhaps more, and returns it for the rows that count.
// Of rows that have the same key and time, the least counts, so that the order in which they came makes no difference.
func (d Dialect) WithoutRepeats(t Table, more []string, rows string) string {
	var all, keys []string
	order := []string{d.Name(t.Time)}
	for _, column := range t.Columns {
		name := d.Name(column.Name)
		if all = append(all, name); slices.Contains(t.Repeats.Key, column.Name) {
			keys = append(keys, name)
		} else if column.Name != t.Time {
			order = append(order, name+" NULLS FIRST")
		}
	}
	list, key := strings.Join(append(all, more...), ", "), strings.Join(keys, ", ")
	now := fmt.Sprintf("CAST(%s AS %s)", d.Name(t.Time), d.Types[table.Timestamp])
	// Few keys come twice, and only their rows have to be sorted. NULL joins nothing.
	joined := func(kind string) string {
		return fmt.Sprintf("(%s) AS seqdav_rows %s JOIN (SELECT %s FROM (%[1]s) GROUP BY %[3]s HAVING count(*) > 1) AS seqdav_keys USING (%[3]s)", rows, kind, key)
	}
	repeated := fmt.Sprintf("SELECT *, lag(%s) OVER (PARTITION BY %s ORDER BY %s) AS %s FROM %s", now, key, strings.Join(order, ", "), previous, joined("SEMI"))
	return fmt.Sprintf("SELECT * FROM (SELECT %s FROM %s UNION ALL SELECT %[1]s FROM (%[3]s) WHERE %s IS NULL OR NOT (%s)) WHERE %s >= %s",
		list, joined("ANTI"), repeated, previous, d.isClose(t.Repeats, now), now, d.timestamp(t.Repeats.Wanted.From))
}

// previous is the time of the row before, with the same key.
const previous = "seqdav_previous"

// isClose returns the condition that no more than Within may have passed since previous. Times are those on the zone's clocks.
func (d Dialect) isClose(r *Repeats, now string) string {
	ago := func(span time.Duration) string {
		return fmt.Sprintf("%s - INTERVAL '%d milliseconds'", now, span.Milliseconds())
	}
	conditions := []string{previous + " >= " + ago(r.Within)}
	for _, change := range table.ClockChanges(table.Window{Unique: r.Unique}.Reach(r.Wanted, r.Zone), r.Zone) {
		from, to := d.timestamp(change.From), d.timestamp(change.To)
		if !change.GoesBack {
			conditions = append(conditions, fmt.Sprintf("%[1]s < %[2]s AND %[3]s >= %[4]s AND %[1]s >= %[5]s", previous, from, now, to, ago(r.Within+change.Length())))
		} else if r.Within < change.Length() { // the earlier time may be that of the later row
			conditions = append(conditions, fmt.Sprintf("%[1]s >= %[2]s AND %[3]s < %[4]s AND %[1]s <= %[5]s", previous, from, now, to, ago(change.Length()-r.Within)))
		}
	}
	return strings.Join(conditions, " OR ")
}

func (d Dialect) timestamp(t time.Time) string {
	return fmt.Sprintf("CAST('%s' AS %s)", t.Format(time.DateTime), d.Types[table.Timestamp])
}
