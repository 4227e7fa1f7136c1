// Package catalog stores datasets: it finds, checks and publishes their revisions.
//
//	reports/hourly/2026/03/02/05/r000003/part-00000.txt.seq
//	reports/hourly/2026/03/02/05/r000003/_SUCCESS   the Manifest
//	reports/hourly/2026/03/02/05/_STATUS            a Status, unless it is fresh and lacks no bad rows
//
// Workbooks are stored likewise under reports/workbooks/.
package catalog

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seqdav/seqdav/codecs/table"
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
	// Format is the version of the layout and of its JSON files. Format 1 had no ledger, and is read as it is.
	Format = 2

	manifestFile = view.SuccessFile
	statusFile   = "_STATUS"
	exactDir     = "_exact" // which Hadoop takes for hidden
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
	Definition string         `json:"definition"`
	Columns    []table.Column `json:"columns"`
	Parts      []Part         `json:"parts"`
	// Exact has a twin in exactDir for each of the Parts whose text is not its exact rows.
	Exact  []Part         `json:"exact,omitempty"`
	Input  table.Checksum `json:"input"`
	Output table.Checksum `json:"output"`
	// Lost is the rows that it was built without, on request, because they were gone.
	Lost table.Checksum `json:"lost,omitzero"`
	// Windows are those of its inputs that have one, by name.
	Windows map[string]table.Window `json:"windows,omitempty"`
	// Ledgers are those of the sources that it was built from.
	Ledgers []LedgerVersion `json:"ledgers,omitempty"`
	// Retractions is the number of the last Retraction that it takes into account.
	Retractions int `json:"retractions,omitempty"`
	// CopyOf is the revision that a rollback brought back. No run replaces one that is Held.
	CopyOf int  `json:"copy_of,omitempty"`
	Held   bool `json:"held,omitempty"`
}

// A LedgerVersion is a source's ledger as one commit left it.
type LedgerVersion struct {
	ID       string `json:"id"`
	Sequence int64  `json:"sequence"`
}

// A Part is a SequenceFile of rows, with no header line, or a workbook.
type Part struct {
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	CRC32C   uint32 `json:"crc32c"` // of the stored bytes, since snappy has no checksum
	TextSize int64  `json:"text_size"`
}

// An Input is a source or a partition of another dataset, and the rows that it gave. In format 1, each log was one.
type Input struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	table.Checksum
	// FirstRow is the hash of the first of a log's rows here, and Log that of its very first.
	FirstRow uint64 `json:"first_row,string,omitempty"`
	Log      uint64 `json:"log,string,omitempty"`
}

// ExactParts returns the files that have its exact rows. Their names are from the revision's folder on.
func (r *Revision) ExactParts() []Part {
	parts := slices.Clone(r.Parts)
	for _, twin := range r.Exact {
		if at := slices.IndexFunc(parts, func(part Part) bool { return part.Name == twin.Name }); at >= 0 {
			parts[at] = twin.inExactDir()
		}
	}
	return parts
}

func (p Part) inExactDir() Part {
	p.Name = path.Join(exactDir, p.Name)
	return p
}

func (r *Revision) valid(partition string, number int) bool {
	for _, part := range slices.Concat(r.Parts, r.Exact) {
		if part.Name != path.Base(part.Name) || fs.IsReserved(part.Name) || part.TextSize < 0 {
			return false
		}
	}
	return r.Number == number && (len(r.Columns) > 0 || fs.Within(partition, WorkbooksDir))
}

func revisionDir(partition string, number int) string {
	return fmt.Sprintf("%s/r%06d", partition, number)
}

// RevisionNumber returns 0 unless name is that of a revision's folder.
func RevisionNumber(name string) int {
	digits, ok := strings.CutPrefix(name, "r")
	if !ok || len(digits) < 6 || !isDigits(digits) {
		return 0
	}
	number, _ := strconv.Atoi(digits)
	return number
}

// IsPeriod reports whether a path element could be a year, a month or any other part of a period.
func IsPeriod(element string) bool { return isDigits(element) }

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// IsDatasetDir reports whether dir is a dataset's folder or one of its periods.
func IsDatasetDir(dir string) bool {
	elements := strings.Split(dir, "/")
	if len(elements) < 2 || elements[0] != Dir || dir == WorkbooksDir || strings.IndexAny(elements[1]+"_", "_.") == 0 {
		return false
	}
	return !slices.ContainsFunc(elements[2:], func(element string) bool { return !IsPeriod(element) })
}
