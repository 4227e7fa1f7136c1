package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
)

// mergeFactor is how many times the rows that a revision was built from must outnumber
// both the new ones and its own, for it to be quicker to add to it than to build it anew.
const mergeFactor = 4

const (
	edited  = "its SQL, its source's columns or a lookup has changed"
	badRows = "its logs have bad rows, which it does not count. See " + catalog.RejectsDir + "/"
)

// A judge decides on the partitions of one dataset.
type judge struct {
	Facts
	plan        *Plan
	restateFrom time.Time // an edit of the definition reaches the periods from then on
}

// decide takes the reason of a Gap that touches the partition, if one does.
func (j *judge) decide(p *Partition, gap string) {
	p.Status = catalog.Status{State: catalog.Fresh}
	p.lacksBadRows = slices.ContainsFunc(p.sources, func(rows periodRows) bool { return rows.hasBadRows }) || p.findUpstream(func(u *Partition) bool { return u.lacksBadRows }) != nil
	if p.lacksBadRows {
		p.Status.Reason = badRows
	}
	p.Next = p.Status
	blocker := p.findUpstream((*Partition).blocks)
	switch {
	case p.State() == catalog.Held:
		p.Status, p.IsBehind = catalog.Status{State: catalog.Held, Reason: p.Reason()}, true
		return
	case j.plan.isBlind:
		p.Status = cmp.Or(p.Partition.Status, p.Status)
	case blocker != nil:
		j.block(p, blocker)
	default:
		j.judge(p)
	}
	if p.Status.State == catalog.Stale && p.Task == nil && p.State() == catalog.Failed && blocker == nil {
		p.Status = p.Partition.Status // a failure stands until a build succeeds
	}

	// A stale input is about to be built, so what counts is how it will stand then.
	if input := p.findUpstream((*Partition).willLackRows); input != nil && gap == "" {
		gap = input.causeAfterBuild()
	}
	if gap == "" {
		return
	}
	p.Next, p.nextCause = catalog.Status{State: catalog.Incomplete, Reason: gap}, gap
	if !p.IsBehind && p.Current != nil && p.Status.State != catalog.Failed && p.Status.State != catalog.Stale {
		p.Status.State, p.Status.Reason, p.cause = catalog.Incomplete, gap, gap
	}
}

func (p *Partition) blocks() bool {
	return p.Status.State == catalog.Stale || p.Status.State == catalog.Failed || p.isBlocked
}

func (p *Partition) findUpstream(is func(*Partition) bool) *Partition {
	if at := slices.IndexFunc(p.Upstream, is); at >= 0 {
		return p.Upstream[at]
	}
	return nil
}

// willLackRows reports whether it makes what is built from it incomplete, even after any build that is due.
func (p *Partition) willLackRows() bool {
	if p.Status.State == catalog.Stale || p.isBlocked {
		return p.Next.State == catalog.Incomplete
	}
	return p.IsBehind || p.Status.State == catalog.Incomplete
}

func (p *Partition) causeAfterBuild() string {
	if p.Status.State == catalog.Stale || p.isBlocked {
		return p.nextCause
	}
	return p.rootCause()
}

// rootCause says, for what is built from the partition, what is wrong and where.
func (p *Partition) rootCause() string {
	return cmp.Or(p.cause, fmt.Sprintf("%s is %s: %s", p.Dir, p.Status.State, p.Status.Reason))
}

// block keeps a partition's last figures while one of its inputs has yet to be built.
func (j *judge) block(p, input *Partition) {
	p.IsBehind, p.isBlocked, p.cause = true, true, input.rootCause()
	p.Status = catalog.Status{State: catalog.Incomplete, Reason: p.cause}
	if p.Current != nil {
		if !j.isUpToDate(p.Current) && j.isOld(p) && !j.rebuilds(p) {
			p.Next = j.outdated(p)
		}
		return
	}
	// A joined view must not skip what has failed.
	if p.Status.State = catalog.Stale; p.findUpstream((*Partition).hasFailed) != nil {
		p.Status.State = catalog.Failed
	}
}

func (p *Partition) hasFailed() bool {
	return p.Status.State == catalog.Failed || p.isBlocked && slices.ContainsFunc(p.Upstream, (*Partition).hasFailed)
}

// isOld reports whether a partition keeps the definition that built it.
func (j *judge) isOld(p *Partition) bool { return p.Period.From.Before(j.restateFrom) || j.isClosed(p) }

func (j *judge) isClosed(p *Partition) bool {
	return j.Dataset.CloseAfter != nil && !j.Now.Before(p.Period.To.Add(*j.Dataset.CloseAfter))
}

func (j *judge) rebuilds(p *Partition) bool {
	return j.Request.Rebuild && j.Request.Span.Overlaps(p.Period)
}

// isUpToDate gives the benefit of the doubt to a dataset whose definition is not known.
func (j *judge) isUpToDate(r *catalog.Revision) bool {
	return len(j.Definitions) == 0 || slices.Contains(j.Definitions, r.Definition)
}

func (j *judge) outdated(p *Partition) catalog.Status {
	return catalog.Status{State: catalog.Outdated, Reason: edited + ". To apply that, run " + j.rebuildCommand(p)}
}

func (j *judge) rebuildCommand(p *Partition) string {
	const layout = "2006-01-02T15:04"
	return fmt.Sprintf("seqdav run %s --from %s --to %s --rebuild", j.Dataset.Name, p.Period.From.Format(layout), p.Period.To.Format(layout))
}

// inputs returns what the partition would be built from now.
func (j *judge) inputs(p *Partition) (inputs []catalog.Input) {
	for i, rows := range p.sources {
		inputs = append(inputs, catalog.Input{Name: j.Sources[i].Name, Version: strconv.FormatInt(j.Sources[i].Ledger.Sequence, 10), Checksum: rows.all})
	}
	for _, upstream := range p.Upstream {
		if revision := upstream.Current; revision != nil {
			inputs = append(inputs, catalog.Input{Name: upstream.Dir, Version: strconv.Itoa(revision.Number), Checksum: upstream.output()})
		}
	}
	return inputs
}

// output stands for a revision's rows and columns, and where they are.
func (p *Partition) output() table.Checksum {
	shape := append(make([]byte, 0, 256), p.Dir...)
	for _, column := range p.Current.Columns {
		shape = append(append(append(append(shape, '\t'), column.Name...), '\t'), column.Type...)
		if column.Places > 0 {
			shape = append(shape, byte(column.Places))
		}
	}
	return p.Current.Output.Plus(table.Checksum{Digest: table.HashRow(shape)})
}

func (p *Partition) total() (total table.Checksum, hasInput bool) {
	for _, rows := range p.sources {
		total.Add(rows.all)
	}
	for _, upstream := range p.Upstream {
		if upstream.Current != nil {
			total, hasInput = total.Plus(upstream.output()), true
		}
	}
	return total, hasInput || total.Rows > 0
}

// judge takes a partition whose inputs are all as they are going to be.
func (j *judge) judge(p *Partition) {
	total, hasInput := p.total()
	lost, lostLog := p.lost()
	built := p.Current
	if built == nil {
		if hasInput {
			j.build(p, "it is new", true)
		}
		return
	}
	hasChanged := total != built.Input.Plus(built.Lost) || lost.Rows < built.Lost.Rows || j.isReplaced(p)
	if !hasChanged && !j.trusts(p) {
		j.plan.Vouched = append(j.plan.Vouched, built.Input)
	}
	if hasChanged {
		acceptsLoss := j.Request.AcceptLoss && j.rebuilds(p)
		if loss, waiting := j.findLoss(p); loss != "" && !acceptsLoss {
			j.freeze(p, loss, cmp.Or(waiting, p.Damage))
			p.Status.LedgerBehind = j.isLedgerBehind(p)
			return
		}
	}
	switch {
	case hasChanged && j.isClosed(p) && !j.rebuilds(p):
		p.Status = catalog.Status{State: catalog.Frozen, Reason: j.change(p, total) + ", but it is closed. To take that in, run " + j.rebuildCommand(p)}
		p.IsBehind, p.isClosed = true, true
	case hasChanged:
		j.build(p, j.change(p, total), true)
	case p.Damage != "":
		j.build(p, p.Damage, true)
	case j.rebuilds(p):
		j.build(p, "a rebuild was asked for", false)
	case !j.isUpToDate(built) && !j.isOld(p):
		j.build(p, edited, false)
	case lost != built.Lost:
		j.freeze(p, goneReason(lostLog), "")
	case !j.isUpToDate(built):
		p.Status = j.outdated(p)
	case len(j.Definitions) == 0 && p.State() == catalog.Outdated:
		p.Status = p.Partition.Status
	}
}

// change says how a partition's inputs differ from those of its revision.
func (j *judge) change(p *Partition, total table.Checksum) string {
	var logs []string
	for i, rows := range p.sources {
		isCounted := slices.ContainsFunc(p.Current.Ledgers, func(v catalog.LedgerVersion) bool {
			return v.ID == j.Sources[i].Ledger.ID && v.Sequence >= rows.sequence
		})
		if rows.latest != "" && (!isCounted || len(j.Dataset.From) == 1) {
			logs = append(logs, rows.latest)
		}
	}
	if len(logs) == 0 || total.Rows <= p.Current.Input.Plus(p.Current.Lost).Rows {
		return "its rows have changed"
	}
	return "it lacks new rows of " + strings.Join(logs, " and ")
}

func goneReason(log string) string {
	return log + " gave it rows, and is gone, and they are no longer kept"
}

func (j *judge) thaw(p *Partition) string {
	return ". Restore or retract what is gone, or run " + j.rebuildCommand(p) + " --accept-loss"
}

// freeze takes why the partition cannot be built, and what waits for that, if anything does.
func (j *judge) freeze(p *Partition, loss, waiting string) {
	p.Status, p.IsFrozen = catalog.Status{State: catalog.Frozen, Reason: loss}, true
	if p.IsBehind = waiting != ""; p.IsBehind {
		p.Status.Reason += "; " + waiting
	}
	if p.IsBehind || j.rebuilds(p) {
		p.Status.Reason += j.thaw(p)
		p.FailsRun = j.Request.Span.Overlaps(p.Period)
	}
	if p.Current == nil {
		p.Status.State = catalog.Failed // a joined view must not skip it
	}
}

// build makes a partition stale, unless it cannot be built. It is told if rows wait for that.
func (j *judge) build(p *Partition, reason string, rowsWait bool) {
	task, built := Task{}, p.Current
	merging, windows := j.Merging, j.Dataset.Windows
	if len(j.Definitions) > 0 {
		task.Definition = j.Definitions[0]
	}
	// A late row changes only itself, so an old partition keeps its definition.
	if built != nil && !j.isUpToDate(built) && j.isOld(p) && !j.rebuilds(p) {
		earlier, known := j.Earlier[built.Definition]
		if !known && !slices.Contains(j.plan.NeedsEarlier, built.Definition) {
			j.plan.NeedsEarlier = append(j.plan.NeedsEarlier, built.Definition)
		}
		if !earlier.IsKept {
			p.Status = catalog.Status{State: catalog.Frozen, Reason: reason + ", and the SQL and lookups that built it are not kept. To use today's, run " + j.rebuildCommand(p)}
			p.IsBehind, p.FailsRun = true, j.Request.Span.Overlaps(p.Period)
			return
		}
		task.Definition, merging, windows, p.Next = built.Definition, earlier.Merging, built.Windows, j.outdated(p)
	}
	if p.see(j.Facts, windows); windows != nil || len(j.Dataset.From) > 1 {
		merging = engine.Unmergeable
	}
	if blocker := p.findUpstream((*Partition).blocks); blocker != nil { // its window has grown
		j.block(p, blocker)
		return
	}
	task.Inputs = j.inputs(p)
	total, _ := p.total()
	if built != nil && len(j.Sources) == 1 && p.Damage == "" && !j.rebuilds(p) && !j.isReplaced(p) && (j.isUpToDate(built) || task.Definition == built.Definition) &&
		total.Rows > built.Input.Plus(built.Lost).Rows {
		task.Merging = merging
	}
	switch lost, lostLog := p.lost(); {
	case lost.Rows == 0, built != nil && lost == built.Lost, j.rebuilds(p) && j.Request.AcceptLoss:
		// Format 1 kept no exact rows, so a full build is better where there can be one.
		if task.Lost = lost; built == nil || built.Format == 1 || lost != built.Lost || built.Input.Rows < mergeFactor*max(total.Rows-built.Input.Rows-lost.Rows, built.Output.Rows) {
			task.Merging = engine.Unmergeable
		}
	case task.Merging == engine.NeedsResult && !j.Sources[0].IsTable: // a table's new files may be in place of the lost ones
		task.Lost, task.MustMerge, task.ifNotMerged = built.Lost, true, goneReason(lostLog)+j.thaw(p)
		p.Next = catalog.Status{State: catalog.Frozen, Reason: goneReason(lostLog)}
	default:
		if !rowsWait {
			reason = ""
		}
		j.freeze(p, goneReason(lostLog), reason)
		return
	}
	for i, rows := range p.sources {
		if task.MustMerge {
			rows.lost = task.Lost
		}
		task.Inputs[i].Rows, task.Inputs[i].Digest = rows.all.Rows-rows.lost.Rows, rows.all.Digest-rows.lost.Digest
	}
	p.Status, p.IsBehind = catalog.Status{State: catalog.Stale, Reason: reason + ". The next whole run builds it"}, true
	if j.plan.Err != nil {
		p.Status.Reason = fmt.Sprintf("%s, but %s cannot be refreshed: %v", reason, j.Dataset.Name, j.plan.Err)
	} else if j.Request.Span.Overlaps(p.Period) {
		p.Task = &task
	}
}
