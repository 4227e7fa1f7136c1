// Package reports defines how datasets are stored, and is a layer that serves
// them under names that stay the same from one revision to the next.
//
//	stored  reports/hourly/2026/03/02/05/r000003/part-00000.txt.seq
//	        reports/hourly/2026/03/02/05/r000003/_SUCCESS   the Manifest
//	        reports/hourly/2026/03/02/05/_STATUS            a Status, unless it is fresh
//	served  reports/hourly/2026/03/02/05.txt, and likewise each folder above it
//	        reports/hourly/_partitions.tsv
//
// Workbooks are stored likewise under reports/workbooks/, and the files of a
// current revision are served in its partition's folder.
package reports

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/view"
)

const (
	// Dir is the folder of the share that holds all datasets.
	Dir = "reports"
	// WorkbooksDir holds a folder for each workbook.
	WorkbooksDir = Dir + "/workbooks"
	// RejectsDir holds SOURCE/LOG.tsv for each log that has bad rows.
	RejectsDir = Dir + "/_rejects"
	// Format is the version of the layout and of its JSON files.
	Format = 1

	manifestFile = view.SuccessFile
	statusFile   = "_STATUS"
)

// Contains reports whether name is Dir or lies in it. It ignores letter case, as some stores do.
func Contains(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return strings.EqualFold(top, Dir)
}

// A Manifest makes a folder a revision. It is written last and never changed.
type Manifest struct {
	Revision
	Inputs []Input `json:"inputs"`
}

// A Revision is the part of a Manifest whose size does not grow with its inputs.
type Revision struct {
	Format    int       `json:"format"`
	Number    int       `json:"revision"`
	Period    string    `json:"period"`
	Every     string    `json:"every"`
	Timezone  string    `json:"timezone"`
	Published time.Time `json:"published"`
	// Definition is a digest of the SQL, the source's columns and the lookups.
	Definition string   `json:"definition"`
	Columns    []Column `json:"columns"`
	Parts      []Part   `json:"parts"`
	Input      Tally    `json:"input"`
	Output     Tally    `json:"output"`
	// Retractions is the number of the last Retraction that it takes into account.
	Retractions int `json:"retractions,omitempty"`
	// CopyOf is the revision that a rollback brought back. No run replaces one that is Held.
	CopyOf int  `json:"copy_of,omitempty"`
	Held   bool `json:"held,omitempty"`
}

// A Column is a field of a report.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Names returns those of columns.
func Names(columns []Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// IndexName finds a column's name, or returns -1. It ignores letter case, as SQL does.
func IndexName(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// A Part is a SequenceFile of rows, with no header line, or a workbook.
type Part struct {
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	CRC32C   uint32 `json:"crc32c"` // of the stored bytes, since snappy has no checksum
	TextSize int64  `json:"text_size"`
}

// A Tally stands for a set of rows, whatever their order.
type Tally struct {
	Rows   int64  `json:"rows"`
	Digest uint64 `json:"digest,string"` // the sum of the rows' hashes
}

// Add adds the rows of other.
func (t *Tally) Add(other Tally) {
	t.Rows += other.Rows
	t.Digest += other.Digest
}

// An Input is a log, or a partition of another dataset, and the rows that it gave.
type Input struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Tally
	// FirstRow is the hash of the first of those rows. It identifies a log
	// that has been renamed, even if it has also grown.
	FirstRow uint64 `json:"first_row,string"`
	// Log is the hash of the first row of the whole log, which tells it from others that have had its name.
	Log uint64 `json:"log,string,omitempty"`
}

// A State says how a partition stands with its inputs.
type State string

// The states.
const (
	Fresh    State = "fresh"
	Stale    State = "stale"    // it is due to be built
	Outdated State = "outdated" // it is too old for an edit of its definition to reach it
	Frozen   State = "frozen"   // to build it would lose rows
	Failed   State = "failed"   // its last build failed, or one that it depends on
	Held     State = "held"     // it has been rolled back, and not yet released
)

// States lists them.
var States = []State{Fresh, Stale, Outdated, Frozen, Failed, Held}

// A Status records why a partition is not fresh. A later revision voids it.
type Status struct {
	Format   int    `json:"format"`
	Revision int    `json:"revision"`
	State    State  `json:"state"`
	Reason   string `json:"reason"`
}

func (r *Revision) valid(partition string, number int) bool {
	for _, part := range r.Parts {
		if part.Name != path.Base(part.Name) || fs.IsReserved(part.Name) || part.TextSize < 0 {
			return false
		}
	}
	return r.Number == number && (len(r.Columns) > 0 || fs.Within(partition, WorkbooksDir))
}

func revisionDir(partition string, number int) string {
	return fmt.Sprintf("%s/r%06d", partition, number)
}

// revisionNumber returns 0 unless name is that of a revision's folder.
func revisionNumber(name string) int {
	digits, ok := strings.CutPrefix(name, "r")
	if !ok || len(digits) < 6 || !isDigits(digits) {
		return 0
	}
	number, _ := strconv.Atoi(digits)
	return number
}

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
