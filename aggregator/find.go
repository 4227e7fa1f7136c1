package aggregator

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs/reports"
	"github.com/seqdav/seqdav/fs/view"
)

// IsLog reports whether a stored file belongs to any source.
func (c *Config) IsLog(stored string) bool {
	for _, source := range c.Sources {
		if source.matches(stored) {
			return true
		}
	}
	return false
}

func (s Source) matches(stored string) bool {
	return view.Matches(shareName(s.Files), stored) && !s.skipper()(stored)
}

// skipper returns a test for the files and folders that hold no logs, whatever the pattern.
func (s Source) skipper() func(name string) bool {
	base, _ := doublestar.SplitPattern(shareName(s.Files))
	return func(name string) bool {
		return reports.Contains(name) || slices.ContainsFunc(strings.Split(strings.TrimPrefix(name, base+"/"), "/"), s.isHousekeeping)
	}
}

// isHousekeeping reports whether a path element is hidden, or is what Hadoop keeps beside its output.
func (s Source) isHousekeeping(element string) bool {
	hiddenFromHive := parse.IsTable(s.Format) && strings.HasPrefix(element, "_")
	return hiddenFromHive || strings.HasPrefix(element, ".") || slices.Contains([]string{view.SuccessFile, "_temporary", "_logs"}, element) ||
		strings.HasSuffix(element, "._COPYING_") || strings.HasSuffix(element, ".lzo.index")
}
