package ingest

import (
	"cmp"
	"slices"

	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
)

// A suspect is a file whose bytes do not show what it is, so that its rows have to.
type suspect struct {
	rows    []uint64 // the hashes of its good ones
	hasTail bool
	isLater bool // most of them are after those of the log that had its name
	// countCopies is the source's setting. With wasRenamed, a quarantined file has been given a name of its own.
	countCopies, wasRenamed bool
}

// A rival is a log that a suspect may have to do with.
type rival struct {
	*ledger.Log
	rows []uint64 // nil if they are no longer kept

	family  bool
	present bool // another file has all of its rows
	copied  bool // another file has most of them
	hadName bool
	grew    bool // the suspect's bytes begin with its own
}

// A verdict says what a file is. The zero verdict is a new log.
type verdict struct {
	copyOf   *ledger.Log   // has all of its rows
	replaces []*ledger.Log // it has all of their rows, so they go
	conflict conflict
	against  []*ledger.Log
}

// A conflict is why a file is quarantined.
type conflict int

const (
	edited   conflict = iota + 1 // its name was that of a log with other rows of the same times
	overlaps                     // it has some rows of a log of its family, or of one that is gone
	repeats                      // it has rows of a log of another family that is still there
)

// An overlap is what a suspect and a rival have in common.
type overlap struct {
	rival
	prefix           int      // how many rows both begin with
	inOrder          []uint64 // the log's finished rows, if the suspect has them in a row
	shared, distinct int
	// isSubset is set if one has all rows of the other, and rows repeat too seldom for that to be chance.
	isSubset bool
}

func (o overlap) isOwn() bool   { return o.grew || o.hadName && !o.present && o.isBegun() }
func (o overlap) isBegun() bool { return o.prefix > 0 && int64(o.prefix) >= o.Finished() }

// isYoung reports whether the log has too few different rows to be told from a twin.
func (o overlap) isYoung() bool {
	if o.rows == nil {
		return o.Rows < significant
	}
	return different(o.rows) < significant
}

// body returns the rows that a file must have, to replace the log. A tail gives way to what follows it.
func (o overlap) body(f suspect) []uint64 {
	if o.inOrder != nil && (!o.HasTail || o.isBegun() && len(f.rows) > len(o.inOrder)) {
		return o.inOrder
	}
	return o.rows
}

// classify decides what a file is, so that each row counts once. Where that cannot be known, it finds a conflict.
func classify(f suspect, rivals []rival) verdict {
	rows := newPool(f.rows)
	all := measure(f, rows, rivals)
	var v verdict
	at := slices.IndexFunc(all, overlap.isOwn)
	var own overlap
	if at >= 0 {
		own, v.replaces = all[at], []*ledger.Log{all[at].Log}
		// Twins that have both come to count stay apart.
		all = slices.DeleteFunc(all, func(o overlap) bool {
			return o.Log == own.Log || o.First == own.First && !o.family && (!own.isYoung() || o.isYoung())
		})
		if !own.grew && own.prefix == len(f.rows) && int64(own.prefix) < own.Rows {
			return verdict{copyOf: own.Log} // it has only lost its tail
		}
	}
	if at := slices.IndexFunc(all, func(o overlap) bool { return isCopy(f, o) }); at >= 0 {
		v.copyOf = all[at].Log
		return v
	}
	joined, repeated := claim(f, rows, own, all)
	v.replaces = append(v.replaces, joined...)
	if len(repeated) > 0 && !f.countCopies {
		return verdict{conflict: repeats, against: repeated}
	}
	for _, o := range all {
		if kind := conflictWith(f, o); kind != 0 && !slices.Contains(joined, o.Log) {
			return verdict{conflict: kind, against: []*ledger.Log{o.Log}}
		}
	}
	return v
}

// measure returns the overlaps with the longest log first.
func measure(f suspect, rows *pool, rivals []rival) (all []overlap) {
	var firsts []uint64
	for _, r := range rivals {
		firsts = append(firsts, r.First)
	}
	placing := newPlacing(f.rows, firsts)
	for _, r := range rivals {
		o := overlap{rival: r, inOrder: placing.find(r.Log)}
		if o.rows == nil && o.inOrder != nil {
			if o.rows = o.inOrder; r.HasTail && r.Rows > 1 {
				o.rows = append(slices.Clip(o.rows), r.Last)
			}
		}
		o.prefix = commonPrefix(f.rows, o.rows)
		var kinds int
		o.shared, o.distinct, kinds = rows.shared(o.rows)
		o.isSubset = o.shared == min(len(f.rows), len(o.rows)) && 10*(len(rows.rows)+kinds) > 9*(len(f.rows)+len(o.rows))
		all = append(all, o)
	}
	slices.SortStableFunc(all, func(a, b overlap) int { return cmp.Compare(b.Rows, a.Rows) })
	return all
}

// isCopy reports whether the log has counted all of the file's rows, and stays.
func isCopy(f suspect, o overlap) bool {
	count := len(f.rows)
	if !o.present && int64(count) >= o.Rows && o.shared >= count {
		return false // the file is the log now
	}
	// A copy that is being made can end in the middle of a line.
	isCut := f.hasTail && !o.hadName && o.prefix > 0 && o.prefix == count-1 && int64(o.prefix) < o.Rows
	isPiece := o.shared == count && !o.hadName
	switch {
	case o.family && (o.prefix == count || isCut || isPiece && slices.Contains(o.Heads, f.rows[0])):
		return true
	case o.present && !o.family:
		return false
	}
	return (isPiece || isCut) && o.distinct >= significant && (shareRun(f.rows, o.rows) || int64(count) == o.Rows)
}

// claim finds the logs that the file has all rows of: those that were joined into it, and those that it repeats.
func claim(f suspect, rows *pool, own overlap, all []overlap) (joined, repeated []*ledger.Log) {
	if own.Log != nil && !own.isYoung() {
		rows.claim(own.body(f))
	}
	var doubtful []overlap
	for _, o := range all {
		isSure := o.family && o.isBegun() || !o.present && o.inOrder != nil && (o.isBegun() || !o.isYoung())
		if body := o.body(f); body != nil && isSure && rows.claim(body) {
			joined = append(joined, o.Log)
		} else if body != nil && !isSure {
			doubtful = append(doubtful, o)
		}
	}
	if own.Log != nil && own.isYoung() {
		rows.claim(own.body(f)) // unless it was the start of a copy of one of those
	}
	// A few rows, or rows out of order, can be there by chance, but not if together they are many, or all that it has.
	doubtful = slices.DeleteFunc(doubtful, func(o overlap) bool { return !rows.claim(o.body(f)) })
	var gone, present []uint64
	for _, o := range doubtful {
		switch {
		case o.inOrder == nil && rows.left > 0:
		case o.present:
			present, repeated = append(present, o.rows...), append(repeated, o.Log)
		default:
			gone = append(gone, o.rows...)
		}
	}
	for _, o := range doubtful {
		if !o.present && (rows.left == 0 || o.inOrder != nil && (len(joined) > 0 || different(gone) == significant)) {
			joined = append(joined, o.Log)
		}
	}
	if different(present) < significant {
		repeated = nil
	}
	return joined, repeated
}

// conflictWith takes a log that the file does not replace. It returns zero if both count.
func conflictWith(f suspect, o overlap) conflict {
	echoes := o.distinct >= significant && (o.isSubset || shareRun(f.rows, o.rows))
	if o.rows == nil { // all that is known is how the log begins and ends
		isLong := different(f.rows) == significant
		echoes = f.rows[0] == o.First && int64(len(f.rows)) < o.Rows && (o.family || isLong) || isLong && !o.isYoung() && slices.Contains(f.rows, o.Last)
	}
	sharesMost := o.distinct > 1 && 2*int64(o.shared) > o.Rows
	wasRotated := o.copied && f.isLater
	switch {
	case o.hadName && (echoes || sharesMost && !wasRotated || !o.copied && !f.isLater):
		return edited
	case o.family && echoes:
		return overlaps
	case f.countCopies:
	case o.present && echoes:
		return repeats
	case !o.present && !f.wasRenamed && (echoes || o.distinct >= significant && int64(o.shared) == o.Rows):
		return overlaps
	}
	return 0
}
