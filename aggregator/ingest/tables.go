package ingest

import (
	"path"
	"slices"

	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
)

// settleTable records the files of a Hive table. A folder's new files replace those that
// are gone from it, unless it is half written. Files that are only gone stay counted.
func settleTable(c *scan, looks []*look) {
	gone, byRows := map[string][]*ledger.Log{}, map[table.Checksum][]*ledger.Log{}
	for log := range c.ledger.Logs.All {
		if c.census.whole[log.ID] == "" {
			gone[path.Dir(log.Name)] = append(gone[path.Dir(log.Name)], log)
			byRows[checksumOf(log.Content)] = append(byRows[checksumOf(log.Content)], log)
		}
	}
	fresh := map[string][]*look{}
	for _, l := range looks {
		switch rows := checksumOf(l.Content); {
		case l.Fault != "":
			c.quarantine(l, ledger.Quarantine{Cause: l.Fault})
		case l.IsMostlyBad():
			c.quarantineBad(l)
		case l.Rows == 0:
			c.record(l, nil, 0)
		case len(byRows[rows]) > 0: // it has been moved or restored
			c.replace(l, byRows[rows][:1])
			byRows[rows] = byRows[rows][1:]
		default:
			fresh[path.Dir(l.Name)] = append(fresh[path.Dir(l.Name)], l)
		}
	}
	broken := map[string]bool{}
	for file := range c.ledger.Files.All {
		if file.Quarantine != nil && file.Quarantine.Circumstances == "" {
			broken[path.Dir(file.Name)] = true
		}
	}
	for dir, looks := range fresh {
		replaced := slices.DeleteFunc(gone[dir], func(log *ledger.Log) bool { return c.census.whole[log.ID] != "" })
		if len(replaced) > 0 && (broken[dir] || slices.ContainsFunc(c.busy, func(busy string) bool { return fs.Within(dir, busy) })) {
			for _, l := range looks {
				c.quarantine(l, ledger.Quarantine{Cause: "its folder is half written: a job has not finished there, or another file cannot be read", Circumstances: dir})
			}
			continue
		}
		c.rejects.drop(replaced)
		for _, log := range replaced {
			c.ledger.Logs.Delete(log.ID)
		}
		for _, l := range looks {
			c.replace(l, nil)
		}
	}
}
