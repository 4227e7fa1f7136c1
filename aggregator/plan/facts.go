// Package plan decides how each partition stands and what is to be built. It is pure:
// it reads nothing, changes nothing, and is told the time.
package plan

import (
	"time"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
)

// Facts are all that decides one dataset's Plan.
type Facts struct {
	Dataset *spec.Dataset
	Stored  []*catalog.Partition // in time order
	// Sources and Upstream are in the order of the Dataset's.
	Sources     []*Source
	Upstream    []*Plan
	Retractions []*catalog.Retraction

	// Definitions has today's digest. A revision that has any that follow it is up to date too.
	Definitions []string
	Merging     engine.Merging
	// Err is why nothing of the dataset can be built. It may then have no Definitions, and nil among its Sources.
	Err error
	// IsBlind is set, with Err, if not all that is stored of the dataset could be read.
	IsBlind bool

	// These two need only have what an earlier Plan has asked for.
	BuiltFrom map[string][]catalog.Input // by the partition's folder
	Earlier   map[string]Definition      // by digest

	Request Request
	Now     time.Time // on the clock of the zone
}

// A Request says what a run is to build. The zero value builds nothing.
type Request struct {
	Span table.Span
	// Rebuild builds even what is not stale, and with today's definition. With AcceptLoss, it leaves out rows that are lost.
	Rebuild, AcceptLoss bool
}

// A Definition is what is known of an earlier one.
type Definition struct {
	IsKept  bool
	Merging engine.Merging
}

// A Source is what a ledger has.
type Source struct {
	Name string
	// Ledger is the version that it is about to have, and Committed the Sequence that the store has.
	Ledger    catalog.LedgerVersion
	Committed int64
	Vouched   []uint64 // as in the ledger
	IsTable   bool
	Slots     []Slot // in time order
	Gaps      []Gap
	// Logs returns each log's rows in a period.
	Logs func(period table.Span) []catalog.Input
}

// A Slot is a source's rows in a time that lies within one period of any dataset.
type Slot struct {
	Start time.Time
	// Lost are those of All that are in no segment and in no file.
	All, Lost table.Checksum
	// Latest and LostLog name the log that last gave it rows, and one whose rows are lost.
	Latest, LostLog string
	Sequence        int64 // of the commit that brought the latest
	HasBadRows      bool  // one of its logs has
}

// A Gap is rows that may be missing. It makes the partitions that it touches incomplete.
type Gap struct {
	Spans []table.Span
	// Unknown is set if it may touch other times too. It is then shown on the newest partition.
	Unknown bool
	Reason  string

	isPrehistory bool // it is shown only where it touches
}

// A Plan is how a dataset stands.
type Plan struct {
	Dataset    *spec.Dataset
	Partitions []*Partition // in time order
	// Gaps are those that may touch periods in which it has no partition.
	Gaps []Gap
	// Err is why nothing of it can be built.
	Err error
	// IsUnlisted is set if its partitions are not known.
	IsUnlisted bool
	// Vouched are the inputs of revisions that its source's ledger did not give, and has been seen to have.
	Vouched []table.Checksum

	// If either of these is set, the Plan is void. Add them to the Facts, and plan again.
	NeedsBuiltFrom []*catalog.Partition
	NeedsEarlier   []string

	newest        time.Time // the start of that partition
	isBlind       bool      // what it would be built from is not known
	isQuarantined bool      // a log of its own sources, or of those upstream
}

// A Partition is one period of a dataset.
type Partition struct {
	*catalog.Partition
	Period table.Span
	// Windows are those of its revision or, if it is to be built, of the next.
	Windows map[string]table.Window
	// Status is how it stands now, and Next how it will once it has been built.
	Status, Next catalog.Status
	// Task is set if this run is to build it.
	Task *Task
	// IsBehind is set if rows wait for it, and FailsRun if this run should have settled that.
	IsBehind, FailsRun bool
	// IsFrozen is set if it cannot be built, even where its Status shows something worse.
	IsFrozen  bool
	IsWritten bool

	Upstream     []*Partition
	sources      []periodRows // one for each of the dataset's
	lacksBadRows bool
	isClosed     bool // rows wait for it, and that is meant
	// isBlocked is set if it waits for an input to be built.
	isBlocked bool
	// cause and nextCause are the reasons of Status and Next, if those come from upstream.
	cause, nextCause string
}

// periodRows is a source's rows that one partition is built from.
type periodRows struct {
	all, lost       table.Checksum
	latest, lostLog string
	sequence        int64
	hasBadRows      bool
}

// A Task says how to build a partition.
type Task struct {
	Definition string // a digest
	Inputs     []catalog.Input
	// Lost are the rows that it leaves out, on request.
	Lost table.Checksum
	// Merging is set if it is worth trying to add to the current revision. With MustMerge there is no other way.
	Merging   engine.Merging
	MustMerge bool

	ifNotMerged string // the reason of a partition that MustMerge, and cannot
}
