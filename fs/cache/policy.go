package cache

import (
	"container/list"
	"sync"
)

// A chunk begins on probation, and is protected once a second reader has wanted
// it. Probation is evicted first, so one pass over a big file leaves the hot set alone.
type segment int

const (
	probation segment = iota
	protected
	pinned
)

type entry struct {
	id      chunkID
	cost    int64
	segment segment
	reader  uint64 // the first to have used it, or 0
}

// A policy decides which chunks stay, and holds their bytes to a limit.
type policy struct {
	limit  int64
	remove func(chunkID)

	mu       sync.Mutex
	entries  map[chunkID]*list.Element
	segments [pinned + 1]list.List // the most recently used first
	bytes    [pinned + 1]int64
	reserved int64 // for chunks that are being written
	pins     map[string]bool
}

func newPolicy(limit int64, remove func(chunkID)) *policy {
	return &policy{limit: limit, remove: remove, entries: map[chunkID]*list.Element{}}
}

func (p *policy) has(id chunkID) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.entries[id] != nil
}

func (p *policy) size() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.bytes[probation] + p.bytes[protected] + p.bytes[pinned]
}

func (p *policy) link(e *entry, s segment) {
	if p.pins[e.id.version] {
		s = pinned
	}
	e.segment = s
	p.entries[e.id] = p.segments[s].PushFront(e)
	p.bytes[s] += e.cost
}

func (p *policy) unlink(element *list.Element) *entry {
	e := element.Value.(*entry)
	p.segments[e.segment].Remove(element)
	p.bytes[e.segment] -= e.cost
	delete(p.entries, e.id)
	return e
}

// use reports whether a chunk is there. A reader of 0 does not count as wanting it.
func (p *policy) use(id chunkID, reader uint64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	element := p.entries[id]
	if element == nil || reader == 0 {
		return element != nil
	}
	e := p.unlink(element)
	if e.reader == 0 {
		e.reader = reader
	}
	if e.reader == reader {
		p.link(e, e.segment)
	} else {
		p.link(e, protected)
	}
	for p.bytes[protected] > (p.limit-p.bytes[pinned])/5*4 {
		p.link(p.unlink(p.segments[protected].Back()), probation)
	}
	return true
}

// reserve evicts until there is room for cost more bytes, and reports whether it could.
func (p *policy) reserve(cost int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bytes[pinned]+p.reserved+cost > p.limit {
		return false
	}
	p.reserved += cost
	for _, s := range []segment{probation, protected} {
		for p.segments[s].Len() > 0 && p.bytes[probation]+p.bytes[protected]+p.bytes[pinned]+p.reserved > p.limit {
			p.remove(p.unlink(p.segments[s].Back()).id)
		}
	}
	return true
}

// settle ends a reservation, with the chunk kept or not.
func (p *policy) settle(e *entry, kept bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reserved -= e.cost; kept {
		p.link(e, probation)
	}
}

func (p *policy) drop(id chunkID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if element := p.entries[id]; element != nil {
		p.remove(p.unlink(element).id)
	}
}

func (p *policy) pin(versions map[string]bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pins = versions
	var moved []*list.Element
	for id, element := range p.entries {
		if versions[id.version] != (element.Value.(*entry).segment == pinned) {
			moved = append(moved, element)
		}
	}
	for _, element := range moved {
		p.link(p.unlink(element), probation)
	}
}
