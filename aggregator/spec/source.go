package spec

import (
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/rotation"
	"github.com/seqdav/seqdav/fs/view"
)

const (
	countCopies = "count"
	defaultKeep = 40 * 24 * time.Hour
)

// A Source is a set of logs with the same columns.
type Source struct {
	Name, Pattern string
	// Format lacks, among its Optional columns, those that were added since the source was first read.
	Format       parse.Format
	Keep         time.Duration
	CountsCopies bool
	Unique       table.Unique
	MaxRejects   float64 // a share of a log's rows

	base string // the folder that all matches are in
}

func compileSource(name string, c SourceConfig, zone *time.Location) *Source {
	s := &Source{Name: name, Pattern: ShareName(c.Files), Keep: defaultKeep, CountsCopies: c.Copies == countCopies, Unique: c.unique()}
	if c.Keep != nil {
		s.Keep = time.Duration(*c.Keep)
	}
	s.MaxRejects, _ = c.maxRejects() // validated
	s.Format = c.format()
	s.Format.Zone = zone
	s.base, _ = doublestar.SplitPattern(s.Pattern)
	return s
}

// Columns returns the source's.
func (s *Source) Columns() []table.Column { return s.Format.Columns }

// IsTable reports whether the files are those of a Hive table, and so are replaced and not rotated.
func (s *Source) IsTable() bool { return parse.IsTable(s.Format.Syntax) }

// Matches reports whether a stored file belongs to the source.
func (s *Source) Matches(stored string) bool {
	return s.matchesPattern(stored) && !s.Skips(stored) && !rotation.IsScratch(stored, s.Pattern)
}

func (s *Source) matchesPattern(stored string) bool {
	if view.Matches(s.Pattern, stored) {
		return true
	}
	text, _ := view.TextName(stored)
	before, wasRotated := rotation.Before(text)
	return wasRotated && !s.IsTable() && s.matchesPattern(before)
}

// Skips reports whether a file or folder holds no logs, whatever the pattern.
func (s *Source) Skips(name string) bool {
	for element := range strings.SplitSeq(strings.TrimPrefix(strings.TrimPrefix(name, s.base+"/"), "/"), "/") {
		if s.isHousekeeping(element) {
			return true
		}
	}
	return catalog.Contains(name)
}

// isHousekeeping reports whether a path element is hidden, or is what Hadoop keeps beside its output.
func (s *Source) isHousekeeping(element string) bool {
	hiddenFromHive := s.IsTable() && strings.HasPrefix(element, "_")
	return hiddenFromHive || strings.HasPrefix(element, ".") || slices.Contains([]string{view.SuccessFile, "_temporary", "_logs"}, element) ||
		strings.HasSuffix(element, "._COPYING_") || strings.HasSuffix(element, ".lzo.index")
}
