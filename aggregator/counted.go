package aggregator

import (
	"time"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs/reports"
)

// A CountedLog is one whose good rows are all in the published reports.
type CountedLog struct {
	Version string
	BadRows int64
	// Until is when the last partition that it has rows in ends. To remove the
	// log freezes that partition.
	Until time.Time
}

// countedLogs returns them by stored name. It needs a run of all datasets and all time.
func (r *run) countedLogs() map[string]CountedLog {
	counted, excluded := map[string]CountedLog{}, map[string]bool{}
	seen := map[*share]bool{}
	for _, d := range r.order {
		if d.source == nil {
			continue
		}
		for _, p := range d.partitions {
			end := parse.Instant(p.period.To, r.zone)
			// An outdated partition would need its logs for a rebuild, but it has their rows.
			lacksRows := p.isBehind() || p.state == reports.Held
			if !lacksRows && seen[p.share] {
				continue
			}
			seen[p.share] = true
			for _, log := range p.logs {
				if c := counted[log.Name]; end.After(c.Until) {
					counted[log.Name] = CountedLog{log.Version, max(c.BadRows, log.summary.Bad), end}
				}
				if lacksRows {
					excluded[log.Name] = true
				}
			}
		}
	}
	for name := range counted {
		// Another source may hold it out, or have no dataset yet.
		for source, config := range r.config.Sources {
			if read := r.sources[source]; (read == nil || read.heldOut[name] != nil) && config.matches(name) {
				excluded[name] = true
			}
		}
		if excluded[name] {
			delete(counted, name)
		}
	}
	return counted
}
