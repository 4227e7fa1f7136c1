package ingest

import (
	"slices"

	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
)

// significant is how many different rows two logs cannot have in common by chance.
const significant = 10

// different counts the different rows, up to significant.
func different(rows []uint64) int {
	seen := make([]uint64, 0, significant)
	for i := 0; i < len(rows) && len(seen) < significant; i++ {
		if !slices.Contains(seen, rows[i]) {
			seen = append(seen, rows[i])
		}
	}
	return len(seen)
}

func commonPrefix(a, b []uint64) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// A pool is a file's rows, in any order, of which each can be claimed for one log.
type pool struct {
	rows    []uint64 // the different ones, in rising order
	count   []int32  // of each
	claimed []int32
	left    int
}

func newPool(rows []uint64) *pool {
	p := &pool{left: len(rows)}
	eachDistinct(rows, func(row uint64, count int32) { p.rows, p.count = append(p.rows, row), append(p.count, count) })
	p.claimed = make([]int32, len(p.rows))
	return p
}

func eachDistinct(rows []uint64, visit func(row uint64, count int32)) {
	sorted := slices.Clone(rows)
	slices.Sort(sorted)
	for len(sorted) > 0 {
		count := 1
		for count < len(sorted) && sorted[count] == sorted[0] {
			count++
		}
		visit(sorted[0], int32(count))
		sorted = sorted[count:]
	}
}

// shared counts the rows that a log has too, the different ones among them, and the different ones of the log.
func (p *pool) shared(log []uint64) (rows, distinct, kinds int) {
	eachDistinct(log, func(row uint64, count int32) {
		kinds++
		if at, found := slices.BinarySearch(p.rows, row); found {
			rows, distinct = rows+int(min(count, p.count[at])), distinct+1
		}
	})
	return rows, distinct, kinds
}

// claim takes all of a log's rows, or else none.
func (p *pool) claim(log []uint64) bool {
	var claims [][2]int32
	isThere := true
	eachDistinct(log, func(row uint64, count int32) {
		at, found := slices.BinarySearch(p.rows, row)
		isThere, claims = isThere && found && p.claimed[at]+count <= p.count[at], append(claims, [2]int32{int32(at), count})
	})
	for i := 0; isThere && i < len(claims); i++ {
		p.claimed[claims[i][0]] += claims[i][1]
		p.left -= int(claims[i][1])
	}
	return isThere
}

// A placing finds where a file has the first rows of other logs.
type placing struct {
	rows   []uint64
	places map[uint64][]int
}

// mostPlaces bounds the work on a log that repeats one row.
const mostPlaces = 16

func newPlacing(rows, wanted []uint64) placing {
	p := placing{rows, make(map[uint64][]int, len(wanted))}
	for _, row := range wanted {
		p.places[row] = nil
	}
	for at, row := range rows {
		if places, isWanted := p.places[row]; isWanted && len(places) < mostPlaces {
			p.places[row] = append(places, at)
		}
	}
	return p
}

// find returns the file's own copy of a log's finished rows, if it has them in a row.
// It needs only the ledger, and so knows a log whose segments are gone.
func (p placing) find(log *ledger.Log) []uint64 {
	count := max(int(log.Finished()), 1)
	for _, at := range p.places[log.First] {
		if at+count > len(p.rows) {
			break
		}
		var sum uint64
		for _, row := range p.rows[at : at+count] {
			sum += row
		}
		if sum == log.Sum || log.Finished() == 0 {
			return p.rows[at : at+count]
		}
	}
	return nil
}

// probes is how many of a text's rows are looked for in another.
const probes = 1024

// shareRun reports whether two texts have a significant number of different rows in the same order.
// Logs with few kinds of row have many in common, but not in a row.
func shareRun(a, b []uint64) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	var wanted []uint64
	step := len(a)/probes + 1
	for i := 0; i < len(a); i += step {
		wanted = append(wanted, a[i])
	}
	places := newPlacing(b, wanted).places
	for i := 0; i < len(a); i += step {
		for _, j := range places[a[i]] {
			const longest = 64 << 10
			run := a[i:min(i+longest, len(a))]
			if different(run[:commonPrefix(run, b[j:])]) == significant {
				return true
			}
		}
	}
	return false
}
