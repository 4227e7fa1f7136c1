package aggregator

import (
	"bufio"
	"context"
	"strings"
	"time"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/fs/reports"
)

// An Engine runs SQL. It serves one run or one query, and its calls may be concurrent.
type Engine interface {
	// Load makes tables ready for queries from the config. The caller must close the result.
	Load(ctx context.Context, tables []Table, queries []string) (Loaded, error)
	// Grow is Load for results that were computed from old, and lack only the rows of the first of tables.
	Grow(ctx context.Context, old Table, tables []Table, queries []string) Growth
	// Scans vets SQL that anyone may have written, and returns the times that it
	// reads of each table that it uses. It reads no file.
	Scans(ctx context.Context, tables []Table, sql string) (map[string]Spans, error)
	// RunConfined runs such SQL where it can reach nothing but tables. It is the Engine's last call but Close.
	RunConfined(ctx context.Context, tables []Table, sql string, out Sink) error
	Close() error
}

// Loaded is some tables, ready for queries.
type Loaded interface {
	Run(ctx context.Context, sql string, out Sink) error
	Close()
}

// A Growth is some new rows, ready to be added to results.
type Growth interface {
	// Run passes out what Loaded would, given the report that sql gave before.
	// If it cannot be sure of that, it passes nothing and returns false.
	Run(ctx context.Context, sql string, previous Table, out Sink) (done bool, err error)
	Close()
}

// An OpenEngine starts an Engine that finds the rows of files in parsed.
type OpenEngine func(parsed *columns.Cache, limits Limits) (Engine, error)

// Limits are what an Engine may use, and the zone that it takes for local time.
type Limits struct {
	Memory   int64
	Cores    int
	Timezone string
}

// A Sink takes a result: first its columns, and then each row as the
// tab-separated text of a report, which is valid during the call.
type Sink struct {
	Columns func([]reports.Column) error
	Row     func([]byte) error
}

// TextSink writes a header line, and then the rows.
func TextSink(w *bufio.Writer) Sink {
	row := func(line []byte) error {
		_, _ = w.Write(line) // w keeps its error
		return w.WriteByte('\n')
	}
	return Sink{Row: row, Columns: func(columns []reports.Column) error { return row([]byte(strings.Join(reports.Names(columns), "\t"))) }}
}

// A Table is the rows of some files, whose columns are matched by name.
type Table struct {
	Name string
	// Columns are there even if no file has them.
	Columns []reports.Column
	// Time names the column that decides a row's partition, if there is one.
	Time  string
	Files []columns.File
	// Of the Partial files, it has only the rows whose Time is in Period.
	Partial       []columns.File
	Period        Span
	reports.Tally // of its rows
}

// A Span is the time from From until just before To, on the clock of the zone.
type Span struct{ From, To time.Time }

// AllTime is wider than any partition can be.
var AllTime = Span{time.Time{}, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}

func (s Span) overlaps(other Span) bool { return s.From.Before(other.To) && other.From.Before(s.To) }
func (s Span) holds(t time.Time) bool   { return !t.Before(s.From) && t.Before(s.To) }

// Spans are the times that a query may read.
type Spans []Span
