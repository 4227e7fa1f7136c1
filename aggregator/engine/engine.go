// Package engine is the contract that DuckDB and Spark both meet, and the SQL that they share.
package engine

import (
	"bufio"
	"context"
	"errors"
	"strings"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
)

// An Engine runs SQL for one run. It starts or connects on first use.
type Engine interface {
	// Describe says what a query gives over tables. It reads no file.
	Describe(ctx context.Context, query *sqltree.Query, tables []Table) (Description, error)
	// Build calls Done once for each of builds, unless ctx ends. It begins them in about their order.
	Build(ctx context.Context, builds []Build)
	// Close stops whatever is still running.
	Close() error
}

// A Description is what is known of a query before it has rows.
type Description struct {
	Columns []table.Column
	Merging Merging
}

// Merging says what it takes to add new rows to a query's earlier result.
type Merging int

// The kinds of Merging.
const (
	Unmergeable  Merging = iota
	NeedsOldRows         // as a count of distinct values does
	NeedsResult          // that is all
)

// A Table is the rows of some files, whose columns are matched by name.
type Table struct {
	Name string
	// Columns are there even if no file has them.
	Columns []table.Column
	// Time names the column that decides a row's partition, if there is one.
	Time  string
	Files []columns.File
	// Of the Partial files, it has only the rows whose Time is in Period.
	Partial []columns.File
	Period  table.Span
	// IsPeriod is set if it has no files, and its one row is the start and the end of Period.
	IsPeriod bool
	// Repeats, if set, says which of those rows it leaves out. The counts include them.
	Repeats *Repeats
	// Rows counts its own, and Scanned all that its files have.
	Rows, Scanned int64
	// Digest is that of its rows, for an Engine that checks them as it reads. It is zero for segments, which have a CRC.
	Digest uint64
}

// PeriodTable returns one that IsPeriod.
func PeriodTable(name string, period table.Span) Table {
	return Table{Name: name, Columns: []table.Column{{Name: "period_start", Type: table.Timestamp}, {Name: "period_end", Type: table.Timestamp}}, Period: period, IsPeriod: true}
}

// A Build is the work of one partition.
type Build struct {
	// Queries has one for a dataset, and one for each sheet of a workbook. Builds that have the same SQL have the same pointers.
	Queries []*sqltree.Query
	Period  table.Span
	Inputs  []Table
	Lookups []Table
	// Increment, if set, lets the Engine add to the last revision, in place of reading all of the first of Inputs.
	Increment *Increment
	// Done takes an Output that is valid until it returns. Its calls may be concurrent.
	Done func(Output, error)
}

// An Increment is the rows that have come since a revision.
type Increment struct {
	Revision, Old, Added Table
	Merging              Merging
	// IsOnlyWay is set if some of the Old rows are lost. The Build then fails with ErrNotMerged if it cannot merge.
	IsOnlyWay bool
}

// ErrNotMerged is the failure of a Build whose Increment IsOnlyWay.
var ErrNotMerged = errors.New("the new rows cannot be merged into it")

// An Output is a partition's rows. They are in Parts if the Engine writes to the store itself, and otherwise come from Read.
type Output struct {
	// Read passes out the result of one of the Queries.
	Read func(query int, out Sink) (Method, error)

	Columns []table.Column // without the period, which each row in Parts begins with
	Parts   []catalog.StagedPart
	Method  Method // of the Parts
}

// A Method says how a result was computed.
type Method struct {
	Path Path
	// Fallback says why a quicker Path was tried in vain, if one was.
	Fallback string
}

// A Path is a way to compute a result.
type Path string

// The paths.
const (
	Full          Path = "full"          // the query ran over its files
	Repartitioned Path = "repartitioned" // it ran over a copy of the period's rows, which it shared with others
	Bucketed      Path = "bucketed"      // it ran over hash buckets of a column whose distinct values it counts
	Merged        Path = "merged"        // new rows were added to the last revision
)

// An SQLError is the fault of a query, and not of the store.
type SQLError struct{ Message string }

func (e *SQLError) Error() string { return e.Message }

// IsSQLError reports whether err is, or wraps, one.
func IsSQLError(err error) bool { return errors.As(err, new(*SQLError)) }

// Limits are what an Engine may use, and the zone that it takes for local time.
type Limits struct {
	Memory   int64
	Cores    int
	Timezone string
}

// A Sink takes a result: first its columns, and then each exact row, which is valid during the call.
type Sink struct {
	Columns func([]table.Column) error
	Row     func([]byte) error
}

// TextSink writes a header line, and then the rows.
func TextSink(w *bufio.Writer) Sink {
	row := func(line []byte) error {
		_, _ = w.Write(table.Flatten(line)) // w keeps its error
		return w.WriteByte('\n')
	}
	return Sink{Row: row, Columns: func(columns []table.Column) error { return row([]byte(strings.Join(table.Names(columns), "\t"))) }}
}
